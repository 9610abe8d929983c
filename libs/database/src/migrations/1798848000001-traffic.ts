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
        PRIMARY KEY (tenant_id, id)
      );
      CREATE INDEX ON emails (tenant_id, received_at, id);

      CREATE TABLE event_claims (
        tenant_id ${ID},
        event_id ${ID},
        nonce text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now(),
        PRIMARY KEY (tenant_id, event_id)
      );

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
      CREATE INDEX ON deliveries (tenant_id, created_at, id);
      CREATE INDEX ON deliveries (webhook_id, created_at, id);
      CREATE INDEX ON deliveries (email_id) WHERE email_id IS NOT NULL;
      CREATE INDEX ON deliveries (tenant_id, status, created_at, id) WHERE status <> 'delivered';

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
    await runner.query('DROP TABLE answers, events, deliveries, backlog, partition_epochs, event_claims, emails');
  }
}
