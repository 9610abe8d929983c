import { fraction } from '@postern/domain';
import { setImmediate } from 'node:timers/promises';
import { MemoryShare } from './memory-share';
import { OffsetTracker } from './offset-tracker';
import { OwnedPartition } from './owned-partition';
import { MAX_UNCOMMITTED, UncommittedWork } from './uncommitted-work';

const session = { setPaused: () => undefined, checkExpiry: () => undefined };
const topic = { decode: () => Array(100).fill('item') };

/** A partition that has read this many items. */
function partitionOf(uncommitted, items) {
  let jobs;
  const open = () => ({ take: (taken) => (jobs = taken), stop: () => Promise.resolve() });
  const consumer = { uncommitted, memory: new MemoryShare(), open, window: { items: Infinity, bytes: Infinity } };
  const partition = new OwnedPartition({ ...session, consumer }, topic, 0, { offset: 0, metadata: '' });
  const messages = Array.from({ length: items / 100 }, (_, offset) => ({ offset, timestamp: 0 }));
  partition.feed({ messages, highWatermark: messages.length });
  return { partition, jobs };
}

test.each([10_000, 60_000])(
  '%d items that finish out of order all finish, and a crash never repeats more than the bound',
  (count) => {
    const uncommitted = new UncommittedWork();
    const { partition, jobs } = partitionOf(uncommitted, count);
    // One endpoint takes all that it may, and the other takes a thousand between two commits.
    const isFast = ({ position }) => fraction(position) < 0.5;
    const queues = [
      { waiting: jobs.filter(isFast).reverse(), pace: Infinity },
      { waiting: jobs.filter((job) => !isFast(job)).reverse(), pace: 1000 },
    ];
    const done: number[] = [];
    for (let round = 0; round < 100 && done.length < count; round++) {
      for (const { waiting, pace } of queues) {
        for (
          let n = 0;
          n < pace && waiting.length > 0 && uncommitted.hasRoom() && partition.mayStart(waiting.at(-1));
          n++
        ) {
          done.push(waiting.at(-1).position);
          partition.finish(waiting.pop());
        }
      }
      const next = new OffsetTracker(partition.committed);
      const again = new Set(jobs.map(({ position }) => position).filter((position) => next.noteRead(position, 0)));
      const repeats = done.filter((position) => again.has(position)).length;
      expect(repeats).toBeLessThanOrEqual(MAX_UNCOMMITTED);
      expect(again.size - repeats).toBe(count - done.length);
      const { metadata, confirm } = partition.checkpoint();
      expect(metadata.length).toBeLessThanOrEqual(4096);
      confirm();
    }
    expect(done).toHaveLength(count);
  },
);

test('partitions share the room, and one that lacks it asks for a commit and starts after it', async () => {
  const uncommitted = new UncommittedWork();
  const [a, b] = [partitionOf(uncommitted, 100), partitionOf(uncommitted, 100)];
  const release = await a.partition.reserve(a.jobs[0], MAX_UNCOMMITTED);
  let [asked, started] = [false, false];
  void b.partition.reserve(b.jobs[0], 200).then(() => (started = true));
  uncommitted.commitSoon = () => (asked = true);
  a.partition.finish(a.jobs[0], MAX_UNCOMMITTED);
  release();
  await setImmediate();
  expect({ asked, started }).toEqual({ asked: true, started: false });
  a.partition.checkpoint().confirm();
  await setImmediate();
  expect(started).toBe(true);
});

test('an event with more webhooks than the bound goes alone, and a partition that ends stops waiting', async () => {
  const uncommitted = new UncommittedWork();
  const [a, b] = [partitionOf(uncommitted, 100), partitionOf(uncommitted, 100)];
  const release = await a.partition.reserve(a.jobs[0], 2 * MAX_UNCOMMITTED);
  const waiting = b.partition.reserve(b.jobs[0], 200);
  await b.partition.end(true);
  await expect(waiting).rejects.toThrow('given up');

  a.partition.finish(a.jobs[0], 2 * MAX_UNCOMMITTED);
  release();
  a.partition.lose();
  expect(uncommitted.hasRoom(MAX_UNCOMMITTED)).toBe(true);
});

/** Fills the room, queues the work, and gives the tenants in the order in which their work then starts. */
async function orderOf(work: [tenantId: string, deliveries: number][]) {
  const [uncommitted, started] = [new UncommittedWork(), []];
  const release = uncommitted.track(MAX_UNCOMMITTED);
  const all = work.map(async ([tenantId, deliveries]) => {
    const end = await uncommitted.reserve(deliveries, new AbortController().signal, () => true, tenantId);
    started.push(tenantId);
    end();
  });
  release();
  await Promise.all(all);
  return started.join('');
}

test('busy tenants get equal numbers of deliveries, whatever the sizes of their batches', async () => {
  expect(await orderOf([...Array(3).fill(['L', 800]), ...Array(8).fill(['s', 200])])).toBe('LssssLssssL');
});
