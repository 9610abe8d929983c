import { useQuery } from '@tanstack/react-query';
import { type SyntheticEvent, useState } from 'react';
import { call } from '../api/client';
import { useAll } from '../api/queries';
import type { Answer, Route } from '../api/types';
import { Check, Field, type Options, Select, TextArea } from '../ui/fields';
import { optionalOf, textOf } from '../ui/form-values';
import { words } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Section } from '../ui/page';
import { Badge, type Tone } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { DMARC_RESULTS } from './route-values';

const CALL = 'POST /v1/transactional/inbound/routes/dry-run';
type Result = Answer<typeof CALL>;

const TONES: Record<Result['routes'][number]['result'], Tone> = {
  matched: 'good',
  stopped: 'warn',
  not_matched: 'plain',
};

const DMARC: Options = [['', 'Not given'], ...DMARC_RESULTS.map((result): Options[0] => [result, result])];

const sampleOf = (form: FormData) => ({
  to: textOf(form, 'to'),
  from: optionalOf(form, 'from'),
  subject: optionalOf(form, 'subject'),
  raw: optionalOf(form, 'raw'),
  has_attachments: form.has('has_attachments') || undefined,
  is_spam: form.has('is_spam') || undefined,
  dmarc: optionalOf(form, 'dmarc') as Route['match']['dmarc'],
});

export function DryRun() {
  const [sample, setSample] = useState<ReturnType<typeof sampleOf>>();
  const routes = useAll('GET /v1/transactional/inbound/routes').data;
  const webhooks = useAll('GET /v1/webhooks', { enabled: sample !== undefined }).data;
  const dryRun = useQuery({
    // It runs again when a route or a webhook has changed.
    queryKey: [CALL, sample, routes, webhooks],
    queryFn: ({ signal }) => call(CALL, { body: sample, signal }),
    enabled: sample !== undefined,
    refetchInterval: false,
  });
  const onSubmit = (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    setSample(sampleOf(new FormData(event.currentTarget)));
  };
  return (
    <Section title="Dry run">
      <div className="stack">
        <form className="card padded stack" onSubmit={onSubmit} onChange={() => setSample(undefined)}>
          <p className="muted">See what would happen to a message. Nothing is stored or sent.</p>
          <div className="fields">
            <Field label="To" name="to" required />
            <Field label="From" name="from" placeholder="Optional" />
            <Field label="Subject" name="subject" placeholder="Optional" />
          </div>
          <details>
            <summary>More about the message</summary>
            <div className="stack">
              <Check label="It has attachments" name="has_attachments" />
              <Check label="It is spam" name="is_spam" />
              <Select label="Its DMARC result" name="dmarc" options={DMARC} />
              <TextArea label="Its headers, or all of it" name="raw" rows={6} />
            </div>
          </details>
          <div>
            <button>Try it</button>
          </div>
        </form>
        {sample && <Loaded query={dryRun}>{(result) => <RouteResults result={result} />}</Loaded>}
      </div>
    </Section>
  );
}

function RouteResults({ result: { recipients, routes, webhooks, lifecycle, blocked } }: { result: Result }) {
  const nameOf = useWebhookName(webhooks.map(({ webhook_id }) => webhook_id));
  const targets = webhooks.map(({ webhook_id }) => `\u2068${nameOf(webhook_id)}\u2069`).join(', ');
  const line = (key: string, tone: Tone, word: string, name: string, detail: string) => (
    <div className="outcome" key={key}>
      <Badge tone={tone}>{word}</Badge>
      <p>
        <strong>
          <bdi>{name}</bdi>
        </strong>{' '}
        · {detail}
      </p>
    </div>
  );
  return (
    <div className="card result" role="status">
      <header>
        <strong>{targets ? `It would go to ${targets}.` : 'It would go to no webhook.'}</strong>
        {blocked.length > 0 && ` It would be blocked for ${blocked.join(', ')}.`}
        {lifecycle && ' A bounce or a complaint would raise lifecycle events.'}
      </header>
      {recipients.map(({ address, accepted, detail }, index) =>
        line(String(index), accepted ? 'good' : 'bad', accepted ? 'Accepted' : 'Refused', address, detail),
      )}
      {routes.map(({ id, name, result, detail }) => line(id, TONES[result], words(result), name, detail))}
    </div>
  );
}
