import type { WebhookRow } from '@postern/database';
import { type Delivery, isNotice, isOutage, isSuccess, type Outcome, SECOND, type Step } from '@postern/domain';
import { Breaker } from './breaker';
import { RateLimit } from './rate-limit';
import type { Surroundings } from './surroundings';

/** Longer than a busy event loop explains. */
const SLOW_MS = 500;

/** Decides when a webhook may be sent to: its pause, breaker, concurrency and rate. */
export class TrafficLight {
  private readonly breaker: Breaker;
  private readonly limit = new RateLimit();
  private inFlight = 0;
  private movedAt = 0;
  private lastDuration = 0;
  private timer?: NodeJS.Timeout;
  /** The endpoint asked for a pause, which the catalog does not show yet. */
  private pausing = false;
  private reports = Promise.resolve();
  private unreported = 0;
  private url?: string;

  constructor(
    webhook: WebhookRow | undefined,
    private readonly around: Surroundings,
    private readonly wake: () => void,
  ) {
    this.breaker = new Breaker(Boolean(webhook?.unhealthy_since));
    this.url = webhook?.url;
  }

  /** Why nothing, or nothing but probes, can go. */
  closure(webhook: WebhookRow): 'paused' | 'circuit_open' | undefined {
    if (webhook.paused || this.pausing) return 'paused';
    return this.breaker.isOpen ? 'circuit_open' : undefined;
  }

  /** Takes a place for one request, to be given back with `leave`. */
  enter(webhook: WebhookRow): boolean {
    const now = performance.now();
    if (this.closure(webhook) === 'paused') return false;
    if (this.inFlight >= Math.min(webhook.max_concurrency, this.breaker.allowance(now))) return false;
    const wait = this.limit.take(webhook.rate_limit, now);
    if (wait > 0) {
      this.timer ??= setTimeout(
        () => {
          this.timer = undefined;
          this.wake();
        },
        Math.min(wait, SECOND),
      );
      return false;
    }
    if (this.inFlight++ === 0) this.movedAt = now;
    return true;
  }

  leave(): void {
    this.inFlight--;
    this.movedAt = performance.now();
  }

  observe(webhook: WebhookRow, delivery: Delivery, outcome: Outcome, step: Step, wasProbe: boolean): void {
    this.lastDuration = outcome.durationMs;
    if (step.kind === 'fail' && step.pause && !this.pausing) {
      this.pausing = true;
      this.report(() => this.around.status.pause(webhook).finally(() => (this.pausing = false)));
    }
    const wasOpen = this.breaker.isOpen;
    // A notice that fails must not cause another notice.
    if (!webhook.circuit_breaker || (!wasOpen && isNotice(delivery.event_type) && !isSuccess(outcome))) return;
    this.breaker.observe(
      isSuccess(outcome) ? 'success' : isOutage(outcome) ? 'outage' : 'refusal',
      performance.now(),
      wasProbe,
    );
    if (this.breaker.isOpen === wasOpen) return;
    this.report(() =>
      wasOpen ? this.around.status.recovered(webhook) : this.around.status.unhealthy(webhook, outcome),
    );
  }

  reconsider(webhook: WebhookRow): void {
    if (!webhook.circuit_breaker) this.breaker.close();
    if (webhook.url !== this.url) this.breaker.probeNow();
    this.url = webhook.url;
  }

  isSlow(now: number): boolean {
    return this.lastDuration > SLOW_MS || (this.inFlight > 0 && now - this.movedAt > SLOW_MS);
  }

  /** Whether a new one would behave the same. */
  isAtRest(now: number): boolean {
    return this.inFlight === 0 && this.unreported === 0 && this.breaker.isAtRest(now) && this.limit.isAtRest(now);
  }

  /** One at a time, so that the last change is the one that stays. */
  private report(change: () => Promise<void>): void {
    this.unreported++;
    this.reports = this.reports.then(change).finally(() => this.unreported--);
    this.around.tasks.add(this.reports);
  }
}
