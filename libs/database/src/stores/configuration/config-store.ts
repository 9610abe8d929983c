import { retryWhileUnavailable } from '@postern/runtime';
import { once } from 'node:events';
import { Any, type EntityManager, type EntityTarget } from 'typeorm';
import { ApiKeyRow, DomainRow, RouteRow, TenantRow, WebhookRow } from '../../entities/configuration';
import { SourceRow } from '../../entities/source';
import { prepared } from '../../statements';
import { PAGE_BYTES, type PageRequest, type SizedPage } from '../paging';
import { Store } from '../store';

const ENTITIES = {
  tenants: TenantRow,
  api_keys: ApiKeyRow,
  domains: DomainRow,
  webhooks: WebhookRow,
  routes: RouteRow,
  sources: SourceRow,
};

type Kind = keyof typeof ENTITIES;

/** The router asks this before each batch. */
const CHANGES = prepared('SELECT kind, id, version FROM config_changes_since($1) ORDER BY version');

/** The configuration tables, which TypeORM maps, and `config_changes`, where triggers number each change to them. */
export class ConfigStore extends Store {
  /** Does the work in a transaction, with no other change in between, and gives the version that it leads to. */
  change<T>(work: (manager: EntityManager) => Promise<T>): Promise<{ result: T; version: number }> {
    return this.database.transaction(async (manager) => {
      await manager.query('SELECT lock_config()');
      const result = await work(manager);
      const [newest] = await manager.query<{ max: string }[]>('SELECT max(version) FROM config_changes');
      return { result, version: Number(newest?.max) };
    });
  }

  changesSince(version: number): Promise<{ kind: Kind; id: string; version: string }[]> {
    return this.database.query(CHANGES, [version]);
  }

  /** Whether a tenant has ever had this id. A row's last change is kept for ever, also where it is the deletion. */
  async hasKnownTenant(id: string, manager: EntityManager): Promise<boolean> {
    const sql = `SELECT FROM config_changes WHERE kind = 'tenants' AND id = $1`;
    return (await manager.query<unknown[]>(sql, [id])).length > 0;
  }

  findMany(kind: Kind, ids: string[]): Promise<{ id: string }[]> {
    return this.database.use((manager) => manager.findBy<{ id: string }>(ENTITIES[kind], { id: Any(ids) }));
  }

  list<Row extends { id: string }>(
    entity: EntityTarget<Row>,
    where: object,
    page: PageRequest,
  ): Promise<SizedPage<Row>> {
    return this.database.use(async (manager) => {
      const query = manager.createQueryBuilder(entity, 'row').where(where);
      if (page.cursor) query.andWhere('(row.created_at, row.id) < (:at, :id)', page.cursor);
      query.orderBy({ 'row.created_at': 'DESC', 'row.id': 'DESC' }).limit(page.limit);
      const sizes = await query.clone().select('octet_length("row"::text)', 'bytes').getRawMany<{ bytes: number }>();
      let room = PAGE_BYTES;
      const last = sizes.findIndex(({ bytes }) => (room -= bytes) <= 0);
      const limit = last < 0 ? page.limit : last + 1;
      return { rows: await query.limit(limit + 1).getMany(), limit };
    });
  }

  /** Reports changes until its connection ends or the signal aborts. */
  async listen(onChange: () => void, signal: AbortSignal): Promise<void> {
    const client = await retryWhileUnavailable(() => this.database.connect(), signal);
    try {
      await client.on('notification', onChange).query('LISTEN postern_config');
      await once(client, 'end', { signal }).catch(() => undefined);
    } finally {
      await client.end();
    }
  }
}
