import { Injectable } from '@nestjs/common';
import { type Caller, seedOf } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { BacklogStore, EmailStore, type WebhookRow } from '@postern/database';
import { type Deliverable, deliveryId, nameSchemas, raiseEvent, Refusal, replayOf, TEST_EVENT } from '@postern/domain';
import { DeadlineProducer } from '@postern/kafka';
import { fanOut, type Writes } from '@postern/messages';
import { z } from 'zod';
import { Deliveries } from '../deliveries/deliveries';
import { Emails } from '../emails/emails';
import { EventTypes } from '../event-types/event-types';
import { notFound } from '../resources/resource';
import { BackfillMail } from './backfill/backfill-mail';
import { originalOfEmail, Originals } from './originals';

export const queuedView = z.object({ event_id: z.string(), delivery_id: z.string() });

export const emailReplayView = z.object({
  emailId: z.string(),
  queued: z.literal(true),
  webhookUrl: z.string(),
  message: z.string(),
  deliveries: z.array(queuedView),
});

nameSchemas({ QueuedDelivery: queuedView, EmailReplay: emailReplayView });

type Queued = z.output<typeof queuedView>;

/** Starts deliveries that a person asks for. They take the same path as any other, and are durable on return. */
@Injectable()
export class Replays {
  constructor(
    private readonly backlog: BacklogStore,
    private readonly emailStore: EmailStore,
    private readonly catalog: Catalog,
    private readonly producer: DeadlineProducer,
    private readonly emails: Emails,
    private readonly deliveries: Deliveries,
    private readonly originals: Originals,
    private readonly eventTypes: EventTypes,
    private readonly storedMail: BackfillMail,
  ) {}

  async email(caller: Caller, emailId: string, webhookId?: string): Promise<z.output<typeof emailReplayView>> {
    const { tenantId } = caller;
    await this.emailStore.touch(tenantId, [emailId]);
    const email = await this.emails.row(tenantId, emailId);
    const named = await this.webhooks(
      tenantId,
      webhookId ? [webhookId] : email.matches.map((match) => match.webhook_id),
    );
    if (named.length === 0) {
      if (webhookId) throw new Refusal('not_found', `webhook_id: there is no webhook ${webhookId}.`);
      throw new Refusal('invalid', 'webhook_id: is required, since the email went to no webhook that still exists.');
    }
    if (email.blocked && (await this.storedMail.isBlocked(email)))
      throw new Refusal('conflict', 'id: a route blocks this email. Change or delete that route, and replay it again.');
    const webhooks = await this.notHeldByLoopGuard(emailId, named);
    const deliveries = await Promise.all(webhooks.map(({ id }) => this.replay(caller, originalOfEmail(email, id), id)));
    return {
      emailId,
      queued: true,
      webhookUrl: webhooks[0].url,
      message: 'Webhook replay queued successfully',
      deliveries,
    };
  }

  async delivery(caller: Caller, id: string): Promise<Queued> {
    const delivery = await this.deliveries.row(caller, id);
    const tenantId = delivery.tenant_id;
    const [webhook] = await this.webhooks(tenantId, [delivery.webhook_id]);
    if (!webhook) throw new Refusal('conflict', "id: this delivery's webhook has been deleted.");
    // `pending` is not refused, because it is also what a projection that is behind says of one that was delivered.
    if (delivery.status === 'held' || delivery.status === 'retrying') {
      throw new Refusal(
        'conflict',
        `id: this delivery is ${delivery.status}, so a replay would send it twice. Replay it once it has ended.`,
      );
    }
    if (delivery.email_id) await this.notHeldByLoopGuard(delivery.email_id, [webhook]);
    return this.replay(caller, await this.originals.of(delivery, 'replay'), webhook.id);
  }

  async test(caller: Caller, webhookId: string, type = TEST_EVENT): Promise<Queued> {
    const { tenantId } = caller;
    if ((await this.webhooks(tenantId, [webhookId])).length === 0) throw notFound('webhook', webhookId);
    const origin = { id: seedOf(caller).eventId(webhookId), tenant_id: tenantId, type };
    const event = raiseEvent(origin, Date.now(), { webhook_id: webhookId });
    if (type === TEST_EVENT) return this.queue(event, webhookId);
    return this.queue(
      { ...event, is_sample: true, body: Buffer.from(await this.eventTypes.exampleOf(type)) },
      webhookId,
    );
  }

  private async webhooks(tenantId: string, ids: string[]): Promise<WebhookRow[]> {
    await this.catalog.demandFresh();
    return ids.flatMap((id) => this.catalog.webhooks.get(id) ?? []).filter((webhook) => webhook.tenant_id === tenantId);
  }

  /** Refuses if none is left. It asks the backlog, because the projection may not show the hold yet. */
  private async notHeldByLoopGuard(emailId: string, webhooks: WebhookRow[]): Promise<[WebhookRow, ...WebhookRow[]]> {
    const held = await this.backlog.webhooksAwaitingApproval(emailId);
    const [first, ...rest] = webhooks.filter(({ id }) => !held.includes(id));
    if (!first) throw new Refusal('conflict', 'id: the loop guard holds this email. Release its delivery instead.');
    return [first, ...rest];
  }

  private replay(caller: Caller, original: Deliverable, webhookId: string): Promise<Queued> {
    return this.queue(replayOf(original, seedOf(caller).eventId(webhookId), Date.now()), webhookId);
  }

  private async queue(event: Deliverable, webhookId: string): Promise<Queued> {
    const writes: Writes = new Set();
    fanOut(this.producer, event, [webhookId], this.catalog.version, writes);
    await Promise.all(writes);
    return { event_id: event.id, delivery_id: deliveryId(event.id, webhookId) };
  }
}
