import type { Sql } from '../inbox/postgres';

const MAX_ROWS = 1000;
/** A request gets about this much `data`, which is well within the limit of a batch. */
const MAX_BYTES = 4 * 1024 * 1024;
/** Postern's limit is 1 MiB, without the space around the object. A larger row is not even read. */
const MAX_ROW_BYTES = 2 * 1024 * 1024;

export interface Row {
  id: string;
  /** Empty for a row that names none. */
  tenant: string;
  /** The event as a JSON object, without `data`. */
  fields: string;
  /** Null if it is too large. */
  data: string | null;
  bytes: number;
}

/** Postern refuses or ignores a field of this length, so cutting a longer one there changes nothing. */
const cut = (column: string) => `left(${column}, 600)`;

/**
 * Gives the oldest rows that wait, except those of some tenants. A published row is deleted, and no position is kept,
 * so a row that commits late is simply found later.
 */
export async function readRows(sql: Sql, table: string, exceptTenants: string[]): Promise<Row[]> {
  const tenant = `coalesce(${cut('tenant_id')}, '')`;
  const { rows } = await sql.query(
    `SELECT oldest.id::text, ${tenant} AS tenant, bytes, CASE WHEN bytes <= $2 THEN data::text END AS data,
       json_strip_nulls(json_build_object(
         'event_type', ${cut('event_type')},
         'tenant_id', ${cut('tenant_id')},
         'ordering_key', ${cut('ordering_key')},
         'idempotency_key', coalesce(${cut('idempotency_key')}, 'outbox:' || default_key),
         'occurred_at', coalesce(occurred_at, created_at),
         'traceparent', ${cut('traceparent')},
         'tracestate', ${cut('tracestate')}))::text AS fields
     FROM (
       SELECT *, sum(bytes) OVER (ORDER BY id) - bytes AS bytes_before FROM (
         SELECT * FROM ${table} WHERE error IS NULL AND ${tenant} <> ALL($1::text[]) ORDER BY id LIMIT ${MAX_ROWS}
       ) AS page
     ) AS oldest WHERE bytes_before < $3 ORDER BY oldest.id`,
    [exceptTenants, MAX_ROW_BYTES, MAX_BYTES],
  );
  return rows as Row[];
}

/** The body of a batch. `data` is put in as text, so that nothing rewrites it. */
export const batchOf = (rows: Row[]): string =>
  `{"events":[${rows.map(({ fields, data }) => `{"data":${data},${fields.slice(1)}`).join()}]}`;

/** Splits rows in two, by tenant while there are several. The rows of one tenant keep their order. */
export function halve(rows: Row[]): Row[][] {
  const tenants = [...new Set(rows.map(({ tenant }) => tenant))];
  if (tenants.length === 1) return [rows.slice(0, rows.length >> 1), rows.slice(rows.length >> 1)];
  const first = new Set(tenants.slice(0, tenants.length >> 1));
  return [rows.filter(({ tenant }) => first.has(tenant)), rows.filter(({ tenant }) => !first.has(tenant))];
}
