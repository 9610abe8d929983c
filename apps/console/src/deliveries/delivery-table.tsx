import { useState } from 'react';
import type { DeliverySummary } from '../api/types';
import { useCan } from '../session/me';
import { words } from '../ui/format';
import { type Column, Table } from '../ui/table';
import { Badge, Line, RelativeTime, Time } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { ApprovalActions } from './approval-actions';
import { StatusBadge } from './status';

export function DeliveryTable({
  deliveries,
  without,
}: {
  deliveries: DeliverySummary[];
  without?: 'Webhook' | 'Event';
}) {
  const nameOf = useWebhookName(deliveries.map(({ webhook_id }) => webhook_id));
  const [ticked, setTicked] = useState<string[]>([]);
  const canManage = useCan('manage');
  const guarded = deliveries.filter(({ reason }) => canManage && reason === 'loop_guard');
  const chosen = guarded.filter(({ id }) => ticked.includes(id));
  const choice: Column<DeliverySummary> = {
    head: 'Select',
    look: 'end',
    cell: (delivery) =>
      guarded.includes(delivery) && (
        <input
          type="checkbox"
          aria-label="Select"
          checked={ticked.includes(delivery.id)}
          onChange={({ target }) =>
            setTicked(target.checked ? [...ticked, delivery.id] : ticked.filter((id) => id !== delivery.id))
          }
        />
      ),
  };
  const columns: Column<DeliverySummary>[] = [
    { head: 'Status', cell: ({ status }) => <StatusBadge status={status} /> },
    {
      head: 'Event',
      look: 'grow wrap',
      cell: ({ event_type, replay_of }) => (
        <>
          <code>{event_type}</code> {replay_of && <Badge>Replay</Badge>}
        </>
      ),
    },
    { head: 'Webhook', look: 'grow wide', cell: ({ webhook_id }) => <Line>{nameOf(webhook_id)}</Line> },
    { head: 'Attempts', look: 'end wide', cell: ({ attempt_count }) => attempt_count },
    { head: 'Detail', look: 'muted wide name', cell: detailOf },
    { head: 'Created', look: 'end muted', cell: ({ created_at }) => <Time at={created_at} /> },
    ...(guarded.length > 0 ? [choice] : []),
  ];
  return (
    <>
      {chosen.length > 0 && (
        <div className="notice info floating">
          <p>{chosen.length} selected</p>
          <ApprovalActions which="selected" targets={byWebhook(chosen)} />
        </div>
      )}
      <Table
        rows={deliveries}
        columns={columns.filter(({ head }) => head !== without)}
        linkOf={({ id }) => `/deliveries/${id}`}
      />
    </>
  );
}

const byWebhook = (deliveries: DeliverySummary[]) =>
  [...new Set(deliveries.map(({ webhook_id }) => webhook_id))].map((id) => ({
    id,
    delivery_ids: deliveries.flatMap((delivery) => (delivery.webhook_id === id ? delivery.id : [])),
  }));

function detailOf({ next_attempt_at, reason, correspondent, replay_status }: DeliverySummary) {
  if (replay_status) return `Replayed: ${replay_status}`;
  if (correspondent) return <Line>{`Loop guard: ${correspondent}`}</Line>;
  if (!next_attempt_at) return reason && words(reason);
  return (
    <>
      Due <RelativeTime at={next_attempt_at} />
    </>
  );
}
