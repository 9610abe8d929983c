import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { Database, type WebhookRow } from '@postern/database';
import {
  type Deliverable,
  deliveryId,
  raiseEvent,
  randomEventId,
  Refusal,
  replayOf,
  TEST_EVENT,
} from '@postern/domain';
import { PromptOutbox, type Writes } from '@postern/kafka';
import { z } from 'zod';
import { Deliveries } from '../deliveries/deliveries';
import { Emails } from '../emails/emails';
import { notFound } from '../resources/resource';
import { originalOfEmail, Originals, touchEmails } from './originals';

export const queuedView = z.object({ event_id: z.string(), delivery_id: z.string() });

export const emailReplayView = z.object({
  emailId: z.string(),
  queued: z.literal(true),
  webhookUrl: z.string(),
  message: z.string(),
  deliveries: z.array(queuedView),
});

type Queued = z.output<typeof queuedView>;

/** Starts deliveries that a person asks for. They take the same path as any other, and are durable on return. */
@Injectable()
export class Replays {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
    private readonly outbox: PromptOutbox,
    private readonly emails: Emails,
    private readonly deliveries: Deliveries,
    private readonly originals: Originals,
  ) {}

  async email(tenantId: string, emailId: string, webhookId?: string): Promise<z.output<typeof emailReplayView>> {
    await touchEmails(this.database, tenantId, [emailId]);
    const email = await this.emails.row(tenantId, emailId);
    const webhooks = await this.webhooks(
      tenantId,
      webhookId ? [webhookId] : email.matches.map((match) => match.webhook_id),
    );
    if (!webhooks[0]) {
      if (webhookId) throw new Refusal('not_found', `webhook_id: there is no webhook ${webhookId}.`);
      throw new Refusal('invalid', 'webhook_id: is required, since the email went to no webhook that still exists.');
    }
    const deliveries = await Promise.all(
      webhooks.map(({ id }) => this.queue(replayOf(originalOfEmail(email, id), Date.now()), id)),
    );
    return {
      emailId,
      queued: true,
      webhookUrl: webhooks[0].url,
      message: 'Webhook replay queued successfully',
      deliveries,
    };
  }

  async delivery(tenantId: string, id: string): Promise<Queued> {
    const delivery = await this.deliveries.row(tenantId, id);
    const [webhook] = await this.webhooks(tenantId, [delivery.webhook_id]);
    if (!webhook) throw new Refusal('conflict', "id: this delivery's webhook has been deleted.");
    if (delivery.email_id) await touchEmails(this.database, tenantId, [delivery.email_id]);
    return this.queue(replayOf(await this.originals.of(delivery), Date.now()), webhook.id);
  }

  async test(tenantId: string, webhookId: string): Promise<Queued> {
    if ((await this.webhooks(tenantId, [webhookId])).length === 0) throw notFound('webhook', webhookId);
    const now = Date.now();
    return this.queue(
      raiseEvent({ id: randomEventId(now), tenant_id: tenantId, type: TEST_EVENT }, now, { webhook_id: webhookId }),
      webhookId,
    );
  }

  private async webhooks(tenantId: string, ids: string[]): Promise<WebhookRow[]> {
    await this.catalog.demandFresh();
    return ids.flatMap((id) => this.catalog.webhooks.get(id) ?? []).filter((webhook) => webhook.tenant_id === tenantId);
  }

  private async queue(event: Deliverable, webhookId: string): Promise<Queued> {
    const writes: Writes = new Set();
    this.outbox.fanOut(event, [webhookId], this.catalog.version, writes);
    await Promise.all(writes);
    return { event_id: event.id, delivery_id: deliveryId(event.id, webhookId) };
  }
}
