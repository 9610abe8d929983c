import type { MigrationInterface, QueryRunner } from 'typeorm';

const OWNED = `
  id text COLLATE "C" PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
  created_at timestamptz NOT NULL`;

export class Configuration1798848000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE installation (name text PRIMARY KEY, value text NOT NULL);

      CREATE TABLE tenants (id text COLLATE "C" PRIMARY KEY, name text NOT NULL, created_at timestamptz NOT NULL);
      CREATE INDEX ON tenants (created_at, id);

      CREATE TABLE api_keys (${OWNED}, name text NOT NULL, hash text NOT NULL UNIQUE, hint text NOT NULL, scopes text[] NOT NULL);

      CREATE TABLE domains (${OWNED}, name text NOT NULL, verified boolean NOT NULL, token text NOT NULL, UNIQUE (tenant_id, name));
      CREATE UNIQUE INDEX domains_one_owner ON domains (name) WHERE verified;

      CREATE TABLE webhooks (
        ${OWNED},
        name text,
        url text NOT NULL,
        url_by_operator boolean NOT NULL,
        event_types text[] NOT NULL,
        profile text NOT NULL,
        retry_schedule jsonb,
        timeout_seconds float8 NOT NULL,
        max_concurrency int NOT NULL,
        rate_limit float8,
        ordered boolean NOT NULL,
        circuit_breaker boolean NOT NULL,
        loop_guard jsonb,
        credentials bytea NOT NULL,
        paused boolean NOT NULL,
        resumed_at timestamptz,
        unhealthy_since timestamptz,
        updated_at timestamptz NOT NULL
      );

      CREATE TABLE routes (${OWNED}, name text NOT NULL, priority int NOT NULL, match json NOT NULL, actions json NOT NULL);

      -- The last change to each row of configuration. Writers take turns, so versions become visible in order.
      CREATE SEQUENCE config_version;
      CREATE TABLE config_changes (kind text, id text COLLATE "C", version bigint NOT NULL UNIQUE, PRIMARY KEY (kind, id));

      CREATE FUNCTION lock_config() RETURNS void LANGUAGE sql AS $$ SELECT pg_advisory_xact_lock(hashtext('postern.config')) $$;

      CREATE FUNCTION before_config_change() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        PERFORM lock_config();
        RETURN NULL;
      END $$;

      CREATE FUNCTION after_config_change() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        INSERT INTO config_changes VALUES (TG_TABLE_NAME, coalesce(NEW.id, OLD.id), nextval('config_version'))
          ON CONFLICT (kind, id) DO UPDATE SET version = excluded.version;
        NOTIFY postern_config;
        RETURN NULL;
      END $$;`);

    for (const table of ['tenants', 'api_keys', 'domains', 'webhooks', 'routes']) {
      if (table !== 'tenants') await runner.query(`CREATE INDEX ON ${table} (tenant_id, created_at, id)`);
      await runner.query(`
        CREATE TRIGGER before_change BEFORE INSERT OR UPDATE OR DELETE ON ${table}
          FOR EACH STATEMENT EXECUTE FUNCTION before_config_change();
        CREATE TRIGGER after_change AFTER INSERT OR UPDATE OR DELETE ON ${table}
          FOR EACH ROW EXECUTE FUNCTION after_config_change();`);
    }
    await runner.query(`INSERT INTO tenants VALUES ('default', 'Default', date_trunc('milliseconds', now()))`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP TABLE config_changes, routes, webhooks, domains, api_keys, tenants, installation;
      DROP FUNCTION after_config_change, before_config_change, lock_config;
      DROP SEQUENCE config_version;`);
  }
}
