import fc from 'fast-check';
import { nextStep } from './next-step';
import { nextTier, TIERS } from './tiers';

const NOW = Date.parse('2027-01-04T09:00:00Z');
const answer = (status, retryAfter?) => ({ startedAt: NOW, durationMs: 0, status, body: '', retryAfter });
const step = (profile, outcome, attempt = 1, id = 'dlv_1', retry_schedule = null) =>
  nextStep({ profile, retry_schedule }, { id, attempt }, outcome, NOW);

test.each([
  ['mailland', [0, 60, 300, 900, 3600], 1, 1.1],
  ['sendhq', [60, 300, 1800, 7200, 43_200], 0.8, 1.2],
  ['standard', [5, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400], 0.8, 1.2],
])('%s waits its schedule, within its jitter, and then gives up', (profile, schedule, least, most) => {
  const property = fc.property(fc.string(), (id) => {
    schedule.forEach((seconds, index) => {
      const { waitMs } = step(profile, answer(500), index + 1, id);
      expect(waitMs).toBeGreaterThanOrEqual(seconds * 1000 * least);
      expect(waitMs).toBeLessThanOrEqual(Math.ceil(seconds * 1000 * most));
      expect(step(profile, answer(502), index + 1, id)).toEqual({ kind: 'retry', waitMs });
    });
  });
  fc.assert(property, { seed: 1 });
  expect(step(profile, answer(500), schedule.length + 1)).toMatchObject({ kind: 'fail', reason: 'exhausted' });
});

test.each([
  ['mailland', 204, { kind: 'succeed' }],
  ['mailland', 302, { kind: 'retry' }],
  ['mailland', 410, { kind: 'retry' }],
  ['sendhq', 404, { kind: 'fail', reason: 'rejected', pause: false }],
  ['sendhq', 429, { kind: 'retry' }],
  ['standard', 404, { kind: 'retry' }],
  ['standard', 410, { kind: 'fail', reason: 'rejected', pause: true }],
])('%s on %i', (profile, status, expected) => {
  expect(step(profile, answer(status))).toMatchObject(expected);
});

test.each([
  [429, '120', 120_000],
  [503, 'Mon, 04 Jan 2027 09:00:30 GMT', 30_000],
  [503, '999999', 3_600_000],
  [503, 'soon', 0],
  [503, '-5', 0],
  [500, '120', 0],
])('%i with Retry-After: %s waits %i ms', (status, retryAfter, waitMs) => {
  expect(step('mailland', answer(status, retryAfter))).toEqual({ kind: 'retry', waitMs });
});

test('Retry-After never shortens a wait', () => {
  expect(step('mailland', answer(429, '1'), 2).waitMs).toBeGreaterThanOrEqual(60_000);
});

test('a retry passes through the tiers and comes out exactly when it is due', () => {
  const property = fc.property(fc.integer({ min: 0, max: 3 * 86_400_000 }), (wait) => {
    let [now, hops] = [NOW, 0];
    for (let next; (next = nextTier(NOW + wait, now)); now = next.leavesAt, hops++) {
      // Each record waits its tier's whole delay, so the tier stays sorted. Only the shortest lets one go sooner.
      if (next.tier !== '1s') expect(next.leavesAt - now).toBe(TIERS[next.tier]);
    }
    expect(now).toBe(NOW + wait);
    expect(hops).toBeLessThan(30);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
