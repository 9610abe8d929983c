import type { Parameters } from '../rows';

/** A store gives one row more than the limit, which shows whether there is another page. */
export interface PageRequest {
  /** Where the page before ended. */
  cursor?: { at: Date; id: string };
  limit: number;
}

/** A page of rows that may be large ends with the row that reaches this size, since it is parsed and written in one piece. */
export const PAGE_BYTES = 2 * 1024 * 1024;

/** `limit` is lower than the one that was asked for where the rows are large. Rows beyond it belong to the next page. */
export interface SizedPage<Row> {
  rows: Row[];
  limit: number;
}

/** In SQL, the condition for the rows that follow a cursor. */
export function before(cursor: PageRequest['cursor'], time: string, parameters: Parameters): string {
  return cursor ? `(${time}, id) < (${parameters.add(cursor.at)}, ${parameters.add(cursor.id)})` : 'true';
}

export const newestFirst = (limit: number, parameters: Parameters): string =>
  `ORDER BY created_at DESC, id DESC LIMIT ${parameters.add(limit + 1)}`;

/** In SQL, what follows a query's own conditions to make it one page. */
export const onePage = ({ cursor, limit }: PageRequest, parameters: Parameters): string =>
  `AND ${before(cursor, 'created_at', parameters)} ${newestFirst(limit, parameters)}`;
