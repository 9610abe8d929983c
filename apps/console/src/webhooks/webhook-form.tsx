import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { RequestBody, Webhook } from '../api/types';
import { SubscriptionFields } from '../event-types/subscription-fields';
import { type Close, FormDialog } from '../ui/dialog';
import { EditDialog } from '../ui/edit-dialog';
import { Check, Field, type Options, Select, TextArea } from '../ui/fields';
import { headersOf, listOf, numberOf, optionalOf, textOf } from '../ui/form-values';
import { readSchedule, writeSchedule } from './schedule';

const PROFILES: Record<Webhook['profile'], string> = {
  mailland: 'mailland (X-MLND-Signature)',
  sendhq: 'sendhq (X-SendHQ-Signature)',
  standard: 'standard (Standard Webhooks)',
};

function bodyOf(form: FormData): RequestBody<'POST /v1/webhooks'> {
  // Saving before the fields are there would end every subscription.
  if (!form.has('event_types')) throw new Error('The event types have not loaded yet. Try again.');
  const max_events = numberOf(form, 'loop_guard.max_events');
  const window_seconds = numberOf(form, 'loop_guard.window_seconds');
  if ((max_events === undefined) !== (window_seconds === undefined)) {
    throw new Error('loop_guard.max_events: give both the number of events and the seconds, or neither.');
  }
  return {
    url: textOf(form, 'url'),
    name: optionalOf(form, 'name') ?? null,
    event_types: listOf(form, 'event_types'),
    profile: textOf(form, 'profile') as Webhook['profile'],
    retry_schedule: readSchedule(textOf(form, 'retry_schedule')),
    timeout_seconds: numberOf(form, 'timeout_seconds'),
    max_concurrency: numberOf(form, 'max_concurrency'),
    rate_limit: numberOf(form, 'rate_limit') ?? null,
    ordered: form.has('ordered'),
    circuit_breaker: form.has('circuit_breaker'),
    loop_guard: max_events !== undefined && window_seconds !== undefined ? { max_events, window_seconds } : null,
    headers: headersOf(form, 'headers') ?? (form.has('remove_headers') ? null : undefined),
  };
}

export function CreateWebhook({ close }: { close: Close }) {
  const navigate = useNavigate();
  return (
    <FormDialog
      title="New webhook"
      verb="Create"
      submit={(form) => call('POST /v1/webhooks', { body: bodyOf(form) })}
      reveal={({ secret }) => [
        { title: 'The signing secret', secret, advice: "Your endpoint checks each request's signature with it." },
      ]}
      done={({ id }) => void navigate(`/webhooks/${id}`)}
      close={close}
    >
      <Fields />
    </FormDialog>
  );
}

export function EditWebhook({ id, close }: { id: string; close: Close }) {
  return (
    <EditDialog title="Edit the webhook" edit="PATCH /v1/webhooks/{id}" id={id} bodyOf={bodyOf} close={close}>
      {(webhook) => <Fields webhook={webhook} />}
    </EditDialog>
  );
}

function Fields({ webhook }: { webhook?: Webhook }) {
  const profiles: Options = Object.entries(PROFILES);
  return (
    <>
      <Field label="URL" name="url" required placeholder="https://example.com/hooks" defaultValue={webhook?.url} />
      <Field label="Name" name="name" placeholder="Optional" defaultValue={webhook?.name ?? ''} />
      <SubscriptionFields chosen={webhook?.event_types} />
      <Select
        label="Profile"
        name="profile"
        options={profiles}
        defaultValue={webhook?.profile}
        hint="It sets the signature, the shape of the payload and the retries."
      />
      <details>
        <summary>Retries, limits and headers</summary>
        <AdvancedFields webhook={webhook} />
      </details>
    </>
  );
}

function AdvancedFields({ webhook }: { webhook?: Webhook }) {
  const number = (label: string, name: string, value: number | null | undefined, placeholder: string) => (
    <Field label={label} name={name} type="number" step="any" placeholder={placeholder} defaultValue={value ?? ''} />
  );
  const unset = webhook ? 'Unchanged' : 'Default';
  const headerNames = webhook?.header_names.join(', ');
  return (
    <div className="stack">
      <Field
        label="Retry schedule"
        name="retry_schedule"
        placeholder="The profile's"
        defaultValue={writeSchedule(webhook?.retry_schedule ?? null)}
        hint="The wait after each failure, such as 30s, 5m, 2h. Write none for no retries."
      />
      <div className="fields">
        {number('Timeout in seconds', 'timeout_seconds', webhook?.timeout_seconds, unset)}
        {number('Requests at once', 'max_concurrency', webhook?.max_concurrency, unset)}
        {number('Requests a second', 'rate_limit', webhook?.rate_limit, 'No limit')}
      </div>
      <Check
        label="Ordered"
        name="ordered"
        defaultChecked={webhook?.ordered}
        hint="Events with the same ordering key go one at a time."
      />
      <Check
        label="Circuit breaker"
        name="circuit_breaker"
        defaultChecked={webhook?.circuit_breaker ?? true}
        hint="Holds deliveries while the endpoint is down."
      />
      <div className="fields">
        {number(
          'Loop guard: events per correspondent',
          'loop_guard.max_events',
          webhook?.loop_guard?.max_events,
          'Off',
        )}
        {number('Within how many seconds', 'loop_guard.window_seconds', webhook?.loop_guard?.window_seconds, 'Off')}
      </div>
      <TextArea
        label="Headers"
        name="headers"
        placeholder="Authorization: Bearer …"
        hint={
          headerNames ? `Any that you write here replace ${headerNames}.` : 'One a line. Values are not shown again.'
        }
      />
      {headerNames && <Check label="Remove the headers" name="remove_headers" />}
    </div>
  );
}
