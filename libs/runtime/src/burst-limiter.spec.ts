import timers from 'node:timers/promises';
import { BurstLimiter } from './burst-limiter';

let [now, limiter] = [0, new BurstLimiter()];

/** On this machine, the thread waits that long for a core between any two turns. */
const limiterWith = (waitedMs, backoffMs = 0) =>
  new BurstLimiter({ leftMs: () => backoffMs }, () => now, { take: () => ({ waitedMs }) });

/** The clock moves only while the limiter sleeps. */
beforeEach(() => {
  now = 0;
  limiter = limiterWith(0);
  jest.spyOn(timers, 'setTimeout').mockImplementation(async (ms) => void (now += ms));
});
afterEach(() => jest.restoreAllMocks());

test('a tenant that is alone never waits', async () => {
  limiter = limiterWith(50, 60);
  await limiter.wait('busy');
  await Promise.all(Array.from({ length: 100 }, () => limiter.wait('busy', 1000, 1000)));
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
  limiter = limiterWith(0, 60);
  limiter.note('busy', 1000);
  limiter.note('quiet', 1);
  const ended = [];
  for (const tenantId of ['busy', 'quiet']) void limiter.wait(tenantId).then(() => ended.push(tenantId));
  await new Promise(setImmediate);
  expect(ended).toEqual(['quiet']);
});

test('the first batches of many tenants do not wait', async () => {
  limiter.note('quiet', 1);
  await Promise.all(['a', 'b', 'c'].map((tenantId) => limiter.wait(tenantId, 100, 9)));
  expect(now).toBe(0);
});

test('the first large events of many tenants are spread out', async () => {
  limiter.note('quiet', 1);
  await Promise.all(['a', 'b', 'c'].map((tenantId) => limiter.wait(tenantId, 64, 64)));
  expect(timers.setTimeout.mock.calls.map(([ms]) => Math.round(ms))).toEqual([250, 239]);
});

test.each([
  [0, 0],
  [10, 30],
  [1000, 64],
])('where the thread waits %d ms for a core, the large calls of a flood are %d ms apart', async (waitedMs, apartMs) => {
  limiter = limiterWith(waitedMs);
  limiter.note('busy', 1e6);
  limiter.note('quiet', 1);
  for (let call = 0; call < 11; call++) await limiter.wait('busy', 64);
  expect(now).toBe(10 * apartMs);
});

test('a rare large call goes before the flood, even if its tenant keeps making small ones', async () => {
  limiter.note('quiet', 1);
  const ended = [];
  const call = async (id) => {
    await limiter.wait(id, 64, 64);
    ended.push(id);
    limiter.note('seldom', 1);
  };
  const flood = ['a', 'b', 'c'];
  await Promise.all(flood.map(call));
  ended.length = 0;
  await Promise.all([...flood, ...flood, 'seldom'].map(call));
  expect(ended.slice(0, 3)).toEqual(['a', 'seldom', 'b']);
});
