import { crc32c } from '@node-rs/crc32';
import type { Outgoing } from '@postern/messages';
import type { Message } from 'kafkajs';

/**
 * Writes Produce requests (versions 3 to 7, record format 2) into one buffer. kafkajs's own encoder copies each byte
 * ten times and takes quadratic time over a batch, which was a quarter of all that Postern did under load. kafkajs
 * still does the rest: connections, leaders, authentication and errors.
 */

/** Stands in kafkajs's hands for all the records of one partition. */
export interface Bundle extends Message {
  partition: number;
  records: Outgoing[];
}

export interface Produce {
  acks: number;
  timeout: number;
  topicData: { topic: string; partitions: { partition: number; messages: (Message | Bundle)[] }[] }[];
}

type Field = Outgoing['value'] | undefined;

const BATCH_HEADER_BYTES = 61;
/** Where the part of a batch that its checksum covers begins. */
const CHECKED_FROM = 21;

export function lengthOf(field: Field): number {
  if (field === null || field === undefined) return -1;
  return Array.isArray(field) ? sum(field, ({ length }) => length) : Buffer.byteLength(field);
}

const zigzag = (value: number) => ((value << 1) ^ (value >> 31)) >>> 0;
const varintSize = (value: number) => Math.max(1, Math.ceil((32 - Math.clz32(zigzag(value))) / 7));
const fieldSize = (length: number) => varintSize(length) + Math.max(length, 0);
const sum = <T>(items: T[], sizeOf: (item: T, index: number) => number) =>
  items.reduce((total, item, index) => total + sizeOf(item, index), 0);

/** A record's fields with their lengths, which cost a pass over each string and so are taken once. */
function measure({ key, value, headers }: Outgoing, index: number) {
  const fields: Field[] = headers ? [key, value, ...Object.entries(headers).flat()] : [key, value];
  const lengths = fields.map(lengthOf);
  // Attributes, the timestamp's delta, the offset's delta and the count of headers come on top of the fields.
  return { fields, lengths, size: 2 + varintSize(index) + varintSize(fields.length / 2 - 1) + sum(lengths, fieldSize) };
}

/** Attributes, deltas and the lengths of a record, its key and its value take no more than this. */
const RECORD_FRAME_BYTES = 25;

/** What a broker counts against `max.message.bytes`, or a little more. It is cheaper to find than the exact size. */
export function batchBytesOf(records: Outgoing[]): number {
  let bytes = BATCH_HEADER_BYTES;
  for (const { key, value, headers } of records) {
    bytes += RECORD_FRAME_BYTES + lengthOf(key) + lengthOf(value);
    if (headers) bytes += sum(Object.entries(headers).flat(), (text) => fieldSize(lengthOf(text)));
  }
  return bytes;
}

class Output {
  at = 0;

  constructor(readonly bytes: Buffer) {}

  int(size: number, value: number): this {
    this.at = this.bytes.writeIntBE(value, this.at, size);
    return this;
  }

  long(value: number): this {
    this.at = this.bytes.writeBigInt64BE(BigInt(value), this.at);
    return this;
  }

  varint(value: number): this {
    let rest = zigzag(value);
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.at++] = rest | 0x80;
    this.bytes[this.at++] = rest;
    return this;
  }

  raw(field: Field): this {
    if (typeof field === 'string') this.at += this.bytes.write(field, this.at);
    else if (Array.isArray(field)) for (const piece of field) this.raw(piece);
    else if (field) this.at += field.copy(this.bytes, this.at);
    return this;
  }
}

function writeBatch(out: Output, records: ReturnType<typeof measure>[], size: number, now: number): void {
  const start = out.at;
  const [length, lastDelta] = [size - 12, records.length - 1];
  // First offset, length from here, leader epoch, format, and room for the checksum.
  out.long(0).int(4, length).int(4, -1).int(1, 2).int(4, 0);
  // Attributes, last offset's delta, first and last time.
  out.int(2, 0).int(4, lastDelta).long(now).long(now);
  // No producer id, epoch or sequence, then the count.
  out.long(-1).int(2, -1).int(4, -1).int(4, records.length);
  records.forEach(({ fields, lengths, size }, index) => {
    out.varint(size).varint(0).varint(0).varint(index);
    lengths.forEach((length, place) => {
      out.varint(length).raw(fields[place]);
      if (place === 1) out.varint(fields.length / 2 - 1);
    });
  });
  out.bytes.writeUInt32BE(crc32c(out.bytes.subarray(start + CHECKED_FROM, out.at)), start + CHECKED_FROM - 4);
}

/** Writes the request to the buffer that `allocate` gives for its size. */
export function encodeProduce(
  { acks, timeout, topicData }: Produce,
  now: number,
  allocate: (bytes: number) => Buffer = (bytes) => Buffer.allocUnsafe(bytes),
): Buffer {
  const topics = topicData.map(({ topic, partitions }) => ({
    topic,
    batches: partitions.map(({ partition, messages }) => {
      const records = messages.flatMap((message) => (message as Bundle).records).map(measure);
      return { partition, records, size: BATCH_HEADER_BYTES + sum(records, ({ size }) => fieldSize(size)) };
    }),
  }));
  const total = 12 + sum(topics, ({ topic, batches }) => 6 + topic.length + sum(batches, ({ size }) => 8 + size));
  const out = new Output(allocate(total));
  // The first field says that there is no transaction.
  out.int(2, -1).int(2, acks).int(4, timeout).int(4, topics.length);
  for (const { topic, batches } of topics) {
    out.int(2, topic.length).raw(topic).int(4, batches.length);
    for (const { partition, records, size } of batches)
      writeBatch(out.int(4, partition).int(4, size), records, size, now);
  }
  return out.bytes;
}
