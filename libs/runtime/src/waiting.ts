import { Unavailable } from '@postern/domain';
import { setTimeout as sleep } from 'node:timers/promises';
import { warnSparingly } from './logger';

const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 2000;

/** Waits out a dependency that is down. Any other error is thrown, and so is the last one once the signal aborts. */
export async function patiently<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let wait = FIRST_WAIT_MS; ; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      warnSparingly(error.message);
      if (!(await rest(wait, signal))) throw error;
    }
  }
}

/** Sleeps, and says whether it slept to the end. */
export function rest(ms: number, signal?: AbortSignal): Promise<boolean> {
  return sleep(ms, true, { signal }).catch(() => false);
}

/** Stops waiting for a dependency that does not answer. The work itself goes on. */
export function within<T>(ms: number, dependency: string, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Unavailable(dependency, 'no answer in time')), ms);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Runs the work again and again, one run at a time, until the signal aborts. A run that fails is logged. */
export async function every(ms: number, signal: AbortSignal, work: () => Promise<unknown>): Promise<void> {
  while (await rest(ms, signal)) await work().catch((error: unknown) => warnSparingly(String(error)));
}
