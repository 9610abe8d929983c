import type { Session } from '../database';
import { type DeliveryRow, isFinished, ROW } from './deliveries/delivery-row';
import type { EmailRow } from './emails/email-store';
import { allOf, DELIVERY_VIEWS, EVENT_VIEWS, eventWithId } from './history/finders';
import { microseconds, PAYLOAD_LAG_MS } from './replay/selection';
import { Store } from './store';

/** A page's payloads are in memory at once, and each may have 1 MiB. */
const PAGE_SIZE = 200;

/**
 * A restored database has no statistics. What names the lost Kafka's offsets or topics is dropped. The backlog is ordered by
 * Kafka offsets too, and the new ones start at 0, so its rows move below 0 and stay ahead of all that comes later.
 * A key whose event is not in the backup is freed, or publishing that event again would count as a repeat.
 */
const BEGIN = `
  ANALYZE;
  INSERT INTO installation VALUES ('recovery', 'begun') ON CONFLICT DO NOTHING;
  DELETE FROM installation WHERE name IN ('kafka_prefix', 'kafka_partitions');
  DELETE FROM settled_dead_letters;
  UPDATE backlog SET position = position - (SELECT greatest(max(position), 0) - least(min(position), 0) + 1 FROM backlog);
  DELETE FROM event_keys WHERE fingerprint IS NOT NULL AND NOT EXISTS (SELECT FROM event_rows WHERE id = event_keys.id)`;

const EVENTS = `${allOf(EVENT_VIEWS)} AS events`;

const NEWEST = `
  SELECT (SELECT max(created_at) FROM deliveries) AS delivery,
    greatest((SELECT max(created_at) FROM ${EVENTS}), (SELECT max(received_at) FROM emails)) AS input`;

const isRecent = (time: string) =>
  `${time} >= greatest($1::timestamptz - interval '${PAYLOAD_LAG_MS} ms', (SELECT horizon FROM retention))`;

const RECENT_EVENTS = `
  SELECT tenant_id, id FROM ${EVENTS} WHERE status = 'routed' AND is_sample IS NOT TRUE AND ${isRecent('created_at')}`;

const RECENT_EMAILS = `SELECT * FROM emails WHERE erasure IS NULL AND ${isRecent('received_at')}`;

/** A delivery that was made when its event was accepted goes in the router's order. */
const UNFINISHED = `
  SELECT ${ROW} FROM ${allOf(DELIVERY_VIEWS)} AS row
  WHERE NOT ${isFinished('status')} AND NOT EXISTS (SELECT FROM backlog WHERE delivery_id = row.id)
  ORDER BY tenant_id, coalesce(
    (SELECT routed_order FROM ${eventWithId('row.tenant_id', 'row.event_id')} AS event WHERE created_at = row.created_at),
    ${microseconds('created_at')}
  ), (SELECT routed_order FROM ${eventWithId('row.tenant_id', 'coalesce(row.replay_of, row.event_id)')} AS event)`;

/** The times of the newest delivery, and of the newest event or email. */
export type BackupTimes = Record<'delivery' | 'input', Date | null>;

/** Reads and prepares a restored database whose Kafka is lost. No service runs meanwhile, so it works across the tables. */
export class RecoveryStore extends Store {
  async isBegun(session: Session): Promise<boolean> {
    return (await session.query(`SELECT FROM installation WHERE name = 'recovery'`)).length > 0;
  }

  /** Its statements are sent together, which makes them one transaction. */
  async begin(session: Session): Promise<void> {
    await session.query(BEGIN);
  }

  async finish(session: Session): Promise<void> {
    await session.query(`DELETE FROM installation WHERE name = 'recovery'`);
  }

  async newest(session: Session): Promise<BackupTimes> {
    return ((await session.query(NEWEST)) as [BackupTimes])[0];
  }

  /** The routed events that are so new that the backup may lack a delivery of theirs. */
  recentEvents({ delivery }: BackupTimes, session: Session): AsyncGenerator<{ tenant_id: string; id: string }[]> {
    return pagesOf(RECENT_EVENTS, [delivery], session);
  }

  recentEmails({ delivery }: BackupTimes, session: Session): AsyncGenerator<EmailRow[]> {
    return pagesOf(RECENT_EMAILS, [delivery], session);
  }

  /** The deliveries that only Kafka held, oldest first. */
  unfinished(session: Session): AsyncGenerator<DeliveryRow[]> {
    return pagesOf(UNFINISHED, [], session);
  }
}

async function* pagesOf<Row>(sql: string, values: unknown[], session: Session): AsyncGenerator<Row[]> {
  await session.query(`DECLARE pages NO SCROLL CURSOR WITH HOLD FOR ${sql}`, values);
  for (let rows; (rows = await session.query<Row>(`FETCH ${PAGE_SIZE} FROM pages`)).length > 0;) yield rows;
  await session.query('CLOSE pages');
}
