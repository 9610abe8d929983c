import type { DeliverySummary } from '../api/types';
import { words } from '../ui/format';
import { type Column, Table } from '../ui/table';
import { Badge, Line, RelativeTime, Time } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { StatusBadge } from './status';

export function DeliveryTable({
  deliveries,
  without,
}: {
  deliveries: DeliverySummary[];
  without?: 'Webhook' | 'Event';
}) {
  const nameOf = useWebhookName();
  const columns: Column<DeliverySummary>[] = [
    { head: 'Status', cell: ({ status }) => <StatusBadge status={status} /> },
    {
      head: 'Event',
      look: 'grow',
      cell: ({ event_type, replay_of }) => (
        <>
          <code>{event_type}</code> {replay_of && <Badge>Replay</Badge>}
        </>
      ),
    },
    { head: 'Webhook', look: 'grow wide', cell: ({ webhook_id }) => <Line>{nameOf(webhook_id)}</Line> },
    { head: 'Attempts', look: 'end wide', cell: ({ attempt_count }) => attempt_count },
    { head: 'Detail', look: 'muted wide', cell: detailOf },
    { head: 'Created', look: 'end muted', cell: ({ created_at }) => <Time at={created_at} /> },
  ];
  return (
    <Table
      rows={deliveries}
      columns={columns.filter(({ head }) => head !== without)}
      linkOf={({ id }) => `/deliveries/${id}`}
    />
  );
}

function detailOf({ next_attempt_at, reason }: DeliverySummary) {
  if (!next_attempt_at) return reason && words(reason);
  return (
    <>
      Due <RelativeTime at={next_attempt_at} />
    </>
  );
}
