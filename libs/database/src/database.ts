import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { messageOf, MINUTE, SECOND, Unavailable } from '@postern/domain';
import { retryWhileUnavailable, Settings, SetupError, warnThrottled } from '@postern/runtime';
import { Socket } from 'node:net';
import type { Client, ClientConfig } from 'pg';
import { DataSource, type EntityManager, MigrationExecutor } from 'typeorm';
import { ALLOW_LONG_WORK, Connection } from './connection';
import { ApiKeyRow, DomainRow, EventTypeRow, RouteRow, TenantRow, WebhookRow } from './entities/configuration';
import { SourceRow } from './entities/source';
import * as migrations from './migrations';
import { QueryDeadlines } from './query-deadlines';
import { checkServer, UnsuitableServer } from './server-check';
import { classify, refusesLogin } from './sql-faults';

export type Session = Pick<Database, 'query'>;

/** What differs between a process's pools. */
export class PoolOptions {
  constructor(
    readonly size = 20,
    readonly statementTimeoutMs = 5 * MINUTE,
  ) {}
}

/** Postgres. A failure that is not the data's fault comes out as Unavailable, or as its subtype LastingFault. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly source: DataSource;
  private readonly config: ClientConfig;
  private readonly deadlines: QueryDeadlines;

  constructor(settings: Settings, pool: PoolOptions = new PoolOptions()) {
    const url = settings.require('database_url');
    const server = settings.localServerAt(url);
    this.config = {
      connectionString: url,
      connectionTimeoutMillis: 5 * SECOND,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10 * SECOND,
      stream: server && (() => server.guard(() => new Socket())),
    };
    this.deadlines = new QueryDeadlines(this.config);
    this.source = new DataSource({
      type: 'postgres',
      url,
      applicationName: 'postern',
      poolSize: pool.size,
      installExtensions: false,
      entities: [TenantRow, EventTypeRow, ApiKeyRow, DomainRow, WebhookRow, RouteRow, SourceRow],
      migrations: Object.values(migrations),
      poolErrorHandler: (error) => warnThrottled(new Unavailable('Postgres', error).message),
      extra: {
        ...this.config,
        Client: Connection,
        onConnect: (connection: Connection) => {
          this.deadlines.watch(connection);
          return connection.setUp(pool.statementTimeoutMs);
        },
      },
    });
  }

  async onModuleInit(): Promise<void> {
    await retryWhileUnavailable(() => this.use(() => this.migrate()).catch(refuseToStart));
  }

  async onApplicationShutdown(): Promise<void> {
    if (this.source.isInitialized) await this.source.destroy();
    this.deadlines.stop();
  }

  async use<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
    try {
      return await work(this.source.manager);
    } catch (error) {
      throw classify(error);
    }
  }

  transaction<T>(work: (manager: EntityManager) => Promise<T>): Promise<T> {
    return this.use((manager) => manager.transaction(work));
  }

  query<Row>(sql: string, parameters: unknown[] = []): Promise<Row[]> {
    return this.use((manager) => manager.query<Row[]>(sql, parameters));
  }

  /** Records a fact of this installation the first time, and refuses to start with another value later. */
  async pin(name: string, value: string, objection: (recorded: string) => string): Promise<void> {
    const sql = 'INSERT INTO installation VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING value';
    const [recorded] = await retryWhileUnavailable(() => this.query<{ value: string }>(sql, [name, value]));
    if (recorded && recorded.value !== value) throw new SetupError(objection(recorded.value));
  }

  /** A connection of its own, for LISTEN and for locks. Its statements may take any time. The caller ends it. */
  connect(): Promise<Client> {
    return this.use(async () => {
      const [connection, other] = [new Connection(this.config), new Connection(this.config)];
      try {
        for (const each of [connection, other]) {
          await each.connect();
          this.deadlines.watch(each, { hasHeartbeat: true });
        }
        await checkServer(connection, other);
        await connection.setUp(0);
        await connection.query(ALLOW_LONG_WORK);
        return connection;
      } catch (error) {
        void connection.end();
        throw error;
      } finally {
        void other.end();
      }
    });
  }

  /**
   * Does the work unless another replica is doing the work of that name. The lock lasts as long as the session's
   * connection, so work that has lost it fails at its next query.
   */
  async withLock<T>(name: string, work: (session: Session) => Promise<T>): Promise<T | undefined> {
    const client = await this.connect();
    const session: Session = {
      query: <Row>(sql: string, parameters?: unknown[]) =>
        this.use(async () => (await client.query(sql, parameters)).rows as Row[]),
    };
    try {
      const sql = 'SELECT pg_try_advisory_lock(hashtext($1)) AS held';
      const [lock] = await session.query<{ held: boolean }>(sql, [`postern.${name}`]);
      return lock?.held ? await work(session) : undefined;
    } finally {
      await client.end();
    }
  }

  /** Replicas that start together take turns, so that the first migrates and the others find nothing to do. */
  private async migrate(): Promise<void> {
    // This checks the server before the pool changes any setting of a session that may be shared.
    await (await this.connect()).end();
    if (!this.source.isInitialized) await this.source.initialize();
    const runner = this.source.createQueryRunner();
    const connection = (await runner.connect()) as Connection;
    try {
      await runner.query(ALLOW_LONG_WORK);
      await runner.query(`SELECT pg_advisory_lock(hashtext('postern.migrations'))`);
      const executor = new MigrationExecutor(this.source, runner);
      executor.transaction = 'each';
      await executor.executePendingMigrations();
    } finally {
      await connection.end();
      await runner.release();
    }
  }
}

/** These need another setting or another server. Any other fault is waited for. */
function refuseToStart(error: unknown): never {
  throw error instanceof UnsuitableServer || refusesLogin(error) ? new SetupError(`${messageOf(error)}.`) : error;
}
