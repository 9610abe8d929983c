import { LARGE_BODY_BYTES } from '@postern/messages';
import { RecentWork } from '@postern/runtime';
import type { Entry, Writer } from './writer';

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
    const tenantId = entry.partition === undefined ? entry.topic.tenantOf?.(entry.item) : undefined;
    if (tenantId === undefined) return this.quiet.append(entry, bodyBytes);
    this.recent.note(tenantId);
    const last = this.lastBusyWrites.get(tenantId);
    // A large body always goes to the busy writer, so that the items which share it are written together.
    const isQuiet = !last && bodyBytes < LARGE_BODY_BYTES && !this.recent.isBusy(tenantId);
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
