import { ACCEPTED } from '@postern/messages';
import { MemoryShare } from './memory-share';
import { OwnedPartition } from './owned-partition';
import { UncommittedWork } from './uncommitted-work';

const MIB = 1024 * 1024;
const WINDOW = { items: 1000, bytes: 64 * MIB };
const NOTHING = { items: 0, bytes: 0 };

test.each([
  [NOTHING, WINDOW],
  [
    { items: 3000, bytes: MIB },
    { ...WINDOW, items: 500 },
  ],
  [
    { items: 10, bytes: 160 * MIB },
    { ...WINDOW, bytes: 16 * MIB },
  ],
  [
    { items: 9000, bytes: 900 * MIB },
    { items: 100, bytes: 2 * MIB },
  ],
])('with %j in memory, a window is %j, and it grows again when that is finished', (used, narrowed) => {
  const memory = new MemoryShare(192 * MIB);
  memory.replace(NOTHING, used);
  expect(memory.narrow(WINDOW, 100)).toEqual(narrowed);
  memory.replace(used, NOTHING);
  expect(memory.narrow(WINDOW, 100)).toEqual(WINDOW);
});

test('a window that fills by shrinking holds back its busiest tenant, and does not stop the others', async () => {
  const [memory, setPaused, jobs] = [new MemoryShare(), jest.fn(), []];
  const open = () => ({ take: (taken) => jobs.push(...taken) });
  const consumer = { uncommitted: new UncommittedWork(), memory, open, window: WINDOW, leastItems: 100 };
  const decode = ({ offset }) => Array(offset === 0 ? 1000 : 500).fill({ tenant_id: `busy${offset}`, body: '' });
  const topic = { decode, tenantOf: ACCEPTED.tenantOf };
  const partition = new OwnedPartition({ consumer, setPaused }, topic, 0, { offset: 0, metadata: '' });
  for (const offset of [0, 1]) partition.feed({ messages: [{ offset, timestamp: 0 }], highWatermark: 2 });

  memory.replace(NOTHING, { items: 9000, bytes: 0 });
  partition.finish(jobs[0]);
  await new Promise(setImmediate);
  expect(setPaused).not.toHaveBeenCalled();
  expect(partition.checkpoint().metadata).toContain('busy1');
});
