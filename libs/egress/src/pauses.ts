const TICK_MS = 100;
/** A busy process is often a little late. Only a longer delay counts as standing still. */
const NOTICED_MS = 250;

/** Adds up the time for which this process stood still, frozen or starved, while requests were in flight. */
export class Pauses {
  private totalMs = 0;
  private seenAt = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly hasRequests: () => boolean) {}

  /** For a request that starts. Gives the total so far. */
  watch(): number {
    if (!this.timer) {
      this.seenAt = performance.now();
      this.timer = setInterval(() => (this.hasRequests() ? this.look() : this.stop()), TICK_MS).unref();
    }
    return this.totalMs;
  }

  /** Gives the total, with a pause that has only just ended. */
  look(): number {
    const now = performance.now();
    const late = now - this.seenAt - TICK_MS;
    this.seenAt = now;
    if (late > NOTICED_MS) this.totalMs += late;
    return this.totalMs;
  }

  stop(): void {
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
