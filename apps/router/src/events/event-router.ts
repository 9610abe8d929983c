import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { Database } from '@postern/database';
import type { Event } from '@postern/domain';
import { PatientOutbox, type Writes } from '@postern/kafka';

const CLAIM = `
  INSERT INTO event_claims (tenant_id, event_id, nonce)
  SELECT * FROM json_to_recordset($1) AS claim (tenant_id text, id text, nonce text) ORDER BY id
  ON CONFLICT (tenant_id, event_id) DO UPDATE SET nonce = event_claims.nonce
  RETURNING event_id, nonce`;

/** Fans events out to the webhooks that subscribe to them. */
@Injectable()
export class EventRouter {
  constructor(
    private readonly catalog: Catalog,
    private readonly database: Database,
    private readonly outbox: PatientOutbox,
  ) {}

  async route(events: Event[], writes: Writes): Promise<void> {
    await this.catalog.sync();
    for (const tenantId of new Set(events.map(({ tenant_id }) => tenant_id))) {
      if (!(await this.catalog.find(() => this.catalog.tenants.get(tenantId))))
        throw new Error(`tenant_id: there is no tenant ${tenantId}`);
    }
    for (const event of await this.withoutRepeats(events)) this.fanOut(event, writes);
  }

  fanOut(event: Event, writes: Writes): void {
    this.outbox.fanOut(
      event,
      this.catalog.routing(event.tenant_id).subscribers(event.type),
      this.catalog.version,
      writes,
    );
  }

  /** The first acceptance of a key claims it. The same acceptance, read again after a crash, finds its own nonce. */
  private async withoutRepeats(events: Event[]): Promise<Event[]> {
    const firsts = new Map<string, Event>();
    for (const event of events) if (event.nonce && !firsts.has(event.id)) firsts.set(event.id, event);
    if (firsts.size === 0) return events;
    const claims = [...firsts.values()].map(({ tenant_id, id, nonce }) => ({ tenant_id, id, nonce }));
    const rows = await this.database.query<{ event_id: string; nonce: string }>(CLAIM, [JSON.stringify(claims)]);
    const winners = new Map(rows.map(({ event_id, nonce }) => [event_id, nonce]));
    return events.filter(({ id, nonce }) => !nonce || winners.get(id) === nonce);
  }
}
