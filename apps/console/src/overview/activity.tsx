import { useQuery } from '@tanstack/react-query';
import { Link } from 'react-router';
import { queryString } from '../api/client';
import { READ_ONCE } from '../api/queries';
import type { Options } from '../ui/fields';
import { count, duration, percent } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Tiles } from '../ui/page';
import { Segments } from '../ui/segments';
import { useUrlState } from '../ui/url-state';
import { type Range, RANGES, useStats } from './stats';

/**
 * The figures and the code that draws them, fetched side by side. The chart library is as large as all the rest, so it
 * loads after the page does. With `lazy` it would wait for the figures, and React would then hold it back for 300 ms.
 */
export function useActivity(range: Range, webhookId?: string) {
  const charts = useQuery({
    queryKey: ['charts'],
    queryFn: () => import('./charts'),
    ...READ_ONCE,
    throwOnError: true,
  });
  return { figures: useStats(range, webhookId), Charts: charts.data?.Charts };
}

export function useRange() {
  const [{ range = '' }, set] = useUrlState('range');
  return [Object.hasOwn(RANGES, range) ? (range as Range) : '24h', (next: string) => set({ range: next })] as const;
}

export function RangePicker() {
  const [range, choose] = useRange();
  const options: Options = Object.entries(RANGES).map(([value, { name }]) => [value, name]);
  return <Segments label="Period" options={options} value={range} choose={choose} />;
}

export function Activity({ range, webhookId }: { range: Range; webhookId?: string }) {
  const { figures, Charts } = useActivity(range, webhookId);
  return (
    <Loaded query={figures}>
      {(stats) => {
        const { totals, since } = stats;
        const link = (value: number, status?: string) => (
          <Link to={`/deliveries${queryString({ status, webhook_id: webhookId, since })}`}>{count(value)}</Link>
        );
        return (
          <div className="stack">
            <Tiles
              tiles={{
                Deliveries: link(totals.deliveries),
                Delivered: link(totals.delivered, 'delivered'),
                Failed: link(totals.failed, 'failed'),
                'Attempts failing': totals.attempts > 0 ? percent(totals.failure_rate) : '–',
                'Median latency': totals.latency_ms ? duration(totals.latency_ms.p50) : '–',
                'p99 latency': totals.latency_ms ? duration(totals.latency_ms.p99) : '–',
              }}
            />
            <div className="charts">{Charts && <Charts stats={stats} />}</div>
          </div>
        );
      }}
    </Loaded>
  );
}
