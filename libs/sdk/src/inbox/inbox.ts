import { stringifyJson } from '../json/exact-json';
import { ENCODINGS, textOf } from '../runtime/bytes';
import { sha256 } from '../runtime/node';
import { type Profile, replayOf, type WebhookEvent } from '../verify/events';
import { senders } from '../verify/senders';
import type { Pool } from './postgres';
import { migrateTable } from './schema';
import { type JobHandler, Worker, type WorkerOptions } from './worker';

export interface InboxOptions {
  /** `postern_inbox` by default. A table is one queue, whose jobs go to any of its workers. */
  table?: string;
  /** Counts an event and its replays as one, whichever comes first. */
  skipReplays?: boolean;
}

const NOT_VERIFIED =
  'The inbox needs the very event that verify, an adapter or the Nest guard gave. A copy does not tell its webhook.';

const hashOf = (secret: string) => ENCODINGS.hex(sha256(secret)).slice(0, 32);

/** Runs each event once for each webhook. One row is both the event's record and its job, so they commit together. */
export class Inbox<P extends Profile = 'mailland'> {
  private readonly name: string;
  private readonly table: string;
  private readonly skipReplays: boolean;
  private readonly recorded = new EventTarget();
  private isMigrated = false;

  constructor(
    private readonly pool: Pool,
    { table = 'postern_inbox', skipReplays = false }: InboxOptions = {},
  ) {
    if (!/^[a-z_][a-z0-9_]{0,49}$/.test(table)) throw new TypeError('table must be up to 50 of a-z, 0-9 and _.');
    this.name = table;
    this.table = `"${table}"`;
    this.skipReplays = skipReplays;
  }

  /** Creates the table, or brings it up to date. Several processes may call this at once. */
  async migrate(): Promise<void> {
    await migrateTable(this.pool, this.name);
    this.isMigrated = true;
  }

  /**
   * Queues the event's job, unless its webhook has brought it before, and says whether it was new. It serves as an
   * adapter's handler. It throws unless it gets the very object that was verified, as only that tells its webhook.
   */
  readonly record = async (
    event: WebhookEvent<P>,
    body: Uint8Array | string = stringifyJson(event),
  ): Promise<boolean> => {
    const sender = senders.get(event);
    if (!sender) throw new TypeError(NOT_VERIFIED);
    await this.prepare();
    const original = this.skipReplays ? replayOf(event) : undefined;
    const eventId: unknown = original ?? event.event_id;
    if (typeof eventId !== 'string')
      throw new TypeError('The inbox needs a body with an event_id, as the envelope has.');
    const { webhookId, secret, secrets } = sender;
    // The table's keys drop the same id and the same secret. Where either side names no webhook, any of the receiver's
    // secrets may be the same webhook's, and a row of release 0.2.0, which has no secret, may be any webhook's.
    const insert = async (secretHash: string) => {
      const { rowCount } = await this.pool.query(
        `INSERT INTO ${this.table} (event_id, body, webhook_id, secret_hash) SELECT $1::text, $2::text, $3::text, $4::text
         WHERE NOT EXISTS (
           SELECT FROM ${this.table} WHERE event_id = $1
           AND (secret_hash = '' OR (secret_hash = ANY($5) AND ($3 IS NULL OR webhook_id IS NULL))))
         ON CONFLICT DO NOTHING`,
        [eventId, typeof body === 'string' ? body : textOf(body), webhookId, secretHash, secrets.map(hashOf)],
      );
      return rowCount === 1;
    };
    const secretHash = hashOf(secret);
    // Webhooks may share a secret. The first to bring an event takes the secret's row, and each other gets its own.
    const isNew =
      (await insert(secretHash)) || (webhookId !== undefined && (await insert(`${secretHash}.${webhookId}`)));
    if (isNew) this.recorded.dispatchEvent(new Event('job'));
    return isNew;
  };

  /** Runs the jobs until it is stopped. Any number of workers may share an inbox. */
  work(handle: JobHandler<P>, options: WorkerOptions = {}): Worker<P> {
    return new Worker(this.pool, this.table, this.recorded, () => this.prepare(), handle, options);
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

  /** An application that called `migrate` once, under an earlier release, has a table that is out of date. */
  private async prepare(): Promise<void> {
    if (!this.isMigrated) await this.migrate();
  }
}
