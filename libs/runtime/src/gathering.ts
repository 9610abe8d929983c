/** Under a steady flow, writes start this far apart. An item then waits half as long on average. */
const INTERVAL_MS = 10;
/** The flow counts as steady if an item joined the batch this shortly before the end of its wait. */
const LATE_MS = 3;
/** After this many waits in a row that gained nothing, batches do not wait for a while. */
const MAX_WASTED = 5;
const PAUSE_MS = 250;

/** A batch of this size has spread the cost of its write thinly enough, and waits no longer. */
export const ENOUGH_ITEMS = 64;

/**
 * Decides how long a batch waits where callers wait for it. A write costs far more than an item, so a steady flow is
 * gathered. But a few callers who each await an answer before they send again would only be slowed down: their items
 * all come early in the wait, which is how they are recognised. Times are in milliseconds, on any steady clock.
 */
export class Gathering {
  private lastWriteAt = -Infinity;
  private pausedUntil = -Infinity;
  private wasted = 0;

  waitMs(now: number): number {
    return now < this.pausedUntil ? 0 : this.lastWriteAt + INTERVAL_MS - now;
  }

  /** For a batch that has waited to the end. */
  noteWait(size: number, lastItemAt: number, now: number): void {
    this.wasted = size > 1 && now - lastItemAt < LATE_MS ? 0 : this.wasted + 1;
    if (this.wasted >= MAX_WASTED) this.pausedUntil = now + PAUSE_MS;
  }

  noteWrite(now: number): void {
    this.lastWriteAt = now;
  }
}
