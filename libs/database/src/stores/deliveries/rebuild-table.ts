import { type History, mergeByDelivery, mergeHistories, withAnswers } from '@postern/domain';
import { isDeepStrictEqual } from 'node:util';
import type { Session } from '../../database';
import type { DeliveryStore } from './delivery-store';

const BATCH = 2000;

/** A row for each part of a history. `whole`: the part is its start. `waiting`: it comes from the backlog. */
const CREATE = `
  SET temp_buffers = '128MB';
  CREATE TEMPORARY TABLE rebuilt (id text COLLATE "C", whole boolean, waiting boolean, history text);
  CREATE INDEX ON rebuilt (id)`;

const ADD = `
  INSERT INTO rebuilt SELECT * FROM json_populate_recordset(NULL::rebuilt, $1) AS given
  WHERE $2 OR (SELECT true FROM rebuilt WHERE id = given.id LIMIT 1)`;

const PARTS = `
  SELECT bool_or(whole) AS whole, bool_or(waiting) AS waiting, '[' || string_agg(history, ',') || ']' AS parts, id FROM rebuilt`;
const PAGE = `${PARTS} WHERE id > $1 GROUP BY id ORDER BY id LIMIT ${BATCH}`;
const GIVEN = `${PARTS} WHERE id = ANY((SELECT $1::text[])::text[]) GROUP BY id`;

const LIMITS = `
  SELECT extract(epoch FROM horizon)::float8 * 1000 AS horizon, ARRAY(SELECT id FROM tenants WHERE id = ANY($1)) AS tenants,
    ARRAY(
      SELECT id FROM unnest($1::text[], $2::text[]) AS given (tenant_id, id) JOIN emails USING (tenant_id, id)
      WHERE erasure IS NOT NULL
    ) AS erased
  FROM retention`;

interface Rebuilt {
  history: History;
  whole: boolean;
  /** It is brought back if it is missing, since neither retention nor a tenant's deletion would have removed it. */
  isWanted: boolean;
}

/** A second fold of the log, in a table that only this session sees and that goes with it. */
export class RebuildTable {
  private constructor(
    private readonly session: Session,
    private readonly deliveries: DeliveryStore,
  ) {}

  static async create(session: Session, deliveries: DeliveryStore): Promise<RebuildTable> {
    await session.query(CREATE);
    return new RebuildTable(session, deliveries);
  }

  /** Catching up leaves new deliveries to the consumer, or under load this table would never stop growing. */
  fold(parts: History[], takesNew: boolean): Promise<void> {
    const started = new Set(parts.flatMap(({ status, id }) => (status === 'pending' ? id : [])));
    return this.add(parts, (id) => ({ whole: started.has(id), waiting: false }), takesNew);
  }

  addWaiting(parts: History[]): Promise<void> {
    return this.add(parts, () => ({ whole: false, waiting: true }), true);
  }

  /**
   * Makes the projection agree with this table, while the consumer writes on. A row that differs is either wrong or
   * newer. So it is noted, this table catches up with the log, and the row is replaced if it has not changed since. No
   * row ever goes back in time.
   */
  async applyToProjection(catchUp: () => Promise<void>, signal: AbortSignal): Promise<void> {
    await this.session.query('ANALYZE rebuilt');
    for (let after = '', page; (page = await this.read(PAGE, after)).length > 0;) {
      after = page.at(-1)?.history.id ?? '';
      while (page.length > 0) {
        signal.throwIfAborted();
        page = await this.apply(page, catchUp);
      }
    }
  }

  /** Gives those that have to be looked at again. */
  private async apply(page: Rebuilt[], catchUp: () => Promise<void>): Promise<Rebuilt[]> {
    const noted = await this.deliveries.histories(
      page.map(({ history }) => history),
      this.session,
    );
    const [toAdd, differing]: [History[], string[]] = [[], []];
    for (const { history, whole, isWanted } of page) {
      const live = noted.get(history.id);
      // A history whose start has expired can only add to a row.
      if (!live ? isWanted : !whole && !isSame(live, mergeHistories(live, history))) toAdd.push(history);
      else if (live && whole && !isSame(live, inPlaceOf(live, history))) differing.push(history.id);
    }
    if (toAdd.length > 0) await this.deliveries.write((writer) => writer.merge(toAdd));
    if (differing.length === 0) return [];

    await catchUp();
    const current = await this.read(GIVEN, differing);
    const changed = new Set<string>();
    // A wrong row may have a wrong time, so it is looked for in every period.
    const wanted = current.map(({ history }) => ({ tenant_id: history.tenant_id, id: history.id, history }));
    await this.deliveries.write((writer) =>
      writer.rewrite(wanted, (live, { id, history }) => {
        if (live && isSame(live, noted.get(id))) return inPlaceOf(live, history);
        changed.add(id);
        return live;
      }),
    );
    return current.filter(({ history }) => changed.has(history.id));
  }

  private async read(sql: string, parameter: unknown): Promise<Rebuilt[]> {
    const rows = await this.session.query<{ whole: boolean; waiting: boolean; parts: string }>(sql, [parameter]);
    const merged = rows.map((row) => ({
      ...row,
      history: (JSON.parse(row.parts) as History[]).reduce(mergeHistories),
    }));
    const owners = [merged.map(({ history }) => history.tenant_id), merged.map(({ history }) => history.email_id)];
    const [limits] = await this.session.query<{ horizon: number; tenants: string[]; erased: string[] }>(LIMITS, owners);
    const [tenants, erased] = [new Set(limits?.tenants), new Set<string | undefined>(limits?.erased)];
    return merged.map(({ history, whole, waiting }) => {
      if (erased.has(history.email_id)) for (const attempt of history.attempts) attempt.answer = undefined;
      const isYoung = Math.max(history.updated_at, history.next_attempt_at ?? 0) >= (limits?.horizon ?? 0);
      return { history, whole, isWanted: tenants.has(history.tenant_id) && (waiting || isYoung) };
    });
  }

  private async add(parts: History[], flagsOf: (id: string) => object, takesNew: boolean): Promise<void> {
    const rows = mergeByDelivery(parts).map((part) => ({
      id: part.id,
      ...flagsOf(part.id),
      history: JSON.stringify(part),
    }));
    if (rows.length > 0) await this.session.query(ADD, [JSON.stringify(rows), takesNew]);
  }
}

/** The public log has no answers, so a row keeps its own. */
const inPlaceOf = (live: History, rebuilt: History) =>
  withAnswers(rebuilt, ({ number, ended_at }) => {
    return live.attempts.find((attempt) => attempt.number === number && attempt.ended_at === ended_at)?.answer;
  });

/** Whether the API would show the two alike. */
function isSame(a: History, b: History | undefined): boolean {
  const shown = (history?: History): unknown => JSON.parse(JSON.stringify({ ...history, has_fixed_time: undefined }));
  return isDeepStrictEqual(shown(a), shown(b));
}
