import { FairLimiter, MAX_BATCH_BYTES, SECOND } from '@postern/domain';
import { ProcessorWatch, RecentWork, sleep } from '@postern/runtime';
import { setImmediate } from 'node:timers/promises';

const KIB = 1024;
/** One tenant gets half of this parsed in one turn of the event loop, and one body at least. */
const BYTES_PER_TURN = 256 * KIB;
/** Where parsing takes longer, the next large body waits for the excess time again. */
const TURN_MS = 25;
/** It also waits this many times as long as the turn waited for a core, up to a limit. */
const [PAUSE_FACTOR, MAX_PAUSE_MS] = [6, 100];
/** With a queue this old, turns no longer make way for other processes, so that senders still get their answers in time. */
const OVERDUE_MS = 3 * SECOND;
/** A body up to the first size counts as quiet, unless its tenant's recent bytes are over the second. */
const [QUIET_BODY_BYTES, QUIET_RECENT_BYTES] = [128 * KIB, 512 * KIB];

/** The name under which all busy tenants together take turns with the quiet ones. */
const ALL_BUSY = 'busy tenants';

/**
 * Tenants take turns at parsing large bodies. A batch is accepted far faster than it is delivered, so a flood would make
 * every service busy at once. Where they have to wait for cores, that delays all tenants and delivers nothing sooner. So
 * a batch's turn is followed by a pause that grows with that wait. A quiet body does not wait for the others' pauses.
 * Among those, the tenant that has lately sent least goes first.
 */
export class ParsingTurns {
  private readonly recent = new RecentWork();
  private readonly thread = new FairLimiter(BYTES_PER_TURN);
  private readonly busy = new FairLimiter(BYTES_PER_TURN, 0, (tenantId) => this.recent.workOf(tenantId));

  constructor(private readonly processor = new ProcessorWatch()) {}

  /** Calls `parse` in the tenant's turn. Sockets are read between two turns. A body that is no batch needs no pause. */
  run(tenantId: string, bytes: number, parse: () => void, isBatch: boolean): void {
    const pausesUntil = isBatch ? performance.now() + OVERDUE_MS : 0;
    const turn = () => this.takeTurn(parse, pausesUntil);
    const busyTurn = () => {
      this.recent.note(tenantId, bytes);
      return this.thread.run(ALL_BUSY, turn, bytes).then(pause);
    };
    if (bytes > QUIET_BODY_BYTES || this.recent.workOf(tenantId) > QUIET_RECENT_BYTES) {
      void this.busy.run(tenantId, busyTurn, bytes);
    } else {
      this.recent.note(tenantId, bytes);
      void this.thread.run(tenantId, () => turn().then(pause), bytes);
    }
  }

  /** Resolves at the start of the tenant's turn, so that what the caller parses at once is within it. */
  turnOf(tenantId: string, bytes: number, isBatch = false): Promise<void> {
    return new Promise((parse) => this.run(tenantId, bytes, parse, isBatch));
  }

  /** Gives the time to pause. */
  private async takeTurn(parse: () => void, pausesUntil: number): Promise<number> {
    const start = performance.now();
    this.processor.take();
    parse();
    await setImmediate();
    const waitedMs = start < pausesUntil ? this.processor.take().waitedMs : 0;
    return Math.max(performance.now() - start - TURN_MS, Math.min(PAUSE_FACTOR * waitedMs, MAX_PAUSE_MS));
  }
}

const pause = (ms: number) => (ms >= 1 ? sleep(ms) : undefined);

/** HTTP and gRPC share it. */
export const parsingTurns = new ParsingTurns();

/** Only the calls that publish batches have so high a limit. */
export const takesBatches = (limitBytes: number): boolean => limitBytes >= MAX_BATCH_BYTES;
