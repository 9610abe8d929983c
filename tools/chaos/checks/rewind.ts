import { isFinished, isOwed, type Ledger } from '../ledger';

/** What a restored database knows. */
export interface Backup {
  /** Of its events and emails. */
  inputIds: Set<string>;
  /** By event id. */
  attempts: Map<string, number>;
}

/**
 * Takes the ledger back to a backup. What is not in it is no longer owed, and what it shows as unfinished is owed again,
 * even if it has arrived. Gives how many are owed, and the time of the first attempt that the backup does not know.
 */
export function rewind({ messages }: Ledger, { inputIds, attempts }: Backup): { owed: number; since: number } {
  let since = Infinity;
  for (const message of messages) {
    const { id, receipts } = message;
    const eventId = receipts[0]?.eventId ?? '';
    const unknown = receipts.filter(({ attempt }) => attempt > (attempts.get(eventId) ?? 0));
    since = Math.min(since, ...unknown.map(({ at }) => at));
    if (!inputIds.has(id ?? eventId)) message.isPastBackup = true;
    // Failures stay, because the backlog may know of one that the history does not.
    else
      message.receipts = receipts.filter((it) => !unknown.includes(it) || !isFinished({ ...message, receipts: [it] }));
    // The backup may show a later one of its key as delivered, so its order is no longer checked.
    if (message.isPastBackup || message.receipts.length < receipts.length) message.orderingKey = undefined;
  }
  return { owed: messages.filter(isOwed).length, since };
}
