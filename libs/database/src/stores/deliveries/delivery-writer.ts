import { type Answer, dayOf, type History, isAnswerTo, mergeHistories, withAnswers } from '@postern/domain';
import { type Column, column, copyOf, idFrom, idsOf, IS_GIVEN } from '../../columns';
import type { Session } from '../../database';
import { groupBy, lockHistoryOf, OpenPeriods, type Period, tableOf } from '../history/periods';
import { StatsChanges } from '../stats-changes';
import { keyArrays, OLD_DELIVERIES } from '../upgrade/old-tables';
import {
  COLUMNS_IN_PARENT,
  COLUMNS_IN_PERIOD,
  historyOfRow,
  historyOfStoredRow,
  isApart,
  type RowWithAttempts,
  type StoredRow,
} from './delivery-row';

type Wanted = Pick<History, 'tenant_id' | 'id'> & Partial<Pick<History, 'has_fixed_time' | 'created_at'>>;

const fixedTimeOf = ({ has_fixed_time, created_at }: Wanted) => (has_fixed_time ? created_at : undefined);

const originOf = ({ replay_of, event_id }: History) => replay_of ?? event_id;

const EVENT_TIMES = `SELECT id, extract(epoch FROM created_at)::float8 * 1000 AS at FROM event_rows WHERE ${IS_GIVEN}`;

/**
 * Writes deliveries within one transaction. It takes their rows out, wherever they are, and inserts what they have become
 * in the period of their time. That costs no more than an update, since a new status changes the indexes anyway.
 */
export class DeliveryWriter {
  private readonly periods: OpenPeriods;

  constructor(
    private readonly session: Session,
    /** Whether the upgrade has yet to move some deliveries. */
    private readonly hasOldRows: boolean,
  ) {
    this.periods = new OpenPeriods(session);
  }

  /**
   * The histories must be of distinct deliveries. One that is likely new is not looked for where its period's unique
   * index would refuse it, so the write fails if it has a row.
   */
  merge(histories: History[], isLikelyNew?: (history: History) => boolean): Promise<void> {
    return this.rewrite(histories, (stored, given) => (stored ? mergeHistories(stored, given) : given), isLikelyNew);
  }

  addAnswers(answers: Answer[]): Promise<void> {
    const byDelivery = groupBy(answers, ({ delivery_id }) => delivery_id);
    const wanted = [...byDelivery].map(([id, own]) => ({ tenant_id: own[0]?.tenant_id ?? '', id, own }));
    return this.rewrite(wanted, (stored, { own }) => {
      return stored && withAnswers(stored, (attempt) => own.find((each) => isAnswerTo(each, attempt))?.body.toString());
    });
  }

  /** Replaces each of these deliveries by what `next` makes of it, and notes the difference for the stats. */
  async rewrite<Given extends Wanted>(
    wanted: Given[],
    next: (stored: History | undefined, given: Given) => History | undefined,
    isLikelyNew?: (given: Given) => boolean,
  ): Promise<void> {
    const stats = new StatsChanges();
    const taken = await this.take(wanted, stats, isLikelyNew);
    const rows: History[] = [];
    for (const given of wanted) {
      const stored = taken.size > 0 ? taken.get(given.id) : undefined;
      const row = next(stored, given);
      if (row) rows.push(row);
      if (row !== stored) stats.replace(stored, row);
    }
    for (const [period, own] of await this.periods.group(rows, ({ created_at }) => created_at)) {
      // A webhook's rows go to the same few pages of the lists' indexes, which are then in the processor's cache.
      const sorted = ([] as History[]).concat(...groupBy(own, ({ webhook_id }) => webhook_id).values());
      const columns = await this.columnsFor(own, period);
      await this.session.query(...copyOf(tableOf('delivery_rows', period), sorted, columns));
    }
    await stats.note(this.session);
  }

  /** A row that is apart notes its event's day, so that retention finds the rows which need a day without reading the others. */
  private async columnsFor(rows: History[], period: Period): Promise<Record<string, Column<History>>> {
    const columns = period ? COLUMNS_IN_PERIOD : COLUMNS_IN_PARENT;
    const apart = rows.filter((row) => isApart(row, period !== null) && !row.email_id);
    if (apart.length === 0) return columns;
    const ids = idsOf(apart.map((row) => ({ id: originOf(row) })));
    const events = await this.session.query<{ id: string; at: number }>(EVENT_TIMES, [ids]);
    const days = new Map(events.map(({ id, at }) => [idFrom('evt', id), dayOf(at)]));
    return { ...columns, event_day: column.integer((row) => days.get(originOf(row))) };
  }

  /** Two writers at once can leave a delivery in two periods. Its rows then become one, also in the stats. */
  private async take<Given extends Wanted>(
    wanted: Given[],
    stats: StatsChanges,
    isLikelyNew?: (given: Given) => boolean,
  ): Promise<Map<string, History>> {
    const { session } = this;
    const taken = new Map<string, History>();
    if (this.hasOldRows) {
      await lockHistoryOf(wanted, session);
      const rows = await session.query<RowWithAttempts>(OLD_DELIVERIES.take, keyArrays(wanted));
      for (const row of rows) taken.set(row.id, historyOfRow(row));
    }
    for (const [period, all] of await this.periods.whereToFind(wanted, fixedTimeOf)) {
      const own = period && isLikelyNew ? all.filter((given) => !isLikelyNew(given)) : all;
      if (own.length === 0) continue;
      const sql = `WITH gone AS (DELETE FROM ${tableOf('delivery_rows', period)} WHERE ${IS_GIVEN} RETURNING *) SELECT * FROM gone`;
      for (const history of (await session.query<StoredRow>(sql, [idsOf(own)])).map(historyOfStoredRow)) {
        const other = taken.get(history.id);
        const merged = other ? mergeHistories(other, history) : history;
        taken.set(history.id, merged);
        if (!other) continue;
        stats.replace(other, undefined);
        stats.replace(history, merged);
      }
    }
    return taken;
  }
}
