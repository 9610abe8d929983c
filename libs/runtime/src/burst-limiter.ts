import { FairLimiter, SECOND } from '@postern/domain';
import { type CpuBackoff, cpuBackoff } from './cpu-backoff';
import { ProcessorWatch } from './processor-watch';
import { RecentWork } from './recent-work';
import { yieldFor } from './waiting';

/** Busy tenants may work at this many times the recent rate of all tenants, so a flood builds up over a few seconds. */
const GROWTH = 3;
/** Turns are also this many times as far apart as the thread has waited for a core since the last one. */
const WAIT_FACTOR = 3;
/** That rule asks this much for each piece of work at most, since it may be others who keep the cores busy. */
const MAX_MS_PER_WORK = 1;
/** One turn keeps the other busy tenants waiting this long at most. A caller that has waited for two seconds sleeps no more. */
const [MAX_TURN_MS, MAX_WAIT_MS] = [250, 2 * SECOND];

/**
 * Spreads out bursts of work whose cost mostly falls elsewhere, on S3 or on the next service. A backoff alone would come
 * too late for that: a whole burst has started by the time that this thread waits for a core.
 */
export class BurstLimiter {
  /** The tenant whose last turn is longest ago goes first, so one that seldom sends much does not wait for a whole round. */
  private readonly turns = new FairLimiter(1, 0, (tenantId) => this.pastTurns.lastWorkAt(tenantId));
  private readonly pastTurns: RecentWork;
  private readonly recent: RecentWork;
  private lastAt = -Infinity;

  constructor(
    private readonly backoff: Pick<CpuBackoff, 'leftMs'> = cpuBackoff,
    private readonly now = () => performance.now(),
    private readonly processor: Pick<ProcessorWatch, 'take'> = new ProcessorWatch(),
  ) {
    this.recent = new RecentWork(now);
    this.pastTurns = new RecentWork(now);
  }

  /** Counts work that never waits. */
  note(tenantId: string, work: number): void {
    this.recent.note(tenantId, work);
  }

  /**
   * Counts the work, and resolves when the tenant may go on. Only a busy tenant beside a quiet one waits. Callers may
   * change order. `upFront` is the part of the work that can make the tenant busy for this call, and not just for its next.
   */
  async wait(tenantId: string, work = 1, upFront = 0): Promise<void> {
    if (this.recent.mustMakeWay(tenantId, upFront)) await this.waitInTurn(tenantId, work);
    else this.note(tenantId, work);
  }

  private async waitInTurn(tenantId: string, work: number): Promise<void> {
    const deadline = this.now() + MAX_WAIT_MS;
    await this.turns.run(tenantId, async () => {
      const dueInMs = this.lastAt + this.spacingMs(work) - this.now();
      const ms = Math.min(Math.max(dueInMs, this.backoff.leftMs()), MAX_TURN_MS, deadline - this.now());
      if (this.now() < deadline) await yieldFor(ms);
      this.lastAt = this.now();
      this.pastTurns.note(tenantId);
      this.note(tenantId, work);
    });
  }

  private spacingMs(work: number): number {
    // A single piece of work could be delayed by less than a timer can, so it is spared the reading.
    const waitedMs = work > 1 ? this.processor.take().waitedMs : 0;
    return Math.max((work * this.recent.gapMs) / GROWTH, Math.min(WAIT_FACTOR * waitedMs, work * MAX_MS_PER_WORK));
  }
}
