import { FairLimiter } from '@postern/domain';
import { ProcessorWatch, sleep } from '@postern/runtime';
import { setImmediate } from 'node:timers/promises';

/** Asking how long the thread has waited costs about as much as a few deliveries, so it is done this often at most. */
const WATCH_MS = 10;
/** A rest is this many times as long as the thread waited for a core beyond the time that it ran, up to a limit. */
const [REST_FACTOR, MAX_REST_MS] = [6, 100];
/** A batch makes this many of a tenant's deliveries without a rest, and without waiting for the rests of others. */
const QUIET_DELIVERIES = 100;

/**
 * Spreads large batches over turns of the event loop, with tenants taking turns. Making a delivery costs a third as
 * much as sending it. So on a machine that is short of cores, an equal share of them would only fill the dispatcher's
 * memory, and slow it down for all tenants. Large batches therefore rest while this thread waits longer than it runs.
 */
export class FanOutTurns {
  private readonly quiet = new FairLimiter(1);
  private readonly busy = new FairLimiter(1);
  private watchedAt = -Infinity;

  constructor(private readonly processor = new ProcessorWatch()) {}

  /** Resolves when a batch that has made so many of the tenant's deliveries may go on. */
  next(tenantId: string, made: number): Promise<unknown> {
    if (made <= QUIET_DELIVERIES) return this.quiet.run(tenantId, () => setImmediate());
    return this.busy.run<unknown>(tenantId, () => {
      const restMs = this.restMs(performance.now());
      return restMs >= 1 ? sleep(restMs) : setImmediate();
    });
  }

  private restMs(now: number): number {
    if (now < this.watchedAt + WATCH_MS) return 0;
    const { ranMs, waitedMs } = this.processor.take();
    const restMs = Math.min(REST_FACTOR * (waitedMs - ranMs), MAX_REST_MS);
    this.watchedAt = now + Math.max(restMs, 0);
    return restMs;
  }
}
