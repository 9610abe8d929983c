import { FairLimiter, OverQuota } from '@postern/domain';

/** One tenant gets half. */
const HELD_BYTES = 128 * 1024 * 1024;
/** A smaller answer takes less memory than its connection or its stream does. */
export const LARGE_ANSWER_BYTES = 16 * 1024;

/**
 * An answer stays in memory until its client has read it. Its size is known only once it is made, so a tenant may pass
 * its share, and its later reads are refused. If they waited, they would keep turns that other tenants need.
 */
export class UnreadAnswers {
  private readonly memory = new FairLimiter(HELD_BYTES, Infinity);

  /** Counts an answer until it has been written, or its client has gone. */
  add(tenantId: string, bytes: number, ended: Promise<unknown>): void {
    void this.memory.run(tenantId, () => ended, bytes);
  }

  /** Throws while the tenant has an answer for which its share has no room. */
  check(tenantId: string): void {
    if (this.memory.waitingOf(tenantId) > 0)
      throw new OverQuota('This tenant has too many unread answers. Read them or close their calls, and try again.', 1);
  }
}

/** HTTP and gRPC share it. */
export const unreadAnswers = new UnreadAnswers();
