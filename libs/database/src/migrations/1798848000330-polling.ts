import type { MigrationInterface, QueryRunner } from 'typeorm';

/**
 * A row lives for a fraction of a second. Its message is not compressed, no update changes an indexed column, and each
 * page has room for its rows' later versions, which are small.
 */
const TABLE = `
  CREATE TABLE poll_messages (
    -- Its place among its owner's messages.
    position bigint NOT NULL,
    -- Until it is polled, the end of the offer. Then the end of the poller's time, or the time of its acknowledgement.
    ends_at timestamptz NOT NULL,
    polled_at timestamptz,
    -- The state of the webhook that it was signed for.
    webhook_updated_at timestamptz NOT NULL,
    acknowledged boolean NOT NULL DEFAULT false,
    webhook_id text COLLATE "C",
    delivery_id text COLLATE "C",
    -- Who waits for the outcome. It is new each time that a dispatcher takes over a partition.
    owner text NOT NULL,
    -- The email that it delivers, or that its lifecycle event was derived from.
    email_id text COLLATE "C",
    -- The JSON that a poller gets. NULL once it is polled or withdrawn.
    message bytea,
    PRIMARY KEY (webhook_id, delivery_id)
  ) WITH (fillfactor = 85, toast_tuple_target = 8160, autovacuum_vacuum_scale_factor = 0.05, vacuum_truncate = false);
  ALTER TABLE poll_messages ALTER message SET STORAGE EXTERNAL`;

/**
 * Nearly all of the table is deleted rows, so its statistics mislead the planner, and only a plain index scan learns to
 * skip those rows. A function can insist on that scan, and keeps its plans.
 */
const BY_INDEX = `
  LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
  SET plan_cache_mode = force_generic_plan`;

/**
 * Serves each poll in turn. The lock, and `polled_at` after it, give each message to one poller. An offer that has just
 * ended can still be taken, so that there is no gap until its dispatcher renews it. Once the answers have `max_bytes`
 * together, a large one is put off, which its NULL `messages` says.
 */
const TAKE = `
  CREATE FUNCTION take_poll_messages(webhook_ids text[], limits int[], max_bytes int, small_bytes int)
  RETURNS TABLE (poll int, count int, messages text) ${BY_INDEX} AS $$
  DECLARE
    webhook record;
    chosen tid[];
    bytes bigint;
    all_bytes bigint := 0;
  BEGIN
    FOR n IN 1 .. cardinality(webhook_ids) LOOP
      SELECT date_trunc('milliseconds', updated_at) AS updated_at, timeout_seconds, tenant_id INTO webhook
      FROM webhooks WHERE id = webhook_ids[n] AND NOT paused;
      CONTINUE WHEN NOT FOUND;

      SELECT array_agg(ctid), sum(size) INTO chosen, bytes FROM (
        SELECT ctid, size, sum(size) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) - size AS bytes_before FROM (
          SELECT ctid, position, octet_length(message) AS size FROM poll_messages AS offer
          WHERE webhook_id = webhook_ids[n] AND message IS NOT NULL AND ends_at > now() - interval '2 s'
            -- These find an offer that was on its way while a change or an erasure withdrew the others.
            AND webhook_updated_at = webhook.updated_at
            AND (email_id IS NULL OR (
              SELECT erasure FROM emails WHERE tenant_id = webhook.tenant_id AND id = offer.email_id
            ) IS NULL)
          ORDER BY position LIMIT limits[n] FOR UPDATE SKIP LOCKED
        ) AS free
      ) AS sized WHERE bytes_before < max_bytes;
      CONTINUE WHEN chosen IS NULL;

      poll := n - 1;
      count := cardinality(chosen);
      messages := NULL;
      IF bytes <= small_bytes OR all_bytes < max_bytes THEN
        all_bytes := all_bytes + bytes;
        SELECT convert_from(string_agg(message, ',' ORDER BY position), 'UTF8') INTO messages
        FROM poll_messages WHERE ctid = ANY(chosen);
        UPDATE poll_messages SET polled_at = now(), ends_at = now() + webhook.timeout_seconds * interval '1 s', message = NULL
        WHERE ctid = ANY(chosen);
      END IF;
      RETURN NEXT;
    END LOOP;
  END $$`;

/** Each element of `id_lists` has the ids of one webhook, with commas between them. */
const ACKNOWLEDGE = `
  CREATE FUNCTION acknowledge_poll_messages(webhook_ids text[], id_lists text[])
  RETURNS TABLE (webhook text, delivery_ids text) ${BY_INDEX} AS $$
  BEGIN
    FOR n IN 1 .. cardinality(webhook_ids) LOOP
      WITH done AS (
        UPDATE poll_messages SET acknowledged = true, ends_at = now()
        WHERE webhook_id = webhook_ids[n] AND delivery_id = ANY(string_to_array(id_lists[n], ','))
          AND polled_at IS NOT NULL AND NOT acknowledged AND ends_at > now()
        RETURNING delivery_id
      )
      SELECT webhook_ids[n], string_agg(delivery_id, ',') INTO webhook, delivery_ids FROM done;
      CONTINUE WHEN delivery_ids IS NULL;
      PERFORM pg_notify('postern_poll_outcomes', webhook_ids[n]);
      RETURN NEXT;
    END LOOP;
  END $$`;

/** Removes the rows that were acknowledged, have timed out, were not polled, or were signed for an earlier state. */
const COLLECT = `
  CREATE FUNCTION collect_poll_messages(webhook_ids text[], owners text[])
  RETURNS TABLE (webhook text, delivery_ids text, is_acknowledged boolean, held_ms float8) ${BY_INDEX} AS $$
  BEGIN
    RETURN QUERY WITH ended AS (
      DELETE FROM poll_messages WHERE ctid = ANY(ARRAY(
        SELECT own.ctid FROM unnest(webhook_ids, owners) AS given (id, owner), LATERAL (
          SELECT ctid FROM poll_messages WHERE webhook_id = given.id AND owner = given.owner AND (
            ends_at <= now() OR polled_at IS NULL AND webhook_updated_at <> (
              SELECT date_trunc('milliseconds', updated_at) FROM webhooks WHERE id = given.id
            )
          ) FOR UPDATE SKIP LOCKED
        ) AS own
      )) RETURNING webhook_id, delivery_id, position, acknowledged,
        CASE WHEN polled_at IS NOT NULL THEN ends_at - polled_at END AS held
    )
    SELECT webhook_id, string_agg(delivery_id, ',' ORDER BY position), acknowledged, date_part('epoch', held) * 1000
    FROM ended GROUP BY webhook_id, acknowledged, held;
  END $$`;

/** A pause, a new secret, a cancellation or a deletion must reach the messages that are signed and not yet polled. */
const WITHDRAW = `
  CREATE FUNCTION withdraw_poll_messages() RETURNS trigger ${BY_INDEX} AS $$
  BEGIN
    UPDATE poll_messages SET ends_at = '-infinity', message = NULL WHERE webhook_id = OLD.id AND polled_at IS NULL;
    RETURN NULL;
  END $$;
  CREATE TRIGGER withdraw_poll_messages
    AFTER DELETE OR UPDATE OF updated_at, paused, backlog_review_requested_at ON webhooks
    FOR EACH ROW WHEN (OLD.poll_token_hash IS NOT NULL) EXECUTE FUNCTION withdraw_poll_messages()`;

export class Polling1798848000330 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const sql of [TABLE, TAKE, ACKNOWLEDGE, COLLECT, WITHDRAW]) await runner.query(sql);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`
      DROP FUNCTION take_poll_messages, acknowledge_poll_messages, collect_poll_messages, withdraw_poll_messages CASCADE;
      DROP TABLE poll_messages`);
  }
}
