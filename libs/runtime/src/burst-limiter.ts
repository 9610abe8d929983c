import { FairLimiter, SECOND } from '@postern/domain';
import { type CpuBackoff, cpuBackoff } from './cpu-backoff';
import { RecentWork } from './recent-work';
import { yieldFor } from './waiting';

/** Busy tenants may work at this many times the recent rate of all tenants, so a flood builds up over a few seconds. */
const GROWTH = 3;
/** One turn keeps the other busy tenants waiting this long at most. A caller that has waited for two seconds sleeps no more. */
const [MAX_TURN_MS, MAX_WAIT_MS] = [250, 2 * SECOND];

/**
 * Spreads out bursts of work whose cost mostly falls elsewhere, on S3 or on the next service. A backoff alone would come
 * too late for that: a whole burst has started by the time that this thread waits for a core.
 */
export class BurstLimiter {
  private readonly turns = new FairLimiter(1);
  private readonly recent: RecentWork;
  private lastAt = -Infinity;

  constructor(
    private readonly backoff: Pick<CpuBackoff, 'leftMs'> = cpuBackoff,
    private readonly now = () => performance.now(),
  ) {
    this.recent = new RecentWork(now);
  }

  /** Counts work that never waits. */
  note(tenantId: string, work: number): void {
    this.recent.note(tenantId, work);
  }

  /** Counts the work, and resolves when the tenant may go on. Only a busy tenant beside a quiet one waits. Callers may change order. */
  async wait(tenantId: string, work = 1): Promise<void> {
    if (this.recent.mustMakeWay(tenantId)) await this.waitInTurn(tenantId, work);
    else this.note(tenantId, work);
  }

  private async waitInTurn(tenantId: string, work: number): Promise<void> {
    const deadline = this.now() + MAX_WAIT_MS;
    await this.turns.run(tenantId, async () => {
      const dueInMs = this.lastAt + (work * this.recent.gapMs) / GROWTH - this.now();
      const ms = Math.min(Math.max(dueInMs, this.backoff.leftMs()), MAX_TURN_MS, deadline - this.now());
      if (this.now() < deadline) await yieldFor(ms);
      this.lastAt = this.now();
      this.note(tenantId, work);
    });
  }
}
