import { isOwed, Ledger } from '../ledger';
import { STEADY } from '../load/behaviours';
import { rewind } from './rewind';

test('what the backup shows as unfinished is owed again, and what it lacks is not', () => {
  const ledger = new Ledger();
  for (const [at, id] of ['known', 'unfinished', 'newer'].entries())
    Object.assign(ledger.add(STEADY[0]), { id, receipts: [{ at, eventId: id, attempt: 1, answer: 204 }] });
  for (const id of ['waiting', 'newest']) ledger.add(STEADY[0]).id = id;
  const backup = { inputIds: new Set(['known', 'unfinished', 'waiting']), attempts: new Map([['known', 1]]) };
  expect(rewind(ledger, backup)).toEqual({ owed: 2, since: 1 });
  expect(ledger.messages.filter(isOwed).map(({ id }) => id)).toEqual(['unfinished', 'waiting']);
});
