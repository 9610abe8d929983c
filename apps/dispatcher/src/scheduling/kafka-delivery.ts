import type { Delivery } from '@postern/domain';
import type { OwnedPartition } from '@postern/kafka';
import type Denque from 'denque';
import type { DeliveryRecorder } from '../sending/delivery-recorder';
import type { QueuedDelivery } from './queued-delivery';

/** A delivery that was read from Kafka, and waits in memory. Its offset is not committed until it is completed. */
export class KafkaDelivery implements QueuedDelivery {
  readonly source = 'kafka';
  queuedAt = performance.now();
  wasRequeued = false;

  constructor(
    readonly item: Delivery,
    readonly position: number,
    readonly key: string | undefined,
    readonly partition: OwnedPartition<Delivery>,
    private readonly queue: Denque<KafkaDelivery>,
    private readonly recorder: DeliveryRecorder,
  ) {}

  complete(): undefined {
    this.partition.finish(this);
  }

  retryAt(dueAt: number, failedAt: number): Promise<void> {
    return this.recorder.moveToRetryTier(this, dueAt, failedAt);
  }

  requeue(): void {
    this.queuedAt = performance.now();
    this.wasRequeued = true;
    this.queue.unshift(this);
  }
}
