import { MemoryLimit } from '../scheduling/memory-limit';
import { WebhookBacklog } from './webhook-backlog';

const MIB = 1024 * 1024;
const nextTurn = () => new Promise(setImmediate);

afterEach(() => jest.restoreAllMocks());

test('a page that is not used is given up to a webhook that waits, and its rows are each read once more', async () => {
  let now = Date.now();
  jest.spyOn(Date, 'now').mockImplementation(() => now);
  const rows = [0, 1, 2].map((position) => ({ position, heldAt: now, item: { body: Buffer.alloc(MIB) } }));
  const table = {
    uncommittedRows: { noteRead: () => undefined },
    write: () => Promise.resolve(),
    findUnsendable: () => Promise.resolve([]),
    read: (_, after) => {
      const entries = rows.filter(({ position }) => position > after.position);
      return Promise.resolve({ entries, cursor: { position: 2 }, next: 'never', hasRows: true });
    },
  };
  const limit = new MemoryLimit(16 * MIB);
  const wake = () => backlog.startDueWork({} as never);
  const [partition, tasks] = [{ signal: {} }, { add: () => undefined }] as never[];
  const backlog = new WebhookBacklog('w', table as never, partition, null, tasks, limit.open('a', wake), wake);
  backlog.recover();
  await nextTurn();
  const inFlight = backlog.peek();
  backlog.shift();

  let isServed = false;
  const ask = () => (isServed ||= other.hasRoom(5 * MIB));
  const other = limit.open('b', ask);
  ask();
  now += 6000;
  wake();
  expect([backlog.peek(), limit.used > 2 * MIB, isServed]).toEqual([undefined, true, false]);
  inFlight.requeue();
  wake();
  await nextTurn();
  expect([limit.used, isServed]).toEqual([0, true]);

  now += 2000;
  wake();
  await nextTurn();
  const positions = [];
  for (; backlog.peek(); backlog.shift()) positions.push(backlog.peek().position);
  expect(positions).toEqual([0, 1, 2]);
});
