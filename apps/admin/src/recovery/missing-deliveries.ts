import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { type BackupTimes, DeliveryStore, EventStore, RecoveryStore, type Session } from '@postern/database';
import {
  type Change,
  changeOf,
  type Deliverable,
  deliveryOf,
  inboundEvent,
  queuedRecord,
  TEST_EVENT,
} from '@postern/domain';
import { Evaluator } from '@postern/expressions';

export function byTenant<Row extends { tenant_id: string }>(rows: Row[]): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) groups.set(row.tenant_id, [...(groups.get(row.tenant_id) ?? []), row]);
  return groups;
}

/** A backup can hold an event or an email whose deliveries had not been projected yet. This adds them as pending. */
@Injectable()
export class MissingDeliveries {
  private readonly evaluator = new Evaluator();

  constructor(
    private readonly store: RecoveryStore,
    private readonly events: EventStore,
    private readonly deliveries: DeliveryStore,
    private readonly catalog: Catalog,
  ) {}

  /** Folding `delivery.queued` changes nothing about a delivery that is known already. */
  async add(times: BackupTimes, session: Session): Promise<void> {
    for await (const emails of this.store.recentEmails(times, session)) {
      const records = emails.flatMap((email) =>
        email.matches.flatMap((match) => this.queued(inboundEvent(email, match), [match.webhook_id])),
      );
      await this.deliveries.fold(records);
    }
    for await (const page of this.store.recentEvents(times, session)) {
      for (const [tenantId, rows] of byTenant(page)) {
        const ids = rows.map(({ id }) => id);
        const events = await this.events.findMany(tenantId, ids, session);
        await this.deliveries.fold(events.flatMap((event) => this.queued(event, this.webhooksOf(event))));
      }
    }
  }

  /** An event does not record where it went, so this takes the subscribers that existed when it was accepted. */
  private webhooksOf({ tenant_id, type, body, accepted_at }: Deliverable): string[] {
    if (type === TEST_EVENT) return [];
    const existed = (id: string) => Number(this.catalog.webhooks.get(id)?.created_at) <= accepted_at;
    return this.catalog.routing(tenant_id).receiversOf({ type, body }).filter(existed);
  }

  private queued(event: Deliverable, subscribers: string[]): Change[] {
    const { webhookIds } = this.evaluator.select(event, subscribers, this.catalog.webhooks);
    return webhookIds.map((id) => changeOf(queuedRecord(deliveryOf(event, id, this.catalog.version))));
  }
}
