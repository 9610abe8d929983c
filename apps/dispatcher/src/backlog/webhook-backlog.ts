import type { BacklogCursor, BacklogEntry, BacklogWrite, DropReason, WebhookRow } from '@postern/database';
import { type Delivery, type HoldReason, MINUTE, SECOND } from '@postern/domain';
import type { OwnedPartition } from '@postern/kafka';
import type { Tasks } from '@postern/runtime';
import type { KafkaDelivery } from '../scheduling/kafka-delivery';
import { type MemoryAccount, SMALL_BYTES } from '../scheduling/memory-limit';
import type { DeliveryRecorder } from '../sending/delivery-recorder';
import { BacklogDelivery } from './backlog-delivery';
import { type Due, earlier, isDue } from './due';
import { expiryCutoff } from './expiry';
import { LoadedRows } from './loaded-rows';
import { PageSize } from './page-size';
import type { PartitionBacklog } from './partition-backlog';
import { Successors } from './successors';

/** Reading stops while this many rows are read and not yet completed, as when Kafka is down. */
const MAX_UNCOMPLETED = 4000;
const READ_MORE_BELOW_BYTES = 2 * 1024 * 1024;
const MIN_READ_GAP_MS = 50;
/** A page of which nothing was completed for this long is given up, if other webhooks wait for memory. */
const UNUSED_PAGE_MS = 5 * SECOND;
const START: BacklogCursor = { readyAt: 0, position: -1 };

/** One webhook's rows in the backlog, and the page of them that is in memory. It does one read or review at a time. */
export class WebhookBacklog {
  /** Whether deliveries wait here that a new one must queue behind. */
  mustQueue = false;
  private readonly loaded: LoadedRows;
  private readonly successors: Successors;
  private readonly pageSize: PageSize;
  /** False while each ordering key is known to have one row at most. */
  private mayHaveSuccessors = false;
  private cursor = START;
  /** When a page was last read, or a row removed. */
  private lastUsedAt = 0;
  /** It starts nothing more, so that it can give up its page once what is under way has ended. */
  private isUnloading = false;
  private nextRead: Due = 'never';
  /** A review looks for rows that were released or cancelled, or have expired. */
  private nextReview: Due = 'never';
  private isBusy = false;
  private hasRows = false;
  /** The rows that were read, and are not yet deleted or postponed. */
  private uncompleted = 0;
  private pendingWrites = 0;

  /** It calls `wake` when there may be something new to send or to read. */
  constructor(
    private readonly webhookId: string,
    private readonly partitionBacklog: PartitionBacklog,
    private readonly partition: OwnedPartition<Delivery>,
    private readonly recorder: DeliveryRecorder,
    private readonly tasks: Tasks,
    /** For the rows that are loaded, or being read. */
    readonly memory: MemoryAccount,
    private readonly wake: () => void,
  ) {
    this.loaded = new LoadedRows(memory);
    this.successors = new Successors(memory);
    this.pageSize = new PageSize(memory);
  }

  get isEmpty(): boolean {
    return !this.hasRows && !this.isBusy && this.nextRead === 'never' && this.uncompleted + this.pendingWrites === 0;
  }

  peek(): BacklogDelivery | undefined {
    return this.isUnloading ? undefined : this.loaded.peek();
  }

  /** False while too many sent rows are still in the table. A webhook with none under way may always send one. */
  mayStart(): boolean {
    return this.uncompleted === this.loaded.length || this.recorder.sentRows.hasRoom(this.wake);
  }

  shift(): void {
    this.loaded.shift();
  }

  unshift(delivery: BacklogDelivery): void {
    this.loaded.unshift(delivery);
  }

  /** For a webhook that has rows from before this process owned the partition. */
  recover(): void {
    this.mustQueue = this.hasRows = this.mayHaveSuccessors = true;
    this.pageSize.noteUnknownRows();
    this.nextRead = this.nextReview = 'now';
    this.wake();
  }

  requestReview(): void {
    if (!this.isEmpty) this.nextReview = 'now';
  }

  /** Whether a delivery that Kafka has just brought was read from here already. */
  hasRead(delivery: KafkaDelivery): boolean {
    return this.partitionBacklog.uncommittedRows.take(delivery);
  }

  /** Moves a delivery from Kafka to here. Its offset is finished once its row and its log record are durable. */
  hold(delivery: KafkaDelivery, reason: HoldReason): void {
    this.mustQueue ||= reason !== 'loop_guard' && reason !== 'ordered';
    this.tasks.add(this.insert(delivery, reason));
  }

  /** Loads the next row of the key, if that was read ahead, and says whether it was. */
  loadSuccessor(delivery: BacklogDelivery): boolean {
    const next = this.successors.takeAfter(delivery);
    if (!next) return false;
    this.loaded.endTurn(delivery);
    this.load(next);
    return true;
  }

  async remove(entry: BacklogDelivery): Promise<void> {
    // After a success the successor is gone already. After any other end, it waits until the row is deleted.
    const next = this.successors.takeAfter(entry);
    await this.end({ kind: 'remove', entry }, entry, next);
    this.lastUsedAt = Date.now();
    if (next) this.wake();
    // The next of its key is ready now, or there may be no rows left.
    else if (entry.holdsBackKey || this.uncompleted === 0) this.scheduleRead('now');
  }

  /** An ordered delivery waits for its retry here, where it holds back the rest of its key. Any other leaves. */
  async retryAt(delivery: BacklogDelivery, dueAt: number, failedAt: number): Promise<void> {
    const { item, position, key, heldAt } = delivery;
    if (key === undefined) return this.recorder.moveToRetryTier(delivery, dueAt, failedAt);
    const entry = { item: { ...item, attempt: item.attempt + 1 }, position, key, heldAt };
    this.successors.dropAfter(delivery);
    await this.end({ kind: 'postpone', entry, until: dueAt }, delivery);
    this.scheduleRead(dueAt);
  }

  /** Drops loaded rows that have expired, and starts a review or a read if one is due. */
  startDueWork(webhook: WebhookRow | undefined): void {
    if (!this.hasRows && this.nextRead === 'never') return;
    const now = Date.now();
    const cutoff = webhook && expiryCutoff(webhook, now);
    for (let first; cutoff !== undefined && (first = this.peek()) && first.heldAt < cutoff;) {
      this.shift();
      this.tasks.add(this.recorder.drop(first, 'expired'));
    }
    if (this.isBusy) return;
    const isPageUnused =
      this.loaded.bytes + this.successors.bytes > SMALL_BYTES && now - this.lastUsedAt > UNUSED_PAGE_MS;
    this.isUnloading = isPageUnused && this.memory.isWantedByOthers;
    if (this.isUnloading && this.uncompleted === this.loaded.length && this.pendingWrites === 0) this.unload(now);
    const isLow = this.loaded.length <= this.pageSize.rows / 2 && this.loaded.bytes < READ_MORE_BELOW_BYTES;
    const wantsPage = !webhook?.paused && !this.isUnloading && isLow && this.uncompleted < MAX_UNCOMPLETED;
    if (isDue(this.nextReview, now)) this.tasks.add(this.whileBusy(() => this.review(webhook, now)));
    else if (isDue(this.nextRead, now) && wantsPage) this.readIfRoom(now);
  }

  private readIfRoom(now: number): void {
    const bytes = this.pageSize.planRead(now);
    if (bytes === undefined) return;
    this.memory.add(bytes);
    this.tasks.add(this.whileBusy(() => this.read(now, bytes).finally(() => this.memory.add(-bytes))));
  }

  private load(entry: BacklogEntry): void {
    this.loaded.add(this.deliveryOf(entry));
  }

  private deliveryOf(entry: BacklogEntry): BacklogDelivery {
    this.uncompleted++;
    this.partitionBacklog.uncommittedRows.noteRead(entry);
    return new BacklogDelivery(entry, this.partition, this);
  }

  private async end(write: BacklogWrite, delivery: BacklogDelivery, next?: BacklogEntry): Promise<void> {
    await this.write(write);
    this.successors.noteEnded(delivery);
    this.uncompleted--;
    this.loaded.endTurn(delivery);
    if (next) this.load(next);
  }

  /** With nothing under way, every row in the table is unsent, so reading can start again as a new owner's does. */
  private unload(now: number): void {
    this.loaded.clear();
    this.successors.clear();
    this.isUnloading = false;
    this.uncompleted = 0;
    this.cursor = START;
    this.mustQueue = this.hasRows = true;
    this.nextRead = now + SECOND;
  }

  private async insert(delivery: KafkaDelivery, reason: HoldReason): Promise<void> {
    const { item, position, key } = delivery;
    const entry = { item, position, key, heldAt: Date.now() };
    const write: BacklogWrite = { kind: 'add', entry, awaitsApproval: reason === 'loop_guard' };
    this.pageSize.noteAdded(entry);
    await this.write(write);
    this.hasRows = true;
    this.mayHaveSuccessors ||= key !== undefined && !write.isFirstOfKey;
    this.nextReview = earlier(this.nextReview, Date.now() + MINUTE);
    this.scheduleRead('now');
    // The first of its key goes at once, and so was never held.
    if (reason !== 'ordered' || !write.isFirstOfKey) await this.recorder.held(item, reason);
    delivery.complete();
  }

  private async write(write: BacklogWrite): Promise<void> {
    this.pendingWrites++;
    await this.partitionBacklog.write(write);
    this.pendingWrites--;
  }

  private scheduleRead(due: Due): void {
    if (earlier(this.nextRead, due) === this.nextRead) return;
    this.nextRead = due;
    this.wake();
  }

  private async whileBusy(work: () => Promise<void>): Promise<void> {
    this.isBusy = true;
    await work();
    this.isBusy = false;
    this.wake();
  }

  private expectsRows(): boolean {
    return this.nextRead !== 'never';
  }

  private async read(now: number, maxBytes: number): Promise<void> {
    this.nextRead = 'never';
    this.successors.forgetEnded();
    const page = await this.partitionBacklog.read(this.webhookId, this.cursor, this.pageSize.rows, maxBytes);
    const { cursor, hasRows, next } = page;
    const entries = page.entries.filter((entry) => !this.successors.wasReadAhead(entry));
    if (this.mayHaveSuccessors) await this.readSuccessors(entries);
    for (const entry of entries) this.load(entry);
    this.pageSize.noteRead(entries);
    if (!hasRows && this.pendingWrites === 0 && !this.expectsRows()) {
      this.pageSize.noteNoRows();
      this.mayHaveSuccessors = false;
    }
    this.cursor = cursor;
    if (entries.length > 0) this.lastUsedAt = Date.now();
    this.hasRows = hasRows;
    this.mustQueue &&= next === 'now';
    this.nextRead = earlier(this.nextRead, typeof next === 'number' ? Math.max(next, now + MIN_READ_GAP_MS) : next);
  }

  /** Fills the rest of the page, in equal parts for its keys. */
  private async readSuccessors(page: BacklogEntry[]): Promise<void> {
    const { rows, bytes } = this.successors.room;
    const keys = page.flatMap(({ key }) => key ?? []);
    const each = Math.floor(Math.min(this.pageSize.rows - page.length, rows) / keys.length);
    if (keys.length === 0 || each === 0 || !this.memory.fits(bytes)) return;
    const byKey = await this.partitionBacklog.readSuccessors(this.webhookId, keys, each, bytes);
    for (const entry of page) if (entry.key !== undefined) this.successors.add(entry, byKey.get(entry.key) ?? []);
  }

  private async review(webhook: WebhookRow | undefined, now: number): Promise<void> {
    this.successors.dropWaiting();
    this.nextReview = now + MINUTE;
    if (webhook) {
      await this.write({ kind: 'approve', webhookId: this.webhookId });
      await this.dropAll('cancelled');
      const cutoff = expiryCutoff(webhook, now);
      if (cutoff !== undefined) await this.dropAll('expired', cutoff);
    } else await this.dropAll('webhook_deleted');
    this.nextRead = 'now';
  }

  private async dropAll(reason: DropReason, heldBefore?: number): Promise<void> {
    const { partitionBacklog, recorder, partition } = this;
    for (let after: BacklogEntry | undefined; !partition.signal.aborted;) {
      const found = await partitionBacklog.findUnsendable(this.webhookId, this.cursor, { reason, after, heldBefore });
      if (found.length === 0) return;
      const entries = found.filter((entry) => !this.successors.wasReadAhead(entry));
      await Promise.all(entries.map((entry) => recorder.drop(this.deliveryOf(entry), reason)));
      after = found.at(-1);
    }
  }
}
