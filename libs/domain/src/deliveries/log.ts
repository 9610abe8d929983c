import { z } from 'zod';
import { isoTime } from '../time';
import type { Delivery } from './delivery';
import type { NextStep } from './next-step';
import type { SendResult } from './send-result';

const time = z.iso.datetime();
const name = z.string().regex(/^[!-~]{1,200}$/);

/** A record of the public log. It holds no secret, payload or mail content. */
export const logRecordSchema = z.object({
  id: name,
  type: z.enum([
    'delivery.queued',
    'delivery.held',
    'delivery.attempt_failed',
    'delivery.succeeded',
    'delivery.failed',
    'delivery.cancelled',
  ]),
  schema_version: z.literal(1),
  at: time,
  tenant_id: name,
  webhook_id: name,
  delivery_id: name,
  event_id: name,
  event_type: name,
  email_id: name.optional(),
  replay_of: name.optional(),
  attempt: z.int().min(1).max(100).optional(),
  status_code: z.int().optional(),
  duration_ms: z.int().optional(),
  error: z.string().optional(),
  next_attempt_at: time.optional(),
  reason: name.optional(),
});

export type LogRecord = z.output<typeof logRecordSchema>;
export type HoldReason = 'paused' | 'circuit_open' | 'rate_limit' | 'slow' | 'ordered' | 'loop_guard' | 'poll';

/** The start of what an endpoint answered, as release 0.2.0 wrote it: apart from its attempt. */
export interface Answer {
  tenant_id: string;
  delivery_id: string;
  record_id: string;
  at: number;
  body: Buffer;
}

/** The id follows from what happened, so a record that is written twice has one id. */
function record(delivery: Delivery, type: LogRecord['type'], what: string, at: number): LogRecord {
  return {
    id: `${delivery.id}.${what}`,
    type,
    schema_version: 1,
    at: isoTime(at),
    tenant_id: delivery.tenant_id,
    webhook_id: delivery.webhook_id,
    delivery_id: delivery.id,
    event_id: delivery.event_id,
    event_type: delivery.event_type,
    email_id: delivery.email_id,
    replay_of: delivery.replay_of,
  };
}

export const queuedRecord = (delivery: Delivery): LogRecord =>
  record(delivery, 'delivery.queued', 'queued', delivery.queued_at);

/** `attempt` is the one that waits. */
export function heldRecord(delivery: Delivery, reason: HoldReason, now: number): LogRecord {
  const { attempt } = delivery;
  return Object.assign(record(delivery, 'delivery.held', `${attempt}.held.${reason}`, now), { attempt, reason });
}

export function attemptRecord(delivery: Delivery, result: SendResult, step: NextStep): LogRecord {
  const ended = result.startedAt + Math.round(result.durationMs);
  const type = step.kind === 'succeed' ? 'delivery.succeeded' : 'delivery.attempt_failed';
  return Object.assign(record(delivery, type, `${delivery.attempt}.${result.code ?? result.category}`, ended), {
    attempt: delivery.attempt,
    status_code: result.code,
    duration_ms: Math.round(result.durationMs),
    error: result.error,
    next_attempt_at: step.kind === 'retry' ? new Date(ended + step.waitMs).toISOString() : undefined,
  });
}

export function failedRecord(
  delivery: Delivery,
  reason: 'exhausted' | 'rejected' | 'expression' | 'expired',
  now: number,
): LogRecord {
  return { ...record(delivery, 'delivery.failed', `failed.${reason}`, now), reason };
}

export function cancelledRecord(
  delivery: Delivery,
  reason: 'webhook_deleted' | 'cancelled' | 'filtered',
  now: number,
): LogRecord {
  return { ...record(delivery, 'delivery.cancelled', `cancelled.${reason}`, now), reason };
}
