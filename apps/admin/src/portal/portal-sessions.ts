import { Injectable } from '@nestjs/common';
import { Authenticator, type Caller, lacksScope, seedOf, unknownKey } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { PortalSessionStore } from '@postern/database';
import { nameSchemas, SECOND } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { z } from 'zod';
import { type Page, pageFrom, type PageQuery, timestamp } from '../resources/paging';
import { notFound } from '../resources/resource';

export const sessionInput = z.strictObject({
  ttl_seconds: z.int().min(1).max(604_800).default(3600).describe('An hour by default, and a week at most.'),
  read_only: z.boolean().default(false),
});

export const sessionView = z.object({
  id: z.string().describe('Keep it to end the session early. It is no secret.'),
  url: z.string().describe('Open or frame it. The token is in its fragment, which browsers send to no server.'),
  token: z.string(),
  expires_at: timestamp,
});

export const sessionSummary = z.object({
  id: z.string(),
  read_only: z.boolean(),
  created_at: timestamp,
  expires_at: timestamp,
});

nameSchemas({ PortalSessionInput: sessionInput, PortalSession: sessionView, PortalSessionSummary: sessionSummary });

export type SessionInput = z.output<typeof sessionInput>;

@Injectable()
export class PortalSessions {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly catalog: Catalog,
    private readonly settings: Settings,
    private readonly store: PortalSessionStore,
  ) {}

  async create(caller: Caller, { ttl_seconds, read_only }: SessionInput): Promise<z.output<typeof sessionView>> {
    const maker = caller.isOperator ? undefined : await this.makerOf(caller);
    const expiresAt = Date.now() + ttl_seconds * SECOND;
    const { id, at } = seedOf(caller);
    await this.store.save(caller.tenantId, { id, read_only, created_at: at, expires_at: new Date(expiresAt) }, maker);
    const token = this.authenticator.portalTokens.write({
      id,
      tenantId: caller.tenantId,
      maker,
      readOnly: read_only,
      expiresAt,
    });
    return { id, url: `${this.settings.publicUrl}/portal#/${token}`, token, expires_at: new Date(expiresAt) };
  }

  async list({ tenantId }: Caller, page: PageQuery): Promise<Page<z.output<typeof sessionSummary>>> {
    return pageFrom(await this.store.list(tenantId, page), 'created_at', page.limit, (row) => row);
  }

  async end({ tenantId }: Caller, id: string): Promise<void> {
    if (!(await this.store.delete(tenantId, id))) throw notFound('portal session', id);
  }

  /** The scopes and the epoch come from one fresh row, so that a key which was just narrowed makes no session. */
  private async makerOf({ keyHash = '' }: Caller): Promise<{ id: string; epoch: number }> {
    await this.catalog.demandFresh();
    const [key] = this.catalog.api_keys.group(keyHash);
    if (!key) throw unknownKey();
    for (const scope of ['read', 'manage'] as const) if (!key.scopes.includes(scope)) throw lacksScope(scope);
    return { id: key.id, epoch: key.session_epoch };
  }
}
