import Denque from 'denque';
import { MAX_RESERVATION, SMALL } from './uncommitted-work';
import type { Job } from './worker';

const MAX_BATCH = 5000;
/** A tenant with more items or deliveries than this gets batches of its own, so that no quiet tenant is part of them. */
const MAX_SHARED = SMALL / 2;

/** Items that wait for a batch. Tenants take turns, and each is in one batch at a time, which keeps its order. */
export class TenantQueues<T> {
  /** In the order of their turns. */
  private readonly queues = new Map<string, Denque<Job<T>>>();
  private readonly inBatch = new Set<string>();
  private wasLastBusy = false;

  constructor(private readonly deliveriesOf: (item: T) => number) {}

  add(tenantId: string, job: Job<T>): void {
    let queue = this.queues.get(tenantId);
    if (!queue) this.queues.set(tenantId, (queue = new Denque()));
    queue.push(job);
  }

  /**
   * Gives jobs by tenant. Call `release` for each tenant once its jobs are handled. The quiet tenants have a turn after
   * each busy one's, so their wait does not grow with the number of busy tenants.
   */
  nextBatch(): Map<string, Job<T>[]> | undefined {
    return (this.wasLastBusy ? this.takeBatch(true) : undefined) ?? this.takeBatch(false);
  }

  release(tenantId: string): void {
    this.inBatch.delete(tenantId);
  }

  private takeBatch(isForQuiet: boolean): Map<string, Job<T>[]> | undefined {
    const batch = new Map<string, Job<T>[]>();
    let [items, deliveries] = [0, 0];
    for (const [tenantId, queue] of this.queues) {
      if (this.inBatch.has(tenantId)) continue;
      const isShared = isForQuiet || batch.size > 0;
      if (isShared && queue.length > MAX_SHARED) continue;
      const head = this.headOf(queue);
      const isBusy = queue.length > MAX_SHARED || head.count < queue.length || head.deliveries > MAX_SHARED;
      if (isShared && isBusy) continue;
      [items, deliveries] = [items + head.count, deliveries + head.deliveries];
      if (batch.size > 0 && (items > MAX_BATCH || deliveries > MAX_RESERVATION)) break;
      batch.set(
        tenantId,
        Array.from({ length: head.count }, () => queue.shift() as Job<T>),
      );
      this.inBatch.add(tenantId);
      this.queues.delete(tenantId);
      if (!queue.isEmpty()) this.queues.set(tenantId, queue);
      this.wasLastBusy = isBusy;
      if (isBusy) break;
    }
    return batch.size > 0 ? batch : undefined;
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
