import { Injectable } from '@nestjs/common';
import { type Caller, seedOf } from '@postern/api';
import { Vault } from '@postern/catalog';
import { DeliveryStore, WebhookRow } from '@postern/database';
import { ALL_TENANTS, NOTICES, Refusal, SECOND } from '@postern/domain';
import { ExpressionChecks } from '@postern/expressions';
import { EventTypes } from '../event-types/event-types';
import { asOwner } from '../resources/all-tenants';
import { Resource } from '../resources/resource';
import { AccessRules, checkAccess, keepsCredentials, presentAccess } from './access-rules';
import { type Address, DestinationRules, newPollToken } from './destination-rules';
import { checkKeptHeaders, checkMaySubscribe, checkNoMailWaits } from './caller-rules';
import { checkSigning } from './signing-rules';
import {
  DEFAULTS,
  type Rotation,
  type WebhookChange,
  type WebhookInput,
  type WebhookView,
  webhookView,
} from './webhook-schemas';

/** Each secret that still signs lengthens every request's header. */
const MAX_RETIRED = 5;

const newSecret = (caller: Caller) => `whsec_${seedOf(caller).secret(32).toString('base64')}`;

type Saved = WebhookView & Pick<Address, 'poll_token'>;

@Injectable()
export class Webhooks extends Resource<WebhookRow, WebhookView> {
  private readonly expressions = new ExpressionChecks();

  constructor(
    private readonly destinations: DestinationRules,
    private readonly access: AccessRules,
    private readonly vault: Vault,
    private readonly eventTypes: EventTypes,
    private readonly deliveries: DeliveryStore,
  ) {
    super(WebhookRow, 'webhook');
  }

  present(row: WebhookRow): WebhookView {
    const credentials = this.vault.open(row);
    const overlapEnd = Math.max(...credentials.retired.map(({ until }) => until));
    return webhookView.parse({
      ...(row as object),
      ...presentAccess(credentials),
      all_tenants: row.tenant_id === ALL_TENANTS,
      header_names: Object.keys(credentials.headers),
      old_secret_expires_at: overlapEnd > Date.now() ? new Date(overlapEnd) : null,
    });
  }

  async create(caller: Caller, input: WebhookInput): Promise<Saved & { secret: string }> {
    const { headers, auth, tls, secret = newSecret(caller), url, destination, all_tenants, ...options } = input;
    await this.expressions.check(caller.tenantId, options);
    const owner = asOwner(caller, all_tenants);
    if (all_tenants) options.event_types ??= [...NOTICES];
    checkMaySubscribe(owner, options.event_types);
    const { columns, login, poll_token } = this.destinations.resolve(caller, { url, destination });
    await this.eventTypes.checkSubscriptions(options.event_types);
    const identity = this.identity(owner);
    const row: WebhookRow = {
      ...identity,
      ...DEFAULTS,
      ...options,
      ...columns,
      url_by_portal: caller.portal !== undefined,
      credentials: this.vault.seal(identity.id, {
        secret,
        retired: [],
        headers: headers ?? {},
        login,
        ...this.access.resolve(caller, { auth, tls }),
      }),
      paused: false,
      resumed_at: null,
      unhealthy_since: null,
      updated_at: identity.created_at,
    };
    checkSigning(row, this.vault.open(row));
    checkAccess(row, this.vault.open(row));
    return { ...(await this.insert(row)), secret, poll_token };
  }

  async update(
    caller: Caller,
    id: string,
    { headers, auth, tls, url, destination, ...options }: WebhookChange,
  ): Promise<Saved> {
    await this.expressions.check(caller.tenantId, options);
    checkMaySubscribe(caller, options.event_types);
    await checkNoMailWaits(caller, id, this.deliveries);
    if (options.event_types)
      await this.eventTypes.checkSubscriptions(options.event_types, (await this.row(caller.tenantId, id)).event_types);
    let poll_token: string | undefined;
    const webhook = await this.edit(caller, id, (row) => {
      const old = this.vault.open(row);
      const columns = {
        url: row.url,
        url_by_operator: row.url_by_operator,
        destination: row.destination,
        poll_token_hash: row.poll_token_hash,
      };
      const address = this.destinations.resolve(caller, { url, destination }, { columns, login: old.login });
      ({ poll_token } = address);
      if (headers === undefined) checkKeptHeaders(caller, row, address.columns, old.headers);
      return {
        ...options,
        ...address.columns,
        ...((address.columns.url !== row.url || poll_token) && { url_by_portal: caller.portal !== undefined }),
        ...(options.circuit_breaker === false && { unhealthy_since: null }),
        credentials: this.vault.seal(id, {
          ...old,
          login: address.login,
          ...this.access.resolve(caller, { auth, tls }, old, !keepsCredentials(caller, row.url, address.columns.url)),
          ...(headers !== undefined && { headers: headers ?? {} }),
        }),
      };
    });
    return { ...webhook, poll_token };
  }

  async rotatePollToken(caller: Caller, id: string): Promise<{ poll_token: string }> {
    const { poll_token, poll_token_hash } = newPollToken(caller);
    await checkNoMailWaits(caller, id, this.deliveries);
    await this.edit(caller, id, (row) => {
      if (!row.poll_token_hash) throw new Refusal('conflict', 'id: this webhook is not polled.');
      // A poll's answer shows the values of the headers.
      if (caller.portal && Object.keys(this.vault.open(row).headers).length > 0)
        throw new Refusal('conflict', "id: remove the webhook's headers first, or use an API key.");
      return { poll_token_hash, url_by_portal: caller.portal !== undefined };
    });
    return { poll_token };
  }

  override async delete(caller: Caller, id: string): Promise<void> {
    await checkNoMailWaits(caller, id, this.deliveries);
    await super.delete(caller, id);
  }

  pause(caller: Caller, id: string): Promise<WebhookView> {
    return this.edit(caller, id, () => ({ paused: true }));
  }

  resume(caller: Caller, id: string): Promise<WebhookView> {
    return this.edit(caller, id, ({ paused }) => (paused ? { paused: false, resumed_at: new Date() } : {}));
  }

  /** No earlier secret outlasts the new overlap, so an overlap of 0 ends a leaked one at once. */
  async rotateSecret(caller: Caller, id: string, rotation: Rotation): Promise<{ secret: string }> {
    const { overlap_seconds, secret = newSecret(caller) } = rotation;
    await this.edit(caller, id, (row) => {
      const old = this.vault.open(row);
      const now = Date.now();
      const end = now + overlap_seconds * SECOND;
      const retired = [{ secret: old.secret, until: end }, ...old.retired]
        .map((entry) => ({ ...entry, until: Math.min(entry.until, end) }))
        // The secret is the present one where this call repeats one that was cut short.
        .filter((entry) => entry.until > now && entry.secret !== secret);
      if (retired.length > MAX_RETIRED) {
        throw new Refusal(
          'conflict',
          `overlap_seconds: ${MAX_RETIRED} old secrets still sign. Wait, or end them all with an overlap of 0.`,
        );
      }
      return { credentials: this.vault.seal(id, { ...old, secret, retired }) };
    });
    return { secret };
  }

  private edit(caller: Caller, id: string, change: (row: WebhookRow) => Partial<WebhookRow>): Promise<WebhookView> {
    return this.modify(caller, id, (row) => {
      const changed = Object.assign(new WebhookRow(), row, change(row), { updated_at: new Date() });
      checkSigning(changed, this.vault.open(changed));
      checkAccess(changed, this.vault.open(changed));
      return changed;
    });
  }
}
