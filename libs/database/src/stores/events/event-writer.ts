import { type Event, hasFixedTime, reportEmailIdOf, wholeSeconds } from '@postern/domain';
import { type Column, column, copyOf, idFrom, idsOf, IS_GIVEN } from '../../columns';
import type { Session } from '../../database';
import { findErased } from '../emails/email-store';
import { OpenPeriods, tableOf } from '../history/periods';
import { type PlacedEvent, writeBlocks } from './payload-blocks';

const COLUMNS: Record<string, Column<PlacedEvent>> = {
  id: column.id(({ event }) => event.id),
  created_at: column.time(({ event }) => event.accepted_at),
  routed_order: column.bigint(({ event }) => event.routed_order),
  block_id: column.bigint(({ block }) => block?.id),
  block_start: column.integer(({ start }) => start),
  size_bytes: column.integer(({ event }) => event.body.length),
  tenant_id: column.text(({ event }) => event.tenant_id),
  type: column.text(({ event }) => event.type),
  status: column.text(({ event }) => event.status ?? 'routed'),
  occurred_at: column.text(({ event }) =>
    event.occurred_at === wholeSeconds(event.accepted_at) ? undefined : event.occurred_at,
  ),
  ordering_key: column.text(({ event }) => event.ordering_key),
  idempotency_key: column.text(({ event }) => event.idempotency_key),
  conflict_of: column.id(({ event }) => event.conflict_of),
  is_sample: column.boolean(({ event }) => event.is_sample),
  body: column.bytes(({ event, block }) => (block ? undefined : event.body)),
};

const fixedTimeOf = (event: Event) =>
  hasFixedTime(event, event.type, event.accepted_at) ? event.accepted_at : undefined;

/** The ids of those events that were derived from an email that has been erased since. */
async function erasedAmong(events: Event[], session: Session): Promise<string[]> {
  const derived = events.flatMap((event) => {
    const id = reportEmailIdOf(event.id, event.type, event.body);
    return id ? { tenant_id: event.tenant_id, id, eventId: event.id } : [];
  });
  if (derived.length === 0) return [];
  const erased = await findErased(derived, session);
  return derived.filter(({ id }) => erased.has(id)).map(({ eventId }) => eventId);
}

/**
 * Inserts the events that are neither stored yet nor erased. The session must be a transaction. With `trustsIndex`, it
 * does not look for an event whose period's unique index would refuse it, and fails if there is one.
 */
export async function insertEvents(events: Event[], session: Session, trustsIndex = false): Promise<void> {
  const periods = new OpenPeriods(session);
  const seen = new Set(await erasedAmong(events, session));
  for (const [period, own] of await periods.whereToFind(events, fixedTimeOf)) {
    if (period && trustsIndex) continue;
    const sql = `SELECT id FROM ${tableOf('event_rows', period)} WHERE ${IS_GIVEN}`;
    for (const { id } of await session.query<{ id: string }>(sql, [idsOf(own)])) seen.add(idFrom('evt', id));
  }
  const added = events.filter(({ id }) => seen.size < seen.add(id).size);
  for (const [period, own] of await periods.group(added, ({ accepted_at }) => accepted_at)) {
    // An event that has outlived its period is deleted by itself, so it shares no block.
    const rows = period ? await writeBlocks(own, period, session) : own.map((event) => ({ event }));
    await session.query(...copyOf(tableOf('event_rows', period), rows, COLUMNS));
  }
}
