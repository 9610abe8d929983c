import { existsSync, readFileSync } from 'node:fs';

const SCHEDULER_STATS = '/proc/thread-self/schedstat';
const NANOSECONDS_PER_MS = 1e6;
const hasStats = existsSync(SCHEDULER_STATS);

export interface ProcessorTimes {
  ranMs: number;
  /** The time in which the thread was ready to run, and no core was free for it. */
  waitedMs: number;
}

/** Tells how this thread has fared with the machine's cores. Only Linux reports that: elsewhere both times are 0. */
export class ProcessorWatch {
  private last = readTimes();

  /** The times since the last call. */
  take(): ProcessorTimes {
    const [before, now] = [this.last, (this.last = readTimes())];
    if (!before || !now) return { ranMs: 0, waitedMs: 0 };
    return { ranMs: now.ranMs - before.ranMs, waitedMs: now.waitedMs - before.waitedMs };
  }
}

function readTimes(): ProcessorTimes | undefined {
  if (!hasStats) return undefined;
  try {
    const [ran, waited] = readFileSync(SCHEDULER_STATS, 'latin1').split(' ');
    return { ranMs: Number(ran) / NANOSECONDS_PER_MS, waitedMs: Number(waited) / NANOSECONDS_PER_MS };
  } catch {
    // The process may have run out of file handles.
    return undefined;
  }
}
