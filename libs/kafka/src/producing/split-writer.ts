import { LARGE_BODY_BYTES } from '@postern/messages';
import { RecentWork } from '@postern/runtime';
import type { Entry, Writer } from './writer';

/** Writing this many bytes costs about as much as one more item. */
const BYTES_PER_ITEM = 32 * 1024;
/** A body of this size always takes the busy writer, so that it holds up no quiet tenant, and all its items share it. */
const BUSY_BODY_BYTES = 256 * 1024;

type Half = Pick<Writer, 'append' | 'close' | 'holdUntil' | 'isStalled' | 'settled'>;

/**
 * Gives the busy tenants a writer of their own. Their writes touch many partitions, each of which costs the broker an
 * fsync, and a quiet tenant's item would wait for two such writes. Each tenant's items still keep their order.
 */
export class SplitWriter {
  /** For each tenant that has items in the busy writer, the write of the last one. */
  private readonly lastBusyWrites = new Map<string, Promise<void>>();

  constructor(
    private readonly quiet: Half,
    private readonly busy: Half,
    private readonly recent: Pick<RecentWork, 'note' | 'isBusy'> = new RecentWork(),
  ) {}

  get isStalled(): boolean {
    return this.quiet.isStalled || this.busy.isStalled;
  }

  /** Resolves once the item is durable. */
  append(entry: Entry, bodyBytes = 0): Promise<void> {
    if (entry.partition !== undefined) return this.quiet.append(entry, bodyBytes);
    const tenantId = entry.topic.tenantOf?.(entry.item);
    // No receiver is waiting for a retry or a dead letter, so a large one may be written after later ones.
    if (tenantId === undefined) return (bodyBytes < LARGE_BODY_BYTES ? this.quiet : this.busy).append(entry, bodyBytes);
    this.recent.note(tenantId, 1 + Math.floor(bodyBytes / BYTES_PER_ITEM));
    const last = this.lastBusyWrites.get(tenantId);
    const isQuiet = !last && bodyBytes < BUSY_BODY_BYTES && !this.recent.isBusy(tenantId);
    if (isQuiet) return this.quiet.append(entry, bodyBytes);
    // The tenant's earlier items may still be in the quiet writer.
    if (!last) this.busy.holdUntil(this.quiet.settled);
    const written = this.busy.append(entry, bodyBytes);
    if (written !== last) this.remember(tenantId, written);
    return written;
  }

  async close(): Promise<void> {
    await Promise.all([this.quiet.close(), this.busy.close()]);
  }

  private remember(tenantId: string, written: Promise<void>): void {
    const forget = () => this.lastBusyWrites.get(tenantId) === written && this.lastBusyWrites.delete(tenantId);
    this.lastBusyWrites.set(tenantId, written);
    written.then(forget, forget);
  }
}
