import { EVENT_STATUSES, type EventStatus, keyedEventId } from '@postern/domain';
import type { Parameters } from '../../rows';
import { eventWithId } from '../history/finders';
import { inRange, newestSeconds } from '../history/listing';
import { newestFirst, type PageRequest } from '../paging';
import { OLD_EVENTS } from '../upgrade/old-tables';

export type EventFilter = Partial<
  Record<'event_type' | 'idempotency_key', string> & Record<'since' | 'until', Date> & { status: EventStatus }
>;

/** An event without its `data`. */
export interface EventSummaryRow extends Record<'ordering_key' | 'idempotency_key' | 'conflict_of', string | null> {
  id: string;
  type: string;
  status: EventStatus;
  occurred_at: string;
  created_at: Date;
  size_bytes: number;
}

export const SUMMARY =
  'id, type, status, occurred_at, created_at, ordering_key, idempotency_key, conflict_of, size_bytes';

/** In SQL, the types that a tenant has events of, as the column `name`. It skips from one to the next through the index. */
export const typesOf = (tenant: string): string => `
  WITH RECURSIVE found (name) AS (
    SELECT min(type) FROM event_rows WHERE tenant_id = ${tenant}
    UNION ALL
    SELECT (SELECT min(type) FROM event_rows WHERE tenant_id = ${tenant} AND type > name) FROM found WHERE name IS NOT NULL
  )
  SELECT name FROM found WHERE name IS NOT NULL`;

/** SQL for one page of the events that fit a filter. */
export function listing(tenantId: string, query: EventFilter & PageRequest, parameters: Parameters): string {
  const { event_type, status, idempotency_key, limit } = query;
  const tenant = `${parameters.add(tenantId)}::text`;
  const order = newestFirst(limit, parameters);
  const statuses = `${parameters.add(status ? [status] : EVENT_STATUSES)}::text[]`;
  const type = event_type && `${parameters.add(event_type)}::text`;
  const range = inRange(query, parameters);
  const fits = `tenant_id = ${tenant} AND ${range} AND status = ANY(${statuses}) ${type ? `AND type = ${type}` : ''}`;

  if (idempotency_key) {
    // The key gives the id, so it needs no index, and it also finds the events that were stored without their key.
    const id = `${parameters.add(keyedEventId(tenantId, idempotency_key))}::text`;
    return `
      SELECT ${SUMMARY} FROM (
        ${eventWithId(tenant, id)} UNION ALL (SELECT * FROM new_events WHERE conflict_key = key_of(${id}) OFFSET 0)
      ) AS events WHERE ${fits} ${order}`;
  }

  // Two lists may have one hash, so the columns are compared too, in a way that leads the planner to no other index.
  const ofAllTypes = `
    tenant_list = hashtextextended(wanted, hashtextextended(${tenant}, 0))
    AND tenant_id IS NOT DISTINCT FROM ${tenant} AND status IS NOT DISTINCT FROM wanted`;
  const inList = type ? `tenant_id = ${tenant} AND type = ${type} AND status = wanted` : ofAllTypes;
  // Events of release 0.2.0 have no index by time until they are moved. One that was routed again is in both views.
  return `
    SELECT DISTINCT ON (created_at, id) * FROM (
      SELECT found.* FROM unnest(${statuses}) AS wanted, LATERAL (
        SELECT ${SUMMARY} FROM new_events WHERE ${inList} AND ${range} ${newestSeconds(limit)}
      ) AS found
      UNION ALL (SELECT ${SUMMARY} FROM ${OLD_EVENTS.view} WHERE ${fits} ${order})
    ) AS events ${order}`;
}
