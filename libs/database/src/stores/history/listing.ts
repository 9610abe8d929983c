import type { Database, Session } from '../../database';
import type { Parameters } from '../../rows';
import { before, type PageRequest } from '../paging';

// The indexes for lists hold only the second in which a row was made. A scan therefore takes whole seconds, and the
// query around it sorts what the scans found.

export type TimeRange = Partial<Record<'since' | 'until', Date>> & Pick<PageRequest, 'cursor'>;

const secondOf = (time: Date) => new Date(time.getTime() - time.getMilliseconds());

/** In SQL, the condition that a row was made in the range, and follows the cursor. */
export function inRange({ since, until, cursor }: TimeRange, parameters: Parameters): string {
  const conditions = [
    since && `second >= ${parameters.add(secondOf(since))} AND created_at >= ${parameters.add(since)}`,
    until && `second < ${parameters.add(until)} AND created_at < ${parameters.add(until)}`,
    cursor && `second <= ${parameters.add(cursor.at)}`,
    before(cursor, 'created_at', parameters),
  ];
  return conditions.filter(Boolean).join(' AND ');
}

/** In SQL, what ends a scan so that it has all the rows that can be part of a page. */
export const newestSeconds = (limit: number): string => `ORDER BY second DESC FETCH FIRST ${limit + 1} ROWS WITH TIES`;

/** The planner does not see which status a scan is for. Where nearly all rows have the same, it would read a whole period. */
export const BY_INDEXES = 'SET LOCAL enable_seqscan = off';

/** For a page. A planner that expects few rows in a range would read and sort all of them, so it must follow the index. */
export const IN_INDEX_ORDER = `${BY_INDEXES}; SET LOCAL enable_sort = off`;

/** For a job's selection, which may have millions of rows and so takes longer than other statements may. */
export const FOR_SELECTION = `${BY_INDEXES}; SET LOCAL statement_timeout = '5min'`;

/** Runs one query under these settings. */
export function queryWith<Row>(settings: string, database: Database, sql: string, values: unknown[]): Promise<Row[]> {
  return database.transaction(async (session: Session) => {
    await session.query(settings);
    return session.query<Row>(sql, values);
  });
}
