import type { BacklogCursor, BacklogEntry, BacklogStore, BacklogWrite, PartitionClaim } from '@postern/database';
import { Batcher, retryWhileUnavailable } from '@postern/runtime';

const MAX_BATCH_BYTES = 4 * 1024 * 1024;
const ROW_BYTES = 500;

/** When something is to be done. A number is a time by `Date.now()`. */
export type Due = 'now' | 'never' | number;

/**
 * The backlog, as one partition's owner uses it. It writes in batches, waits for Postgres, and shows its claim with each
 * use, so that an earlier owner that wakes up late can do nothing.
 *
 * Rows are read in the order of `ready_at`, with a cursor, so draining costs the same for every row. For that, no row
 * may appear behind a cursor: each write gives its rows a later time than any that a read has been up to.
 */
export class PartitionBacklog {
  private readonly claim: Promise<PartitionClaim>;
  private readonly writes = new Batcher<BacklogWrite>({ maxBytes: MAX_BATCH_BYTES, write: (all) => this.flush(all) });
  /** The latest time that was written or read up to. It never goes back. */
  private clock = Date.now();
  private isWriting = false;

  constructor(
    private readonly backlogStore: BacklogStore,
    partition: number,
    private readonly signal: AbortSignal,
  ) {
    this.claim = retryWhileUnavailable(() => backlogStore.claim(partition), signal);
  }

  webhookIds(): Promise<string[]> {
    return this.withClaim(() => this.backlogStore.webhookIds());
  }

  write(write: BacklogWrite): Promise<void> {
    return this.writes.add(write, ROW_BYTES + (write.kind === 'add' ? write.entry.item.body.length : 0));
  }

  /** A page of ready rows, and when the next unread row is ready. */
  read(webhookId: string, after: BacklogCursor, limit: number) {
    return this.withClaim(async (claim) => {
      const readyBy = this.isWriting ? this.clock - 1 : (this.clock = Math.max(this.clock, Date.now()));
      const page = await this.backlogStore.readReady(claim, webhookId, after, readyBy, limit);
      if (page.entries.length === limit) return { ...page, next: 'now' as Due, hasRows: true };
      const { nextReadyAt, hasRows } = await this.backlogStore.nextReadiness(claim, webhookId, page.cursor);
      const next: Due = nextReadyAt === undefined ? 'never' : nextReadyAt <= readyBy ? 'now' : nextReadyAt;
      return { ...page, next, hasRows };
    });
  }

  readSuccessors(webhookId: string, keys: string[], rowsOfEach: number, maxBytes: number) {
    return this.withClaim((claim) => this.backlogStore.readSuccessors(claim, webhookId, keys, rowsOfEach, maxBytes));
  }

  findUnsendable(...query: Parameters<BacklogStore['findUnsendable']>): Promise<BacklogEntry[]> {
    return this.withClaim(() => this.backlogStore.findUnsendable(...query));
  }

  private async flush(writes: BacklogWrite[]): Promise<void> {
    const readyAt = (this.clock = Math.max(this.clock + 1, Date.now()));
    this.isWriting = true;
    await this.withClaim((claim) => this.backlogStore.write(claim, writes, readyAt)).finally(
      () => (this.isWriting = false),
    );
  }

  private async withClaim<T>(work: (claim: PartitionClaim) => Promise<T>): Promise<T> {
    const claim = await this.claim;
    return retryWhileUnavailable(() => work(claim), this.signal);
  }
}
