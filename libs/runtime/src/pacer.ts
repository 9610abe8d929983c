import { FairLimiter } from '@postern/domain';
import { RecentWork } from './recent-work';
import { type Rests, rests as threadRests } from './rests';

/** Busy tenants may start work at this many times the recent rate, so a burst is spread out, and a flood builds up over a few seconds. */
const GROWTH = 3;

/**
 * Paces work whose cost mostly falls elsewhere, on S3 or on the next service. A rest alone would come too late for that: a
 * whole burst has started by the time that this thread waits for a core.
 */
export class Pacer {
  private readonly turns = new FairLimiter(1);
  private lastAt = -Infinity;

  constructor(
    private readonly recent = new RecentWork(),
    private readonly rests: Pick<Rests, 'pause'> = threadRests,
    private readonly now = () => performance.now(),
  ) {}

  /** For work that starts at once. */
  note(tenantId: string, work: number): void {
    this.recent.note(tenantId, work);
  }

  /** Resolves when the tenant may start so many pieces of work. Only a busy tenant beside a quiet one waits. */
  async next(tenantId: string, work = 1): Promise<void> {
    if (!this.recent.mustMakeWay(tenantId)) return this.recent.note(tenantId, work);
    await this.turns.run(tenantId, async () => {
      await this.rests.pause(this.lastAt + (work * this.recent.gapMs) / GROWTH - this.now());
      this.lastAt = this.now();
      this.recent.note(tenantId, work);
    });
  }
}
