import { SECOND } from '@postern/domain';
import { Client, type ClientConfig } from 'pg';
import { readOnly, sqlStateOf } from './sql-faults';
import { CopyData, CopyQuery, preparedNameOf } from './statements';

/** Names a row of pg_stat_activity. The process id alone could be another session's after a failover. */
export const BACKEND = `pid || ' ' || extract(epoch FROM backend_start)`;

/** These are set by statements, because PgBouncer refuses them as start-up parameters. */
const LIMITS = `
  SET idle_in_transaction_session_timeout = '15s';
  SET idle_session_timeout = '30s';
  SET tcp_user_timeout = '30s';
  SET lock_timeout = '20s'`;

/** A server may be set to round a float8 to 15 digits, and the numbers of an idempotency key's claim have 16. */
const EXACT_NUMBERS = 'SET extra_float_digits = 1';

/** A query over many periods looks costly to the planner, and compiling it would take far longer than running it. */
const NO_JIT = 'SET jit = off';

export const ALLOW_LONG_WORK = 'SET lock_timeout = 0; SET statement_timeout = 0';

const DESCRIBE = `
  SELECT ${BACKEND} AS backend, current_setting('transaction_read_only')::boolean AS is_read_only
  FROM pg_stat_activity WHERE pid = pg_backend_pid()`;

/** The server refuses writes, or is about to close the connection, which another query must not get meanwhile. */
const UNUSABLE = /^(25006|25P03|57P)/;

const GOODBYE_MS = SECOND;

/** One connection to the primary. It ends as soon as its server stops taking writes, and so leaves the pool. */
export class Connection extends Client {
  /** Its row in pg_stat_activity, once it is set up. */
  backend?: string;
  /** pg keeps this up to date. It is false while a query waits for its answer. */
  declare readonly readyForQuery?: boolean;

  constructor(config?: ClientConfig) {
    super(config);
    // The query that an error hits reports it. Without a listener, it would also end the process.
    this.on('error', () => void this.end());
    this.query = withOwnStatements(this.query.bind(this));
  }

  /** The idle limits free the locks of a process that is frozen or cut off. */
  async setUp(statementTimeoutMs: number): Promise<void> {
    const [session] = (await this.query<{ backend: string; is_read_only: boolean }>(DESCRIBE)).rows;
    // Even reads are refused, since a server that is not the primary may have an old configuration.
    if (session?.is_read_only) throw readOnly();
    this.backend = session?.backend;
    this.connection.on('errorMessage', (error: unknown) => {
      if (UNUSABLE.test(sqlStateOf(error))) void this.end();
    });
    this.connection.on('parameterStatus', ({ parameterName, parameterValue }: Record<string, string>) => {
      if (parameterName === 'default_transaction_read_only' && parameterValue === 'on') void this.end();
    });
    await this.query(`${LIMITS}; ${EXACT_NUMBERS}; ${NO_JIT}; SET statement_timeout = ${statementTimeoutMs}`);
  }

  /** pg waits for the server to close its side, which a server that has gone never does. */
  override end(): Promise<void>;
  override end(callback: (error: Error) => void): void;
  override end(callback?: (error: Error) => void): Promise<void> | void {
    setTimeout(() => this.connection.stream.destroy(), GOODBYE_MS).unref();
    return callback ? super.end(callback) : super.end();
  }
}

/** TypeORM passes on only a text and its parameters, so prepared statements and COPY are recognised by those. */
function withOwnStatements(query: Client['query']): Client['query'] {
  return ((text: string, values?: unknown[], ...rest: []) => {
    const [name, data] = [preparedNameOf(text), values?.[0]];
    if (name) return query({ name, text, values });
    if (!(data instanceof CopyData)) return query(text, values, ...rest);
    return new Promise((resolve, reject) =>
      query(new CopyQuery(text, data, (error, result) => (error ? reject(error) : resolve(result)))),
    );
  }) as Client['query'];
}
