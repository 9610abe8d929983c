import type { Topic } from '@postern/messages';
import { type OffsetTracker, positionOf } from './offset-tracker';
import type { ReadRecord } from './read-record';
import type { Job } from './worker';

export type ItemFacts<T> = Pick<Topic<T>, 'bytesOf' | 'tenantOf' | 'tenantOfRecord'>;

export interface Taken<T> {
  jobs: Job<T>[];
  /** Each is unfinished like a job, until its dead letter is written. */
  unreadable: { value: Buffer; position: number; error: unknown }[];
}

/** Gives the tracker that takes the tenant's items from this record, if any does. */
type ReaderOf = (offset: number, tenantId?: string) => OffsetTracker | undefined;

/** Adds those of the record's items that a tracker wants. A record of one tenant that nobody reads is not decoded. */
export function takeItems<T>(record: ReadRecord<T>, topic: ItemFacts<T>, readerOf: ReaderOf, taken: Taken<T>): void {
  const { offset, value } = record;
  const soleTenant = topic.tenantOfRecord?.(value);
  if (soleTenant && !readerOf(offset, soleTenant)) return;

  let items: T[];
  try {
    items = record.decode();
  } catch (error) {
    const position = positionOf(offset, 0);
    if (readerOf(offset, soleTenant)?.noteRead(position, value.length, soleTenant))
      taken.unreadable.push({ value, position, error });
    return;
  }
  // Each item counts its own body, also where items share one, since each will need a copy. The other bytes are split evenly.
  const bodyBytes = items.map((item) => topic.bytesOf?.(item) ?? 0);
  const otherBytes = bodyBytes.reduce((left, bytes) => left - bytes, value.length);
  const otherBytesEach = Math.ceil(Math.max(otherBytes, 0) / items.length);
  items.forEach((item, index) => {
    const [position, tenantId] = [positionOf(offset, index), soleTenant ?? topic.tenantOf?.(item)];
    const bytes = (bodyBytes[index] ?? 0) + otherBytesEach;
    if (readerOf(offset, tenantId)?.noteRead(position, bytes, tenantId, item)) taken.jobs.push({ item, position });
  });
}
