import { brotliDecompressSync } from 'node:zlib';

/**
 * The format of the inner topics. Kafka's cost is per record, so one record holds many items. A record is a line of
 * JSON that lists its sections, then those sections. A section is a line of JSON that lists its items, then their
 * bodies end to end. It refers to nothing outside itself, so it can be moved to another record without being read.
 */
const FORMAT = 2;

export const MAX_ITEMS = 1024;
/** Far more than any section that is written. */
const MAX_SECTION_BYTES = 64 * 1024 * 1024;
const NEWLINE = 0x0a;
const SOLE_TENANT = /^\{"postern":2,"sections":\[\{"bytes":\d+,"tenant_id":"([\w-]+)"[^{}]*\}\]\}\n/;

export type Kind = 'event' | 'email' | 'delivery' | 'retry' | 'change' | 'answer';

export interface Item {
  kind?: Kind;
  tenant_id?: string;
  /** W3C trace context. */
  trace?: { traceparent: string; tracestate?: string };
  /** The outside producer's record that the item was read from. It is not passed on. */
  original?: Buffer;
  body: Buffer;
}

interface RecordHeader {
  postern: number;
  /** `tenant_id` says that all of the section's items are that tenant's. `bytes` is its size in the record. */
  sections: { bytes: number; tenant_id?: string; compression?: string }[];
}

interface SectionHeader {
  /** One for each item. */
  kinds: Kind[];
  /** `body` is a place in `sizes`, so a body that items share is written once. */
  items: { body: number }[];
  sizes: number[];
}

const lineOf = (header: RecordHeader | SectionHeader) => Buffer.from(`${JSON.stringify(header)}\n`);

/** `kind` is for the items that name none. Gives pieces, so that the bodies are copied once: into the request. */
export function pack(kind: Kind, items: Item[]): Buffer[] {
  const places = new Map<Buffer, number>();
  const entries = items.map((item) => {
    let place = places.get(item.body);
    if (place === undefined) places.set(item.body, (place = places.size));
    const entry = { ...item, body: place };
    if (entry.kind) entry.kind = undefined;
    if (entry.original) entry.original = undefined;
    return entry;
  });
  const bodies = [...places.keys()];
  const sizes = bodies.map(({ length }) => length);
  const line = lineOf({ kinds: items.map((item) => item.kind ?? kind), items: entries, sizes });
  const bytes = sizes.reduce((sum, size) => sum + size, line.length);
  const first = items[0]?.tenant_id;
  const tenant_id = items.every((item) => item.tenant_id === first) ? first : undefined;
  return [lineOf({ postern: FORMAT, sections: [{ bytes, tenant_id }] }), line, ...bodies];
}

/** The tenant of all the record's items, if its first line names one. */
export function soleTenantOf(record: Buffer): string | undefined {
  return SOLE_TENANT.exec(record.toString('latin1', 0, 160))?.[1];
}

/** Refuses any other kinds. Where there are several, each item gets its `kind`. The bodies are views, not copies. */
export function unpack<T extends Item>(allowed: Kind[], record: Buffer): T[] {
  const all: T[] = [];
  for (const [{ kinds, items, sizes }, bytes] of sectionsOf(record)) {
    const bodies = split(bytes, sizes);
    items.forEach((entry, index) => {
      const [kind, body] = [kinds[index], bodies[entry.body]];
      const item = entry as unknown as T;
      if (!kind || !allowed.includes(kind)) throw new Error(`The record holds ${kind}, not ${allowed.join(' or ')}`);
      if (!body || all.length === MAX_ITEMS) throw misfit();
      if (allowed.length > 1) item.kind = kind;
      item.body = body;
      all.push(item);
    });
  }
  return all;
}

function sectionsOf(record: Buffer): [SectionHeader, Buffer][] {
  if (record.toString('latin1', 0, 11) !== '{"postern":') throw new Error('The record was not written by Postern');
  const [header, rest] = readLine(record) as [RecordHeader & Format1Header, Buffer];
  if (header.postern === 1) return [[fromFormat1(header), rest]];
  if (header.postern !== FORMAT)
    throw new Error(`The record has format ${header.postern}; this release reads up to ${FORMAT}`);
  const sizes = header.sections.map(({ bytes }) => bytes);
  return split(rest, sizes).map(
    (section, index) => readLine(decompress(section, header.sections[index]?.compression)) as [SectionHeader, Buffer],
  );
}

function decompress(section: Buffer, compression?: string): Buffer {
  if (!compression) return section;
  if (compression !== 'br') throw new Error(`The record has the unknown compression ${compression}`);
  return brotliDecompressSync(section, { maxOutputLength: MAX_SECTION_BYTES });
}

function readLine(bytes: Buffer): [header: unknown, rest: Buffer] {
  const end = bytes.indexOf(NEWLINE) + 1;
  return [JSON.parse(bytes.toString('utf8', 0, end)), bytes.subarray(end)];
}

function split(bytes: Buffer, sizes: number[]): Buffer[] {
  let end = 0;
  const parts = sizes.map((size) => bytes.subarray(end, (end += size)));
  if (end !== bytes.length) throw misfit();
  return parts;
}

const misfit = () => new Error('The record does not fit its header');

/** What releases up to 0.2.0 wrote: one header, then a body for each item. Its `kind` names the topic. */
interface Format1Header {
  kind: string;
  items: object[];
  sizes: number[];
}

function fromFormat1({ kind, items, sizes }: Format1Header): SectionHeader {
  const kindOf = (item: object): Kind => {
    if (kind === 'accepted') return 'to' in item ? 'email' : 'event';
    if (kind === 'details') return 'record_id' in item ? 'answer' : 'event';
    if (kind === 'deliveries') return 'delivery';
    if (kind === 'retries') return 'retry';
    throw new Error(`The record holds ${kind}, which is not known`);
  };
  return { kinds: items.map(kindOf), items: items.map((item, body) => Object.assign(item, { body })), sizes };
}
