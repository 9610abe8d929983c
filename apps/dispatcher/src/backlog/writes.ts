import { withBodies } from '@postern/database';
import type { EntityManager } from 'typeorm';
import type { Change, Held } from './held';

const ROW = 'webhook_id text, position bigint, delivery_id text';
const SAME_ROW =
  '(backlog.webhook_id, backlog.position, backlog.delivery_id) = (given.webhook_id, given.position, given.delivery_id)';

const ADD = `
  INSERT INTO backlog
  SELECT webhook_id, position, delivery_id, tenant_id, key, correspondent, approval, $3::bigint,
    CASE WHEN key IS NULL AND approval IS NULL THEN $3::bigint END, delivery, substring($2::bytea FROM start FOR size)
  FROM json_to_recordset($1) AS given (${ROW}, tenant_id text, key text, correspondent text, approval text, delivery json, start int, size int)
  ON CONFLICT DO NOTHING`;

const REMOVE = `DELETE FROM backlog USING json_to_recordset($1) AS given (${ROW}) WHERE ${SAME_ROW}`;

const POSTPONE = `
  UPDATE backlog SET delivery = given.delivery, ready_at = until, held_at = until
  FROM json_to_recordset($1) AS given (${ROW}, delivery json, until bigint) WHERE ${SAME_ROW}`;

const RELEASE = `
  WITH released AS (
    UPDATE backlog SET approval = NULL, held_at = $2::bigint, ready_at = CASE WHEN ordering_key IS NULL THEN $2::bigint END
    WHERE webhook_id = ANY($1) AND approval = 'released' RETURNING webhook_id, ordering_key
  )
  SELECT DISTINCT webhook_id, ordering_key AS key FROM released WHERE ordering_key IS NOT NULL`;

/** Makes the first row of each key ready, unless one is already. So a key never has two under way. */
const PROMOTE = `
  WITH promoted AS (
    UPDATE backlog SET ready_at = $2
    FROM json_to_recordset($1) AS touched (webhook_id text, key text), LATERAL (
      SELECT webhook_id, position, delivery_id, ready_at, approval FROM backlog
      WHERE webhook_id = touched.webhook_id AND ordering_key = touched.key ORDER BY ready_at IS NULL, position LIMIT 1
    ) AS given
    WHERE ${SAME_ROW} AND given.ready_at IS NULL AND given.approval IS NULL
    RETURNING backlog.delivery_id
  )
  SELECT delivery_id FROM promoted`;

const rowOf = ({ item, position }: Held) => ({ webhook_id: item.webhook_id, position, delivery_id: item.id });
const fieldsOf = ({ item }: Held) => ({ ...item, body: undefined });

/** Applies a batch of changes. Rows that become ready get `stamp` as their time, or a later one. */
export async function applyChanges(manager: EntityManager, changes: Change[], stamp: number): Promise<void> {
  const adds = changes.filter((change) => change.kind === 'add');
  const removals = changes.filter((change) => change.kind === 'remove');
  const postponements = changes.filter((change) => change.kind === 'postpone');
  const releases = changes.filter((change) => change.kind === 'release');
  const keys = [...adds, ...removals].flatMap(({ held: { item, key } }) =>
    key ? { webhook_id: item.webhook_id, key } : [],
  );

  if (adds.length > 0) {
    const rows = withBodies(
      adds,
      ({ held }) => held.item.body,
      ({ held, awaitsApproval }) => ({
        ...rowOf(held),
        tenant_id: held.item.tenant_id,
        key: held.key,
        correspondent: held.item.correspondent,
        approval: awaitsApproval ? 'awaited' : undefined,
        delivery: fieldsOf(held),
      }),
    );
    await manager.query(ADD, [...rows, stamp]);
  }
  if (removals.length > 0) await manager.query(REMOVE, [JSON.stringify(removals.map(({ held }) => rowOf(held)))]);
  if (postponements.length > 0) {
    // Stamps never go back, so once the clock has been set back they are ahead of it, and so must the wait's end be.
    const ahead = Math.max(stamp - Date.now(), 0);
    const rows = postponements.map(({ held, until }) => ({
      ...rowOf(held),
      delivery: fieldsOf(held),
      until: Math.max(Math.ceil(until) + ahead, stamp),
    }));
    await manager.query(POSTPONE, [JSON.stringify(rows)]);
  }
  const released =
    releases.length > 0
      ? await manager.query<typeof keys>(RELEASE, [releases.map(({ webhookId }) => webhookId), stamp])
      : [];

  const touched = new Set([...keys, ...released].map((key) => JSON.stringify(key)));
  if (touched.size === 0) return;
  const promoted = await manager.query<{ delivery_id: string }[]>(PROMOTE, [`[${[...touched].join()}]`, stamp]);
  const ready = new Set(promoted.map(({ delivery_id }) => delivery_id));
  for (const add of adds) add.isReady = ready.has(add.held.item.id);
}
