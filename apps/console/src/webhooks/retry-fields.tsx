import type { Webhook } from '../api/types';
import { Check, Field, TextArea } from '../ui/fields';
import { headersOf, numberOf, textOf } from '../ui/form-values';
import { More } from '../ui/more';
import { readSchedule, writeSchedule } from './schedule';

export function retriesOf(form: FormData) {
  const max_events = numberOf(form, 'loop_guard.max_events');
  const window_seconds = numberOf(form, 'loop_guard.window_seconds');
  if ((max_events === undefined) !== (window_seconds === undefined)) {
    throw new Error('loop_guard.max_events: give both the number of events and the seconds, or neither.');
  }
  return {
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

export function RetryFields({ webhook }: { webhook?: Webhook }) {
  const number = (label: string, name: string, value: number | null | undefined, placeholder: string) => (
    <Field label={label} name={name} type="number" step="any" placeholder={placeholder} defaultValue={value ?? ''} />
  );
  const unset = webhook ? 'Unchanged' : 'Default';
  const headerNames = webhook?.header_names.join(', ');
  return (
    <More title="Retries, limits and headers">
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
    </More>
  );
}
