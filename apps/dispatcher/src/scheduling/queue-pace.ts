import { SECOND } from '@postern/domain';

/** An endpoint that takes this many a second empties a queue nearly as soon as moving it to the backlog would. */
const FAST_PER_SECOND = 2000;

/** Tells for how long a queue has neither been empty nor moved fast. Times are in milliseconds, on any steady clock. */
export class QueuePace {
  private starts = 0;
  private keptUpAt: number;

  constructor(private checkedAt: number) {
    this.keptUpAt = checkedAt;
  }

  noteStart(): void {
    this.starts++;
  }

  /** Call it regularly. */
  slowForMs(now: number, isEmpty: boolean): number {
    if (isEmpty || this.starts * SECOND > FAST_PER_SECOND * (now - this.checkedAt)) this.keptUpAt = now;
    this.starts = 0;
    this.checkedAt = now;
    return now - this.keptUpAt;
  }
}
