import type { Outgoing, Topic } from '@postern/messages';
import type { Message } from 'kafkajs';
import { batchBytesOf } from './produce-request';

/** Stands among a topic's items for a record that is written as it is. */
export class EncodedRecord {
  constructor(readonly record: Outgoing) {}
}

/**
 * The items that one write has for one partition. A topic's size limit holds for all that a request brings to a
 * partition, so they may have to go in several pieces, one after the other.
 */
export class PartitionBatch implements Message {
  readonly value = null;
  /** The piece to send next. */
  records: Outgoing[] = [];
  private itemsInPiece = 0;
  private bytes = 0;

  constructor(
    readonly topic: Topic<unknown>,
    readonly partition: number,
    private items: unknown[],
  ) {
    this.take(items.length);
  }

  get isWritten(): boolean {
    return this.items.length === 0;
  }

  fitsWhole(limit: number): boolean {
    return this.itemsInPiece === this.items.length && this.bytes <= limit;
  }

  /** An item that exceeds the limit alone stays as it is, for the broker to judge. */
  shrinkTo(limit: number): void {
    while (this.bytes > limit && this.halve());
  }

  /** False if the piece is a single item. */
  halve(): boolean {
    if (this.itemsInPiece <= 1) return false;
    this.take(Math.ceil(this.itemsInPiece / 2));
    return true;
  }

  /** Goes on to the next piece, once this one is written. */
  advance(): void {
    this.items = this.items.slice(this.itemsInPiece);
    this.take(Math.min(this.items.length, 2 * this.itemsInPiece));
  }

  /** kafkajs's finished requests stay reachable until a full collection, and would keep all the items with them. */
  release(): void {
    this.items.length = this.records.length = 0;
  }

  private take(count: number): void {
    this.itemsInPiece = count;
    const items: unknown[] = [];
    const encoded: Outgoing[] = [];
    for (const item of this.items.slice(0, count)) {
      if (item instanceof EncodedRecord) encoded.push(item.record);
      else items.push(item);
    }
    this.records = this.topic.encode(items).concat(encoded);
    this.bytes = batchBytesOf(this.records);
  }
}
