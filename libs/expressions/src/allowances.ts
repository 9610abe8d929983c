import { WorkRates } from '@postern/runtime';

/** About a tenth of the thread's time. */
const STEPS_PER_MS = 100;
const BURST_STEPS = 100_000;

/** Keeps each tenant's costly expressions to a share of one thread's time. */
export class Allowances extends WorkRates {
  constructor(now?: () => number) {
    super(STEPS_PER_MS, BURST_STEPS, now);
  }
}
