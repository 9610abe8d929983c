import { ApiError } from './api-error';

const FIRST_WAIT_MS = 500;
const LONGEST_BACKOFF_MS = 8000;
const PASSING_STATUSES = [408, 500, 502, 503, 504];

export interface RetryPolicy {
  retries: number;
  /** Whether the call does no harm if it arrives twice. */
  isRepeatable: boolean;
  /** No wait goes on past this many milliseconds from the start. */
  withinMs: number;
  signal?: AbortSignal;
}

/** How long to wait after this failure, or nothing if another try cannot help or might do the work twice. */
export function waitAfter(error: unknown, tries: number, isRepeatable: boolean, random: number): number | undefined {
  const refusal = error instanceof ApiError ? error : undefined;
  const mayPass = !refusal || PASSING_STATUSES.includes(refusal.status);
  // A 429 says that nothing was done. After any other failure, the call may have been carried out.
  if (refusal?.status !== 429 && !(mayPass && isRepeatable)) return undefined;
  const backoff = Math.min(FIRST_WAIT_MS * 2 ** (tries - 1), LONGEST_BACKOFF_MS) * (1 - random / 2);
  return Math.max(backoff, (refusal?.retryAfterSeconds ?? 0) * 1000);
}

export async function withRetries<T>(policy: RetryPolicy, attempt: () => Promise<T>): Promise<T> {
  const { retries, isRepeatable, withinMs, signal } = policy;
  const deadline = Date.now() + withinMs;
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      const wait = tries <= retries ? waitAfter(error, tries, isRepeatable, Math.random()) : undefined;
      if (wait === undefined || signal?.aborted || Date.now() + wait >= deadline) throw error;
      await sleep(wait, signal);
      signal?.throwIfAborted();
    }
  }
}

function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}
