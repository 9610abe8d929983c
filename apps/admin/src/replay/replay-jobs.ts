import { Injectable } from '@nestjs/common';
import { type Caller, isHiddenFrom, seedOf } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { ReplayJobStore } from '@postern/database';
import { instantOrDate, nameSchemas, Refusal } from '@postern/domain';
import { z } from 'zod';
import { type DeliveryFilter, deliveryFilter } from '../deliveries/delivery-schemas';
import { bulkLimitsOf } from '../deliveries/mail-notices';
import { type Page, pageFrom, type PageQuery, timestamp } from '../resources/paging';
import { notFound } from '../resources/resource';

export const replayFilter = deliveryFilter.refine(
  (filter) => Object.keys(filter).length > 0,
  `Give at least one filter, such as {"status": "failed"}. The filters are ${Object.keys(deliveryFilter.shape).join(', ')}.`,
);

export const backfillInput = z
  .strictObject({
    since: instantOrDate.describe('Accepted at or after this time.'),
    until: instantOrDate.nullish().describe('Accepted before this time. Now by default.'),
  })
  .refine(({ since, until }) => !until || since < until, { path: ['until'], error: 'must be later than since' });

export type BackfillInput = z.output<typeof backfillInput>;

export const replayJobView = z.object({
  id: z.string(),
  kind: z.enum(['replay', 'backfill']),
  status: z.enum(['running', 'done', 'cancelled']),
  total: z
    .int()
    .describe(
      'The deliveries that fitted the filter when the job started. For a backfill, it is 0 until the job has selected.',
    ),
  queued: z.int(),
  skipped: z
    .int()
    .describe('Still on its way, delivered by a replay since, selected twice, or with a deleted webhook or email.'),
  filter: z.record(z.string(), z.string()),
  created_at: timestamp,
  finished_at: timestamp.nullable(),
});

nameSchemas({ BackfillInput: backfillInput, ReplayJob: replayJobView });

export type ReplayJobView = z.output<typeof replayJobView>;

/** Bulk replays and backfills. Starting one stores it, and the runner of any replica takes it from there. */
@Injectable()
export class ReplayJobs {
  constructor(
    private readonly store: ReplayJobStore,
    private readonly catalog: Catalog,
  ) {}

  async start(caller: Caller, filter: DeliveryFilter): Promise<ReplayJobView> {
    const { tenantId } = caller;
    const { id, at } = seedOf(caller);
    await this.store.insert(tenantId, id, at, filter, bulkLimitsOf(caller));
    // A portal token sees only the jobs that were started with one, since any other may hold mail.
    if (caller.portal) await this.store.markAsByPortal(id);
    return this.get(caller, id);
  }

  async startBackfill(caller: Caller, webhookId: string, { since, until }: BackfillInput): Promise<ReplayJobView> {
    const { tenantId } = caller;
    await this.catalog.demandFresh();
    if (this.catalog.webhooks.get(webhookId)?.tenant_id !== tenantId || isHiddenFrom(caller, { webhook_id: webhookId }))
      throw notFound('webhook', webhookId);
    const { id, at } = seedOf(caller);
    const range = { webhook_id: webhookId, since, until: until ?? undefined };
    await this.store.insertBackfill(tenantId, id, at, range, caller.portal !== undefined);
    return this.get(caller, id);
  }

  async list({ tenantId, portal }: Caller, page: PageQuery): Promise<Page<ReplayJobView>> {
    const rows = await this.store.list(tenantId, page, portal !== undefined);
    return pageFrom(rows, 'created_at', page.limit, (row) => replayJobView.parse(row));
  }

  async get({ tenantId, portal }: Caller, id: string): Promise<ReplayJobView> {
    const row = await this.store.find(tenantId, id);
    if (!row || (portal && !row.by_portal)) throw notFound('replay', id);
    return replayJobView.parse(row);
  }

  async cancel(caller: Caller, id: string): Promise<ReplayJobView> {
    await this.get(caller, id);
    await this.store.cancel(id);
    const job = await this.get(caller, id);
    if (job.status === 'done') throw new Refusal('conflict', 'id: this replay is done, so nothing is left to cancel.');
    return job;
  }
}
