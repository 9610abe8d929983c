import { Store } from './store';

/** Each new session clears away more than one old one, so the table needs no other upkeep. */
const SAVE = `
  WITH expired AS (
    DELETE FROM portal_sessions WHERE id = ANY(ARRAY(
      SELECT id FROM portal_sessions WHERE expires_at < now() - interval '1 hour' AND id <> $2
      ORDER BY expires_at LIMIT 10 FOR UPDATE SKIP LOCKED
    ))
  )
  INSERT INTO portal_sessions (tenant_id, id, expires_at) VALUES ($1, $2, $3)
  ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at`;

const DELETE = `
  WITH gone AS (DELETE FROM portal_sessions WHERE tenant_id = $1 AND id = $2 RETURNING id) SELECT FROM gone`;

/** The portal sessions that have not been ended. A token works only while its session is here. */
export class PortalSessionStore extends Store {
  async save(tenantId: string, id: string, expiresAt: Date): Promise<void> {
    await this.database.query(SAVE, [tenantId, id, expiresAt]);
  }

  async has(id: string): Promise<boolean> {
    return (await this.database.query('SELECT FROM portal_sessions WHERE id = $1', [id])).length > 0;
  }

  /** Says whether the tenant had it. */
  async delete(tenantId: string, id: string): Promise<boolean> {
    return (await this.database.query(DELETE, [tenantId, id])).length > 0;
  }
}
