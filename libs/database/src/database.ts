import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Refusal, SECOND, Unavailable } from '@postern/domain';
import { patiently, Settings, SetupError, warnSparingly } from '@postern/runtime';
import { Client, type ClientConfig } from 'pg';
import { DataSource, type EntityManager, QueryFailedError } from 'typeorm';
import { AuditRow } from './entities/audit';
import { ApiKeyRow, DomainRow, RouteRow, TenantRow, WebhookRow } from './entities/configuration';
import { EmailRow } from './entities/email';
import { AnswerRow, DeliveryRow, EventRow } from './entities/projection';
import { ReplayJobRow } from './entities/replay-job';
import { Configuration1798848000000 } from './migrations/1798848000000-configuration';
import { Traffic1798848000001 } from './migrations/1798848000001-traffic';
import { Stats1798848000002 } from './migrations/1798848000002-stats';
import { Jobs1798848000003 } from './migrations/1798848000003-jobs';
import { Access1798848000010 } from './migrations/1798848000010-access';

/** SQLSTATE classes that blame the data: a bad value, a broken constraint, a limit passed. */
const BAD_DATA = /^(22|23|54)/;
/** A wrong password or database name does not pass with time. */
const BAD_SETUP = /^(28|3D)/;

export const sqlStateOf = (error: unknown): string => String((error as { code?: string } | undefined)?.code);

export type Session = Pick<Database, 'query'>;

/** Postgres. A failure that is not the data's fault comes out as Unavailable. */
@Injectable()
export class Database implements OnModuleInit, OnApplicationShutdown {
  private readonly source: DataSource;
  private readonly connection: ClientConfig;

  constructor(settings: Settings) {
    const url = settings.require('database_url');
    this.connection = {
      connectionString: url,
      connectionTimeoutMillis: 5 * SECOND,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10 * SECOND,
    };
    this.source = new DataSource({
      type: 'postgres',
      url,
      applicationName: 'postern',
      poolSize: 20,
      installExtensions: false,
      entities: [
        TenantRow,
        ApiKeyRow,
        DomainRow,
        WebhookRow,
        RouteRow,
        EmailRow,
        DeliveryRow,
        EventRow,
        AnswerRow,
        ReplayJobRow,
        AuditRow,
      ],
      migrations: [
        Configuration1798848000000,
        Traffic1798848000001,
        Stats1798848000002,
        Jobs1798848000003,
        Access1798848000010,
      ],
      poolErrorHandler: (error) => warnSparingly(new Unavailable('Postgres', error).message),
      // A frozen process must not keep its locks for ever.
      extra: { ...this.connection, idle_in_transaction_session_timeout: 15 * SECOND },
    });
  }

  async onModuleInit(): Promise<void> {
    await patiently(() => this.migrate());
  }

  async onApplicationShutdown(): Promise<void> {
    if (this.source.isInitialized) await this.source.destroy();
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
    const [recorded] = await patiently(() => this.query<{ value: string }>(sql, [name, value]));
    if (recorded && recorded.value !== value) throw new SetupError(objection(recorded.value));
  }

  /** A connection of its own, for LISTEN and for locks. The caller ends it. */
  async connect(): Promise<Client> {
    const client = new Client(this.connection).on('error', () => void client.end());
    await this.use(() => client.connect());
    return client;
  }

  /**
   * Does the work unless another replica is doing the work of that name. The lock lasts as long as the session's
   * connection, so work that has lost it fails at its next query.
   */
  async alone<T>(name: string, work: (session: Session) => Promise<T>): Promise<T | undefined> {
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
    const lock = await this.connect().catch((error: unknown) => {
      if (!(error instanceof Error) || !BAD_SETUP.test(sqlStateOf(error.cause))) throw error;
      throw new SetupError(`${error.message}. Check POSTERN_DATABASE_URL.`);
    });
    try {
      await this.use(async () => {
        await lock.query(`SELECT pg_advisory_lock(hashtext('postern.migrations'))`);
        if (!this.source.isInitialized) await this.source.initialize();
        await this.source.runMigrations({ transaction: 'each' });
      });
    } finally {
      await lock.end();
    }
  }
}

function classify(error: unknown): unknown {
  if (error instanceof Refusal || error instanceof Unavailable || error instanceof TypeError) return error;
  if (error instanceof QueryFailedError && BAD_DATA.test(sqlStateOf(error))) return error;
  return new Unavailable('Postgres', error);
}
