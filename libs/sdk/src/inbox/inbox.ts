import { type Profile, replayOf, type WebhookEvent } from '../verify/events';
import { type Pool, transaction } from './postgres';
import { type JobHandler, Worker, type WorkerOptions } from './worker';

export interface InboxOptions {
  /** `postern_inbox` by default. Give each webhook its own: an event has one id at all the webhooks that get it. */
  table?: string;
  /** Counts an event and its replays as one, whichever comes first. */
  skipReplays?: boolean;
}

/** Turns "at least once" into "once". One row is both the record of an event and its job, so neither is ever alone. */
export class Inbox<P extends Profile = 'mailland'> {
  private readonly name: string;
  private readonly table: string;
  private readonly skipReplays: boolean;
  private readonly recorded = new EventTarget();

  constructor(
    private readonly pool: Pool,
    { table = 'postern_inbox', skipReplays = false }: InboxOptions = {},
  ) {
    if (!/^[a-z_][a-z0-9_]{0,49}$/.test(table)) throw new TypeError('table must be up to 50 of a-z, 0-9 and _.');
    this.name = table;
    this.table = `"${table}"`;
    this.skipReplays = skipReplays;
  }

  /** Creates the table if it is missing. Several processes may call this at once. */
  migrate(): Promise<void> {
    return transaction(this.pool, async (sql) => {
      await sql.query('SELECT pg_advisory_xact_lock(hashtext($1))', [this.name]);
      // CREATE INDEX IF NOT EXISTS would wait for every running job, and hold up all recording behind it.
      const { rowCount } = await sql.query('SELECT WHERE to_regclass($1) IS NULL', [this.table]);
      if (!rowCount) return;
      await sql.query(`
        CREATE TABLE ${this.table} (
          event_id text PRIMARY KEY,
          body text NOT NULL,
          status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'done', 'failed')),
          attempts integer NOT NULL DEFAULT 0,
          error text,
          run_at timestamptz NOT NULL DEFAULT now(),
          received_at timestamptz NOT NULL DEFAULT now()
        );
        CREATE INDEX ON ${this.table} (run_at) WHERE status = 'queued'`);
    });
  }

  /** Queues the event's job, unless it was seen before, and says whether it was new. It serves as an adapter's handler. */
  readonly record = async (event: WebhookEvent<P>, body: Buffer | string = JSON.stringify(event)): Promise<boolean> => {
    const original = this.skipReplays ? replayOf(event) : undefined;
    const { rowCount } = await this.pool.query(
      `INSERT INTO ${this.table} (event_id, body) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
      [original ?? event.event_id, body.toString()],
    );
    if (rowCount) this.recorded.dispatchEvent(new Event('job'));
    return rowCount === 1;
  };

  /** Runs the jobs until it is stopped. Any number of workers may share an inbox. */
  work(handle: JobHandler<P>, options: WorkerOptions = {}): Worker<P> {
    return new Worker(this.pool, this.table, this.recorded, handle, options);
  }

  /** Queues every failed job anew, and gives their number. */
  async retryFailed(): Promise<number> {
    const { rowCount } = await this.pool.query(
      `UPDATE ${this.table} SET status = 'queued', attempts = 0, run_at = now() WHERE status = 'failed'`,
    );
    return rowCount ?? 0;
  }

  /** Forgets old jobs that are done, and gives their number. A repeat of a forgotten event runs again. */
  async prune(olderThanDays = 30): Promise<number> {
    const { rowCount } = await this.pool.query(
      `DELETE FROM ${this.table} WHERE status = 'done' AND received_at < now() - $1 * interval '1 day'`,
      [olderThanDays],
    );
    return rowCount ?? 0;
  }
}
