import { useLookup } from '../api/queries';
import { type Options, Select } from '../ui/fields';
import { sentence } from '../ui/format';
import { Segments } from '../ui/segments';
import { TimeField } from '../ui/time-field';
import { Badge } from '../ui/values';
import { nameOf } from '../webhooks/names';
import { TONES } from './status';

export const FILTERS = ['status', 'webhook_id', 'since', 'until', 'event_id', 'email_id'] as const;
export type Filter = Partial<Record<(typeof FILTERS)[number], string>>;

const STATUSES: Options = ['', ...Object.keys(TONES)].map((status) => [status, sentence(status || 'all')]);

interface FiltersProps {
  filter: Filter;
  /** The live tail takes only a status and a webhook. */
  isLive: boolean;
  set: (change: Filter) => void;
}

export function Filters({ filter, isLive, set }: FiltersProps) {
  const { status = '', webhook_id = '', event_id, email_id } = filter;
  const webhooks = useLookup('GET /v1/webhooks').data ?? [];
  const choices: Options = [['', 'All'], ...webhooks.map((webhook): Options[0] => [webhook.id, nameOf(webhook)])];
  if (!choices.some(([id]) => id === webhook_id)) choices.push([webhook_id, webhook_id]);
  const time = (name: 'since' | 'until', label: string) => (
    <TimeField label={label} value={filter[name]} set={(utc) => set({ [name]: utc })} />
  );
  return (
    <div className="stack">
      <Segments label="Status" options={STATUSES} value={status} choose={(chosen) => set({ status: chosen })} />
      <div className="filters">
        <Select
          label="Webhook"
          options={choices}
          value={webhook_id}
          onChange={({ target }) => set({ webhook_id: target.value })}
        />
        {!isLive && time('since', 'Since')}
        {!isLive && time('until', 'Until')}
        {!isLive && event_id && <Badge>Event {event_id}</Badge>}
        {!isLive && email_id && <Badge>Email {email_id}</Badge>}
        {Object.keys(filter).length > 0 && (
          <button onClick={() => set(Object.fromEntries(FILTERS.map((name) => [name, ''])))}>Clear</button>
        )}
      </div>
    </div>
  );
}
