import { Injectable } from '@nestjs/common';
import { ALL_TENANTS } from '@postern/domain';
import { Lag } from '@postern/kafka';
import { ACCEPTED, ACCEPTED_MAIL, DETAILS, PUBLISH } from '@postern/messages';
import { LRUCache } from 'lru-cache';

/** The router's topics and then the projector's, since the router writes to those. */
const STAGES = [[ACCEPTED, ACCEPTED_MAIL, PUBLISH], [DETAILS]];

/** A tenant that is forgotten only starts its check again. */
const MAX_TENANTS = 10_000;

/** Times are by `performance.now()`. */
interface Progress {
  reached: number;
  check?: { startedAt: number; stage: number; isReached?: () => Promise<boolean> };
  advancing?: Promise<void>;
}

/** Knows, for each tenant, up to which moment Postgres has all that was accepted and queued. */
@Injectable()
export class ProjectionProgress {
  private readonly tenants = new LRUCache<string, Progress>({ max: MAX_TENANTS });

  constructor(private readonly lag: Lag) {}

  /** It does not wait. Each call takes the check a little further, so ask again. */
  async hasAllOlderThan(tenantId: string, ageMs: number): Promise<boolean> {
    const time = performance.now() - ageMs;
    const own = this.tenants.get(tenantId) ?? { reached: -Infinity };
    this.tenants.set(tenantId, own);
    if (own.reached < time)
      await (own.advancing ??= this.advance(tenantId, own).finally(() => (own.advancing = undefined)));
    return own.reached >= time;
  }

  private async advance(tenantId: string, own: Progress): Promise<void> {
    const check = (own.check ??= { startedAt: performance.now(), stage: 0 });
    for (const topics of STAGES.slice(check.stage)) {
      // A webhook for all tenants gets the notices of each.
      check.isReached ??= await this.lag.mark(topics, tenantId === ALL_TENANTS ? undefined : tenantId);
      if (!(await check.isReached())) return;
      check.stage++;
      check.isReached = undefined;
    }
    own.reached = check.startedAt;
    own.check = undefined;
  }
}
