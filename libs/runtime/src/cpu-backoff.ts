import { ProcessorWatch } from './processor-watch';
import { yieldFor } from './waiting';

/** Asking how long the thread has waited costs about as much as a few deliveries, so it is done this often at most. */
const WATCH_MS = 10;
/** For each millisecond that it runs, the thread may wait this long for a core. */
const ALLOWED_WAIT = 0.6;
/** A backoff is this many times as long as the thread has waited beyond that, up to a limit. */
const [FACTOR, MAX_MS] = [5, 60];
/** Beyond a reserve for bursts, backoffs take this part of the time at most, since other programs may keep the cores busy. */
const [MAX_PART, RESERVE_MS] = [0.5, 500];

/**
 * Stops a thread's large work for a moment when the machine is short of cores. A quiet tenant's event needs a core a
 * dozen times on its way, so it is late whenever threads queue for one.
 */
export class CpuBackoff {
  private endsAt = -Infinity;
  private watchedAt = -Infinity;
  private allowanceMs = RESERVE_MS;

  constructor(
    private readonly processor: Pick<ProcessorWatch, 'take'> = new ProcessorWatch(),
    private readonly now = () => performance.now(),
  ) {}

  /** The whole milliseconds that are left of the backoff, which this call may start. */
  leftMs(): number {
    const now = this.now();
    if (now >= this.endsAt + WATCH_MS) this.endsAt = now + this.nextMs(now);
    return Math.max(Math.floor(this.endsAt - now), 0);
  }

  /** Waits for the end of the backoff, or else for the next turn of the event loop. */
  wait(): Promise<unknown> {
    return yieldFor(this.leftMs());
  }

  private nextMs(now: number): number {
    const { ranMs, waitedMs } = this.processor.take();
    const allowanceMs = Math.min(this.allowanceMs + MAX_PART * (now - this.watchedAt), RESERVE_MS);
    const ms = Math.min(FACTOR * Math.max(waitedMs - ALLOWED_WAIT * ranMs, 0), MAX_MS, allowanceMs);
    this.allowanceMs = allowanceMs - ms;
    this.watchedAt = now;
    return ms;
  }
}

/** All the services of a thread back off together. */
export const cpuBackoff = new CpuBackoff();
