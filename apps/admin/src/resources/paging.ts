import type { Parameters } from '@postern/database';
import type { ObjectLiteral, SelectQueryBuilder } from 'typeorm';
import { z } from 'zod';

const cursor = z
  .string()
  .transform((text) => Buffer.from(text, 'base64url').toString())
  .refine((text) => /^\d{1,14} \w+$/.test(text), 'must be the next_cursor of an earlier answer')
  .transform((text) => ({ at: new Date(parseInt(text)), id: text.slice(text.indexOf(' ') + 1) }));

export const pageQuery = z.strictObject({
  cursor: cursor.optional().describe('The next_cursor of the page before.'),
  limit: z.coerce.number({ error: 'must be a number' }).int().min(1).max(250).default(50),
});

export type PageQuery = z.output<typeof pageQuery>;

export interface Page<T> {
  data: T[];
  next_cursor: string | null;
}

export const pageOf = (item: z.ZodType) => z.object({ data: z.array(item), next_cursor: z.string().nullable() });

/** A time in an answer. It is a Date until it is written as JSON. */
export const timestamp = z.date().meta({ type: 'string', format: 'date-time' });

/** The condition, in SQL, for the rows that follow a cursor. */
export function before(cursor: PageQuery['cursor'], time: string, parameters: Parameters): string {
  return cursor ? `(${time}, id) < (${parameters.add(cursor.at)}, ${parameters.add(cursor.id)})` : 'true';
}

/** Newest first. The query's alias must be `row`. */
export async function readPage<Row extends ObjectLiteral & { id: string }, T>(
  query: SelectQueryBuilder<Row>,
  time: keyof Row & string,
  { cursor, limit }: PageQuery,
  present: (row: Row) => T,
): Promise<Page<T>> {
  if (cursor) query.andWhere(`(row.${time}, row.id) < (:at, :id)`, cursor);
  const rows = await query
    .orderBy({ [`row.${time}`]: 'DESC', 'row.id': 'DESC' })
    .limit(limit + 1)
    .getMany();
  return pageFrom(rows, time, limit, present);
}

/** Takes one row more than the limit, which shows whether there is another page. */
export function pageFrom<Row extends ObjectLiteral & { id: string }, T>(
  rows: Row[],
  time: keyof Row & string,
  limit: number,
  present: (row: Row) => T,
): Page<T> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    data: rows.slice(0, limit).map(present),
    next_cursor: last ? Buffer.from(`${(last[time] as Date).getTime()} ${last.id}`).toString('base64url') : null,
  };
}
