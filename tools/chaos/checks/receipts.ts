import { SECOND } from '@postern/domain';
import { describe, isFinished, isRepeated, type Ledger, type Message, type Span } from '../ledger';

/** The commit interval, with room for a write and a commit on a busy machine. */
const COMMIT_MS = 2 * SECOND;

/** Judges what the endpoints got. */
export function checkReceipts(ledger: Ledger): void {
  const lastOfKey = new Map<string, Message>();
  for (const message of ledger.messages) {
    const { id, receipts, orderingKey } = message;
    if (id && !isFinished(message)) ledger.violate('loss', describe(message));

    const ids = new Set(receipts.map(({ eventId }) => eventId));
    if (id?.startsWith('evt_')) ids.add(id);
    if (ids.size > 1) ledger.violate('repeats', `Several event ids: ${describe(message)}`);
    if (isRepeated(message) && !ledger.crashes.some((crash) => wasUnderWay(message, crash)))
      ledger.violate('repeats', `Repeated with no crash to explain it: ${describe(message)}`);

    const fault = attemptFault(message, ledger.clockJumps);
    if (fault) ledger.violate('attempts', `${fault}: ${describe(message)}`);

    if (!orderingKey || !receipts[0]) continue;
    const before = lastOfKey.get(orderingKey);
    const freedAt = before ? (before.receipts.find(({ answer }) => answer === 204)?.at ?? Infinity) : 0;
    if (before && receipts[0].at < freedAt)
      ledger.violate('attempts', `Out of order: ${describe(message)} overtook ${describe(before)}`);
    lastOfKey.set(orderingKey, message);
  }
}

function wasUnderWay({ sentAt, receipts }: Message, { from, to }: Span): boolean {
  const firsts = receipts.filter((receipt) => receipt === receipts.find(({ attempt }) => attempt === receipt.attempt));
  return sentAt <= to + COMMIT_MS && firsts.some(({ at }) => at >= from - COMMIT_MS);
}

/** Each attempt but the first needs one before it that the endpoint itself failed, at least the scheduled wait earlier. */
function attemptFault({ receipts, behaviour }: Message, clockJumps: number[]): string | undefined {
  for (const { attempt, at } of receipts.filter((receipt) => receipt.attempt > 1)) {
    const failure = receipts.find((receipt) => receipt.attempt === attempt - 1 && receipt.answer !== 204);
    if (!failure) return `Attempt ${attempt - 1} was used up, though the endpoint did not fail it`;
    // A wait is measured by the clock, so one that spans a jump may be cut short.
    if (clockJumps.some((jump) => jump > failure.at - SECOND && jump < at + SECOND)) continue;
    if (at < failure.at + (behaviour.schedule[attempt - 2] ?? Infinity) * SECOND)
      return `Attempt ${attempt} came early`;
  }
  return undefined;
}
