import { paced } from '@postern/runtime';
import type { Session } from '../../database';

export const BATCH = 1000;
export const FIRST_ID = '00000000-0000-0000-0000-000000000000';

export interface TenantHorizon {
  tenantId: string;
  isDeleted: boolean;
  /** What is older goes. For a deleted tenant, that is everything. */
  horizon: Date | 'infinity';
}

/** A position in an index. The time is text, since a Date would drop its microseconds. */
export interface IndexPosition {
  at: string;
  id: string;
}

/** One run of retention, on the connection that holds its lock. Each store deletes its own rows through it. */
export class RetentionRun {
  constructor(
    readonly session: Session,
    readonly horizon: Date,
    /** Postgres has all that was accepted and logged before this. */
    readonly startedAt: Date,
    /** The exceptions to that: tenants that the router is holding back. Their own rows wait for a later run. */
    readonly lateTenants: Set<string>,
    readonly signal: AbortSignal,
  ) {}

  /** The tenants that have rows in the table. It skips from one to the next through the index. */
  async tenantsIn(table: string): Promise<TenantHorizon[]> {
    const rows = await this.session.query<{ id: string; is_deleted: boolean }>(`
      WITH RECURSIVE found (tenant) AS (
        SELECT min(tenant_id) FROM ${table}
        UNION ALL SELECT (SELECT min(tenant_id) FROM ${table} WHERE tenant_id > tenant) FROM found WHERE tenant IS NOT NULL
      )
      SELECT tenant AS id, id IS NULL AS is_deleted FROM found LEFT JOIN tenants ON id = tenant WHERE tenant IS NOT NULL`);
    return rows
      .filter(({ id }) => !this.lateTenants.has(id))
      .map(({ id, is_deleted }) => ({
        tenantId: id,
        isDeleted: is_deleted,
        horizon: is_deleted ? 'infinity' : this.horizon,
      }));
  }

  /**
   * Goes through an index, a batch at a time. Each batch starts where the last ended, so neither rows that are kept nor
   * dead ones are read twice.
   */
  async inBatches(batch: (after: [at: string, id: string]) => Promise<IndexPosition[]>): Promise<void> {
    for (let last: IndexPosition | undefined = { at: '-infinity', id: '' }; last;) {
      const { at, id }: IndexPosition = last;
      last = (await this.paced(() => batch([at, id])))[BATCH - 1];
    }
  }

  /** Does one batch of work, unless the run was stopped. */
  async paced<T>(batch: () => Promise<T>): Promise<T> {
    this.signal.throwIfAborted();
    return paced(batch, this.signal);
  }

  /** Deletes all rows that a condition holds for. */
  deleteWhere(table: string, condition: string, order: string, parameters: unknown[]): Promise<void> {
    const sql = `
      DELETE FROM ${table} WHERE ctid = ANY(ARRAY(SELECT ctid FROM ${table} WHERE ${condition} ORDER BY ${order} LIMIT ${BATCH}))
      RETURNING '' AS at, '' AS id`;
    return this.inBatches(() => this.session.query(sql, parameters));
  }

  /** Deletes each tenant's rows for which the condition holds, where `$2` is the tenant's horizon. */
  async deleteOld(table: string, condition: string, order: string): Promise<void> {
    for (const { tenantId, horizon } of await this.tenantsIn(table)) {
      await this.deleteWhere(table, `tenant_id = $1 AND ${condition}`, order, [tenantId, horizon]);
    }
  }
}
