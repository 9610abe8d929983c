import { forEachMeasure, type History, MINUTE } from '@postern/domain';
import { arraysOf, type Column, column, selectOf } from '../columns';
import type { Session } from '../database';
import { prepared } from '../statements';

interface Entry extends Pick<History, 'tenant_id' | 'webhook_id'> {
  at: number;
  measure: number;
  count: number;
}

/** In the order of the SQL type `tally`. */
const COLUMNS: Record<keyof Entry, Column<Entry>> = {
  tenant_id: column.text((entry) => entry.tenant_id),
  webhook_id: column.text((entry) => entry.webhook_id),
  at: column.time((entry) => entry.at),
  measure: column.integer((entry) => entry.measure),
  count: column.bigint((entry) => entry.count),
};

const NOTE = prepared(`INSERT INTO stats_changes SELECT array_agg(entry::tally) FROM (${selectOf(COLUMNS)}) AS entry`);

/** More than there are measures. */
const MEASURES = 2048;

/** The net effect on the stats of one write of deliveries. Stats follow the rows, so a repeated record counts nothing. */
export class StatsChanges {
  /** By webhook, and then by minute and measure. Minutes are counted from the first, which keeps the keys small. */
  private readonly entries = new Map<string, Map<number, Entry>>();
  private firstMinute?: number;

  replace(before: History | undefined, after: History | undefined): void {
    if (before) this.add(before, -1);
    if (after) this.add(after, 1);
  }

  /** Writes one row, which is summed into `stats` later. */
  async note(session: Session): Promise<void> {
    const entries = [...this.entries.values()].flatMap((own) => [...own.values()]).filter(({ count }) => count !== 0);
    if (entries.length === 0) return;
    await session.query(NOTE, arraysOf(entries, COLUMNS));
  }

  private add(history: History, sign: number): void {
    const { tenant_id, webhook_id } = history;
    const own = this.entries.get(webhook_id) ?? new Map<number, Entry>();
    if (own.size === 0) this.entries.set(webhook_id, own);
    forEachMeasure(history, (at, measure) => {
      const minute = Math.floor(at / MINUTE);
      const key = (minute - (this.firstMinute ??= minute)) * MEASURES + measure;
      const entry = own.get(key);
      if (entry) entry.count += sign;
      else own.set(key, { tenant_id, webhook_id, at: minute * MINUTE, measure, count: sign });
    });
  }
}
