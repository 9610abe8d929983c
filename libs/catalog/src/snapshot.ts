import type { ApiKeyRow, DomainRow, OwnedRow, RouteRow, SourceRow, TenantRow, WebhookRow } from '@postern/database';
import { Routing, DEFAULT_TENANT, parseAddress } from '@postern/domain';
import { PatternScheduler } from './patterns/pattern-scheduler';

/** Rows by id, and in groups by another key. */
export class Table<Row extends { id: string }> {
  private readonly rows = new Map<string, Row>();
  private readonly groups = new Map<string, Map<string, Row>>();

  constructor(
    private readonly groupOf: (row: Row) => string,
    private readonly onChange: (group: string) => void = () => undefined,
  ) {}

  get(id: string): Row | undefined {
    return this.rows.get(id);
  }

  group(key: string): Row[] {
    return [...(this.groups.get(key)?.values() ?? [])];
  }

  delete(id: string): void {
    const row = this.rows.get(id);
    if (!row) return;
    const key = this.groupOf(row);
    const group = this.groups.get(key);
    this.rows.delete(id);
    group?.delete(id);
    if (group?.size === 0) this.groups.delete(key);
    this.onChange(key);
  }

  add(row: Row): void {
    const key = this.groupOf(row);
    this.rows.set(row.id, row);
    this.groups.set(key, (this.groups.get(key) ?? new Map<string, Row>()).set(row.id, row));
    this.onChange(key);
  }
}

/** All configuration, in memory. The tables are named as in Postgres. */
export class Snapshot {
  private readonly patterns = new PatternScheduler();
  private readonly routings = new Map<string, Routing>();
  readonly tenants = new Table<TenantRow>(({ id }) => id);
  readonly api_keys = new Table<ApiKeyRow>(({ hash }) => hash);
  readonly domains = new Table<DomainRow>(({ name }) => name);
  readonly webhooks = this.routedBy<WebhookRow>();
  readonly routes = this.routedBy<RouteRow>();
  readonly sources = new Table<SourceRow>(({ tenant_id }) => tenant_id);

  routing(tenantId: string): Routing {
    let routing = this.routings.get(tenantId);
    if (!routing) {
      routing = new Routing(
        this.routes.group(tenantId),
        this.webhooks.group(tenantId),
        this.patterns.runnerOf(tenantId),
      );
      if (this.tenants.get(tenantId)) this.routings.set(tenantId, routing);
    }
    return routing;
  }

  /** The tenant that has proved the domain to be its own. */
  ownerOf(domain: string): string | undefined {
    return this.domains.group(domain).find(({ verified }) => verified)?.tenant_id;
  }

  /** RFC 5321 demands that the bare name `postmaster` is taken. It means the operator, unless a tenant is known. */
  ownerOfAddress(address: string, known = DEFAULT_TENANT): string | undefined {
    return address.toLowerCase() === 'postmaster' ? known : this.ownerOf(parseAddress(address).domain ?? '');
  }

  private routedBy<Row extends OwnedRow>(): Table<Row> {
    return new Table<Row>(
      ({ tenant_id }) => tenant_id,
      (tenantId) => this.routings.delete(tenantId),
    );
  }
}
