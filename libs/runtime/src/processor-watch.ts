import { existsSync, readFileSync } from 'node:fs';

const SCHEDULER_STATS = '/proc/thread-self/schedstat';
/** Only a container sees a limit at the root of its control groups. */
const [CONTAINER_LIMIT, CONTAINER_STATS] = ['/sys/fs/cgroup/cpu.max', '/sys/fs/cgroup/cpu.stat'];
const [NANOSECONDS_PER_MS, MICROSECONDS_PER_MS] = [1e6, 1e3];
const hasStats = existsSync(SCHEDULER_STATS);

export interface ProcessorTimes {
  ranMs: number;
  /** The time in which the thread was ready to run, and no core was free for it. */
  waitedMs: number;
}

interface Totals extends ProcessorTimes {
  /** The time in which the container was stopped by its own limit. Linux counts that as waiting too. */
  stoppedMs: number;
}

/** Tells how this thread has fared with the machine's cores. Only Linux reports that: elsewhere both times are 0. */
export class ProcessorWatch {
  private last: Totals | undefined;

  constructor(private readonly isInContainer = existsSync(CONTAINER_LIMIT)) {
    this.last = readTotals(isInContainer);
  }

  /** The times since the last call. */
  take(): ProcessorTimes {
    const [before, now] = [this.last, (this.last = readTotals(this.isInContainer))];
    if (!before || !now) return { ranMs: 0, waitedMs: 0 };
    const waitedMs = now.waitedMs - before.waitedMs - (now.stoppedMs - before.stoppedMs);
    return { ranMs: now.ranMs - before.ranMs, waitedMs: Math.max(waitedMs, 0) };
  }
}

function readTotals(isInContainer: boolean): Totals | undefined {
  if (!hasStats) return undefined;
  try {
    const [ran, waited] = readFileSync(SCHEDULER_STATS, 'latin1').split(' ');
    const stopped = isInContainer && /^throttled_usec (\d+)/m.exec(readFileSync(CONTAINER_STATS, 'latin1'))?.[1];
    return {
      ranMs: Number(ran) / NANOSECONDS_PER_MS,
      waitedMs: Number(waited) / NANOSECONDS_PER_MS,
      stoppedMs: Number(stopped ?? 0) / MICROSECONDS_PER_MS,
    };
  } catch {
    // The process may have run out of file handles.
    return undefined;
  }
}
