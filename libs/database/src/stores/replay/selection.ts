import { MINUTE } from '@postern/domain';
import { isFinished, REPLAYS_OF_ROW } from '../deliveries/delivery-row';
import { eventWithId } from '../history/finders';

/** Payloads come on their own topic, so one can be projected a while after its delivery. */
export const PAYLOAD_LAG_MS = 10 * MINUTE;

/** The ids in one stored page of a selection, and so the most that one step queues. */
export const REPLAY_PAGE_SIZE = 1000;

export const microseconds = (time: string): string => `(extract(epoch FROM ${time}) * 1000000)::bigint`;

/** Where the event stood in the webhook's queue the first time. It is NULL until the event is projected. */
const FIRST_PLACE = `
  CASE WHEN email_id IS NULL AND webhook_id IN (SELECT id FROM webhooks WHERE tenant_id = $2 AND ordered) THEN (
    SELECT coalesce(routed_order, ${microseconds('events.created_at')})
    FROM ${eventWithId('$2', 'coalesce(row.replay_of, row.event_id)')} AS events
  ) ELSE ${microseconds('row.created_at')} END`;

/**
 * Stores the job $1 of tenant $2 with its selection, in one statement and so from one snapshot. Of a delivery and its
 * replays only the latest is kept, and only if none is on its way. Events that were stored with no `routed_order` can
 * share a place, and then go in the order in which they ended. It gives a row if a place is not known yet.
 */
export const storeSelection = (matching: string): string => `
  WITH selected AS (
    SELECT id, webhook_id, event_id, email_id, replay_of, status, created_at, updated_at FROM (${matching}) AS found
  ),
  placed AS (
    SELECT id, webhook_id, updated_at, ${FIRST_PLACE} AS place
    FROM (
      SELECT DISTINCT ON (coalesce(replay_of, event_id), webhook_id) * FROM selected
      ORDER BY coalesce(replay_of, event_id), webhook_id, created_at DESC
    ) AS row
    WHERE ${isFinished('status')} AND NOT EXISTS (SELECT FROM ${REPLAYS_OF_ROW} AND NOT ${isFinished('replay.status')})
  ),
  numbered AS (
    SELECT id, webhook_id, row_number() OVER (PARTITION BY webhook_id ORDER BY place, updated_at, id) - 1 AS position
    FROM placed
  ),
  pages AS (
    INSERT INTO replay_pages
    SELECT $1, webhook_id, position / ${REPLAY_PAGE_SIZE}, array_agg(id ORDER BY position) FROM numbered GROUP BY 2, 3
    RETURNING webhook_id, cardinality(delivery_ids) AS size
  ),
  cursors AS (INSERT INTO replay_cursors (job_id, webhook_id, total) SELECT $1, webhook_id, sum(size) FROM pages GROUP BY 2),
  job AS (
    INSERT INTO replay_jobs
    SELECT $1, $2, $3::timestamptz, $4, CASE WHEN kept > 0 THEN 'running' ELSE 'done' END, total, 0, total - kept,
      CASE WHEN kept = 0 THEN $3::timestamptz END
    FROM (SELECT count(*) FROM selected) AS found (total), (SELECT coalesce(sum(size), 0) FROM pages) AS paged (kept)
  )
  SELECT FROM placed WHERE place IS NULL AND updated_at > now() - interval '${PAYLOAD_LAG_MS} ms' LIMIT 1`;
