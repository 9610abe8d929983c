import { SECOND } from '@postern/domain';

/** Work counts half as much after this long. */
const HALF_LIFE_MS = SECOND;
/** A tenant is busy with more recent work than this, if that is also more than this part of all tenants' work. It stays busy down to half of that. */
const [BUSY_WORK, BUSY_PART] = [50, 1 / 40];
/** A quiet tenant counts as present for this long after its work. */
const PRESENT_MS = 10 * SECOND;

interface Account {
  work: number;
  lastAt: number;
  /** Whether the tenant was quiet at its last work. */
  wasQuiet: boolean;
}

/** Counts each tenant's recent requests, messages or other pieces of work, to tell which should make way for the others. */
export class RecentWork {
  private readonly accounts = new Map<string, Account>();
  private total = 0;
  /** The number of accounts with `wasQuiet`. */
  private quietTenants = 0;
  private agedAt: number;

  constructor(private readonly now = () => performance.now()) {
    this.agedAt = now();
  }

  /** About how far apart the recent pieces of work were, over all tenants. */
  get gapMs(): number {
    return HALF_LIFE_MS / Math.LN2 / Math.max(this.total, BUSY_WORK);
  }

  note(tenantId: string, work = 1): void {
    const now = this.age();
    let account = this.accounts.get(tenantId);
    if (!account) {
      this.accounts.set(tenantId, (account = { work: 0, lastAt: now, wasQuiet: true }));
      this.quietTenants++;
    }
    account.work += work;
    account.lastAt = now;
    this.total += work;
    const isQuiet = this.isQuiet(account);
    this.quietTenants += Number(isQuiet) - Number(account.wasQuiet);
    account.wasQuiet = isQuiet;
  }

  /** As of the tenant's last work. */
  isBusy(tenantId: string): boolean {
    return this.accounts.get(tenantId)?.wasQuiet === false;
  }

  /** Whether the tenant is busy while another is quiet. Where all are busy, making way would gain nothing. */
  mustMakeWay(tenantId: string): boolean {
    this.age();
    const account = this.accounts.get(tenantId);
    return this.quietTenants > 0 && account?.wasQuiet === false && !this.isQuiet(account);
  }

  private isQuiet({ work, wasQuiet }: Account): boolean {
    return work <= Math.max(BUSY_WORK, BUSY_PART * this.total) / (wasQuiet ? 1 : 2);
  }

  /** Goes through the accounts once a second at most, and gives the time. */
  private age(): number {
    const now = this.now();
    if (now - this.agedAt < HALF_LIFE_MS) return now;
    const factor = 0.5 ** ((now - this.agedAt) / HALF_LIFE_MS);
    this.agedAt = now;
    this.total *= factor;
    for (const [tenantId, account] of this.accounts) {
      account.work *= factor;
      if (now - account.lastAt < PRESENT_MS) continue;
      this.accounts.delete(tenantId);
      this.quietTenants -= Number(account.wasQuiet);
    }
    return now;
  }
}
