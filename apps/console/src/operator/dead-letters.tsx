import { useState } from 'react';
import { call } from '../api/client';
import { READ_ONCE, useGet, usePages } from '../api/queries';
import type { DeadLetter } from '../api/types';
import { Action, DialogButton } from '../ui/actions';
import { type Close, FormDialog } from '../ui/dialog';
import { counted, shortTime, size } from '../ui/format';
import { Loaded, Paged } from '../ui/loaded';
import { Empty, Section } from '../ui/page';
import { toast } from '../ui/toasts';
import { CodeBlock, Time } from '../ui/values';

export function DeadLetters() {
  const letters = usePages('GET /v1/dead-letters');
  const newest = letters.data
    ?.map(({ at }) => at)
    .sort()
    .at(-1);
  const empty = <Empty title="No dead letters">A record that can never be handled waits here, with its cause.</Empty>;
  return (
    <Section title="Dead letters" actions={newest && <DeadLetterActions choice={{ until: newest }} />}>
      <Paged query={letters} empty={empty}>
        {(rows) => (
          <div className="card result">
            {rows.map((letter) => (
              <DeadLetterRow key={letter.id} letter={letter} />
            ))}
          </div>
        )}
      </Paged>
    </Section>
  );
}

function DeadLetterRow({ letter: { id, topic, cause, at, size_bytes } }: { letter: DeadLetter }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <article className="letter">
      <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary>
          {cause}
          <small className="line">
            {topic} · {size(size_bytes)} · <Time at={at} />
          </small>
        </summary>
        {isOpen && <Content id={id} />}
      </details>
      <div className="row">
        <DeadLetterActions choice={{ ids: [id] }} />
      </div>
    </article>
  );
}

function Content({ id }: { id: string }) {
  return (
    <Loaded query={useGet('GET /v1/dead-letters/{id}', { id }, READ_ONCE)}>
      {({ text }) => (
        <>
          <CodeBlock text={text} />
          {text.includes('\ufffd') && <small>Some of its bytes are not text, so this is no exact copy.</small>}
        </>
      )}
    </Loaded>
  );
}

interface Choice {
  ids?: string[];
  until?: string;
}

const tell = (verb: string, { count }: { count: number }) => toast(`${verb} ${counted(count, 'record')}.`);

function DeadLetterActions({ choice }: { choice: Choice }) {
  const all = choice.ids ? '' : ' all';
  return (
    <>
      <Action
        label={`Redrive${all}`}
        run={async () => tell('Sent back', await call('POST /v1/dead-letters/redrive', { body: choice }))}
      />
      <DialogButton label={`Discard${all}`}>{(close) => <Discard choice={choice} close={close} />}</DialogButton>
    </>
  );
}

function Discard({ choice, close }: { choice: Choice; close: Close }) {
  // The list behind the dialog goes on refreshing.
  const [body] = useState(choice);
  const submit = async () => tell('Discarded', await call('POST /v1/dead-letters/discard', { body }));
  const title = body.until ? `Discard every dead letter up to ${shortTime(body.until)}?` : 'Discard this dead letter?';
  return (
    <FormDialog title={title} verb={body.until ? 'Discard all' : 'Discard'} danger submit={submit} close={close}>
      <p>
        {body.until
          ? 'Whatever they hold will never be delivered. Any that came later stay.'
          : 'Whatever it holds will never be delivered.'}
      </p>
    </FormDialog>
  );
}
