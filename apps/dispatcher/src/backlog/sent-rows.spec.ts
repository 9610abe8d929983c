import { DeliveryRecorder } from '../sending/delivery-recorder';
import { MemoryLimit } from '../scheduling/memory-limit';
import { MAX_SENT_ROWS } from './sent-rows';
import { WebhookBacklog } from './webhook-backlog';

const nextTurn = () => new Promise(setImmediate);

test('rows that cannot be deleted count as repeats, up to a part of the limit, and then the backlog waits', async () => {
  let [uncommitted, restorePostgres] = [0, undefined];
  const deleted = new Promise((resolve) => (restorePostgres = resolve));
  const partition = { signal: {}, track: () => (uncommitted++, () => uncommitted--) };
  const recorder = new DeliveryRecorder({ flush: () => undefined, send: () => Promise.resolve() } as never);
  const item = { id: 'dlv_1', attempt: 1, body: Buffer.alloc(0) };
  const open = async (count) => {
    const entries = Array.from({ length: count }, (_, position) => ({ position, heldAt: Date.now(), item }));
    const rows = {
      uncommittedRows: { noteRead: () => undefined },
      write: ({ kind }) => (kind === 'remove' ? deleted : Promise.resolve()),
      findUnsendable: () => Promise.resolve([]),
      read: () => Promise.resolve({ entries: entries.splice(0), next: 'never', hasRows: true }),
    };
    const wake = jest.fn(() => backlog.startDueWork({} as never));
    const [tasks, memory] = [{ add: () => undefined } as never, new MemoryLimit(Infinity).open('t', wake)];
    const backlog = new WebhookBacklog('w', rows as never, partition as never, recorder, tasks, memory, wake);
    backlog.recover();
    await nextTurn();
    let sent = 0;
    for (let next; (next = backlog.peek()) && backlog.mayStart(); sent++) {
      backlog.shift();
      void recorder.attempted(next, { startedAt: 0, durationMs: 1, category: '2xx' } as never, { kind: 'succeed' });
    }
    await nextTurn();
    wake.mockClear();
    return { backlog, wake, sent };
  };

  const [busy, quiet] = [await open(3000), await open(2)];
  expect([busy.sent, quiet.sent, uncommitted]).toEqual([MAX_SENT_ROWS, 1, MAX_SENT_ROWS]);

  restorePostgres();
  await nextTurn();
  await nextTurn();
  expect([uncommitted, busy.backlog.mayStart()]).toEqual([0, true]);
  expect(busy.wake).toHaveBeenCalled();
});
