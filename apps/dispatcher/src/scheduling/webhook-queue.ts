import type { Catalog } from '@postern/catalog';
import type { WebhookRow } from '@postern/database';
import { type Delivery, SECOND } from '@postern/domain';
import type { Job, OwnedPartition } from '@postern/kafka';
import type { Tasks } from '@postern/runtime';
import Denque from 'denque';
import type { WebhookBacklog } from '../backlog/webhook-backlog';
import type { AttemptSender } from '../sending/attempt-sender';
import type { DeliveryRecorder } from '../sending/delivery-recorder';
import type { WebhookStatus } from '../sending/webhook-status';
import { decide, nextSendAt } from './decide';
import { KafkaDelivery } from './kafka-delivery';
import { type MemoryAccount, memoryOf } from './memory-limit';
import { QueuePace } from './queue-pace';
import type { SendBudget } from './send-budget';
import { WebhookThrottle } from './webhook-throttle';

/** A queue that is longer or older than this moves to the backlog, before it fills the window that its neighbours share. */
const MAX_LENGTH = 1000;
const MAX_BYTES = 8 * 1024 * 1024;
const MAX_WAIT_MS = SECOND;

/** One webhook's deliveries. They wait in memory for a moment at most, and in the backlog for any longer. */
export class WebhookQueue {
  private readonly inMemory = new Denque<KafkaDelivery>();
  private readonly pace = new QueuePace(performance.now());
  /** A webhook that has been deleted has none, and its deliveries are cancelled. */
  private throttle?: WebhookThrottle;
  /** The throttle that it had before. A request that is still in flight may yet be put back in this queue. */
  private formerThrottle?: WebhookThrottle;
  private rateTimer?: NodeJS.Timeout;
  private isWaitingForBudget = false;
  /** It keeps its turn for memory while it waits for the budget, or it might never have both turns at once. */
  private hasMemoryTurn = false;
  lastAddedAt = -Infinity;

  constructor(
    readonly webhookBacklog: WebhookBacklog,
    private readonly partition: OwnedPartition<Delivery>,
    private readonly tasks: Tasks,
    private readonly budget: SendBudget,
    /** For its requests in flight. */
    private readonly memory: MemoryAccount,
    private readonly catalog: Catalog,
    private readonly sender: AttemptSender,
    private readonly recorder: DeliveryRecorder,
    private readonly status: WebhookStatus,
  ) {}

  get lengthInMemory(): number {
    return this.inMemory.length;
  }

  /** Takes the webhook as it stands now, at the start and after each change. */
  configure(webhook: WebhookRow | undefined): void {
    if (!webhook) [this.throttle, this.formerThrottle] = [undefined, this.throttle ?? this.formerThrottle];
    else if (this.throttle) this.throttle.reconfigure(webhook);
    else this.throttle = new WebhookThrottle(webhook, this.webhookBacklog, this.status, this.tasks, this.memory);
    this.webhookBacklog.requestReview();
    this.startDueWork();
  }

  add({ item, position }: Job<Delivery>, isOverLoopLimit: boolean): void {
    const { throttle } = this;
    const key = throttle?.webhook.ordered ? item.ordering_key : undefined;
    const delivery = new KafkaDelivery(item, position, key, this.partition, this.inMemory, this.recorder);
    this.lastAddedAt = delivery.queuedAt;
    if (this.webhookBacklog.hasRead(delivery)) return delivery.complete();
    if (throttle && isOverLoopLimit) return this.webhookBacklog.hold(delivery, 'loop_guard');
    const decision = throttle && decide(throttle, delivery, delivery.queuedAt);
    if (decision?.action === 'hold') return this.webhookBacklog.hold(delivery, decision.reason);
    this.inMemory.push(delivery);
    this.startDueWork();
  }

  /** Starts deliveries, those from the backlog first, until one has to wait. It is safe to call at any time. */
  readonly startDueWork = (): void => {
    const { partition, throttle, webhookBacklog, inMemory } = this;
    if (this.isWaitingForBudget || !partition.isOwned() || partition.signal.aborted) return;
    // The change that the catalog lacks may be a pause, a new URL or a deletion.
    if (throttle && this.catalog.isStale(throttle.webhook.tenant_id)) return;
    webhookBacklog.startDueWork(throttle?.webhook);
    for (let next; (next = webhookBacklog.peek() ?? inMemory.peekFront());) {
      const now = performance.now();
      const decision = throttle && decide(throttle, next, now);
      if (decision?.action === 'hold') return this.moveToBacklog(now);
      if (decision?.action === 'wait') return decision.isRateLimited ? this.awaitRate(now) : undefined;
      if (!(next.source === 'kafka' ? partition.mayStart(next) : webhookBacklog.mayStart())) return;
      if (next.source === 'backlog' && throttle?.lacksSpareMemory(next, now)) return;
      const bytes = memoryOf(next.item);
      if (throttle && !(this.hasMemoryTurn && this.memory.fits(bytes)) && !this.memory.hasRoom(bytes)) return;
      this.isWaitingForBudget = !this.budget.take(this.onBudget, next.item.tenant_id, next.item.body.length);
      this.hasMemoryTurn = this.isWaitingForBudget;
      if (this.isWaitingForBudget) return;
      (next.source === 'kafka' ? inMemory : webhookBacklog).shift();
      this.pace.noteStart();
      throttle?.start(next, now);
      this.tasks.add(
        throttle ? this.sender.deliver(next, throttle, this.startDueWork) : this.recorder.drop(next, 'webhook_deleted'),
      );
    }
  };

  /** The periodic check. A queue that moves fast, or waits only for this machine, stays in memory and the rest in Kafka. */
  check(now: number, isOverloaded: boolean, isShortOfCores: boolean): void {
    const first = this.inMemory.peekFront();
    const wouldKeepUp = !first || (isShortOfCores && this.throttle?.isQuick === true);
    const isSlow = this.pace.slowForMs(now, wouldKeepUp) > MAX_WAIT_MS && !isOverloaded;
    if (first && this.throttle) {
      const room = Math.min(MAX_LENGTH, MAX_BYTES / first.item.body.length);
      const isOverdue = this.inMemory.length > room || now - first.queuedAt > MAX_WAIT_MS;
      if (isOverdue && (isSlow || this.throttle.isBottleneck(now))) this.webhookBacklog.mustQueue = true;
      this.moveToBacklog(now);
    }
    this.startDueWork();
  }

  moveAllToBacklog(): void {
    this.webhookBacklog.mustQueue = true;
    this.moveToBacklog(performance.now());
  }

  /** Gives back its memory, once nothing is under way any more. */
  close(): void {
    this.memory.close();
    this.webhookBacklog.memory.close();
  }

  isIdle(now: number): boolean {
    if (!this.inMemory.isEmpty() || !this.webhookBacklog.isEmpty || this.formerThrottle?.inFlight) return false;
    return !this.throttle || this.throttle.isIdle(now);
  }

  /** Moves deliveries from memory for as long as `decide` says to hold them. */
  private moveToBacklog(now: number): void {
    for (let next; this.throttle && (next = this.inMemory.peekFront()); this.inMemory.shift()) {
      const decision = decide(this.throttle, next, now);
      if (decision.action !== 'hold') return;
      this.webhookBacklog.hold(next, decision.reason);
    }
  }

  private awaitRate(now: number): void {
    if (this.throttle)
      this.rateTimer ??= setTimeout(this.onRate, Math.min(nextSendAt(this.throttle, now) - now, SECOND));
  }

  private readonly onRate = (): void => {
    this.rateTimer = undefined;
    this.startDueWork();
  };

  private readonly onBudget = (): void => {
    this.isWaitingForBudget = false;
    this.startDueWork();
  };
}
