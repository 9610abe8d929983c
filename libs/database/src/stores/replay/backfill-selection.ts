import { STATUSES } from '@postern/domain';
import { deliveriesWith } from '../history/finders';
import { microseconds, REPLAY_PAGE_SIZE } from './selection';

export interface BackfillRange {
  webhook_id: string;
  since: Date;
  until?: Date;
}

/** What a webhook may want, before each event's own content is looked at. */
export interface BackfillScope {
  types: string[];
  hasMail: boolean;
  isOrdered: boolean;
}

export const INSERT_BACKFILL = `
  WITH job AS (
    INSERT INTO replay_jobs (id, tenant_id, created_at, filter, by_portal, kind, status, total, queued, skipped)
    VALUES ($1, $2, $3, $4, $5, 'backfill', 'running', 0, 0, 0) ON CONFLICT DO NOTHING RETURNING id, filter
  )
  INSERT INTO replay_cursors (job_id, webhook_id, total) SELECT id, filter->>'webhook_id', 0 FROM job`;

/** How long ago the webhook's earlier backfills had all ended, and job $1 had started. NULL while one of them runs. */
export const SINCE_ITS_TURN = `
  SELECT CASE WHEN bool_or(earlier.status = 'running') THEN NULL
    ELSE extract(epoch FROM now() - greatest(max(earlier.finished_at), max(stepped_at)))::float8 * 1000 END AS ms
  FROM replay_jobs AS job JOIN replay_cursors ON job_id = job.id LEFT JOIN replay_jobs AS earlier
    ON earlier.tenant_id = job.tenant_id AND (earlier.created_at, earlier.id) < (job.created_at, job.id)
      AND earlier.kind = 'backfill' AND earlier.filter->>'webhook_id' = webhook_id
  WHERE job.id = $1`;

const ofJob = (value: string) => `(SELECT ${value} FROM replay_jobs WHERE id = $1)`;
/** An event or an email can outlive the retention period, and by then its delivery to this webhook may have expired. */
const SINCE = ofJob(`greatest((filter->>'since')::timestamptz, (SELECT horizon FROM retention))`);
/** What is accepted after the job's start is the router's work. */
const UNTIL = ofJob(`least((filter->>'until')::timestamptz, created_at + interval '1 ms')`);

/** A backfill waits for the upgrade, so there are no old rows. */
const [SENT] = deliveriesWith('$3', 'wanted', { webhook_id: '$2' });

/**
 * Stores the selection of the backfill $1 for webhook $2 of tenant $3. A delivery joins its event or email as a row with no
 * place, which takes that one out. Grouping does so in one pass, where a join's plan would depend on statistics.
 */
export const STORE_BACKFILL_SELECTION = `
  WITH found (id, place, routed_order) AS (
    SELECT id, coalesce(CASE WHEN $6 THEN routed_order END, ${microseconds('created_at')}), routed_order FROM new_events
    WHERE tenant_id = $3 AND type = ANY($4) AND status IN ('routed', 'unrouted') AND is_sample IS NOT TRUE
      AND second > ${SINCE} - interval '1 second' AND second < ${UNTIL} AND created_at >= ${SINCE} AND created_at < ${UNTIL}
    UNION ALL
    SELECT id, ${microseconds('received_at')}, NULL FROM emails
    WHERE $5 AND tenant_id = $3 AND received_at >= ${SINCE} AND received_at < ${UNTIL} AND erasure IS NULL AND blocked IS NOT TRUE
    UNION ALL
    SELECT origin, NULL, NULL FROM unnest('{${STATUSES.join()}}'::text[]) AS wanted, LATERAL (
      SELECT coalesce(email_id, replay_of, event_id) AS origin FROM ${SENT} AND second > ${SINCE} - interval '1 second' OFFSET 0
    ) AS sent
  ),
  numbered AS (
    SELECT id, row_number() OVER (ORDER BY min(place), min(routed_order), id) - 1 AS position FROM found
    GROUP BY id HAVING count(place) = count(*)
  ),
  pages AS (
    INSERT INTO replay_pages
    SELECT $1, $2, position / ${REPLAY_PAGE_SIZE}, array_agg(id ORDER BY position) FROM numbered GROUP BY 3
    RETURNING cardinality(delivery_ids) AS size
  ),
  job AS (UPDATE replay_jobs SET total = (SELECT coalesce(sum(size), 0) FROM pages) WHERE id = $1 RETURNING total),
  cursor AS (UPDATE replay_cursors SET total = (SELECT total FROM job) WHERE job_id = $1)
  SELECT total FROM job`;
