import { SECOND } from '@postern/domain';
import type { Session } from '../../database';
import { type DeliveryRow, isFinished, REPLAYS_OF_ROW } from '../deliveries/delivery-row';
import { deliveryWithId, eventWithId } from '../history/finders';
import { FOR_SELECTION } from '../history/listing';
import { type BackfillScope, SINCE_ITS_TURN, STORE_BACKFILL_SELECTION } from './backfill-selection';
import { REPLAY_PAGE_SIZE } from './selection';

/** Bounds the payloads that one step holds in memory. */
const MAX_BYTES = 8 * 1024 * 1024;

export type JobKind = 'replay' | 'backfill';

/** The steps that a job takes at a webhook before it waits for the endpoint. */
export interface Round {
  round_size: number;
  /** How many more deliveries it queues. */
  round_left: number;
  /** The last deliveries that it has queued. */
  tail: string[];
}

const NO_ROUND: Round = { round_size: 0, round_left: 0, tail: [] };

/** How far a job has come with one webhook. */
interface Progress extends Round {
  job_id: string;
  kind: JobKind;
  webhook_id: string;
  tenant_id: string;
  only_failed: boolean;
  by_portal: boolean;
  total: number;
  position: number;
  age_ms: number;
}

export type ReplaySource = Pick<DeliveryRow, 'webhook_id' | 'event_id' | 'email_id' | 'replay_of' | 'updated_at'>;

interface Selected extends ReplaySource {
  id: string;
  /** False while it is on its way, and once retention has deleted it. */
  is_finished: boolean;
  /** The event ids of its replays that are on their way. */
  under_way_as: string[];
  /** In a job for failed deliveries, the event ids of the replays that have delivered it since. */
  delivered_as: string[];
}

const CLAIM = `
  SELECT due.*, tenant_id, kind, by_portal, filter->>'status' IS NOT DISTINCT FROM 'failed' AS only_failed,
    extract(epoch FROM now() - stepped_at)::float8 * 1000 AS age_ms
  FROM (SELECT * FROM replay_jobs WHERE status = 'running' ORDER BY tenant_id <= $1, tenant_id, random()) AS job,
    LATERAL (
      SELECT * FROM replay_cursors WHERE job_id = job.id AND due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
    ) AS due
  LIMIT 1`;

const PICKED = `
  unnest((SELECT delivery_ids[$5:$6] FROM replay_pages WHERE (job_id, webhook_id, page) = ($1, $2, $4)))
    WITH ORDINALITY AS picked (id, place)`;

const bytesSoFar = (emailId: string, eventId: string) => `
  sum(coalesce(
    (SELECT octet_length(email::text) FROM emails WHERE (tenant_id, id) = ($3, ${emailId})),
    (SELECT size_bytes FROM ${eventWithId('$3', eventId)} AS event), 0
  )) OVER (ORDER BY place)`;

const NEXT_OF_BACKFILL = `
  SELECT id FROM (
    SELECT id, place, ${bytesSoFar('picked.id', 'picked.id')} AS bytes,
      count(*) FILTER (WHERE NOT starts_with(id, 'evt_')) OVER (ORDER BY place) AS emails
    FROM ${PICKED}
  ) AS step WHERE (bytes <= ${MAX_BYTES} AND emails <= $7) OR place = 1 ORDER BY place`;

const NEXT = `
  SELECT * FROM (
    SELECT place, picked.id, row.webhook_id, event_id, email_id, replay_of, updated_at,
      ${isFinished('row.status')} IS TRUE AS is_finished,
      ARRAY(SELECT replay.event_id FROM ${REPLAYS_OF_ROW} AND NOT ${isFinished('replay.status')}) AS under_way_as,
      ARRAY(
        SELECT replay.event_id FROM ${REPLAYS_OF_ROW}
        AND $7 AND replay.status = 'delivered' AND replay.created_at >= row.created_at
      ) AS delivered_as,
      ${bytesSoFar('row.email_id', 'coalesce(row.replay_of, row.event_id)')} AS bytes
    FROM ${PICKED}
    LEFT JOIN LATERAL ${deliveryWithId('$3', 'picked.id')} AS row ON true
  ) AS step WHERE bytes <= ${MAX_BYTES} OR place = 1 ORDER BY place`;

const COUNT = `
  UPDATE replay_jobs SET queued = queued + $2, skipped = skipped + $3,
    status = CASE WHEN queued + skipped + $2 + $3 = total THEN 'done' ELSE status END,
    finished_at = CASE WHEN queued + skipped + $2 + $3 = total THEN clock_timestamp() END
  WHERE id = $1`;

const THIS_ROW = 'WHERE job_id = $1 AND webhook_id = $2';

/** One step of a job at one webhook, in a transaction. Its lock keeps other replicas off, and dies with the process. */
export class ReplayStep {
  private constructor(
    readonly session: Session,
    readonly progress: Progress,
  ) {}

  /** Takes a step of the next tenant that has one due. Tenants take turns, however many jobs and webhooks each has. */
  static async claim(session: Session, lastTenantId: string): Promise<ReplayStep | undefined> {
    const [progress] = await session.query<Progress>(CLAIM, [lastTenantId]);
    if (!progress) return undefined;
    await session.query('SAVEPOINT step');
    return new ReplayStep(session, progress);
  }

  /** Undoes all that was written since the claim, and keeps the lock. */
  async rollBack(): Promise<void> {
    await this.session.query('ROLLBACK TO step');
  }

  /** At most this many: a step ends with its page, or when its payloads grow large. */
  next(size: number): Promise<Selected[]> {
    return this.session.query(NEXT, [...this.slice(size), this.progress.only_failed]);
  }

  /** The ids of a backfill's next events and emails, within the same limits. */
  async nextOfBackfill(size: number, maxEmails: number): Promise<string[]> {
    const rows = await this.session.query<{ id: string }>(NEXT_OF_BACKFILL, [...this.slice(size), maxEmails]);
    return rows.map(({ id }) => id);
  }

  /** A webhook's backfills run one at a time, so that each sees what the last has sent. It is null until this one's turn. */
  async msSinceItsTurn(): Promise<number | null> {
    const [row] = await this.session.query<{ ms: number | null }>(SINCE_ITS_TURN, [this.progress.job_id]);
    return row?.ms ?? null;
  }

  async selectForBackfill({ types, hasMail, isOrdered }: BackfillScope): Promise<void> {
    const { job_id, webhook_id, tenant_id } = this.progress;
    const values = [job_id, webhook_id, tenant_id, types, hasMail, isOrdered];
    await this.session.query(FOR_SELECTION);
    const [job] = await this.session.query<{ total: number }>(STORE_BACKFILL_SELECTION, values);
    if (job?.total === 0) await this.advance({ queued: 0, skipped: 0 });
  }

  /** The longer it has waited, the less often it looks. */
  async postpone(): Promise<void> {
    const waitMs = Math.min(Math.max(this.progress.age_ms / 10, 50), 2 * SECOND);
    await this.write(`UPDATE replay_cursors SET due_at = now() + $3 * interval '1 ms' ${THIS_ROW}`, waitMs);
  }

  async advance(done: { queued: number; skipped: number }, round = NO_ROUND): Promise<void> {
    const position = this.progress.position + done.queued + done.skipped;
    const moved = 'position = $3, round_size = $4, round_left = $5, tail = $6, stepped_at = now(), due_at = now()';
    if (position >= this.progress.total) await this.write(`DELETE FROM replay_cursors ${THIS_ROW}`);
    else
      await this.write(
        `UPDATE replay_cursors SET ${moved} ${THIS_ROW}`,
        position,
        round.round_size,
        round.round_left,
        round.tail,
      );
    await this.session.query(COUNT, [this.progress.job_id, done.queued, done.skipped]);
  }

  private slice(size: number): unknown[] {
    const { job_id, webhook_id, tenant_id, position } = this.progress;
    const [page, start] = [Math.floor(position / REPLAY_PAGE_SIZE), position % REPLAY_PAGE_SIZE];
    return [job_id, webhook_id, tenant_id, page, start + 1, start + size];
  }

  private write(sql: string, ...values: unknown[]): Promise<unknown> {
    return this.session.query(sql, [this.progress.job_id, this.progress.webhook_id, ...values]);
  }
}
