import Denque from 'denque';
import { MAX_RESERVATION, SMALL } from './uncommitted-work';
import type { Job } from './worker';

const MAX_BATCH = 5000;
/** A tenant with more items or deliveries than this is busy. It gets batches of its own, and the quiet tenants share theirs. */
const MAX_SHARED = SMALL / 2;

/** Jobs by tenant. */
export type Batch<T> = Map<string, Job<T>[]>;

/**
 * Items that wait for a batch. Tenants take turns, and each is in one batch at a time, which keeps its order. Call
 * `release` for each tenant of a batch once its jobs are handled.
 */
export class TenantQueues<T> {
  /** Each is in the order of the tenants' turns. */
  private readonly quiet = new Map<string, Denque<Job<T>>>();
  private readonly busy = new Map<string, Denque<Job<T>>>();
  private readonly inBatch = new Set<string>();

  constructor(private readonly deliveriesOf: (item: T) => number) {}

  add(tenantId: string, job: Job<T>): void {
    let queue = this.quiet.get(tenantId) ?? this.busy.get(tenantId);
    if (!queue) this.quiet.set(tenantId, (queue = new Denque()));
    if (queue.push(job) === MAX_SHARED + 1) this.markBusy(tenantId, queue);
  }

  /** It may find that a tenant is busy, so ask for a busy batch afterwards. */
  nextQuietBatch(): Batch<T> | undefined {
    const batch: Batch<T> = new Map();
    let [items, deliveries] = [0, 0];
    for (const [tenantId, queue] of this.quiet) {
      if (this.inBatch.has(tenantId)) continue;
      const head = this.headOf(queue);
      if (head.count < queue.length || head.deliveries > MAX_SHARED) {
        this.markBusy(tenantId, queue);
        continue;
      }
      [items, deliveries] = [items + head.count, deliveries + head.deliveries];
      if (items > MAX_BATCH || deliveries > MAX_RESERVATION) break;
      batch.set(tenantId, queue.toArray());
      this.inBatch.add(tenantId);
      this.quiet.delete(tenantId);
    }
    return batch.size > 0 ? batch : undefined;
  }

  nextBusyBatch(): Batch<T> | undefined {
    for (const [tenantId, queue] of this.busy) {
      if (this.inBatch.has(tenantId)) continue;
      const jobs = Array.from({ length: this.headOf(queue).count }, () => queue.shift() as Job<T>);
      this.inBatch.add(tenantId);
      this.busy.delete(tenantId);
      if (!queue.isEmpty()) this.busy.set(tenantId, queue);
      return new Map([[tenantId, jobs]]);
    }
  }

  release(tenantId: string): void {
    this.inBatch.delete(tenantId);
  }

  private markBusy(tenantId: string, queue: Denque<Job<T>>): void {
    this.quiet.delete(tenantId);
    this.busy.set(tenantId, queue);
  }

  /** The first jobs that fit in one batch, and one at least. */
  private headOf(queue: Denque<Job<T>>): { count: number; deliveries: number } {
    let [count, deliveries] = [0, 0];
    for (let job; count < MAX_BATCH && (job = queue.peekAt(count)); count++) {
      const more = this.deliveriesOf(job.item);
      if (count > 0 && deliveries + more > MAX_RESERVATION) break;
      deliveries += more;
    }
    return { count, deliveries };
  }
}
