import { DAY, type Event, HOUR } from '@postern/domain';
import type { Session } from '../../database';
import { eventWithId } from '../history/finders';
import { BATCH, FIRST_ID, type RetentionRun } from '../retention/retention-run';

// Retention keeps an event for its deliveries, but it sees a new delivery only once that is projected. So whoever sends a
// stored event again touches it first, and retention keeps the events that were touched.

/** A younger event cannot expire before its new delivery is in Kafka, since no retention period is shorter than a day. */
const SAFE_AGE_MS = DAY - HOUR;

const TOUCH = `
  INSERT INTO touched_events
  SELECT key, created_at, now() FROM unnest($2::text[]) AS wanted, LATERAL ${eventWithId('$1', 'wanted')} AS found ORDER BY key
  ON CONFLICT (id) DO UPDATE SET touched_at = now()
  RETURNING 'evt_' || encode(uuid_send(id), 'hex') AS id`;

const EXPIRE = `
  WITH gone AS (
    DELETE FROM touched_events WHERE touched_at < $1
      AND id = ANY(ARRAY(SELECT id FROM touched_events WHERE touched_at < $1 AND id > $2 ORDER BY id LIMIT ${BATCH}))
    RETURNING id
  ) SELECT '' AS at, id FROM gone ORDER BY id`;

/** Waits for the touches that are under way. Later ones wait for the transaction, and then miss the events that it deleted. */
export const BLOCK_TOUCHES = 'LOCK touched_events IN SHARE MODE';

export const isTouched = (eventKey: string): string =>
  `EXISTS (SELECT FROM touched_events WHERE id = ${eventKey} OFFSET 0)`;

/** Gives those of one tenant's events that retention will keep. The others have expired since they were read. */
export async function touchEvents<E extends Event>(tenantId: string, events: E[], session: Session): Promise<E[]> {
  const oldIds = events.flatMap(({ id, accepted_at }) => (Date.now() - accepted_at > SAFE_AGE_MS ? id : []));
  if (oldIds.length === 0) return events;
  const gone = new Set(oldIds);
  for (const { id } of await session.query<{ id: string }>(TOUCH, [tenantId, [...gone]])) gone.delete(id);
  return events.filter(({ id }) => !gone.has(id));
}

/** An hour after a touch, its delivery has long been in Kafka, and so a run has waited for the delivery's row. */
export function expireTouches(run: RetentionRun): Promise<void> {
  const before = new Date(run.startedAt.getTime() - HOUR);
  return run.inBatches(([, id]) => run.session.query(EXPIRE, [before, id || FIRST_ID]));
}
