import { REPLAY_PAGE_SIZE } from '@postern/database';
import { nextRoundSize, roundAfter, stepSizeOf } from './pacing';

const webhook = { max_concurrency: 32, rate_limit: null, timeout_seconds: 15 };
const after = (size, ms, tried = 8) => ({ size, ageMs: 300, watched: 8, tookMs: Array(tried).fill(ms) });
const start = { size: 0, ageMs: 0, watched: 0, tookMs: [] };

test('the first round is what the endpoint takes at once, or in a second', () => {
  expect(nextRoundSize(webhook, start)).toBe(32);
  expect(nextRoundSize({ ...webhook, rate_limit: 0.1 }, start)).toBe(1);
});

test('rounds grow for a quick endpoint and shrink for a slow one, within bounds', () => {
  expect(
    [after(100, 0), after(900, 10), after(100, 1000), after(100, 60_000)].map((last) => nextRoundSize(webhook, last)),
  ).toEqual([400, 2000, 50, 32]);
});

test('nothing is queued while the last round is untried, unless it never will be', () => {
  expect(nextRoundSize(webhook, after(100, 10, 3))).toBe(0);
  expect(nextRoundSize(webhook, { ...after(100, 10, 0), ageMs: 60_000 })).toBe(32);
});

test('a round goes in small steps, keeps its tail through one that queues nothing, and ends with one that is cut short', () => {
  const round = { round_size: 1000, round_left: 1000, tail: ['a'] };
  const size = stepSizeOf({ kind: 'backfill', position: 0 }, round);
  expect(size).toBe(50);
  expect(roundAfter(round, size, size, [])).toEqual({ ...round, round_left: 1000 - size });
  expect(roundAfter(round, size, 1, ['b'])).toEqual({ round_size: 1000, round_left: 0, tail: ['a', 'b'] });
});

test('a round goes on over the end of a page', () => {
  const round = { round_size: 2000, round_left: 2000, tail: [] };
  const size = stepSizeOf({ kind: 'replay', position: 2 * REPLAY_PAGE_SIZE - 7 }, round);
  expect([size, roundAfter(round, size, size, []).round_left]).toEqual([7, 1993]);
});
