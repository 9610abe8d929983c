import { pollLingerMs, type PollOffer, type PollOutcome, type PollStore } from '@postern/database';
import { randomId, SECOND, type SendResult } from '@postern/domain';
import { Batcher, repeatEvery, reportFault, Tasks, warnThrottled, withTimeout } from '@postern/runtime';
import { type Destination, NotSent, type SendLimits, type SignedMessage } from '../destination';

/** A message that nobody polls in this time is signed anew, so that its timestamp and download URLs are fresh. */
const OFFER_MS = 30 * SECOND;
/** A delivery that is not in the backlog is given back this soon, so that it can move there. */
const FIRST_OFFER_MS = 2 * SECOND;
/** A notice brings each acknowledgement at once. This finds timeouts, and what a lost notice was about. */
const COLLECT_MS = 500;
/** An outcome that is this late was lost with a connection to Postgres. The message is then offered again. */
const LOST_MS = 30 * SECOND;
const MAX_BATCH_BYTES = 4 * 1024 * 1024;
const LARGE_MESSAGE_BYTES = 16 * 1024;

interface PollTarget {
  id: string;
  updated_at: Date;
}

interface Offer {
  giveUpAt: number;
  outcome: Promise<PollOutcome | undefined>;
  settle: (outcome?: PollOutcome | Promise<never>) => void;
}

/** One webhook's offers that have no outcome yet, by delivery. */
interface WebhookOffers {
  owner: string;
  offers: Map<string, Offer>;
}

/**
 * Offers each message in Postgres, where any admin replica can hand it to a poller. To the dispatcher that is a request
 * in flight, whose answer is the acknowledgement. So order, rate, retries and the breaker need nothing of their own.
 */
export class PollDestination implements Destination<PollTarget> {
  private readonly webhooks = new Map<string, WebhookOffers>();
  /** Each time that this process owns a partition, it offers under a new name. */
  private readonly owners = new WeakMap<AbortSignal, string>();
  private readonly closing = new AbortController();
  /** Small messages do not wait behind large ones. */
  private readonly writes = { small: this.createWriter(), large: this.createWriter() };
  /** It takes the ids of the webhooks that may have outcomes. */
  private readonly collections = new Batcher<string>({ lingerMs: pollLingerMs, write: (ids) => this.collect(ids) });
  private readonly withdrawals = new Tasks((error) => warnThrottled(String(error)));
  private position = 0;
  private isStarted = false;

  constructor(private readonly store: PollStore) {}

  async send(target: PollTarget & SendLimits, message: SignedMessage): Promise<SendResult> {
    if (message.signal.aborted || this.closing.signal.aborted) throw new NotSent();
    this.start();
    // After a crash, one delivery can be under way twice. Both wait for the one outcome.
    const offer = this.webhooks.get(target.id)?.offers.get(message.delivery.id) ?? this.offer(target, message);
    const { isAcknowledged, heldMs: durationMs = null } = (await offer.outcome) ?? {};
    if (durationMs === null) throw new NotSent();
    const startedAt = Date.now() - Math.round(durationMs);
    if (isAcknowledged) return { verdict: 'accepted', category: 'confirmed', startedAt, durationMs };
    const error = `timeout: The poller did not acknowledge within ${target.timeout_seconds} s.`;
    return { verdict: 'unavailable', category: 'timeout', error, startedAt, durationMs };
  }

  close(): Promise<void> {
    this.closing.abort();
    for (const owner of new Set([...this.webhooks.values()].map((own) => own.owner)))
      this.withdrawals.add(this.withdraw(owner));
    return this.withdrawals.settle();
  }

  private offer(
    target: PollTarget & SendLimits,
    { headers, body, delivery, emailId, isInBacklog, signal }: SignedMessage,
  ): Offer {
    const waitMs = isInBacklog ? OFFER_MS : FIRST_OFFER_MS;
    const own = this.offersOf(target.id, signal);
    const offer = this.track(target.id, own, delivery.id, waitMs + target.timeout_seconds * SECOND + LOST_MS);
    const row: PollOffer = {
      webhook_id: target.id,
      delivery_id: delivery.id,
      email_id: emailId,
      owner: own.owner,
      position: this.position++,
      webhook_updated_ms: target.updated_at.getTime(),
      wait_ms: waitMs,
      message: Buffer.from(JSON.stringify({ delivery_id: delivery.id, headers, body: body.toString() })),
    };
    const { length } = row.message;
    const written = this.writes[length > LARGE_MESSAGE_BYTES ? 'large' : 'small'].add(
      { row, offer, tenantId: delivery.tenant_id },
      length,
    );
    written.catch(() => offer.settle(written as Promise<never>));
    return offer;
  }

  private offersOf(webhookId: string, signal: AbortSignal): WebhookOffers {
    let own = this.webhooks.get(webhookId);
    if (!own) this.webhooks.set(webhookId, (own = { owner: this.ownerOf(signal), offers: new Map() }));
    return own;
  }

  private ownerOf(signal: AbortSignal): string {
    const known = this.owners.get(signal);
    if (known) return known;
    const owner = randomId();
    this.owners.set(signal, owner);
    signal.addEventListener('abort', () => this.withdrawals.add(this.withdraw(owner)));
    return owner;
  }

  private track(webhookId: string, { offers }: WebhookOffers, deliveryId: string, forMs: number): Offer {
    let resolve: Offer['settle'];
    const offer: Offer = {
      giveUpAt: performance.now() + forMs,
      outcome: new Promise((settle) => (resolve = settle)),
      settle: (outcome) => {
        if (offers.get(deliveryId) !== offer) return;
        offers.delete(deliveryId);
        if (offers.size === 0) this.webhooks.delete(webhookId);
        resolve(outcome);
      },
    };
    offers.set(deliveryId, offer);
    return offer;
  }

  private createWriter(): Batcher<{ row: PollOffer; offer: Offer; tenantId: string }> {
    let previousWebhooks = 0;
    return new Batcher({
      maxBytes: MAX_BATCH_BYTES,
      ownerOf: ({ tenantId }) => tenantId,
      lingerMs: () => pollLingerMs(previousWebhooks),
      write: async (all) => {
        // An offer that was given up while it waited here may have a successor in the same batch.
        const open = all.filter(
          ({ row, offer }) => this.webhooks.get(row.webhook_id)?.offers.get(row.delivery_id) === offer,
        );
        previousWebhooks = new Set(open.map(({ row }) => row.webhook_id)).size;
        if (open.length > 0) await this.store.offer(open.map(({ row }) => row));
      },
    });
  }

  private collectFor(webhookIds: string[]): Promise<unknown> {
    return Promise.all(webhookIds.map((id) => this.collections.add(id)));
  }

  private async collect(webhookIds: string[]): Promise<void> {
    const owners = [...new Set(webhookIds)].flatMap((webhook_id) => {
      const owner = this.webhooks.get(webhook_id)?.owner;
      return owner ? { webhook_id, owner } : [];
    });
    if (owners.length === 0) return;
    for (const outcome of await this.store.collect(owners)) {
      const offers = this.webhooks.get(outcome.webhookId)?.offers;
      for (const id of outcome.deliveryIds) offers?.get(id)?.settle(outcome);
    }
  }

  /** A poller that holds one of the owner's messages keeps it, and whoever offers it next learns the outcome. */
  private async withdraw(owner: string): Promise<void> {
    const webhookIds = [...this.webhooks].flatMap(([id, own]) => (own.owner === owner ? id : []));
    if (webhookIds.length === 0) return;
    // A collection that is under way has removed its rows, so nobody else could learn those outcomes.
    await withTimeout(SECOND, 'Postgres', this.collectFor(webhookIds)).catch(reportFault);
    for (const id of webhookIds) for (const offer of this.webhooks.get(id)?.offers.values() ?? []) offer.settle();
    await Promise.all([this.writes.small.drain(), this.writes.large.drain()]);
    await this.store.withdraw(owner, webhookIds);
  }

  /** Nothing runs, and no connection is opened, until a webhook is polled. */
  private start(): void {
    if (this.isStarted) return;
    this.isStarted = true;
    const { signal } = this.closing;
    const collectSoon = (id: string) => void (this.webhooks.has(id) && this.collections.add(id).catch(reportFault));
    void repeatEvery(COLLECT_MS, signal, () => this.store.listen('outcomes', collectSoon, () => undefined, signal));
    void repeatEvery(COLLECT_MS, signal, async () => {
      await this.collectFor([...this.webhooks.keys()]);
      const now = performance.now();
      for (const { offers } of this.webhooks.values())
        for (const offer of offers.values()) if (offer.giveUpAt < now) offer.settle();
    });
  }
}
