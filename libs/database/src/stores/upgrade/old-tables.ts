// All that the services know of the tables in which release 0.2.0 kept history. The upgrade empties them. Until then,
// the views `old_deliveries` and `old_events` show their rows in the shape of `new_deliveries` and `new_events`.

const withId = (tenant: string, id: string): string => `tenant_id = ${tenant} AND id = ${id}`;

/** The rows whose tenants and ids are in the arrays $1 and $2. It is a look-up for each, whatever the statistics say. */
const given = (source: string, id: string, columns: string) => `
  SELECT ${columns} FROM unnest($1::text[], $2::text[]) AS given (tenant, wanted),
    LATERAL (SELECT ${columns} FROM ${source} WHERE tenant_id = tenant AND ${id} = wanted OFFSET 0) AS found`;

const deleteGiven = (table: string, id: string) =>
  `DELETE FROM ${table} WHERE ctid = ANY(ARRAY(${given(table, id, 'ctid')}))`;

/** The tenants and ids of the next rows after $1 and $2. */
const next = (table: string, id: string, size = '0') => `
  SELECT tenant_id, ${id} AS id, ${size} AS bytes FROM ${table}
  WHERE (tenant_id, ${id}) > ($1, $2) ORDER BY tenant_id, ${id} LIMIT 2000`;

/** The answers to the attempts of the deliveries in `gone`. */
const ANSWERS_OF_GONE = `
  SELECT found.ctid FROM gone, jsonb_each(gone.attempts), LATERAL (
    SELECT ctid FROM old_answers
    WHERE (tenant_id, delivery_id, record_id) = (gone.tenant_id, gone.id, value->>'record_id') OFFSET 0
  ) AS found`;

export const OLD_DELIVERIES = {
  view: 'old_deliveries',
  withId,
  ofEvent(tenant: string, eventId: string): string {
    const prefix = `('dlv_' || substr(${eventId}, 5, 12))`;
    return `tenant_id = ${tenant} AND id BETWEEN ${prefix} AND ${prefix} || 'g' AND event_id = ${eventId}`;
  },
  next: next('old_delivery_rows', 'id'),
  /** Deletes the given rows with their answers, and gives both. */
  take: `
    WITH gone AS (${deleteGiven('old_delivery_rows', 'id')} RETURNING tenant_id, id, attempts),
    answers AS (DELETE FROM old_answers WHERE ctid = ANY(ARRAY(${ANSWERS_OF_GONE})))
    ${given('old_deliveries', 'id', '*')}`,
};

export const OLD_EVENTS = {
  view: 'old_events',
  withId,
  next: next('old_event_rows', 'id', 'octet_length(body)'),
  take: `WITH gone AS (${deleteGiven('old_event_rows', 'id')} RETURNING *) SELECT * FROM gone`,
};

export const OLD_ANSWERS = {
  next: next('old_answers', 'delivery_id'),
  take: `WITH gone AS (${deleteGiven('old_answers', 'delivery_id')} RETURNING *) SELECT * FROM gone`,
  /** For the deliveries in the subquery. */
  deleteOf: (deliveries: string): string => `
    DELETE FROM old_answers USING ${deliveries} AS delivery
    WHERE (old_answers.tenant_id, delivery_id) = (delivery.tenant_id, delivery.id)`,
};

export const OLD_KEYS = {
  next: next('old_event_keys', 'event_id'),
  /** It takes the same 13 digits of a nonce as `EventKeyStore` does. */
  move: `
    WITH gone AS (${deleteGiven('old_event_keys', 'event_id')} RETURNING *)
    INSERT INTO event_keys SELECT key_of(event_id), ('x' || right(nonce, 13))::bit(52)::bigint, NULL, created_at FROM gone
    ORDER BY 1 ON CONFLICT DO NOTHING`,
};

export const OLD_TABLES = ['old_delivery_rows', 'old_event_rows', 'old_answers', 'old_event_keys'];

export const keyArrays = (rows: { tenant_id: string; id: string }[]): [string[], string[]] => [
  rows.map(({ tenant_id }) => tenant_id),
  rows.map(({ id }) => id),
];
