import fc from 'fast-check';
import { Tally } from './tally';

const attempt = (n) => ({
  id: `dlv_${n}`,
  type: n % 4 === 0 ? 'delivery.attempt_failed' : 'delivery.succeeded',
  at: new Date(n).toISOString(),
  webhook_id: 'hook',
  duration_ms: n,
});
const records = Array.from({ length: 100 }, (_, index) => attempt(index + 1));

test('neither order nor repeats change the report', () => {
  const shuffled = fc.shuffledSubarray(records, { minLength: records.length });
  const property = fc.property(shuffled, fc.shuffledSubarray(records), (all, repeats) => {
    const tally = new Tally(1000);
    for (const record of [...repeats, ...all, { ...attempt(101), type: 'delivery.queued' }]) tally.add(record, 200);
    expect(tally.report(200)).toEqual({
      hook: { attempts: 100, success_rate: 0.75, latency_ms: { p50: 50, p99: 99 } },
    });
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});

test('attempts leave the window as they age', () => {
  const tally = new Tally(1000);
  for (const record of records) tally.add(record, 200);
  expect(tally.report(1090).hook.attempts).toBe(10);
  expect(tally.report(1100)).toEqual({});
});
