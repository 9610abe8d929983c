import { Outbox, RefusedRow } from '@postern/sdk';
import { once } from 'node:events';
import { Pool } from 'pg';
import { connect, type GlobalOptions } from '../connection';
import { causeOf, Failure, linesOf } from '../failure';
import { counted, note, report, say } from '../terminal/output';
import { untilStopped } from '../terminal/stopping';

interface RelayOptions extends GlobalOptions {
  database?: string;
  table: string;
  retryFailed?: boolean;
  schema?: boolean;
}

export async function relay(options: RelayOptions): Promise<void> {
  const { table, database = '' } = options;
  const pool = new Pool({
    connectionString: database.trim(),
    application_name: 'postern relay',
    max: 1,
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
  });
  const outbox = new Outbox(pool, { table });
  if (options.schema) {
    say(...outbox.schema.split('\n'));
    return;
  }
  if (!/^postgres(ql)?:\/\//.test(database.trim()))
    throw new Failure('Name your database with --database or POSTERN_OUTBOX_URL, as postgres://user@host/name.');

  const { client, url } = connect(options);
  const stopped = once(untilStopped(), 'abort');
  const onError = (error: unknown) => {
    if (error instanceof RefusedRow) report(options, { refused: error.id, error: error.reason }, error.message);
    else note(`Will try again: ${linesOf(error)[0] || causeOf(error)}`);
  };
  pool.on('error', onError);
  try {
    await outbox.migrate().catch((error: unknown) => {
      throw new Failure(`The table ${table} cannot be found or created: ${causeOf(error)}`);
    });
    if (options.retryFailed) note(`Offering ${counted(await outbox.retryFailed(), 'refused row')} again.`);
    note(`Relaying ${table} to ${url.origin}. Stop with Ctrl-C.`);
    const onPublished = (count: number) =>
      report(options, { published: count }, `Published ${counted(count, 'event')}`);
    const running = outbox.relay(client, { onPublished, onError });
    await stopped;
    await running.stop();
  } finally {
    await pool.end();
  }
}
