import type { MigrationInterface, QueryRunner } from 'typeorm';

const ID = 'text COLLATE "C"';

/** Rows of one second share an index entry, which makes an index about a tenth of the size. */
const SECOND = `date_bin('1 second', created_at, timestamptz '1970-01-01 00:00:00+00')`;

/** One number for the rows of a tenant that have the same value in the column, and the same status. */
const listOf = (column: string) =>
  `hashtextextended(status, hashtextextended(${column}, hashtextextended(tenant_id, 0)))`;

/** One number for the rows of a tenant that have the same status. */
const TENANT_LIST = 'hashtextextended(status, hashtextextended(tenant_id, 0))';

/**
 * Each period's tables inherit from these three. What outlives its period moves into the first two themselves. Unlike
 * with declared partitions, a period comes and goes with no lock on the others, and a unique index needs no time in it.
 * The columns are in the order that wastes no space.
 */
const TABLES = `
  CREATE TABLE delivery_rows (
    id uuid PRIMARY KEY,
    event_id uuid NOT NULL,
    created_at timestamptz NOT NULL,
    updated_at timestamptz NOT NULL,
    next_attempt_at timestamptz,
    -- Most deliveries succeed at once. That attempt is in duration_ms, status_code and answer, and any other in attempts.
    duration_ms int,
    status_code smallint,
    attempt_count smallint NOT NULL,
    rank smallint NOT NULL,
    -- It is a replay, or its event may be in another period.
    is_apart boolean NOT NULL,
    status text NOT NULL,
    tenant_id ${ID} NOT NULL,
    webhook_id ${ID} NOT NULL,
    event_type text NOT NULL,
    answer bytea,
    email_id ${ID},
    replay_of uuid,
    reason text,
    attempts jsonb,
    -- For a row that is apart, the day of its event. It is NULL if that was not stored when the row was written.
    event_day int
  );
  -- A list of every status merges six short scans. So three indexes serve each filter, however rare its rows are.
  CREATE INDEX delivery_rows_of_tenant ON delivery_rows (tenant_id, status, ${SECOND});
  -- Comparing is most of an insert's work, and a number compares several times as fast as three texts.
  CREATE INDEX delivery_rows_of_type ON delivery_rows (${listOf('event_type')}, ${SECOND});
  CREATE INDEX delivery_rows_of_webhook ON delivery_rows (${listOf('webhook_id')}, ${SECOND}, hashtext(event_type));
  -- An event that is delivered at once is in none of these five.
  CREATE INDEX delivery_rows_of_email ON delivery_rows (email_id) WHERE email_id IS NOT NULL;
  CREATE INDEX delivery_rows_apart ON delivery_rows (coalesce(replay_of, event_id)) WHERE is_apart;
  CREATE INDEX delivery_rows_apart_by_day ON delivery_rows (coalesce(event_day, 0), coalesce(replay_of, event_id), updated_at)
    WHERE is_apart AND email_id IS NULL;
  CREATE INDEX delivery_rows_replays ON delivery_rows (tenant_id) WHERE replay_of IS NOT NULL;
  CREATE INDEX delivery_rows_late ON delivery_rows (id) WHERE rank < 253 OR updated_at - created_at > interval '1 hour';

  CREATE TABLE event_rows (
    id uuid PRIMARY KEY,
    created_at timestamptz NOT NULL,
    routed_order bigint,
    -- The payload is either part of a block of the same period, or in body.
    block_id bigint,
    block_start int,
    size_bytes int NOT NULL,
    tenant_id ${ID} NOT NULL,
    type ${ID} NOT NULL,
    status ${ID} NOT NULL,
    -- NULL where it is the second of created_at.
    occurred_at text,
    ordering_key text,
    idempotency_key text,
    conflict_of uuid,
    is_sample boolean,
    body bytea
  );
  -- A list merges a short scan for each status.
  CREATE INDEX event_rows_of_tenant ON event_rows (${TENANT_LIST}, ${SECOND});
  CREATE INDEX event_rows_of_type ON event_rows (tenant_id, type, status, ${SECOND});
  CREATE INDEX event_rows_conflicts ON event_rows (conflict_of) WHERE conflict_of IS NOT NULL;

  -- One tenant's payloads end to end, compressed with Brotli.
  CREATE TABLE payload_blocks (id bigint PRIMARY KEY, data bytea NOT NULL);
  ALTER TABLE payload_blocks ALTER data SET STORAGE EXTERNAL;
  CREATE SEQUENCE payload_block_ids INCREMENT 65536;

  -- One table for all periods, so that claiming a key takes one look-up. A key without a fingerprint never conflicts.
  CREATE TABLE event_keys (id uuid PRIMARY KEY, nonce bigint NOT NULL, fingerprint bigint, created_at timestamptz NOT NULL);
  ALTER TABLE retention ADD keys_expired_before timestamptz NOT NULL DEFAULT '-infinity';`;

/** A period is one day, or as many as keep the number of tables near 30. Days are counted from 1970. */
const PERIODS = `
  CREATE TABLE periods (name text PRIMARY KEY, days int4range NOT NULL, is_closed boolean NOT NULL DEFAULT false);

  -- ANALYZE then reads 3,000 rows and not 30,000. It comes often while a table is young, and cost a tenth of all writing.
  CREATE FUNCTION sample_lightly(name regclass) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    statement text;
  BEGIN
    FOR statement IN
      SELECT format('ALTER TABLE %s ALTER %I SET STATISTICS 10', name, attname) FROM pg_attribute WHERE attrelid = name AND attnum > 0
      UNION ALL
      SELECT format('ALTER INDEX %s ALTER %s SET STATISTICS 10', indexrelid::regclass, place)
      FROM pg_index, unnest(indkey) WITH ORDINALITY AS part (number, place) WHERE indrelid = name AND number = 0
    LOOP
      EXECUTE statement;
    END LOOP;
  END $$;
  SELECT sample_lightly('event_keys');
  ALTER TABLE stats_changes ALTER tallies SET STATISTICS 0;
  ALTER TABLE stats ALTER measures SET STATISTICS 0, ALTER counts SET STATISTICS 0;

  -- The period that takes a day's rows, or NULL if that day has expired. It stays open until the transaction ends.
  CREATE FUNCTION open_period(day int) RETURNS text LANGUAGE plpgsql SET client_min_messages = warning AS $$
  DECLARE
    period text;
    parent text;
    span int;
    first_kept_day numeric;
  BEGIN
    SELECT name INTO period FROM periods WHERE days @> day AND NOT is_closed FOR SHARE;
    IF FOUND OR to_timestamp((day + 1) * 86400.0) <= (SELECT horizon FROM retention) THEN RETURN period; END IF;

    PERFORM pg_advisory_xact_lock(hashtext('postern.periods'));
    IF NOT EXISTS (SELECT FROM periods WHERE days @> day) THEN
      SELECT greatest(ceil(days / 31.0), 1), least(floor(extract(epoch FROM horizon) / 86400), day) INTO span, first_kept_day FROM retention;
      -- A new period takes no expired day, since that day's rows may be in the parent tables already.
      INSERT INTO periods SELECT to_char(date '1970-01-01' + first, 'YYYYMMDD'), int4range(first, last) FROM (
        SELECT greatest(day - day % span, first_kept_day, max(upper(days)) FILTER (WHERE upper(days) <= day))::int AS first,
          least(day - day % span + span, min(lower(days)) FILTER (WHERE lower(days) > day)) AS last
        FROM periods
      ) AS free RETURNING name INTO period;
      FOREACH parent IN ARRAY '{delivery_rows, event_rows, payload_blocks}'::text[] LOOP
        EXECUTE format('CREATE TABLE %I (LIKE %2$I INCLUDING ALL) INHERITS (%2$I)', parent || '_' || period, parent);
        PERFORM sample_lightly((parent || '_' || period)::regclass);
      END LOOP;
    END IF;
    RETURN (SELECT name FROM periods WHERE days @> day AND NOT is_closed FOR SHARE);
  END $$;`;

/** The tables of release 0.2.0 only change their names here. The projector moves their rows in the background. */
const OLD_TABLES = `
  DROP FUNCTION note_stats CASCADE;
  ALTER TABLE deliveries RENAME TO old_delivery_rows;
  ALTER TABLE events RENAME TO old_event_rows;
  ALTER TABLE answers RENAME TO old_answers;
  ALTER TABLE event_claims RENAME TO old_event_keys;

  -- The steps that are still to do, and the last row that each has dealt with.
  CREATE TABLE upgrade (place int PRIMARY KEY, step text NOT NULL, after text[] NOT NULL DEFAULT '{"",""}');
  INSERT INTO upgrade SELECT place, step
  FROM unnest('{log, keys, events, deliveries, answers, mail_index, mail_search, space}'::text[]) WITH ORDINALITY AS steps (step, place);`;

const text = (prefix: string, uuid: string) => `('${prefix}_' || encode(uuid_send(${uuid}), 'hex')) COLLATE "C"`;
const base64 = (bytes: string) => `translate(encode(${bytes}, 'base64'), E'\\n', '')`;

const FIRST_ATTEMPT = `
  jsonb_build_object('1.' || (extract(epoch FROM updated_at) * 1000)::bigint, jsonb_strip_nulls(jsonb_build_object(
    'number', 1,
    'started_at', to_char((updated_at - duration_ms * interval '1 ms') AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
    'duration_ms', duration_ms,
    'status_code', status_code,
    'answer', ${base64('answer')}
  )))`;

const OLD_ATTEMPTS = `
  SELECT coalesce(jsonb_object_agg(key, value - 'record_id' || jsonb_strip_nulls(jsonb_build_object('answer', (
    SELECT ${base64('body')} FROM old_answers
    WHERE (tenant_id, delivery_id, record_id) = (old.tenant_id, old.id, value->>'record_id')
  )))), '{}') FROM jsonb_each(old.attempts)`;

const PUBLIC_COLUMNS = `
  tenant_id, id, webhook_id, event_id, event_type, email_id, replay_of, status, reason, attempt_count, attempts,
  next_attempt_at, created_at, updated_at, key`;

/** Both kinds of row in one shape. `key` and `origin` are ids as the new indexes hold them. */
const VIEWS = `
  CREATE FUNCTION key_of(id text) RETURNS uuid LANGUAGE sql IMMUTABLE PARALLEL SAFE
  RETURN CASE WHEN length(id) = 36 AND ltrim(substr(id, 5), '0123456789abcdef') = '' THEN substr(id, 5)::uuid END;

  CREATE VIEW new_deliveries AS
  SELECT tenant_id, ${text('dlv', 'id')} AS id, webhook_id, ${text('evt', 'event_id')} AS event_id, event_type, email_id,
    ${text('evt', 'replay_of')} AS replay_of, status, reason, attempt_count::int,
    coalesce(attempts, '{}') || CASE WHEN duration_ms IS NULL THEN '{}' ELSE ${FIRST_ATTEMPT} END AS attempts,
    next_attempt_at, created_at, updated_at, rank::int, is_apart, id AS key, coalesce(replay_of, event_id) AS origin,
    ${SECOND} AS second, ${listOf('event_type')} AS type_list, ${listOf('webhook_id')} AS webhook_list,
    replay_of IS NOT NULL AS is_replay
  FROM delivery_rows;

  CREATE VIEW old_deliveries AS
  SELECT tenant_id, id, webhook_id, event_id, event_type, email_id, replay_of, status, reason, attempt_count,
    (${OLD_ATTEMPTS}) AS attempts, next_attempt_at, created_at, updated_at,
    CASE WHEN precedence = 0 THEN -1 ELSE precedence >> 44 END::int AS rank, replay_of IS NOT NULL AS is_apart,
    key_of(id) AS key, key_of(coalesce(replay_of, event_id)) AS origin, created_at AS second,
    NULL::bigint AS type_list, NULL::bigint AS webhook_list, replay_of IS NOT NULL AS is_replay
  FROM old_delivery_rows AS old;

  CREATE VIEW deliveries AS
  SELECT ${PUBLIC_COLUMNS} FROM new_deliveries UNION ALL SELECT ${PUBLIC_COLUMNS} FROM old_deliveries;

  CREATE VIEW new_events AS
  SELECT tenant_id, ${text('evt', 'id')} AS id, type, status,
    coalesce(occurred_at, to_char(created_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')) AS occurred_at, created_at,
    ordering_key, idempotency_key, ${text('evt', 'conflict_of')} AS conflict_of, is_sample, routed_order, size_bytes,
    block_id, block_start, body, id AS key, conflict_of AS conflict_key, ${SECOND} AS second,
    ${TENANT_LIST} AS tenant_list
  FROM event_rows;

  -- Release 0.2.0 kept an event only if it was routed.
  CREATE VIEW old_events AS
  SELECT tenant_id, id, type COLLATE "C", 'routed'::text COLLATE "C" AS status, occurred_at, created_at,
    ordering_key, NULL::text AS idempotency_key, NULL::text COLLATE "C" AS conflict_of, NULL::boolean AS is_sample,
    NULL::bigint AS routed_order, octet_length(body) AS size_bytes, NULL::bigint AS block_id, NULL::int AS block_start, body,
    key_of(id) AS key, NULL::uuid AS conflict_key, created_at AS second, NULL::bigint AS tenant_list
  FROM old_event_rows;`;

/** Narrow rows and compressed payloads, in tables that retention drops whole. */
export class CompactHistory1798848000200 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES + PERIODS + OLD_TABLES + VIEWS);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('History cannot be moved back to the tables of 0.2.0. Restore a backup instead.'));
  }
}
