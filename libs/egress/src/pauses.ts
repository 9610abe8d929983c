const TICK_MS = 100;
/** A busy process is often a little late. Only a longer delay counts as standing still. */
const NOTICED_MS = 250;

/** Adds up the time for which this process stood still, frozen or starved. */
export class Pauses {
  totalMs = 0;
  private seenAt = performance.now();
  private readonly timer = setInterval(() => this.look(), TICK_MS).unref();

  /** Gives the total, with a pause that has only just ended. */
  look(): number {
    const now = performance.now();
    const late = now - this.seenAt - TICK_MS;
    this.seenAt = now;
    if (late > NOTICED_MS) this.totalMs += late;
    return this.totalMs;
  }

  close(): void {
    clearInterval(this.timer);
  }
}
