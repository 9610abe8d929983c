import { HOUR, MINUTE } from '@postern/domain';
import { arraysOf, type Column, column, idFrom, IS_GIVEN, selectOf } from '../../columns';
import type { Session } from '../../database';
import { isFinished } from '../deliveries/delivery-row';
import { type PayloadPlace, withPayloads } from '../events/payload-blocks';
import { BLOCK_TOUCHES, expireTouches, isTouched } from '../events/touched-events';
import { lockHistoryOf, tableOf, unlessInUse, writeHistory } from '../history/periods';
import { Store } from '../store';
import { BATCH, FIRST_ID, type IndexPosition, type RetentionRun } from './retention-run';

/** Bounds the payloads that are in memory at once. */
const MAX_MOVED_BYTES = 8 * 1024 * 1024;
const MAX_DROP_TRIES = 5;
const KEY_PAGES_PER_BATCH = 1000;
/** The services' clocks may differ by this much. */
const CLOCK_MARGIN_MS = MINUTE;

/** The condition of the index that finds the deliveries which may outlive their period. The others end within the hour. */
const IS_LATE = `(rank < 253 OR updated_at - created_at > interval '1 hour')`;

/** Age counts from a delivery's end, so one that was held for long can still be looked at and replayed. `$1` is the horizon. */
const IS_EXPIRED = `${isFinished('status')} AND updated_at < $1 AND created_at < $1`;

const isNeeded = (event: string) =>
  `(EXISTS (SELECT FROM delivery_rows WHERE is_apart AND coalesce(replay_of, event_id) = ${event}) OR ${isTouched(event)})`;

const CLOSE = `
  WITH closed AS (UPDATE periods SET is_closed = true WHERE to_timestamp(upper(days) * 86400.0) <= $1 AND NOT is_closed)
  SELECT name, ARRAY(SELECT generate_series(lower(days), upper(days) - 1)) AS days FROM periods
  WHERE to_timestamp(upper(days) * 86400.0) <= $1 OR is_closed ORDER BY name`;

/** What the index holds for a delivery that does not know its event's day. It may need an event of any period. */
const UNKNOWN_DAY = 0;

interface ClosedPeriod {
  name: string;
  days: number[];
}

interface Staying {
  id: string;
  tenant_id: string;
}

type StayingEvent = Staying & Omit<PayloadPlace, 'body'>;

const stayingDeliveries = (table: string) =>
  `SELECT id, tenant_id FROM ${table} WHERE ${IS_LATE} AND NOT (${IS_EXPIRED}) AND id > $2 ORDER BY id LIMIT ${BATCH}`;

/** A delivery that was not apart was made on its event's day. */
const moveDeliveries = (table: string) => `
  WITH moved AS (DELETE FROM ${table} WHERE ${IS_GIVEN} RETURNING *)
  INSERT INTO delivery_rows
  SELECT id, event_id, created_at, updated_at, next_attempt_at, duration_ms, status_code, attempt_count, rank, true, status,
    tenant_id, webhook_id, event_type, answer, email_id, replay_of, reason, attempts,
    CASE WHEN is_apart OR email_id IS NOT NULL THEN event_day ELSE floor(extract(epoch FROM created_at) / 86400) END
  FROM moved`;

/** The period's events among those whose ids the subquery gives, as `origin`. */
const eventsAmong = (period: string, needed: string) => `
  SELECT event.* FROM (${needed} ORDER BY 1) AS needed, LATERAL (
    SELECT id, tenant_id, block_id, block_start, size_bytes FROM ${tableOf('event_rows', period)} WHERE id = origin OFFSET 0
  ) AS event ORDER BY origin LIMIT ${BATCH}`;

/** It starts from the deliveries that are apart from an event of day `$2`, and were written since `$3`. Mail has no stored event. */
const stayingEvents = (period: string) =>
  eventsAmong(
    period,
    `SELECT DISTINCT coalesce(replay_of, event_id) AS origin FROM delivery_rows
    WHERE is_apart AND email_id IS NULL AND coalesce(event_day, ${UNKNOWN_DAY}) = $2 AND coalesce(replay_of, event_id) > $1
      AND updated_at >= $3 AND tableoid <> '${tableOf('delivery_rows', period)}'::regclass`,
  );

/** It starts from the touched events of the days in `$2`. */
const touchedEvents = (period: string) =>
  eventsAmong(
    period,
    `SELECT id AS origin FROM touched_events WHERE id > $1 AND floor(extract(epoch FROM created_at) / 86400) = ANY($2::int[])`,
  );

const MOVED_EVENT: Record<string, Column<{ id: string; body: Buffer }>> = {
  id: column.id(({ id }) => idFrom('evt', id)),
  body: column.bytes(({ body }) => body),
};

const moveEvents = (table: string) => `
  WITH given AS (${selectOf(MOVED_EVENT)}), moved AS (DELETE FROM ${table} WHERE ${IS_GIVEN} RETURNING *)
  INSERT INTO event_rows
  SELECT id, created_at, routed_order, NULL, NULL, size_bytes, tenant_id, type, status, occurred_at, ordering_key,
    idempotency_key, conflict_of, is_sample, coalesce(moved.body, given.body)
  FROM moved JOIN given USING (id)`;

/** A deleted tenant's retries stay until they have been cancelled in the log. */
const DELETE_DELIVERIES = `
  DELETE FROM delivery_rows WHERE id = ANY(ARRAY(SELECT id FROM delivery_rows WHERE tenant_id = $1 AND status <> 'retrying' LIMIT ${BATCH}))
  RETURNING '' AS at, '' AS id`;

/** An event's key goes with it, and so does a deleted tenant's block, as it holds no other tenant's payloads. */
const deleteEvents = (table: string, chosen: string) => `
  WITH gone AS (
    DELETE FROM ${table} WHERE id = ANY(ARRAY(SELECT id FROM ${table} AS event WHERE ${chosen} LIMIT ${BATCH})) RETURNING id, block_id
  ),
  keys AS (DELETE FROM event_keys WHERE id = ANY(ARRAY(SELECT id FROM gone))),
  blocks AS (DELETE FROM payload_blocks WHERE id = ANY(ARRAY(SELECT DISTINCT block_id FROM gone)))
  SELECT '' AS at, id FROM gone ORDER BY id`;

const NEXT_KEPT = 'tenant_id <> ALL($3) AND id > $2 ORDER BY id';

// These two find the next rows after the id `$2` that had outlived their period. They leave the tenants in `$3` alone, since
// a late tenant's event may be here a moment before the deliveries that need it.

const EXPIRE_KEPT_DELIVERIES = `
  WITH gone AS (
    DELETE FROM ONLY delivery_rows WHERE id = ANY(ARRAY(
      SELECT id FROM ONLY delivery_rows WHERE ${IS_EXPIRED} AND ${NEXT_KEPT} LIMIT ${BATCH}
    )) RETURNING id
  ) SELECT '' AS at, id FROM gone ORDER BY id`;

const UNNEEDED_KEPT_EVENTS = `
  SELECT '' AS at, id FROM ONLY event_rows AS event
  WHERE created_at < $1 AND NOT ${isNeeded('event.id')} AND ${NEXT_KEPT} LIMIT ${BATCH}`;

const DELETE_UNTOUCHED = deleteEvents('ONLY event_rows', `${IS_GIVEN} AND NOT ${isTouched('event.id')}`);

/** The start of the oldest period that is left, if keys from before it may still be there. */
const KEYS_TO_EXPIRE = `
  SELECT before, (pg_relation_size('event_keys') / current_setting('block_size')::int)::int AS pages FROM retention, least(
    date_bin('1 day', $1::timestamptz, 'epoch'), (SELECT to_timestamp(min(lower(days)) * 86400.0) FROM periods)
  ) AS before WHERE before <> keys_expired_before`;

const EXPIRE_KEYS = `
  DELETE FROM event_keys WHERE ctid >= $2::tid AND ctid < $3::tid AND created_at < $1
    AND NOT EXISTS (SELECT FROM ONLY event_rows WHERE id = event_keys.id OFFSET 0)`;

/** Expires deliveries, events, payloads and idempotency keys. Nearly all of the first three go with their period's tables. */
export class HistoryExpiryStore extends Store {
  /** Events go before their keys, so that a key which is free again never meets its earlier event. */
  async expire(run: RetentionRun): Promise<void> {
    await this.deleteOfDeletedTenants(run);
    await expireTouches(run);
    // Closing waits for the writes to the period that are under way. Later ones go to the parent tables.
    const closed = await run.session.query<ClosedPeriod>(CLOSE, [new Date(run.horizon.getTime() - HOUR)]);
    for (const period of closed) if (!(await this.drop(period, run))) break;
    await this.expireKept(run);
    await this.expireKeys(run);
  }

  private async deleteOfDeletedTenants(run: RetentionRun): Promise<void> {
    const statements = { delivery_rows: DELETE_DELIVERIES, event_rows: deleteEvents('event_rows', 'tenant_id = $1') };
    for (const [table, sql] of Object.entries(statements)) {
      for (const { tenantId, isDeleted } of await run.tenantsIn(table)) {
        if (isDeleted) await run.inBatches(() => run.session.query(sql, [tenantId]));
      }
    }
  }

  /** Moves out what must stay, and drops the rest. A closed period gets no new rows, but a replay may come to need one. */
  private async drop({ name: period, days }: ClosedPeriod, run: RetentionRun): Promise<boolean> {
    const table = tableOf('delivery_rows', period);
    await this.moveAll(
      run,
      (after) => run.session.query<Staying>(stayingDeliveries(table), [run.horizon, after]),
      (rows) => this.move(rows, moveDeliveries(table), [rows.map(({ id }) => id)]),
    );
    // The first search may take long. The second looks only at what was written since the run began.
    for (const since of ['-infinity', new Date(run.startedAt.getTime() - CLOCK_MARGIN_MS)]) {
      for (const day of [...days, UNKNOWN_DAY]) {
        await this.moveAll(
          run,
          (after) => run.session.query<StayingEvent>(stayingEvents(period), [after, day, since]),
          (rows) => this.moveEvents(period, rows),
        );
      }
    }
    return this.dropWithoutTouched({ name: period, days }, run);
  }

  /** Starts again if an event was touched between its search and the drop. Gives false if the period is left to a later run. */
  private async dropWithoutTouched({ name: period, days }: ClosedPeriod, run: RetentionRun): Promise<boolean> {
    const tables = ['delivery_rows', 'event_rows', 'payload_blocks'].map((parent) => tableOf(parent, period));
    const findTouched = (session: Session, after: string) =>
      session.query<StayingEvent>(touchedEvents(period), [after, days]);
    for (let tries = 1; tries <= MAX_DROP_TRIES; tries++) {
      await this.moveAll(
        run,
        (after) => findTouched(run.session, after),
        (rows) => this.moveEvents(period, rows),
      );
      const outcome = await unlessInUse(this.database, tables, async (session) => {
        await session.query(BLOCK_TOUCHES);
        if ((await findTouched(session, FIRST_ID)).length > 0) return 'touched';
        await session.query(`DELETE FROM periods WHERE name = '${period}'; DROP TABLE ${tables.join()}`);
        return 'dropped';
      });
      if (outcome !== 'touched') return outcome === 'dropped';
    }
    return false;
  }

  /** The search for events may take long, so only their deletion holds up replays. */
  private async expireKept(run: RetentionRun): Promise<void> {
    const next = (sql: string, after: string) =>
      run.session.query<IndexPosition>(sql, [run.horizon, after || FIRST_ID, [...run.lateTenants]]);
    await run.inBatches(([, id]) => next(EXPIRE_KEPT_DELIVERIES, id));
    await run.inBatches(async ([, id]) => {
      const events = await next(UNNEEDED_KEPT_EVENTS, id);
      if (events.length === 0) return events;
      await this.database.transaction(async (session) => {
        await session.query(BLOCK_TOUCHES);
        await session.query(DELETE_UNTOUCHED, [events.map((event) => event.id)]);
      });
      return events;
    });
  }

  private async moveAll<Row extends Staying & { size_bytes?: number }>(
    run: RetentionRun,
    find: (after: string) => Promise<Row[]>,
    move: (rows: Row[]) => Promise<void>,
  ): Promise<void> {
    for (let after: string | undefined = FIRST_ID; after;) {
      const rows: Row[] = await find(after);
      // A search that did not fill its batch has read to the end.
      after = rows[BATCH - 1]?.id;
      while (rows.length > 0) await run.paced(() => move(rows.splice(0, countThatFits(rows))));
    }
  }

  /** Each takes its payload along. An event that is erased while the payloads are read has no row left to move. */
  private async moveEvents(period: string, events: StayingEvent[]): Promise<void> {
    const rows = events.map((row) => ({ ...row, body: row.block_id ? null : Buffer.alloc(0) }));
    const values = arraysOf(await withPayloads(rows, this.database), MOVED_EVENT);
    await this.move(events, moveEvents(tableOf('event_rows', period)), values);
  }

  /** Only the tenants of these rows wait, and only for this one statement. */
  private move(rows: Staying[], sql: string, values: unknown[]): Promise<void> {
    return writeHistory(this.database, async (session) => {
      await lockHistoryOf(rows, session);
      await session.query(sql, values);
    });
  }

  /** Keys have no index by time, which every claim would pay for. Their table is read through once for each period. */
  private async expireKeys(run: RetentionRun): Promise<void> {
    const { session } = run;
    const [due] = await session.query<{ before: Date; pages: number }>(KEYS_TO_EXPIRE, [run.horizon]);
    if (!due) return;
    for (let page = 0; page < due.pages; page += KEY_PAGES_PER_BATCH) {
      await run.paced(() =>
        session.query(EXPIRE_KEYS, [due.before, `(${page},0)`, `(${page + KEY_PAGES_PER_BATCH},0)`]),
      );
    }
    await session.query('UPDATE retention SET keys_expired_before = $1', [due.before]);
  }
}

/** How many of the first rows have payloads that fit in memory together. It is one at least. */
function countThatFits(rows: { size_bytes?: number }[]): number {
  let bytes = 0;
  return rows.filter(({ size_bytes = 0 }, index) => (bytes += size_bytes) <= MAX_MOVED_BYTES || index === 0).length;
}
