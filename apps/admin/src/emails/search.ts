import { type Database, type EmailRow, Parameters } from '@postern/database';
import { folded, instant, unbracketed } from '@postern/domain';
import { z } from 'zod';
import { before, pageQuery } from '../resources/paging';

/** A term that fills a page from this many of the newest emails is too common for the index to help. */
const RECENT = 3000;
/** As the index has it. */
const TRIGRAMS = `trigrams(tenant_id, search_from || ' ' || search_to || ' ' || search_subject || ' ' || search_message_id)`;

const term = z.string().max(1000).transform(folded);
const bare = term.transform(unbracketed);

export const emailQuery = pageQuery.extend(
  z
    .object({
      from: bare.describe("Part of the envelope's sender, or of the From header."),
      to: bare.describe("Part of one of the envelope's recipients, or of the To or Cc header."),
      subject: term.describe('Part of the subject.'),
      message_id: bare.describe('The whole Message-ID, with or without its angle brackets.'),
      q: bare.describe('Part of any of these.'),
      since: instant.describe('Received at or after this time.'),
      until: instant.describe('Received before this time.'),
    })
    .partial().shape,
);

export type EmailQuery = z.output<typeof emailQuery>;

/** Gives the newest emails that fit, one more than the limit. */
export async function searchEmails(database: Database, tenantId: string, query: EmailQuery): Promise<EmailRow[]> {
  const terms = [query.from, query.to, query.subject, query.message_id, query.q];
  const indexable = terms.filter((text) => text && Buffer.byteLength(text) >= 3);
  const newest = 'ORDER BY received_at DESC, id DESC LIMIT';

  const find = (source: (range: string, parameters: Parameters) => string) => {
    const parameters = new Parameters();
    const rows = source(rangeOf(tenantId, query, parameters), parameters);
    const sql = `
      SELECT tenant_id, id, received_at, email, arc, matches FROM ${rows}
      AND ${conditionOf(query, parameters)} ${newest} ${parameters.add(query.limit + 1)}`;
    return database.query<EmailRow>(sql, parameters.values);
  };

  if (indexable.length === 0) return find((range) => `emails WHERE ${range}`);
  const recent = await find(
    (range) => `(SELECT * FROM emails WHERE ${range} ${newest} ${RECENT}) AS emails WHERE true`,
  );
  if (recent.length > query.limit) return recent;
  const counting = new Parameters();
  const older = `SELECT FROM emails WHERE ${rangeOf(tenantId, query, counting)} ${newest} 1 OFFSET ${RECENT}`;
  if ((await database.query(older, counting.values)).length === 0) return recent;
  return find((range, parameters) => {
    const wanted = indexable.map((text) => `trigrams(${parameters.add(tenantId)}, ${parameters.add(text)})`);
    return `(SELECT * FROM emails WHERE ${TRIGRAMS} @> (${wanted.join(' || ')}) OFFSET 0) AS emails WHERE ${range}`;
  });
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
