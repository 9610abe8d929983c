import { FairLimiter, MAX_BATCH_BYTES, SECOND } from '@postern/domain';
import { ProcessorWatch, RecentWork, sleep } from '@postern/runtime';
import { setImmediate } from 'node:timers/promises';

const KIB = 1024;
/** One tenant gets half of this parsed in one turn of the event loop, and one body at least. */
const BYTES_PER_TURN = 256 * KIB;
/** Where parsing takes longer, the next large body waits for the excess time again. */
const TURN_MS = 25;
/** It also waits this many times as long as the turn waited for a core, up to a limit. */
const [BACKOFF_FACTOR, MAX_BACKOFF_MS] = [6, 100];
/** With a queue this old, turns no longer make way for other processes, so that senders still get their answers in time. */
const OVERDUE_MS = 3 * SECOND;
/** A body up to the first size counts as quiet, unless its tenant's recent bytes are over the second. */
const [QUIET_BODY_BYTES, QUIET_RECENT_BYTES] = [128 * KIB, 512 * KIB];

/**
 * Tenants take turns at parsing large bodies. A batch is accepted far faster than it is delivered, so a flood would make
 * every service busy at once. Where they have to wait for cores, that delays all tenants and delivers nothing sooner. So
 * a batch's turn is followed by a backoff that grows with that wait. It holds up only the queue that the batch came from.
 */
export class ParsingTurns {
  private readonly recentBytes = new RecentWork();
  private readonly busyTurns = new RecentWork();
  /** The queues take turns here with each tenant's quiet bodies that are no batches. */
  private readonly thread = new FairLimiter(BYTES_PER_TURN);
  private readonly queues = {
    'quiet batches': new FairLimiter(BYTES_PER_TURN),
    // A tenant whose last turn is long ago goes first, so that a rare large body does not wait for every busy tenant.
    'busy bodies': new FairLimiter(BYTES_PER_TURN, 0, (tenantId) => this.busyTurns.lastWorkAt(tenantId)),
  };

  constructor(private readonly processor = new ProcessorWatch()) {}

  /** Calls `parse` in the tenant's turn. Sockets are read between two turns. A body that is no batch needs no backoff. */
  run(tenantId: string, bytes: number, parse: () => void, isBatch: boolean): void {
    const isBusy = bytes > QUIET_BODY_BYTES || this.recentBytes.workOf(tenantId) > QUIET_RECENT_BYTES;
    this.recentBytes.note(tenantId, bytes);
    const backsOffUntil = isBatch ? performance.now() + OVERDUE_MS : 0;
    const turnAs = (name: string) => {
      if (isBusy) this.busyTurns.note(tenantId);
      return this.thread.run(name, () => this.takeTurn(parse, backsOffUntil), bytes);
    };
    const queue = isBusy ? 'busy bodies' : 'quiet batches';
    if (isBusy || isBatch) void this.queues[queue].run(tenantId, () => turnAs(queue).then(backOff), bytes);
    else void turnAs(tenantId);
  }

  /** Resolves at the start of the tenant's turn, so that what the caller parses at once is within it. */
  turnOf(tenantId: string, bytes: number, isBatch = false): Promise<void> {
    return new Promise((parse) => this.run(tenantId, bytes, parse, isBatch));
  }

  /** Gives the time to back off. */
  private async takeTurn(parse: () => void, backsOffUntil: number): Promise<number> {
    const start = performance.now();
    this.processor.take();
    parse();
    await setImmediate();
    const waitedMs = start < backsOffUntil ? this.processor.take().waitedMs : 0;
    return Math.max(performance.now() - start - TURN_MS, Math.min(BACKOFF_FACTOR * waitedMs, MAX_BACKOFF_MS));
  }
}

const backOff = (ms: number) => (ms >= 1 ? sleep(ms) : undefined);

/** HTTP and gRPC share it. */
export const parsingTurns = new ParsingTurns();

/** Only the calls that publish batches have so high a limit. */
export const takesBatches = (limitBytes: number): boolean => limitBytes >= MAX_BATCH_BYTES;
