import { setImmediate } from 'node:timers/promises';
import { FairLimiter } from './fair-limiter';

function pool(capacity, reserve = 0) {
  const limiter = new FairLimiter(capacity, reserve);
  const [running, started] = [[], []];
  let count = 0;
  const add = (tenant, times = 1, size = 1) => {
    for (let left = times; left > 0; left--) {
      const job = { tenant, number: count++, size };
      void limiter.run(tenant, () => new Promise((end) => started.push(job) && running.push({ ...job, end })), size);
    }
    return setImmediate();
  };
  const end = (index = 0) => {
    running.splice(index, 1)[0].end();
    return setImmediate();
  };
  const heldBy = (tenant) => running.filter((job) => job.tenant === tenant).length;
  return { limiter, running, started, add, end, heldBy };
}

test('a tenant whose work hangs leaves room for others', async () => {
  const { limiter, add, heldBy } = pool(16);
  await add('busy', 100);
  await add('quiet');
  expect([heldBy('busy'), heldBy('quiet'), limiter.waitingOf('busy')]).toEqual([8, 1, 92]);
});

test('where hanging work fills the pool, the reserve gives each further tenant one place', async () => {
  const { limiter, add, end, heldBy } = pool(16, 3);
  const tenants = [...'abcdefghi'];
  for (const tenant of tenants) await add(tenant, 20);
  expect(tenants.map(heldBy)).toEqual([8, 4, 2, 1, 1, 1, 1, 1, 0]);
  await end();
  expect([heldBy('a'), heldBy('i'), limiter.waitingOf('i')]).toEqual([7, 1, 19]);
});

test('two busy tenants come to equal shares', async () => {
  const { add, end, heldBy } = pool(30);
  await add('first', 200);
  await add('second', 200);
  for (let count = 0; count < 60; count++) await end();
  expect([heldBy('first'), heldBy('second')]).toEqual([10, 10]);
});

test('tenants take turns at a pool of one', async () => {
  const { add, end, started } = pool(1);
  await add('a', 4);
  await add('b', 2);
  await add('c');
  for (let count = 0; count < 6; count++) await end();
  expect(started.map(({ tenant }) => tenant).join('')).toBe('abcabaa');
});

test('work that fails frees its place', async () => {
  const limiter = new FairLimiter(1);
  const results = await Promise.allSettled([limiter.run('a', () => JSON.parse('{')), limiter.run('a', () => 1)]);
  expect(results).toMatchObject([{ status: 'rejected' }, { value: 1 }]);
});

test.each([1, 2, 3, 4, 5])("all work runs, in its tenant's order and within the pool (seed %d)", async (seed) => {
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const capacity = 1 + random(20);
  const { add, end, running, started } = pool(capacity);
  for (let count = 0; count < 300; count++) {
    await add(`tenant ${random(4)}`, 1, 1 + random(5));
    if (random(3) === 0) await end(random(running.length));
    expect(running.reduce((sum, { size }) => sum + size, 0)).toBeLessThan(capacity + 5);
  }
  while (running.length > 0) await end();
  expect(started).toHaveLength(300);
  const byTenant = (a, b) => a.tenant.localeCompare(b.tenant);
  expect(started.toSorted(byTenant)).toEqual(started.toSorted((a, b) => byTenant(a, b) || a.number - b.number));
});
