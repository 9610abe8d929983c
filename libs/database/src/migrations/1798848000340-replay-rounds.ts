import type { MigrationInterface, QueryRunner } from 'typeorm';

/** What a job queues before it waits for the endpoint is now a round of several small steps. */
export class ReplayRounds1798848000340 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE replay_cursors RENAME step_size TO round_size;
      ALTER TABLE replay_cursors ADD round_left int NOT NULL DEFAULT 0`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'ALTER TABLE replay_cursors DROP round_left; ALTER TABLE replay_cursors RENAME round_size TO step_size',
    );
  }
}
