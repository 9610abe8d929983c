import type { LoopCountStore, WebhookRow } from '@postern/database';
import { type Delivery, MINUTE } from '@postern/domain';
import { Batcher, retryWhileUnavailable } from '@postern/runtime';
import { hash } from 'node:crypto';
import { LoopCounter } from './loop-counter';

const ROWS_AT_ONCE = 200;
/** Enough of a delivery's id to tell it from the others of its correspondent. */
const ID_LENGTH = 10;

/**
 * The loop guard's counts for the webhooks of one partition. A delivery goes on only once its count is saved, so the
 * partition's next owner starts from whole counts. Only deliveries to webhooks that have a guard wait for that.
 */
export class PartitionLoopGuard {
  private readonly counters = new Map<string, LoopCounter>();
  private loaded?: Promise<void>;
  /** The last delivery that waits, by webhook. */
  private readonly waiting = new Map<string, Promise<void>>();
  /** Each item is a webhook's id, a space and a correspondent. */
  private readonly saves = new Batcher<string>({
    maxBytes: ROWS_AT_ONCE,
    write: (keys) => retryWhileUnavailable(() => this.save(new Set(keys)), this.signal),
  });
  private sweepAt = 0;

  constructor(
    private readonly store: LoopCountStore,
    private readonly partition: number,
    private readonly signal: AbortSignal,
  ) {}

  load(): Promise<void> {
    const read = () => this.sweep().then(() => this.store.load(this.partition));
    return (this.loaded ??= retryWhileUnavailable(read, this.signal).then((counts) => {
      for (const count of counts) this.counterOf(count.webhook_id).set(count);
    }));
  }

  /** A webhook whose guard was just removed may still have deliveries here, which later ones must not overtake. */
  appliesTo(webhook: WebhookRow): boolean {
    return webhook.loop_guard !== null || this.waiting.has(webhook.id);
  }

  /** Counts the delivery, and then tells `next` whether it is one too many. Each webhook's deliveries stay in order. */
  judge(webhook: WebhookRow, delivery: Delivery, next: (isOverLimit: boolean) => void): Promise<void> {
    const counted = this.load().then(() => this.count(webhook, delivery));
    const judged = Promise.all([counted, this.waiting.get(webhook.id)]).then(([isOverLimit]) => {
      if (this.waiting.get(webhook.id) === judged) this.waiting.delete(webhook.id);
      if (!this.signal.aborted) next(isOverLimit);
    });
    this.waiting.set(webhook.id, judged);
    return judged;
  }

  private async count({ id: webhookId, loop_guard }: WebhookRow, delivery: Delivery): Promise<boolean> {
    const { id, attempt, correspondent, queued_at, first_accepted_at = queued_at } = delivery;
    if (!loop_guard || !correspondent || attempt > 1) return false;
    const hashed = hash('sha256', `${webhookId} ${correspondent}`, 'base64').slice(0, 22);
    const isOverLimit = this.counterOf(webhookId).trips(loop_guard, hashed, first_accepted_at, id.slice(-ID_LENGTH));
    await this.saves.add(`${webhookId} ${hashed}`, 1);
    return isOverLimit;
  }

  private counterOf(webhookId: string): LoopCounter {
    const counter = this.counters.get(webhookId) ?? new LoopCounter();
    this.counters.set(webhookId, counter);
    return counter;
  }

  private async save(keys: Set<string>): Promise<void> {
    const counts = [...keys].flatMap((key) => {
      const [webhook_id = '', correspondent = ''] = key.split(' ');
      const counter = this.counters.get(webhook_id);
      if (!counter) return [];
      return { webhook_id, correspondent, events: counter.eventsOf(correspondent), expires_at: counter.expiresAt };
    });
    await this.store.save(this.partition, counts);
    if (Date.now() >= this.sweepAt) await this.sweep();
  }

  private async sweep(): Promise<void> {
    const now = Date.now();
    this.sweepAt = now + MINUTE;
    for (const [webhookId, { expiresAt }] of this.counters) if (expiresAt < now) this.counters.delete(webhookId);
    await this.store.deleteExpired(this.partition, now);
  }
}
