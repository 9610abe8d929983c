import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { BacklogStore, Database, LoopCountStore } from '@postern/database';
import type { Delivery } from '@postern/domain';
import { GroupConsumer, type OwnedPartition, type Worker } from '@postern/kafka';
import { DELIVERIES, partitionOf } from '@postern/messages';
import type { Tasks } from '@postern/runtime';
import { BacklogTurns } from './backlog/backlog-turns';
import { PartitionBacklog } from './backlog/partition-backlog';
import { WebhookBacklog } from './backlog/webhook-backlog';
import { PartitionDispatcher } from './partition-dispatcher';
import { MemoryLimit } from './scheduling/memory-limit';
import { PartitionLoopGuard } from './scheduling/partition-loop-guard';
import { SendBudget } from './scheduling/send-budget';
import { WebhookQueue } from './scheduling/webhook-queue';
import { AttemptSender } from './sending/attempt-sender';
import { DeliveryRecorder } from './sending/delivery-recorder';
import { WebhookStatus } from './sending/webhook-status';

@Injectable()
export class DispatcherConsumer extends GroupConsumer<Delivery> implements OnModuleInit {
  readonly group = 'postern.dispatcher';
  readonly topics = [DELIVERIES];
  readonly window = { items: 10_000, bytes: 64 * 1024 * 1024 };
  /** Several times what one slow webhook keeps in memory, so that it does not stop its tenant's others. */
  readonly leastItems = 4000;
  private readonly budget = new SendBudget(() => !this.producer.isStalled && this.uncommitted.hasRoom());
  /** They are apart, so that pages which wait to be sent cannot take the room that sending them needs. */
  private readonly requestMemory = new MemoryLimit(96 * 1024 * 1024, 16 * 1024 * 1024);
  private readonly pageMemory = new MemoryLimit(96 * 1024 * 1024);
  private readonly backlogTurns = new BacklogTurns((webhookId) => this.tenantOf(webhookId));

  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly backlogStore: BacklogStore,
    private readonly loopCounts: LoopCountStore,
    private readonly sender: AttemptSender,
    private readonly recorder: DeliveryRecorder,
    private readonly status: WebhookStatus,
  ) {
    super();
  }

  async onModuleInit(): Promise<void> {
    // With another prefix, the work in the earlier topics would never be done.
    await this.database.pin(
      'kafka_prefix',
      this.cluster.names.prefix,
      (recorded) =>
        `This database belongs to the installation with POSTERN_KAFKA_PREFIX=${recorded}. Set that, or give this installation a database of its own.`,
    );
    // With another count, a webhook would have deliveries in two partitions, and so two owners.
    await this.database.pin(
      'kafka_partitions',
      String(this.cluster.partitions),
      (recorded) => `This installation has ${recorded} partitions a topic. docs/deploying.md says how to change that.`,
    );
  }

  open(partition: OwnedPartition<Delivery>): Worker<Delivery> {
    const { catalog, budget, sender, recorder, status } = this;
    const partitionBacklog = new PartitionBacklog(this.backlogStore, this.backlogTurns, partition);
    const loops = new PartitionLoopGuard(this.loopCounts, partition.number, partition.signal);
    const createQueue = (webhookId: string, tasks: Tasks): WebhookQueue => {
      const wake = () => queue.startDueWork();
      const tenantId = this.tenantOf(webhookId);
      const pages = this.pageMemory.open(tenantId, wake);
      const webhookBacklog = new WebhookBacklog(webhookId, partitionBacklog, partition, recorder, tasks, pages, wake);
      const queue: WebhookQueue = new WebhookQueue(
        webhookBacklog,
        partition,
        tasks,
        budget,
        this.requestMemory.open(tenantId, wake),
        catalog,
        sender,
        recorder,
        status,
      );
      return queue;
    };
    const isOurs = (webhookId: string) => partitionOf(webhookId, this.cluster.partitions) === partition.number;
    const webhookIdsWithRows = Promise.all([partitionBacklog.webhookIds(), status.load(isOurs, partition.signal)]).then(
      ([ids]) => ids.filter(isOurs),
    );
    return new PartitionDispatcher(partition, catalog, budget, createQueue, webhookIdsWithRows, loops);
  }

  private tenantOf(webhookId: string): string {
    return this.catalog.webhooks.get(webhookId)?.tenant_id ?? '';
  }
}
