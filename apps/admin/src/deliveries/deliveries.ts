import { Injectable } from '@nestjs/common';
import { AnswerRow, Database, DeliveryRow, Parameters } from '@postern/database';
import { attemptsOf } from '@postern/domain';
import { before, type Page, pageFrom } from '../resources/paging';
import { notFound } from '../resources/resource';
import { type DeliveryQuery, type DeliverySummary, deliverySummary, type DeliveryView } from './delivery-schemas';
import { matching } from './matching';

/** Reads the projection, which follows the log by a moment. */
@Injectable()
export class Deliveries {
  constructor(private readonly database: Database) {}

  async list(tenantId: string, { cursor, limit, ...filter }: DeliveryQuery): Promise<Page<DeliverySummary>> {
    const parameters = new Parameters();
    const newest = `ORDER BY created_at DESC, id DESC LIMIT ${parameters.add(limit + 1)}`;
    const sql = matching(tenantId, filter, parameters, `AND ${before(cursor, 'created_at', parameters)} ${newest}`);
    const rows = await this.database.query<DeliveryRow>(`${sql} ${newest}`, parameters.values);
    return pageFrom(rows, 'created_at', limit, (row) => deliverySummary.parse(row));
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
