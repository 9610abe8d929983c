import { Injectable } from '@nestjs/common';
import { AnswerRow, Database, DeliveryRow } from '@postern/database';
import { attemptsOf, deliveryIdPrefix } from '@postern/domain';
import type { EntityManager, SelectQueryBuilder } from 'typeorm';
import { type Page, readPage } from '../resources/paging';
import { notFound } from '../resources/resource';
import {
  type DeliveryFilter,
  type DeliveryQuery,
  type DeliverySummary,
  deliverySummary,
  type DeliveryView,
} from './delivery-schemas';

/** Reads the projection, which follows the log by a moment. */
@Injectable()
export class Deliveries {
  constructor(private readonly database: Database) {}

  list(tenantId: string, { cursor, limit, ...filter }: DeliveryQuery): Promise<Page<DeliverySummary>> {
    return this.database.use((manager) =>
      readPage(matching(manager, tenantId, filter), 'created_at', { cursor, limit }, (row) =>
        deliverySummary.parse(row),
      ),
    );
  }

  async row(tenantId: string, id: string): Promise<DeliveryRow> {
    const row = await this.database.use((manager) => manager.findOneBy(DeliveryRow, { tenant_id: tenantId, id }));
    if (!row) throw notFound('delivery', id);
    return row;
  }

  async get(tenantId: string, id: string): Promise<DeliveryView> {
    const row = await this.row(tenantId, id);
    const answers = await this.database.use((manager) =>
      manager.findBy(AnswerRow, { tenant_id: tenantId, delivery_id: id }),
    );
    const attempts = attemptsOf(row.attempts).map(
      ({ number, started_at, duration_ms, status_code, error, record_id }) => {
        const answer = answers.find((candidate) => candidate.record_id === record_id)?.body.toString();
        return {
          number,
          started_at,
          duration_ms,
          status_code: status_code ?? null,
          error: error ?? null,
          response_body: answer ?? (status_code ? '' : null),
        };
      },
    );
    return { ...deliverySummary.parse(row), attempts };
  }
}

function matching(
  manager: EntityManager,
  tenantId: string,
  { since, until, ...equal }: DeliveryFilter,
): SelectQueryBuilder<DeliveryRow> {
  const query = manager.createQueryBuilder(DeliveryRow, 'row').where({ tenant_id: tenantId, ...equal });
  // A delivery's id starts as its event's does, so the primary key finds it and no other index is kept up.
  if (equal.event_id) {
    const prefix = deliveryIdPrefix(equal.event_id);
    query.andWhere('row.id BETWEEN :first AND :last', { first: prefix, last: `${prefix}g` });
  }
  if (since) query.andWhere('row.created_at >= :since', { since });
  if (until) query.andWhere('row.created_at < :until', { until });
  return query;
}
