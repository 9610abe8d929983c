import { FairLimiter, MAX_BATCH_BYTES, SECOND } from '@postern/domain';
import { ProcessorWatch, sleep, WorkRates } from '@postern/runtime';
import { setImmediate } from 'node:timers/promises';

const KIB = 1024;
/** One tenant gets half of this parsed in one turn of the event loop, and one body at least. */
const BYTES_PER_TURN = 256 * KIB;
/** Where parsing takes longer, the next large body waits for the rest of that time again. */
const TURN_MS = 25;
/** It also waits this many times as long as the turn waited for a core, up to a limit. */
const [REST_FACTOR, MAX_REST_MS] = [6, 100];
/** With a queue this old, turns no longer make way for other processes, so that senders still get their answers in time. */
const OVERDUE_MS = 3 * SECOND;
/** A tenant counts as quiet while its large bodies come more slowly than this. */
const [QUIET_BYTES_PER_MS, BURST_BYTES] = [100, 128 * KIB];

/** The name under which all busy tenants together take turns with the quiet ones. */
const ALL_BUSY = 'busy tenants';

/**
 * Tenants take turns at parsing large bodies. A batch is accepted far faster than it is delivered, so a flood would make
 * every service busy at once. Where they have to wait for cores, that delays all tenants and delivers nothing sooner. So
 * a batch's turn is followed by a rest that grows with that wait. A quiet tenant does not wait for the busy ones' rests.
 */
export class ParsingTurns {
  private readonly thread = new FairLimiter(BYTES_PER_TURN);
  private readonly busy = new FairLimiter(BYTES_PER_TURN);
  private readonly rates = new WorkRates(QUIET_BYTES_PER_MS, BURST_BYTES);

  constructor(private readonly processor = new ProcessorWatch()) {}

  /** Calls `parse` in the tenant's turn. Sockets are read between two turns. A body that is no batch needs no rest. */
  run(tenantId: string, bytes: number, parse: () => void, isBatch: boolean): void {
    const restsUntil = isBatch ? performance.now() + OVERDUE_MS : 0;
    const turn = () => this.takeTurn(parse, restsUntil);
    if (this.rates.waitMs(tenantId) > 0) {
      void this.busy.run(tenantId, () => this.thread.run(ALL_BUSY, turn, bytes).then(rest), bytes);
    } else {
      this.rates.spend(tenantId, bytes);
      void this.thread.run(tenantId, () => turn().then(rest), bytes);
    }
  }

  /** Resolves at the start of the tenant's turn, so that what the caller parses at once is within it. */
  turnOf(tenantId: string, bytes: number, isBatch = false): Promise<void> {
    return new Promise((parse) => this.run(tenantId, bytes, parse, isBatch));
  }

  /** Gives the time to rest. */
  private async takeTurn(parse: () => void, restsUntil: number): Promise<number> {
    const start = performance.now();
    this.processor.take();
    parse();
    await setImmediate();
    const waitedMs = start < restsUntil ? this.processor.take().waitedMs : 0;
    return Math.max(performance.now() - start - TURN_MS, Math.min(REST_FACTOR * waitedMs, MAX_REST_MS));
  }
}

const rest = (ms: number) => (ms >= 1 ? sleep(ms) : undefined);

/** HTTP and gRPC share it. */
export const parsingTurns = new ParsingTurns();

/** Only the calls that publish batches have so high a limit. */
export const takesBatches = (limitBytes: number): boolean => limitBytes >= MAX_BATCH_BYTES;
