import type { Topic } from '@postern/messages';
import type { FetchedRecord } from '../kafkajs/record-batches';
import { arrivalOf } from './arrival';

/** A record that is decoded only if some of its items are wanted. */
export interface ReadRecord<T> {
  offset: number;
  value: Buffer;
  /** Throws if the record cannot be read. */
  decode(): T[];
}

export function timeOf(topic: Topic<unknown>, record: FetchedRecord): number {
  return topic.hasOutsideProducers ? arrivalOf(record, Date.now()) : Number(record.timestamp);
}

export function readRecordOf<T>(topic: Topic<unknown>, partition: number, record: FetchedRecord): ReadRecord<T> {
  const [value, offset] = [record.value ?? Buffer.alloc(0), Number(record.offset)];
  const decode = () => {
    if (record.isGap) return [];
    if (record.fault) throw new Error(record.fault);
    const [timestamp, arrivedAt] = [Number(record.timestamp), timeOf(topic, record)];
    return topic.decode({ value, partition, offset, timestamp, arrivedAt, headers: record.headers }) as T[];
  };
  return { offset, value, decode };
}
