import type { Delivery } from './delivery';
import { cancelledRecord, type LogRecord } from './log';

/** A delivery as a row of the projection names it. */
export type Named = Pick<Delivery, 'id' | 'tenant_id' | 'webhook_id' | 'event_id' | 'event_type'> &
  Record<'email_id' | 'replay_of', string | null>;

/** The record that the dispatcher writes too, with the same id, when the delivery comes out of its tier. */
export function earlyCancellation(row: Named, reason: Parameters<typeof cancelledRecord>[1], now: number): LogRecord {
  const delivery = { ...row, email_id: row.email_id ?? undefined, replay_of: row.replay_of ?? undefined };
  // A record takes only these fields from its delivery.
  return cancelledRecord(delivery as Delivery, reason, now);
}
