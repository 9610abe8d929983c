import {
  CreateMultipartUploadCommand,
  ListMultipartUploadsCommand,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import { Database, HistoryExpiryStore, RetentionRun, type Session } from '@postern/database';
import { DAY } from '@postern/domain';
import { pack } from '@postern/messages';
import { Settings } from '@postern/runtime';
import { readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { UnmarkedObjects1798848000240 } from '../libs/database/src/migrations';
import { addBeside } from './system/beside';
import { EMAILS, ROUTES } from './system/client';
import { ageHistory } from './system/history';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern({ env: { POSTERN_RETENTION_DAYS: '7' } });

const TABLES = ['deliveries', 'event_rows', 'emails', 'replay_jobs', 'stats'];
const file = { name: 'secret.pdf', content: Buffer.from('%PDF') };
const answering = (status) => (_, response) => void response.writeHead(status).end('thanks for the secret');

const bucket = () => join(postern.env.POSTERN_S3_LOCAL_DIR, postern.env.POSTERN_S3_BUCKET);
const objectsOf = ({ id }) =>
  readdirSync(bucket(), { recursive: true })
    .filter((key) => key.startsWith(id) && statSync(join(bucket(), key)).isFile())
    .sort();
const send = async (tenant, to, raw = message({ file })) =>
  (await tenant.post(`${EMAILS}?to=${to}@${tenant.domain}`, raw)).id;

async function counts({ id }) {
  const columns = TABLES.map((table) => `(SELECT count(*)::int FROM ${table} WHERE tenant_id = $1) AS ${table}`);
  return (await postern.sql(`SELECT ${columns}`, [id]))[0];
}

/** What tenants have in common. */
async function totals() {
  const [row] = await postern.sql(`
    SELECT (SELECT count(*)::int FROM event_keys) AS keys,
      (SELECT count(*)::int FROM periods WHERE name < day) AS old_periods,
      (SELECT count(*)::int FROM pg_tables WHERE substring(tablename FROM '_(\\d{8})$') < day) AS old_tables
    FROM to_char(now() - interval '8 days', 'YYYYMMDD') AS day`);
  return row;
}

async function projected() {
  await postern.settled();
  await postern.caughtUp('postern.projector', 'postern.delivery-details');
}

const passEnded = (url?) =>
  until(async () => (await postern.sql(`SELECT FROM retention WHERE due_at > now() + '30 min'`, [], url))[0]);

/** Makes all that the tenant has so far this many days older. */
async function age(tenant, days) {
  // The pass that a projector makes as it starts must not be the one that finds it.
  await Promise.all([projected(), passEnded()]);
  await ageHistory(postern, tenant.id, days);
  const times = {
    emails: ['received_at', 'touched_at'],
    replay_jobs: ['created_at', 'finished_at'],
  };
  for (const [table, columns] of Object.entries(times)) {
    const moved = columns.map((column) => `${column} = ${column} - interval '${days} days'`);
    await postern.sql(`UPDATE ${table} SET ${moved} WHERE tenant_id = $1`, [tenant.id]);
  }
  const then = new Date(Date.now() - days * 86_400_000);
  for (const key of objectsOf(tenant)) utimesSync(join(bucket(), key), then, then);
}

async function runRetention() {
  await passEnded();
  await postern.sql('UPDATE retention SET due_at = now()');
  await passEnded();
}

/** Expires history as a pass does once it has waited for the projector. */
async function expireHistory(database: Database, session: Session = database, lateTenants: string[] = []) {
  const horizon = new Date(Date.now() - 7 * DAY);
  const run = new RetentionRun(session, horizon, new Date(), new Set(lateTenants), new AbortController().signal);
  await new HistoryExpiryStore(database).expire(run);
}

async function withDatabase(work: (database: Database) => Promise<void>) {
  const database = new Database(new Settings(postern.env));
  await database.onModuleInit();
  await work(database).finally(() => database.onApplicationShutdown());
}

async function startedLongAgo(startUploads) {
  const before = new Set(readdirSync(bucket(), { recursive: true }));
  await startUploads();
  const longAgo = new Date('2020-01-01');
  for (const key of readdirSync(bucket(), { recursive: true }))
    if (!before.has(key)) utimesSync(join(bucket(), key), longAgo, longAgo);
}

function connectToS3() {
  const { POSTERN_S3_BUCKET: Bucket, POSTERN_S3_ENDPOINT: endpoint, ...env } = postern.env;
  const credentials = { accessKeyId: env.POSTERN_S3_ACCESS_KEY_ID, secretAccessKey: env.POSTERN_S3_SECRET_ACCESS_KEY };
  const s3 = new S3Client({
    endpoint,
    credentials,
    region: 'us-east-1',
    forcePathStyle: true,
    requestChecksumCalculation: 'WHEN_REQUIRED',
  });
  return { s3, Bucket };
}

test('what is old and finished goes, and what is young, unfinished or still needed stays', async () => {
  const [old, young, waiting] = [await postern.tenant(), await postern.tenant(), await postern.tenant()];
  for (const tenant of [old, young]) {
    await tenant.mailbox(undefined, { event_types: ['*'] }, answering(200));
    await tenant.publishMany(tenant === old ? 1100 : 1, (n) => ({ idempotency_key: `key ${n}` }));
    await send(tenant, 'a');
    await tenant.post('/v1/replays', { status: 'cancelled' });
  }
  const paused = await waiting.mailbox(`held@${waiting.domain}`, { event_types: ['*'] });
  await waiting.mailbox(`retry@${waiting.domain}`, { retry_schedule: [3600] }, answering(500));
  const served = await waiting.webhook({ event_types: ['order.*'] });
  await waiting.post(`/v1/webhooks/${paused.id}/pause`);
  const [data, key] = [
    { text: 'Enough for a block. '.repeat(50) },
    { idempotency_key: 'shared by a delivered and a held delivery' },
  ];
  const kept = await waiting.publish(data, key);
  const [held] = [await send(waiting, 'held'), await send(waiting, 'retry')];
  // So many at once may pass through the backlog, where Kafka's offsets do not show them.
  await until(
    async () =>
      (await postern.sql(`SELECT FROM deliveries WHERE tenant_id = $1 AND status = 'delivered'`, [old.id])).length ===
      1101,
  );
  await age(old, 9);
  await age(young, 6);
  await age(waiting, 9);
  await postern.sql('SELECT sum_stats()');
  const [youngBefore, waitingBefore] = [await counts(young), await counts(waiting)];
  expect(await counts(old)).toMatchObject({ deliveries: 1101, event_rows: 1100, emails: 1 });
  expect(await totals()).toEqual({ keys: 1102, old_periods: 1, old_tables: 3 });

  await runRetention();

  expect(await counts(old)).toMatchObject({
    deliveries: 0,
    event_rows: 0,
    emails: 0,
    replay_jobs: 0,
  });
  expect(await postern.sql(`SELECT FROM stats WHERE at < now() - interval '8 days'`)).toEqual([]);
  expect(await totals()).toEqual({ keys: 2, old_periods: 0, old_tables: 0 });
  expect(await counts(young)).toEqual(youngBefore);
  expect(await counts(waiting)).toEqual({ ...waitingBefore, deliveries: 3, stats: expect.any(Number) });
  expect([old, young, waiting].map((tenant) => objectsOf(tenant).length)).toEqual([0, 2, 4]);

  // The event of a delivery that waits has left its period with its payload and its key.
  expect(await waiting.get(`/v1/events/${kept}`)).toMatchObject({ data });
  expect((await waiting.call('POST', '/v1/events', { event_type: 'order.paid', data: {}, ...key })).status).toBe(409);
  // Its delivery to this webhook has expired, which must not make it look unsent.
  const job = await waiting.post(`/v1/webhooks/${served.id}/backfill`, { since: '2001-01-01' });
  await until(async () => (await waiting.get(`/v1/replays/${job.id}`)).status === 'done');
  expect([(await waiting.get(`/v1/replays/${job.id}`)).total, served.receiver.requests.length]).toEqual([0, 1]);

  // Its days count from when it was delivered.
  await waiting.post(`/v1/webhooks/${paused.id}/resume`);
  await waiting.deliveries('status=delivered', 2);
  await runRetention();
  expect(await waiting.deliveries('')).toHaveLength(3);
  expect((await waiting.fetch('GET', `${EMAILS}/${held}/raw`)).status).toBe(200);
});

test('an expired event stays for its backfill or replay, also if that does not know its day', async () => {
  const tenant = await postern.tenant();
  const types = ['backfilled', 'replayed', 'unknown', 'unneeded'];
  const data = { text: 'Enough for a block. '.repeat(50) };
  await tenant.webhook({ event_types: ['replayed'] });
  const ids = await Promise.all(types.map((type) => tenant.publish(data, { event_type: type, idempotency_key: type })));
  const [original] = await tenant.deliveries('status=delivered', 1);
  await age(tenant, 9);
  const { id } = await tenant.webhook({ event_types: ['backfilled', 'unknown'] });
  await tenant.post(`/v1/webhooks/${id}/backfill`, { since: '2001-01-01' });
  await tenant.post(`/v1/deliveries/${original.id}/replay`);
  await tenant.deliveries('status=delivered', 4);
  expect(
    await postern.sql('SELECT FROM delivery_rows WHERE tenant_id = $1 AND event_day > 0', [tenant.id]),
  ).toHaveLength(3);
  await postern.sql(`UPDATE delivery_rows SET event_day = NULL WHERE event_type = 'unknown'`);
  await postern.sql(`UPDATE touched_events SET touched_at = now() - interval '2 hours'`);

  await runRetention();

  const found = await Promise.all(ids.map((eventId) => tenant.call('GET', `/v1/events/${eventId}`)));
  expect(found).toMatchObject([{ body: { data } }, { body: { data } }, { body: { data } }, { status: 404 }]);
  expect(await postern.sql('SELECT FROM touched_events')).toEqual([]);
  expect(await totals()).toMatchObject({ old_periods: 0 });
});

describe('an expired event stays for a delivery that is not projected yet', () => {
  const data = { text: 'Enough for a block. '.repeat(50) };
  const replay = (tenant, { id }) => tenant.post(`/v1/deliveries/${id}/replay`);
  const replayAll = (tenant) => tenant.post('/v1/replays', { status: 'delivered' });
  const backfill = (tenant, _, { id }) => tenant.post(`/v1/webhooks/${id}/backfill`, { since: '2001-01-01' });

  async function expiredDelivery() {
    const tenant = await postern.tenant();
    const first = await tenant.webhook({ event_types: ['order.paid'] });
    const [id, unneeded] = [await tenant.publish(data), await tenant.publish(data, { event_type: 'unneeded' })];
    const [original] = await tenant.deliveries('status=delivered');
    const second = await tenant.webhook({ event_types: ['order.paid'] });
    await age(tenant, 9);
    const isSentAgain = () => first.receiver.requests.length + second.receiver.requests.length === 2;
    return { tenant, id, unneeded, original, second, isSentAgain };
  }

  /** Expires history, and does the work right after the first such statement. The projector is held up until the end. */
  async function expireAround(statement: RegExp, work: () => Promise<void>) {
    let hasWorked = false;
    await withDatabase(async (database) => {
      const query = async <Row>(sql: string, values?: unknown[]) => {
        const rows = await database.query<Row>(sql, values);
        if (!hasWorked && (hasWorked = statement.test(sql))) await work();
        return rows;
      };
      await database.query(
        'SELECT open_period(floor(extract(epoch FROM now()) / 86400)::int + n) FROM generate_series(0, 1) AS n',
      );
      await database.transaction(async (brake) => {
        await brake.query('SET LOCAL idle_in_transaction_session_timeout = 0');
        await brake.query('SELECT FROM periods WHERE to_timestamp(upper(days) * 86400.0) > now() FOR UPDATE');
        await expireHistory(database, { query });
      });
    });
    expect(hasWorked).toBe(true);
    await projected();
  }

  async function expectOnlyNeededEvent({ tenant, id, unneeded, original }) {
    const [kept] = await tenant.deliveries('', 1);
    expect(kept.id).not.toBe(original.id);
    expect(await tenant.get(`/v1/events/${id}`)).toMatchObject({ data });
    expect((await tenant.call('GET', `/v1/deliveries/${kept.id}/payload`)).status).toBe(200);
    expect((await tenant.call('GET', `/v1/events/${unneeded}`)).status).toBe(404);
    expect(await totals()).toMatchObject({ old_periods: 0 });
  }

  test.each([
    ['a replay', replay],
    ['a bulk replay', replayAll],
    ['a backfill', backfill],
  ])('of %s that starts after the last search before its day is dropped', async (_, start) => {
    const expired = await expiredDelivery();
    await expireAround(/AS origin FROM touched_events/, async () => {
      await start(expired.tenant, expired.original, expired.second);
      await until(expired.isSentAgain);
    });
    await expectOnlyNeededEvent(expired);
  });

  test('of a replay that starts as the delivery which kept it beyond its day expires', async () => {
    const expired = await expiredDelivery();
    const { tenant, original } = expired;
    const endDaysAgo = (days: number) =>
      postern.sql(`UPDATE delivery_rows SET updated_at = now() - $2 * interval '1 day' WHERE tenant_id = $1`, [
        tenant.id,
        days,
      ]);
    await endDaysAgo(1);
    await runRetention();
    await endDaysAgo(8);
    await expireAround(/SET is_closed/, () => replay(tenant, original));
    await expectOnlyNeededEvent(expired);
  });
});

test('an expired event of a tenant that the router holds back stays, as its deliveries may be on their way', async () => {
  const [late, other] = [await postern.tenant(), await postern.tenant()];
  await passEnded();
  for (const { id } of [late, other]) {
    await postern.sql(
      `INSERT INTO event_rows (id, created_at, size_bytes, tenant_id, type, status, body)
      VALUES (gen_random_uuid(), now() - interval '9 days', 2, $1, 'order.paid', 'routed', '{}')`,
      [id],
    );
  }
  await withDatabase((database) => expireHistory(database, database, [late.id]));
  expect([await counts(late), await counts(other)]).toMatchObject([{ event_rows: 1 }, { event_rows: 0 }]);

  await runRetention();
  expect(await counts(late)).toMatchObject({ event_rows: 0 });
});

test("old objects that no email owns go, but not a dead letter's, a stranger's or a new upload's", async () => {
  const tenant = await postern.tenant();
  const { s3, Bucket } = connectToS3();
  // These keys are like those of 0.2.0, so the tenant must be one from before the upgrade.
  await postern.sql(
    `INSERT INTO installation VALUES ('tenants_before_id', $1) ON CONFLICT (name) DO UPDATE SET value = installation.value || ' ' || $1`,
    [tenant.id],
  );
  const keyOf = (letter) => `${tenant.id}/${letter.repeat(2)}/${letter.repeat(14)}.eml`;
  const put = (Key) => s3.send(new PutObjectCommand({ Bucket, Key, Body: 'x' }));
  const [stray, buried, fresh, foreign] = [keyOf('a'), keyOf('b'), keyOf('c'), `${tenant.id}/notes.txt`];
  const letter = { tenant_id: tenant.id, nonce: 'b'.repeat(14), to: [], body: Buffer.alloc(0) };
  await postern.produce('postern.dead-letters', [
    { value: Buffer.concat(pack('email', [letter])), headers: { topic: 'postern.accepted-mail' } },
  ]);
  const start = (Key) => s3.send(new CreateMultipartUploadCommand({ Bucket, Key }));
  await startedLongAgo(() => start(keyOf('d')));
  await Promise.all([stray, buried, foreign].map(put));
  await age(tenant, 9);
  await Promise.all([put(fresh), start(keyOf('e'))]);

  await runRetention();

  expect(objectsOf(tenant)).toEqual([buried, fresh, foreign]);
  const { Uploads } = await s3.send(new ListMultipartUploadsCommand({ Bucket }));
  expect(Uploads.map(({ Key }) => Key)).toEqual([keyOf('e')]);
  s3.destroy();
});

test("deleting a webhook or a tenant cancels its retries at once, and the tenant's data then goes", async () => {
  const log = await postern.tail('postern.delivery-events');
  const tenant = await postern.tenant();
  const failing = [{ event_types: ['*'], retry_schedule: [3600] }, answering(500)];
  const [first, second] = [await tenant.webhook(...failing), await tenant.mailbox(undefined, ...failing)];
  const id = await tenant.publish({ text: 'Enough for a block. '.repeat(50) }, { idempotency_key: 'k' });
  await send(tenant, 'a');
  await tenant.deliveries('status=retrying', 3);
  const cancelled = ({ id }) =>
    log
      .map(({ value }) => JSON.parse(value))
      .filter((record) => record.webhook_id === id && record.type === 'delivery.cancelled');

  const [{ block_id }] = await postern.sql('SELECT block_id FROM event_rows WHERE id = key_of($1)', [id]);
  const keyAndBlock = () =>
    postern.sql('SELECT FROM event_keys WHERE id = key_of($1) UNION ALL SELECT FROM payload_blocks WHERE id = $2', [
      id,
      block_id,
    ]);
  expect(await keyAndBlock()).toHaveLength(2);

  await tenant.ok('DELETE', `/v1/webhooks/${first.id}`);
  expect(await tenant.deliveries('status=cancelled')).toMatchObject([
    { webhook_id: first.id, reason: 'webhook_deleted', next_attempt_at: null },
  ]);
  await postern.operator.ok('DELETE', `/v1/tenants/${tenant.id}`);
  await until(() => cancelled(first).length === 1 && cancelled(second).length === 2);

  await runRetention();
  expect(await counts(tenant)).toEqual(Object.fromEntries(TABLES.map((table) => [table, 0])));
  expect(await keyAndBlock()).toEqual([]);
  expect(objectsOf(tenant)).toEqual([]);
});

test('erasing an email removes its content, cancels what waits, and holds against a repeat', async () => {
  const tenant = await postern.tenant();
  const sent = await tenant.mailbox(undefined, {}, answering(200));
  const held = await tenant.mailbox();
  await tenant.mailbox(undefined, { retry_schedule: [3600] }, answering(500));
  await tenant.post(`/v1/webhooks/${held.id}/pause`);
  const raw = message({ subject: 'The secret', text: 'A secret', file });
  const id = await send(tenant, 'secret', raw);
  await projected();
  const holders = async () => {
    const tables = {
      emails: 'emails::text',
      backlog: `backlog::text || encode(body, 'escape')`,
      deliveries: `(SELECT string_agg(encode(decode(value->>'answer', 'base64'), 'escape'), '') FROM jsonb_each(attempts))`,
    };
    const queries = Object.entries(tables).map(
      ([table, text]) => `SELECT '${table}' AS name FROM ${table} WHERE tenant_id = $1 AND ${text} ~* 'secret|ada@'`,
    );
    return (await postern.sql(`${queries.join(' UNION ')} ORDER BY 1`, [tenant.id])).map(({ name }) => name);
  };
  expect(await holders()).toEqual(['backlog', 'deliveries', 'emails']);
  expect((await (await postern.tenant()).call('DELETE', `${EMAILS}/${id}`)).status).toBe(404);

  expect((await tenant.call('DELETE', `${EMAILS}/${id}`)).status).toBe(204);

  expect([await holders(), objectsOf(tenant)]).toEqual([[], []]);
  expect(await tenant.deliveries('status=cancelled', 2)).toHaveLength(2);
  const [delivered] = await tenant.deliveries('status=delivered');
  for (const [method, path] of [
    ['GET', `${EMAILS}/${id}`],
    ['GET', `${EMAILS}/${id}/raw`],
    ['DELETE', `${EMAILS}/${id}`],
    ['POST', `${EMAILS}/${id}/replay-webhook`],
    ['POST', `/v1/deliveries/${delivered.id}/replay`],
    ['GET', `/v1/deliveries/${delivered.id}/payload`],
  ]) {
    expect([path, (await tenant.call(method, path)).status]).toEqual([path, 404]);
  }

  await tenant.post(`/v1/webhooks/${held.id}/resume`);
  expect(await send(tenant, 'secret', raw)).toBe(id);
  await projected();
  expect([await holders(), objectsOf(tenant), (await tenant.get(EMAILS)).data]).toEqual([[], [], []]);
  expect([sent.receiver.requests.length, held.receiver.requests.length]).toEqual([1, 0]);
});

test('erasing a report erases its lifecycle events, also from a shared block and after a rebuild', async () => {
  const tenant = await postern.tenant();
  const bounces = { event_types: ['bounced'] };
  const sent = await tenant.webhook(bounces, answering(200));
  const held = await tenant.webhook(bounces);
  await tenant.webhook({ ...bounces, retry_schedule: [3600] }, answering(500));
  await tenant.post(`/v1/webhooks/${held.id}/pause`);
  await tenant.post(ROUTES, {
    name: 'Bounces',
    match: { recipient: `*@${tenant.domain}` },
    actions: [{ type: 'lifecycle' }],
  });
  // Each event is large enough to be stored in a block.
  const failure = (address) => `<${address}>:\n550 ${'No such user. '.repeat(40)}\n\n`;
  const report = (name) => {
    const failed = [1, 2, 3].map((n) => `${name}${n}@far.test`);
    return `From: MAILER-DAEMON@relay.test\nX-Failed-Recipients: ${failed.join(', ')}\n\n${failed.map(failure).join('')}`;
  };
  const [id] = await Promise.all(['erased', 'kept'].map((name) => send(tenant, 'bounces', report(name))));
  await tenant.deliveries('status=retrying', 6);
  await projected();
  const eventOf = (name) => sent.receiver.requests.find(({ json }) => json.data.recipient === `${name}1@far.test`).json;
  const [erased, kept] = [eventOf('erased'), eventOf('kept')];
  const holders = async () => {
    const blocks = await postern.sql('SELECT data FROM payload_blocks');
    const rows = await postern.sql('SELECT body FROM event_rows UNION ALL SELECT body FROM backlog');
    const { attempts } = await tenant.delivery(`event_id=${erased.event_id}&webhook_id=${sent.id}`);
    return [
      blocks.some(({ data }) => brotliDecompressSync(data).includes('erased1@')),
      rows.some(({ body }) => body?.includes('erased1@')),
      JSON.stringify(attempts).includes('secret'),
    ];
  };
  expect(await holders()).toEqual([true, true, true]);

  await tenant.ok('DELETE', `${EMAILS}/${id}`);

  expect(await holders()).toEqual([false, false, false]);
  expect(await tenant.deliveries('status=cancelled', 6)).toHaveLength(6);
  await postern.sql('DELETE FROM deletions WHERE email_id = $1', [id]);
  await postern.operator.post('/v1/projection/rebuild');
  await until(async () => (await postern.operator.get('/v1/projection/rebuild')).status === 'done');
  await until(async () => !(await holders()).includes(true));
  expect((await tenant.call('GET', `/v1/events/${erased.event_id}`)).status).toBe(404);
  expect((await tenant.get(`/v1/events/${kept.event_id}`)).data).toEqual(kept.data);
});

test("the retry of an erased report's event is not sent, but a published event that names the email is", async () => {
  const tenant = await postern.tenant();
  let erase;
  const erasure = new Promise((resolve) => (erase = resolve));
  const { receiver } = await tenant.webhook({ event_types: ['bounced'], retry_schedule: [0] }, () =>
    erasure.then(() => 500),
  );
  await tenant.post(ROUTES, {
    name: 'Bounces',
    match: { recipient: `*@${tenant.domain}` },
    actions: [{ type: 'lifecycle' }],
  });
  const id = await send(
    tenant,
    'bounces',
    'From: MAILER-DAEMON@relay.test\nX-Failed-Recipients: gone@far.test\n\n550 No\n',
  );
  const [{ json }] = await receiver.received(1);
  await tenant.ok('DELETE', `${EMAILS}/${id}`);
  erase();
  const published = await tenant.publish(json.data, { event_type: 'bounced' });
  await tenant.deliveries(`event_id=${json.event_id}&status=cancelled`);
  await tenant.deliveries(`event_id=${published}&status=failed`);
  expect(receiver.requests.map(({ json }) => json.event_id)).toEqual([json.event_id, published, published]);
});

test('an erasure that was cut short is finished', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const id = await send(tenant, 'a');
  await receiver.received();
  await postern.sql(`UPDATE emails SET erasure = 'begun' WHERE id = $1`, [id]);
  await runRetention();
  expect(objectsOf(tenant)).toEqual([]);
});

test('a retry of an erased email is not sent when it comes due', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox(undefined, { retry_schedule: [0.2] }, async ({ json }) => {
    await tenant.call('DELETE', `${EMAILS}/${json.data.email.id}`);
    return 500;
  });
  await send(tenant, 'a');
  await receiver.received();
  await projected();
  await postern.caughtUp('postern.retry-scheduler', 'postern.retry.1s');
  await projected();
  expect(await tenant.deliveries('')).toMatchObject([{ status: 'cancelled', attempt_count: 1 }]);
  expect(receiver.requests).toHaveLength(1);
});

describe('in a bucket that two installations share', () => {
  const shared = { id: 'default' };
  const text = 'A line of a message that is large enough for ingest to write it to S3 itself.\r\n'.repeat(4000);
  const raw = message({ text });

  /** Stores a message for the tenant `default` of an installation. Gives its id and its object's key. */
  async function store(url, mailbox) {
    const post = (path, body) => fetch(url + path, { method: 'POST', headers: postern.operator.headers, body });
    const before = objectsOf(shared);
    const { id } = await (await post(`${EMAILS}?to=${mailbox}@shared.test`, raw)).json();
    return { id, key: objectsOf(shared).find((key) => key.endsWith('.eml') && !before.includes(key)) };
  }

  test("retention and erasure delete this installation's objects, and none of the other's", async () => {
    await postern.sql('CREATE DATABASE other');
    const other = await addBeside(postern, 'standalone', {
      POSTERN_DATABASE_URL: postern.env.POSTERN_DATABASE_URL.replace(/\w+$/, 'other'),
      POSTERN_KAFKA_PREFIX: 'other',
      POSTERN_KAFKA_PARTITIONS: '1',
    });
    await other.start();
    // Its own first pass must not be the one that finds its old upload.
    await passEnded(other.env.POSTERN_DATABASE_URL);
    const { headers } = postern.operator;
    const route = { name: 'All', match: { recipient: '*@shared.test' }, actions: [{ type: 'store' }] };
    for (const { url } of [postern.process(), other]) {
      await fetch(`${url}/v1/domains`, { method: 'POST', headers, body: JSON.stringify({ name: 'shared.test' }) });
      await fetch(`${url}/v1/transactional/inbound/routes`, { method: 'POST', headers, body: JSON.stringify(route) });
    }
    const theirs = await store(other.url, 'erased');
    // Its router adds the message's text as a second object.
    const allTheirs = await until(() => {
      const names = objectsOf(shared);
      return names.length === 2 && names.some((name) => name.endsWith('.json')) && names;
    });
    const ours = {};
    for (const name of ['erased', 'old', 'stray', 'earlier']) ours[name] = await store(postern.process().url, name);
    await projected();
    expect(ours.erased.id).toBe(theirs.id);
    await postern.sql('DELETE FROM emails WHERE id = $1', [ours.stray.id]);

    // Release 0.2.0 named objects like this. One belongs to an email here, and the other may be anyone's.
    const { s3, Bucket } = connectToS3();
    const [earlier, unknown] = ['e', 'u'].map((letter) => `default/${letter.repeat(2)}/${letter.repeat(14)}.eml`);
    for (const Key of [earlier, unknown]) await s3.send(new PutObjectCommand({ Bucket, Key, Body: raw }));
    await postern.sql('UPDATE emails SET nonce = $2 WHERE id = $1', [ours.earlier.id, 'e'.repeat(14)]);
    const uploads = [theirs.key, ours.stray.key];
    await startedLongAgo(() =>
      Promise.all(uploads.map((Key) => s3.send(new CreateMultipartUploadCommand({ Bucket, Key })))),
    );
    expect(await (await postern.operator.fetch('GET', `${EMAILS}/${ours.earlier.id}/raw`)).text()).toBe(raw);

    await postern.operator.ok('DELETE', `${EMAILS}/${ours.erased.id}`);
    await age(shared, 9);
    await runRetention();

    expect(objectsOf(shared)).toEqual([...allTheirs, unknown].sort());
    await until(() => /"objects":1,.*set POSTERN_S3_BUCKET_EXCLUSIVE/.test(postern.process().output));
    const { Uploads } = await s3.send(new ListMultipartUploadsCommand({ Bucket }));
    expect(Uploads.map(({ Key }) => Key).filter((key) => uploads.includes(key))).toEqual([theirs.key]);
    expect(await (await fetch(`${other.url}${EMAILS}/${theirs.id}/raw`, { headers })).text()).toBe(raw);
    s3.destroy();
    await other.stop('SIGKILL');
  });

  test("in a home that 0.2.0 has used, that release's objects under the default tenant expire if no email owns them", async () => {
    const marked = objectsOf(shared).filter((key) => key.includes('_'));
    expect([marked.length, objectsOf(shared).length]).toEqual([2, 3]);
    // This database has been used, so the migration now finds what it finds at an upgrade.
    await new UnmarkedObjects1798848000240().up({ query: (sql) => postern.sql(sql) });
    await runRetention();
    expect(objectsOf(shared)).toEqual(marked);
  });

  test("a tenant that is given the id of another installation's tenant does not expire that one's objects from 0.2.0", async () => {
    const [tenantId, { s3, Bucket }] = ['t'.repeat(14), connectToS3()];
    const Key = `${tenantId}/tt/${'t'.repeat(14)}.eml`;
    await s3.send(new PutObjectCommand({ Bucket, Key, Body: raw })).finally(() => s3.destroy());
    const tenant = await postern.operator.ok('PUT', `/v1/tenants/${tenantId}`, { name: 'Chosen' });
    await age(tenant, 9);
    await runRetention();
    expect(objectsOf(tenant)).toEqual([Key]);
  });

  test('an operator who says that the bucket is no longer shared gets rid of what is left', async () => {
    expect(objectsOf(shared)).not.toEqual([]);
    postern.process().env.POSTERN_S3_BUCKET_EXCLUSIVE = 'true';
    await postern.restart();
    await until(() => objectsOf(shared).length === 0);
  });
});
