import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { EventKeyStore, isClaimOf, SourceRequestStore } from '@postern/database';
import {
  ALL_TENANTS,
  conflictOf,
  type Deliverable,
  type Event,
  fingerprintOf,
  isNotice,
  operatorNoticeOf,
} from '@postern/domain';
import { Evaluator } from '@postern/expressions';
import { type Handling, RetryingProducer } from '@postern/kafka';
import { fanOut, isFromPlatform, type Writes } from '@postern/messages';
import { tracing } from '@postern/runtime';
import { FanOutTurns } from './fan-out-turns';

/** A wide fan-out waits for Kafka this often, so that it fills neither memory nor the writer that all tenants share. */
const MAX_UNWRITTEN_BYTES = 8 * 1024 * 1024;
const DELIVERY_BYTES = 1000;
/**
 * A quiet tenant's event needs a dozen turns of the event loop, so large batches together make this many in each. With
 * more than the dispatcher starts in a turn, deliveries would pile up in its memory where the two share a thread.
 */
const DELIVERIES_PER_TURN = 16;

const needsClaim = ({ nonce, unchecked_token }: Event) => nonce !== undefined || unchecked_token !== undefined;

/** Fans events out to the webhooks that subscribe to them. */
@Injectable()
export class EventRouter {
  private readonly evaluator = new Evaluator();
  private readonly turns = new FanOutTurns();

  constructor(
    private readonly catalog: Catalog,
    private readonly store: EventKeyStore,
    private readonly tokens: SourceRequestStore,
    private readonly producer: RetryingProducer,
  ) {}

  /** Events that need Postgres do not share a batch with other tenants' that do not, since Postgres may be silent. */
  async route(events: Event[], { writes, reject, reserve, trySplit }: Handling<Event>): Promise<void> {
    const hasTenant = ({ tenant_id, type }: Event) =>
      tenant_id === ALL_TENANTS ? isNotice(type) : this.catalog.tenants.get(tenant_id) !== undefined;
    const needsRefresh = (event: Event) => !hasTenant(event) || this.lacksChangeFor(event);
    if (trySplit(needsClaim)) return;
    await this.catalog.learnOfChanges();
    if (trySplit(needsRefresh)) return;
    if (events.some(needsRefresh)) await this.catalog.demandFresh();
    // Ingest checked the tenant, so there it was deleted since, and its events go with it.
    for (const event of events) {
      if (!hasTenant(event) && isFromPlatform(event)) reject(event, `tenant_id: there is no tenant ${event.tenant_id}`);
    }

    let taken = events.filter(hasTenant);
    if (taken.some((event) => event.unchecked_token)) taken = await this.withoutReusedTokens(taken, reject);
    const firsts = await this.withoutRepeats(taken);
    await reserve();
    const endSpans = tracing.spans?.route(firsts, isFromPlatform);
    let [bytes, made, inTurn] = [0, 0, 0];
    for (const [index, event] of firsts.entries()) {
      const deliveries = Math.max(this.fanOut(event, writes), 1);
      // Where quiet tenants share a batch, each one's events are together.
      made = deliveries + (event.tenant_id === firsts[index - 1]?.tenant_id ? made : 0);
      inTurn += deliveries;
      if (inTurn >= DELIVERIES_PER_TURN) {
        await this.turns.next(event.tenant_id, made);
        inTurn = 0;
      }
      bytes += deliveries * (event.body.length + DELIVERY_BYTES);
      if (bytes < MAX_UNWRITTEN_BYTES) continue;
      await Promise.all(writes);
      bytes = 0;
    }
    endSpans?.(Promise.all(writes));
  }

  /** How many deliveries the event would get by the configuration in the cache. */
  deliveriesOf({ tenant_id, type }: Pick<Event, 'tenant_id' | 'type'>): number {
    return this.catalog.tenants.get(tenant_id) ? this.catalog.routing(tenant_id).subscribers(type).length : 0;
  }

  /** Gives the number of deliveries. */
  fanOut(event: Event, writes: Writes): number {
    const subscribers = event.conflict_of ? [] : this.catalog.routing(event.tenant_id).receiversOf(event);
    return this.deliver(event, subscribers, writes) + (isNotice(event.type) ? this.tellOperator(event, writes) : 0);
  }

  /** Starts a delivery to each of these webhooks whose filter takes the event, and gives their number. */
  deliver(offered: Deliverable, subscribers: string[], writes: Writes): number {
    const { event, webhookIds } = this.evaluator.select(offered, subscribers, this.catalog.webhooks);
    fanOut(this.producer, event, webhookIds, this.catalog.versionOf(event.tenant_id), writes);
    return webhookIds.length;
  }

  /** A notice also goes to the operator's webhooks. */
  private lacksChangeFor({ tenant_id, type }: Event): boolean {
    return this.catalog.isStale(tenant_id) || (this.catalog.isStale(ALL_TENANTS) && isNotice(type));
  }

  private tellOperator(notice: Event, writes: Writes): number {
    const isWanted = this.catalog.routing(ALL_TENANTS).subscribers(notice.type).length > 0;
    return isWanted && notice.tenant_id !== ALL_TENANTS ? this.fanOut(operatorNoticeOf(notice), writes) : 0;
  }

  private async withoutReusedTokens(events: Event[], reject: Handling<Event>['reject']): Promise<Event[]> {
    const digests = await this.tokens.claimTokens(events.flatMap((event) => event.unchecked_token ?? []));
    return events.filter((event) => {
      const token = event.unchecked_token;
      if (!token || digests.get(token.id) === token.digest) return true;
      reject(event, 'token: was used before, with another body.');
      return false;
    });
  }

  /**
   * The first acceptance of a key claims it. The same acceptance, read again after a crash, finds its own nonce. A later
   * one is dropped if it is the same event, and otherwise becomes a conflict.
   */
  private async withoutRepeats(events: Event[]): Promise<Event[]> {
    const firsts = new Map<string, Event>();
    for (const event of events) if (event.nonce && !firsts.has(event.id)) firsts.set(event.id, event);
    if (firsts.size === 0) return events;
    const claims = await this.store.claim([...firsts.values()]);
    return events.flatMap((event) => {
      const first = event.nonce && firsts.get(event.id);
      if (!first) return event;
      const claim = claims.get(event.id);
      if (claim ? isClaimOf(claim, event) : first.nonce === event.nonce) return event;
      const [claimed, fingerprint] = [claim ? claim.fingerprint : fingerprintOf(first), fingerprintOf(event)];
      return claimed === null || claimed === fingerprint ? [] : conflictOf(event, fingerprint);
    });
  }
}
