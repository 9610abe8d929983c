import { useState } from 'react';
import { call } from '../api/client';
import { useFreshLookup, useLookup } from '../api/queries';
import type { Route } from '../api/types';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Check, Field, type Options, Select } from '../ui/fields';
import { Loaded } from '../ui/loaded';
import { nameOf } from '../webhooks/names';
import {
  DMARC_RESULTS,
  conditionsOf,
  DEFAULT_PRIORITY,
  type Pattern,
  patternText,
  routeOf,
  showPattern,
} from './route-values';
import { webhooksOf } from './routes-to';

const FLAG: Options = [
  ['', 'Either'],
  ['true', 'Yes'],
  ['false', 'No'],
];

const DMARC: Options = [
  ['', 'Any'],
  ...DMARC_RESULTS.map((result): [string, string] => [JSON.stringify(result), result]),
];

const OTHER_ACTIONS = [
  ['lifecycle', 'Raise lifecycle events', 'From bounces and complaints.'],
  ['store', 'Store', 'Keeps the mail even with no webhook.'],
  ['stop', 'Stop', 'No later route runs.'],
  ['block', 'Block', 'No webhook gets the mail, whatever other routes say.'],
] as const;

export function CreateRoute({ close }: { close: Close }) {
  const submit = (form: FormData) => call('POST /v1/transactional/inbound/routes', { body: routeOf(form) });
  return (
    <FormDialog title="New route" verb="Create" submit={submit} close={close}>
      <Fields />
    </FormDialog>
  );
}

export function EditRoute({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog
      title="Edit the route"
      edit="PATCH /v1/transactional/inbound/routes/{id}"
      id={id}
      bodyOf={routeOf}
      close={close}
    >
      {(route) => <Fields route={route} />}
    </EditDialog>
  );
}

function Fields({ route }: { route?: Route }) {
  const webhooks = useFreshLookup('GET /v1/webhooks');
  const domain = useLookup('GET /v1/domains').data?.find(({ verified }) => verified)?.name ?? 'example.com';
  const actions = route?.actions ?? [];
  const chosen = route ? webhooksOf(route) : [];
  return (
    <>
      <div className="fields">
        <Field label="Name" name="name" required defaultValue={route?.name} />
        <Field
          label="Priority"
          name="priority"
          type="number"
          placeholder={String(DEFAULT_PRIORITY)}
          hint="Lower runs first."
          defaultValue={route?.priority}
        />
      </div>
      <PatternField
        label="Recipient"
        name="match.recipient"
        required
        pattern={route?.match.recipient}
        hint={`Such as support@${domain} or *@${domain}.`}
      />
      <Conditions match={route?.match} />
      <fieldset>
        <legend>Send it to</legend>
        <Loaded query={webhooks}>
          {(all) => (
            <div className="choices">
              <input type="hidden" name="webhook_id" />
              {all.length === 0 && (
                <p className="muted">There is no webhook yet. You can add one to the route later.</p>
              )}
              {all.map((webhook) => (
                <Check
                  key={webhook.id}
                  label={nameOf(webhook)}
                  name="webhook_id"
                  value={webhook.id}
                  defaultChecked={chosen.includes(webhook.id)}
                />
              ))}
            </div>
          )}
        </Loaded>
      </fieldset>
      <fieldset>
        <legend>Other actions</legend>
        {OTHER_ACTIONS.map(([name, label, hint]) => (
          <Check
            key={name}
            name={name}
            label={label}
            hint={hint}
            defaultChecked={actions.some(({ type }) => type === name)}
          />
        ))}
      </fieldset>
    </>
  );
}

function Conditions({ match }: { match?: Route['match'] }) {
  const [headers, setHeaders] = useState<[string, Pattern][]>(Object.entries(match?.headers ?? {}));
  const { automatic } = match ?? {};
  const kind: Options = automatic && automatic !== true ? [[JSON.stringify(automatic), showPattern(automatic)]] : [];
  const flag = (label: string, name: 'has_attachments' | 'is_spam' | 'dmarc' | 'automatic', options = FLAG) => (
    <Select label={label} name={name} options={options} defaultValue={JSON.stringify(match?.[name])} />
  );
  return (
    <details open={match && conditionsOf(match).length > 0}>
      <summary>More conditions</summary>
      <div className="stack">
        <PatternField label="Sender" name="match.sender" pattern={match?.sender} />
        <PatternField
          label="Subject"
          name="match.subject"
          pattern={match?.subject}
          hint="A glob covers all of it: *invoice*."
        />
        <div className="fields">
          {flag('Has attachments', 'has_attachments')}
          {flag('Is spam', 'is_spam')}
          {flag('DMARC', 'dmarc', DMARC)}
          {flag('Is automatic', 'automatic', [...FLAG, ...kind])}
        </div>
        {headers.map(([name, pattern], index) => (
          <div className="fields" key={index}>
            <Field label="Header" name="header" defaultValue={name} />
            <PatternField label="Matches" name={`header.${index}`} pattern={pattern} />
          </div>
        ))}
        <div>
          <button type="button" onClick={() => setHeaders([...headers, ['', '']])}>
            Add a header
          </button>
        </div>
      </div>
    </details>
  );
}

interface PatternProps {
  label: string;
  name: string;
  pattern?: Pattern;
  hint?: string;
  required?: boolean;
}

const REGEX_HINT = 'An RE2 expression. It ignores case, and may match any part.';

function PatternField({ pattern, hint, ...field }: PatternProps) {
  const [isRegex, setRegex] = useState(typeof pattern === 'object');
  return (
    <div className="pattern">
      <Field {...field} hint={isRegex ? REGEX_HINT : hint} defaultValue={patternText(pattern)} />
      <Check
        label="Regex"
        name={`${field.name}:regex`}
        checked={isRegex}
        onChange={({ target }) => setRegex(target.checked)}
      />
    </div>
  );
}
