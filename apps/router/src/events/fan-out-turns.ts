import { FairLimiter } from '@postern/domain';
import { type CpuBackoff, cpuBackoff } from '@postern/runtime';
import { setImmediate } from 'node:timers/promises';

/** A batch makes this many of a tenant's deliveries without backing off, and without waiting for others that do. */
const QUIET_DELIVERIES = 100;

/**
 * Spreads large batches over turns of the event loop, with tenants taking turns. Making a delivery costs a third as
 * much as sending it. So on a machine that is short of cores, an equal share of them would only fill the dispatcher's
 * memory, and slow it down for all tenants. Large batches therefore back off, even where no tenant is quiet.
 */
export class FanOutTurns {
  private readonly quiet = new FairLimiter(1);
  private readonly busy = new FairLimiter(1);

  constructor(private readonly backoff: Pick<CpuBackoff, 'wait'> = cpuBackoff) {}

  /** Resolves when a batch that has made so many of the tenant's deliveries may go on. */
  next(tenantId: string, made: number): Promise<unknown> {
    if (made <= QUIET_DELIVERIES) return this.quiet.run(tenantId, () => setImmediate());
    return this.busy.run(tenantId, () => this.backoff.wait());
  }
}
