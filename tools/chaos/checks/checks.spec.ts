import { Ledger, type Receipt } from '../ledger';
import { ORDERED } from '../load/behaviours';
import { disagreements } from './projection';
import { checkReceipts } from './receipts';

type Seen = [at: number, attempt: number, answer: Receipt['answer'], eventId?: string];

/** Acknowledged events of one ordering key, each with what its endpoint saw. */
function ledgerOf(...histories: Seen[][]) {
  const ledger = new Ledger();
  for (const [n, history] of histories.entries()) {
    const id = `evt_${n}`;
    const receipts = history.map(([at, attempt, answer, eventId = id]) => ({ at, attempt, answer, eventId }));
    Object.assign(ledger.add(ORDERED, 'key'), { id, sentAt: 0, receipts });
  }
  return ledger;
}

function failedChecks(ledger: Ledger, crashAt?: number) {
  if (crashAt !== undefined) ledger.crashes.push({ from: crashAt, to: crashAt });
  checkReceipts(ledger);
  return ledger.violations.map(({ check }) => check);
}

// prettier-ignore
test.each<[string, Seen[][], string[]]>([
  ['a retry on time', [[[10, 1, 500], [1010, 2, 204]], [[1020, 1, 204]]], []],
  ['an event that never came', [[]], ['loss']],
  ['a retry that never came', [[[10, 1, 500]]], ['loss']],
  ['another event id', [[[10, 1, 204, 'evt_other']]], ['repeats']],
  ['an early retry', [[[10, 1, 500], [900, 2, 204]]], ['attempts']],
  ['an attempt that the endpoint never saw', [[[2000, 2, 204]]], ['attempts']],
  ['a retry after a success', [[[10, 1, 204], [2000, 2, 204]]], ['attempts']],
  ['an event that overtook a retry', [[[10, 1, 500], [1010, 2, 204]], [[500, 1, 204]]], ['attempts']],
])('the ledger judges %s', (_name, histories, failed) => {
  expect(failedChecks(ledgerOf(...histories))).toEqual(failed);
});

test('only a crash while a delivery was under way explains its repeat', () => {
  const first: Seen = [10, 1, 204];
  const repeated = () => ledgerOf([first, [60_000, 1, 204]]);
  expect(failedChecks(repeated(), 100)).toEqual([]);
  expect(failedChecks(repeated(), 30_000)).toEqual(['repeats']);
  expect(failedChecks(repeated())).toEqual(['repeats']);
});

test('the projection must show what the endpoint saw, and nothing else', () => {
  const ledger = ledgerOf([[10, 1, 204]]);
  const right = { event_id: 'evt_0', status: 'delivered', reason: null, attempt_count: 1 };
  expect(disagreements(ledger, [right])).toEqual([]);
  for (const wrong of [
    [],
    [{ ...right, status: 'pending' }],
    [{ ...right, attempt_count: 2 }],
    [right, { ...right, event_id: 'evt_9' }],
  ])
    expect(disagreements(ledger, wrong)).toHaveLength(1);
});
