import type { Status } from '@postern/domain';
import type { Parameters } from '../../rows';
import { replaysOfAll } from '../history/finders';
import { OLD_DELIVERIES } from '../upgrade/old-tables';
import { type DeliveryFilter, matching } from './filter';

export interface CountRow {
  webhook_id: string;
  replay_status: Status | null;
  count: number;
}

/** Looking for one delivery's replays in every period costs as much as reading this many replays. */
const REPLAYS_PER_LOOK_UP = 10;

const COLUMNS = 'key, webhook_id, origin, created_at, status';

/**
 * SQL that counts at most `limit` deliveries, by their webhook and the status of their latest replay. It reads all of the
 * tenant's replays if those are few, and otherwise looks up those of each delivery. The join is full only because Postgres
 * never makes that a nested loop, however few rows it expects.
 */
export function counting(tenantId: string, filter: DeliveryFilter, limit: number, parameters: Parameters): string {
  const tenant = `${parameters.add(tenantId)}::text`;
  const few = `(SELECT count(*) * ${REPLAYS_PER_LOOK_UP} FROM counted)`;
  return `
    WITH counted AS (
      SELECT ${COLUMNS} FROM (${matching(tenantId, filter, parameters)}) AS found LIMIT ${parameters.add(limit)}
    ),
    of_tenant AS (SELECT ${COLUMNS} FROM new_deliveries WHERE is_replay AND tenant_id = ${tenant} LIMIT ${few} + 1),
    choice AS (
      SELECT count(*) <= ${few} AND NOT EXISTS (SELECT FROM ${OLD_DELIVERIES.view} WHERE tenant_id = ${tenant}) AS is_all
      FROM of_tenant
    ),
    replay AS (
      SELECT * FROM of_tenant WHERE (SELECT is_all FROM choice)
      UNION ALL SELECT ${COLUMNS} FROM ${replaysOfAll('counted')} AS found WHERE NOT (SELECT is_all FROM choice)
    )
    SELECT webhook_id, replay_status, count(*)::int FROM (
      SELECT DISTINCT ON (row.key) row.key, row.webhook_id, replay.status AS replay_status
      FROM counted AS row FULL JOIN replay ON (replay.origin, replay.webhook_id) = (row.origin, row.webhook_id)
        AND replay.created_at >= row.created_at AND replay.key <> row.key
      ORDER BY row.key, replay.created_at DESC, replay.key DESC OFFSET 0
    ) AS latest WHERE key IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2`;
}
