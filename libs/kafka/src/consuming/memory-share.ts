import type { Window } from './partition-progress';

/** An item's bytes are a view of a fetch, so they can keep two or three times as much in memory. */
const MAX_BYTES = 128 * 1024 * 1024;
/** The garbage collector's pauses grow with the number of items, so windows shrink as all partitions together near this many full ones. */
const MAX_WINDOWS = 4;
/** Each partition keeps this part of its window's bytes, so that none is stopped by what the others hold. */
const LEAST_PART = 1 / 32;

/** The unfinished items over all of a consumer's partitions. Their windows shrink as it fills. */
export class MemoryShare {
  private readonly used: Window = { items: 0, bytes: 0 };

  constructor(private readonly maxBytes = MAX_BYTES) {}

  /** Notes a change in what one partition holds. */
  replace(before: Window, now: Window): void {
    this.used.items += now.items - before.items;
    this.used.bytes += now.bytes - before.bytes;
  }

  narrow(window: Window, leastItems = window.items): Window {
    const limitOf = (unit: keyof Window, total: number, least: number) =>
      Math.min(Math.max((total - this.used[unit]) / 2, least), window[unit]);
    return {
      items: limitOf('items', MAX_WINDOWS * window.items, leastItems),
      bytes: limitOf('bytes', this.maxBytes, window.bytes * LEAST_PART),
    };
  }
}
