import type { BacklogEntry } from '@postern/database';
import type { Delivery } from '@postern/domain';
import type { OwnedPartition } from '@postern/kafka';
import type { QueuedDelivery } from '../scheduling/queued-delivery';

/** What a delivery needs from the `WebhookBacklog` that read it. */
interface RowOwner {
  loadSuccessor(delivery: BacklogDelivery): boolean;
  remove(delivery: BacklogDelivery): Promise<void>;
  retryAt(delivery: BacklogDelivery, dueAt: number, failedAt: number): Promise<void>;
  unshift(delivery: BacklogDelivery): void;
}

/** A delivery that was read from the backlog. Its row stays until it is completed. */
export class BacklogDelivery implements QueuedDelivery, BacklogEntry {
  readonly source = 'backlog';
  readonly item: Delivery;
  readonly position: number;
  readonly key?: string;
  readonly heldAt: number;
  holdsBackKey: boolean;

  constructor(
    entry: BacklogEntry,
    readonly partition: OwnedPartition<Delivery>,
    private readonly webhookBacklog: RowOwner,
  ) {
    ({ item: this.item, position: this.position, key: this.key, heldAt: this.heldAt } = entry);
    this.holdsBackKey = this.key !== undefined;
  }

  noteSuccess(): void {
    this.holdsBackKey &&= !this.webhookBacklog.loadSuccessor(this);
  }

  complete(): Promise<void> {
    return this.webhookBacklog.remove(this);
  }

  retryAt(dueAt: number, failedAt: number): Promise<void> {
    return this.webhookBacklog.retryAt(this, dueAt, failedAt);
  }

  requeue(): void {
    this.webhookBacklog.unshift(this);
  }
}
