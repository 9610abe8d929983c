import { PassThrough, Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { LargeBodies } from './large-bodies';

const BATCH = 16 * 1024 * 1024;

test('a tenant has two of the largest bodies in memory and eight waiting, and others are still read', async () => {
  const [bodies, read, ends] = [new LargeBodies(), [], []];
  const admit = (tenant) => bodies.admit(tenant, BATCH, () => read.push(tenant), new Promise((end) => ends.push(end)));
  for (let count = 0; count < 10; count++) admit('busy');
  expect(() => admit('busy')).toThrow('128 MiB of requests');
  for (const tenant of 'abcde') admit(tenant);
  expect(read).toEqual(['busy', 'busy', ...'abcde']);
  for (const end of ends) end();
  await setImmediate();
  expect(read).toHaveLength(15);
});

test('a body is dropped a piece at a time, and refused once it has ended or its sender is silent', async () => {
  const [bodies, whole, stalled] = [new LargeBodies(), Readable.from([...'abcde']), new PassThrough()];
  const refusals = [whole, stalled].map((body) => bodies.discard('busy', body));
  await setImmediate();
  expect(whole.readableEnded).toBe(false);
  await Promise.all(refusals);
  expect([whole.readableEnded, stalled.readableEnded]).toEqual([true, false]);
});
