import { sleep } from '@postern/runtime';
import Denque from 'denque';

/** This many steps take a few milliseconds. */
const STEPS_PER_TURN = 250;
const PAUSE_MS = 5;

/** Handles items in order, and pauses after every few, so that a long queue takes only a part of the thread. */
export class PacedQueue<T> {
  private readonly items = new Denque<T>();
  private isRunning = false;

  /** `handle` gives the number of steps that the item took. */
  constructor(private readonly handle: (item: T) => number) {}

  get length(): number {
    return this.items.length;
  }

  add(item: T): void {
    this.items.push(item);
    if (!this.isRunning) void this.run();
  }

  clear(): void {
    this.items.clear();
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    // The items that are added in this turn count against the same steps.
    await Promise.resolve();
    for (let item, steps = 0; (item = this.items.shift()) !== undefined;) {
      if ((steps += this.handle(item)) < STEPS_PER_TURN) continue;
      steps = 0;
      await sleep(PAUSE_MS);
    }
    this.isRunning = false;
  }
}
