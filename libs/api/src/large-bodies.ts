import { FairLimiter, OverShare } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { finished, type Readable } from 'node:stream';

const MIB = 1024 * 1024;
/** Smaller bodies are read and handled at once. */
export const LARGE_BODY_BYTES = 16 * 1024;
/** One tenant gets half, which is two of the largest batches. */
const [HELD_BYTES, RESERVED_BYTES] = [64 * MIB, 128 * MIB];
const MAX_WAITING_BYTES = 128 * MIB;
/** Of the bodies that are dropped, this many get one read in each millisecond, and half of that for one tenant. */
const DISCARDS_AT_ONCE = 4;
/** A sender that is silent for this long is told of its refusal, though its body has not ended. */
const SILENT_MS = 500;
/** Any sender is told within the 10 seconds in which it is promised an answer. */
const MAX_DISCARD_MS = 5000;

/** Tenants take turns at the memory that large request bodies fill. */
export class LargeBodies {
  private readonly memory = new FairLimiter(HELD_BYTES, RESERVED_BYTES);
  private readonly discards = new FairLimiter(DISCARDS_AT_ONCE);

  /** Calls `read` when there is room, which stays taken until the request has ended. Throws if too much is waiting. */
  admit(tenantId: string, bytes: number, read: () => void, ended: Promise<unknown>): void {
    if (this.memory.waitingOf(tenantId) >= MAX_WAITING_BYTES) throw new OverShare('128 MiB of requests');
    const hold = () => {
      read();
      return ended;
    };
    void this.memory.run(tenantId, hold, bytes);
  }

  /** Drops a body slowly, and resolves when it is time to refuse it. With an answer at once, the next would come at once. */
  discard(tenantId: string, body: Readable): Promise<void> {
    return new Promise((resolve) => {
      let silence: NodeJS.Timeout;
      const readOn = () => {
        silence = setTimeout(resolve, SILENT_MS).unref();
        body.resume();
      };
      body.on('data', () => {
        clearTimeout(silence);
        body.pause();
        void this.discards.run(tenantId, () => sleep(1)).then(readOn);
      });
      finished(body, () => resolve());
      setTimeout(resolve, MAX_DISCARD_MS).unref();
      readOn();
    });
  }
}

/** HTTP and gRPC share it. */
export const largeBodies = new LargeBodies();
