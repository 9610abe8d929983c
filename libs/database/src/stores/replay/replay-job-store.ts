import { Unavailable } from '@postern/domain';
import { Parameters } from '../../rows';
import { type DeliveryFilter, matching } from '../deliveries/filter';
import { FOR_SELECTION } from '../history/listing';
import { onePage, type PageRequest } from '../paging';
import type { RetentionRun } from '../retention/retention-run';
import { Store } from '../store';
import { type BackfillRange, INSERT_BACKFILL } from './backfill-selection';
import { type JobKind, ReplayStep } from './replay-step';
import { storeSelection } from './selection';

export interface ReplayJobRow extends Record<'total' | 'queued' | 'skipped', number> {
  id: string;
  kind: JobKind;
  status: 'running' | 'done' | 'cancelled';
  filter: Record<string, string>;
  by_portal: boolean;
  created_at: Date;
  finished_at: Date | null;
}

/** Bulk replays and backfills: each job, what it selected, and how far it has come with each webhook. */
export class ReplayJobStore extends Store {
  private lastTenantId = '';

  async insert(
    tenantId: string,
    id: string,
    createdAt: Date,
    filter: DeliveryFilter,
    limits?: Pick<DeliveryFilter, 'withoutMail' | 'withoutOthersNotices'>,
  ): Promise<void> {
    const parameters = new Parameters();
    parameters.values.push(id, tenantId, createdAt, JSON.stringify(filter));
    const sql = storeSelection(matching(tenantId, { ...filter, ...limits }, parameters));
    await this.database.transaction(async (session) => {
      await session.query(FOR_SELECTION);
      // A repeat of this call finds the job, and waits for it if the first call is still selecting.
      await session.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [id]);
      if ((await session.query<unknown[]>('SELECT FROM replay_jobs WHERE id = $1', [id])).length > 0) return;
      const unplaced = await session.query<unknown[]>(sql, parameters.values);
      if (unplaced.length > 0) throw new Unavailable("An event's place in the order", 'it is not projected yet');
    });
  }

  /** Its first step makes its selection. */
  async insertBackfill(
    tenantId: string,
    id: string,
    createdAt: Date,
    range: BackfillRange,
    byPortal = false,
  ): Promise<void> {
    await this.database.query(INSERT_BACKFILL, [id, tenantId, createdAt, JSON.stringify(range), byPortal]);
  }

  async markAsByPortal(id: string): Promise<void> {
    await this.database.query('UPDATE replay_jobs SET by_portal = true WHERE id = $1', [id]);
  }

  async find(tenantId: string, id: string): Promise<ReplayJobRow | undefined> {
    const sql = 'SELECT * FROM replay_jobs WHERE tenant_id = $1 AND id = $2';
    return (await this.database.query<ReplayJobRow>(sql, [tenantId, id]))[0];
  }

  list(tenantId: string, page: PageRequest, onlyByPortal = false): Promise<ReplayJobRow[]> {
    const parameters = new Parameters();
    const fits = `tenant_id = ${parameters.add(tenantId)}${onlyByPortal ? ' AND by_portal' : ''}`;
    const sql = `SELECT * FROM replay_jobs WHERE ${fits} ${onePage(page, parameters)}`;
    return this.database.query(sql, parameters.values);
  }

  /** Waits for the steps that are under way, so nothing is queued after it returns. */
  async cancel(id: string): Promise<void> {
    const sql = `UPDATE replay_jobs SET status = 'cancelled', finished_at = clock_timestamp() WHERE id = $1 AND status = 'running'`;
    await this.database.transaction(async (session) => {
      await session.query('DELETE FROM replay_cursors WHERE job_id = $1', [id]);
      await session.query(sql, [id]);
    });
  }

  async hasStepDueWithin(ms: number): Promise<boolean> {
    const sql = `SELECT FROM replay_cursors WHERE due_at < now() + $1 * interval '1 ms' LIMIT 1`;
    return (await this.database.query(sql, [ms])).length > 0;
  }

  /** Does the work in one transaction. Gives false if no step is due. */
  withDueStep(work: (step: ReplayStep) => Promise<void>): Promise<boolean> {
    return this.database.transaction(async (session) => {
      const step = await ReplayStep.claim(session, this.lastTenantId);
      if (!step) return false;
      this.lastTenantId = step.progress.tenant_id;
      await work(step);
      return true;
    });
  }

  expire(run: RetentionRun): Promise<void> {
    return run.deleteOld('replay_jobs', 'created_at < $2 AND finished_at < $2', 'created_at');
  }
}
