import { SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import type { Batch } from 'kafkajs';
import type { Fetching } from '../kafkajs/consumer-group';

/** Resuming a partition takes effect up to this late. */
const WAIT_MS = 250;
/** An idle consumer asks less often. A record still ends the wait at once. */
const IDLE_WAIT_MS = SECOND;
/**
 * Two answers of this size in a row show load. The next fetch then starts this long after the last, and brings more for its
 * cost. One alone may be a single batch, such as a step of a backfill, and what follows that must not wait.
 */
const [BUSY_BYTES, BUSY_INTERVAL_MS] = [64 * 1024, 25];

/** Times a consumer's fetches from each broker by what the last one brought. */
export class FetchPace {
  private readonly brokers = new Map<string, { isIdle: boolean; wasLarge: boolean; nextAt: number }>();

  /** Each fetch waits for `minBytes`, except the first after an idle time. */
  constructor(private readonly minBytes: number) {}

  async fetch({ brokerId, hasPausedPartitions, fetch }: Fetching): Promise<Batch[]> {
    const { isIdle = false, wasLarge = false, nextAt = 0 } = this.brokers.get(brokerId) ?? {};
    if (nextAt > performance.now()) await sleep(nextAt - performance.now());
    const startedAt = performance.now();
    const batches = await (isIdle && !hasPausedPartitions() ? fetch(IDLE_WAIT_MS, 1) : fetch(WAIT_MS, this.minBytes));
    const brought = batches.filter(({ messages }) => messages.length > 0);
    const isLarge = bytesOf(brought) >= BUSY_BYTES;
    const waits = isLarge && wasLarge && brought.every((batch) => batch.offsetLag() === '0');
    this.brokers.set(brokerId, {
      isIdle: brought.length === 0,
      wasLarge: isLarge,
      nextAt: waits ? startedAt + BUSY_INTERVAL_MS : 0,
    });
    return batches;
  }
}

function bytesOf(batches: Batch[]): number {
  let bytes = 0;
  for (const { messages } of batches) for (const { value } of messages) bytes += value?.length ?? 0;
  return bytes;
}
