import { z } from 'zod';
import { nameSchemas } from '../schema-names';
import { Refusal } from '../errors';
import { derivedEventId, randomEventId } from '../ids';
import { instant, line, storable } from '../text';
import { dayOf, wholeSeconds } from '../time';
import { eventType, isNotice } from './event-types';
import { type Trace, traceOf } from './trace';

export const MAX_EVENT_BYTES = 1024 * 1024;
export const MAX_BATCH_BYTES = 16 * 1024 * 1024;
export const MAX_BATCH_EVENTS = 1000;

/** `unrouted`: no webhook wanted it. `conflict`: its idempotency key belongs to a different event, so it is not sent. */
export const EVENT_STATUSES = ['routed', 'unrouted', 'conflict'] as const;
export type EventStatus = (typeof EVENT_STATUSES)[number];

/** Binds a provider's token, whose signature does not cover the body, to the digest of one body. */
export interface TokenClaim {
  id: string;
  digest: string;
  expires_at: string;
}

export interface Event {
  id: string;
  tenant_id: string;
  type: string;
  occurred_at: string;
  accepted_at: number;
  ordering_key?: string;
  /** The correspondent for whom the loop guard counts this event. */
  correspondent?: string;
  /** Set where the id comes from an idempotency key. It tells this acceptance from a repeat of it. */
  nonce?: string;
  /** Set where the publisher gave the event its key. */
  idempotency_key?: string;
  /** Set where ingest could not ask Postgres about the token of the event's request. The router then does. */
  unchecked_token?: TokenClaim;
  /** The router sets it for an event that is not `routed`. */
  status?: EventStatus;
  /** For a conflict, the event that has its key. */
  conflict_of?: string;
  /** Set for an example from the catalogue, which is meant for one webhook alone. */
  is_sample?: boolean;
  /** Rises with each event that a router fans out, so that a replay can keep their order. */
  routed_order?: number;
  trace?: Trace;
  /** The same id may come again with another `accepted_at`. */
  is_restamped?: true;
  /** `data`, exactly as published. */
  body: Buffer;
}

export const idempotencyKey = line(255);

export const eventSchema = z.strictObject({
  event_type: eventType,
  data: z.looseObject({}, { error: 'must be a JSON object' }).describe('Reaches the receiver exactly as published.'),
  occurred_at: instant.nullish(),
  ordering_key: line(255).nullish().describe('An ordered webhook gets events with the same key one at a time.'),
  idempotency_key: idempotencyKey.nullish().describe('The same key gives the same event, delivered once.'),
  traceparent: z.string().nullish().describe('W3C trace context, in place of the header of that name.'),
  tracestate: z.string().nullish(),
});

nameSchemas({ EventInput: eventSchema });

export type EventInput = z.output<typeof eventSchema>;

interface Acceptance {
  tenantId: string;
  at: number;
  /** An id for this acceptance alone, where it must be the same when it is read again. */
  id?: string;
  /** The context of the call or record, for an event that has none of its own. */
  trace?: Trace;
}

export const keyedEventId = (tenantId: string, key: string): string => derivedEventId('key', tenantId, key);

/** Makes an event from its checked fields and the bytes of `data`. */
export function acceptEvent(
  input: EventInput,
  body: Buffer,
  { tenantId, at, id = randomEventId(at), trace }: Acceptance,
): Event {
  if (body.length > MAX_EVENT_BYTES) {
    throw new Refusal('too_large', `data: is ${body.length} bytes, over the limit of 1 MiB. Send a link to the rest.`);
  }
  const key = input.idempotency_key;
  return {
    id: key ? keyedEventId(tenantId, key) : id,
    tenant_id: tenantId,
    type: input.event_type,
    occurred_at: wholeSeconds(input.occurred_at ?? at),
    accepted_at: at,
    ordering_key: input.ordering_key ?? undefined,
    correspondent: correspondentOf(input.data.recipient),
    nonce: key ? id : undefined,
    // A key with a line break was made from a batch's key.
    idempotency_key: key && !key.includes('\n') ? key : undefined,
    trace: traceOf(input.traceparent, input.tracestate) ?? trace,
    body,
  };
}

/** What is kept of an event whose key belongs to another. Its id follows from its content, so a repeat is kept once. */
export function conflictOf(event: Event, fingerprint: number): Event {
  const id = derivedEventId('conflict', event.id, fingerprint);
  return { ...event, id, status: 'conflict', conflict_of: event.id, is_restamped: true };
}

/**
 * Whether work that is done twice gives the event, and each of its deliveries, the same day both times. Their rows are
 * then looked for in that day's table alone. Replays, backfills and mail have no `routed_order`.
 */
export function hasFixedTime(event: Pick<Event, 'routed_order' | 'is_restamped'>, type: string, at: number): boolean {
  const { routed_order, is_restamped } = event;
  return routed_order !== undefined && dayOf(routed_order / 1000) === dayOf(at) && !is_restamped && !isNotice(type);
}

/** An event that Postern raises itself. */
export function raiseEvent(
  origin: Pick<Event, 'id' | 'tenant_id' | 'type' | 'correspondent'>,
  at: number,
  data: object,
): Event {
  return { ...origin, occurred_at: wholeSeconds(at), accepted_at: at, body: Buffer.from(JSON.stringify(data)) };
}

/** A stored event keeps no correspondent, so it is read from `data` again. */
export const correspondentInData = (body: Buffer): string | undefined =>
  correspondentOf((JSON.parse(body.toString()) as { recipient?: unknown }).recipient);

export function correspondentOf(address: unknown): string | undefined {
  if (typeof address !== 'string') return undefined;
  return storable(address.trim().slice(0, 320).toLowerCase()) || undefined;
}
