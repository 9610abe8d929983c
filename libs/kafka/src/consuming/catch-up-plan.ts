/** Reading again starts for a tenant that holds this much of its share, or less. */
const DUE_SHARES = 0.5;
/** Tenants that are up to this many fetches apart are read together. */
const NEAR_FETCHES = 4;

/** A held-back tenant that has records to read again. */
export interface Behind {
  tenantId: string;
  offset: number;
  /** What it has in memory, as a part of its share. */
  shares: number;
  isFull: boolean;
}

/**
 * Decides where a partition is read again. One fetch serves all the tenants that stand at its start, and leaves behind
 * those that are full, who then need fetches of their own. So tenants that stand near each other are read only when half
 * of them have room. One that the others have left with nothing to do between two checks stops waiting for them.
 */
export class CatchUpPlan {
  /** The records that the largest of the latest fetches covered. */
  private fetchRecords = 0;
  /** Where each tenant stood that had nothing in memory at the last check. */
  private idleAt = new Map<string, number>();
  private readonly impatient = new Set<string>();

  noteFetch(records: number): void {
    this.fetchRecords = Math.max(records, this.fetchRecords / 2);
  }

  /** Call it each second. */
  check(tenants: Behind[]): void {
    const idle = tenants.filter(({ shares }) => shares === 0);
    for (const { tenantId, offset } of idle) if (this.idleAt.get(tenantId) === offset) this.impatient.add(tenantId);
    this.idleAt = new Map(idle.map(({ tenantId, offset }) => [tenantId, offset]));
  }

  forget(tenantId: string): void {
    this.impatient.delete(tenantId);
  }

  /** The offset to read from now, for the group of the tenant that has the most room. */
  nextOffset(tenants: Behind[]): number | undefined {
    let next: { shares: number; offset?: number } = { shares: Infinity };
    for (const group of this.groupsOf(tenants)) {
      const due = group.filter(({ shares }) => shares <= DUE_SHARES);
      const hasRoom = 2 * due.length >= group.length;
      if (hasRoom && group.length > 1) for (const { tenantId } of group) this.forget(tenantId);
      if (!hasRoom && !due.some(({ tenantId }) => this.impatient.has(tenantId))) continue;
      const shares = Math.min(...due.map((tenant) => tenant.shares));
      if (shares < next.shares) next = { shares, offset: group.find(({ isFull }) => !isFull)?.offset };
    }
    return next.offset;
  }

  /** Each group is in the order of offsets. */
  private groupsOf(tenants: Behind[]): Behind[][] {
    const groups: Behind[][] = [];
    let end = -Infinity;
    for (const tenant of tenants.toSorted((a, b) => a.offset - b.offset)) {
      if (tenant.offset > end) {
        groups.push([]);
        end = tenant.offset + NEAR_FETCHES * this.fetchRecords;
      }
      groups.at(-1)?.push(tenant);
    }
    return groups;
  }
}
