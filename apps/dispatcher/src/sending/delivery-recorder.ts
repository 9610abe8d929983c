import { Injectable } from '@nestjs/common';
import type { DropReason } from '@postern/database';
import {
  attemptRecord,
  cancelledRecord,
  type Delivery,
  derivedEventId,
  failedRecord,
  heldRecord,
  type HoldReason,
  isNotice,
  type NextStep,
  raiseEvent,
  SECOND,
  type SendResult,
} from '@postern/domain';
import { RetryingProducer } from '@postern/kafka';
import { ACCEPTED, sendToRetryTier, writeToLog } from '@postern/messages';
import { Counter, Histogram } from 'prom-client';
import { SentRows } from '../backlog/sent-rows';
import type { QueuedDelivery } from '../scheduling/queued-delivery';
import { Successes } from './successes';

const attempts = new Counter({
  name: 'postern_attempts_total',
  help: 'Requests to endpoints, by the class of their status or the kind of their failure.',
  labelNames: ['result'],
});

const durations = new Histogram({
  name: 'postern_attempt_duration_seconds',
  help: 'How long requests to endpoints took.',
  buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60],
});

/** Makes what happened to a delivery durable in Kafka, and only then removes the delivery from its source. */
@Injectable()
export class DeliveryRecorder {
  readonly sentRows = new SentRows();
  private readonly successes = new Successes();

  constructor(private readonly producer: RetryingProducer) {}

  attempted(queued: QueuedDelivery, result: SendResult, step: NextStep): Promise<void> | undefined {
    const { item: delivery } = queued;
    const record = attemptRecord(delivery, result, step);
    const at = result.startedAt + Math.round(result.durationMs);
    let written: Promise<unknown> = writeToLog(this.producer, record, delivery, result.answer);
    if (step.kind === 'fail') written = Promise.all([written, this.failed(delivery, step.reason, at, result.error)]);
    // The next delivery of its key waits for this record, and so does a backlog that has sent all that it may.
    if (queued.holdsBackKey || this.sentRows.isHalfFull) this.producer.flush();
    attempts.inc({ result: result.category });
    durations.observe(result.durationMs / SECOND);
    if (queued.source === 'kafka' && step.kind === 'succeed') return this.successes.completeAfter(written, queued);
    // A request counts as uncommitted from its answer on, so that endpoints which hang cannot use up the others' room.
    const logged = written.finally(queued.partition.track(1));
    const finish = () => (step.kind === 'retry' ? queued.retryAt(at + step.waitMs, at) : queued.complete());
    if (queued.source === 'backlog') return this.sentRows.track(queued.partition, logged, finish);
    return logged.then(finish);
  }

  /** Fails a delivery whose filter or transform failed. It is recorded as an attempt, so that its history has the cause. */
  expressionFailed(queued: QueuedDelivery, cause: string): Promise<void> | undefined {
    const result = { startedAt: Date.now(), durationMs: 0, category: 'expression', error: `expression: ${cause}` };
    return this.attempted(
      queued,
      { ...result, verdict: 'rejected' },
      { kind: 'fail', reason: 'expression', pause: false },
    );
  }

  async moveToRetryTier(queued: QueuedDelivery, dueAt: number, failedAt: number): Promise<void> {
    const { item, partition } = queued;
    if (!partition.isOwned()) return;
    await sendToRetryTier(this.producer, { ...item, attempt: item.attempt + 1 }, dueAt, failedAt).finally(
      partition.track(1),
    );
    await queued.complete();
  }

  held(delivery: Delivery, reason: HoldReason): Promise<void> {
    return writeToLog(this.producer, heldRecord(delivery, reason, Date.now()), delivery);
  }

  /** Ends a delivery that will not be sent. */
  async drop(queued: QueuedDelivery, reason: DropReason | 'filtered'): Promise<void> {
    // The partition's next owner may have reason to send it after all.
    if (!queued.partition.isOwned()) return;
    const logged =
      reason === 'expired'
        ? this.failed(queued.item, reason, Date.now())
        : writeToLog(this.producer, cancelledRecord(queued.item, reason, Date.now()), queued.item);
    if (queued.holdsBackKey) this.producer.flush();
    await logged;
    await queued.complete();
  }

  private failed(
    delivery: Delivery,
    reason: Parameters<typeof failedRecord>[1],
    at: number,
    error?: string,
  ): Promise<unknown> {
    const logged = writeToLog(this.producer, failedRecord(delivery, reason, at), delivery);
    if (isNotice(delivery.event_type)) return logged;
    const { id, tenant_id, webhook_id, event_id, event_type, email_id } = delivery;
    const data = { delivery_id: id, webhook_id, event_id, event_type, email_id, reason, error };
    const notice = raiseEvent({ id: derivedEventId('exhausted', id), tenant_id, type: 'delivery.exhausted' }, at, data);
    return Promise.all([logged, this.producer.send(ACCEPTED, notice)]);
  }
}
