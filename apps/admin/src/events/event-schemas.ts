import { EVENT_STATUSES, idempotencyKey, instantOrDate, nameSchemas } from '@postern/domain';
import { z } from 'zod';
import { deliverySummary, eventTypeFilter } from '../deliveries/delivery-schemas';
import { pageQuery, timestamp } from '../resources/paging';

export const eventQuery = pageQuery.extend({
  event_type: eventTypeFilter.optional(),
  status: z.enum(EVENT_STATUSES).optional(),
  idempotency_key: idempotencyKey.optional().describe('The event that has this key, and its conflicts.'),
  since: instantOrDate.optional().describe('Accepted at or after this time.'),
  until: instantOrDate.optional().describe('Accepted before this time.'),
});

export const eventSummary = z.object({
  event_id: z.string(),
  event_type: z.string(),
  status: z.enum(EVENT_STATUSES).describe('What became of it when it was accepted.'),
  conflict_of: z.string().nullable().describe('For a conflict, the event that had its idempotency key first.'),
  idempotency_key: z.string().nullable(),
  ordering_key: z.string().nullable(),
  size_bytes: z.int().describe('The size of `data`.'),
  occurred_at: z.iso.datetime(),
  created_at: timestamp,
});

export const eventView = eventSummary.extend({
  deliveries: z.array(deliverySummary).describe('The newest 250.'),
  data: z.looseObject({}).describe('Exactly as published.'),
});

nameSchemas({ EventSummary: eventSummary, EventDetail: eventView });

export type EventQuery = z.output<typeof eventQuery>;
export type EventSummary = z.output<typeof eventSummary>;

/** `data_json` is text, since parsing it would change its numbers and the order of its keys. */
export type EventView = Omit<z.output<typeof eventView>, 'data'> & { data_json: string };
