/**
 * Gives `work` a signal that aborts with the caller's, or after `ms`. Vercel's Edge Runtime has no `AbortSignal.any`,
 * and the timer of its `AbortSignal.timeout` outlives the call.
 */
export async function withTimeout<T>(
  ms: number,
  callers: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  callers?.throwIfAborted();
  const ending = new AbortController();
  const passOn = () => ending.abort(callers?.reason);
  const timeOut = () => ending.abort(new DOMException('The operation was aborted due to timeout', 'TimeoutError'));
  const timer = setTimeout(timeOut, ms);
  callers?.addEventListener('abort', passOn);
  try {
    return await work(ending.signal);
  } finally {
    clearTimeout(timer);
    callers?.removeEventListener('abort', passOn);
  }
}
