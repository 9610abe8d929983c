import type { MigrationInterface, QueryRunner } from 'typeorm';

const ID = 'text COLLATE "C"';

/** The tables that grow with traffic. They have no foreign keys, which would cost a look-up for each row. */
export class Traffic1798848000001 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE emails (
        tenant_id ${ID},
        id ${ID},
        nonce text NOT NULL,
        received_at timestamptz NOT NULL,
        email json NOT NULL,
        arc text NOT NULL,
        matches json NOT NULL,
        reports json NOT NULL,
        search_from text NOT NULL,
        search_to text NOT NULL,
        search_subject text NOT NULL,
        search_message_id text NOT NULL,
        touched_at timestamptz NOT NULL,
        erasure text CHECK (erasure IN ('begun', 'done')),
        PRIMARY KEY (tenant_id, id)
      );
      CREATE INDEX ON emails (tenant_id, received_at, id);
      CREATE INDEX ON emails (nonce);
      CREATE INDEX ON emails (tenant_id) WHERE erasure = 'begun';

      -- Each run of three bytes, mixed with the tenant. Unlike pg_trgm, it needs no extension and no locale.
      CREATE FUNCTION trigrams(tenant_id text, content text) RETURNS int[] LANGUAGE plpgsql IMMUTABLE STRICT AS $$
      DECLARE
        bytes bytea := convert_to(content, 'UTF8');
        salt int := hashtext(tenant_id COLLATE "C");
      BEGIN
        RETURN ARRAY(
          SELECT salt # (get_byte(bytes, i) * 65536 + get_byte(bytes, i + 1) * 256 + get_byte(bytes, i + 2))
          FROM generate_series(0, length(bytes) - 3) AS i
        );
      END $$;
      CREATE INDEX emails_search ON emails
        USING gin (trigrams(tenant_id, search_from || ' ' || search_to || ' ' || search_subject || ' ' || search_message_id));
      -- Its statistics would mislead the planner, which takes the trigrams of a word to be unrelated.
      ALTER INDEX emails_search ALTER COLUMN 1 SET STATISTICS 0;

      CREATE TABLE event_claims (
        tenant_id ${ID},
        event_id ${ID},
        nonce text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (tenant_id, event_id)
      );
      CREATE INDEX ON event_claims (tenant_id, created_at, event_id);

      CREATE TABLE partition_epochs (partition int PRIMARY KEY, epoch int NOT NULL);

      CREATE TABLE backlog (
        webhook_id ${ID},
        position bigint,
        delivery_id ${ID},
        tenant_id ${ID} NOT NULL,
        ordering_key ${ID},
        correspondent text,
        approval text CHECK (approval IN ('awaited', 'released', 'cancelled')),
        held_at bigint NOT NULL,
        -- When it may go. NULL while it is behind another of its key, or awaits approval.
        ready_at bigint,
        delivery json NOT NULL,
        body bytea NOT NULL,
        PRIMARY KEY (webhook_id, position, delivery_id)
      ) WITH (autovacuum_vacuum_scale_factor = 0.05);
      CREATE INDEX ON backlog (webhook_id, ready_at, position) WHERE ready_at IS NOT NULL;
      CREATE INDEX ON backlog (webhook_id, ordering_key, (ready_at IS NULL), position) WHERE ordering_key IS NOT NULL;
      CREATE INDEX ON backlog (webhook_id, approval, position) WHERE approval IS NOT NULL;
      CREATE INDEX ON backlog ((delivery->>'email_id')) WHERE delivery->>'email_id' IS NOT NULL;

      CREATE TABLE deliveries (
        tenant_id ${ID},
        id ${ID},
        webhook_id ${ID} NOT NULL,
        event_id ${ID} NOT NULL,
        event_type text NOT NULL,
        email_id ${ID},
        replay_of ${ID},
        status text NOT NULL,
        reason text,
        attempt_count int NOT NULL,
        attempts jsonb NOT NULL,
        precedence bigint NOT NULL,
        next_attempt_at timestamptz,
        created_at timestamptz NOT NULL,
        updated_at timestamptz NOT NULL,
        PRIMARY KEY (tenant_id, id)
      );
      -- A list of every status merges six short scans. So two indexes serve each filter, however rare its rows are.
      CREATE INDEX ON deliveries (tenant_id, status, created_at, id);
      CREATE INDEX ON deliveries (tenant_id, webhook_id, status, created_at, id);
      CREATE INDEX ON deliveries (email_id) WHERE email_id IS NOT NULL;
      CREATE INDEX ON deliveries (replay_of) WHERE replay_of IS NOT NULL;

      CREATE TABLE events (
        tenant_id ${ID},
        id ${ID},
        type text NOT NULL,
        occurred_at text NOT NULL,
        ordering_key text,
        created_at timestamptz NOT NULL,
        body bytea NOT NULL,
        PRIMARY KEY (tenant_id, id)
      );

      CREATE TABLE answers (
        tenant_id ${ID},
        delivery_id ${ID},
        record_id ${ID},
        created_at timestamptz NOT NULL,
        body bytea NOT NULL,
        PRIMARY KEY (tenant_id, delivery_id, record_id)
      );`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE answers, events, deliveries, backlog, partition_epochs, event_claims, emails;
      DROP FUNCTION trigrams;`);
  }
}
