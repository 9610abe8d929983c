import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import type { TenantRow } from '@postern/database';
import { OverQuota, SECOND } from '@postern/domain';

/**
 * A token bucket that holds a second's worth and may go into debt. So a batch of any size passes whenever one event
 * would, and the tenant then waits until it is paid off.
 */
export class Allowance {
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
    if (this.tokens < 1) throw new OverQuota(this.perSecond, Math.ceil((1 - this.tokens) / this.perSecond));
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
  private readonly allowances = new WeakMap<TenantRow, Allowance>();

  constructor(private readonly catalog: Catalog) {}

  /** Throws OverQuota unless the tenant may send now. */
  check(tenantId: string): void {
    this.allowanceOf(tenantId)?.check(performance.now());
  }

  count(tenantId: string, count: number): void {
    this.allowanceOf(tenantId)?.spend(count, performance.now());
  }

  take(tenantId: string, count: number): void {
    const allowance = this.allowanceOf(tenantId);
    allowance?.check(performance.now());
    allowance?.spend(count, performance.now());
  }

  private allowanceOf(tenantId: string): Allowance | undefined {
    const tenant = this.catalog.tenants.get(tenantId);
    if (!tenant?.rate_quota) return undefined;
    if (!this.allowances.has(tenant)) this.allowances.set(tenant, new Allowance(tenant.rate_quota, performance.now()));
    return this.allowances.get(tenant);
  }
}
