import type { MigrationInterface, QueryRunner } from 'typeorm';

const ID = 'text COLLATE "C"';

const measured = (table: string, sign: number) =>
  `SELECT tenant_id, webhook_id, at, measure, ${sign} AS count FROM ${table}, measures_of(status, created_at, attempts)`;

const note = (changes: string) => `
  INSERT INTO stats_changes
  SELECT array_agg(summed::tally) FROM (
    SELECT tenant_id, webhook_id, date_bin('1 minute', at, 'epoch'), measure, sum(count)
    FROM (${changes}) AS changes GROUP BY 1, 2, 3, 4 HAVING sum(count) <> 0
  ) AS summed HAVING count(*) > 0`;

const addToStats = (tallies: string) => `
  INSERT INTO stats AS old
  SELECT tenant_id, span, at, webhook_id, array_agg(measure), array_agg(count) FROM (
    SELECT tenant_id, span, date_bin(span, at, 'epoch') AS at, webhook_id, measure, sum(count) AS count
    FROM (
      SELECT tenant_id, webhook_id, date_bin('1 minute', at, 'epoch') AS at, measure, sum(count)::bigint AS count
      FROM (${tallies}) AS tallies GROUP BY 1, 2, 3, 4
    ) AS minutes, unnest('{1 minute, 1 hour, 1 day}'::interval[]) AS span
    GROUP BY 1, 2, 3, 4, 5
  ) AS summed WHERE count <> 0 GROUP BY 1, 2, 3, 4
  ON CONFLICT (tenant_id, span, at, webhook_id) DO UPDATE SET (measures, counts) = (
    SELECT array_agg(measure), array_agg(count) FROM (
      SELECT measure, sum(count) AS count
      FROM unnest(old.measures || excluded.measures, old.counts || excluded.counts) AS entry (measure, count) GROUP BY 1
    ) AS summed
  )`;

/**
 * Stats follow the rows of `deliveries`, not the log's records, so a record that changes no row counts nothing. Each
 * statement on that table notes its net effect in one row. The notes are summed into `stats` later, many at once.
 */
export class Stats1798848000002 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE stats (
        tenant_id ${ID},
        span interval,
        at timestamptz,
        webhook_id ${ID},
        measures int2[] NOT NULL,
        counts bigint[] NOT NULL,
        PRIMARY KEY (tenant_id, span, at, webhook_id)
      ) WITH (fillfactor = 80);

      CREATE TYPE tally AS (tenant_id ${ID}, webhook_id ${ID}, at timestamptz, measure int2, count bigint);
      CREATE TABLE stats_changes (tallies tally[] NOT NULL);
      -- A note lives for seconds, so compressing it is not worth the time.
      ALTER TABLE stats_changes ALTER tallies SET STORAGE EXTERNAL;

      -- An attempt that a crash repeated counts once, as the delivery's page shows it.
      CREATE FUNCTION measures_of(status text, created_at timestamptz, attempts jsonb)
      RETURNS TABLE (at timestamptz, measure int2) LANGUAGE sql STABLE AS $$
        SELECT created_at, (CASE status WHEN 'delivered' THEN -1 WHEN 'failed' THEN -2 ELSE -3 END)::int2
        UNION ALL
        SELECT (value->>'started_at')::timestamptz,
          (2 * round(12 * ln(1 + greatest((value->'duration_ms')::float8, 0))) + (value ? 'error')::int)::int2
        FROM jsonb_each(attempts) AS attempt
        WHERE attempts - key = '{}' OR 0 = (
          SELECT count(*) FROM jsonb_each(attempts) AS twin
          WHERE twin.value->'number' = attempt.value->'number'
            AND (NOT twin.value ? 'error', twin.value->>'started_at' COLLATE "C", twin.key)
              > (NOT attempt.value ? 'error', attempt.value->>'started_at', attempt.key)
        )
      $$;

      CREATE FUNCTION note_stats() RETURNS trigger LANGUAGE plpgsql SET jit = off AS $$
      BEGIN
        IF TG_OP = 'INSERT' THEN ${note(measured('new_rows', 1))};
        ELSE ${note(`${measured('new_rows', 1)} UNION ALL ${measured('old_rows', -1)}`)};
        END IF;
        RETURN NULL;
      END $$;
      CREATE TRIGGER note_inserts AFTER INSERT ON deliveries REFERENCING NEW TABLE AS new_rows
        FOR EACH STATEMENT EXECUTE FUNCTION note_stats();
      CREATE TRIGGER note_updates AFTER UPDATE ON deliveries REFERENCING NEW TABLE AS new_rows OLD TABLE AS old_rows
        FOR EACH STATEMENT EXECUTE FUNCTION note_stats();

      -- Callers take turns, but none waits for a recount.
      CREATE FUNCTION sum_stats() RETURNS void LANGUAGE plpgsql SET jit = off AS $$
      BEGIN
        IF NOT pg_try_advisory_xact_lock_shared(hashtext('postern.recount')) THEN RETURN; END IF;
        PERFORM pg_advisory_xact_lock(hashtext('postern.stats'));
        WITH notes AS (DELETE FROM stats_changes RETURNING tallies)
        ${addToStats('SELECT tally.* FROM notes, unnest(tallies) AS tally')};
      END $$;

      -- The notes that it drops and the rows that it counts come from one snapshot, so the projector need not stop.
      CREATE FUNCTION recount_stats() RETURNS void LANGUAGE plpgsql AS $$
      BEGIN
        PERFORM pg_advisory_xact_lock(hashtext('postern.recount'));
        DELETE FROM stats;
        WITH notes AS (DELETE FROM stats_changes) ${addToStats(measured('deliveries', 1))};
      END $$;`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION recount_stats, sum_stats, note_stats, measures_of CASCADE;
      DROP TABLE stats_changes, stats;
      DROP TYPE tally;`);
  }
}
