import type { MigrationInterface, QueryRunner } from 'typeorm';

const ID = 'text COLLATE "C"';

/** The state of work that goes on in the background and outlives a process. */
export class Jobs1798848000003 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE replay_jobs (
        id ${ID} PRIMARY KEY,
        tenant_id ${ID} NOT NULL,
        created_at timestamptz NOT NULL,
        filter json NOT NULL,
        status text NOT NULL,
        total int NOT NULL,
        queued int NOT NULL,
        skipped int NOT NULL,
        finished_at timestamptz
      );
      CREATE INDEX ON replay_jobs (tenant_id, created_at, id);

      -- How far a job has come with one webhook.
      CREATE TABLE replay_cursors (
        job_id ${ID} REFERENCES replay_jobs ON DELETE CASCADE,
        webhook_id ${ID},
        total int NOT NULL,
        position int NOT NULL DEFAULT 0,
        -- The last step: its size, its time, and the ids of the last deliveries that it queued.
        step_size int NOT NULL DEFAULT 0,
        stepped_at timestamptz NOT NULL DEFAULT now(),
        tail text[] NOT NULL DEFAULT '{}',
        due_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (job_id, webhook_id)
      );
      CREATE INDEX ON replay_cursors (due_at);

      -- What a job selected, oldest first, many ids to a row.
      CREATE TABLE replay_pages (
        job_id ${ID},
        webhook_id ${ID},
        page int,
        delivery_ids text[] NOT NULL,
        PRIMARY KEY (job_id, webhook_id, page),
        FOREIGN KEY (job_id, webhook_id) REFERENCES replay_cursors ON DELETE CASCADE
      );
      ALTER TABLE replay_pages ALTER delivery_ids SET STORAGE EXTERNAL;

      -- One row. No finished delivery older than the horizon is kept, or brought back.
      CREATE TABLE retention (due_at timestamptz NOT NULL, days int NOT NULL, horizon timestamptz NOT NULL, last_object text NOT NULL);
      INSERT INTO retention VALUES (now(), 0, '-infinity', '');

      -- One row.
      CREATE TABLE rebuild (status text NOT NULL, read bigint NOT NULL, total bigint NOT NULL);
      INSERT INTO rebuild VALUES ('idle', 0, 0);

      -- Kafka deletes only from the start of a partition. These were re-driven or discarded out of turn.
      CREATE TABLE settled_dead_letters (partition int, "offset" bigint, PRIMARY KEY (partition, "offset"));

      -- Webhooks and emails that are gone, whose waiting deliveries the projector looks for.
      CREATE TABLE deletions (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        tenant_id ${ID} NOT NULL,
        webhook_id ${ID},
        email_id ${ID},
        deleted_at timestamptz NOT NULL DEFAULT now(),
        due_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX ON deletions (due_at);

      CREATE FUNCTION note_deletion() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        INSERT INTO deletions (tenant_id, webhook_id) VALUES (OLD.tenant_id, OLD.id);
        RETURN NULL;
      END $$;
      CREATE TRIGGER note_deletion AFTER DELETE ON webhooks FOR EACH ROW EXECUTE FUNCTION note_deletion();`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION note_deletion CASCADE;
      DROP TABLE deletions, settled_dead_letters, rebuild, retention, replay_pages, replay_cursors, replay_jobs;`);
  }
}
