import { FairLimiter, OverShare } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { setImmediate } from 'node:timers/promises';

const MIB = 1024 * 1024;
/** Smaller bodies are read and handled at once. */
export const LARGE_BODY_BYTES = 16 * 1024;
/** One tenant gets half, which is two of the largest batches. */
const [HELD_BYTES, RESERVED_BYTES] = [64 * MIB, 128 * MIB];
const MAX_WAITING_BYTES = 128 * MIB;
/** One tenant gets half of this parsed in one turn of the event loop, and one body at least. */
const BYTES_PER_TURN = MIB / 4;
/** Where parsing takes longer, the next large body waits for the rest of that time again. */
const TURN_MS = 25;

/** Tenants take turns at the memory that large request bodies fill, and at the thread that parses them. */
export class LargeBodies {
  private readonly memory = new FairLimiter(HELD_BYTES, RESERVED_BYTES);
  private readonly thread = new FairLimiter(BYTES_PER_TURN);

  /** Calls `read` when there is room, which stays taken until the request has ended. Throws if too much is waiting. */
  admit(tenantId: string, bytes: number, read: () => void, ended: Promise<unknown>): void {
    if (this.memory.waitingOf(tenantId) >= MAX_WAITING_BYTES) throw new OverShare('128 MiB of requests');
    const hold = () => {
      read();
      return ended;
    };
    void this.memory.run(tenantId, hold, bytes);
  }

  /** Calls `parse` in the tenant's turn. Sockets are read between two turns. */
  handle(tenantId: string, bytes: number, parse: () => void): void {
    const takeTurn = async () => {
      const start = performance.now();
      parse();
      await setImmediate();
      const overMs = performance.now() - start - TURN_MS;
      if (overMs > 0) await sleep(overMs);
    };
    void this.thread.run(tenantId, takeTurn, bytes);
  }
}
