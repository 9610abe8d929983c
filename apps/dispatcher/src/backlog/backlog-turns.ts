import { FairLimiter } from '@postern/domain';

const MIB = 1024 * 1024;
/** One tenant gets half: one full page, eight small reads or two of the largest rows. A tenant that has none under way never waits. */
const BYTES_AT_ONCE = 4 * MIB;
const LEAST_READ_BYTES = BYTES_AT_ONCE / 16;
/** Smaller rows cost Postgres little more than their number, which a partition's window bounds. */
const LARGE_ROW_BYTES = 16 * 1024;

/** Keeps one tenant's backlog from taking all of a process's connections to Postgres, or all of that server's cores. */
export class BacklogTurns {
  private readonly reads = new FairLimiter(BYTES_AT_ONCE, Infinity);
  private readonly inserts = new FairLimiter(BYTES_AT_ONCE, Infinity);
  private readonly waitingRows = new Map<string, number>();

  constructor(private readonly tenantOf: (webhookId: string) => string) {}

  read<T>(webhookId: string, bytes: number, work: () => Promise<T>): Promise<T> {
    return this.reads.run(this.tenantOf(webhookId), work, Math.max(bytes, LEAST_READ_BYTES));
  }

  /** A webhook's rows start in order, so a small one takes a turn only behind a large one that waits. */
  insert(webhookId: string, bytes: number, work: () => Promise<void>): Promise<void> {
    if (bytes < LARGE_ROW_BYTES && !this.waitingRows.has(webhookId)) return work();
    this.countWaiting(webhookId, 1);
    const start = () => {
      this.countWaiting(webhookId, -1);
      return work();
    };
    return this.inserts.run(this.tenantOf(webhookId), start, bytes);
  }

  private countWaiting(webhookId: string, change: number): void {
    const count = (this.waitingRows.get(webhookId) ?? 0) + change;
    if (count > 0) this.waitingRows.set(webhookId, count);
    else this.waitingRows.delete(webhookId);
  }
}
