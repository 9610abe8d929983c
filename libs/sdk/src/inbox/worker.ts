import { parseJson } from '../json/exact-json';
import type { Profile, WebhookEvent } from '../verify/events';
import { type Pool, type Sql, transaction } from './postgres';

export interface Job {
  /** The transaction that marks the job done. What is written through it happens exactly once. */
  sql: Sql;
  /** The number of this attempt, counted from 1. */
  attempt: number;
  /** The JSON as it was received. */
  body: string;
  /** The webhook that brought the event, if the request named it. An event has the same id at every webhook. */
  webhookId?: string;
}

export type JobHandler<P extends Profile = 'mailland'> = (event: WebhookEvent<P>, job: Job) => unknown;

export interface WorkerOptions {
  /** Jobs at once, 4 by default. Each holds a connection, so keep it below the pool's size. */
  concurrency?: number;
  /** Seconds to wait after each failure. After the last, the job is kept as `failed`. */
  retrySchedule?: number[];
  /** How often to look for retries, and for jobs that another process recorded. 1,000 by default. */
  pollMs?: number;
  /** Gets the error of each failed attempt, and of a database that cannot be reached. `console.error` by default. */
  onError?: (error: unknown) => void;
}

interface ClaimedJob {
  event_id: string;
  secret_hash: string;
  webhook_id: string | null;
  body: string;
  attempts: number;
}

const DEFAULTS = { concurrency: 4, retrySchedule: [5, 30, 120, 600, 3600], pollMs: 1000 };
/** The least time for which other workers leave a claimed job alone, while its claimant takes the lock. */
const CLAIM_SECONDS = 5;
const ROW = 'event_id = $1 AND secret_hash = $2';

export class Worker<P extends Profile = 'mailland'> {
  private readonly schedule: number[];
  private readonly onError: (error: unknown) => void;
  private readonly loops: Promise<void>[];
  private readonly sleepers = new Set<() => void>();
  private readonly wakeOne = () => this.sleepers.values().next().value?.();
  private isStopping = false;

  constructor(
    private readonly pool: Pool,
    private readonly table: string,
    private readonly recorded: EventTarget,
    private readonly prepare: () => Promise<void>,
    private readonly handle: JobHandler<P>,
    options: WorkerOptions,
  ) {
    const { concurrency = DEFAULTS.concurrency, pollMs = DEFAULTS.pollMs } = options;
    if (!Number.isInteger(concurrency) || concurrency < 1) throw new TypeError('concurrency must be 1 or more.');
    this.schedule = options.retrySchedule ?? DEFAULTS.retrySchedule;
    this.onError = options.onError ?? console.error;
    recorded.addEventListener('job', this.wakeOne);
    this.loops = Array.from({ length: concurrency }, () => this.loop(pollMs));
  }

  /** Resolves once the jobs under way have ended. */
  async stop(): Promise<void> {
    this.isStopping = true;
    this.recorded.removeEventListener('job', this.wakeOne);
    for (const wake of this.sleepers) wake();
    await Promise.all(this.loops);
  }

  private async loop(pollMs: number): Promise<void> {
    while (!this.isStopping) {
      try {
        await this.prepare();
        const claim = await this.claim();
        if (claim) await this.run(claim).catch((error: unknown) => this.fail(claim, error));
        else await this.sleep(pollMs);
      } catch (error) {
        this.onError(error);
        await this.sleep(pollMs);
      }
    }
  }

  /** The attempt is counted before it runs, so that a job that kills its process does not do so for ever. */
  private async claim(): Promise<ClaimedJob | undefined> {
    const { rows } = await this.pool.query(
      `UPDATE ${this.table} SET attempts = attempts + 1, run_at = now() + $1 * interval '1 second'
       WHERE (event_id, secret_hash) = (
         SELECT event_id, secret_hash FROM ${this.table} WHERE status = 'queued' AND run_at <= now()
         ORDER BY run_at LIMIT 1 FOR UPDATE SKIP LOCKED)
       RETURNING event_id, secret_hash, webhook_id, body, attempts`,
      [CLAIM_SECONDS],
    );
    return rows[0] as ClaimedJob | undefined;
  }

  /** The row stays locked while its job runs, however long that takes, and is freed if the process dies. */
  private run({ event_id, secret_hash, webhook_id, body, attempts }: ClaimedJob): Promise<void> {
    return transaction(this.pool, async (sql) => {
      const { rowCount } = await sql.query(
        `SELECT FROM ${this.table} WHERE ${ROW} AND attempts = $3 AND status = 'queued' FOR UPDATE`,
        [event_id, secret_hash, attempts],
      );
      if (!rowCount) return;
      if (attempts > this.schedule.length + 1)
        throw new Error(`The last attempt at ${event_id} ended with its process.`);
      await this.handle(parseJson(body) as WebhookEvent<P>, {
        sql,
        attempt: attempts,
        body,
        webhookId: webhook_id ?? undefined,
      });
      await sql.query(`UPDATE ${this.table} SET status = 'done', error = NULL WHERE ${ROW}`, [event_id, secret_hash]);
    });
  }

  private async fail({ event_id, secret_hash, attempts }: ClaimedJob, error: unknown): Promise<void> {
    this.onError(error);
    const wait = this.schedule[attempts - 1];
    await this.pool.query(
      `UPDATE ${this.table} SET status = $4, error = $5, run_at = now() + $6 * interval '1 second'
       WHERE ${ROW} AND attempts = $3 AND status = 'queued'`,
      [
        event_id,
        secret_hash,
        attempts,
        wait === undefined ? 'failed' : 'queued',
        String(error).replaceAll('\0', ''),
        wait ?? 0,
      ],
    );
  }

  private async sleep(ms: number): Promise<void> {
    if (this.isStopping) return;
    await new Promise<void>((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      this.sleepers.add(wake);
    });
  }
}
