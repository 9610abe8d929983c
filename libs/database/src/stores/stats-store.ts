import { cover, INTERVALS, type Stretch, type Tally } from '@postern/domain';
import type { Session } from '../database';
import type { RetentionRun } from './retention/retention-run';
import { Store } from './store';

const OF_TENANT = 'tenant_id = $1 AND ($4::text IS NULL OR webhook_id = $4)';

const SUMMED = `
  SELECT bucket, webhook_id, unnest(measures) AS measure, unnest(counts) AS count
  FROM json_to_recordset($2) AS part (span interval, since float8, until float8), LATERAL (
    SELECT date_bin($3::interval, at, 'epoch') AS bucket, * FROM stats
    WHERE ${OF_TENANT} AND span = part.span AND at >= to_timestamp(since) AND at < to_timestamp(until) OFFSET 0
  ) AS stats`;

/** What the projector has yet to sum. Summing it here would make the caller wait for every tenant's rows. */
const NOTED = `
  SELECT date_bin($3::interval, at, 'epoch'), webhook_id, measure, count FROM stats_changes, unnest(tallies)
  WHERE ${OF_TENANT} AND at >= $5 AND at < $6`;

/** Each row is either a bucket's or a webhook's. It is one snapshot, so a note that is being summed counts once. */
const TALLIES = `
  SELECT bucket, webhook_id, json_agg(json_build_array(measure, count)) AS tallies FROM (
    SELECT bucket, webhook_id, measure, sum(count::float8) AS count FROM (${SUMMED} UNION ALL ${NOTED}) AS entries
    GROUP BY GROUPING SETS ((bucket, measure), (webhook_id, measure))
  ) AS summed WHERE count <> 0 GROUP BY bucket, webhook_id`;

interface Row {
  bucket: Date | null;
  webhook_id: string | null;
  tallies: Tally[];
}

/** Counts by minute, hour and day. Each write of deliveries notes its effect in `stats_changes`, to be summed later. */
export class StatsStore extends Store {
  tallies(tenantId: string, stretch: Stretch, webhookId?: string): Promise<Row[]> {
    const parts = cover(stretch).map(({ interval, since, until }) => {
      return { span: `1 ${interval}`, since: since / 1000, until: until / 1000 };
    });
    const ends = [new Date(stretch.since), new Date(stretch.until)];
    return this.database.query(TALLIES, [tenantId, JSON.stringify(parts), `1 ${stretch.interval}`, webhookId, ...ends]);
  }

  async sumChanges(session: Session = this.database): Promise<void> {
    await session.query('SELECT sum_stats()');
  }

  async recount(session: Session): Promise<void> {
    await session.query('SELECT recount_stats()');
  }

  async expire(run: RetentionRun): Promise<void> {
    await this.sumChanges(run.session);
    for (const name of Object.keys(INTERVALS)) {
      await run.deleteOld('stats', `span = '1 ${name}' AND at <= $2::timestamptz - interval '1 ${name}'`, 'at');
    }
  }
}
