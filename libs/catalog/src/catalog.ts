import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { ConfigStore } from '@postern/database';
import { SECOND, Unavailable } from '@postern/domain';
import {
  Batcher,
  repeatEvery,
  Health,
  retryWhileUnavailable,
  warnThrottled,
  withTimeout,
  WorkRates,
} from '@postern/runtime';
import { EventEmitter } from 'node:events';
import { AnnouncedVersions } from './announced-versions';
import { Snapshot, type Table } from './snapshot';

/** NOTIFY brings changes at once. This keeps the promise of a second where a notice is lost. */
const POLL_MS = 600;
const TIMEOUT_MS = 3 * SECOND;
/** How long Postgres is waited for where it is known to be down. */
const SHORT_WAIT_MS = 200;
/** After this long, Kafka is asked too. Postgres may be down, or be loading another tenant's many changes. */
const QUICK_WAIT_MS = 30;
/** Every replica of every service loads each change. So after a first burst, notices cause a refresh only this often. */
const [NOTICE_GAP_MS, NOTICE_BURST] = [50, 100];

/** A tenant's own row has no `tenant_id`. */
type Row = { id: string; tenant_id?: string };

/** False means that the cache may still be old. The refresh goes on. */
const isQuick = (synced: Promise<boolean>) => withTimeout(QUICK_WAIT_MS, 'Postgres', synced).catch(() => false);

/**
 * Each service's copy of the configuration. While Postgres is down or late, it stays usable for the tenants whose
 * configuration has not changed.
 */
@Injectable()
export class Catalog extends Snapshot implements OnModuleInit, OnModuleDestroy {
  /** Emits `webhook` with the id of each one that was added, changed or deleted. */
  readonly changes = new EventEmitter<{ webhook: [id: string] }>().setMaxListeners(0);
  version = 0;
  /** The version of each tenant's last change. */
  private readonly tenantVersions = new Map<string, number>();
  private isUp = true;
  /** The version at which the announcements were last read. */
  private announcementsReadAt = 0;
  private readonly stopping = new AbortController();
  // A refresh on a dead connection is given up, so that it does not block those after it.
  private readonly refreshes = new Batcher<null>({
    write: () => withTimeout(3 * TIMEOUT_MS, 'Postgres', this.refresh()),
  });
  private readonly noticeRate = new WorkRates(1 / NOTICE_GAP_MS, NOTICE_BURST);
  private readonly notices = new Batcher<null>({
    lingerMs: () => this.noticeRate.waitMs(''),
    write: async () => {
      this.noticeRate.spend('', 1);
      await this.sync();
    },
  });

  constructor(
    private readonly store: ConfigStore,
    private readonly announced: AnnouncedVersions,
    health: Health,
  ) {
    super();
    health.watch('postgres', () => this.isUp);
  }

  async onModuleInit(): Promise<void> {
    await retryWhileUnavailable(() => this.announced.skipToEnd());
    await retryWhileUnavailable(() => this.refresh());
    void repeatEvery(POLL_MS, this.stopping.signal, () => this.poll());
    void repeatEvery(POLL_MS, this.stopping.signal, () =>
      this.store.listen(() => void this.notices.add(null), this.stopping.signal),
    );
  }

  onModuleDestroy(): void {
    this.stopping.abort();
  }

  /** Takes in every change made before the call. Gives false if Postgres did not answer. Callers share one query. */
  async sync(): Promise<boolean> {
    try {
      await withTimeout(this.isUp ? TIMEOUT_MS : SHORT_WAIT_MS, 'Postgres', this.refreshes.add(null));
      return true;
    } catch (error) {
      this.warn(error);
      return (this.isUp = false);
    }
  }

  async demandFresh(): Promise<void> {
    if (!(await this.sync())) throw new Unavailable('Postgres');
  }

  /** Resolves once the cache has every change that was made to these tenants before the call, or throws Unavailable. */
  async confirm(tenantIds: string[]): Promise<void> {
    await this.learnOfChanges();
    if (tenantIds.some((tenantId) => this.isStale(tenantId))) await this.demandFresh();
  }

  /** Resolves once each change that was made before the call is in the cache or shown by `isStale`, or throws Unavailable. */
  async learnOfChanges(): Promise<void> {
    const synced = this.isUp ? this.sync() : Promise.resolve(false);
    if (await isQuick(synced)) return;
    const read = withTimeout(TIMEOUT_MS, 'Kafka', this.announced.read()).catch(async (error: unknown) => {
      if (!(await synced)) throw error;
    });
    await Promise.race([read, synced.then((isFresh) => (isFresh ? undefined : read))]);
  }

  /** A cache of this version or later has each of the tenant's rows as new as this one has it. Other tenants' changes do not raise it. */
  versionOf(tenantId: string): number {
    return this.tenantVersions.get(tenantId) ?? this.version;
  }

  /** Whether the tenant is known to have a change that the cache lacks. Such a change is known within a second. */
  isStale(tenantId: string): boolean {
    return this.announced.hasNewerThan(this.version, tenantId);
  }

  /** Looks in the cache. Postgres must confirm a miss, and a hit whose tenant is stale. */
  async find<T>(
    look: () => T | undefined | Promise<T | undefined>,
    tenantOf: (found: T) => string,
  ): Promise<T | undefined> {
    const cached = await look();
    if (cached !== undefined && !this.isStale(tenantOf(cached))) return cached;
    await this.demandFresh();
    return look();
  }

  /** Announcements are also read after each change, so that few are unread when Postgres fails. */
  private async poll(): Promise<void> {
    if ((await isQuick(this.sync())) && this.version === this.announcementsReadAt) return;
    this.announcementsReadAt = this.version;
    this.announced.read().catch((error: unknown) => this.warn(error));
  }

  /** A poll that is under way fails when the process closes its connections, which is no fault. */
  private warn(error: unknown): void {
    if (!this.stopping.signal.aborted) warnThrottled(String(error));
  }

  private async refresh(): Promise<void> {
    const since = this.version;
    const announced = this.announced.newest;
    const changes = await this.store.changesSince(since);
    const loaded = [];
    for (const kind of new Set(changes.map((change) => change.kind))) {
      const own = changes.filter((change) => change.kind === kind);
      const versions = new Map(own.map(({ id, version }) => [id, Number(version)]));
      const ids = [...versions.keys()];
      loaded.push({ kind, ids, versions, rows: await this.store.findMany(kind, ids) });
    }
    // One that had been given up got there first, so these rows may be the older.
    if (this.version !== since) return this.refresh();

    const changedTenants = new Map<string, number>();
    for (const { kind, ids, versions, rows } of loaded) {
      const table = this[kind] as unknown as Table<Row>;
      const changed: Row[] = [...ids.flatMap((id) => table.get(id) ?? []), ...rows];
      for (const { id, tenant_id = id } of changed)
        changedTenants.set(tenant_id, Math.max(changedTenants.get(tenant_id) ?? 0, versions.get(id) ?? 0));
      for (const id of ids) table.delete(id);
      for (const row of rows) table.add(row);
    }
    this.version = Number(changes.at(-1)?.version ?? since);
    for (const [id, version] of changedTenants) {
      if (this.tenants.get(id)) this.tenantVersions.set(id, version);
      else this.tenantVersions.delete(id);
    }
    // Postgres has the last word, also on a version that was announced and then lost in a failover.
    this.announced.forgetUpTo(Math.max(announced, this.version));
    this.isUp = true;
    for (const { kind, id } of changes) if (kind === 'webhooks') this.changes.emit('webhook', id);
  }
}
