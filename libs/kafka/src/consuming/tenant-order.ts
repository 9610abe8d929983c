import { LRUCache } from 'lru-cache';

const MAX_TENANTS = 10_000;

/**
 * Orders tenants' work so that each gets the same number of deliveries, whatever the sizes of its batches and however
 * many partitions they come from. A piece's rank is the number of deliveries that its tenant has had before it.
 */
export class TenantOrder {
  /** The rank of each tenant's next piece. */
  private readonly ranks = new LRUCache<string, number>({ maxSize: MAX_TENANTS, sizeCalculation: () => 1 });
  /** How far the tenants that are at work have come. */
  private current = 0;

  /** A tenant that has had no work for a while makes up for this many deliveries at most. */
  constructor(private readonly credit: number) {}

  /** Counts the tenant's next piece of work. The lowest rank goes first. */
  rankOf(tenantId: string, deliveries: number): number {
    const rank = Math.max(this.ranks.get(tenantId) ?? -Infinity, this.current - this.credit);
    this.ranks.set(tenantId, rank + deliveries);
    return rank;
  }

  /** Each start moves the count on a little, so that a stream of new tenants cannot keep the others waiting for ever. */
  noteStart(rank: number, deliveries: number, waiting: number): void {
    this.current = Math.max(rank, this.current + deliveries / (2 * waiting));
  }
}
