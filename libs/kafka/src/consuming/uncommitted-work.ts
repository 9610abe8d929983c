import { Unavailable } from '@postern/domain';
import { TenantOrder } from './tenant-order';

/**
 * The most deliveries that one service of one process has passed on or sent, and not yet committed. Losing Kafka
 * repeats those. Beyond it go only the requests that are in flight, and one event that alone has more webhooks.
 */
export const MAX_UNCOMMITTED = 3500;
/** Work of up to this many deliveries is small. Larger work leaves room for it, so a quiet tenant does not queue. */
export const SMALL = 100;
const HEADROOM = 2 * SMALL;
/** How many deliveries of small work may go ahead of one that waits, which so gets its turn in the end. */
const MAX_AHEAD = 5 * SMALL;
/** Work starts in pieces of this size at most, so that some is being written while some is being committed. */
export const MAX_RESERVATION = (MAX_UNCOMMITTED - HEADROOM) / 4;
/** With this much finished, a commit does not wait for its timer. Each commit costs the broker an fsync. */
const COMMIT_AT = 1500;

/** What one event's deliveries count as. One that has more goes alone, and still leaves room for small work. */
export const weightOf = (deliveries: number): number => Math.min(deliveries, MAX_UNCOMMITTED - HEADROOM);

/** Ends the counting of work under way. Finish its jobs first, so that they count on until they are committed. */
export type Release = () => void;

interface Waiter {
  count: number;
  /** For one tenant's work that is not small. */
  rank?: number;
  /** The deliveries that have gone ahead of it. */
  ahead: number;
  signal: AbortSignal;
  mayStart: () => boolean;
  resolve: (release: Release) => void;
  reject: (error: Error) => void;
}

/** Counts, over all of a consumer's partitions, the deliveries that would be repeated if no commit succeeded again. */
export class UncommittedWork {
  private underWay = 0;
  private finished = 0;
  /** The finished deliveries that the last commit had no room to list. Only finishing older work frees them. */
  private unlisted = 0;
  private finishedSinceCommit = 0;
  private waiting: Waiter[] = [];
  private readonly order = new TenantOrder(2 * MAX_RESERVATION);
  commitSoon: () => void = () => undefined;

  /**
   * An item that a commit has no room to list starts only below half of the limit, because it counts until older items
   * finish. The other half is kept so that those older items can always start.
   */
  get isHalfFull(): boolean {
    return this.underWay + this.finished >= MAX_UNCOMMITTED / 2;
  }

  get hasWaiters(): boolean {
    return this.waiting.length > 0;
  }

  /** Where there is no room, it asks for the commit that makes some. */
  hasRoom(count = 1): boolean {
    const used = this.underWay + this.finished;
    if (used + count <= MAX_UNCOMMITTED || used === this.unlisted) return true;
    if (this.finishedSinceCommit > 0) this.commitSoon();
    return false;
  }

  /** Counts work that is under way already. */
  track(count: number): Release {
    this.underWay += count;
    return () => {
      this.underWay -= count;
      this.admit();
    };
  }

  /**
   * Waits for room, with tenants taking turns, and counts the work. Rejects once the signal has aborted. Work that
   * several quiet tenants share has no `tenantId`.
   */
  reserve(count: number, signal: AbortSignal, mayStart: () => boolean, tenantId?: string): Promise<Release> {
    return new Promise((resolve, reject) => {
      const rank = count > SMALL && tenantId !== undefined ? this.order.rankOf(tenantId, count) : undefined;
      const place = count > SMALL ? this.placeOf(rank) : this.waiting.length;
      this.waiting.splice(place, 0, { count, rank, ahead: 0, signal, mayStart, resolve, reject });
      this.admit();
    });
  }

  noteFinished(count: number): void {
    this.finished += count;
    this.finishedSinceCommit += count;
    if (this.finishedSinceCommit >= COMMIT_AT) this.commitSoon();
  }

  noteCommitStarted(): void {
    this.finishedSinceCommit = 0;
  }

  /** Takes off what was committed or given up, and notes by how much the unlisted part has changed. */
  noteSettled(count: number, unlistedChange: number): void {
    this.finished -= count;
    this.unlisted += unlistedChange;
    this.admit();
  }

  /** Turns away those that wait for a partition which is ending. */
  dismissAborted(): void {
    for (const { signal, reject } of this.waiting) if (signal.aborted) reject(partitionGivenUp());
    this.waiting = this.waiting.filter(({ signal }) => !signal.aborted);
    this.admit();
  }

  /** Shared work has no rank. It has every second turn, so the quiet tenants' wait does not grow with the number of busy ones. */
  private placeOf(rank?: number): number {
    if (rank === undefined)
      return this.waiting.findLastIndex((waiter) => waiter.rank === undefined && waiter.count > SMALL) + 2;
    const place = this.waiting.findIndex((waiter) => waiter.rank !== undefined && waiter.rank > rank);
    return place < 0 ? this.waiting.length : place;
  }

  /** Work leaves as much room as it takes, up to `HEADROOM`, so there is always some for work that is smaller. */
  private admit(): void {
    let first: Waiter | undefined;
    for (let index = 0, waiter; (waiter = this.waiting[index]);) {
      const { count } = waiter;
      const needs = count + Math.min(count, HEADROOM);
      if (waiter.signal.aborted) waiter.reject(partitionGivenUp());
      else if (!waiter.mayStart() || (first && (count > SMALL || first.ahead + needs > MAX_AHEAD))) {
        index++;
        continue;
      } else if (this.hasRoom(needs)) {
        if (first) first.ahead += count;
        if (waiter.rank !== undefined) this.order.noteStart(waiter.rank, count, this.waiting.length);
        waiter.resolve(this.track(count));
      } else if (count > 1) {
        first ??= waiter;
        index++;
        continue;
      } else return;
      this.waiting.splice(index, 1);
    }
  }
}

const partitionGivenUp = () => new Unavailable('Kafka', 'the partition is being given up');
