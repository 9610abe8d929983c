import { MAX_UNCOMMITTED, type OwnedPartition } from '@postern/kafka';

/** The rest of the limit on repeats is left to deliveries that need no Postgres. */
export const MAX_SENT_ROWS = MAX_UNCOMMITTED / 2;

/** Counts the backlog's deliveries that were sent and whose rows do not show it yet. A crash would repeat them. */
export class SentRows {
  private count = 0;
  private readonly waiting = new Set<() => void>();
  private isWakeDue = false;

  get isHalfFull(): boolean {
    return this.count >= MAX_SENT_ROWS / 2;
  }

  /** Whether more may be sent from the backlog. Where it gives false, it calls `wake` once there is room. */
  hasRoom(wake: () => void): boolean {
    if (this.count < MAX_SENT_ROWS) return true;
    this.waiting.add(wake);
    return false;
  }

  /**
   * Counts a delivery from its answer until its row is deleted or postponed. One that is over the limit takes no room from
   * other deliveries after it is logged, so it is one of the open requests that a crash may repeat in addition.
   */
  async track(
    partition: Pick<OwnedPartition<unknown>, 'track'>,
    logged: Promise<unknown>,
    updateRow: () => Promise<void> | undefined,
  ): Promise<void> {
    const isWithinLimit = this.count++ < MAX_SENT_ROWS;
    let release;
    try {
      await logged;
      if (isWithinLimit) release = partition.track(1);
      await updateRow();
    } finally {
      release?.();
      if (--this.count < MAX_SENT_ROWS && this.waiting.size > 0) this.wakeSoon();
    }
  }

  private wakeSoon(): void {
    if (this.isWakeDue) return;
    this.isWakeDue = true;
    setImmediate(() => {
      this.isWakeDue = false;
      const waiting = [...this.waiting];
      this.waiting.clear();
      for (const wake of waiting) wake();
    });
  }
}
