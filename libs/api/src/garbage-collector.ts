import { setFlagsFromString } from 'node:v8';

/** The settings hold for all threads of the process. */
export function tuneGarbageCollector(): void {
  // V8 would allocate batched items in the old heap, where they keep each request's garbage alive.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Few objects survive the young heap, so collecting it in parallel costs more than it saves.
  setFlagsFromString('--no-parallel-scavenge');
  // V8 would collect the young heap when it is only four fifths full.
  setFlagsFromString('--no-minor-gc-task');
  // V8 would let the old heap grow to four times what is in use. Under large bodies it would allow only a tenth more, and
  // count their buffers against that, so that every few events would cause a full collection. With more than this,
  // the garbage of two threads could take `npm start` past a gigabyte.
  setFlagsFromString('--heap-growing-percent=60');
  // The services' threads have their heaps by now. Each thread for mail or patterns would grow a young heap as large.
  setFlagsFromString('--max-semi-space-size=8');
}
