import { FairLimiter } from '@postern/domain';
import { RecentWork } from './recent-work';
import { type Rests, rests as threadRests } from './rests';

/** Busy tenants may start work at this many times the recent rate, so a burst is spread out, and a flood builds up over a few seconds. */
const GROWTH = 3;

/**
 * Paces work that mostly happens elsewhere, such as in S3. A rest alone would come too late for that: a whole burst has
 * started by the time that this thread waits for a core.
 */
export class Pacer {
  private readonly turns = new FairLimiter(1);

  constructor(
    private readonly recent = new RecentWork(),
    private readonly rests: Pick<Rests, 'pause'> = threadRests,
  ) {}

  /** Resolves when the tenant may start one more piece of work. Only a busy tenant beside a quiet one waits. */
  async next(tenantId: string): Promise<void> {
    const { recent } = this;
    if (recent.mustMakeWay(tenantId)) await this.turns.run(tenantId, () => this.rests.pause(recent.gapMs / GROWTH));
    recent.note(tenantId);
  }
}
