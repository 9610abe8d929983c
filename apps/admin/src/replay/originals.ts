import { Injectable } from '@nestjs/common';
import {
  type DeliveryRow,
  type EmailRow,
  EmailStore,
  EventStore,
  PAYLOAD_LAG_MS,
  RebuildStore,
  type ReplaySource,
  type Session,
} from '@postern/database';
import { type Deliverable, inboundEvent, Refusal, Unavailable } from '@postern/domain';

/** Finds the event that a delivery carried. For a replay, that is the event which it repeated. */
@Injectable()
export class Originals {
  constructor(
    private readonly emails: EmailStore,
    private readonly events: EventStore,
    private readonly rebuild: RebuildStore,
  ) {}

  /** Throws if it is not there. */
  async of(delivery: DeliveryRow, purpose: 'show' | 'replay'): Promise<Deliverable> {
    const { tenant_id } = delivery;
    const [original] = await (purpose === 'replay'
      ? this.toReplay(tenant_id, [delivery])
      : this.find(tenant_id, [delivery]));
    if (original) return original;
    throw new Refusal('not_found', `id: this delivery's ${delivery.email_id ? 'email' : 'event'} has been deleted.`);
  }

  /** Retention keeps those that it gives until their replays are projected. */
  async toReplay(
    tenantId: string,
    deliveries: ReplaySource[],
    session?: Session,
  ): Promise<(Deliverable | undefined)[]> {
    await this.emails.touch(tenantId, emailIdsOf(deliveries));
    const originals = await this.find(tenantId, deliveries, session);
    const events = originals.flatMap((original) => (original && !original.email_id ? original : []));
    const kept = new Set(await this.events.touch(tenantId, events));
    return originals.map((original) => (original && (original.email_id || kept.has(original)) ? original : undefined));
  }

  /** Gives nothing in the place of one that Postgres does not have now. */
  async stored(tenantId: string, deliveries: ReplaySource[], session?: Session): Promise<(Deliverable | undefined)[]> {
    const eventIds = deliveries.filter(({ email_id }) => !email_id).map(rootOf);
    const emails = byId(await this.emails.findMany(tenantId, emailIdsOf(deliveries), session));
    const events = byId(await this.events.findMany(tenantId, eventIds, session));
    return deliveries.map((delivery) => {
      const [email, event] = [emails.get(delivery.email_id ?? ''), events.get(rootOf(delivery))];
      return email ? originalOfEmail(email, delivery.webhook_id) : event;
    });
  }

  /** Gives nothing in the place of one that is gone for good, and throws Unavailable for one that may yet come. */
  private async find(tenantId: string, deliveries: ReplaySource[], session?: Session) {
    const originals = await this.stored(tenantId, deliveries, session);
    const missing = deliveries.filter((delivery, index) => !delivery.email_id && !originals[index]);
    const isRecent = missing.some(({ updated_at }) => Date.now() - updated_at.getTime() < PAYLOAD_LAG_MS);
    if (isRecent || (missing.length > 0 && (await this.rebuild.isRunning(session)))) {
      throw new Unavailable("An event's payload", 'it is not projected yet');
    }
    return originals;
  }
}

/** A webhook that the email never went to gets a replay of its first delivery. */
export function originalOfEmail(email: EmailRow, webhookId: string): Deliverable {
  const match = email.matches.find(({ webhook_id }) => webhook_id === webhookId) ??
    email.matches[0] ?? { webhook_id: webhookId };
  return inboundEvent(email, match);
}

const byId = <Row extends { id: string }>(rows: Row[]) => new Map(rows.map((row) => [row.id, row]));
const rootOf = ({ replay_of, event_id }: ReplaySource) => replay_of ?? event_id;
const emailIdsOf = (deliveries: ReplaySource[]) => deliveries.flatMap(({ email_id }) => email_id ?? []);
