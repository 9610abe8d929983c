import { dayOf } from '@postern/domain';
import { sleep } from '@postern/runtime';
import type { Database, Session } from '../../database';
import { sqlStateOf, UNIQUE_VIOLATION } from '../../sql-faults';
import { prepared } from '../../statements';

const DEADLOCK = '40P01';
const LOCK_TIMEOUT = '55P03';
const MAX_TRIES = 5;
/** The longest that other queries wait behind a try to drop tables, and the pause before the next. */
const [LOCK_WAIT_MS, LOCK_PAUSE_MS] = [50, 250];

/** A period's name, which ends the names of its tables. It is null for the rows that have outlived their period. */
export type Period = string | null;

export const tableOf = (parent: string, period: Period): string => (period ? `${parent}_${period}` : parent);

/** Tenants share this many locks, so that no transaction can fill the server's table of locks. */
const HISTORY_LOCKS = 256;

/** In order, so that two writers cannot wait for each other. */
const LOCK_HISTORY = prepared(`
  SELECT pg_advisory_xact_lock(hashtext('postern.history'), number)
  FROM (SELECT DISTINCT hashtext(tenant) & ${HISTORY_LOCKS - 1} AS number FROM unnest($1::text[]) AS tenant ORDER BY 1) AS locks`);

const OPEN = prepared('SELECT day, open_period(day) AS period FROM unnest($1::int[]) AS day');

interface Owned {
  tenant_id: string;
}

/**
 * No index makes an id unique across periods. So whoever looks for rows in all of them before writing, or moves rows,
 * takes the lock of those rows' tenants.
 */
export async function lockHistoryOf(rows: Owned[], session: Session): Promise<void> {
  await session.query(LOCK_HISTORY, [[...new Set(rows.map(({ tenant_id }) => tenant_id))]]);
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
      const opened = await this.session.query<{ day: number; period: Period }>(OPEN, [unknown]);
      for (const { day, period } of opened) this.byDay.set(day, period);
    }
    return groupBy(rows, (row) => this.byDay.get(dayOf(timeOf(row))) ?? null);
  }

  /**
   * Sorts rows by the table in which to look for them. For a row with a fixed time that is its period's table. For any
   * other it is the parent, which covers all periods and costs a look-up in each.
   */
  async whereToFind<Row extends Owned>(
    rows: Row[],
    fixedTimeOf: (row: Row) => number | undefined,
  ): Promise<Map<Period, Row[]>> {
    const loose = rows.filter((row) => fixedTimeOf(row) === undefined);
    if (loose.length > 0) await lockHistoryOf(loose, this.session);
    const fixed = loose.length > 0 ? rows.filter((row) => fixedTimeOf(row) !== undefined) : rows;
    const groups = await this.group(fixed, (row) => fixedTimeOf(row) ?? 0);
    const expired = groups.get(null) ?? [];
    if (expired.length > 0) await lockHistoryOf(expired, this.session);
    if (loose.length > 0) groups.set(null, loose.concat(expired));
    return groups;
  }
}

/** A transaction that looks for rows and then inserts them. If another inserted one in between, it starts again. */
export async function writeHistory<T>(
  database: Database,
  work: (session: Session, isRetry: boolean) => Promise<T>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await database.transaction((session) => work(session, tries > 1));
    } catch (error) {
      const lostRace = sqlStateOf(error) === UNIQUE_VIOLATION || sqlStateOf((error as Error).cause) === DEADLOCK;
      if (!lostRace || tries === MAX_TRIES) throw error;
    }
  }
}

/**
 * Runs statements that drop or empty these tables. While those wait for a long reader, such as a backup, all other
 * queries wait behind them. So they wait only for moments, and it gives nothing if the tables stay in use.
 */
export async function unlessInUse<T>(
  database: Database,
  tables: string[],
  work: (session: Session) => Promise<T>,
): Promise<T | undefined> {
  for (let tries = 1; tries <= MAX_TRIES; tries++) {
    try {
      return await database.transaction(async (session: Session) => {
        // The first lock makes an autovacuum give way, which takes a second. No query waits behind that one.
        await session.query(`
          SET LOCAL lock_timeout = '3s'; LOCK ${tables.join()} IN SHARE UPDATE EXCLUSIVE MODE;
          SET LOCAL lock_timeout = ${LOCK_WAIT_MS}`);
        return work(session);
      });
    } catch (error) {
      if (sqlStateOf((error as Error).cause) !== LOCK_TIMEOUT) throw error;
      await sleep(LOCK_PAUSE_MS);
    }
  }
  return undefined;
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
