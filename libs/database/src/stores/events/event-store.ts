import type { Deliverable, Event } from '@postern/domain';
import { warnThrottled } from '@postern/runtime';
import { idsOf, IS_GIVEN } from '../../columns';
import type { Session } from '../../database';
import { Parameters } from '../../rows';
import type { WaitingDelivery } from '../backlog-store';
import { deliveriesOfEvent, eventWithId, replaysOfEvent } from '../history/finders';
import { IN_INDEX_ORDER, queryWith } from '../history/listing';
import { writeHistory } from '../history/periods';
import type { PageRequest } from '../paging';
import { Store } from '../store';
import { insertEvents } from './event-writer';
import { type EventFilter, type EventSummaryRow, listing, SUMMARY, typesOf } from './listing';
import { type PayloadPlace, withPayloads } from './payload-blocks';
import { touchEvents } from './touched-events';

/** Each may have 1 MiB. */
const BODIES_PER_READ = 50;

const FIND = `
  SELECT tenant_id, ${SUMMARY}, block_id, block_start, body
  FROM unnest($2::text[]) AS wanted, LATERAL ${eventWithId('$1', 'wanted')} AS found`;

/** The events that retention would have kept: the young ones, and those that a delivery or a replay sends. */
const WANTED = `
  SELECT wanted AS id FROM json_to_recordset($1) AS given (tenant text, wanted text, at float8)
  WHERE CASE WHEN tenant IN (SELECT id FROM tenants) AND to_timestamp(at / 1000) >= (SELECT horizon FROM retention) THEN true
    ELSE EXISTS (SELECT FROM ${deliveriesOfEvent('tenant', 'wanted')} AS sent) OR EXISTS (SELECT FROM ${replaysOfEvent('wanted')} AS sent)
  END`;

const DELETE_WITHOUT_PAYLOAD = `
  DELETE FROM event_rows AS event WHERE ${IS_GIVEN} AND block_id IS NOT NULL
    AND NOT EXISTS (SELECT FROM payload_blocks WHERE id = event.block_id OFFSET 0)`;

const MISSING = `
  SELECT webhook_id, position, delivery_id
  FROM json_to_recordset($1) AS given (webhook_id text, position bigint, delivery_id text, tenant text, wanted text)
  WHERE NOT EXISTS (SELECT FROM ${eventWithId('tenant', 'wanted')} AS found)`;

const HELD = `
  SELECT held.* FROM json_to_recordset($1) AS page (webhook_id text, position bigint, delivery_id text), LATERAL (
    SELECT delivery, body FROM backlog
    WHERE (webhook_id, position, delivery_id) = (page.webhook_id, page.position, page.delivery_id) OFFSET 0
  ) AS held`;

export type EventRow = Pick<Event, 'tenant_id' | 'id' | 'type' | 'occurred_at'> & {
  ordering_key: string | null;
  created_at: Date;
};

type FoundEvent = EventRow & EventSummaryRow & PayloadPlace;

export function eventOfRow(row: EventRow & { body: Buffer }): Event {
  const { tenant_id, id, type, occurred_at, ordering_key, created_at, body } = row;
  return {
    tenant_id,
    id,
    type,
    occurred_at,
    ordering_key: ordering_key ?? undefined,
    accepted_at: created_at.getTime(),
    body,
  };
}

/** Events as they were published. */
export class EventStore extends Store {
  /** It is one transaction, and harmless to repeat. */
  async insert(events: Event[], { areLikelyNew = false } = {}): Promise<void> {
    if (events.length === 0) return;
    await writeHistory(this.database, (session, isRetry) => insertEvents(events, session, areLikelyNew && !isRetry));
  }

  /** Inserts only those that retention would have kept. It also replaces those whose payload is lost. */
  async restore(events: Event[], session: Session): Promise<void> {
    const given = events.map(({ tenant_id, id, accepted_at }) => ({ tenant: tenant_id, wanted: id, at: accepted_at }));
    const wanted = new Set((await session.query<{ id: string }>(WANTED, [JSON.stringify(given)])).map(({ id }) => id));
    const kept = events.filter(({ id }) => wanted.has(id));
    await session.query(DELETE_WITHOUT_PAYLOAD, [idsOf(kept)]);
    await this.insert(kept);
  }

  /** Inserts the events of these backlog rows, where they are missing. */
  async restoreFromBacklog(rows: WaitingDelivery[], session: Session): Promise<void> {
    const given = rows.flatMap(({ webhook_id, position, delivery_id, delivery }) => {
      const wanted = delivery.replay_of ?? delivery.event_id;
      return delivery.email_id ? [] : { webhook_id, position, delivery_id, tenant: delivery.tenant_id, wanted };
    });
    const missing = await session.query(MISSING, [JSON.stringify(given)]);
    while (missing.length > 0) {
      const page = JSON.stringify(missing.splice(0, BODIES_PER_READ));
      const held = await session.query<Pick<WaitingDelivery, 'delivery'> & { body: Buffer }>(HELD, [page]);
      await this.insert(
        held.map(({ delivery, body }) => {
          const { tenant_id, event_type: type, occurred_at, ordering_key, queued_at, routed_order } = delivery;
          const id = delivery.replay_of ?? delivery.event_id;
          return { tenant_id, id, type, occurred_at, ordering_key, accepted_at: queued_at, routed_order, body };
        }),
      );
    }
  }

  list(tenantId: string, query: EventFilter & PageRequest): Promise<EventSummaryRow[]> {
    const parameters = new Parameters();
    return queryWith(IN_INDEX_ORDER, this.database, listing(tenantId, query, parameters), parameters.values);
  }

  async find(tenantId: string, id: string): Promise<(EventSummaryRow & { body: Buffer }) | undefined> {
    return (await this.read(tenantId, [id], this.database))[0];
  }

  /** The types that the tenant has events of. */
  async types(tenantId: string, session: Session): Promise<string[]> {
    return (await session.query<{ name: string }>(typesOf('$1'), [tenantId])).map(({ name }) => name);
  }

  async findMany(tenantId: string, ids: string[], session: Session = this.database): Promise<Deliverable[]> {
    if (ids.length === 0) return [];
    return (await this.read(tenantId, [...new Set(ids)], session)).map(eventOfRow);
  }

  /**
   * Call it before sending stored events again, and send only those that it gives. Retention then keeps them until their
   * deliveries are projected. It is no part of a transaction, since Kafka may have the deliveries although that fails.
   */
  touch(tenantId: string, events: Deliverable[]): Promise<Deliverable[]> {
    return touchEvents(tenantId, events, this.database);
  }

  /** Retention may move an event between the reads of its row and of its block. A block that is missed twice is lost. */
  private async read(tenantId: string, ids: string[], session: Session): Promise<(FoundEvent & { body: Buffer })[]> {
    for (let tries = 1; ; tries++) {
      const rows = await session.query<FoundEvent>(FIND, [tenantId, ids]);
      const whole = await withPayloads(rows, session);
      if (whole.length === rows.length) return whole;
      if (tries === 1) continue;
      warnThrottled('Postgres has lost the payloads of some events, which count as deleted. A rebuild restores them.');
      return whole;
    }
  }
}
