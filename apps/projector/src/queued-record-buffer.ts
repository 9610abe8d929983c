import type { Job, Worker } from '@postern/kafka';
import type { Detail } from '@postern/messages';
import type { EventRate } from './event-rate';

/** A `delivery.queued` record waits between this long and twice that. */
const WAIT_MS = 400;
/** Under load the dispatcher is further behind, and a second write matters more. */
const BUSY = { records: 1000, waitMs: 2000 };
/** More would fill the partition's window, and so keep out the records that they wait for. */
const MAX_HELD = 15_000;

/**
 * Holds back the record that a delivery was queued until the next one of that delivery comes, which is mostly within
 * moments. Its row is then written once, where a second write would cost Postgres more than the first.
 */
export class QueuedRecordBuffer implements Worker<Detail> {
  private newer = new Map<string, Job<Detail>>();
  private older = new Map<string, Job<Detail>>();
  private taken = 0;
  private wasBusy = false;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly rate: EventRate,
    private readonly next: Worker<Detail>,
  ) {}

  /** The router and the dispatcher both write, so a delivery's second record may be ahead of its first. */
  take(jobs: Job<Detail>[]): void {
    const ready = jobs.filter(({ item }) => item.kind !== 'change');
    this.taken += jobs.length;
    for (const job of jobs) {
      if (job.item.kind !== 'change' || job.item.type !== 'delivery.queued') continue;
      if (this.newer.has(job.item.delivery_id)) ready.push(job);
      else this.newer.set(job.item.delivery_id, job);
    }
    for (const job of jobs) {
      if (job.item.kind !== 'change' || job.item.type === 'delivery.queued') continue;
      const id = job.item.delivery_id;
      const held = this.newer.has(id) ? this.newer : this.older;
      const first = held.get(id);
      if (first && held.delete(id)) ready.push(first);
      ready.push(job);
    }
    if (ready.length > 0) this.next.take(ready);
    if (this.newer.size >= MAX_HELD) this.release();
    else this.wait();
  }

  /** What is still held is unfinished, and so is read again. */
  stop(orderly: boolean): Promise<void> {
    clearTimeout(this.timer);
    return this.next.stop(orderly);
  }

  private wait(): void {
    // The record that it waits for is gathered first.
    const waitMs = this.wasBusy ? BUSY.waitMs : WAIT_MS + this.rate.waitMs;
    if (this.newer.size + this.older.size > 0) this.timer ??= setTimeout(() => this.release(), waitMs);
  }

  private release(): void {
    if (this.older.size > 0) this.next.take([...this.older.values()]);
    this.older = this.newer;
    this.newer = new Map();
    this.wasBusy = this.taken >= BUSY.records;
    this.taken = 0;
    clearTimeout(this.timer);
    this.timer = undefined;
    this.wait();
  }
}
