import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Destinations1798848000080 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE webhooks ADD destination jsonb, ADD poll_token_hash text');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE webhooks DROP destination, DROP poll_token_hash');
  }
}
