import fc from 'fast-check';
import { MINUTE } from '../time';
import { cover, INTERVALS, metricsOf } from './stats';

test('a stretch is covered with no gap and no overlap, by whole buckets that are no longer than asked', () => {
  const minutes = fc.integer({ min: -5000, max: 20_000 }).map((count) => count * MINUTE);
  const property = fc.property(fc.constantFrom('minute', 'hour', 'day'), minutes, minutes, (interval, a, b) => {
    let reached = Math.min(a, b);
    for (const part of cover({ interval, since: reached, until: Math.max(a, b) })) {
      const length = INTERVALS[part.interval];
      expect([part.since - reached, part.since % length, part.until % length].map(Math.abs)).toEqual([0, 0, 0]);
      expect(length).toBeLessThanOrEqual(INTERVALS[interval]);
      reached = part.until;
    }
    expect(Math.abs(reached - Math.max(a, b))).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});

test('a percentile is the latency that so many attempts stay within', () => {
  const [instant, slow] = [0, 2 * 83];
  const latency = (slowOnes) =>
    metricsOf([
      [slow + 1, slowOnes],
      [instant, 100 - slowOnes],
    ]).latency_ms;
  expect(latency(5)).toEqual({ p50: 0, p95: 0, p99: 1008 });
  expect(latency(6)).toEqual({ p50: 0, p95: 1008, p99: 1008 });
});
