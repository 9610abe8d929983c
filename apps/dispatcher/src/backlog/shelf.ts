import type { WebhookRow } from '@postern/database';
import { DAY, type Delivery, type HoldReason, MINUTE } from '@postern/domain';
import type { Job } from '@postern/kafka';
import Denque from 'denque';
import type { Surroundings } from '../lanes/surroundings';
import type { Dismissal } from './backlog';
import type { Change, Cursor, Held } from './held';

const EXPIRY_MS = 3 * DAY;
/** Pages grow while they are used up this fast, so a slow endpoint holds few rows in memory and a fast one many. */
const BRISK_MS = 500;
const [SMALLEST_PAGE, LARGEST_PAGE] = [16, 1000];
/** Reading stops while this many rows are sent and not yet recorded, as when Kafka is down. */
const MAX_UNSETTLED = 4000;
const LOW_BYTES = 2 * 1024 * 1024;
const REREAD_MS = 50;

/** One webhook's part of the backlog, and the page of it that is in memory. It does one read or review at a time. */
export class Shelf {
  /** Whether deliveries wait here that a new one should queue behind. */
  isBehind = false;
  private readonly loaded = new Denque<Held>();
  private loadedBytes = 0;
  private cursor: Cursor = { readyAt: 0, position: -1 };
  private pageSize = SMALLEST_PAGE;
  private readAt = 0;
  /** When there may next be a row to read, and when to look for rows that were released, cancelled or expired. */
  private nextAt = Infinity;
  private reviewAt = Infinity;
  private hasRows = false;
  private unsettled = 0;
  private writing = 0;
  private busy = false;

  constructor(
    private readonly webhookId: string,
    private readonly around: Surroundings,
    private readonly wake: () => void,
  ) {}

  get hasNext(): boolean {
    return !this.loaded.isEmpty();
  }

  get isEmpty(): boolean {
    return !this.hasRows && !this.busy && this.nextAt === Infinity && this.unsettled + this.writing === 0;
  }

  next(): Held | undefined {
    const held = this.loaded.shift();
    this.loadedBytes -= held?.item.body.length ?? 0;
    return held;
  }

  putBack(held: Held): void {
    this.loaded.unshift(held);
    this.loadedBytes += held.item.body.length;
  }

  inherit(): void {
    this.isBehind = this.hasRows = true;
    this.nextAt = this.reviewAt = 0;
  }

  review(): void {
    if (!this.isEmpty) this.reviewAt = 0;
  }

  put(job: Job<Delivery>, reason: HoldReason, key?: string): void {
    this.isBehind ||= reason !== 'loop_guard' && reason !== 'ordered';
    this.around.tasks.add(this.add(job, reason, key));
  }

  async remove(held: Held): Promise<void> {
    await this.write({ kind: 'remove', held });
    this.unsettled--;
    // The next of its key is ready now, or the shelf may be empty.
    if (held.key !== undefined || this.unsettled === 0) this.expect(0);
  }

  /** An ordered delivery waits for its retry here, where it holds back the rest of its key. */
  async postpone(held: Held, until: number): Promise<void> {
    await this.write({
      kind: 'postpone',
      held: { ...held, item: { ...held.item, attempt: held.item.attempt + 1 } },
      until,
    });
    this.unsettled--;
    this.expect(until);
  }

  /** Starts what is due. */
  tend(webhook: WebhookRow | undefined): void {
    if (!this.hasRows && this.nextAt === Infinity) return;
    const now = Date.now();
    const cutoff = webhook ? expiryCutoff(webhook, now) : 0;
    for (let held; (held = this.loaded.peekFront()) && held.heldAt < cutoff; this.next()) {
      this.around.tasks.add(this.dismiss(held, 'expired'));
    }
    if (this.busy) return;
    const isLow = this.loaded.length <= this.pageSize / 2 && this.loadedBytes < LOW_BYTES;
    const wantsPage = !webhook?.paused && isLow && this.unsettled < MAX_UNSETTLED;
    if (now >= this.reviewAt) this.start(this.purge(webhook, now));
    else if (now >= this.nextAt && wantsPage) this.start(this.read(now));
  }

  private async add(job: Job<Delivery>, reason: HoldReason, key?: string): Promise<void> {
    const change: Change = {
      kind: 'add',
      held: { ...job, key, heldAt: Date.now() },
      awaitsApproval: reason === 'loop_guard',
    };
    await this.write(change);
    this.hasRows = true;
    this.reviewAt = Math.min(this.reviewAt, Date.now() + MINUTE);
    this.expect(0);
    // The first of its key goes at once, and so was never held.
    if (reason !== 'ordered' || !change.isReady) await this.around.journal.held(job.item, reason);
    this.around.partition.finish(job);
  }

  private async write(change: Change): Promise<void> {
    this.writing++;
    await this.around.backlog.apply(change);
    this.writing--;
  }

  private expect(at: number): void {
    const isSooner = at < this.nextAt;
    this.nextAt = Math.min(this.nextAt, at);
    if (isSooner) this.wake();
  }

  private start(work: Promise<void>): void {
    this.busy = true;
    this.around.tasks.add(
      work.then(() => {
        this.busy = false;
        this.wake();
      }),
    );
  }

  private async read(now: number): Promise<void> {
    const factor = now - this.readAt < BRISK_MS ? 2 : 0.5;
    this.pageSize = Math.min(Math.max(Math.floor(this.pageSize * factor), SMALLEST_PAGE), LARGEST_PAGE);
    this.readAt = now;
    this.nextAt = Infinity;
    const page = await this.around.backlog.read(this.webhookId, this.cursor, this.pageSize);
    for (const held of page.rows) {
      this.loaded.push(held);
      this.loadedBytes += held.item.body.length;
    }
    this.unsettled += page.rows.length;
    this.cursor = page.cursor;
    this.hasRows = page.hasRows;
    this.isBehind &&= page.nextAt === 0;
    this.nextAt = Math.min(this.nextAt, page.nextAt && Math.max(page.nextAt, now + REREAD_MS));
  }

  /** Acts on what a person decided, and on what can no longer be sent. */
  private async purge(webhook: WebhookRow | undefined, now: number): Promise<void> {
    this.reviewAt = now + MINUTE;
    if (webhook) {
      await this.write({ kind: 'release', webhookId: this.webhookId });
      await this.dismissAll('cancelled');
      await this.dismissAll('expired', expiryCutoff(webhook, now));
    } else await this.dismissAll('webhook_deleted');
    this.nextAt = 0;
  }

  private async dismissAll(why: Dismissal, heldBefore = Number.MAX_SAFE_INTEGER): Promise<void> {
    const { backlog, partition } = this.around;
    for (let after: number | undefined = -1; after !== undefined && !partition.signal.aborted;) {
      const rows = await backlog.doomed(this.webhookId, why, this.cursor, after, heldBefore);
      this.unsettled += rows.length;
      await Promise.all(rows.map((held) => this.dismiss(held, why)));
      after = rows.at(-1)?.position;
    }
  }

  private async dismiss(held: Held, why: Dismissal): Promise<void> {
    await this.around.journal.dismissed(held.item, why);
    await this.remove(held);
  }
}

/** What was held before this time has expired. Nothing expires during a pause, and the days count anew after one. */
function expiryCutoff({ paused, resumed_at }: WebhookRow, now: number): number {
  const cutoff = now - EXPIRY_MS;
  return paused || (resumed_at?.getTime() ?? 0) > cutoff ? 0 : cutoff;
}
