import { Injectable } from '@nestjs/common';
import type { AuditTrail, Caller, AuditedCall } from '@postern/api';
import { AuditStore } from '@postern/database';
import { messageOf, nameSchemas, randomId, Refusal } from '@postern/domain';
import { warnThrottled } from '@postern/runtime';
import { z } from 'zod';
import { type Page, pageFrom, type PageQuery, timestamp } from '../resources/paging';
import { ChangeLimit } from './change-limit';

export const auditView = z.object({
  id: z.string(),
  created_at: timestamp,
  tenant_id: z.string().nullable().describe("Null for a call that needs the operator's key."),
  actor: z.string().describe('The id of the API key, or `operator`. A portal token is `portal:` and its maker.'),
  via: z.enum(['http', 'grpc']),
  action: z.string().describe('Such as `webhooks.create` or `deliveries.replay`.'),
  target_id: z.string().nullable().describe('What was made or acted on.'),
  fields: z.array(z.string()).describe('The names of the fields that were sent. Their values are not kept.'),
  outcome: z.enum(['done', 'unknown']).describe('`unknown` while the call runs, and if a fault cut it short.'),
});

nameSchemas({ AuditEntry: auditView });

/** Only what has the shape of an id is kept, in case a key was pasted in its place. */
const targetOf = (id: unknown) => /^\s*([a-z0-9]{14}|dlv_[0-9a-f]{32}|default)\s*$/.exec(String(id))?.[1] ?? null;

const actorOf = ({ portal, keyId = 'operator' }: Caller) => (portal ? `portal:${keyId}` : keyId);

/** Who changed or replayed what, and when. */
@Injectable()
export class Audit implements AuditTrail {
  constructor(
    private readonly store: AuditStore,
    private readonly limit: ChangeLimit,
  ) {}

  /** The entry is written first, so that no crash can leave a change without one. A refusal takes it back. */
  async record<T>(call: AuditedCall, work: () => Promise<T>): Promise<T> {
    const { caller, via, action, isGlobal } = call;
    this.limit.check(call);
    const id = randomId();
    const target_id = targetOf(call.id);
    const [tenant_id, actor] = [isGlobal ? null : caller.tenantId, actorOf(caller)];
    await this.store.begin({ id, created_at: new Date(), tenant_id, actor, via, action, target_id });
    const result = await work().catch(async (error: unknown) => {
      if (error instanceof Refusal) await this.store.delete(id).catch(warn);
      else this.limit.count(call);
      throw error;
    });
    this.limit.count(call);
    // A call that succeeded named something real, such as a tenant with an id of the platform's own.
    const named = typeof call.id === 'string' ? call.id.trim() : undefined;
    const made = targetOf((result as { id?: string } | undefined)?.id);
    await this.store.finish(id, named ?? made, call.fields()).catch(warn);
    return result;
  }

  /** The operator also sees the entries that belong to no tenant. */
  async list({ tenantId, isOperator }: Caller, page: PageQuery): Promise<Page<z.output<typeof auditView>>> {
    const rows = await this.store.list(tenantId, isOperator, page);
    return pageFrom(rows, 'created_at', page.limit, (row) => auditView.parse(row));
  }
}

/** The caller must hear the call's own result, which may hold a secret that is shown once. */
function warn(error: unknown): void {
  warnThrottled(`An audit entry's outcome stays unknown: ${messageOf(error)}`);
}
