import { z } from 'zod';

const cursor = z
  .string()
  .transform((text) => Buffer.from(text, 'base64url').toString())
  .refine((text) => /^\d{1,14} [\w.:/-]+$/.test(text), 'must be the next_cursor of an earlier answer')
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

export function pageOf(item: z.ZodType) {
  const name = item.meta()?.title;
  return z.object({ data: z.array(item), next_cursor: z.string().nullable() }).meta({ title: name && `${name}Page` });
}

/** A time in an answer. It is a Date until it is written as JSON. */
export const timestamp = z.date().meta({ type: 'string', format: 'date-time' });

/** Takes one row more than the limit, which shows whether there is another page. */
export function pageFrom<Row extends { id: string }, T>(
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
