import timers from 'node:timers/promises';
import { BurstLimiter } from './burst-limiter';

let [now, limiter] = [0, new BurstLimiter()];

/** The clock moves only while the limiter sleeps. */
beforeEach(() => {
  now = 0;
  limiter = new BurstLimiter({ leftMs: () => 0 }, () => now);
  jest.spyOn(timers, 'setTimeout').mockImplementation(async (ms) => void (now += ms));
});
afterEach(() => jest.restoreAllMocks());

test('a tenant that is alone never waits', async () => {
  for (let batch = 0; batch < 100; batch++) await limiter.wait('busy', 1000);
  expect(now).toBe(0);
});

test('beside a quiet tenant a flood starts slowly, and reaches a high rate within seconds', async () => {
  await limiter.wait('quiet');
  const startedAt = [];
  while (startedAt.length < 500) await limiter.wait('busy', 1000).then(() => startedAt.push(now));
  expect(startedAt.filter((at) => at < 1000).length).toBeLessThan(20);
  expect(now).toBeLessThan(5000);
});

test('however many large calls come at once, none waits for over two seconds', async () => {
  limiter.note('busy', 60);
  limiter.note('quiet', 1);
  await Promise.all(Array.from({ length: 200 }, () => limiter.wait('busy', 1000)));
  expect(now).toBeCloseTo(2000, -1);
});

test('a quiet tenant goes on while a busy one backs off', async () => {
  jest.spyOn(timers, 'setTimeout').mockReturnValue(new Promise(() => undefined));
  limiter = new BurstLimiter({ leftMs: () => 60 }, () => now);
  limiter.note('busy', 1000);
  limiter.note('quiet', 1);
  const ended = [];
  for (const tenantId of ['busy', 'quiet']) void limiter.wait(tenantId).then(() => ended.push(tenantId));
  await new Promise(setImmediate);
  expect(ended).toEqual(['quiet']);
});
