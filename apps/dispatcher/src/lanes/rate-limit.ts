import { SECOND } from '@postern/domain';

/** Timers fire late, so this much lost time is made up. */
const SLACK_MS = 10;

/** Spaces requests evenly, so that no second holds a burst. */
export class RateLimit {
  private lastAt = -Infinity;
  private interval = 0;

  /** Takes a turn and gives 0, or gives how long it is until the next. */
  take(perSecond: number | null, now: number): number {
    if (perSecond === null) return (this.interval = 0);
    this.interval = SECOND / perSecond;
    const due = this.lastAt + this.interval;
    if (due > now) return due - now;
    this.lastAt = now - due > SLACK_MS ? now : due;
    return 0;
  }

  isAtRest(now: number): boolean {
    return now >= this.lastAt + this.interval;
  }
}
