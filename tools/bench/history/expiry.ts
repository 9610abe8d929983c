import { Database, DeliveryStore, UpgradeStore } from '@postern/database';
import { type Change, deliveryId, randomEventId, SECOND } from '@postern/domain';
import { Settings, sleep } from '@postern/runtime';
import { expectCount } from '../growth/subject';
import { figure, tableHead, tableRow } from '../report';
import type { Rig } from '../rig';
import { type Day, dayNumberOf, HELD_DAY, type History, LARGE_DAY } from './fill';

const [POLL_MS, WRITE_PAUSE_MS, BEFORE_MS] = [10, 20, 3 * SECOND];

/** Tables are gone for others a moment before their files are, and that moment counts. */
const STATE = `
  SELECT CASE
    WHEN EXISTS (SELECT FROM periods WHERE days @> $1::int AND NOT is_closed) THEN 'open'
    WHEN EXISTS (SELECT FROM periods WHERE days @> $1::int) OR EXISTS (
      SELECT FROM pg_stat_activity WHERE state = 'active' AND query = 'COMMIT'
    ) THEN 'closed'
    WHEN due_at < now() + interval '30 minutes' THEN 'dropped' ELSE 'done'
  END AS state FROM retention`;

/** A new delivery is written to its day's table alone. A replay is first looked for in every table. */
function changeFor(tenant_id: string, isReplay: boolean): Change {
  const [at, webhook_id] = [Date.now(), 'benchmark'];
  const event_id = randomEventId(at);
  const own = isReplay ? { replay_of: randomEventId(at) } : { has_fixed_time: true as const };
  const ids = { tenant_id, webhook_id, event_id, delivery_id: deliveryId(event_id, webhook_id) };
  return { type: 'delivery.succeeded', at, event_type: 'type.0', attempt: 1, duration_ms: 20, ...ids, ...own };
}

/** Writes deliveries as the projector does while the work lasts. Gives the slowest write of a new one, and of a replay. */
async function slowestWrites(database: Database, tenantId: string, work: Promise<unknown>): Promise<number[]> {
  const store = new DeliveryStore(database, new UpgradeStore(database));
  const stopping = new AbortController();
  const slowest = [false, true].map(async (isReplay) => {
    let most = 0;
    do {
      const start = performance.now();
      await store.fold([changeFor(tenantId, isReplay)]);
      most = Math.max(most, performance.now() - start);
    } while (await sleep(WRITE_PAUSE_MS, stopping.signal));
    return most;
  });
  await work.finally(() => stopping.abort());
  return Promise.all(slowest);
}

/** Has the projector expire the day. Gives the time until its tables were gone, and until its keys were too. */
async function expire(database: Database, day: Day): Promise<number[]> {
  await database.query('UPDATE retention SET days = $1, due_at = now()', [day.age - 2]);
  let [lastOpen, dropped] = [performance.now(), Infinity];
  for (;;) {
    const asked = performance.now();
    const [{ state }] = (await database.query(STATE, [dayNumberOf(day)])) as [{ state: string }];
    if (state === 'open') lastOpen = asked;
    else if (state !== 'closed') dropped = Math.min(dropped, performance.now());
    if (state === 'done') return [dropped - lastOpen, performance.now() - lastOpen];
    await sleep(POLL_MS);
  }
}

/** Prints how long retention takes to drop a day, and what that does to the writes of a tenant that has held deliveries. */
export async function reportExpiry(rig: Rig, { tenantIds: [, tenantId = ''], scale }: History): Promise<void> {
  const database = new Database(new Settings(rig.env));
  await database.onModuleInit();
  const count = async (rows: string) => (await database.query(`SELECT FROM ${rows}`)).length;
  try {
    console.log(tableHead('Expiry', 'Dropped, ms', 'With its keys', 'Slowest write of a new delivery', 'Of a replay'));
    await slowestWrites(database, tenantId, sleep(SECOND));
    console.log(tableRow('Nothing', '', '', ...(await slowestWrites(database, tenantId, sleep(BEFORE_MS)))));
    for (const day of [LARGE_DAY, HELD_DAY]) {
      const expiry = expire(database, day);
      const writes = await slowestWrites(database, tenantId, expiry);
      const kept = await count('ONLY event_rows');
      const name = `A day of ${figure(day.events * scale)} events, of which ${figure(kept)} must stay`;
      console.log(tableRow(name, ...(await expiry), ...writes));
      if (day.heldEvery) expectCount('Events that stayed', kept, Math.ceil((day.events * scale - 1) / day.heldEvery));
    }
  } finally {
    await database.onApplicationShutdown();
  }
}
