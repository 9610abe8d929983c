import { Injectable } from '@nestjs/common';
import { Database, Parameters, REPLAY_STATUSES, ReplayJobRow } from '@postern/database';
import { randomId, Refusal } from '@postern/domain';
import { z } from 'zod';
import type { DeliveryFilter } from '../deliveries/delivery-schemas';
import { matching } from '../deliveries/matching';
import { type Page, type PageQuery, readPage, timestamp } from '../resources/paging';
import { notFound } from '../resources/resource';
import { PAGE_SIZE } from './pacing';

export const replayJobView = z.object({
  id: z.string(),
  status: z.enum(REPLAY_STATUSES),
  total: z.int().describe('The deliveries that fitted the filter when the job started.'),
  queued: z.int(),
  skipped: z.int().describe('Delivered by a replay since, selected twice, or with a deleted webhook or email.'),
  filter: z.record(z.string(), z.string()),
  created_at: timestamp,
  finished_at: timestamp.nullable(),
});

export type ReplayJobView = z.output<typeof replayJobView>;

/** One statement, so one snapshot. Where it selects a delivery and replays of it, only the latest is kept. */
const start = (selection: string) => `
  WITH selected AS (SELECT id, webhook_id, event_id, replay_of, created_at FROM (${selection}) AS found),
  numbered AS (
    SELECT id, webhook_id, row_number() OVER (PARTITION BY webhook_id ORDER BY created_at, id) - 1 AS position
    FROM (
      SELECT DISTINCT ON (coalesce(replay_of, event_id), webhook_id) id, webhook_id, created_at FROM selected
      ORDER BY coalesce(replay_of, event_id), webhook_id, created_at DESC
    ) AS latest
  ),
  pages AS (
    INSERT INTO replay_pages
    SELECT $1, webhook_id, position / ${PAGE_SIZE}, array_agg(id ORDER BY position) FROM numbered GROUP BY 2, 3
    RETURNING webhook_id, cardinality(delivery_ids) AS size
  ),
  cursors AS (INSERT INTO replay_cursors (job_id, webhook_id, total) SELECT $1, webhook_id, sum(size) FROM pages GROUP BY 2)
  INSERT INTO replay_jobs
  SELECT $1, $2, $3::timestamptz, $4, CASE WHEN total > 0 THEN 'running' ELSE 'done' END, total, 0, total - kept,
    CASE WHEN total = 0 THEN $3::timestamptz END
  FROM (SELECT count(*) FROM selected) AS found (total), (SELECT coalesce(sum(size), 0) FROM pages) AS paged (kept)`;

/** Bulk replays. Starting one stores its selection, and the runner of any replica takes it from there. */
@Injectable()
export class ReplayJobs {
  constructor(private readonly database: Database) {}

  async start(tenantId: string, filter: DeliveryFilter): Promise<ReplayJobView> {
    const id = randomId();
    const parameters = new Parameters();
    parameters.values.push(id, tenantId, new Date(), JSON.stringify(filter));
    await this.database.query(start(matching(tenantId, filter, parameters)), parameters.values);
    return this.get(tenantId, id);
  }

  list(tenantId: string, page: PageQuery): Promise<Page<ReplayJobView>> {
    return this.database.use((manager) => {
      const query = manager.createQueryBuilder(ReplayJobRow, 'row').where({ tenant_id: tenantId });
      return readPage(query, 'created_at', page, (row) => replayJobView.parse(row));
    });
  }

  async get(tenantId: string, id: string): Promise<ReplayJobView> {
    const row = await this.database.use((manager) => manager.findOneBy(ReplayJobRow, { tenant_id: tenantId, id }));
    if (!row) throw notFound('replay', id);
    return replayJobView.parse(row);
  }

  /** Waits for the steps that are under way, so nothing is queued after it returns. */
  async cancel(tenantId: string, id: string): Promise<ReplayJobView> {
    await this.get(tenantId, id);
    await this.database.transaction(async (manager) => {
      await manager.query('DELETE FROM replay_cursors WHERE job_id = $1', [id]);
      await manager.update(ReplayJobRow, { id, status: 'running' }, { status: 'cancelled', finished_at: new Date() });
    });
    const job = await this.get(tenantId, id);
    if (job.status === 'done') throw new Refusal('conflict', 'id: this replay is done, so nothing is left to cancel.');
    return job;
  }
}
