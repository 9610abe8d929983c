import { SECOND } from '@postern/domain';

/** Each recent event makes the wait this much longer, so a quiet system shows its events at once. */
const WAIT_PER_EVENT_MS = 2;
const MAX_WAIT_MS = 1000;
/** An event counts as recent for about this long. */
const MEMORY_MS = SECOND / 2;

/** How fast events reach this projector, over all its partitions. That decides how long it gathers before a write. */
export class EventRate {
  private recent = 0;
  private at = 0;

  note(events: number): void {
    this.recent = this.decayed() + events;
    this.at = performance.now();
  }

  get waitMs(): number {
    return Math.min(this.decayed() * WAIT_PER_EVENT_MS, MAX_WAIT_MS);
  }

  private decayed(): number {
    return this.recent * Math.exp((this.at - performance.now()) / MEMORY_MS);
  }
}
