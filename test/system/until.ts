import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until the check gives something truthy, and gives that. A check that throws is tried again. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 45_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let cause; ; await sleep(40)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${check}${cause ? `: ${cause}` : ''}`);
  }
}
