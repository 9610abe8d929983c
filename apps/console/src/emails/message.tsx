import { useQuery } from '@tanstack/react-query';
import { lazy, Suspense, useState } from 'react';
import { open } from '../api/client';
import { READ_ONCE } from '../api/queries';
import type { Email } from '../api/types';
import type { Options } from '../ui/fields';
import { Loaded, Loading } from '../ui/loaded';
import { Section } from '../ui/page';
import { Segments } from '../ui/segments';
import { CodeBlock } from '../ui/values';

const MailFrame = lazy(async () => ({ default: (await import('./mail-frame')).MailFrame }));

/** More than this of one part would stall the page. */
const MAX_SHOWN = 500_000;

export function Message({ email }: { email: Email }) {
  const { id, body } = email;
  const { html, text, stripped_reply } = body;
  const hasReply = stripped_reply && stripped_reply.trim() !== text?.trim();
  const parts: Record<string, string | undefined> = { HTML: html, Text: text, Reply: hasReply ? stripped_reply : '' };
  const options: Options = [...Object.keys(parts).filter((name) => parts[name]), 'Headers'].map((name) => [name, name]);
  const [view, setView] = useState(options[0]?.[0] ?? '');
  const whole = parts[view] ?? '';
  const shown = whole.slice(0, MAX_SHOWN);
  return (
    <Section title="Message" actions={<Segments label="Part" options={options} value={view} choose={setView} />}>
      {view === 'Headers' ? (
        <Headers id={id} />
      ) : view === 'HTML' ? (
        <Suspense fallback={<Loading />}>
          <MailFrame email={email} html={shown} />
        </Suspense>
      ) : (
        <div className="card padded mail-text">{shown}</div>
      )}
      {shown !== whole && <p className="muted">This is only the start. Download the message for all of it.</p>}
    </Section>
  );
}

function Headers({ id }: { id: string }) {
  const headers = useQuery({ queryKey: ['headers', id], queryFn: () => readHeaders(id), ...READ_ONCE });
  return <Loaded query={headers}>{(text) => <CodeBlock text={text} />}</Loaded>;
}

/** Reads as far as the first blank line, since the message may be 50 MB. */
async function readHeaders(id: string): Promise<string> {
  const { body } = await open('GET /v1/transactional/inbound/emails/{id}/raw', { id });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  const blankLine = /\r?\n\r?\n/;
  let text = '';
  while (reader && !blankLine.test(text) && text.length < MAX_SHOWN) {
    const { done, value } = await reader.read();
    if (done) break;
    text += value;
  }
  await reader?.cancel();
  return text.split(blankLine, 1).join().slice(0, MAX_SHOWN);
}
