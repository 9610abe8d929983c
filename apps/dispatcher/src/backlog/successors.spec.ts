import { MemoryLimit } from '../scheduling/memory-limit';
import { DeliveryRecorder } from '../sending/delivery-recorder';
import { WebhookBacklog } from './webhook-backlog';

const nextTurn = () => new Promise(setImmediate);
const rowAt = (position, heldAt = Date.now()) => ({
  position,
  heldAt,
  key: 'one',
  item: { id: `d${position}`, attempt: 1, body: Buffer.from('{}') },
});

/** A backlog that has read the first of these rows of one key, and the rest ahead. */
async function backlogOf(first, ...rest) {
  const page = (entries) => ({ entries, cursor: {}, next: 'never', hasRows: true });
  const table = {
    uncommittedRows: { noteRead: () => undefined },
    write: jest.fn().mockResolvedValue(undefined),
    findUnsendable: () => Promise.resolve([]),
    read: jest.fn().mockResolvedValue(page([])),
    readSuccessors: jest.fn().mockResolvedValue(new Map()),
  };
  table.read.mockResolvedValueOnce(page([first]));
  table.readSuccessors.mockResolvedValueOnce(new Map([['one', rest]]));
  const wake = () => backlog.startDueWork({} as never);
  const [partition, tasks] = [{ signal: {} }, { add: () => undefined }] as never[];
  const memory = new MemoryLimit(2 ** 30).open('a', wake);
  const backlog = new WebhookBacklog('w', table as never, partition, null, tasks, memory, wake);
  const take = () => {
    const delivery = backlog.peek();
    backlog.shift();
    return delivery;
  };
  backlog.recover();
  await nextTurn();
  return { table, page, take };
}

test('a row that ends without success is followed once it is deleted, with no new read', async () => {
  const { table, take } = await backlogOf(rowAt(0), rowAt(1), rowAt(2));
  for (const position of [0, 1]) {
    const delivery = take();
    expect(delivery.position).toBe(position);
    const deleted = delivery.complete();
    expect(take()).toBeUndefined();
    await deleted;
  }
  expect(take().position).toBe(2);
  expect(table.read).toHaveBeenCalledTimes(1);
});

test('nothing follows a row that waits for its retry', async () => {
  const { take } = await backlogOf(rowAt(0), rowAt(1));
  await take().retryAt(Date.now() + 60_000, Date.now());
  await nextTurn();
  expect(take()).toBeUndefined();
});

test('a repeat that is added during a slow read is not taken for the row that was read ahead', async () => {
  const heldAt = Date.now();
  const { table, page, take } = await backlogOf(rowAt(0, heldAt), rowAt(1, heldAt));
  const first = take();
  first.noteSuccess();
  const second = take();
  let answer;
  table.read.mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
  // Any other row that ends can start a read.
  first.holdsBackKey = true;
  await first.complete();
  second.noteSuccess();
  await second.complete();
  answer(page([rowAt(1, heldAt + 1)]));
  await nextTurn();
  expect(take()?.position).toBe(1);
});

test('a repeat that becomes ready while a later row of its key is under way waits for that one', async () => {
  const { table, page, take } = await backlogOf(rowAt(5), rowAt(6));
  const first = take();
  first.noteSuccess();
  const second = take();
  table.read.mockResolvedValueOnce(page([rowAt(0)]));
  first.holdsBackKey = true;
  await first.complete();
  await nextTurn();
  expect([table.read.mock.calls.length, take()]).toEqual([2, undefined]);
  await second.complete();
  expect(take().position).toBe(0);
});

test.each([true, false])('the log is written at once for a dropped row that holds back its key: %s', async (holds) => {
  const producer = { partitions: 1, send: () => Promise.resolve(), flush: jest.fn() };
  const [item, partition] = [{ ...rowAt(0).item, tenant_id: 'a' }, { isOwned: () => true }];
  const queued = { item, partition, holdsBackKey: holds, complete: () => undefined };
  await new DeliveryRecorder(producer as never).drop(queued as never, 'filtered');
  expect(producer.flush).toHaveBeenCalledTimes(Number(holds));
});

test("a partition's former owner does not log a row as expired", async () => {
  const producer = { partitions: 1, send: jest.fn(() => Promise.resolve()) };
  const queued = { item: rowAt(0).item, partition: { isOwned: () => false }, complete: () => undefined };
  await new DeliveryRecorder(producer as never).drop(queued as never, 'expired');
  expect(producer.send).not.toHaveBeenCalled();
});
