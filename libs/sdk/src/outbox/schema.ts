import { type Pool, transaction } from '../inbox/postgres';

/**
 * `data` is `json`, which keeps its text, where `jsonb` would reorder it. A row gives its event's fields, of which only
 * `event_type` and `data` are required. The relay alone uses the columns from `default_key` on.
 */
export const createTable = (name: string): string => `CREATE TABLE "${name}" (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  event_type text NOT NULL,
  data json NOT NULL,
  tenant_id text,
  ordering_key text,
  idempotency_key text,
  occurred_at timestamptz,
  traceparent text,
  tracestate text,
  default_key uuid NOT NULL DEFAULT gen_random_uuid(),
  created_at timestamptz NOT NULL DEFAULT now(),
  bytes integer GENERATED ALWAYS AS (octet_length(data::text)) STORED,
  error text
);
CREATE INDEX ON "${name}" (id) WHERE error IS NULL;`;

/** A table that exists is not locked, so open transactions hold nothing up. */
export function migrateTable(pool: Pool, name: string): Promise<void> {
  return transaction(pool, async (sql) => {
    await sql.query('SELECT pg_advisory_xact_lock(hashtext($1))', [name]);
    const { rowCount: isMissing } = await sql.query('SELECT WHERE to_regclass($1) IS NULL', [`"${name}"`]);
    if (isMissing) await sql.query(createTable(name));
  });
}
