import { SendBudget } from './send-budget';

const nextTurn = () => new Promise(setImmediate);

/** Starts its requests as a webhook's queue does, and notes its name for each. */
function sendThrough(budget, name, requests, started, tenantId?) {
  const startDueWork = () => {
    for (; requests > 0; requests--) {
      if (!budget.take(startDueWork, tenantId)) return;
      started.push(name);
    }
  };
  startDueWork();
}

test('a few requests start at once', () => {
  const [budget, started] = [new SendBudget(() => true), []];
  sendThrough(budget, 'a', 3, started);
  sendThrough(budget, 'b', 1, started);
  expect([started, budget.hasWaiters]).toEqual([['a', 'a', 'a', 'b'], false]);
});

test('a webhook with thousands lets a later one go after one turn of its own, and all start in the end', async () => {
  const [budget, started] = [new SendBudget(() => true), []];
  sendThrough(budget, 'many', 5000, started);
  sendThrough(budget, 'one', 1, started);
  expect([started.length, budget.hasWaiters]).toEqual([16, true]);
  while (budget.hasWaiters) await nextTurn();
  expect([started.indexOf('one'), started.length]).toEqual([32, 5001]);
});

test('nothing more starts while results cannot be recorded', async () => {
  let canRecord = false;
  const [budget, started] = [new SendBudget(() => canRecord), []];
  sendThrough(budget, 'first', 1, started);
  await nextTurn();
  sendThrough(budget, 'later', 100, started);
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(started).toEqual(['first']);
  canRecord = true;
  while (budget.hasWaiters) await nextTurn();
  expect(started).toHaveLength(101);
});

test('a tenant with many webhooks and large bodies lets another go after one turn, of few requests', async () => {
  const [budget, started] = [new SendBudget(() => true), []];
  const send = (tenant, bytes) => {
    const start = () => budget.take(start, tenant, bytes) && started.push(tenant);
    start();
  };
  for (let webhook = 0; webhook < 1000; webhook++) send('busy', 1024 * 1024);
  send('quiet', 100);
  while (budget.hasWaiters) await nextTurn();
  expect([started.indexOf('quiet'), started.length]).toEqual([2, 1001]);
});

test('tenants that wait have equal parts of one turn', async () => {
  const [budget, started] = [new SendBudget(() => true), []];
  for (const tenant of ['a', 'b', 'c', 'd']) sendThrough(budget, tenant, 100, started, tenant);
  started.length = 0;
  await nextTurn();
  expect(started.join('')).toBe('aaaabbbbccccdddd');
  while (budget.hasWaiters) await nextTurn();
});

test('during a backoff only a quiet tenant starts requests, and the busy one has a turn after each', async () => {
  jest.useFakeTimers({ doNotFake: ['setImmediate'] });
  const [budget, started] = [new SendBudget(() => true, { leftMs: () => 60 }), []];
  sendThrough(budget, 'quiet', 1, started, 'quiet');
  sendThrough(budget, 'busy', 1000, started, 'busy');
  for (let turn = 0; turn < 20; turn++) await nextTurn();
  expect(started.splice(0)).toHaveLength(64);

  sendThrough(budget, 'busy', 10, started, 'busy');
  sendThrough(budget, 'quiet', 1, started, 'quiet');
  for (let turn = 0; turn < 20; turn++) await nextTurn();
  expect([started.splice(0), budget.hasWaiters]).toEqual([['quiet'], true]);

  jest.advanceTimersByTime(60);
  for (let turn = 0; turn < 20; turn++) await nextTurn();
  expect(started).toEqual(Array(16).fill('busy'));
  while (budget.hasWaiters) await nextTurn().then(() => jest.advanceTimersByTime(60));
  expect(started).toHaveLength(1010 - 63);
  jest.useRealTimers();
});

test('a tenant that is alone never backs off', async () => {
  const [budget, started] = [new SendBudget(() => true, { leftMs: () => 60_000 }), []];
  sendThrough(budget, 'busy', 1600, started, 'busy');
  for (let turn = 0; turn < 100; turn++) await nextTurn();
  expect(started).toHaveLength(1600);
});
