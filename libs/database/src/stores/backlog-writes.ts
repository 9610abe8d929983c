import type { Delivery } from '@postern/domain';
import type { Session } from '../database';
import { withBodies } from '../rows';

/** A delivery that has a row in the backlog. */
export interface BacklogEntry {
  item: Delivery;
  /** Where it stood in its Kafka partition. */
  position: number;
  /** Set where it keeps its place among the others of this ordering key. */
  key?: string;
  heldAt: number;
}

/** Writing an `add` sets its `isFirstOfKey`. An `approve` readies the rows that a person has approved. */
export type BacklogWrite =
  | { kind: 'add'; entry: BacklogEntry; awaitsApproval: boolean; isFirstOfKey?: boolean }
  | { kind: 'remove'; entry: BacklogEntry }
  | { kind: 'postpone'; entry: BacklogEntry; until: number }
  | { kind: 'approve'; webhookId: string };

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

const APPROVE = `
  WITH released AS (
    UPDATE backlog SET approval = NULL, held_at = $2::bigint, ready_at = CASE WHEN ordering_key IS NULL THEN $2::bigint END
    WHERE webhook_id = ANY($1) AND approval = 'released' RETURNING webhook_id, ordering_key
  )
  SELECT DISTINCT webhook_id, ordering_key AS key FROM released WHERE ordering_key IS NOT NULL`;

/**
 * Makes the first row of each key ready, unless one is already. So a key never has two under way. It is not a join: after a
 * vacuum has found the table empty, that would look up every key again for each row of the table.
 */
const PROMOTE = `
  WITH promoted AS (
    UPDATE backlog SET ready_at = $2 WHERE approval IS NULL AND ctid = ANY(ARRAY(
      SELECT first.ctid FROM json_to_recordset($1) AS touched (webhook_id text, key text), LATERAL (
        SELECT ctid, ready_at FROM backlog
        WHERE webhook_id = touched.webhook_id AND ordering_key = touched.key ORDER BY ready_at IS NULL, position LIMIT 1
      ) AS first WHERE first.ready_at IS NULL
    )) RETURNING delivery_id
  )
  SELECT delivery_id FROM promoted`;

const rowOf = ({ item, position }: BacklogEntry) => ({ webhook_id: item.webhook_id, position, delivery_id: item.id });
const fieldsOf = ({ item }: BacklogEntry) => ({ ...item, body: undefined });

/** Applies a batch of writes. Rows that become ready get `readyAt` as their time, or a later one. */
export async function applyWrites(session: Session, writes: BacklogWrite[], readyAt: number): Promise<void> {
  const adds = writes.filter((write) => write.kind === 'add');
  const removals = writes.filter((write) => write.kind === 'remove');
  const postponements = writes.filter((write) => write.kind === 'postpone');
  const approvals = writes.filter((write) => write.kind === 'approve');
  const keys = [...adds, ...removals].flatMap(({ entry: { item, key } }) =>
    key ? { webhook_id: item.webhook_id, key } : [],
  );

  if (adds.length > 0) {
    const rows = withBodies(
      adds,
      ({ entry }) => entry.item.body,
      ({ entry, awaitsApproval }) => ({
        ...rowOf(entry),
        tenant_id: entry.item.tenant_id,
        key: entry.key,
        correspondent: entry.item.correspondent,
        approval: awaitsApproval ? 'awaited' : undefined,
        delivery: fieldsOf(entry),
      }),
    );
    await session.query(ADD, [...rows, readyAt]);
  }
  if (removals.length > 0) await session.query(REMOVE, [JSON.stringify(removals.map(({ entry }) => rowOf(entry)))]);
  if (postponements.length > 0) {
    // `readyAt` never goes back, so once the clock has been set back it is ahead, and so must the wait's end be.
    const ahead = Math.max(readyAt - Date.now(), 0);
    const rows = postponements.map(({ entry, until }) => ({
      ...rowOf(entry),
      delivery: fieldsOf(entry),
      until: Math.max(Math.ceil(until) + ahead, readyAt),
    }));
    await session.query(POSTPONE, [JSON.stringify(rows)]);
  }
  const released =
    approvals.length > 0
      ? await session.query<(typeof keys)[number]>(APPROVE, [approvals.map(({ webhookId }) => webhookId), readyAt])
      : [];

  const touched = new Set([...keys, ...released].map((key) => JSON.stringify(key)));
  if (touched.size === 0) return;
  const promoted = await session.query<{ delivery_id: string }>(PROMOTE, [`[${[...touched].join()}]`, readyAt]);
  const ready = new Set(promoted.map(({ delivery_id }) => delivery_id));
  for (const add of adds) add.isFirstOfKey = ready.has(add.entry.item.id);
}
