import { Database, EventStore } from '@postern/database';
import { DAY } from '@postern/domain';
import { Settings } from '@postern/runtime';
import type { Postern } from './postern';

/** A tenant's deliveries and events as Postgres has them, with each payload in place of where it is kept. */
export async function storedHistory(postern: Postern, tenantId: string) {
  const deliveries = await postern.sql('SELECT * FROM deliveries WHERE tenant_id = $1 ORDER BY id', [tenantId]);
  const rows = await postern.sql(
    `SELECT id, status, routed_order, idempotency_key, conflict_of FROM new_events WHERE tenant_id = $1 ORDER BY id`,
    [tenantId],
  );
  const database = new Database(new Settings(postern.env));
  await database.onModuleInit();
  const ids = rows.map(({ id }) => id);
  const events = await new EventStore(database).findMany(tenantId, ids).finally(() => database.onApplicationShutdown());
  const byId = new Map(events.map((event) => [event.id, event]));
  return { deliveries, events: rows.map((row) => ({ ...row, ...byId.get(row.id) })) };
}

/** Makes a tenant's deliveries, events and keys this many days older, and moves them to the periods of those days. */
export async function ageHistory(postern: Postern, tenantId: string, days: number) {
  const [own, shift] = [`tenant_id = '${tenantId}'`, `interval '${days} days'`];
  const day = 'floor(extract(epoch FROM created_at) / 86400)::int';
  await postern.sql(`
    UPDATE retention SET horizon = '-infinity', keys_expired_before = '-infinity';
    UPDATE event_keys SET created_at = created_at - ${shift} WHERE id IN (SELECT id FROM event_rows WHERE ${own});
    UPDATE backlog SET delivery = delivery::jsonb || jsonb_strip_nulls(jsonb_build_object(
      'queued_at', (delivery->>'queued_at')::bigint - ${days * DAY},
      'routed_order', (delivery->>'routed_order')::bigint - ${days * DAY * 1000}
    )) WHERE ${own};
    CREATE TEMPORARY TABLE aged_deliveries ON COMMIT DROP AS SELECT * FROM delivery_rows WHERE ${own};
    CREATE TEMPORARY TABLE aged_events ON COMMIT DROP AS SELECT * FROM event_rows WHERE ${own};
    CREATE TEMPORARY TABLE aged_blocks ON COMMIT DROP AS SELECT * FROM payload_blocks WHERE id IN (SELECT block_id FROM aged_events);
    DELETE FROM delivery_rows WHERE ${own};
    DELETE FROM event_rows WHERE ${own};
    DELETE FROM payload_blocks WHERE id IN (SELECT id FROM aged_blocks);
    UPDATE aged_deliveries SET created_at = created_at - ${shift}, updated_at = updated_at - ${shift},
      event_day = event_day - ${days};
    UPDATE aged_events SET created_at = created_at - ${shift};
    DO $$ DECLARE day int; BEGIN
      FOR day IN SELECT ${day} FROM aged_deliveries UNION SELECT ${day} FROM aged_events LOOP
        EXECUTE format('
          INSERT INTO delivery_rows_%1$s SELECT * FROM aged_deliveries WHERE ${day} = %2$s;
          INSERT INTO event_rows_%1$s SELECT * FROM aged_events WHERE ${day} = %2$s;
          INSERT INTO payload_blocks_%1$s SELECT * FROM aged_blocks WHERE id IN (SELECT block_id FROM aged_events WHERE ${day} = %2$s)',
          open_period(day), day);
      END LOOP;
    END $$`);
}
