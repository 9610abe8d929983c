import { Unavailable } from '@postern/domain';
import type { Writes } from '@postern/messages';
import { retryWhileUnavailable, Tasks } from '@postern/runtime';
import type { OwnedPartition } from './owned-partition';
import { type Batch, TenantQueues } from './tenant-queues';
import type { Release } from './uncommitted-work';
import type { Job, Worker } from './worker';

/** How long a batch keeps the other tenants of its partition waiting. */
const TURN_MS = 20;
/** Where room is short, quiet tenants with no more deliveries than this do not share a batch with the others. */
const FEW_DELIVERIES = 4;

type Kind = 'quiet' | 'busy';

/** What a handler is given with the items of a batch. */
export interface Handling<T> {
  writes: Writes;
  /** For a handler that knows which item is at fault, and goes on with the others. */
  reject: (item: T, cause: string) => void;
  /** A handler that makes deliveries awaits this after its other waits, and before its first write. */
  reserve: () => Promise<void>;
  /**
   * For a wait that only some items need. It gives true if the batch has tenants with such items and tenants without. The
   * handler then returns, having had no effect, and is called again for each of the two groups.
   */
  trySplit: (needsWait: (item: T) => boolean) => boolean;
}

/** Gives the tenants whose jobs pass the test, and then the others. An empty part is left out. */
function split<T>(batch: Batch<T>, test: (jobs: Job<T>[]) => boolean): Batch<T>[] {
  const passing: Batch<T> = new Map();
  const others: Batch<T> = new Map();
  for (const [tenantId, jobs] of batch) (test(jobs) ? passing : others).set(tenantId, jobs);
  return [passing, others].filter(({ size }) => size > 0);
}

/**
 * Handles each tenant's items in order, a batch at a time. The next batch starts while Kafka takes the writes of the
 * last. A dependency that is down is waited for, by the tenants that need it; any other error is narrowed to the item
 * that causes it. On a topic that does not tell tenants apart, all items count as one tenant's.
 */
export class BatchWorker<T> implements Worker<T> {
  private readonly queues = new TenantQueues<T>((item) => this.deliveriesOf(item));
  private readonly tasks = new Tasks((error) => this.partition.abandon(error));
  private readonly running = new Set<Kind>();

  constructor(
    private readonly partition: OwnedPartition<T>,
    private readonly handle: (items: T[], handling: Handling<T>) => Promise<void>,
    /** How many deliveries handling the item would make now. */
    private readonly deliveriesOf: (item: T) => number = () => 0,
  ) {}

  take(jobs: Job<T>[]): void {
    const { topic } = this.partition;
    for (const job of jobs) this.queues.add(topic.tenantOf?.(job.item) ?? '', job);
    this.wake();
  }

  stop(): Promise<void> {
    return this.tasks.settle();
  }

  /** The quiet tenants' batches follow each other, and so do the busy ones'. Neither kind waits for the other. */
  private wake(): void {
    if (!this.running.has('quiet')) this.start('quiet', this.queues.nextQuietBatch());
    if (!this.running.has('busy')) this.start('busy', this.queues.nextBusyBatch());
  }

  private start(kind: Kind, batch: Batch<T> | undefined): void {
    if (!batch) return;
    this.running.add(kind);
    const parts = kind === 'quiet' && this.partition.isShortOfRoom ? this.splitBySize(batch) : [batch];
    let timer: NodeJS.Timeout;
    const turn = new Promise((resolve) => {
      timer = setTimeout(resolve, TURN_MS);
      this.tasks.add(Promise.all(parts.map((part) => this.workOnBatch(part))).then(resolve));
    });
    const startNext = () => {
      clearTimeout(timer);
      this.running.delete(kind);
      this.wake();
    };
    this.tasks.add(turn.then(startNext));
  }

  /** Smaller work finds room sooner, so the tenants with the fewest deliveries go apart from the others. */
  private splitBySize(batch: Batch<T>): Batch<T>[] {
    return split(batch, (jobs) => jobs.reduce((sum, { item }) => sum + this.deliveriesOf(item), 0) <= FEW_DELIVERIES);
  }

  private async workOnBatch(batch: Batch<T>): Promise<void> {
    const parts = await this.work([...batch.values()].flat(), batch.size > 1 ? batch : undefined);
    if (parts) await Promise.all(parts.map((part) => this.workOnBatch(part)));
    else {
      for (const tenantId of batch.keys()) this.queues.release(tenantId);
      this.wake();
    }
  }

  /**
   * A batch that several tenants share is tried once. If it is not done then, this gives the parts in which it goes on.
   * Where it failed, each tenant goes on alone.
   */
  private async work(jobs: Job<T>[], shared?: Batch<T>): Promise<Batch<T>[] | undefined> {
    if (!this.partition.isOwned() || this.partition.signal.aborted) return;
    const items = jobs.map(({ item }) => item);
    const causes = new Map<T, string>();
    let counts: number[] = [];
    let parts: Batch<T>[] = [];
    let release: Release | undefined;
    const handling: Handling<T> = {
      writes: new Set(),
      reject: (item, cause) => causes.set(item, cause),
      reserve: async () => {
        if (release || !jobs[0]) return;
        counts = items.map(this.deliveriesOf);
        const total = counts.reduce((sum, count) => sum + count);
        release = await this.partition.reserve(jobs[0], total, shared !== undefined);
      },
      trySplit: (needsWait) => {
        if (shared && items.some(needsWait)) parts = split(shared, (own) => !own.some(({ item }) => needsWait(item)));
        return parts.length > 1;
      },
    };
    const handle = () => this.handle(items, handling);
    try {
      await (shared ? handle() : retryWhileUnavailable(handle, this.partition.signal));
    } catch (error) {
      release?.();
      if (shared) return [...shared].map((own) => new Map([own]));
      if (!(error instanceof Unavailable)) await this.narrow(jobs, error);
      return;
    }
    if (parts.length > 1) return parts;
    const { writes } = handling;
    for (const job of jobs) if (causes.has(job.item)) writes.add(this.partition.reject(job, causes.get(job.item)));
    const finish = () => jobs.forEach((job, index) => this.partition.finish(job, counts[index] ?? 0));
    this.tasks.add(Promise.all(writes).then(finish).finally(release));
  }

  private async narrow(jobs: Job<T>[], error: unknown): Promise<void> {
    if (jobs.length === 1 && jobs[0]) return this.partition.reject(jobs[0], error);
    await this.work(jobs.slice(0, jobs.length >> 1));
    await this.work(jobs.slice(jobs.length >> 1));
  }
}
