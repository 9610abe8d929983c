import { Health, Settings } from '@postern/runtime';
import { ObjectStore } from '@postern/storage';
import { createHmac } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as Postgres } from 'pg';
import { DataSource } from 'typeorm';
import { Client, EMAILS } from './system/client';
import { storedHistory } from './system/history';
import { usePostern } from './system/postern';
import type { Received, Receiver } from './system/receiver';
import { until } from './system/until';

// What a running Postern stored, and what its API answered then. Never make this file anew: if a test here fails,
// installations could not read their own data. A new format gets a file beside it.
const { facts, records, rows, objects, answers } = JSON.parse(
  readFileSync(join(__dirname, 'stored-formats/v1.json'), 'utf8'),
);

const SPELLED = 'spelledbefore1';
const LAST_RELEASED_MIGRATION = 1798848000010;

const postern = usePostern({
  apps: [],
  env: {
    POSTERN_ENCRYPTION_KEY: facts.encryption_key,
    POSTERN_RETENTION_DAYS: '3650',
  },
});
const tenant = new Client(postern, {
  authorization: `Bearer ${facts.api_key}`,
});
let receiver: Receiver;
/** Keeps the upgrade from starting, and then from getting past one row. */
let brake: Postgres;

const OLD_SPELLINGS = ['a@xn--bcher-kva.test', 'سفارش\u200cهاي ٤١'];

/** More than two pages of the upgrade. Every third delivery failed first, and every other has an answer. */
const BUSY = { id: 'busy', size: 4500 };
const FILL_BUSY = `
  INSERT INTO tenants VALUES ('busy', 'Busy', now());
  CREATE TEMPORARY TABLE made ON COMMIT DROP AS
  SELECT n, 'evt_' || md5(n::text) AS event_id, 'dlv_' || left(md5(n::text), 12) || left(md5(-n || ''), 20) AS id, at,
    (extract(epoch FROM at) * 1000)::bigint AS ms, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') AS iso,
    CASE WHEN n % 3 = 0 THEN 2 ELSE 1 END AS count
  FROM generate_series(1, ${BUSY.size}) AS n, date_trunc('milliseconds', now() - n * interval '2 minutes') AS at;
  INSERT INTO events SELECT 'busy', event_id, 'order.paid', left(iso, 19) || 'Z', nullif(n % 5, 0), at,
    convert_to('{"n":' || n || ',"é":"' || repeat(md5(n::text), n % 9) || '"}', 'UTF8') FROM made;
  INSERT INTO event_claims SELECT 'busy', event_id, 'evt_' || md5(id), at FROM made;
  INSERT INTO answers SELECT 'busy', id, id || '.' || count || '.200', at, '\\x6f006b' FROM made WHERE n % 2 = 0;
  INSERT INTO deliveries
  SELECT 'busy', id, 'webhook', event_id, 'order.paid', NULL, NULL, 'delivered', NULL, count, (
    SELECT jsonb_object_agg(number || '.' || ms + 9 * number, jsonb_strip_nulls(jsonb_build_object(
      'number', number, 'record_id', id || '.' || number || '.' || code, 'started_at', iso, 'duration_ms', 9 * number,
      'status_code', code, 'error', CASE WHEN code = 500 THEN 'status: it failed' END
    ))) FROM generate_series(1, count) AS number, LATERAL (SELECT CASE WHEN number = count THEN 200 ELSE 500 END AS code) AS answer
  ), (255::bigint << 44) + ms + 9 * count, NULL, at, at + count * interval '9 ms' FROM made`;

async function historyOfBusy() {
  const events = await postern.sql(
    `SELECT id FROM old_events WHERE tenant_id = 'busy' UNION SELECT id FROM new_events WHERE tenant_id = 'busy'`,
  );
  const client = new Client(postern, { ...postern.operator.headers, 'x-tenant-id': BUSY.id });
  const listed = await client.get('/v1/events?event_type=order.paid&limit=250');
  expect(listed.data).toHaveLength(250);
  const since = new Date(Date.now() - 9 * 86_400_000).toISOString().slice(0, 10);
  return {
    deliveries: (await storedHistory(postern, BUSY.id)).deliveries,
    events: events.length,
    listed: [...listed.data, ...(await client.get(`/v1/events?cursor=${listed.next_cursor}`)).data],
    page: (await client.get('/v1/deliveries?limit=250')).data,
    totals: (await client.get(`/v1/stats?since=${since}T00:00:00Z&interval=day`)).totals,
  };
}

const upgraded = () => until(async () => (await postern.sql('SELECT FROM upgrade')).length === 0);

/** Makes the tables as release 0.2.0 left them, so that the later migrations run on the stored rows. */
async function migrateToRelease() {
  const folder = join(__dirname, '../libs/database/src/migrations');
  const files = readdirSync(folder).filter((file) => parseInt(file) <= LAST_RELEASED_MIGRATION);
  expect(files).toHaveLength(5);
  const migrations = files.flatMap((file) => Object.values<() => void>(jest.requireActual(join(folder, file))));
  const source = await new DataSource({
    type: 'postgres',
    url: postern.env.POSTERN_DATABASE_URL,
    migrations,
  }).initialize();
  await source.runMigrations().finally(() => source.destroy());
}

beforeAll(async () => {
  await migrateToRelease();
  receiver = await postern.receiver();
  for (const [table, stored] of Object.entries<object[]>(rows)) {
    const columns = Object.keys(stored[0])
      .map((name) => `"${name}"`)
      .join();
    const given = table === 'webhooks' ? stored.map((row) => ({ ...row, url: receiver.url })) : stored;
    await postern.sql(
      `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(NULL::${table}, $1)`,
      [JSON.stringify(given)],
    );
  }
  // A copy of the stored email, with search text as 0.2.0 folded it.
  const spelled = {
    id: SPELLED,
    received_at: '2026-01-01T00:00:00Z',
    search_from: OLD_SPELLINGS[0],
    search_subject: OLD_SPELLINGS[1],
  };
  await postern.sql('INSERT INTO emails SELECT * FROM json_populate_record(NULL::emails, $1)', [
    JSON.stringify({ ...rows.emails[0], ...spelled, nonce: SPELLED }),
  ]);
  await postern.sql(FILL_BUSY);
  // Some hosted servers round every float8 to 15 digits.
  await postern.sql('ALTER ROLE CURRENT_USER SET extra_float_digits = 0');
  brake = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await brake.connect();
  await brake.query(`SELECT pg_advisory_lock(hashtext('postern.upgrade'))`);
  await (await postern.add('standalone')).start();
  const store = new ObjectStore(new Settings(postern.env), new Health());
  for (const [key, text] of Object.entries<string>(objects)) await store.put(key, Buffer.from(text));
  store.onApplicationShutdown();
});

async function expectStoredAnswers() {
  for (const [path, answer] of Object.entries<object>(answers)) expect(await tenant.get(path)).toMatchObject(answer);
}

async function produce(topic: string) {
  const stored = records.filter((record: { topic: string }) => record.topic === topic);
  expect(stored).not.toEqual([]);
  await postern.produce(topic, stored);
}

function expectSigned({ headers, text }: Received) {
  const [, time, signature] = /^t=(\d+),v1=(\w+)$/.exec(String(headers['x-mlnd-signature'])) ?? [];
  expect(signature).toBe(createHmac('sha256', facts.secret).update(`${time}.${text}`).digest('hex'));
}

test('stored rows and objects give the answers that they gave, before the upgrade has moved any', async () => {
  await expectStoredAnswers();
  expect(await postern.sql('SELECT FROM delivery_rows')).toEqual([]);
  const raw = await tenant.fetch('GET', `${EMAILS}/${facts.email}/raw`);
  expect(await raw.text()).toBe(Object.entries(objects).find(([key]) => key.endsWith('.eml'))?.[1]);
});

test('stored mail is found by other spellings, before the upgrade has reached it', async () => {
  for (const query of ['subject=سفارش های 41', 'from=bücher.test'])
    expect((await tenant.get(`${EMAILS}?${query}`)).data).toHaveLength(1);
  // The upgrade must find the text as it was.
  await postern.sql('UPDATE emails SET search_from = $2, search_subject = $3 WHERE id = $1', [
    SPELLED,
    ...OLD_SPELLINGS,
  ]);
});

test('the upgrade goes on after a kill, with every row, payload and figure as it was, while new events are delivered', async () => {
  const before = await historyOfBusy();
  expect(before).toMatchObject({ events: BUSY.size, totals: { delivered: BUSY.size, attempts: (BUSY.size * 4) / 3 } });
  const payloads = await postern.sql(`
    SELECT id, type, occurred_at, ordering_key, created_at, body FROM old_event_rows WHERE tenant_id = 'busy' ORDER BY id`);
  const fresh = await postern.tenant();
  await fresh.webhook();
  const first = await fresh.publish({}, { idempotency_key: 'k' });
  await fresh.deliveries('status=delivered');
  expect(await fresh.publish({}, { idempotency_key: 'k' })).toBe(first);

  await brake.query(`
    BEGIN;
    SELECT FROM old_delivery_rows WHERE id = '${before.deliveries.at(-1).id}' FOR UPDATE;
    SELECT pg_advisory_unlock_all()`);
  await until(async () => (await postern.sql(`SELECT FROM delivery_rows WHERE tenant_id = 'busy'`)).length > 3000);
  expect(await historyOfBusy()).toEqual(before);
  await postern.process().stop('SIGKILL');
  await brake.end();
  await postern.process().start();
  await upgraded();

  expect(await historyOfBusy()).toEqual(before);
  const { events } = await storedHistory(postern, BUSY.id);
  expect(
    events.map(({ id, type, occurred_at, ordering_key = null, accepted_at, body }) => [
      id,
      type,
      occurred_at,
      ordering_key,
      accepted_at,
      body.toString(),
    ]),
  ).toEqual(
    payloads.map(({ id, type, occurred_at, ordering_key, created_at, body }) => [
      id,
      type,
      occurred_at,
      ordering_key,
      +created_at,
      body.toString(),
    ]),
  );
  expect(await postern.sql(`SELECT FROM event_keys JOIN event_rows USING (id) WHERE tenant_id = 'busy'`)).toHaveLength(
    BUSY.size,
  );
  expect(
    await postern.sql(`SELECT relname FROM pg_class WHERE relname ^@ 'old_' AND pg_relation_size(oid) > 0`),
  ).toEqual([]);
  expect(
    await postern.sql(`SELECT FROM pg_index WHERE indexrelid = 'emails_message_id'::regclass AND indisvalid`),
  ).toHaveLength(1);
  await expectStoredAnswers();
}, 180_000);

test('an expired day stays without a period when the days after it get one, so its events and deliveries stay together', async () => {
  const session = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await session.connect();
  try {
    const periodOf = async (day) => (await session.query('SELECT open_period($1) AS name', [day])).rows[0].name;
    await session.query(`BEGIN; UPDATE retention SET days = 365, horizon = '1970-01-07 12:00+00'`);
    expect([await periodOf(4), await periodOf(7), await periodOf(4)]).toEqual([null, '19700107', null]);
  } finally {
    await session.end();
  }
});

test('stored mail is found by other spellings', async () => {
  for (const query of ['subject=سفارش های 41', 'from=bücher.test'])
    expect((await tenant.get(`${EMAILS}?${query}`)).data).toHaveLength(1);
});

test('stored events are listed, and are found by their key', async () => {
  const { data } = await tenant.get('/v1/events?status=routed');
  expect(data.map(({ event_id }) => event_id).sort()).toEqual(rows.events.map(({ id }) => id).sort());
  expect((await tenant.get('/v1/events?idempotency_key=order-1')).data).toMatchObject([{ event_id: facts.keyed }]);
});

test('stored log records that were not projected yet fold into the same history', async () => {
  await postern.process().stop();
  await postern.sql(`TRUNCATE delivery_rows, event_rows, payload_blocks; INSERT INTO upgrade VALUES (1, 'log')`);
  await produce('postern.delivery-events');
  await produce('postern.delivery-details');
  await postern.process().start();
  await until(() => expectStoredAnswers().then(() => true));
});

test('a stored backlog goes out in order, signed with the stored secret, and a stored key still drops its repeat', async () => {
  await tenant.post('/v1/events', {
    event_type: 'order.paid',
    data: {},
    idempotency_key: 'order-1',
  });
  await tenant.post(`/v1/webhooks/${facts.webhook_id}/resume`);
  await postern.settled();
  const requests = await receiver.received(2);
  expect(requests.map(({ json }) => json.event_id)).toEqual(facts.held);
  requests.forEach(expectSigned);
});

test('a stored retry is made as the attempt that it was', async () => {
  receiver.requests.length = 0;
  await produce('postern.retry.1s');
  const [{ headers, json }] = await receiver.received();
  expect([headers['x-mlnd-attempt'], json.event_id, json.data]).toEqual(['2', facts.retried, { step: 'retried' }]);
});

test.each(['postern.accepted', 'postern.deliveries'])('stored records of %s are delivered', async (topic) => {
  receiver.requests.length = 0;
  await produce(topic);
  const arrival = (fits: (json: Received['json']) => boolean) =>
    until(() => receiver.requests.find(({ json }) => fits(json)));
  for (const id of [facts.retried, facts.keyed, ...facts.held]) await arrival(({ event_id }) => event_id === id);
  const { json } = await arrival(({ data }) => data.email?.id === facts.email);
  expect(await (await fetch(json.data.email.attachments[0].download_url)).text()).toBe('%PDF stored');
  await postern.settled();
  expect((await postern.operator.get('/v1/dead-letters')).data).toEqual([]);
});

test('stored mail that waits in the topic for mail is delivered', async () => {
  receiver.requests.length = 0;
  // Release 0.2.0 wrote mail to this topic in the format that the stored record has.
  const mail = records.filter(({ topic, value }) => topic === 'postern.accepted' && value.includes(facts.email));
  await postern.produce('postern.accepted-mail', mail);
  const [{ json }] = await receiver.received();
  expect(json.data.email).toMatchObject({ id: facts.email, headers: { subject: 'Stored' } });
});
