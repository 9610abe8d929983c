import type { WebhookRow } from '@postern/database';
import { isNotice, MINUTE, type NextStep, SECOND, type SendResult } from '@postern/domain';
import type { Tasks } from '@postern/runtime';
import type { WebhookStatus } from '../sending/webhook-status';
import { CircuitBreaker } from './circuit-breaker';
import { nextSendAt, noteEnd, noteStart, type SendState } from './decide';
import { type MemoryAccount, memoryOf } from './memory-limit';
import type { QueuedDelivery } from './queued-delivery';

/** Longer than a busy event loop explains. */
const SLOW_MS = 500;
/** No longer than a wait for a core explains. */
const QUICK_MS = 50;
/** A webhook whose `max_concurrency` allows fewer is slow on any machine, and its queue would hold up its tenant's others. */
const QUICK_PER_SECOND = 500;
/** `MemoryLimit` counts this three times, so it is half of the memory for requests. */
const SPARE_BYTES = 16 * 1024 * 1024;

/** Keeps the state that `decide` reads for one webhook, and reports what attempts show about its endpoint. */
export class WebhookThrottle implements SendState {
  readonly breaker = new CircuitBreaker();
  isPausing = false;
  inFlight = 0;
  bytesInFlight = 0;
  lastSendAt?: number;
  private probe?: QueuedDelivery;
  private lastProgressAt = performance.now();
  private lastDurationMs = 0;
  private lastAttemptAt = -Infinity;
  private reports = Promise.resolve();
  private unreported = 0;

  constructor(
    public webhook: WebhookRow,
    readonly webhookBacklog: SendState['webhookBacklog'],
    private readonly status: WebhookStatus,
    private readonly tasks: Tasks,
    private readonly memory: MemoryAccount,
  ) {
    if (status.isUnhealthy(webhook)) this.breaker.open(performance.now());
  }

  get isQuick(): boolean {
    return this.lastDurationMs < Math.min(QUICK_MS, (this.webhook.max_concurrency * SECOND) / QUICK_PER_SECOND);
  }

  reconfigure(webhook: WebhookRow): void {
    // With nothing left to report, a difference means that the webhook's last dispatcher knew better.
    const isUnhealthy = this.unreported > 0 ? this.breaker.isOpen : this.status.isUnhealthy(webhook);
    if (!webhook.circuit_breaker || (this.breaker.isOpen && !isUnhealthy)) this.breaker.close();
    else if (isUnhealthy && !this.breaker.isOpen) this.breaker.open(performance.now());
    // A new URL is probed at once.
    if (this.breaker.isOpen && webhook.url !== this.webhook.url) this.breaker.open(performance.now());
    this.webhook = webhook;
  }

  start(delivery: QueuedDelivery, now: number): void {
    if (this.inFlight === 0) this.lastProgressAt = now;
    if (this.breaker.isOpen) this.probe = delivery;
    this.memory.add(memoryOf(delivery.item));
    noteStart(this, delivery, now);
  }

  end(delivery: QueuedDelivery): void {
    this.lastProgressAt = performance.now();
    if (delivery === this.probe) this.probe = undefined;
    this.memory.add(-memoryOf(delivery.item));
    noteEnd(this, delivery);
  }

  /** Call it before `end`. */
  observe(delivery: QueuedDelivery, { verdict, durationMs, error }: SendResult, step: NextStep): void {
    const { webhook, breaker } = this;
    this.lastDurationMs = durationMs;
    this.lastAttemptAt = performance.now();
    if (step.kind === 'fail' && step.pause && !this.isPausing) {
      this.isPausing = true;
      this.report(() => this.status.pause(webhook).finally(() => (this.isPausing = false)));
    }
    const wasOpen = breaker.isOpen;
    // A notice that fails must not cause another notice.
    if (!webhook.circuit_breaker || (!wasOpen && verdict !== 'accepted' && isNotice(delivery.item.event_type))) return;
    breaker.observe(verdict, performance.now(), delivery === this.probe);
    if (breaker.isOpen === wasOpen) return;
    this.report(() => (wasOpen ? this.status.recovered(webhook) : this.status.unhealthy(webhook, error)));
  }

  /** An offer to a poller that stays away is in flight for days. So beyond its first, it gets only memory that is spare. */
  lacksSpareMemory({ item }: QueuedDelivery, now: number): boolean {
    const awaitsPoller = this.webhook.destination?.type === 'poll' && now - this.lastAttemptAt > MINUTE;
    return awaitsPoller && this.inFlight > 0 && !this.memory.fits(memoryOf(item) + SPARE_BYTES);
  }

  /** Whether the webhook's own rate or speed explains a queue, however busy this process is. */
  isBottleneck(now: number): boolean {
    const isStalled = this.inFlight > 0 && now - this.lastProgressAt > SLOW_MS;
    return this.webhook.rate_limit !== null || this.lastDurationMs > SLOW_MS || isStalled;
  }

  /** Whether a new throttle would behave the same. */
  isIdle(now: number): boolean {
    return this.inFlight === 0 && this.unreported === 0 && this.breaker.isIdle(now) && now >= nextSendAt(this, now);
  }

  /** One at a time, so that the last change is the one that stays. */
  private report(change: () => Promise<void>): void {
    this.unreported++;
    this.reports = this.reports.then(change).finally(() => this.unreported--);
    this.tasks.add(this.reports);
  }
}
