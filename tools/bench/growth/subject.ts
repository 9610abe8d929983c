import { setTimeout as sleep } from 'node:timers/promises';
import type { Rig } from '../rig';

export const POLL_MS = 25;
/** Longer than a bulk replay waits between its steps. */
const MAX_SILENCE_MS = 60_000;

export interface Operation {
  name: string;
  /** Does it once, on a tenant that has been filled to this size. It may give the milliseconds that count. */
  run(rig: Rig, tenantId: string, size: number): Promise<unknown>;
  /** One that takes seconds needs no warm-up, and leaves the projection with work to do. */
  isLong?: boolean;
}

/** Stored data, and what is timed on it. */
export interface Subject {
  usual: number;
  unit: string;
  /** Makes a tenant that has this much, and gives its id. */
  fill(rig: Rig, size: number): Promise<string>;
  operations: Operation[];
}

/** A list call. An answer of another length would mean that something else is being timed. */
export function listing(name: string, path: string, length: number): Operation {
  return {
    name,
    async run(rig, tenantId) {
      const { data } = await rig.operator.actingOn(tenantId).get<{ data: unknown[] }>(path);
      expectCount(name, data.length, length);
    },
  };
}

/** Gives the time from the start of the work to the receipt of the last of this many different events. */
export async function timeDeliveries(rig: Rig, count: number, work: () => unknown): Promise<number> {
  const arrived = new Set<number>();
  const start = performance.now();
  let last = start;
  rig.receiver.onArrival = (seq) => {
    arrived.add(seq);
    last = performance.now();
  };
  await work();
  while (arrived.size < count && performance.now() - last < MAX_SILENCE_MS) await sleep(POLL_MS);
  expectCount('Deliveries', arrived.size, count);
  return last - start;
}

export function expectCount(what: string, actual: number, expected: number): void {
  if (actual !== expected) throw new Error(`${what}: expected ${expected}, and got ${actual}.`);
}
