import { FairLimiter, OverQuota } from '@postern/domain';

const MIB = 1024 * 1024;
/** One tenant gets half. */
const SHARED_BYTES = 128 * MIB;
/** Each tenant may pass its share by a few answers, so the sum needs a limit of its own. */
const TOTAL_BYTES = 256 * MIB;
/** A smaller answer takes less memory than its connection or its stream does. */
export const LARGE_ANSWER_BYTES = 16 * 1024;

export interface UnreadAnswer {
  bytes: number;
  /** Resolves when the answer has been written, or its client has gone. */
  ended: Promise<unknown>;
  cutOff(): void;
}

interface Holder {
  tenantId: string;
  bytes: number;
  /** The oldest comes first. */
  answers: Set<UnreadAnswer>;
}

/**
 * An answer stays in memory until its client has read it. Its size is known only once it is made, so a tenant may pass
 * its share, and its later reads are refused. If they waited, they would keep turns that other tenants need.
 */
export class UnreadAnswers {
  private readonly shares = new FairLimiter(SHARED_BYTES, Infinity);
  private readonly holders = new Map<string, Holder>();
  private bytes = 0;

  /** Counts an answer until it has ended. It may cut off older ones to make room. */
  add(tenantId: string, answer: UnreadAnswer): void {
    this.makeRoom(answer.bytes);
    const holder = this.holders.get(tenantId) ?? { tenantId, bytes: 0, answers: new Set() };
    this.holders.set(tenantId, holder);
    holder.answers.add(answer);
    holder.bytes += answer.bytes;
    this.bytes += answer.bytes;
    void answer.ended.then(() => this.remove(holder, answer));
    this.chargeShare(tenantId, answer);
  }

  /** Throws while the tenant has an answer for which its share has no room. */
  check(tenantId: string): void {
    if (this.shares.waitingOf(tenantId) > 0)
      throw new OverQuota('This tenant has too many unread answers. Read them or close their calls, and try again.', 1);
  }

  /** The limiter's queue can outlast an answer, so it is given nothing that keeps the answer in memory. */
  private chargeShare(tenantId: string, { bytes, ended }: UnreadAnswer): void {
    void this.shares.run(tenantId, () => ended, bytes);
  }

  /** The tenant that holds most loses its oldest answer. The new one does not count, since nobody could have read it. */
  private makeRoom(bytes: number): void {
    while (this.bytes > 0 && this.bytes + bytes > TOTAL_BYTES) {
      const heaviest = [...this.holders.values()].reduce((most, next) => (next.bytes > most.bytes ? next : most));
      const oldest = heaviest.answers.values().next().value as UnreadAnswer;
      this.remove(heaviest, oldest);
      oldest.cutOff();
    }
  }

  private remove(holder: Holder, answer: UnreadAnswer): void {
    if (!holder.answers.delete(answer)) return;
    holder.bytes -= answer.bytes;
    this.bytes -= answer.bytes;
    if (holder.answers.size === 0) this.holders.delete(holder.tenantId);
  }
}

/** HTTP and gRPC share it. */
export const unreadAnswers = new UnreadAnswers();
