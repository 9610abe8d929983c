import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { ApiKeyRow, Database, DomainRow, RouteRow, TenantRow, WebhookRow } from '@postern/database';
import { SECOND, Unavailable } from '@postern/domain';
import { Batcher, every, Health, patiently, warnSparingly, within } from '@postern/runtime';
import { EventEmitter, once } from 'node:events';
import { Any, type EntityTarget } from 'typeorm';
import { Snapshot, type Table } from './snapshot';

const ENTITIES = {
  tenants: TenantRow,
  api_keys: ApiKeyRow,
  domains: DomainRow,
  webhooks: WebhookRow,
  routes: RouteRow,
};
type Kind = keyof typeof ENTITIES;

interface Change {
  kind: Kind;
  id: string;
  version: string;
}

/** NOTIFY brings changes at once. This keeps the promise of a second where a notice is lost. */
const POLL_MS = 700;
const PATIENCE_MS = 3 * SECOND;
/** Once Postgres is known to be down, work that can go on from the cache hardly waits for it. */
const PATIENCE_WHILE_DOWN_MS = 200;

/** Each service's copy of the configuration. It stays usable while Postgres is down. */
@Injectable()
export class Catalog extends Snapshot implements OnModuleInit, OnModuleDestroy {
  /** Emits `webhook` with the id of each one that was added, changed or deleted. */
  readonly changes = new EventEmitter<{ webhook: [id: string] }>().setMaxListeners(0);
  version = 0;
  private isUp = true;
  private readonly stopping = new AbortController();
  // A refresh on a dead connection is given up, so that it does not block those after it.
  private readonly refreshes = new Batcher<null>({ write: () => within(3 * PATIENCE_MS, 'Postgres', this.refresh()) });

  constructor(
    private readonly database: Database,
    health: Health,
  ) {
    super();
    health.watch('postgres', () => this.isUp);
  }

  async onModuleInit(): Promise<void> {
    await patiently(() => this.refresh());
    void every(POLL_MS, this.stopping.signal, () => this.sync());
    void every(POLL_MS, this.stopping.signal, () => this.listen());
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  /** Takes in every change made before the call. Gives false if Postgres did not answer. Callers share one query. */
  async sync(): Promise<boolean> {
    try {
      await within(this.isUp ? PATIENCE_MS : PATIENCE_WHILE_DOWN_MS, 'Postgres', this.refreshes.add(null));
      return true;
    } catch (error) {
      warnSparingly(String(error));
      return (this.isUp = false);
    }
  }

  async demandFresh(): Promise<void> {
    if (!(await this.sync())) throw new Unavailable('Postgres');
  }

  /** Looks in the cache, and on a miss makes sure. It never reports a miss that it could not confirm. */
  async find<T>(look: () => T | undefined): Promise<T | undefined> {
    const cached = look();
    if (cached !== undefined) return cached;
    await this.demandFresh();
    return look();
  }

  private async refresh(): Promise<void> {
    const since = this.version;
    const changes = await this.database.query<Change>(
      'SELECT kind, id, version FROM config_changes WHERE version > $1 ORDER BY version',
      [since],
    );
    const loaded = [];
    for (const kind of new Set(changes.map((change) => change.kind))) {
      const ids = changes.filter((change) => change.kind === kind).map(({ id }) => id);
      const entity: EntityTarget<{ id: string }> = ENTITIES[kind];
      loaded.push({ kind, ids, rows: await this.database.use((manager) => manager.findBy(entity, { id: Any(ids) })) });
    }
    // One that had been given up got there first, so these rows may be the older.
    if (this.version !== since) return this.refresh();

    for (const { kind, ids, rows } of loaded) {
      const table = this[kind] as unknown as Table<{ id: string }>;
      for (const id of ids) table.delete(id);
      for (const row of rows) table.add(row);
    }
    this.version = Number(changes.at(-1)?.version ?? since);
    this.isUp = true;
    for (const { kind, id } of changes) if (kind === 'webhooks') this.changes.emit('webhook', id);
  }

  private async listen(): Promise<void> {
    const client = await this.database.connect();
    try {
      await client.on('notification', () => void this.sync()).query('LISTEN postern_config');
      await once(client, 'end', { signal: this.stopping.signal }).catch(() => undefined);
    } finally {
      await client.end();
    }
  }
}
