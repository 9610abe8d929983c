import { LastingFault, Unavailable } from '@postern/domain';
import { setImmediate, setTimeout as delay } from 'node:timers/promises';
import { FailureStreak } from './faults';

const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 2000;
/** A fault that needs the operator is tried again slowly, so that work resumes once it is fixed. */
const LASTING_WAIT_MS = 5000;
export const TICK_MS = 250;

const waitAfter = (error: unknown, ms: number) => (error instanceof LastingFault ? Math.max(ms, LASTING_WAIT_MS) : ms);

/**
 * Retries the work while it throws `Unavailable`. A lasting fault shows in `/readyz`. Any other error is thrown, and so is the
 * last one once the signal aborts.
 */
export async function retryWhileUnavailable<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let streak: FailureStreak | undefined;
  try {
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Unavailable)) throw error;
        (streak ??= new FailureStreak()).add(error);
        if (!(await sleep(waitAfter(error, wait), signal))) throw error;
      }
    }
  } finally {
    streak?.end();
  }
}

/** Sleeps, and says whether it slept to the end. */
export function sleep(ms: number, signal?: AbortSignal): Promise<boolean> {
  return delay(ms, true, { signal }).catch(() => false);
}

/** Lets other work run for this long, and for one turn of the event loop at least. */
export const yieldFor = (ms: number): Promise<unknown> => (ms >= 1 ? sleep(ms) : setImmediate());

/** Does background work and then rests, by default for as long as it took. That leaves time to live traffic, and more under load. */
export async function paced<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  restMs: (workedMs: number, result: T) => number = (workedMs) => workedMs,
): Promise<T> {
  const started = performance.now();
  const result = await work();
  await sleep(restMs(performance.now() - started, result), signal);
  return result;
}

/** Stops waiting for a dependency that does not answer. The work itself goes on. */
export function withTimeout<T>(ms: number, dependency: string, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Unavailable(dependency, 'no answer in time')), ms);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Moves the end of a wait to the nearest tick, so that an idle process wakes once for all its repeated jobs. */
function untilSharedTick(ms: number): number {
  if (ms % TICK_MS !== 0) return ms;
  const now = performance.now();
  return Math.ceil(Math.round((now + ms) / TICK_MS) * TICK_MS - now);
}

/** Calls back on each shared tick, until the function that it gives is called. It does not keep the process running. */
export function onEachTick(callback: () => void): () => void {
  const schedule = () => setTimeout(tick, untilSharedTick(TICK_MS)).unref();
  const tick = () => {
    timer = schedule();
    callback();
  };
  let timer: NodeJS.Timeout = schedule();
  return () => clearTimeout(timer);
}

/**
 * Runs the work again and again, one run at a time, until the signal aborts. A run that fails is logged, and a fault
 * that lasts is shown in `/readyz` until a run succeeds or has long gone on without failing.
 */
export async function repeatEvery(ms: number, signal: AbortSignal, work: () => Promise<unknown>): Promise<void> {
  const streak = new FailureStreak();
  for (let wait = ms; await sleep(untilSharedTick(wait), signal);) {
    streak.retry();
    try {
      await work();
      streak.end();
      wait = ms;
    } catch (error) {
      // What the run needed may have been closed under it.
      if (signal.aborted) break;
      streak.add(error);
      wait = waitAfter(error, ms);
    }
  }
  streak.end();
}
