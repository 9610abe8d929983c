import { type Behind, CatchUpPlan } from './catch-up-plan';
import { CommitRoom } from './commit-room';
import { canHoldBack, splitCheckpoint } from './held-back';
import type { Checkpoint, OffsetTracker } from './offset-tracker';
import type { ReadRecord } from './read-record';
import { type ItemFacts, takeItems, type Taken } from './take-items';

/** A tenant is held back only for this part of what is unfinished, or more. Below it, none is to blame. */
const BUSY_PART = 1 / 40;
/** Reading leaves a held-back tenant behind once it has this many shares in memory, or a whole window. */
const FULL_SHARES = 2;
/** One that has caught up is released once it fills no more of the window than this. */
const RELEASED_PART = 1 / 64;
const MAX_REMEMBERED_TENANTS = 10_000;

export interface Window {
  items: number;
  bytes: number;
}

/**
 * Decides which of a partition's items are in memory, and keeps account of what is finished. It does no I/O.
 *
 * A partition is first in, first out, so a tenant that fills the window would make all behind it wait. Such a tenant is
 * held back: it gets a tracker of its own, and reading goes on past its items. They stay where they are in Kafka, and are
 * read again, in order, as its earlier ones finish. Each of a tenant's items belongs to exactly one tracker at any time,
 * and one commit holds all the trackers, so the next owner goes on from the same state.
 */
export class PartitionProgress<T> {
  private readonly others: OffsetTracker;
  private readonly heldBack = new Map<string, OffsetTracker>();
  private readonly room = new CommitRoom(this.heldBack);
  private readonly plan = new CatchUpPlan();
  /** The consumer has fetched all records below this offset. */
  private fetchedTo: number;
  /** For each tenant, the position past its last finished item. For any that is missing, `finishedFloor` is enough. */
  private readonly afterLastFinished = new Map<string | undefined, number>();
  private finishedFloor: number;
  /** The positions of the unfinished items that take long, with their tenants. */
  private readonly slow = new Map<number, string>();

  constructor(
    committed: Checkpoint,
    private readonly topic: ItemFacts<T>,
    private readonly window: () => Window,
  ) {
    const { others, heldBack } = splitCheckpoint(committed);
    this.others = this.room.restore(others);
    for (const [tenantId, own] of heldBack) this.heldBack.set(tenantId, this.room.restore(own));
    this.fetchedTo = committed.offset;
    this.finishedFloor = this.others.afterLastFinished;
  }

  /** The part of the window that is filled by the tenants that are not held back. */
  get fullness(): number {
    return this.partOfWindow(this.others);
  }

  get isHoldingBack(): boolean {
    return this.heldBack.size > 0;
  }

  /** Whether the last commit had no room to list all that the other tenants have unfinished. */
  get isCommitFull(): boolean {
    return this.room.isFull;
  }

  /** All that is unfinished, also of the tenants that are held back. */
  get size(): Window {
    const size = { items: this.others.count, bytes: this.others.bytes };
    for (const own of this.heldBack.values()) {
      size.items += own.count;
      size.bytes += own.bytes;
    }
    return size;
  }

  unfinishedItems(): object[] {
    const items: object[] = [];
    for (const { open } of this.trackers()) for (const { item } of open.values()) if (item) items.push(item);
    return items;
  }

  /** A topic that was restored or made anew ends before what was read of it. What it holds is then all to be done. */
  resetIfTopicShrank(endOffset: number): void {
    if (!this.trackers().some((tracker) => tracker.hasReadPast(endOffset))) return;
    for (const tracker of this.trackers()) tracker.rewind();
    this.afterLastFinished.clear();
    this.fetchedTo = this.finishedFloor = 0;
  }

  /** Takes the consumer's next records. */
  read(records: ReadRecord<T>[]): Taken<T> {
    // After a rewind the consumer may go on from a later record. Held-back tenants must not count those before it as read.
    const from = Math.max(this.fetchedTo, records[0]?.offset ?? 0);
    this.fetchedTo = (records.at(-1)?.offset ?? from - 1) + 1;
    return this.take(records, from, this.fetchedTo, this.others);
  }

  /** The first record that may hold an item of the tenant which is still to be taken. */
  wantedOffset(tenantId = ''): number {
    return (this.heldBack.get(tenantId) ?? this.others).wantedOffset;
  }

  /** The records to read again now. */
  nextCatchUp(): { from: number; to: number } | undefined {
    const from = this.isHoldingBack ? this.plan.nextOffset(this.behind()) : undefined;
    return from === undefined ? undefined : { from, to: this.fetchedTo };
  }

  /** Takes all the records that there are from one offset up to another, for every held-back tenant that is there. */
  readAgain(records: ReadRecord<T>[], from: number, to: number): Taken<T> {
    this.plan.noteFetch(to - from);
    return this.take(records, from, to);
  }

  /** Holds back the tenant of an unfinished item until that is finished, so that the others' offset can pass it. */
  noteSlow(position: number, tenantId: string): void {
    if (!canHoldBack(tenantId) || !this.trackers().some(({ open }) => open.has(position))) return;
    this.slow.set(position, tenantId);
    if (!this.heldBack.has(tenantId) && this.room.fitsAnotherTenant()) this.holdBack(tenantId);
  }

  /** Gives the item's tenant. */
  finish(position: number): string | undefined {
    if (this.slow.size > 0) this.slow.delete(position);
    if (this.isHoldingBack && !this.others.open.has(position)) {
      for (const own of this.heldBack.values()) if (own.open.has(position)) return own.finish(position)?.tenantId;
    }
    const tenantId = this.others.finish(position)?.tenantId;
    if (position >= (this.afterLastFinished.get(tenantId) ?? 0)) this.noteLastFinished(tenantId, position + 1);
    return tenantId;
  }

  /**
   * Holds back the tenants that have the most unfinished, until the others have room. Those that are about as busy as the
   * first go with it, since tenants that stop at one offset are read again by the same fetches.
   */
  holdBackBusiest(): void {
    if (!this.topic.tenantOf || !this.room.fitsAnotherTenant()) return;
    const { items, bytes } = this.window();
    const parts = new Map<string | undefined, number>();
    let total = 0;
    for (const open of this.others.open.values()) {
      const part = Math.max(1 / items, open.bytes / bytes);
      parts.set(open.tenantId, (parts.get(open.tenantId) ?? 0) + part);
      total += part;
    }
    const busiestFirst = [...parts].sort(([, a], [, b]) => b - a);
    const aboutAsBusy = (busiestFirst[0]?.[1] ?? 0) / 2;
    let hasRoom = false;
    for (const [tenantId, part] of busiestFirst) {
      if (hasRoom && part < aboutAsBusy) return;
      if (part < total * BUSY_PART || !this.room.fitsAnotherTenant()) return;
      if (tenantId === undefined || !canHoldBack(tenantId)) continue;
      this.holdBack(tenantId);
      hasRoom = this.fullness <= 0.5;
    }
  }

  /** Call it each second. It ends the holding back of each tenant that has caught up and has little unfinished. */
  check(): void {
    this.plan.check(this.behind());
    for (const [tenantId, own] of this.heldBack) {
      if (this.partOfWindow(own) > RELEASED_PART || this.hasSlowItem(tenantId) || !this.others.merge(own)) continue;
      this.heldBack.delete(tenantId);
      this.plan.forget(tenantId);
      this.noteLastFinished(tenantId, own.afterLastFinished);
      this.room.measure(this.others);
    }
  }

  /** What to commit. From `coversBelow` on, it has no room to say which of a tenant's items are finished. */
  checkpoint(): Checkpoint & { coversBelow: (tenantId?: string) => number } {
    return this.room.checkpoint(this.others);
  }

  private take(records: ReadRecord<T>[], from: number, to: number, others?: OffsetTracker): Taken<T> {
    const taken: Taken<T> = { jobs: [], unreadable: [] };
    // A tenant that still wants an earlier record cannot take these. One that is full stops at its first item among them.
    const reading = new Set([...this.heldBack.values()].filter(({ wantedOffset }) => wantedOffset >= from));
    const full = new Set([...reading].filter((own) => this.isFull(own)));
    if (others) reading.add(others);
    const firstWanted = Math.min(...[...reading].map(({ wantedOffset }) => wantedOffset));
    const readerOf = (offset: number, tenantId = '') => {
      const tracker = (this.isHoldingBack && this.heldBack.get(tenantId)) || this.others;
      if (!reading.has(tracker) || tracker.wantedOffset > offset) return undefined;
      if (!full.has(tracker)) return tracker;
      tracker.noteRecordRead(offset - 1);
      reading.delete(tracker);
      return undefined;
    };
    for (const record of records)
      if (reading.size > 0 && record.offset >= firstWanted) takeItems(record, this.topic, readerOf, taken);
    for (const tracker of reading) tracker.noteRecordRead(to - 1);
    return taken;
  }

  private holdBack(tenantId: string): void {
    const afterLastFinished = Math.max(this.afterLastFinished.get(tenantId) ?? 0, this.finishedFloor);
    const own = this.others.split(tenantId, afterLastFinished);
    this.heldBack.set(tenantId, own);
    for (const tracker of [own, this.others]) this.room.measure(tracker);
  }

  private hasSlowItem(tenantId: string): boolean {
    return [...this.slow.values()].includes(tenantId);
  }

  private noteLastFinished(tenantId: string | undefined, position: number): void {
    if (this.afterLastFinished.set(tenantId, position).size <= MAX_REMEMBERED_TENANTS) return;
    this.afterLastFinished.clear();
    this.finishedFloor = this.others.afterLastFinished;
  }

  private behind(): Behind[] {
    return [...this.heldBack]
      .filter(([, own]) => own.wantedOffset < this.fetchedTo)
      .map(([tenantId, own]) => ({
        tenantId,
        offset: own.wantedOffset,
        shares: this.partOfShare(own),
        isFull: this.isFull(own),
      }));
  }

  private isFull(own: OffsetTracker): boolean {
    return this.partOfShare(own) >= FULL_SHARES || this.partOfWindow(own) >= 1;
  }

  private trackers(): OffsetTracker[] {
    return [this.others, ...this.heldBack.values()];
  }

  private partOfWindow({ count, bytes }: OffsetTracker): number {
    const window = this.window();
    return Math.max(count / window.items, bytes / window.bytes);
  }

  /** A share is an equal part of one more window. */
  private partOfShare(own: OffsetTracker): number {
    return this.partOfWindow(own) * this.heldBack.size;
  }
}
