import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Access1798848000010 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE tenants ADD rate_quota float8;

      CREATE TABLE audit (
        id text COLLATE "C" PRIMARY KEY,
        tenant_id text COLLATE "C",
        created_at timestamptz NOT NULL,
        actor text NOT NULL,
        via text NOT NULL,
        action text NOT NULL,
        target_id text,
        fields text[] NOT NULL,
        outcome text NOT NULL
      );
      CREATE INDEX ON audit (tenant_id, created_at, id);
      CREATE INDEX ON audit (created_at, id) WHERE tenant_id IS NULL;

      -- The running processes that open secrets, and the encryption key that each was given.
      CREATE TABLE key_holders (id text PRIMARY KEY, key_id text NOT NULL, seen_at timestamptz NOT NULL);`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE key_holders, audit; ALTER TABLE tenants DROP rate_quota');
  }
}
