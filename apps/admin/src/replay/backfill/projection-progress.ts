import { Injectable } from '@nestjs/common';
import { Lag } from '@postern/kafka';
import { ACCEPTED, ACCEPTED_MAIL, DETAILS, PUBLISH } from '@postern/messages';

/** The router's topics and then the projector's, since the router writes to those. */
const STAGES = [[ACCEPTED, ACCEPTED_MAIL, PUBLISH], [DETAILS]];

/** Knows up to which moment Postgres has all that was accepted and queued. Times are by `performance.now()`. */
@Injectable()
export class ProjectionProgress {
  private reached = -Infinity;
  private check?: { startedAt: number; stage: number; isReached?: () => Promise<boolean> };
  private advancing?: Promise<void>;

  constructor(private readonly lag: Lag) {}

  /** It does not wait. Each call takes the check a little further, so ask again. */
  async hasAllOlderThan(ageMs: number): Promise<boolean> {
    const time = performance.now() - ageMs;
    if (this.reached < time) await (this.advancing ??= this.advance().finally(() => (this.advancing = undefined)));
    return this.reached >= time;
  }

  private async advance(): Promise<void> {
    const check = (this.check ??= { startedAt: performance.now(), stage: 0 });
    for (const topics of STAGES.slice(check.stage)) {
      check.isReached ??= await this.lag.mark(topics);
      if (!(await check.isReached())) return;
      check.stage++;
      check.isReached = undefined;
    }
    this.reached = check.startedAt;
    this.check = undefined;
  }
}
