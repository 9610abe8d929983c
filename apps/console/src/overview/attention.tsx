import { keepPreviousData } from '@tanstack/react-query';
import type { Stats, Webhook } from '../api/types';
import { countedDeliveries, countReplayed, useDeliveryCount } from '../deliveries/counts';
import { count, percent } from '../ui/format';
import { Section } from '../ui/page';
import { Table } from '../ui/table';
import { Badge, Line, type Tone } from '../ui/values';
import { useGuardedCounts } from '../webhooks/backlog-notice';
import { nameOf } from '../webhooks/names';
import { type Range, useStats } from './stats';

/** A failure rate below this needs no attention, because retries make up for it. */
const WORRYING_RATE = 0.1;
/** Worst first. */
const ORDER: Tone[] = ['bad', 'warn', 'info'];

type Concern = [tone: Tone, word: string, why: string];

function concernOf(
  webhook: Webhook,
  guarded: number,
  replayed: number,
  measures?: Stats['totals'],
): Concern | undefined {
  const { deliveries = 0, delivered = 0, failed = 0, failure_rate = 0, attempts = 0 } = measures ?? {};
  if (webhook.paused) return ['info', 'Paused', 'Deliveries wait until it is resumed'];
  if (webhook.unhealthy_since) return ['bad', 'Unhealthy', 'The endpoint is down, and deliveries wait'];
  if (guarded > 0)
    return ['warn', 'Loop guard', `Deliveries wait for you to release or cancel them: ${count(guarded)}`];
  if (failed > replayed) return ['bad', 'Failures', `${countedDeliveries(failed - replayed)} failed`];
  if (failure_rate < WORRYING_RATE || deliveries === delivered + failed) return undefined;
  return ['warn', 'Retries', `${percent(failure_rate)} of ${count(attempts)} attempts failed`];
}

export function Attention({ webhooks, range }: { webhooks: Webhook[]; range: Range }) {
  const stats = useStats(range);
  const guarded = useGuardedCounts();
  const hasFailures = Boolean(stats.data?.totals.failed);
  const failures = useDeliveryCount(
    { status: 'failed', since: stats.data?.since },
    { enabled: hasFailures, placeholderData: keepPreviousData },
  );
  const replayedOf = ({ id }: Webhook) =>
    countReplayed(
      failures.data?.groups.filter(({ webhook_id }) => webhook_id === id),
      'delivered',
    );
  // Without the figures, neither failures nor that all is well can be reported.
  const isCounted = stats.data !== undefined && guarded !== undefined && !(hasFailures && failures.isPending);
  const measures = new Map(stats.data?.webhooks.map((entry) => [entry.webhook_id, entry]));
  const rows = webhooks
    .flatMap((webhook) => {
      const concern = concernOf(
        webhook,
        guarded?.get(webhook.id) ?? 0,
        replayedOf(webhook),
        isCounted ? measures.get(webhook.id) : undefined,
      );
      return concern ? { ...webhook, concern } : [];
    })
    .sort((a, b) => ORDER.indexOf(a.concern[0]) - ORDER.indexOf(b.concern[0]));
  if (rows.length === 0 && !isCounted) return null;
  return (
    <Section title="Needs attention">
      {rows.length === 0 ? (
        <p className="card padded muted">No webhook is paused, down or failing in this period.</p>
      ) : (
        <Table
          rows={rows}
          linkOf={({ id }) => `/webhooks/${id}`}
          columns={[
            { head: 'Webhook', look: 'grow', cell: (webhook) => <Line>{nameOf(webhook)}</Line> },
            { head: 'Problem', cell: ({ concern: [tone, word] }) => <Badge tone={tone}>{word}</Badge> },
            { head: 'Detail', look: 'wide muted', cell: ({ concern }) => concern[2] },
          ]}
        />
      )}
    </Section>
  );
}
