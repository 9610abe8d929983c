import { connect, type GlobalOptions } from '../connection';
import { Failure } from '../failure';
import { type ListOptions, printList } from '../terminal/listing';
import { note, report } from '../terminal/output';

interface TenantOptions extends GlobalOptions {
  quota?: number | 'none';
}

const api = (options: GlobalOptions) => connect(options).client;
const quotaOf = ({ quota }: TenantOptions) => (quota === 'none' ? null : quota);

export function listTenants(options: GlobalOptions & ListOptions): Promise<void> {
  return printList(
    api(options).list('GET /v1/tenants'),
    options,
    { ID: (it) => it.id, QUOTA: (it) => it.rate_quota ?? 'none', NAME: (it) => it.name },
    'There are no tenants. See `postern tenants create --help`.',
  );
}

export async function createTenant(name: string, options: TenantOptions & { id?: string }): Promise<void> {
  const [{ id }, body] = [options, { name, rate_quota: quotaOf(options) }];
  const tenant = await (id
    ? api(options).request('PUT /v1/tenants/{id}', { params: { id }, body })
    : api(options).request('POST /v1/tenants', { body }));
  report(options, tenant, `${id ? 'Saved' : 'Created'} tenant ${tenant.id}`);
}

export async function updateTenant(id: string, options: TenantOptions & { name?: string }): Promise<void> {
  if ((options.name ?? options.quota) === undefined) throw new Failure('Give --name or --quota.');
  const body = { name: options.name, rate_quota: quotaOf(options) };
  const tenant = await api(options).request('PATCH /v1/tenants/{id}', { params: { id }, body });
  report(options, tenant, `Changed tenant ${id}`);
}

export async function portal(
  options: GlobalOptions & { ttl?: number; readOnly?: boolean; end?: string },
): Promise<void> {
  if (options.end) {
    await api(options).request('DELETE /v1/portal-sessions/{id}', { params: { id: options.end } });
    report(options, { id: options.end, deleted: true }, `Ended ${options.end}`);
    return;
  }
  const body = { ttl_seconds: options.ttl, read_only: options.readOnly };
  const session = await api(options).request('POST /v1/portal-sessions', { body });
  report(options, session, session.url);
  if (!options.json) note(`To end it early: postern portal --end ${session.id}`);
}
