import { fraction } from '@postern/domain';
import { MemoryLimit, SMALL_BYTES } from './memory-limit';
import { WebhookThrottle } from './webhook-throttle';

const MIB = 1024 * 1024;
const fill = (account, bytes) => {
  while (account.fits(bytes)) account.add(bytes);
};

test('whatever webhooks take and give back, the limit holds, and all is free in the end', () => {
  for (let seed = 0; seed < 20; seed++) {
    let draws = 0;
    const draw = (below) => Math.floor(fraction(`run ${seed}`, draws++) * below);
    const limit = new MemoryLimit(32 * MIB);
    const webhooks = Array.from({ length: 40 }, () => ({
      account: limit.open(`t${draw(1 + seed)}`, () => 0),
      held: [],
    }));
    let most = 0;
    for (let step = 0; step < 2000; step++) {
      const [{ account, held }, bytes] = [webhooks[draw(40)], draw(2) ? draw(MIB) : draw(SMALL_BYTES)];
      if (draw(4) === 0) account.add(-(held.pop() ?? 0));
      else if (account.fits(bytes) && held.push(bytes)) account.add(bytes);
      most = Math.max(most, limit.used);
    }
    expect(most).toBeGreaterThan(12 * MIB);
    expect(most).toBeLessThanOrEqual(32 * MIB + 40 * SMALL_BYTES);
    for (const { account } of webhooks) account.close();
    expect(limit.used).toBe(0);
  }
});

test('hanging webhooks take half at most, and leave room for other tenants and for small requests of their own', () => {
  const limit = new MemoryLimit(96 * MIB);
  for (let webhook = 0; webhook < 1000; webhook++)
    fill(
      limit.open('busy', () => 0),
      MIB,
    );
  expect(limit.used).toBeLessThanOrEqual(48 * MIB);
  expect(limit.open('quiet', () => 0).hasRoom(4 * MIB)).toBe(true);
  expect(limit.open('busy', () => 0).hasRoom(2 * SMALL_BYTES)).toBe(true);
});

test.each([
  { tenants: 1, webhooks: 10_000, bytes: 58 * 1024 },
  { tenants: 1000, webhooks: 1000, bytes: 9 * 1024 },
])('beside $webhooks hanging webhooks of $tenants tenants, another may send one large request at a time', (hanging) => {
  const limit = new MemoryLimit(96 * MIB, 16 * MIB);
  for (let webhook = 0; webhook < hanging.webhooks; webhook++)
    fill(limit.open(`t${webhook % hanging.tenants}`, jest.fn()), hanging.bytes);
  expect(limit.used).toBeGreaterThan(96 * MIB);
  const [first, second] = [limit.open('quiet', jest.fn()), limit.open('quiet', jest.fn())];
  expect(first.hasRoom(MIB)).toBe(true);
  first.add(MIB);
  expect(second.fits(MIB)).toBe(false);
  first.add(-MIB);
  expect(second.fits(MIB)).toBe(true);
});

test('large requests of many tenants pass the limit by the reserve at most, and leave room for smaller ones', () => {
  const limit = new MemoryLimit(96 * MIB, 16 * MIB);
  for (let tenant = 0; tenant < 1000; tenant++) fill(limit.open(`t${tenant}`, jest.fn()), MIB + SMALL_BYTES);
  expect(Math.round(limit.used / (MIB + SMALL_BYTES))).toBeLessThanOrEqual(96 + 16);
  expect(limit.open('quiet', jest.fn()).fits(MIB / 2)).toBe(true);
});

test('webhooks that wait are woken in turn as memory comes back', async () => {
  const [limit, started] = [new MemoryLimit(10 * MIB), []];
  const accounts = Array.from({ length: 6 }, (_, webhook) => {
    const start = () => account.hasRoom(MIB) && started.push(webhook) && account.add(MIB);
    const account = limit.open('tenant', start);
    start();
    return account;
  });
  expect(started).toEqual([0, 1, 2, 3]);
  accounts[0].add(-MIB);
  expect(accounts[0].hasRoom(MIB)).toBe(false);
  await new Promise(setImmediate);
  expect(started).toEqual([0, 1, 2, 3, 4]);
});

test('pollers that stay away leave memory for other tenants, and one that returns gets its share again', () => {
  const limit = new MemoryLimit(96 * 1024 * 1024);
  const delivery = { source: 'backlog', item: { body: Buffer.alloc(1024) } };
  const throttles = Array.from({ length: 1000 }, (_, n) => {
    const memory = limit.open(`tenant-${n}`, jest.fn());
    const throttle = new WebhookThrottle(
      { destination: { type: 'poll' } },
      {},
      { isUnhealthy: () => false },
      {},
      memory,
    );
    while (throttle.inFlight < 32 && !throttle.lacksSpareMemory(delivery, 0)) throttle.start(delivery, 0);
    return throttle;
  });
  const last = throttles.at(-1);
  expect([throttles[0].inFlight, last.inFlight]).toEqual([32, 1]);
  expect(limit.open('other', jest.fn()).fits(10 * 1024 * 1024)).toBe(true);
  last.observe(delivery, { verdict: 'accepted' }, { kind: 'succeed' });
  expect(last.lacksSpareMemory(delivery, performance.now())).toBe(false);
});
