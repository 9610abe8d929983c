import { Injectable } from '@nestjs/common';
import { type Caller, isHiddenFrom } from '@postern/api';
import { attemptsFromJson, DeliveryStore, type FoundDelivery, type RowWithAttempts } from '@postern/database';
import { ALL_TENANTS, attemptsOf, DEFAULT_TENANT, isoTime, startOf } from '@postern/domain';
import { type Page, pageFrom } from '../resources/paging';
import { notFound } from '../resources/resource';
import {
  type DeliveryCount,
  type DeliveryFilter,
  type DeliveryQuery,
  type DeliverySummary,
  deliverySummary,
  type DeliveryView,
  replaySummary,
} from './delivery-schemas';
import { GuardedDeliveries } from './guarded-deliveries';
import { HeldBackTenants } from './held-back-tenants';
import { bulkLimitsOf, MailNotices } from './mail-notices';

const MAX_REPLAYS = 100;
const MAX_COUNTED = 100_000;

/** Reads the projection, which follows the log by a moment. */
@Injectable()
export class Deliveries {
  constructor(
    private readonly store: DeliveryStore,
    private readonly heldBack: HeldBackTenants,
    private readonly mailNotices: MailNotices,
    private readonly guarded: GuardedDeliveries,
  ) {}

  async list(caller: Caller, query: DeliveryQuery): Promise<Page<DeliverySummary>> {
    const { tenantId, portal } = caller;
    const found = await this.store.list(tenantId, { ...query, withoutMail: portal });
    const rows = await this.explain(tenantId, found);
    const page = pageFrom(rows, 'created_at', query.limit, (row) => deliverySummary.parse(row));
    return { ...page, data: await this.mailNotices.leaveOut(caller, page.data) };
  }

  async count(caller: Caller, filter: DeliveryFilter): Promise<DeliveryCount> {
    const groups = await this.store.count(caller.tenantId, { ...filter, ...bulkLimitsOf(caller) }, MAX_COUNTED);
    const count = groups.reduce((sum, group) => sum + group.count, 0);
    return { count, is_partial: count === MAX_COUNTED, groups };
  }

  async row(caller: Caller, id: string): Promise<FoundDelivery & RowWithAttempts> {
    const seesAll = caller.isOperator && caller.tenantId === DEFAULT_TENANT;
    const row = (await this.store.find(caller.tenantId, id)) ?? (seesAll && (await this.store.find(ALL_TENANTS, id)));
    if (!row || isHiddenFrom(caller, row)) throw notFound('delivery', id);
    if ((await this.mailNotices.leaveOut(caller, [row])).length === 0) throw notFound('delivery', id);
    return row;
  }

  async get(caller: Caller, id: string): Promise<DeliveryView> {
    const row = await this.row(caller, id);
    const tenantId = row.tenant_id;
    const attempts = attemptsOf(attemptsFromJson(row.attempts)).map((attempt) => ({
      number: attempt.number,
      started_at: isoTime(startOf(attempt)),
      duration_ms: attempt.duration_ms,
      status_code: attempt.status_code ?? null,
      error: attempt.error ?? null,
      response_body: attempt.answer ?? (attempt.status_code ? '' : null),
    }));
    const replays = row.replay_status ? await this.store.replaysOf(tenantId, id, MAX_REPLAYS) : [];
    const [explained] = await this.explain(tenantId, [row]);
    return {
      ...deliverySummary.parse(explained),
      attempts,
      replays: replays.map((replay) => replaySummary.parse(replay)),
    };
  }

  private async explain(tenantId: string, rows: FoundDelivery[]) {
    return this.guarded.explain(await this.heldBack.explain(tenantId, rows));
  }
}
