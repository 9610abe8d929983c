import { MINUTE, SECOND } from '@postern/domain';

const FAILURES_TO_OPEN = 50;
const FIRST_PROBE_MS = SECOND;
const LONGEST_PROBE_MS = MINUTE;

/** What an attempt says of its endpoint. A refusal, such as 404, shows that it is up and is still no success. */
export type Sign = 'success' | 'refusal' | 'outage';

/** Stops a dead endpoint from using up attempts. Times are in milliseconds, on any steady clock. */
export class Breaker {
  /** When each failure of the current run ended. */
  private failures: number[] = [];
  private probeAt = 0;
  private probeWait = FIRST_PROBE_MS;
  /** After a recovery each success allows one more request at once, so the endpoint is not knocked over again. */
  private ramp = Infinity;

  constructor(public isOpen: boolean) {}

  /** How many requests may be in flight. */
  allowance(now: number): number {
    return this.isOpen ? Number(now >= this.probeAt) : this.ramp;
  }

  /** `wasProbe` tells a probe from a request that was in flight when the breaker opened. */
  observe(sign: Sign, now: number, wasProbe: boolean): void {
    if (this.isOpen) {
      if (sign === 'success') this.close(1);
      else if (wasProbe) this.probeAt = now + (this.probeWait = Math.min(this.probeWait * 2, LONGEST_PROBE_MS));
    } else if (sign === 'outage') {
      this.failures = [...this.failures.filter((at) => now - at <= MINUTE), now];
      if (this.failures.length < FAILURES_TO_OPEN) return;
      this.isOpen = true;
      this.probeAt = now + (this.probeWait = FIRST_PROBE_MS);
    } else {
      this.failures.length = 0;
      this.ramp++;
    }
  }

  /** For when the webhook was given a new URL. */
  probeNow(): void {
    this.probeAt = 0;
    this.probeWait = FIRST_PROBE_MS;
  }

  close(ramp = Infinity): void {
    this.isOpen = false;
    this.failures = [];
    this.ramp = ramp;
  }

  isAtRest(now: number): boolean {
    return !this.isOpen && now - (this.failures.at(-1) ?? -Infinity) > MINUTE;
  }
}
