import type { MigrationInterface, QueryRunner } from 'typeorm';

export class PortalSessions1798848000210 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE portal_sessions (
        id text PRIMARY KEY,
        tenant_id text NOT NULL,
        -- The key that made it, and that key's session_epoch then. Both are null for the operator's key.
        made_by text,
        maker_epoch integer,
        read_only boolean NOT NULL,
        created_at timestamptz NOT NULL,
        expires_at timestamptz NOT NULL
      );
      CREATE INDEX ON portal_sessions (tenant_id, created_at, id);
      CREATE INDEX ON portal_sessions (expires_at)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE portal_sessions');
  }
}
