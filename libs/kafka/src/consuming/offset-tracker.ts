import { MAX_ITEMS } from '@postern/messages';
import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Kafka takes 4,096 characters of metadata with a commit. */
export const MAX_METADATA = 4000;

export interface Checkpoint {
  offset: number;
  metadata: string;
}

/** An item that was read and is not finished. */
export interface OpenItem {
  bytes: number;
  tenantId?: string;
  item?: unknown;
}

/** Orders the items of a partition: by record, then by place in the record. */
export const positionOf = (offset: number, index: number): number => offset * MAX_ITEMS + index;
export const offsetOf = (position: number): number => Math.floor(position / MAX_ITEMS);

/**
 * Which items of a partition are finished. They finish out of order, so a commit names the record of the first
 * unfinished item, and its metadata names the others: `1:<first position not covered>:<gaps between positions>`, in
 * base 36. Version 2 has the gaps deflated, in base 64. The next owner repeats only those items.
 */
export class OffsetTracker {
  /** Taken and not finished. */
  readonly open = new Map<number, OpenItem>();
  /** Left unfinished by the last owner and not read again yet, highest first. */
  private inherited: number[] = [];
  /** No item from here on has been taken. */
  private next: number;
  /** No item from here on is finished. */
  afterLastFinished: number;
  bytes = 0;

  constructor({ offset, metadata }: Checkpoint) {
    this.next = this.afterLastFinished = positionOf(Math.max(offset, 0), 0);
    const [, version, next, text] = /^([12]):(\w+):([\w,+/=]+)$/.exec(metadata) ?? [];
    if (!next || !text) return;
    const gaps = version === '1' ? text : inflateRawSync(Buffer.from(text, 'base64')).toString();
    let position = this.next;
    this.inherited = gaps
      .split(',')
      .map((gap) => (position += parseInt(gap, 36)))
      .reverse();
    this.next = this.afterLastFinished = parseInt(next, 36);
  }

  get count(): number {
    return this.open.size;
  }

  /** The first record that may hold an item which is still to be taken. */
  get wantedOffset(): number {
    return offsetOf(Math.min(this.inherited.at(-1) ?? Infinity, this.next));
  }

  /** Notes that an item was read, and says whether it is still to be done. */
  noteRead(position: number, bytes: number, tenantId?: string, item?: unknown): boolean {
    while ((this.inherited.at(-1) ?? Infinity) < position) this.inherited.pop();
    if (this.inherited.at(-1) === position) this.inherited.pop();
    else if (position < this.next) return false;
    this.next = Math.max(this.next, position + 1);
    this.open.set(position, { bytes, tenantId, item });
    this.bytes += bytes;
    return true;
  }

  /** Notes that every item up to the end of the record was read. */
  noteRecordRead(offset: number): void {
    while (offsetOf(this.inherited.at(-1) ?? Infinity) <= offset) this.inherited.pop();
    this.next = Math.max(this.next, positionOf(offset + 1, 0));
  }

  hasReadPast(endOffset: number): boolean {
    return positionOf(endOffset, 0) < this.next;
  }

  /** Makes all that the partition holds count as unread. */
  rewind(): void {
    this.next = this.afterLastFinished = 0;
    this.inherited = [];
    // An open item may now be read again, and its bytes would then count twice and be given back once.
    for (const open of this.open.values()) open.bytes = 0;
    this.bytes = 0;
  }

  finish(position: number): OpenItem | undefined {
    this.afterLastFinished = Math.max(this.afterLastFinished, position + 1);
    const open = this.remove(position);
    // V8 keeps a Map's deleted entries reachable until a full collection.
    if (open) open.item = undefined;
    return open;
  }

  /** Moves the tenant's items to a tracker that goes on from here. None of them is finished from `afterLastFinished` on. */
  split(tenantId: string, afterLastFinished: number): OffsetTracker {
    const other = new OffsetTracker({ offset: 0, metadata: '' });
    [other.next, other.inherited, other.afterLastFinished] = [this.next, [...this.inherited], afterLastFinished];
    for (const [position, open] of this.open) if (open.tenantId === tenantId) this.move(position, open, other);
    return other;
  }

  /** Takes back what `split` moved. It refuses unless both have read exactly as far. */
  merge(other: OffsetTracker): boolean {
    if (other.next !== this.next || other.inherited.length + this.inherited.length > 0) return false;
    for (const [position, open] of other.open) other.move(position, open, this);
    this.afterLastFinished = Math.max(this.afterLastFinished, other.afterLastFinished);
    return true;
  }

  /** The list of gaps takes `room` characters at most. It is deflated if it is longer than `plainRoom`. */
  checkpoint(room = MAX_METADATA, plainRoom = room): Checkpoint & { coversBelow: number } {
    // The next owner must do every item after the last finished one, whether or not it was read here. So the list names
    // only the first of those, and the rest count as unread.
    const named: number[] = [];
    let firstOfRest = Infinity;
    for (const position of [...this.open.keys(), ...this.inherited]) {
      if (position < this.afterLastFinished) named.push(position);
      else firstOfRest = Math.min(firstOfRest, position);
    }
    if (firstOfRest < Infinity) named.push(firstOfRest);
    const unfinished = Float64Array.from(named).sort();
    const offset = offsetOf(Math.min(unfinished[0] ?? Infinity, this.next));
    if (unfinished.length === 0) return { offset, metadata: '', coversBelow: Infinity };

    const gaps = Array.from(unfinished, (at, index) =>
      (at - (unfinished[index - 1] ?? positionOf(offset, 0))).toString(36),
    );
    const { version, text, count } = fit(gaps, room, Math.min(room, plainRoom));
    // What does not fit counts as unread, which repeats more and loses nothing.
    const coversBelow = unfinished[count] ?? Infinity;
    const next = Math.min(this.next, firstOfRest + 1, coversBelow);
    return { offset, metadata: `${version}:${next.toString(36)}:${text}`, coversBelow };
  }

  private remove(position: number): OpenItem | undefined {
    const open = this.open.get(position);
    this.bytes -= open?.bytes ?? 0;
    this.open.delete(position);
    return open;
  }

  private move(position: number, open: OpenItem, to: OffsetTracker): void {
    this.remove(position);
    to.open.set(position, open);
    to.bytes += open.bytes;
  }
}

/** Writes as many of the gaps as a commit takes. */
function fit(gaps: string[], room: number, plainRoom: number): { version: number; text: string; count: number } {
  const plain = gaps.join();
  if (plain.length <= plainRoom) return { version: 1, text: plain, count: gaps.length };
  for (let count = gaps.length; ;) {
    const text = deflateRawSync(gaps.slice(0, count).join(), { level: 4 }).toString('base64');
    if (text.length <= room || count === 1) return { version: 2, text, count };
    count = Math.max(Math.floor((0.95 * count * room) / text.length), 1);
  }
}
