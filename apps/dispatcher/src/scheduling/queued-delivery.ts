import type { Delivery } from '@postern/domain';
import type { Job, OwnedPartition } from '@postern/kafka';

/** A delivery that this process is to send. Until it is completed, a restart finds it again in its source. */
export interface QueuedDelivery extends Job<Delivery> {
  readonly source: 'kafka' | 'backlog';
  readonly partition: OwnedPartition<Delivery>;
  /** Its ordering key, where the webhook keeps order. */
  readonly key?: string;
  /** Whether the next delivery of its key waits until this one is completed. */
  readonly holdsBackKey?: boolean;
  /** Whether it was put back in the queue in memory, unsent. */
  readonly wasRequeued?: boolean;
  /** Lets the next delivery of its key go, if that is in memory. */
  noteSuccess?(): void;
  /** Removes it from its source. Call it only when what became of it is durable. */
  complete(): Promise<void> | undefined;
  /** Arranges the next attempt, in place of `complete`. */
  retryAt(dueAt: number, failedAt: number): Promise<void>;
  /** Puts it back at the front of its queue, with no attempt used. */
  requeue(): void;
}
