import { DAY, dayOf } from '@postern/domain';
import { brotliCompressSync } from 'node:zlib';
import pLimit from 'p-limit';
import { until } from '../../harness/until';
import { eventData } from '../inputs';
import type { Rig } from '../rig';
import { createTenants, range } from '../tenants';

/** Event `n` belongs to slot `n % 20`. The first tenant has the even slots, and each of ten others an odd one. */
const SLOTS = 20;
const [PAYLOAD_BYTES, PAYLOADS_IN_BLOCK] = [1100, 230];
/** Nothing is as old as this, so nothing expires until the retention is shortened. */
const RETENTION_DAYS = 60;

export interface Day {
  age: number;
  events: number;
  /** One delivery in so many is held, so it and its event outlive the day. */
  heldEvery?: number;
}

export const LARGE_DAY: Day = { age: 40, events: 1_000_000 };
export const HELD_DAY: Day = { age: 35, events: 300_000, heldEvery: 30 };
const KEPT_DAYS: Day[] = range(29).map((index) => ({ age: index + 1, events: 300_000 }));
export const DAYS = [LARGE_DAY, HELD_DAY, ...KEPT_DAYS];

export interface History {
  /** The first has half of all events. The second has 1,000 types, and the others 20. */
  tenantIds: string[];
  scale: number;
}

export const dayNumberOf = ({ age }: Day): number => dayOf(Date.now() - age * DAY);

const FAILED_ATTEMPT = `jsonb_build_object('1.0', jsonb_build_object(
  'number', 1, 'started_at', at, 'duration_ms', 20, 'status_code', 400, 'error', 'The endpoint answered 400'
))`;

/**
 * Delivering millions would take too long, so the rows are written as the projector would write them. Of the first
 * tenant's deliveries, one in 1,000 has failed, half of those have a replay, and one in 50,000 has a rare type. On the
 * days that are kept, one in 8 is marked as backfilled. Only the days that expire get idempotency keys, since no list reads those.
 */
const fillOf = (period: string, day: number, events: number, { heldEvery }: Day, isKept: boolean) => `
  WITH made AS MATERIALIZED (
    SELECT n, md5('${day}.' || n) AS hex, to_timestamp(${day} * 86400.0 + round(n * 86400.0 / ${events}, 3)) AS at,
      ($1::text[])[owner + 1] AS tenant, ($2::text[])[owner * 10 + abs(hashint4(origin) % 10) + 1] AS webhook,
      CASE WHEN n % 100000 = 4 THEN 'rare' ELSE 'type.' || abs(hashint4(-n) % CASE owner WHEN 1 THEN 1000 ELSE 20 END) END AS type,
      ${day}::bigint * 1000000 + n / ${SLOTS * PAYLOADS_IN_BLOCK} * ${SLOTS} + n % ${SLOTS} AS block,
      CASE WHEN n % ${heldEvery ?? 'NULL'} = 1 THEN 'held' WHEN n % 2000 = 0 THEN 'failed' ELSE 'delivered' END AS status,
      CASE WHEN origin <> n THEN md5('${day}.' || origin)::uuid END AS replay_of, ${isKept} AND n % 16 = 2 OR origin <> n AS is_apart
    FROM generate_series(0, ${events} - 1) AS n, LATERAL (
      SELECT n % 2 * (n % ${SLOTS} / 2 + 1), CASE n % 4000 WHEN 6 THEN n - 6 ELSE n END
    ) AS slot (owner, origin)
  ),
  blocks AS (INSERT INTO payload_blocks_${period} SELECT block, $3 FROM made GROUP BY block),
  keys AS (INSERT INTO event_keys SELECT hex::uuid, n, n, at FROM made WHERE NOT ${isKept}),
  events AS (
    INSERT INTO event_rows_${period} (id, created_at, routed_order, block_id, block_start, size_bytes, tenant_id, type, status)
    SELECT hex::uuid, at, extract(epoch FROM at) * 1000000, block, n / ${SLOTS} % ${PAYLOADS_IN_BLOCK} * ${PAYLOAD_BYTES},
      ${PAYLOAD_BYTES}, tenant, type, 'routed'
    FROM made
  )
  INSERT INTO delivery_rows_${period} (
    id, event_id, created_at, updated_at, tenant_id, webhook_id, event_type, status, replay_of, is_apart, event_day, rank,
    attempt_count, duration_ms, status_code, attempts
  )
  SELECT (left(hex, 12) || left(md5(hex), 20))::uuid, hex::uuid, at, at + interval '20 ms', tenant, webhook, type, status,
    replay_of, is_apart, CASE WHEN is_apart THEN ${day} END,
    CASE status WHEN 'held' THEN 2 WHEN 'failed' THEN 254 ELSE 255 END, (status <> 'held')::int,
    CASE status WHEN 'delivered' THEN 20 END, CASE status WHEN 'delivered' THEN 200 END,
    CASE status WHEN 'failed' THEN ${FAILED_ATTEMPT} END
  FROM made`;

export async function createHistory(rig: Rig, scale: number): Promise<History> {
  const tenants = await createTenants(rig, { count: 1 + SLOTS / 2, webhooksEach: 10 });
  // The pass of retention that the projector makes as it starts would close the old days.
  await until(async () => (await rig.sql(`SELECT FROM retention WHERE due_at > now() + '30 min'`)).length > 0);
  return { tenantIds: tenants.map(({ id }) => id), scale };
}

/** Gives the history these days, each in a period of its own. */
export async function fillDays(rig: Rig, { tenantIds, scale }: History, days: Day[]): Promise<void> {
  await rig.sql(`
    UPDATE retention SET days = 30, horizon = '-infinity', keys_expired_before = '-infinity';
    SELECT open_period(day) FROM unnest('{${[dayOf(Date.now()), ...days.map(dayNumberOf)].join()}}'::int[]) AS day;
    UPDATE retention SET days = ${RETENTION_DAYS}`);
  const sql = 'SELECT id FROM webhooks WHERE tenant_id = ANY($1) ORDER BY array_position($1, tenant_id), id';
  const webhookIds = (await rig.sql<{ id: string }>(sql, [tenantIds])).map(({ id }) => id);
  const dataOf = eventData(1000);
  const payloads = range(PAYLOADS_IN_BLOCK).map((seq) => dataOf(seq).padEnd(PAYLOAD_BYTES));
  const values = [tenantIds, webhookIds, brotliCompressSync(payloads.join(''))];

  const fill = async (day: Day) => {
    const [number, events] = [dayNumberOf(day), Math.ceil(day.events * scale)];
    const [{ period }] = (await rig.sql('SELECT open_period($1) AS period', [number])) as [{ period: string }];
    await rig.sql(fillOf(period, number, events, day, KEPT_DAYS.includes(day)), values);
    // Autovacuum would otherwise do this in the middle of a measurement.
    await rig.sql(`VACUUM ANALYZE delivery_rows_${period}, event_rows_${period}, payload_blocks_${period}`);
  };
  const limit = pLimit(2);
  await Promise.all(days.map((day) => limit(fill, day)));
}
