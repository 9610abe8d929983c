import { size } from '../ui/format';
import { type Column, Table } from '../ui/table';
import { Line, Time } from '../ui/values';
import { EventBadge, type StoredEvent } from './event-status';

const COLUMNS: Column<StoredEvent>[] = [
  { head: 'Status', cell: ({ status }) => <EventBadge status={status} /> },
  { head: 'Type', look: 'grow', cell: ({ event_type }) => <code>{event_type}</code> },
  {
    head: 'Idempotency key',
    look: 'grow wide',
    cell: ({ idempotency_key }) => idempotency_key && <Line>{idempotency_key}</Line>,
  },
  { head: 'Size', look: 'end muted wide', cell: ({ size_bytes }) => size(size_bytes) },
  { head: 'Accepted', look: 'end muted', cell: ({ created_at }) => <Time at={created_at} /> },
];

export function EventTable({ events }: { events: StoredEvent[] }) {
  return (
    <Table
      rows={events}
      columns={COLUMNS}
      keyOf={({ event_id }) => event_id}
      linkOf={({ event_id }) => `/events/${event_id}`}
    />
  );
}
