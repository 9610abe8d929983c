import timers, { setImmediate } from 'node:timers/promises';
import { OverQuota } from '@postern/domain';
import { EventWrites } from './event-writes';

const body = Buffer.alloc(1024 * 1024);

test("a tenant's large writes enter the shared queue a few at a time, and those past its bound are refused", async () => {
  const queue = [];
  const writes = new EventWrites({ send: (_topic, event) => new Promise((end) => queue.push({ ...event, end })) });
  const flood = Array.from({ length: 140 }, async (_, id) => writes.write('busy', [{ id, body }]));
  const results = Promise.allSettled(flood);
  const quiet = [
    writes.write('quiet', [{ id: 'small', body: body.subarray(0, 10) }]),
    writes.write('quiet', [{ id: 'large', body }]),
  ];
  expect(queue.map(({ id }) => id)).toEqual([0, 1, 2, 3, 'small', 'large']);

  for (const { end } of queue) await setImmediate(end());
  await Promise.all(quiet);
  expect(queue.slice(6).map(({ id }) => id)).toEqual(Array.from({ length: 128 }, (_, index) => index + 4));
  expect((await results).filter(({ status }) => status === 'rejected')).toMatchObject(
    Array(8).fill({ reason: expect.any(OverQuota) }),
  );
});

test('beside a quiet tenant, the writes of a flood start at once and in order, and its answers come later', async () => {
  jest.spyOn(timers, 'setTimeout').mockReturnValue(new Promise(() => undefined));
  const [written, answered] = [new Set(), []];
  const writes = new EventWrites({ send: async (_topic, { id }) => void written.add(id) });
  const write = (tenant, id, count) =>
    void writes.write(tenant, Array(count).fill({ id, body: Buffer.alloc(0) })).then(() => answered.push(id));
  write('quiet', 'before', 1);
  for (const id of [1, 2, 3]) write('busy', id, 1000);
  write('busy', 'small', 1);
  write('quiet', 'after', 1);
  await setImmediate();
  expect([...written]).toEqual(['before', 1, 2, 3, 'small', 'after']);
  expect(answered).toContain('after');
  expect(answered).not.toContain(3);
  jest.restoreAllMocks();
});

test('a few large events count as a flood, and as many of 20 KB do not', async () => {
  jest.spyOn(timers, 'setTimeout').mockReturnValue(new Promise(() => undefined));
  const answered = new Set();
  const writes = new EventWrites({ send: async () => undefined });
  await writes.write('quiet', [{ body: Buffer.alloc(0) }]);
  for (const [tenant, bytes] of Object.entries({ large: body.length, modest: 20_000 })) {
    const calls = Array.from({ length: 3 }, () => writes.write(tenant, [{ body: body.subarray(0, bytes) }]));
    void Promise.all(calls).then(() => answered.add(tenant));
  }
  for (let turn = 0; turn < 10; turn++) await setImmediate();
  expect([...answered]).toEqual(['modest']);
  jest.restoreAllMocks();
});
