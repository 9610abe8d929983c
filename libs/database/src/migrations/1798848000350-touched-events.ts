import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The events that a replay or a backfill has just read, which retention must keep. `created_at` is the event's. */
export class TouchedEvents1798848000350 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE touched_events (id uuid PRIMARY KEY, created_at timestamptz NOT NULL, touched_at timestamptz NOT NULL)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE touched_events');
  }
}
