import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Catalog, CatalogModule } from '@postern/catalog';
import { type ApiKeyRow, DatabaseModule, PortalSessionStore, type Scope, SCOPES } from '@postern/database';
import { ALL_TENANTS, DEFAULT_TENANT, Refusal } from '@postern/domain';
import { Settings } from '@postern/runtime';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Access, Allowances, Caller } from './caller';
import { bearerOf, hashKey } from './key-checks';
import { isHiddenFrom, isPortalToken, PortalTokens } from './portal-tokens';

export const POLL_TOKEN_PREFIX = 'poll_';

type Guarded = Exclude<Access, 'public'>;

/** Where the operator may act on what is for all tenants, with `X-Tenant-Id: *`. */
const HAS_ALL_TENANTS = /^\/v1\/(api-keys|webhooks|deliveries|replays|events|stats|audit)\b/;

/** Finds out whose key a call carries, and checks that the key may make that call. */
@Injectable()
export class Authenticator implements OnModuleInit {
  readonly portalTokens: PortalTokens;
  private readonly operatorHash: string;

  constructor(
    settings: Settings,
    private readonly catalog: Catalog,
    private readonly http: HttpAdapterHost,
    private readonly sessions: PortalSessionStore,
  ) {
    this.operatorHash = hashKey(settings.require('admin_key'));
    this.portalTokens = new PortalTokens(settings.require('admin_key'));
  }

  onModuleInit(): void {
    this.http.httpAdapter.getInstance<FastifyInstance>().keyChecks.all = (access, request) =>
      access === 'poll' && bearerOf(request.headers.authorization).startsWith(POLL_TOKEN_PREFIX)
        ? this.pollerOf((request.params as { id: string }).id.trim(), bearerOf(request.headers.authorization))
        : (this.knownPublisher(access, request) ?? this.authenticateRequest(access, request));
  }

  async authenticate(access: Guarded, authorization = '', tenantId = '', allows: Allowances = {}): Promise<Caller> {
    const key = bearerOf(authorization);
    const keyHash = hashKey(key);
    if (keyHash === this.operatorHash) {
      if (tenantId !== ALL_TENANTS || access === 'publish') await this.checkTenant(tenantId || DEFAULT_TENANT);
      return { tenantId: tenantId || DEFAULT_TENANT, isOperator: true, reachesAll: true, scopes: SCOPES };
    }
    const caller = await (isPortalToken(key) ? this.portalCaller(key) : this.keyCaller(keyHash, access));
    if (tenantId && tenantId !== caller.tenantId && !caller.reachesAll) throw noSuchTenant();
    if (caller.portal && !allows.portal)
      throw new Refusal('forbidden', 'Authorization: a portal token cannot make this call. Use an API key.');
    if (access === 'operator') throw new Refusal('forbidden', "Authorization: this call needs the operator's key.");
    if (!permits(caller, access)) throw lacksScope(access);
    if (!caller.reachesAll || (!tenantId && allows.withoutTenant)) return caller;
    if (!tenantId) throw new Refusal('invalid', 'X-Tenant-Id: is required with a key for all tenants.');
    await this.checkTenant(tenantId);
    return { ...caller, tenantId };
  }

  /** Refuses unless the caller may act on a tenant that its body names in `field`. */
  async checkReach(caller: Caller, tenantId: string, field: string): Promise<void> {
    if (caller.reachesAll) await this.checkTenant(tenantId, field);
    else if (tenantId !== caller.tenantId) throw noSuchTenant(field);
  }

  /** Most calls publish with a tenant's own key that the catalog has. Checking such a key needs no promise. */
  private knownPublisher(access: Guarded, { headers }: FastifyRequest): Caller | undefined {
    if (access !== 'publish' || headers['x-tenant-id']) return undefined;
    const keyHash = hashKey(bearerOf(headers.authorization));
    const [row] = this.catalog.api_keys.group(keyHash);
    const isKnown = row && row.tenant_id !== ALL_TENANTS && !this.catalog.isStale(this.revokingTenantOf(row));
    return isKnown && permits(row, access) ? callerOf(row, keyHash) : undefined;
  }

  /** The tenant whose changes may revoke the key. Revoking a key for all tenants also revokes those that it made. */
  private revokingTenantOf({ tenant_id, made_by }: ApiKeyRow): string {
    return made_by && this.catalog.isStale(ALL_TENANTS) ? ALL_TENANTS : tenant_id;
  }

  private async authenticateRequest(access: Guarded, request: FastifyRequest): Promise<Caller> {
    const { headers, routeOptions } = request;
    const { url = '', config } = routeOptions;
    const caller = await this.authenticate(access, headers.authorization, headers['x-tenant-id']?.toString(), config);
    if (access === 'publish') return caller;
    caller.ifMatch = headers['if-match'];
    const id = (request.params as { id?: string }).id?.trim() ?? '';
    // Checked here, so that it holds for every route under a webhook.
    if (isHiddenFrom(caller, { webhook_id: id })) throw new Refusal('not_found', `id: there is no webhook ${id}.`);
    if (!caller.isOperator) return caller;
    if (!HAS_ALL_TENANTS.test(url)) {
      if (caller.tenantId === ALL_TENANTS) throw noSuchTenant();
    } else if (caller.tenantId === DEFAULT_TENANT) {
      // The operator sees what is for all tenants beside the default tenant's own.
      const named = id || String((request.query as { webhook_id?: string }).webhook_id);
      const row = this.catalog.webhooks.get(named) ?? this.catalog.api_keys.get(named);
      if (row?.tenant_id === ALL_TENANTS) caller.tenantId = ALL_TENANTS;
    }
    return caller;
  }

  private async keyCaller(keyHash: string, access: Access): Promise<Caller> {
    const look = () => this.catalog.api_keys.group(keyHash)[0];
    let row = await this.catalog.find(look, (found) => this.revokingTenantOf(found));
    if (row && !permits(row, access)) {
      // The key may have been given the scope a moment ago.
      await this.catalog.confirm([row.tenant_id]);
      row = look();
    }
    if (!row) throw unknownKey();
    return callerOf(row, keyHash);
  }

  private async portalCaller(token: string): Promise<Caller> {
    const session = this.portalTokens.read(token);
    if (!session) throw unknownKey();
    const { id, tenantId, maker, readOnly, expiresAt } = session;
    if (expiresAt <= Date.now()) throw new Refusal('unauthorized', 'Authorization: the portal session has expired.');
    // A route that was made a moment ago must already hide its webhook.
    await this.catalog.confirm([tenantId, ALL_TENANTS]);
    if (!this.catalog.tenants.get(tenantId)) throw unknownKey();
    if (maker && this.catalog.api_keys.get(maker.id)?.session_epoch !== maker.epoch) throw unknownKey();
    if (!(await this.sessions.has(id)))
      throw new Refusal('unauthorized', 'Authorization: the portal session was ended.');
    const portal = { mailWebhooks: this.catalog.routing(tenantId).mailWebhooks() };
    return { tenantId, keyId: maker?.id, isOperator: false, scopes: readOnly ? ['read'] : ['read', 'manage'], portal };
  }

  private async pollerOf(webhookId: string, token: string): Promise<Caller> {
    const look = () => {
      const webhook = this.catalog.webhooks.get(webhookId);
      return webhook?.poll_token_hash === hashKey(token) ? webhook : undefined;
    };
    const webhook = await this.catalog.find(look, ({ tenant_id }) => tenant_id);
    if (!webhook) throw new Refusal('unauthorized', "Authorization: this is not the webhook's poll token.");
    return { tenantId: webhook.tenant_id, isOperator: false, scopes: [] };
  }

  private async checkTenant(tenantId: string, field?: string): Promise<void> {
    const look = () => this.catalog.tenants.get(tenantId);
    if (tenantId === ALL_TENANTS || !(await this.catalog.find(look, ({ id }) => id))) throw noSuchTenant(field);
  }
}

function callerOf({ id: keyId, tenant_id: tenantId, scopes }: ApiKeyRow, keyHash: string): Caller {
  return { tenantId, keyId, keyHash, isOperator: false, reachesAll: tenantId === ALL_TENANTS, scopes };
}

const permits = ({ scopes }: { scopes: readonly Scope[] }, access: Access) =>
  access === 'poll'
    ? scopes.includes('read') && scopes.includes('manage')
    : access === 'any key' || scopes.some((scope) => scope === access);

export const lacksScope = (access: Access): Refusal =>
  new Refusal(
    'forbidden',
    `Authorization: this call needs a key with the ${access === 'poll' ? 'read and manage scopes' : `${access} scope`}.`,
  );

export const unknownKey = (): Refusal =>
  new Refusal('unauthorized', 'Authorization: the key is unknown or was revoked.');

const noSuchTenant = (field = 'X-Tenant-Id') => new Refusal('not_found', `${field}: there is no such tenant.`);

@Module({ imports: [CatalogModule, DatabaseModule], providers: [Authenticator], exports: [Authenticator] })
export class AuthenticatorModule {}
