import { Injectable } from '@nestjs/common';
import type { AuditedCall } from '@postern/api';
import { DAY, OverQuota, SECOND } from '@postern/domain';
import { Settings, WorkRates } from '@postern/runtime';

class TooManyChanges extends OverQuota {
  constructor(perDay: number, retryAfterSeconds: number) {
    super(
      `This tenant is over its limit of ${perDay} changes a day. Send it again in ${retryAfterSeconds} s, or ask the operator to raise POSTERN_MAX_CHANGES_PER_DAY.`,
      retryAfterSeconds,
    );
  }
}

/**
 * Revoking and erasing must always work, and a deletion succeeds only once for each thing that the tenant has stored.
 * Portal tokens are counted apart, so that they cannot use up what the tenant's keys may do.
 */
function counterOf({ caller, action }: AuditedCall): string | undefined {
  if (caller.isOperator || action.endsWith('.delete')) return undefined;
  return caller.portal ? `${caller.tenantId} portal` : caller.tenantId;
}

/** Bounds what one tenant adds to the audit trail. It refuses the call, since dropping an entry would hide who did what. */
@Injectable()
export class ChangeLimit {
  private readonly perDay: number;
  private readonly rates: WorkRates;

  constructor(settings: Settings) {
    this.perDay = settings.values.max_changes_per_day;
    // A call passes while nothing is owed, so one more than the burst passes at once.
    this.rates = new WorkRates(this.perDay / DAY, this.perDay - 1);
  }

  /** Throws if the call must wait. */
  check(call: AuditedCall): void {
    const counter = counterOf(call);
    const waitMs = counter ? this.rates.waitMs(counter) : 0;
    if (waitMs > 0) throw new TooManyChanges(this.perDay, Math.ceil(waitMs / SECOND));
  }

  /** Call it for each entry that stays. */
  count(call: AuditedCall): void {
    const counter = counterOf(call);
    if (counter) this.rates.spend(counter, 1);
  }
}
