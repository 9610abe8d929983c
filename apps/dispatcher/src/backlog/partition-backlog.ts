import type { BacklogCursor, BacklogEntry, BacklogStore, BacklogWrite, PartitionClaim } from '@postern/database';
import type { Delivery } from '@postern/domain';
import type { OwnedPartition } from '@postern/kafka';
import { Batcher, retryWhileUnavailable } from '@postern/runtime';
import type { BacklogTurns } from './backlog-turns';
import type { Due } from './due';
import { UncommittedRows } from './uncommitted-rows';

/** A batch is prepared in one turn of the event loop, which this keeps to a few milliseconds. */
const MAX_BATCH_BYTES = 1024 * 1024;
const ROW_BYTES = 500;

/**
 * The backlog, as one partition's owner uses it. It writes in batches, waits for Postgres, and shows its claim with each
 * write and each read of rows to send, so that an earlier owner that wakes up late can do neither.
 *
 * Rows are read in the order of `ready_at`, with a cursor, so draining costs the same for every row. For that, no row
 * may appear behind a cursor: each write gives its rows a later time than any that a read has been up to.
 */
export class PartitionBacklog {
  readonly uncommittedRows: UncommittedRows;
  private readonly claim: Promise<PartitionClaim>;
  private readonly writes = new Batcher<BacklogWrite>({
    maxBytes: MAX_BATCH_BYTES,
    ownerOf: (write) => (write.kind === 'approve' ? write.webhookId : write.entry.item.webhook_id),
    write: (all) => this.flush(all),
  });
  /** The latest time that was written or read up to. It never goes back. */
  private clock = Date.now();
  private isWriting = false;

  constructor(
    private readonly backlogStore: BacklogStore,
    private readonly turns: BacklogTurns,
    private readonly partition: OwnedPartition<Delivery>,
  ) {
    this.claim = retryWhileUnavailable(() => backlogStore.claim(partition.number), partition.signal);
    this.uncommittedRows = new UncommittedRows(partition);
  }

  webhookIds(): Promise<string[]> {
    return this.withClaim(() => this.backlogStore.webhookIds());
  }

  write(write: BacklogWrite): Promise<void> {
    if (write.kind !== 'add') return this.writes.add(write, ROW_BYTES);
    const { item, key } = write.entry;
    const add = () => this.writes.add(write, ROW_BYTES + item.body.length);
    // The rows of an ordering key must be written in the order in which they came.
    return key === undefined ? this.turns.insert(item.webhook_id, item.body.length, add) : add();
  }

  /** A page of ready rows, and when the next unread row is ready. */
  read(webhookId: string, after: BacklogCursor, limit: number, maxBytes: number) {
    return this.readInTurn(webhookId, maxBytes, async (claim) => {
      const readyBy = this.isWriting ? this.clock - 1 : (this.clock = Math.max(this.clock, Date.now()));
      const page = await this.backlogStore.readReady(claim, webhookId, after, readyBy, limit);
      if (page.entries.length === limit) return { ...page, next: 'now' as Due, hasRows: true };
      const { nextReadyAt, hasRows } = await this.backlogStore.nextReadiness(claim, webhookId, page.cursor);
      const next: Due = nextReadyAt === undefined ? 'never' : nextReadyAt <= readyBy ? 'now' : nextReadyAt;
      return { ...page, next, hasRows };
    });
  }

  readSuccessors(webhookId: string, keys: string[], rowsOfEach: number, maxBytes: number) {
    return this.readInTurn(webhookId, 0, (claim) =>
      this.backlogStore.readSuccessors(claim, webhookId, keys, rowsOfEach, maxBytes),
    );
  }

  findUnsendable(...query: Parameters<BacklogStore['findUnsendable']>): Promise<BacklogEntry[]> {
    return this.readInTurn(query[0], 0, () => this.backlogStore.findUnsendable(...query));
  }

  private async flush(writes: BacklogWrite[]): Promise<void> {
    const readyAt = (this.clock = Math.max(this.clock + 1, Date.now()));
    this.isWriting = true;
    await this.withClaim((claim) => this.backlogStore.write(claim, writes, readyAt)).finally(
      () => (this.isWriting = false),
    );
  }

  private readInTurn<T>(webhookId: string, bytes: number, work: (claim: PartitionClaim) => Promise<T>): Promise<T> {
    return this.withClaim((claim) => this.turns.read(webhookId, bytes, () => work(claim)));
  }

  private async withClaim<T>(work: (claim: PartitionClaim) => Promise<T>): Promise<T> {
    const claim = await this.claim;
    return retryWhileUnavailable(() => work(claim), this.partition.signal);
  }
}
