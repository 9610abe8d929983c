import { SECOND } from '@postern/domain';

/** An endpoint that takes this many a second empties a queue nearly as soon as moving it to the backlog would. */
const FAST_PER_SECOND = 2000;

/** Tells for how long a queue has neither kept up nor moved fast. Times are in milliseconds, on any steady clock. */
export class QueuePace {
  private starts = 0;
  private keptUpAt: number;

  constructor(private checkedAt: number) {
    this.keptUpAt = checkedAt;
  }

  noteStart(): void {
    this.starts++;
  }

  /** Call it regularly. `wouldKeepUp` says that the queue is empty, or is not the endpoint's doing. */
  slowForMs(now: number, wouldKeepUp: boolean): number {
    if (wouldKeepUp || this.starts * SECOND > FAST_PER_SECOND * (now - this.checkedAt)) this.keptUpAt = now;
    this.starts = 0;
    this.checkedAt = now;
    return now - this.keptUpAt;
  }
}
