import type { Catalog } from '@postern/catalog';
import { type Delivery, SECOND, Unavailable } from '@postern/domain';
import type { Job, OwnedPartition, Worker } from '@postern/kafka';
import { ProcessorWatch, retryWhileUnavailable, Tasks, withTimeout } from '@postern/runtime';
import type { PartitionLoopGuard } from './scheduling/partition-loop-guard';
import type { SendBudget } from './scheduling/send-budget';
import type { WebhookQueue } from './scheduling/webhook-queue';

const CHECK_MS = 100;
/** Making a queue costs more than a delivery, so each is kept this long after its last one, unless there are many to check. */
const [KEPT_MS, MAX_KEPT] = [2 * SECOND, 250];
/** Above this share of busy time, a queue says more about this process than about its endpoint. */
const OVERLOADED = 0.9;
/** A thread that waits this long for a core between two checks is on a machine that is short of them. */
const CORE_WAIT_MS = CHECK_MS / 5;
/** About as many unfinished deliveries as a commit can list. */
const MAX_LISTED = 1000;
/** How long a new owner waits to learn which webhooks have a backlog. After that, deliveries go on without Postgres. */
const RECOVERY_WAIT_MS = 2 * SECOND;

/** Serves every webhook of one partition, and gives each a queue while it has work. */
export class PartitionDispatcher implements Worker<Delivery> {
  private readonly queues = new Map<string, WebhookQueue>();
  private readonly tasks = new Tasks((error) => {
    // A dependency is waited for until the partition is given up, and what is unfinished then is read again.
    if (!(error instanceof Unavailable && this.partition.signal.aborted)) this.partition.abandon(error);
  });
  private readonly onWebhookChange = (id: string) => this.queues.get(id)?.configure(this.catalog.webhooks.get(id));
  /** Runs while there are queues. */
  private timer?: NodeJS.Timeout;
  /** Keeps the fetches in order, behind the recovery. */
  private intake: Promise<void>;
  /** By tenant, the deliveries that wait for a refresh of the catalog. */
  private readonly awaitingCatalog = new Map<string, Job<Delivery>[]>();
  private usage = performance.eventLoopUtilization();
  private readonly processor = new ProcessorWatch();

  /** `waitingWebhookIds` are those for which the partition's last owner left rows in the backlog. */
  constructor(
    private readonly partition: OwnedPartition<Delivery>,
    private readonly catalog: Catalog,
    private readonly budget: SendBudget,
    private readonly createQueue: (webhookId: string, tasks: Tasks) => WebhookQueue,
    waitingWebhookIds: Promise<string[]>,
    private readonly loops: PartitionLoopGuard,
  ) {
    catalog.changes.on('webhook', this.onWebhookChange);
    const recovery = waitingWebhookIds.then((ids) => this.recover(ids));
    this.tasks.add(recovery);
    // A delivery that came sooner would overtake its webhook's backlog, where it may also have a row already.
    this.intake = withTimeout(RECOVERY_WAIT_MS, 'Postgres', recovery).catch(() => undefined);
    this.tasks.add(loops.load());
  }

  take(jobs: Job<Delivery>[]): void {
    this.intake = this.intake.then(() => {
      if (!this.partition.signal.aborted) for (const job of jobs) this.admit(job);
    });
    this.tasks.add(this.intake);
  }

  async stop(orderly: boolean): Promise<void> {
    clearTimeout(this.timer);
    this.catalog.changes.off('webhook', this.onWebhookChange);
    const queues = [...this.queues.values()];
    const unfinished = queues.reduce((sum, queue) => sum + queue.lengthInMemory, 0);
    if (orderly && unfinished > MAX_LISTED) for (const queue of queues) queue.moveAllToBacklog();
    await this.tasks.settle();
    for (const queue of this.queues.values()) queue.close();
  }

  /** A delivery is sent by no older configuration than it was routed by. Only its own tenant's wait behind it. */
  private admit(job: Job<Delivery>): void {
    const { tenant_id } = job.item;
    if (this.awaitingCatalog.size > 0 && this.awaitingCatalog.get(tenant_id)?.push(job)) return;
    if (this.needsRefresh(job)) this.tasks.add(this.addAfterRefresh(tenant_id, [job]));
    else this.add(job);
  }

  /** Jobs that come during a refresh may need another. */
  private async addAfterRefresh(tenantId: string, waiting: Job<Delivery>[]): Promise<void> {
    this.awaitingCatalog.set(tenantId, waiting);
    while (waiting.length > 0) {
      const jobs = waiting.splice(0);
      if (jobs.some((job) => this.needsRefresh(job))) await this.refreshCatalog();
      if (this.partition.signal.aborted) return;
      for (const job of jobs) this.add(job);
    }
    this.awaitingCatalog.delete(tenantId);
  }

  private needsRefresh({ item }: Job<Delivery>): boolean {
    return item.config_version > this.catalog.version;
  }

  private add(job: Job<Delivery>): void {
    const { webhook_id } = job.item;
    const webhook = this.catalog.webhooks.get(webhook_id);
    if (!webhook || !this.loops.appliesTo(webhook)) return this.queueOf(webhook_id).add(job, false);
    this.tasks.add(
      this.loops.judge(webhook, job.item, (isOverLimit) => this.queueOf(webhook_id).add(job, isOverLimit)),
    );
  }

  /** The catalog is refreshed first, since a webhook that is missing from it would look deleted. */
  private async recover(webhookIds: string[]): Promise<void> {
    await this.refreshCatalog();
    for (const webhookId of webhookIds) this.queueOf(webhookId).webhookBacklog.recover();
  }

  private refreshCatalog(): Promise<void> {
    return retryWhileUnavailable(() => this.catalog.demandFresh(), this.partition.signal);
  }

  private queueOf(webhookId: string): WebhookQueue {
    let queue = this.queues.get(webhookId);
    if (!queue) {
      this.queues.set(webhookId, (queue = this.createQueue(webhookId, this.tasks)));
      queue.configure(this.catalog.webhooks.get(webhookId));
      this.checkSoon();
    }
    return queue;
  }

  private checkSoon(): void {
    if (this.timer || this.partition.signal.aborted) return;
    this.usage = performance.eventLoopUtilization();
    this.timer = setTimeout(() => this.checkQueues(), CHECK_MS);
  }

  private checkQueues(): void {
    this.timer = undefined;
    const isOverloaded =
      performance.eventLoopUtilization(this.usage).utilization > OVERLOADED || this.budget.hasWaiters;
    const isShortOfCores = this.processor.take().waitedMs > CORE_WAIT_MS;
    const now = performance.now();
    for (const [webhookId, queue] of this.queues) {
      queue.check(now, isOverloaded, isShortOfCores);
      if (!queue.isIdle(now) || (this.queues.size <= MAX_KEPT && now - queue.lastAddedAt < KEPT_MS)) continue;
      queue.close();
      this.queues.delete(webhookId);
    }
    if (this.queues.size > 0) this.checkSoon();
  }
}
