import { Injectable } from '@nestjs/common';
import { type Caller, seedOf } from '@postern/api';
import { Vault } from '@postern/catalog';
import { SourceRequestStore, SourceRow } from '@postern/database';
import { type ProviderName, Refusal, SOURCE_PATH, type SourceSettings } from '@postern/domain';
import { Egress } from '@postern/egress';
import { Settings } from '@postern/runtime';
import { PROVIDERS } from '@postern/sources';
import { Not } from 'typeorm';
import { Resource } from '../resources/resource';
import { type SourceChange, type SourceInput, type SourceView, sourceView } from './source-schemas';

/** Every service keeps all sources in memory. */
const MAX_SOURCES = 50;

@Injectable()
export class Sources extends Resource<SourceRow, SourceView> {
  private readonly egress: Egress;

  constructor(
    private readonly settings: Settings,
    private readonly vault: Vault,
    private readonly requests: SourceRequestStore,
  ) {
    super(SourceRow, 'source');
    this.egress = new Egress({ allowedNetworks: settings.values.allowed_networks });
  }

  present(row: SourceRow, caller?: Caller): SourceView {
    const own = this.vault.openSource(row);
    const { hasMailUrl, hasPasswordInUrl } = PROVIDERS[row.provider];
    // A key that may change the password gains nothing by seeing it.
    const password = caller?.scopes.includes('manage') ? own.password : 'PASSWORD';
    const url = `${this.settings.publicUrl}/${SOURCE_PATH}/${row.id}${hasPasswordInUrl ? `.${password}` : ''}`;
    const mail_url = hasMailUrl ? `${url}/mime` : undefined;
    return sourceView.parse({ ...(row as object), ...own, url, mail_url, has_secret: own.secret !== undefined });
  }

  async create(caller: Caller, { name, provider, ...own }: SourceInput): Promise<SourceView & { password?: string }> {
    const { settings, hasPasswordInUrl } = PROVIDERS[provider];
    if (settings.includes('password')) own.password ??= seedOf(caller).secret(24).toString('hex');
    const missing = PROVIDERS[provider].required?.find((setting) => own[setting] === undefined);
    if (missing) throw new Refusal('invalid', `${missing}: is required for ${provider}.`);
    this.check(provider, own);
    const identity = this.identity(caller);
    const row = { ...identity, name, provider, credentials: this.vault.seal(identity.id, own) };
    await this.insert(row, async (manager) => {
      if ((await manager.countBy(SourceRow, { tenant_id: row.tenant_id, id: Not(row.id) })) >= MAX_SOURCES)
        throw new Refusal('conflict', `A tenant may have ${MAX_SOURCES} sources. Delete one first.`);
    });
    return { ...this.present(row, caller), password: hasPasswordInUrl ? undefined : own.password };
  }

  update(caller: Caller, id: string, { name, ...own }: SourceChange): Promise<SourceView> {
    return this.modify(caller, id, (row) => {
      this.check(row.provider, own);
      return { name: name ?? row.name, credentials: this.vault.seal(id, { ...this.vault.openSource(row), ...own }) };
    });
  }

  async lastRequests(tenantId: string, id: string) {
    await this.row(tenantId, id);
    return { data: await this.requests.list(id), next_cursor: null };
  }

  private check(name: ProviderName, own: SourceSettings): void {
    const { settings, objectToSecret } = PROVIDERS[name];
    const foreign = Object.keys(own).find((setting) => !(settings as string[]).includes(setting));
    if (foreign) throw new Refusal('invalid', `${foreign}: is not for ${name}, which takes ${settings.join(' and ')}.`);
    const aboutSecret = own.secret && objectToSecret?.(own.secret);
    if (aboutSecret) throw new Refusal('invalid', `secret: ${aboutSecret}.`);
    const aboutEndpoint = own.bucket?.endpoint && this.egress.objection(own.bucket.endpoint, false);
    if (aboutEndpoint) throw new Refusal('invalid', `bucket.endpoint: ${aboutEndpoint}`);
  }
}
