import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import type { TenantRow } from '@postern/database';
import { OverQuota, SECOND } from '@postern/domain';

/**
 * A token bucket that holds a second's worth and may go into debt. So a batch of any size passes whenever one event
 * would, and later requests get 429 until the quota has caught up.
 */
export class TokenBucket {
  private readonly capacity: number;
  private tokens: number;

  constructor(
    private readonly perSecond: number,
    private at: number,
  ) {
    this.tokens = this.capacity = Math.max(1, perSecond);
  }

  check(now: number): void {
    this.spend(0, now);
    if (this.tokens >= 1) return;
    const seconds = Math.ceil((1 - this.tokens) / this.perSecond);
    throw new OverQuota(
      `The tenant is over its quota of ${this.perSecond} events and messages a second. Send it again in ${seconds} s.`,
      seconds,
    );
  }

  spend(count: number, now: number): void {
    this.tokens = Math.min(this.capacity, this.tokens + ((now - this.at) / SECOND) * this.perSecond) - count;
    this.at = now;
  }
}

/** Holds tenants to their quotas, in this process's memory. */
@Injectable()
export class Quotas {
  // The catalog replaces a tenant's row when it changes, so a new quota starts afresh.
  private readonly buckets = new WeakMap<TenantRow, TokenBucket>();

  constructor(private readonly catalog: Catalog) {}

  /** Throws OverQuota unless the tenant may send now. */
  check(tenantId: string): void {
    this.bucketOf(tenantId)?.check(performance.now());
  }

  count(tenantId: string, count: number): void {
    this.bucketOf(tenantId)?.spend(count, performance.now());
  }

  take(tenantId: string, count: number): void {
    const bucket = this.bucketOf(tenantId);
    bucket?.check(performance.now());
    bucket?.spend(count, performance.now());
  }

  private bucketOf(tenantId: string): TokenBucket | undefined {
    const tenant = this.catalog.tenants.get(tenantId);
    if (!tenant?.rate_quota) return undefined;
    if (!this.buckets.has(tenant)) this.buckets.set(tenant, new TokenBucket(tenant.rate_quota, performance.now()));
    return this.buckets.get(tenant);
  }
}
