import type { Delivery } from '@postern/domain';

/** A webhook that holds nothing may always take this much, so that no other can stop its small deliveries. */
export const SMALL_BYTES = 64 * 1024;
const REQUEST_BYTES = 8 * 1024;

/** What a request takes while it is in flight. */
export const memoryOf = ({ body }: Delivery): number => body.length + REQUEST_BYTES;

/** What a webhook holds beyond `SMALL_BYTES`. */
const extraOf = (held: number) => Math.max(held - SMALL_BYTES, 0);

interface Tenant {
  bytes: number;
  extraBytes: number;
  accounts: number;
}

/** One webhook's part of a `MemoryLimit`. */
export interface MemoryAccount {
  fits(bytes: number): boolean;
  /** Whether the bytes fit, and it is this webhook's turn. Where it gives false, the webhook is woken later. */
  hasRoom(bytes: number): boolean;
  /** A negative number gives memory back. */
  add(bytes: number): void;
  readonly isWantedByOthers: boolean;
  close(): void;
}

/**
 * Bounds memory over all the webhooks of a process. A tenant may hold about as much as is still free, and a webhook as
 * much as its tenant could still take. So one tenant gets half at most, and there is room for one that holds less.
 */
export class MemoryLimit {
  used = 0;
  private extraBytes = 0;
  private readonly tenants = new Map<string, Tenant>();
  private readonly waiting = new Map<Tenant, Set<() => void>>();
  private isWakeDue = false;
  private isWaking = false;

  /**
   * Thousands of webhooks that hang fill the limit together, however little each holds. So a tenant whose webhooks all hold
   * little may still take one large piece. Only what webhooks hold beyond `SMALL_BYTES` counts then, and the reserve comes on top.
   */
  constructor(
    private readonly limit: number,
    private readonly reserve = 0,
  ) {}

  open(tenantId: string, wake: () => void): MemoryAccount {
    const { waiting, tenants } = this;
    const tenant = tenants.get(tenantId) ?? { bytes: 0, extraBytes: 0, accounts: 0 };
    tenants.set(tenantId, tenant);
    tenant.accounts++;
    let held = 0;
    const add = (bytes: number) => {
      const extra = extraOf(held + bytes) - extraOf(held);
      tenant.extraBytes += extra;
      this.extraBytes += extra;
      held += bytes;
      tenant.bytes += bytes;
      this.used += bytes;
      if (bytes < 0 && waiting.size > 0) this.wakeSoon();
    };
    // The bytes will count three times: for the process, the tenant and the webhook. That always leaves room for less.
    const mayPassLimit = (bytes: number) =>
      bytes <= SMALL_BYTES || (tenant.extraBytes === 0 && this.extraBytes + 3 * bytes <= this.limit + this.reserve);
    const fits = (bytes: number) =>
      this.used + tenant.bytes + held + 3 * bytes <= this.limit || (held === 0 && mayPassLimit(bytes));
    const hasRoom = (bytes: number) => {
      if (fits(bytes)) {
        // Otherwise a webhook that gives memory back would always take it again, before those that wait.
        if (waiting.size === 0 || this.isWaking || bytes <= SMALL_BYTES) return true;
        this.wakeSoon();
      }
      waiting.set(tenant, (waiting.get(tenant) ?? new Set()).add(wake));
      return false;
    };
    const close = () => {
      add(-held);
      this.stopWaiting(tenant, wake);
      if (--tenant.accounts === 0) tenants.delete(tenantId);
    };
    return {
      add,
      fits,
      hasRoom,
      close,
      get isWantedByOthers() {
        return waiting.size > 0;
      },
    };
  }

  private stopWaiting(tenant: Tenant, wake: () => void): void {
    const own = this.waiting.get(tenant);
    if (own?.delete(wake) && own.size === 0) this.waiting.delete(tenant);
  }

  private wakeSoon(): void {
    if (this.isWakeDue) return;
    this.isWakeDue = true;
    setImmediate(() => {
      this.isWakeDue = false;
      this.isWaking = true;
      for (const [tenant, own] of [...this.waiting].sort(([a], [b]) => a.bytes - b.bytes)) {
        for (const wake of own) {
          this.stopWaiting(tenant, wake);
          wake();
          if (this.waiting.get(tenant)?.has(wake)) break;
        }
      }
      this.isWaking = false;
    });
  }
}
