import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import type { Caller } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { PollStore } from '@postern/database';
import { Refusal, SECOND } from '@postern/domain';
import { repeatEvery } from '@postern/runtime';
import { notFound } from '../resources/resource';
import { PollBatches } from './poll-batches';
import { PollPace } from './poll-pace';
import type { PollRequest } from './polling-schemas';

/** After an acknowledgement the next deliveries take a moment to be offered. An empty answer then would mislead. */
const LEAST_WAIT_MS = 200;
/** A notice ends a wait at once. This finds what a lost notice was about. */
const RECHECK_MS = 2 * SECOND;
const RECONNECT_MS = 100;
/** Each notice makes every waiting poll of its webhook ask Postgres. */
const MAX_POLLS = 32;

/** Hands the messages that the dispatchers offer to pollers, and takes their acknowledgements. */
@Injectable()
export class Polling implements OnModuleDestroy {
  /** How to wake each poll that is under way, by webhook. */
  private readonly polls = new Map<string, Set<{ wake?: () => void }>>();
  private readonly pace = new PollPace();
  private readonly stopping = new AbortController();
  private listening?: Promise<void>;

  constructor(
    private readonly store: PollStore,
    private readonly batches: PollBatches,
    private readonly catalog: Catalog,
  ) {}

  /** Polls that wait are answered now, so that they do not hold up the stop. */
  onModuleDestroy(): void {
    this.stopping.abort();
    this.wakeAll();
  }

  /**
   * Gives the JSON of each message, with commas between them. `isGone` says whether the poller has hung up. It is then
   * given nothing, which would only time out.
   */
  async poll(caller: Caller, id: string, { limit, wait_seconds }: PollRequest, isGone: () => boolean): Promise<string> {
    const tokenHash = await this.tokenHashOf(caller, id);
    const polls = this.polls.get(id) ?? new Set();
    if (polls.size >= MAX_POLLS)
      throw new Refusal('conflict', `id: this webhook has ${MAX_POLLS} polls waiting already.`);
    const poll: { wake?: () => void } = {};
    this.polls.set(id, polls.add(poll));
    this.listening ??= this.listen();
    const deadline = performance.now() + Math.max(wait_seconds * SECOND, LEAST_WAIT_MS);
    try {
      for (let timesPutOff = 0; ;) {
        await this.pace.turnOf(id);
        const webhook = this.catalog.webhooks.get(id);
        // A wait ends when the token is replaced or the key is revoked.
        if (webhook?.poll_token_hash !== tokenHash || this.isRevoked(caller) || isGone()) return '';
        const woken = new Promise<void>((resolve) => (poll.wake = resolve));
        const take = () => this.batches.take(caller.tenantId, { webhookId: id, limit, timesPutOff });
        const answer = await this.pace.observe(webhook, limit, take);
        timesPutOff = answer ? 0 : timesPutOff + 1;
        if (!answer) continue;
        const left = deadline - performance.now();
        if (answer.count > 0 || left <= 0 || this.stopping.signal.aborted) return answer.messages;
        const timer = setTimeout(() => poll.wake?.(), Math.min(left, RECHECK_MS));
        await woken;
        clearTimeout(timer);
      }
    } finally {
      polls.delete(poll);
      if (polls.size === 0) this.polls.delete(id);
    }
  }

  async acknowledge(caller: Caller, id: string, deliveryIds: string[]): Promise<{ acknowledged: string[] }> {
    await this.tokenHashOf(caller, id);
    return { acknowledged: await this.batches.acknowledge(caller.tenantId, id, deliveryIds) };
  }

  private async tokenHashOf({ tenantId }: Caller, id: string): Promise<string> {
    const look = () => this.catalog.webhooks.get(id);
    // Another replica may have made it a polled webhook a moment ago.
    if (!look()?.poll_token_hash || this.catalog.isStale(tenantId)) await this.catalog.demandFresh();
    const webhook = look();
    if (webhook?.tenant_id !== tenantId) throw notFound('webhook', id);
    if (webhook.poll_token_hash) return webhook.poll_token_hash;
    throw new Refusal('conflict', 'id: this webhook is not polled. Its destination must be {"type": "poll"}.');
  }

  private isRevoked({ keyId }: Caller): boolean {
    return !!keyId && !this.catalog.api_keys.get(keyId);
  }

  private listen(): Promise<void> {
    const { signal } = this.stopping;
    const onNotice = (id: string, count: number) => {
      this.pace.noteOffers(id, count);
      this.wake(id);
    };
    return repeatEvery(RECONNECT_MS, signal, () => this.store.listen('offers', onNotice, () => this.wakeAll(), signal));
  }

  private wake(id: string): void {
    for (const poll of this.polls.get(id) ?? []) poll.wake?.();
  }

  private wakeAll(): void {
    for (const id of this.polls.keys()) this.wake(id);
  }
}
