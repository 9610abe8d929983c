import { type CpuBackoff, cpuBackoff, RecentWork } from '@postern/runtime';
import Denque from 'denque';

/** A quiet tenant's event needs a dozen turns of the event loop, so each must be short. More would be no faster. */
const STARTS_PER_TURN = 16;
/** Copying and signing this many bytes costs about as much as one more request. */
const BYTES_PER_START = 32 * 1024;
const RECHECK_MS = 20;

/**
 * Limits the requests that this process starts in one turn of the event loop, so that answers are read between them.
 * Thousands started together would each need a connection of their own, and be slower for it. Tenants take turns,
 * and so do the webhooks of each. While cores are short and a quiet tenant is being served, the busy ones back off.
 */
export class SendBudget {
  /** By tenant, in the order of their turns. */
  private readonly waiting = new Map<string, Denque<() => void>>();
  /** The tenants that wait for the end of a backoff. None of them is in `waiting`. */
  private readonly backingOff = new Map<string, Denque<() => void>>();
  /** The tenants that have had no turn since their backoff ended. */
  private readonly resumed = new Set<string>();
  private readonly recent = new RecentWork();
  /** Unless it is 0, `renew` is going to be called. */
  private used = 0;
  /** While a caller is being woken, the count at which its tenant's turn ends. */
  private turnEnd?: number;

  /** The budget is not renewed while results cannot be recorded, since all that is sent then may be sent again. */
  constructor(
    private readonly canRecord: () => boolean,
    private readonly backoff: Pick<CpuBackoff, 'leftMs'> = cpuBackoff,
  ) {}

  /** Whether deliveries are waiting for this process or for Kafka, and not for their endpoints. */
  get hasWaiters(): boolean {
    return this.waiting.size + this.backingOff.size > 0;
  }

  /** Takes one start. Where it gives false, it calls `wake` once it is the caller's turn. */
  take(wake: () => void, tenantId = '', bytes = 0): boolean {
    if (this.backingOff.get(tenantId)?.push(wake)) return false;
    const isAvailable = this.used < (this.turnEnd ?? (this.waiting.size > 0 ? 0 : STARTS_PER_TURN));
    if (isAvailable) {
      if (this.used === 0) setImmediate(this.renew);
      const starts = 1 + Math.floor(bytes / BYTES_PER_START);
      this.used += starts;
      this.recent.note(tenantId, starts);
    } else {
      const own = this.waiting.get(tenantId) ?? new Denque();
      own.push(wake);
      this.waiting.set(tenantId, own);
    }
    return isAvailable;
  }

  private readonly renew = (): void => {
    if (!this.canRecord()) {
      this.used = STARTS_PER_TURN;
      setTimeout(this.renew, RECHECK_MS);
      return;
    }
    this.used = 0;
    // Each tenant gets an equal part, so that a quiet one does not wait a turn of the event loop for each busy one.
    const share = Math.max(Math.floor(STARTS_PER_TURN / this.waiting.size), 1);
    for (const [tenantId, own] of this.waiting) {
      if (this.used >= STARTS_PER_TURN) break;
      this.waiting.delete(tenantId);
      if (this.backOff(tenantId, own)) continue;
      const wake = own.shift();
      if (!own.isEmpty()) this.waiting.set(tenantId, own);
      this.turnEnd = Math.min(this.used + share, STARTS_PER_TURN);
      wake?.();
    }
    this.turnEnd = undefined;
  };

  /** Gives false where the tenant need not. After a backoff it has one turn at least, however late that comes. */
  private backOff(tenantId: string, callers: Denque<() => void>): boolean {
    const mayGoOn = this.resumed.delete(tenantId) || !this.recent.mustMakeWay(tenantId);
    const ms = mayGoOn ? 0 : this.backoff.leftMs();
    if (ms === 0) return false;
    if (this.backingOff.set(tenantId, callers).size === 1) setTimeout(() => this.endBackoff(), ms);
    return true;
  }

  private endBackoff(): void {
    for (const [tenantId, callers] of this.backingOff) {
      this.waiting.set(tenantId, callers);
      this.resumed.add(tenantId);
    }
    this.backingOff.clear();
    if (this.used === 0) this.renew();
  }
}
