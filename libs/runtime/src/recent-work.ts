import { SECOND } from '@postern/domain';

/** Work counts half as much after this long. */
const HALF_LIFE_MS = SECOND;
/** A tenant is busy with more recent work than this, if that is also more than this part of all tenants' work. */
const [BUSY_WORK, BUSY_PART] = [50, 1 / 40];
/** A quiet tenant counts as present for this long after its work. */
const PRESENT_MS = 10 * SECOND;

/** Counts each tenant's recent requests, messages or other pieces of work, to tell which should make way for the others. */
export class RecentWork {
  private readonly byTenant = new Map<string, number>();
  private total = 0;
  private halvedAt: number;
  private lastQuiet = { tenantId: '', at: -Infinity };

  constructor(private readonly now = () => performance.now()) {
    this.halvedAt = now();
  }

  /** About how far apart the recent pieces of work were, over all tenants. */
  get gapMs(): number {
    return HALF_LIFE_MS / Math.LN2 / Math.max(this.total, BUSY_WORK);
  }

  note(tenantId: string, work = 1): void {
    const at = this.now();
    if (at - this.halvedAt >= HALF_LIFE_MS) this.halve(at);
    this.byTenant.set(tenantId, (this.byTenant.get(tenantId) ?? 0) + work);
    this.total += work;
    if (!this.isBusy(tenantId)) this.lastQuiet = { tenantId, at };
  }

  /** Whether the tenant is busy while another is quiet. Where all are busy, making way would gain nothing. */
  mustMakeWay(tenantId: string): boolean {
    const quiet = this.lastQuiet;
    return this.isBusy(tenantId) && this.now() - quiet.at < PRESENT_MS && !this.isBusy(quiet.tenantId);
  }

  isBusy(tenantId: string): boolean {
    return (this.byTenant.get(tenantId) ?? 0) > Math.max(BUSY_WORK, BUSY_PART * this.total);
  }

  private halve(now: number): void {
    const factor = 0.5 ** ((now - this.halvedAt) / HALF_LIFE_MS);
    this.halvedAt = now;
    this.total *= factor;
    for (const [tenantId, work] of this.byTenant) {
      if (work * factor < 1) this.byTenant.delete(tenantId);
      else this.byTenant.set(tenantId, work * factor);
    }
  }
}
