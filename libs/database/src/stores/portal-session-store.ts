import { Parameters } from '../rows';
import { onePage, type PageRequest } from './paging';
import { Store } from './store';

interface SessionRow {
  id: string;
  read_only: boolean;
  created_at: Date;
  expires_at: Date;
}

/** Each new session clears away more than one old one, so the table needs no other upkeep. */
const SAVE = `
  WITH expired AS (
    DELETE FROM portal_sessions WHERE id = ANY(ARRAY(
      SELECT id FROM portal_sessions WHERE expires_at < now() - interval '1 hour' AND id <> $2
      ORDER BY expires_at LIMIT 10 FOR UPDATE SKIP LOCKED
    ))
  )
  INSERT INTO portal_sessions (tenant_id, id, read_only, created_at, expires_at, made_by, maker_epoch)
  VALUES ($1, $2, $3, $4, $5, $6, $7)
  ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, maker_epoch = excluded.maker_epoch`;

const STILL_WORKS = `expires_at > now() AND (session.made_by IS NULL OR EXISTS (
  SELECT FROM api_keys WHERE api_keys.id = session.made_by AND session_epoch = maker_epoch
))`;

const DELETE = `
  WITH gone AS (DELETE FROM portal_sessions WHERE tenant_id = $1 AND id = $2 RETURNING id) SELECT FROM gone`;

/** The portal sessions that have not been ended. A token works only while its session is here. */
export class PortalSessionStore extends Store {
  async save(tenantId: string, session: SessionRow, maker?: { id: string; epoch: number }): Promise<void> {
    const { id, read_only, created_at, expires_at } = session;
    await this.database.query(SAVE, [tenantId, id, read_only, created_at, expires_at, maker?.id, maker?.epoch]);
  }

  /** Leaves out those that have expired, or have ended with the key that made them. */
  list(tenantId: string, page: PageRequest): Promise<SessionRow[]> {
    const parameters = new Parameters();
    const sql = `
      SELECT id, read_only, created_at, expires_at FROM portal_sessions AS session
      WHERE tenant_id = ${parameters.add(tenantId)} AND ${STILL_WORKS} ${onePage(page, parameters)}`;
    return this.database.query(sql, parameters.values);
  }

  async has(id: string): Promise<boolean> {
    return (await this.database.query('SELECT FROM portal_sessions WHERE id = $1', [id])).length > 0;
  }

  /** Says whether the tenant had it. */
  async delete(tenantId: string, id: string): Promise<boolean> {
    return (await this.database.query(DELETE, [tenantId, id])).length > 0;
  }
}
