import type { Session } from '@postern/database';
import { type Delivery, heldRecord, type History, historyOf, type HoldReason } from '@postern/domain';

/** The backlog does not keep the reason, so it is read from how the webhook stands now. */
const PAGE = `
  SELECT webhook_id, position, delivery_id, delivery, held_at::float8,
    CASE WHEN approval IS NOT NULL THEN 'loop_guard' WHEN paused THEN 'paused'
      WHEN unhealthy_since IS NOT NULL THEN 'circuit_open' WHEN ordering_key IS NOT NULL THEN 'ordered'
      WHEN rate_limit IS NOT NULL THEN 'rate_limit' ELSE 'slow' END AS reason
  FROM (
    SELECT webhook_id, position, delivery_id, delivery, held_at, approval, ordering_key FROM backlog
    WHERE (webhook_id, position, delivery_id) > ($1, $2, $3) ORDER BY 1, 2, 3 LIMIT 2000
  ) AS page LEFT JOIN webhooks ON id = webhook_id ORDER BY 1, 2, 3`;

const KEEP_EVENTS = `
  INSERT INTO events
  SELECT tenant_id, coalesce(replay_of, event_id), event_type, occurred_at, item.ordering_key,
    to_timestamp(queued_at / 1000), body
  FROM json_to_recordset($1) AS page (webhook_id text, position bigint, delivery_id text), LATERAL (
    SELECT * FROM backlog
    WHERE (webhook_id, position, delivery_id) = (page.webhook_id, page.position, page.delivery_id) OFFSET 0
  ) AS held, json_to_record(delivery)
    AS item (event_id text, event_type text, occurred_at text, ordering_key text, queued_at float8, email_id text, replay_of text)
  WHERE email_id IS NULL
  ON CONFLICT DO NOTHING`;

interface Row {
  webhook_id: string;
  position: string;
  delivery_id: string;
  delivery: Delivery;
  held_at: number;
  reason: HoldReason;
}

export interface WaitingPage {
  histories: History[];
  /** Stores the payloads that the projection lacks. */
  keepEvents(): Promise<unknown>;
}

/** What the backlog knows of its deliveries, which may have waited for longer than the log is kept. */
export async function* waitingDeliveries(session: Session, signal: AbortSignal): AsyncGenerator<WaitingPage> {
  for (let after = ['', '-1', '']; ;) {
    signal.throwIfAborted();
    const rows = await session.query<Row>(PAGE, after);
    const last = rows.at(-1);
    if (!last) return;
    after = [last.webhook_id, last.position, last.delivery_id];
    const keys = JSON.stringify(rows, ['webhook_id', 'position', 'delivery_id']);
    yield { histories: rows.map(historyOfRow), keepEvents: () => session.query(KEEP_EVENTS, [keys]) };
  }
}

/** With the lowest precedence, so that anything which the log or the projection says counts for more. */
function historyOfRow({ delivery, reason, held_at }: Row): History {
  return {
    ...historyOf(heldRecord(delivery, reason, held_at)),
    precedence: 0,
    created_at: new Date(delivery.queued_at).toISOString(),
    attempt_count: delivery.attempt - 1,
  };
}
