import { LRUCache } from 'lru-cache';

const MAX_TENANTS = 100_000;

/** Keeps each tenant to a rate of work, beyond a first burst. The caller chooses the unit of work. */
export class WorkRates {
  /** When each tenant's work so far is paid for. */
  private readonly paidAt = new LRUCache<string, number>({ maxSize: MAX_TENANTS, sizeCalculation: () => 1 });

  constructor(
    private readonly workPerMs: number,
    private readonly burst: number,
    private readonly now = () => performance.now(),
  ) {}

  spend(tenantId: string, work: number): void {
    if (work <= 0) return;
    const from = Math.max(this.paidAt.get(tenantId) ?? 0, this.now());
    this.paidAt.set(tenantId, from + work / this.workPerMs);
  }

  /** How long the tenant must wait before more work. */
  waitMs(tenantId: string): number {
    const paidAt = this.paidAt.get(tenantId);
    return paidAt === undefined ? 0 : Math.max(0, paidAt - this.now() - this.burst / this.workPerMs);
  }
}
