import { dayOf } from '@postern/domain';
import type { Database, Session } from '../../database';
import { sqlStateOf } from '../../sql-faults';

const UNIQUE_VIOLATION = '23505';
const DEADLOCK = '40P01';
const LOCK_TIMEOUT = '55P03';
const MAX_TRIES = 5;

/** A period's name, which ends the names of its tables. It is null for the rows that have outlived their period. */
export type Period = string | null;

export const tableOf = (parent: string, period: Period): string => (period ? `${parent}_${period}` : parent);

/** No index makes an id unique across periods. So whoever looks in all of them before writing, or moves rows, takes this lock. */
export async function lockAllPeriods(session: Session): Promise<void> {
  await session.query(`SELECT pg_advisory_xact_lock(hashtext('postern.all-periods'))`);
}

/** The periods that one transaction writes to. Retention closes none of them before it ends. */
export class OpenPeriods {
  private readonly byDay = new Map<number, Period>();

  constructor(private readonly session: Session) {}

  /** Sorts rows into their periods, and makes the periods that are missing. */
  async group<Row>(rows: Row[], timeOf: (row: Row) => number): Promise<Map<Period, Row[]>> {
    const days = new Set(rows.map((row) => dayOf(timeOf(row))));
    const unknown = [...days].filter((day) => !this.byDay.has(day));
    if (unknown.length > 0) {
      const sql = 'SELECT day, open_period(day) AS period FROM unnest($1::int[]) AS day';
      const opened = await this.session.query<{ day: number; period: Period }>(sql, [unknown]);
      for (const { day, period } of opened) this.byDay.set(day, period);
    }
    return groupBy(rows, (row) => this.byDay.get(dayOf(timeOf(row))) ?? null);
  }

  /**
   * Sorts rows by the table in which to look for them. For a row with a fixed time that is its period's table. For any
   * other it is the parent, which covers all periods and costs a look-up in each.
   */
  async whereToFind<Row>(rows: Row[], fixedTimeOf: (row: Row) => number | undefined): Promise<Map<Period, Row[]>> {
    const loose = rows.filter((row) => fixedTimeOf(row) === undefined);
    if (loose.length > 0) await lockAllPeriods(this.session);
    const fixed = loose.length > 0 ? rows.filter((row) => fixedTimeOf(row) !== undefined) : rows;
    const groups = await this.group(fixed, (row) => fixedTimeOf(row) ?? 0);
    if (groups.has(null)) await lockAllPeriods(this.session);
    if (loose.length > 0) groups.set(null, loose.concat(groups.get(null) ?? []));
    return groups;
  }
}

/** A transaction that looks for rows and then inserts them. If another inserted one in between, it starts again. */
export async function writeHistory<T>(database: Database, work: (session: Session) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await database.transaction(work);
    } catch (error) {
      const lostRace = sqlStateOf(error) === UNIQUE_VIOLATION || sqlStateOf((error as Error).cause) === DEADLOCK;
      if (!lostRace || tries === MAX_TRIES) throw error;
    }
  }
}

/**
 * A transaction that drops or empties tables. While it waits for a long reader, such as a backup, all other readers wait
 * behind it. So it waits only long enough for an autovacuum to give way, which takes a second, and then gives false.
 */
export async function unlessInUse(database: Database, work: (session: Session) => Promise<unknown>): Promise<boolean> {
  try {
    await database.transaction(async (session: Session) => {
      await session.query(`SET LOCAL lock_timeout = '1500ms'`);
      await work(session);
    });
    return true;
  } catch (error) {
    if (sqlStateOf((error as Error).cause) === LOCK_TIMEOUT) return false;
    throw error;
  }
}

export function groupBy<Row, Key>(rows: Row[], keyOf: (row: Row) => Key): Map<Key, Row[]> {
  const groups = new Map<Key, Row[]>();
  for (const row of rows) {
    const key = keyOf(row);
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return groups;
}
