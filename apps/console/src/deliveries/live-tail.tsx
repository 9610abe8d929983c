import { useState } from 'react';
import type { LogRecord } from '../api/types';
import { duration, words } from '../ui/format';
import { Alert } from '../ui/loaded';
import { Empty } from '../ui/page';
import { Table } from '../ui/table';
import { Badge, Line, Time, type Tone } from '../ui/values';
import { useWebhookName } from '../webhooks/names';
import { KEPT_RECORDS, useLog } from './log-stream';
import { splitError } from './status-text';

const STEPS: Record<LogRecord['type'], [Tone, string]> = {
  'delivery.queued': ['plain', 'Queued'],
  'delivery.held': ['info', 'Held'],
  'delivery.attempt_failed': ['warn', 'Attempt failed'],
  'delivery.succeeded': ['good', 'Delivered'],
  'delivery.failed': ['bad', 'Failed'],
  'delivery.cancelled': ['plain', 'Cancelled'],
};

const resultOf = ({ status_code, error, reason }: LogRecord) =>
  status_code ?? words(error ? splitError(error).kind : (reason ?? ''));

export function LiveTail({ status, webhookId }: { status?: string; webhookId?: string }) {
  const { records, state } = useLog(status, webhookId);
  const [frozen, freeze] = useState<LogRecord[]>();
  const nameOf = useWebhookName((frozen ?? records).map(({ webhook_id }) => webhook_id));
  if (typeof state !== 'string') return <Alert>{state.message}</Alert>;
  return (
    <>
      <div className="heading">
        <p className="muted" role="status">
          {state === 'open' ? <Badge tone="good">Connected</Badge> : <Badge tone="warn">Connecting</Badge>} The latest{' '}
          {KEPT_RECORDS} steps, as they happen.
        </p>
        <button onClick={() => freeze(frozen ? undefined : records)}>{frozen ? 'Unfreeze' : 'Freeze'}</button>
      </div>
      {records.length === 0 ? (
        <Empty title="Nothing has happened yet">Test a webhook, and its delivery shows here.</Empty>
      ) : (
        <Table
          rows={frozen ?? records}
          linkOf={({ delivery_id }) => `/deliveries/${delivery_id}?new`}
          columns={[
            { head: 'Step', cell: ({ type }) => <Badge tone={STEPS[type][0]}>{STEPS[type][1]}</Badge> },
            { head: 'Event', look: 'grow', cell: ({ event_type }) => <code>{event_type}</code> },
            { head: 'Webhook', look: 'grow wide', cell: ({ webhook_id }) => <Line>{nameOf(webhook_id)}</Line> },
            { head: 'Result', look: 'wide', cell: resultOf },
            {
              head: 'Took',
              look: 'end wide',
              cell: ({ duration_ms }) => duration_ms !== undefined && duration(duration_ms),
            },
            { head: 'Time', look: 'end muted', cell: ({ at }) => <Time at={at} /> },
          ]}
        />
      )}
    </>
  );
}
