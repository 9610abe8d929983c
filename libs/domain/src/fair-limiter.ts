interface Waiter {
  size: number;
  start: () => void;
}

interface Queue {
  waiters: Waiter[];
  size: number;
}

/**
 * Shares a pool between tenants. A tenant starts work only while it holds less than is free. So one tenant alone gets
 * half of the pool, two get a third each, and a tenant that holds nothing finds room even if the others' work hangs.
 * What becomes free goes to the tenant that holds least, and equals take turns. Each tenant's work starts in order.
 */
export class FairLimiter {
  private readonly held = new Map<string, number>();
  /** Ordered by whose turn is next. */
  private readonly waiting = new Map<string, Queue>();
  private used = 0;

  /**
   * The pool is passed by one piece of work at most, so that work of any size can start. A few tenants whose work hangs
   * can fill it together. The reserve comes on top, and is only for tenants that hold nothing.
   */
  constructor(
    private readonly capacity: number,
    private readonly reserve = 0,
    /** If given, the tenant that has lately used least goes first among those that hold equally much. */
    private readonly usageOf?: (tenantId: string) => number,
  ) {}

  /** The size of all the tenant's work that has not started. */
  waitingOf(tenantId: string): number {
    return this.waiting.get(tenantId)?.size ?? 0;
  }

  async run<T>(tenantId: string, work: () => T | Promise<T>, size = 1): Promise<T> {
    if (!this.waiting.has(tenantId) && this.heldBy(tenantId) < this.startsBelow) this.charge(tenantId, size);
    else await this.turnOf(tenantId, size);
    try {
      return await work();
    } finally {
      this.charge(tenantId, -size);
      this.moveToBack(tenantId);
      this.startWaiting();
    }
  }

  /** A tenant may start work if it holds less than this. */
  private get startsBelow(): number {
    const free = this.capacity - this.used;
    return Math.max(free, Math.min(free + this.reserve, 1));
  }

  private turnOf(tenantId: string, size: number): Promise<void> {
    const queue = this.waiting.get(tenantId) ?? { waiters: [], size: 0 };
    this.waiting.set(tenantId, queue);
    queue.size += size;
    return new Promise((start) => queue.waiters.push({ size, start }));
  }

  private heldBy(tenantId: string): number {
    return this.held.get(tenantId) ?? 0;
  }

  private charge(tenantId: string, size: number): void {
    const held = this.heldBy(tenantId) + size;
    if (held > 0) this.held.set(tenantId, held);
    else this.held.delete(tenantId);
    this.used += size;
  }

  private moveToBack(tenantId: string): void {
    const queue = this.waiting.get(tenantId);
    this.waiting.delete(tenantId);
    if (queue?.waiters.length) this.waiting.set(tenantId, queue);
  }

  private startWaiting(): void {
    for (let tenantId; (tenantId = this.nextTenant()) !== undefined;) {
      const queue = this.waiting.get(tenantId) as Queue;
      const { size, start } = queue.waiters.shift() as Waiter;
      queue.size -= size;
      this.charge(tenantId, size);
      this.moveToBack(tenantId);
      start();
    }
  }

  private nextTenant(): string | undefined {
    const { usageOf } = this;
    let next: string | undefined;
    let least = this.startsBelow;
    for (const tenantId of this.waiting.keys()) {
      if (least <= 0 && !usageOf) break;
      const held = this.heldBy(tenantId);
      if (held < least) [next, least] = [tenantId, held];
      else if (held === least && usageOf && next !== undefined && usageOf(tenantId) < usageOf(next)) next = tenantId;
    }
    return next;
  }
}
