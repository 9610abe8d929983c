import { useQuery } from '@tanstack/react-query';
import { call } from '../api/client';
import { REFRESH_MS } from '../api/queries';
import { isPortal } from '../portal/is-portal';
import { SECONDS_IN } from '../ui/format';

const MINUTE_MS = SECONDS_IN.minute * 1000;

export const RANGES = {
  '1h': { name: 'Hour', interval: 'minute', steps: 60 },
  '24h': { name: 'Day', interval: 'hour', steps: 24 },
  '7d': { name: 'Week', interval: 'day', steps: 7 },
  '30d': { name: 'Month', interval: 'day', steps: 30 },
} as const;

export type Range = keyof typeof RANGES;

export function useStats(range: Range, webhookId?: string) {
  return useQuery({
    queryKey: ['/v1/stats', range, webhookId],
    queryFn: ({ signal }) => {
      const { interval, steps } = RANGES[range];
      // Postern counts by the minute, and the present one is part of the period.
      const end = Math.ceil(Date.now() / MINUTE_MS) * MINUTE_MS;
      const since = new Date(end - steps * SECONDS_IN[interval] * 1000).toISOString();
      return call('GET /v1/stats', { query: { since, interval, webhook_id: webhookId }, signal });
    },
    // The statistics count mail too.
    enabled: !isPortal,
    refetchInterval: 2 * REFRESH_MS,
  });
}
