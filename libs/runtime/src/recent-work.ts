import { SECOND } from '@postern/domain';

/** Work counts half as much after this long. */
const HALF_LIFE_MS = SECOND;
/** A tenant is busy with more recent work than this, if that is also more than this part of all tenants' work. */
const BUSY = { work: 50, part: 1 / 40 };
/** One that passes neither of these is quiet. They are well below, so that tenants which are about equal never make way for each other. */
const QUIET = { work: 25, part: 1 / 160 };
/** A tenant is forgotten this long after its last work. */
const FORGOTTEN_MS = 10 * SECOND;

/** Counts each tenant's recent requests, messages or other pieces of work, to tell which should make way for the others. */
export class RecentWork {
  private readonly accounts = new Map<string, { work: number; lastAt: number }>();
  /** The tenants that were quiet at their last work. */
  private readonly quiet = new Set<string>();
  private total = 0;
  private agedAt: number;

  constructor(private readonly now = () => performance.now()) {
    this.agedAt = now();
  }

  /** About how far apart the recent pieces of work were, over all tenants. */
  get gapMs(): number {
    return HALF_LIFE_MS / Math.LN2 / Math.max(this.total, BUSY.work);
  }

  note(tenantId: string, work = 1): void {
    const now = this.age();
    let account = this.accounts.get(tenantId);
    if (!account) this.accounts.set(tenantId, (account = { work: 0, lastAt: now }));
    account.work += work;
    account.lastAt = now;
    this.total += work;
    if (this.isOver(QUIET, account.work)) this.quiet.delete(tenantId);
    else this.quiet.add(tenantId);
  }

  workOf(tenantId: string): number {
    this.age();
    return this.accounts.get(tenantId)?.work ?? 0;
  }

  /** It is -Infinity for a tenant that has been forgotten. */
  lastWorkAt(tenantId: string): number {
    return this.accounts.get(tenantId)?.lastAt ?? -Infinity;
  }

  /** `coming` is work that has not been noted yet. */
  isBusy(tenantId: string, coming = 0): boolean {
    return this.isOver(BUSY, (this.accounts.get(tenantId)?.work ?? 0) + coming);
  }

  /** Whether the tenant is busy while another is quiet. Where all are busy, making way would gain nothing. */
  mustMakeWay(tenantId: string, coming = 0): boolean {
    this.age();
    const quietOthers = this.quiet.size - (this.quiet.has(tenantId) ? 1 : 0);
    return quietOthers > 0 && this.isBusy(tenantId, coming);
  }

  private isOver(limit: typeof BUSY, work: number): boolean {
    return work > Math.max(limit.work, limit.part * this.total);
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
      if (now - account.lastAt < FORGOTTEN_MS) continue;
      this.accounts.delete(tenantId);
      this.quiet.delete(tenantId);
    }
    return now;
  }
}
