import type { MigrationInterface, QueryRunner } from 'typeorm';

export class IdempotentCallTenants1798848000320 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- The tenant whose limit the call counts for, if any.
      ALTER TABLE idempotent_calls ADD tenant_id text;
      CREATE INDEX ON idempotent_calls (tenant_id) WHERE tenant_id IS NOT NULL`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE idempotent_calls DROP tenant_id');
  }
}
