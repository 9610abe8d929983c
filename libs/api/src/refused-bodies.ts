import { FairLimiter } from '@postern/domain';
import { sleep } from '@postern/runtime';
import type { EventEmitter } from 'node:events';
import type { Readable } from 'node:stream';

/** The oldest of a tenant's is cut off to make room. Its sender has had the longest to read the answer. */
const MAX_PER_TENANT = 64;

/** Reads and drops the rest of refused bodies, since some senders read no answer before they have sent it all. */
export class RefusedBodies {
  private readonly reads = new FairLimiter(1);
  private readonly byTenant = new Map<string, Set<Readable>>();

  /** All bodies together get one read in a millisecond, so that they take little of the thread. */
  discard(tenantId: string, body: Readable & { socket: EventEmitter }): void {
    const own = this.byTenant.get(tenantId) ?? new Set();
    this.byTenant.set(tenantId, own);
    const [oldest] = own.add(body);
    if (oldest && own.size > MAX_PER_TENANT) own.delete(oldest.destroy());
    // A request that has been answered is not told when its connection closes.
    const forget = () => {
      body.socket.off('close', forget);
      if (own.delete(body) && own.size === 0) this.byTenant.delete(tenantId);
    };
    body.socket.once('close', forget);
    const awaitTurn = () => {
      body.pause();
      void this.reads.run(tenantId, () => sleep(1)).then(() => body.resume());
    };
    body.on('data', awaitTurn).once('close', forget).resume();
  }
}
