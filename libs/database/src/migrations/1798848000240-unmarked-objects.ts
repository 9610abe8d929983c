import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The services record their first facts after the migrations, so a database that has one now was used by an earlier release. */
export class UnmarkedObjects1798848000240 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`INSERT INTO installation SELECT 'wrote_unmarked_objects', 'true' FROM installation LIMIT 1`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DELETE FROM installation WHERE name = 'wrote_unmarked_objects'`);
  }
}
