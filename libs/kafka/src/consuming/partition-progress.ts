import type { Topic } from '@postern/messages';
import { type Behind, CatchUpPlan } from './catch-up-plan';
import { canHoldBack, joinCheckpoints, splitCheckpoint } from './held-back';
import { type Checkpoint, MAX_METADATA, OffsetTracker, positionOf } from './offset-tracker';
import type { Job } from './worker';

/** Each tenant that is held back takes room in a commit. This is enough for 40 whose ids Postern made. */
const MAX_FRAME_CHARS = 2700;
/** A tenant is held back only for this part of what is unfinished, or more. Below it, none is to blame. */
const BUSY_PART = 1 / 40;
/** Reading leaves a held-back tenant behind once it has this many shares in memory, or a whole window. */
const FULL_SHARES = 2;
/** One that has caught up is released once it fills no more of the window than this. */
const RELEASED_PART = 1 / 64;
/** What a tracker takes in a commit beside its list and its tenant's id, and the least room for that list. */
const [FRAME_CHARS, LEAST_LIST_CHARS] = [28, 24];
const PLAIN_CHARS = 100;
const MAX_REMEMBERED_TENANTS = 10_000;

export interface Window {
  items: number;
  bytes: number;
}

export interface ReadRecord<T> {
  offset: number;
  value: Buffer;
  /** Throws if the record cannot be read. */
  decode(): T[];
}

export interface Taken<T> {
  jobs: Job<T>[];
  /** Each is unfinished like a job, until its dead letter is written. */
  unreadable: { value: Buffer; position: number; error: unknown }[];
}

/** Gives the tracker that takes the tenant's items from this record, if any does. */
type ReaderOf = (offset: number, tenantId?: string) => OffsetTracker | undefined;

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
  private readonly plan = new CatchUpPlan();
  /** The consumer has fetched all records below this offset. */
  private fetchedTo: number;
  /** For each tenant, the position past its last finished item. For any that is missing, `finishedFloor` is enough. */
  private readonly afterLastFinished = new Map<string | undefined, number>();
  private finishedFloor: number;
  /** The positions of the unfinished items that take long, with their tenants. */
  private readonly slow = new Map<number, string>();
  /** How long each tracker's list was in the last commit. */
  private readonly listChars = new WeakMap<OffsetTracker, number>();
  /** Whether the last commit had no room to list all that the other tenants have unfinished. */
  isCommitFull = false;

  constructor(
    committed: Checkpoint,
    private readonly topic: Pick<Topic<T>, 'bytesOf' | 'tenantOf' | 'tenantOfRecord'>,
    private readonly window: () => Window,
  ) {
    const { others, heldBack } = splitCheckpoint(committed);
    this.others = this.restore(others);
    for (const [tenantId, own] of heldBack) this.heldBack.set(tenantId, this.restore(own));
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

  get bytes(): number {
    let { bytes } = this.others;
    if (this.isHoldingBack) for (const own of this.heldBack.values()) bytes += own.bytes;
    return bytes;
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
    if (!this.heldBack.has(tenantId) && this.frameChars < MAX_FRAME_CHARS) this.holdBack(tenantId);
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
    if (!this.topic.tenantOf || this.frameChars >= MAX_FRAME_CHARS) return;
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
      if (part < total * BUSY_PART || this.frameChars >= MAX_FRAME_CHARS) return;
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
      this.listOf(this.others, MAX_METADATA);
    }
  }

  /** What to commit. From `coversBelow` on, it has no room to say which of a tenant's items are finished. */
  checkpoint(): Checkpoint & { coversBelow: (tenantId?: string) => number } {
    const trackers = this.trackers();
    const used = trackers.reduce((sum, tracker) => sum + (this.listChars.get(tracker) ?? 0), 0);
    const room = MAX_METADATA - this.frameChars;
    // Each keeps the room that it had. With less, work that was committed as finished would count as unread again.
    const listOf = (tracker: OffsetTracker) => {
      const had = this.listChars.get(tracker) ?? 0;
      return this.listOf(tracker, used <= room ? had + (room - used) / trackers.length : (had * room) / used);
    };
    const others = listOf(this.others);
    const heldBack = new Map([...this.heldBack].map(([tenantId, own]) => [tenantId, listOf(own)]));
    this.isCommitFull = others.coversBelow < Infinity;
    const coversBelow = (tenantId = '') => (heldBack.get(tenantId) ?? others).coversBelow;
    return { ...joinCheckpoints({ others, heldBack }), coversBelow };
  }

  /** What the held-back tenants take of a commit at least. */
  private get frameChars(): number {
    return [...this.heldBack.keys()].join('').length + (FRAME_CHARS + LEAST_LIST_CHARS) * this.heldBack.size;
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
      if (reading.size > 0 && record.offset >= firstWanted) this.takeRecord(record, readerOf, taken);
    for (const tracker of reading) tracker.noteRecordRead(to - 1);
    return taken;
  }

  private takeRecord(record: ReadRecord<T>, readerOf: ReaderOf, taken: Taken<T>): void {
    const { offset, value } = record;
    const { topic } = this;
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
    const bytesEach = Math.ceil(value.length / items.length);
    items.forEach((item, index) => {
      const [position, tenantId] = [positionOf(offset, index), soleTenant ?? topic.tenantOf?.(item)];
      // A body that items share counts for each, since each will need a copy.
      const bytes = Math.max(bytesEach, topic.bytesOf?.(item) ?? 0);
      if (readerOf(offset, tenantId)?.noteRead(position, bytes, tenantId, item)) taken.jobs.push({ item, position });
    });
  }

  private holdBack(tenantId: string): void {
    const afterLastFinished = Math.max(this.afterLastFinished.get(tenantId) ?? 0, this.finishedFloor);
    const own = this.others.split(tenantId, afterLastFinished);
    this.heldBack.set(tenantId, own);
    for (const tracker of [own, this.others]) this.listOf(tracker, MAX_METADATA);
  }

  private hasSlowItem(tenantId: string): boolean {
    return [...this.slow.values()].includes(tenantId);
  }

  private restore(checkpoint: Checkpoint): OffsetTracker {
    const tracker = new OffsetTracker(checkpoint);
    this.listChars.set(tracker, checkpoint.metadata.length);
    return tracker;
  }

  private listOf(tracker: OffsetTracker, room: number) {
    const list = tracker.checkpoint(Math.max(room, LEAST_LIST_CHARS), this.isHoldingBack ? PLAIN_CHARS : room);
    this.listChars.set(tracker, list.metadata.length);
    return list;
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
