import type { MigrationInterface, QueryRunner } from 'typeorm';

/** The catalogue of event types, and a platform's own notes on a tenant. */
export class EventTypes1798848000110 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- The metadata, a schema and an example are JSON text, since parsing it would round big integers.
      ALTER TABLE tenants ADD metadata text NOT NULL DEFAULT '{}';
      CREATE TABLE event_types (
        id text COLLATE "C" PRIMARY KEY,
        description text NOT NULL,
        schema text,
        example text,
        created_at timestamptz NOT NULL
      )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE event_types; ALTER TABLE tenants DROP metadata');
  }
}
