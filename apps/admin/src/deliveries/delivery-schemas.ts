import { instantOrDate, line, MAIL_CONTENTS, nameSchemas, STATUSES } from '@postern/domain';
import { z } from 'zod';
import { pageQuery, timestamp } from '../resources/paging';

const id = z
  .string()
  .trim()
  .regex(/^\w{1,64}$/, 'must be an id');

export const eventTypeFilter = z.string().trim().pipe(line(128));

export const deliveryFilter = z
  .strictObject({
    webhook_id: id,
    event_id: id,
    event_type: eventTypeFilter,
    email_id: id,
    status: z.enum(STATUSES),
    since: instantOrDate.describe('Created at or after this time.'),
    until: instantOrDate.describe('Created before this time.'),
  })
  .partial();

export const deliveryQuery = pageQuery.extend(deliveryFilter.shape);

export const streamFilter = deliveryFilter.pick({ webhook_id: true, status: true });

export const payloadQuery = z.strictObject({
  mail_content: z
    .enum(MAIL_CONTENTS)
    .optional()
    .describe('With `full`, mail has what a webhook with that setting gets.'),
});

export const payloadView = z.object({
  event_type: z.string(),
  occurred_at: z.iso.datetime(),
  data: z.looseObject({}).describe('Exactly as published. For mail, with new download URLs.'),
});

export const deliverySummary = z.object({
  id: z.string(),
  event_id: z.string(),
  event_type: z.string(),
  webhook_id: z.string(),
  email_id: z.string().nullable(),
  replay_of: z.string().nullable(),
  status: z.enum(STATUSES),
  reason: z
    .string()
    .nullable()
    .describe('Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back.'),
  correspondent: z.string().optional().describe('Only while the loop guard holds it.'),
  replay_status: z.enum(STATUSES).nullable().describe('The status of its latest replay.'),
  attempt_count: z.int(),
  next_attempt_at: timestamp.nullable(),
  created_at: timestamp,
  updated_at: timestamp,
});

export const replaySummary = deliverySummary.pick({
  id: true,
  event_id: true,
  status: true,
  reason: true,
  created_at: true,
});

export const deliveryView = deliverySummary.extend({
  replays: z.array(replaySummary).describe('The newest 100 that have sent its event to its webhook since.'),
  attempts: z.array(
    z.object({
      number: z.int(),
      started_at: z.iso.datetime(),
      duration_ms: z.int(),
      status_code: z.int().nullable(),
      error: z
        .string()
        .nullable()
        .describe('dns, refused, tls, timeout, blocked, connection, status, login or broker; a colon; a sentence.'),
      response_body: z.string().nullable().describe('The first 4 KB of the answer.'),
    }),
  ),
});

export const deliveryCount = z.object({
  count: z.int(),
  is_partial: z.boolean().describe('Counting stops at 100,000, so there may be more.'),
  groups: z.array(deliverySummary.pick({ webhook_id: true, replay_status: true }).extend({ count: z.int() })),
});

nameSchemas({
  DeliveryCount: deliveryCount,
  DeliveryFilter: deliveryFilter,
  DeliveryPayload: payloadView,
  DeliverySummary: deliverySummary,
  ReplaySummary: replaySummary,
  Delivery: deliveryView,
  Attempt: deliveryView.shape.attempts.element,
});

export type DeliveryFilter = z.output<typeof deliveryFilter>;
export type PayloadQuery = z.output<typeof payloadQuery>;
export type StreamFilter = z.output<typeof streamFilter>;
export type DeliveryCount = z.output<typeof deliveryCount>;
export type DeliveryQuery = z.output<typeof deliveryQuery>;
export type DeliverySummary = z.output<typeof deliverySummary>;
export type DeliveryView = z.output<typeof deliveryView>;
