import { Unavailable } from '@postern/domain';
import { PassThrough, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { BodyBudget } from './body-budget';

const MIB = Buffer.alloc(1024 * 1024);
const read = (lease, count, limit = Infinity) =>
  lease.read(Readable.from(Array(count).fill(MIB)), limit).then(({ length }) => length / MIB.length);

test("one tenant's bodies use up its own share, until they are released", async () => {
  const budget = new BodyBudget();
  const [first, second] = [budget.lease('a'), budget.lease('a')];
  await read(first, 90);
  await expect(read(second, 7)).rejects.toBeInstanceOf(Unavailable);
  expect(await read(budget.lease('b'), 7)).toBe(7);
  for (const lease of [first, second]) lease.release();
  expect(await read(budget.lease('a'), 7)).toBe(7);
  await expect(read(budget.lease('a'), 2, MIB.length)).rejects.toMatchObject({ kind: 'too_large' });
});

test('a slow upload gives way to a later request, and only where that makes room', async () => {
  let now = 0;
  const budget = new BodyBudget(() => now);
  async function stall(tenant, count) {
    const stream = new PassThrough({ objectMode: true, highWaterMark: count });
    const result = budget.lease(tenant).read(stream, Infinity);
    for (let sent = 0; sent < count; sent++) stream.write(MIB);
    while (stream.readableLength + stream.writableLength > 0) await setImmediate();
    return () => (stream.end(), result.then(({ length }) => length / MIB.length));
  }
  const [other, first, second] = [await stall('b', 1), await stall('a', 48), await stall('a', 48)];
  const early = budget.lease('a');
  await expect(read(early, 1)).rejects.toBeInstanceOf(Unavailable);
  early.release();
  now = 5000;
  expect(await read(budget.lease('a'), 1)).toBe(1);
  await expect(first()).rejects.toBeInstanceOf(Unavailable);
  expect([await second(), await other()]).toEqual([48, 1]);
});
