import { useState } from 'react';
import type { Webhook } from '../api/types';
import { Field, Select, TextArea } from '../ui/fields';
import { Json } from '../ui/json';
import { Loaded, Loading } from '../ui/loaded';
import { More } from '../ui/more';
import { DryRunResult, type Expressions } from './dry-run-result';
import { type MailContent, type Sample, useSample, useSampleChoices } from './samples';

/** These choices have a space, which no id and no event type has. */
const [BY_ID, WRITTEN] = ['by id', 'by hand'];

/** Takes an input out of the form around it, so that Enter does not save the webhook. */
const DETACHED = { form: 'none' };

/** A webhook's filter and transform, which are tried on an event as they are typed. */
export function ExpressionFields({ webhook, mailContent }: { webhook?: Webhook; mailContent: MailContent }) {
  const [filter, setFilter] = useState(webhook?.filter ?? '');
  const [transform, setTransform] = useState(webhook?.transform ?? '');
  const [isOpen, setOpen] = useState(false);
  return (
    <More title="Filter and transform" isSet={Boolean(filter || transform)} toggled={setOpen}>
      <TextArea
        label="Filter"
        name="filter"
        rows={2}
        placeholder="data.total >= 100"
        hint="CEL over event_type and data. Where it is false, or a field is missing, nothing is sent."
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
      />
      <TextArea
        label="Transform"
        name="transform"
        placeholder={'{"order": data.id, "type": event_type}'}
        hint="CEL whose value is the whole body. It may use event_id and occurred_at too."
        value={transform}
        onChange={({ target }) => setTransform(target.value)}
      />
      {isOpen && <DryRun webhookId={webhook?.id} mailContent={mailContent} filter={filter} transform={transform} />}
    </More>
  );
}

function DryRun({
  webhookId,
  mailContent,
  ...expressions
}: Expressions & { webhookId?: string; mailContent: MailContent }) {
  const choices = useSampleChoices(webhookId);
  const [picked, pick] = useState<string>();
  if (!choices) return <Loading />;
  const choice = picked ?? choices[0]?.[0] ?? WRITTEN;
  return (
    <>
      <Select
        label="Try them on"
        options={[...choices, [BY_ID, 'Another event, by its id'], [WRITTEN, 'An event that you write here']]}
        value={choice}
        onChange={({ target }) => pick(target.value)}
      />
      {choice === WRITTEN ? (
        <OnWritten {...expressions} />
      ) : choice === BY_ID ? (
        <OnId {...expressions} />
      ) : (
        <OnStored key={choice} id={choice} mailContent={mailContent} {...expressions} />
      )}
    </>
  );
}

function OnStored({
  id,
  mailContent = 'preview',
  ...expressions
}: Expressions & { id: string; mailContent?: MailContent }) {
  return (
    <Loaded query={useSample(id, mailContent)}>
      {(sample) => (
        <>
          <DryRunResult {...expressions} {...sample} />
          <More title="The event's data">
            <Json json={sample.data} />
          </More>
        </>
      )}
    </Loaded>
  );
}

function OnId(expressions: Expressions) {
  const [typed, setTyped] = useState('');
  const digits = /[\da-f]{32}/.exec(typed)?.[0];
  return (
    <>
      <Field
        {...DETACHED}
        label="Event id"
        placeholder="evt_…"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      {digits && <OnStored key={digits} id={`evt_${digits}`} {...expressions} />}
    </>
  );
}

function OnWritten(expressions: Expressions) {
  const [sample, setSample] = useState<Sample>({ event_type: 'order.paid', data: '{"id": 1, "total": 250}' });
  const bound = (name: 'event_type' | 'data') => ({
    value: sample[name],
    onChange: ({ target }: { target: { value: string } }) => setSample({ ...sample, [name]: target.value }),
  });
  return (
    <>
      <Field {...DETACHED} label="Its type" {...bound('event_type')} />
      <TextArea label="Its data" {...bound('data')} />
      <DryRunResult {...expressions} {...sample} />
    </>
  );
}
