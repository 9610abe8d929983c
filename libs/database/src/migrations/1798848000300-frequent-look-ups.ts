import type { MigrationInterface, QueryRunner } from 'typeorm';

/** A function keeps its plan. This makes it one that uses the index, even if the table was nearly empty at the time. */
const BY_INDEX = `
  LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off`;

/** Two look-ups that come with every batch of events. */
export class FrequentLookUps1798848000300 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE FUNCTION find_event_keys(ids uuid[]) RETURNS SETOF event_keys ${BY_INDEX}
      AS $$ BEGIN RETURN QUERY SELECT * FROM event_keys WHERE id = ANY(ids); END $$;

      CREATE FUNCTION config_changes_since(known bigint) RETURNS SETOF config_changes ${BY_INDEX}
      AS $$ BEGIN RETURN QUERY SELECT * FROM config_changes WHERE version > known; END $$;`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP FUNCTION find_event_keys, config_changes_since');
  }
}
