import {
  type AcceptedEmail,
  acceptEvent,
  type Answer,
  type Change,
  DATA_DEPTH,
  type Delivery,
  derivedEventId,
  type Event,
  eventSchema,
  line,
  type LogRecord,
  logRecordSchema,
  MAX_EVENT_BYTES,
  parseJson,
  PublishedJson,
  Refusal,
  type Retry,
  type Tier,
  TIER_NAMES,
  traceOf,
  validate,
} from '@postern/domain';
import { crc32 } from 'node:zlib';
import { z } from 'zod';
import { groupByBusyTenant } from './busy-tenants';
import { type Item, type Kind, MAX_ITEMS, pack, soleTenantOf, unpack } from './envelope';
import { publishedTenantOf } from './published-tenant';

export interface Outgoing {
  key?: string;
  /** A list is written end to end. */
  value: Buffer | Buffer[] | string | null;
  headers?: Record<string, string>;
}

export interface Incoming {
  value: Buffer;
  partition: number;
  offset: number;
  timestamp: number;
  /** Where the timestamp is an outside producer's, which cannot be relied on. */
  arrivedAt?: number;
  headers?: Record<string, { toString(): string } | undefined>;
}

export interface Topic<T> {
  /** Under the default prefix. Whatever goes to a broker takes its name from `Cluster.names`. */
  name: string;
  /** Work is kept until it is done, however old. History is kept for the retention period. */
  holds: 'work' | 'history';
  /** Others write to it, with their own clocks and compression. */
  hasOutsideProducers?: boolean;
  /** The least `max.message.bytes` with which the topic takes every item that Postern may have for it. */
  largestItemBytes: number;
  /** No receiver waits for it, so its writes may gather for longer. */
  isDelayable?: boolean;
  /** The size of what varies in an item, for filling batches. */
  bytesOf?(item: T): number;
  /** Items with one key share a partition. The others fill one partition at a time. */
  keyOf?(item: T): string | undefined;
  /** Where it is given, a tenant that fills a consumer's window is held back, and the others are read on. */
  tenantOf?(item: T): string;
  /** The tenant of all of a record's items, where that is known without decoding it. */
  tenantOfRecord?(value: Buffer): string | undefined;
  encode(items: T[]): Outgoing[];
  decode(record: Incoming): T[];
}

/** An item's fields beside its body, and the frames of its record and batch, take far less than this. */
const SMALL_ITEM_BYTES = 64 * 1024;
const EVENT_ITEM_BYTES = MAX_EVENT_BYTES + SMALL_ITEM_BYTES;
/** An envelope of 1,000 addresses takes up to 1,540 KB. A message of 256 KiB or a payload of 512 KB comes on top. */
const MAIL_ITEM_BYTES = 2 * 1024 * 1024;
/** A dead letter's origin, and a cause of 2,000 characters. */
export const DEAD_LETTER_HEADER_BYTES = 8 * 1024;

export const partitionOf = (key: string, partitions: number): number => crc32(key) % partitions;

/** A topic of envelopes. An item that names no kind is of the first. */
function packed<T extends Item>(
  name: string,
  kinds: [Kind, ...Kind[]],
  holds: Topic<T>['holds'],
  largestItemBytes: number,
  keyOf?: Topic<T>['keyOf'],
): Topic<T> {
  return {
    name,
    holds,
    largestItemBytes,
    keyOf,
    isDelayable: holds === 'history',
    bytesOf: ({ body }) => body.length,
    encode: (items) =>
      Array.from({ length: Math.ceil(items.length / MAX_ITEMS) }, (_, index) => ({
        value: pack(kinds[0], items.slice(index * MAX_ITEMS, (index + 1) * MAX_ITEMS)),
      })),
    decode: ({ value }) => unpack<T>(kinds, value),
  };
}

const tenantOf = ({ tenant_id }: { tenant_id: string }) => tenant_id;

/** For the topics whose consumers share their time fairly between tenants. Only each tenant's items keep their order. */
function byTenant<T extends { tenant_id: string }>(topic: Topic<T>): Topic<T> {
  const encode = (items: T[]) => groupByBusyTenant(items).flatMap((group) => topic.encode(group));
  return { ...topic, tenantOf, tenantOfRecord: soleTenantOf, encode };
}

type EventItem = Event & { kind?: 'event' };
type EmailItem = AcceptedEmail & { kind: 'email' };

export type Accepted = EventItem | EmailItem;

export const isEmail = (item: Accepted): item is EmailItem => item.kind === 'email';

export const ACCEPTED: Topic<Accepted> = byTenant(
  packed<Accepted>('postern.accepted', ['event', 'email'], 'work', EVENT_ITEM_BYTES, (item) => {
    if (isEmail(item)) return undefined;
    // A repeat of an idempotency key follows the first through one partition, so the first is the one kept.
    return item.ordering_key ? `${item.tenant_id}/${item.ordering_key}` : item.nonce && item.id;
  }),
);

/** Mail has a topic of its own, so that events flow while it waits for S3 or DNS. */
export const ACCEPTED_MAIL: Topic<Accepted> = {
  ...byTenant(packed<Accepted>('postern.accepted-mail', ['event', 'email'], 'work', MAIL_ITEM_BYTES)),
  bytesOf: (item) => item.body.length + (isEmail(item) ? Buffer.byteLength(item.to.join()) : 0),
};

const publishSchema = eventSchema.extend({ tenant_id: line(100) });

/** The limit is on `data`, and the rest is room for the fields around it. A compressed record may be 60 times as large. */
const MAX_PUBLISHED_BYTES = MAX_EVENT_BYTES + 64 * 1024;

export const isFromPlatform = (event: Event & Item): boolean => event.original !== undefined;

/** Platforms write here, one JSON event a record. */
export const PUBLISH: Topic<Event> = {
  name: 'postern.publish',
  holds: 'work',
  hasOutsideProducers: true,
  tenantOf,
  tenantOfRecord: publishedTenantOf,
  // A dead letter from here may be larger than an event, and must fit when it is re-driven.
  largestItemBytes: 2 * MAX_EVENT_BYTES,
  // An event that is rejected becomes a dead letter in the platform's own words.
  encode: (events) => events.map(({ original }: Item) => ({ value: original ?? null })),
  decode: ({ value, partition, offset, timestamp, arrivedAt = timestamp, headers }) => {
    if (value.length > MAX_PUBLISHED_BYTES) {
      const limits = 'the limit of 1 MiB for data and 64 KiB for the rest';
      throw new Refusal('too_large', `The record is ${value.length} bytes, over ${limits}. Send a link to the data.`);
    }
    const json = new PublishedJson();
    const input = validate(publishSchema, json.parse(value, DATA_DEPTH.event));
    // The id comes from what the broker holds, so it is the same whenever the record is read.
    const id = derivedEventId('publish', partition, offset, timestamp);
    const trace = traceOf(headers?.traceparent, headers?.tracestate);
    const event = acceptEvent(input, json.bytesOf(input.data), { tenantId: input.tenant_id, at: arrivedAt, id, trace });
    if (arrivedAt !== timestamp) event.is_restamped = true;
    return [Object.assign(event, { original: value })];
  },
};

const byWebhook = (delivery: Delivery) => delivery.webhook_id;

export const DELIVERIES: Topic<Delivery> = byTenant(
  packed<Delivery>('postern.deliveries', ['delivery'], 'work', MAIL_ITEM_BYTES, byWebhook),
);

export const RETRIES = Object.fromEntries(
  TIER_NAMES.map((tier) => [tier, packed<Retry>(`postern.retry.${tier}`, ['retry'], 'work', MAIL_ITEM_BYTES)]),
) as Record<Tier, Topic<Retry>>;

/** The public log, in plain JSON. Write to it with `writeToLog`, which also tells the projector. */
export const LOG: Topic<LogRecord> = {
  name: 'postern.delivery-events',
  holds: 'history',
  largestItemBytes: SMALL_ITEM_BYTES,
  isDelayable: true,
  keyOf: (record) => record.delivery_id,
  encode: (records) => records.map((record) => ({ key: record.delivery_id, value: JSON.stringify(record) })),
  decode: ({ value }) => [validate(logRecordSchema, parseJson(value).value)],
};

/** What the projector reads. Only release 0.2.0 wrote answers as items of their own. */
export type Detail = EventItem | ChangeItem | (Answer & { kind: 'answer' });
export type ChangeItem = Change & { kind: 'change'; body: Buffer };

export const isEvent = (item: Detail): item is EventItem => item.kind === 'event';

/** A tenant's items meet in one projector, which compresses its payloads together and writes most deliveries once. */
export const DETAILS = packed<Detail>(
  'postern.delivery-details',
  ['event', 'change', 'answer'],
  'history',
  EVENT_ITEM_BYTES,
  ({ tenant_id }) => tenant_id,
);

const configVersionSchema = z.object({ tenant_id: z.string(), version: z.int() });

/** Says that the tenant's configuration changed at this version. */
export type ConfigVersion = z.output<typeof configVersionSchema>;

/** Every service reads it, outside any group. */
export const CONFIG_VERSIONS: Topic<ConfigVersion> = {
  name: 'postern.config-versions',
  holds: 'history',
  largestItemBytes: SMALL_ITEM_BYTES,
  encode: (versions) => versions.map((version) => ({ value: JSON.stringify(version) })),
  decode: ({ value }) => [validate(configVersionSchema, parseJson(value).value)],
};

/** Each record is the one that failed, with its origin and cause in headers. */
export const DEAD_LETTERS: Topic<Outgoing> = {
  name: 'postern.dead-letters',
  holds: 'work',
  largestItemBytes: MAIL_ITEM_BYTES + DEAD_LETTER_HEADER_BYTES,
  bytesOf: ({ value }) => [value ?? ''].flat().reduce((sum, piece) => sum + Buffer.byteLength(piece), 0),
  encode: (records) => records,
  decode: ({ value }) => [{ value }],
};

/** The consumer groups that should keep up with their topics. The retry scheduler is behind on purpose. */
export const READERS: [group: string, topic: Topic<unknown>][] = [
  ['postern.router', ACCEPTED],
  ['postern.router', ACCEPTED_MAIL],
  ['postern.router', PUBLISH],
  ['postern.dispatcher', DELIVERIES],
  ['postern.projector', DETAILS],
];

export const TOPICS: Topic<unknown>[] = [
  ACCEPTED,
  ACCEPTED_MAIL,
  PUBLISH,
  DELIVERIES,
  ...Object.values(RETRIES),
  LOG,
  DETAILS,
  CONFIG_VERSIONS,
  DEAD_LETTERS,
];
