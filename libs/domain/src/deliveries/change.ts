import { hasFixedTime } from '../events/event';
import type { Delivery } from './delivery';
import type { LogRecord } from './log';

/** A record of the log as the projection takes it: with times as numbers, and with what the public log must not hold. */
export interface Change extends Omit<LogRecord, 'id' | 'schema_version' | 'at' | 'next_attempt_at'> {
  at: number;
  next_attempt_at?: number;
  /** When the delivery was made. The public log says that only in its first record. */
  queued_at?: number;
  /** The delivery has its event's time, and would have the same if it were made again. */
  has_fixed_time?: true;
  /** The start of what the destination answered. */
  answer?: string;
}

export function changeOf(record: LogRecord, delivery?: Delivery, answer?: string): Change {
  return {
    type: record.type,
    at: Date.parse(record.at),
    tenant_id: record.tenant_id,
    webhook_id: record.webhook_id,
    delivery_id: record.delivery_id,
    event_id: record.event_id,
    event_type: record.event_type,
    email_id: record.email_id,
    replay_of: record.replay_of,
    attempt: record.attempt,
    status_code: record.status_code,
    duration_ms: record.duration_ms,
    error: record.error,
    next_attempt_at: record.next_attempt_at === undefined ? undefined : Date.parse(record.next_attempt_at),
    reason: record.reason,
    queued_at: delivery?.queued_at,
    has_fixed_time: delivery && hasFixedTime(delivery, delivery.event_type, delivery.queued_at) ? true : undefined,
    answer: answer === '' ? undefined : answer,
  };
}
