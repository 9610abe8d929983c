import { setImmediate } from 'node:timers/promises';
import { PacedQueue } from './paced-queue';

test('costly items are handled a few in a turn, and all in order', async () => {
  const [items, handled] = [[0, 1, 2, 3, 4, 5, 6, 7], []];
  const queue = new PacedQueue((item) => handled.push(item) && 100);
  for (const item of items) queue.add(item);
  await Promise.resolve();
  expect(handled).toEqual([0, 1, 2]);
  while (queue.length > 0) await setImmediate();
  expect(handled).toEqual(items);
});
