import { DAY, HOUR, MINUTE } from '../time';
import { attemptsOf, type History, startOf } from './history';

export const INTERVALS = { minute: MINUTE, hour: HOUR, day: DAY };
export type Interval = keyof typeof INTERVALS;

/**
 * Stats count measures. A delivery has one of the negative ones. An attempt has twice its latency's bin, plus one if it
 * failed. A recount gets the same from the SQL function `measures_of`.
 */
export type Tally = [measure: number, count: number];
const [DELIVERED, FAILED, OTHER] = [-1, -2, -3];

export function forEachMeasure(history: History, count: (at: number, measure: number) => void): void {
  const { status, created_at, attempts } = history;
  count(created_at, status === 'delivered' ? DELIVERED : status === 'failed' ? FAILED : OTHER);
  for (const attempt of attemptsOf(attempts)) {
    const bin = Math.round(12 * Math.log(1 + Math.max(attempt.duration_ms, 0)));
    count(startOf(attempt), 2 * bin + Number(attempt.error !== undefined));
  }
}

const latencyOf = (measure: number) => Math.round(Math.exp((measure >> 1) / 12) - 1);

export interface Metrics {
  deliveries: number;
  delivered: number;
  failed: number;
  attempts: number;
  failed_attempts: number;
  failure_rate: number;
  latency_ms: { p50: number; p95: number; p99: number } | null;
}

export function metricsOf(tallies: Tally[]): Metrics {
  const count = (isCounted: (measure: number) => boolean) =>
    tallies.reduce((sum, [measure, many]) => (isCounted(measure) ? sum + many : sum), 0);
  const attempts = count((measure) => measure >= 0);
  const failed_attempts = count((measure) => measure % 2 === 1);
  const quickestFirst = tallies.filter(([measure]) => measure >= 0).sort(([a], [b]) => a - b);
  const percentile = (percent: number) => {
    let seen = 0;
    return latencyOf(quickestFirst.find(([, many]) => (seen += many) * 100 >= attempts * percent)?.[0] ?? 0);
  };
  return {
    deliveries: count((measure) => measure < 0),
    delivered: count((measure) => measure === DELIVERED),
    failed: count((measure) => measure === FAILED),
    attempts,
    failed_attempts,
    failure_rate: attempts && failed_attempts / attempts,
    latency_ms: attempts > 0 ? { p50: percentile(50), p95: percentile(95), p99: percentile(99) } : null,
  };
}

export const floorTo = (interval: Interval, time: number): number =>
  Math.floor(time / INTERVALS[interval]) * INTERVALS[interval];
export const ceilTo = (interval: Interval, time: number): number => -floorTo(interval, -time);

export interface Stretch {
  interval: Interval;
  since: number;
  until: number;
}

/** Covers a stretch of whole minutes with as few buckets as can be, none longer than its interval. */
export function cover({ interval, since, until }: Stretch): Stretch[] {
  if (since >= until) return [];
  if (interval === 'minute') return [{ interval, since, until }];
  const finer = interval === 'day' ? 'hour' : 'minute';
  const [first, last] = [ceilTo(interval, since), floorTo(interval, until)];
  if (first >= last) return cover({ interval: finer, since, until });
  return [
    ...cover({ interval: finer, since, until: first }),
    { interval, since: first, until: last },
    ...cover({ interval: finer, since: last, until }),
  ];
}
