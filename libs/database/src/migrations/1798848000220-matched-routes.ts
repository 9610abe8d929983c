import type { MigrationInterface, QueryRunner } from 'typeorm';

export class MatchedRoutes1798848000220 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE emails ADD routes json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE emails DROP routes');
  }
}
