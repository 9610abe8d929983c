import type { MigrationInterface, QueryRunner } from 'typeorm';

/** With Postgres's own method, compressing large bodies takes most of the time of holding them. */
export class BacklogCompression1798848000321 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DO $$ BEGIN
        ALTER TABLE backlog ALTER body SET COMPRESSION lz4;
      EXCEPTION WHEN feature_not_supported THEN NULL;
      END $$`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE backlog ALTER body SET COMPRESSION default');
  }
}
