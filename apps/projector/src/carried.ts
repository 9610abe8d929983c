import { idPrefixOf, idStartsWith, type Session } from '@postern/database';

/** The events of one batch share a prefix, so each range of deliveries is read once for all of them. */
const CARRIED = `
  WITH given AS (SELECT * FROM json_to_recordset($1) AS given (tenant_id text, id text))
  SELECT event_id AS id FROM (SELECT DISTINCT tenant_id AS tenant, ${idPrefixOf('id')} AS prefix FROM given) AS ranges,
    LATERAL (SELECT event_id FROM deliveries WHERE tenant_id = tenant AND ${idStartsWith('prefix')} OFFSET 0) AS found
  INTERSECT SELECT id FROM given
  UNION ALL SELECT given.id FROM given, LATERAL (SELECT FROM deliveries WHERE replay_of = given.id LIMIT 1) AS replay`;

/** The ids of those events that a delivery in the projection carries, or is a replay of. */
export async function carried(session: Session, events: { tenant_id: string; id: string }[]): Promise<Set<string>> {
  const given = JSON.stringify(events.map(({ tenant_id, id }) => ({ tenant_id, id })));
  return new Set((await session.query<{ id: string }>(CARRIED, [given])).map(({ id }) => id));
}
