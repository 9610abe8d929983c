import { messageOf } from '@postern/domain';
import type { Outgoing, Topic } from '@postern/messages';

/** A record that came compressed may be larger than any topic takes. This much holds the largest valid event. */
const PART_BYTES = 1536 * 1024;

/** The record that failed, with its origin and the cause in headers. A large one from outside is kept in several parts. */
export function deadLettersOf(topic: Topic<unknown>, record: Outgoing, origin: object, cause: unknown): Outgoing[] {
  const { value } = record;
  const reason = messageOf(cause).slice(0, 2000);
  if (!topic.hasOutsideProducers || !Buffer.isBuffer(value) || value.length <= PART_BYTES)
    return [{ ...record, headers: { ...origin, cause: reason } }];
  const count = Math.ceil(value.length / PART_BYTES);
  return Array.from({ length: count }, (_, index) => ({
    value: value.subarray(index * PART_BYTES, (index + 1) * PART_BYTES),
    headers: { ...origin, part: String(index + 1), cause: `${reason} (This is part ${index + 1} of ${count}.)` },
  }));
}
