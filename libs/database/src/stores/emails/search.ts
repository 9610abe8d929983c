import type { StoredEmail } from '@postern/domain';
import type { Database } from '../../database';
import { Parameters } from '../../rows';
import { before, PAGE_BYTES, type PageRequest, type SizedPage } from '../paging';

/** A term that fills a page from this many of the newest emails is too common for the index to help. */
const RECENT = 3000;
/** The index does not tell fields apart. Where more than this share have a term in any field, reading all is quicker. */
const COMMON = 0.05;
/** As the index has it. */
const TEXT = `search_from || ' ' || search_to || ' ' || search_subject || ' ' || search_message_id`;
const TRIGRAMS = `trigrams(tenant_id, ${TEXT})`;
const ORDER = 'ORDER BY received_at DESC, id DESC';
const NEWEST = `${ORDER} LIMIT`;
const BYTES = 'octet_length(email::text) + octet_length(matches::text)';

/** The terms have been through `folded`, as the stored text has. */
export type EmailQuery = PageRequest &
  Partial<Record<'from' | 'to' | 'subject' | 'message_id' | 'q', string> & Record<'since' | 'until', Date>>;

export type FoundEmail = Omit<StoredEmail, 'nonce' | 'reports'>;

/** Gives the newest emails that fit, one more than the page's limit. That one may lack its content. */
export async function searchEmails(
  database: Database,
  tenantId: string,
  query: EmailQuery,
): Promise<SizedPage<FoundEmail>> {
  const rows = await findEmails(database, tenantId, query);
  const limit = Math.min(rows.filter(({ has_room }) => has_room).length, query.limit);
  return { rows: rows.slice(0, limit + 1), limit };
}

/** The rows for which the page has no room come without `email` and `matches`. */
async function findEmails(database: Database, tenantId: string, query: EmailQuery) {
  const terms = [query.from, query.to, query.subject, query.message_id, query.q];
  const indexable = terms.filter((text): text is string => text !== undefined && Buffer.byteLength(text) >= 2);

  const find = (source: (range: string, parameters: Parameters) => string) => {
    const parameters = new Parameters();
    const rows = source(rangeOf(tenantId, query, parameters), parameters);
    const sql = `
      SELECT tenant_id, id, received_at, arc, blocked, thread_id, has_room,
        CASE WHEN has_room THEN email END AS email, CASE WHEN has_room THEN matches END AS matches
      FROM (
        SELECT *, coalesce(sum(${BYTES}) OVER earlier, 0) < ${PAGE_BYTES} AS has_room FROM (
          SELECT tenant_id, id, received_at, email, arc, matches, blocked, thread_id FROM ${rows}
          AND ${conditionOf(query, parameters)} ${NEWEST} ${parameters.add(query.limit + 1)}
        ) AS found WINDOW earlier AS (${ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
      ) AS measured ${ORDER}`;
    return database.query<FoundEmail & { has_room: boolean }>(sql, parameters.values);
  };

  const findInOrder = () => find((range) => `emails WHERE ${range}`);

  if (indexable.length === 0) return findInOrder();
  const recent = await find(
    (range) => `(SELECT * FROM emails WHERE ${range} ${NEWEST} ${RECENT}) AS emails WHERE true`,
  );
  if (recent.length > query.limit) return recent;
  const { seen, having } = await sample(database, tenantId, query, indexable);
  if (seen <= RECENT) return recent;
  if (having > COMMON * seen) return findInOrder();
  return find((range, parameters) => {
    const wanted = indexable.map((text) => mayHave(tenantId, text, parameters));
    return `(SELECT * FROM emails WHERE ${allOf(wanted)} OFFSET 0) AS emails WHERE ${range}`;
  });
}

/** Counts the recent emails and one more, and those of them that have all the terms somewhere. */
async function sample(database: Database, tenantId: string, query: EmailQuery, terms: string[]) {
  const parameters = new Parameters();
  const hasAll = allOf(terms.map((text) => `strpos(${TEXT}, ${parameters.add(text)}) > 0`));
  const sql = `
    SELECT count(*)::int AS seen, count(*) FILTER (WHERE ${hasAll})::int AS having
    FROM (SELECT * FROM emails WHERE ${rangeOf(tenantId, query, parameters)} ${NEWEST} ${RECENT + 1}) AS recent`;
  const [counts] = await database.query<{ seen: number; having: number }>(sql, parameters.values);
  return counts ?? { seen: 0, having: 0 };
}

/** Text that has the term has all its trigrams, or, for a term of two bytes, one of the 512 that start or end with it. */
function mayHave(tenantId: string, text: string, parameters: Parameters): string {
  const [tenant, bytes] = [parameters.add(tenantId), Buffer.from(text)];
  if (bytes.length > 2) return `${TRIGRAMS} @> trigrams(${tenant}, ${parameters.add(text)})`;
  const pair = `${parameters.add(bytes.readUInt16BE())}::int`;
  return `${TRIGRAMS} && ARRAY(
    SELECT hashtext(${tenant}::text COLLATE "C") # unnest(ARRAY[${pair} * 256 + byte, byte * 65536 + ${pair}])
    FROM generate_series(0, 255) AS byte
  )`;
}

function rangeOf(tenantId: string, { since, until, cursor }: EmailQuery, parameters: Parameters): string {
  return allOf([
    `tenant_id = ${parameters.add(tenantId)} AND erasure IS NULL`,
    since && `received_at >= ${parameters.add(since)}`,
    until && `received_at < ${parameters.add(until)}`,
    before(cursor, 'received_at', parameters),
  ]);
}

function conditionOf({ from, to, subject, message_id, q }: EmailQuery, parameters: Parameters): string {
  const has = (text: string | undefined, ...fields: string[]) =>
    text && `(${fields.map((field) => `strpos(search_${field}, ${parameters.add(text)}) > 0`).join(' OR ')})`;
  return allOf([
    has(from, 'from'),
    has(to, 'to'),
    has(subject, 'subject'),
    has(q, 'from', 'to', 'subject', 'message_id'),
    message_id && `search_message_id = ${parameters.add(message_id)}`,
  ]);
}

const allOf = (conditions: (string | undefined)[]) => conditions.filter(Boolean).join(' AND ') || 'true';
