import { FairLimiter, SECOND } from '@postern/domain';
import { WorkRates } from '@postern/runtime';

/** A scan keeps one of Postgres's cores busy. One tenant gets one of these turns. */
const TURNS = 2;
/** A scan that takes longer goes on, but gives up its turn, so that scans which hang stop no others. */
export const TURN_MS = SECOND;
/** A tenant counts as quiet while its scans take less than this part of the time, beyond a first burst. */
const [QUIET_SHARE, BURST_MS] = [0.1, 100];
/** Beside as many scans as there are turns, a quiet tenant's scan waits this long, and takes a turn too if this many more have come. */
export const [BURST_WATCH_MS, BURST_SCANS] = [10, 3];
/** Scans stop counting once a tenant would need this long to be quiet again, so that those who become busy later are its equals. */
const MAX_WAIT_TO_BE_QUIET_MS = 10 * SECOND;

/**
 * Keeps busy tenants' scans from taking all of Postgres's processor time. A scan is a call that may read many rows, such
 * as a search. A quiet tenant's only scan needs no turn, and all others take turns. A free turn goes to the tenant
 * that has lately scanned least, so one that is just past its share does not wait for every busy one.
 */
export class ScanTurns {
  private readonly rates = new WorkRates(QUIET_SHARE, BURST_MS);
  private readonly turns = new FairLimiter(TURNS, 0, (tenantId) => this.rates.waitMs(tenantId));
  private readonly withoutTurn = new Set<string>();
  private running = 0;

  waitingOf(tenantId: string): number {
    return this.turns.waitingOf(tenantId);
  }

  run<T>(tenantId: string, scan: () => Promise<T>): Promise<T> {
    const isBusy = this.withoutTurn.has(tenantId) || this.waitingOf(tenantId) > 0 || this.rates.waitMs(tenantId) > 0;
    if (isBusy) return this.inTurn(tenantId, scan);
    this.withoutTurn.add(tenantId);
    return this.unlessInBurst(tenantId, scan).finally(() => this.withoutTurn.delete(tenantId));
  }

  /** The first scan of a burst looks like a quiet tenant's, and many tenants' first scans together would fill the cores. */
  private async unlessInBurst<T>(tenantId: string, scan: () => Promise<T>): Promise<T> {
    if (this.running >= TURNS) await new Promise((resolve) => setTimeout(resolve, BURST_WATCH_MS));
    return this.waitingOf(tenantId) >= BURST_SCANS ? this.inTurn(tenantId, scan) : this.timed(tenantId, scan);
  }

  private inTurn<T>(tenantId: string, scan: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const turn = (end: () => void) => {
        const timer = setTimeout(end, TURN_MS);
        void this.timed(tenantId, scan)
          .then(resolve, reject)
          .finally(() => {
            clearTimeout(timer);
            end();
          });
      };
      void this.turns.run(tenantId, () => new Promise<void>(turn));
    });
  }

  /** One slow scan counts only as long as a turn, so that its tenant is soon quiet again. */
  private async timed<T>(tenantId: string, scan: () => Promise<T>): Promise<T> {
    const started = performance.now();
    this.running++;
    try {
      return await scan();
    } finally {
      this.running--;
      const ms = Math.min(performance.now() - started, TURN_MS);
      if (this.rates.waitMs(tenantId) < MAX_WAIT_TO_BE_QUIET_MS) this.rates.spend(tenantId, ms);
    }
  }
}
