import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { BacklogStore, type DeliveryRow } from '@postern/database';

/** The log names no correspondent and has no record of a release, so both are added from the backlog. */
@Injectable()
export class GuardedDeliveries {
  constructor(
    private readonly backlog: BacklogStore,
    private readonly catalog: Catalog,
  ) {}

  async explain(rows: DeliveryRow[]): Promise<(DeliveryRow & { correspondent?: string })[]> {
    const guarded = rows.filter(({ reason }) => reason === 'loop_guard');
    if (guarded.length === 0) return rows;
    const awaited = new Map((await this.backlog.findAwaited(guarded)).map((found) => [found.delivery_id, found]));
    return rows.map((row) => {
      if (row.reason !== 'loop_guard') return row;
      const found = awaited.get(row.id);
      if (found) return { ...row, correspondent: found.correspondent ?? undefined };
      return { ...row, reason: this.catalog.webhooks.get(row.webhook_id)?.paused ? 'paused' : 'decided' };
    });
  }
}
