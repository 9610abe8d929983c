import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Client as Postgres } from 'pg';
import { GrpcClient } from './grpc/client';
import { EMAILS, ROUTES } from './system/client';
import { ageHistory } from './system/history';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { cleanEnv, ROOT } from './system/service-process';
import { until } from './system/until';

const postern = usePostern();

const DATA = '{"z":1.0, "big":12345678901234567890,"1":"é"}';
const idsOf = (events) => events.map(({ event_id }) => event_id);
const publish = (tenant, data, key, type = 'order.paid') =>
  tenant.call('POST', '/v1/events', `{"event_type":"${type}","data":${data}}`, key && { 'idempotency-key': key });

const events = (tenant, query, count) =>
  until(async () => {
    const { data } = await tenant.get(`/v1/events?limit=250&${query}`);
    return data.length >= count && data;
  });

async function cli(tenant, ...words) {
  const env = { ...cleanEnv(), POSTERN_URL: postern.process().url, POSTERN_API_KEY: tenant.key };
  return (await promisify(execFile)(process.execPath, [join(ROOT, 'dist/apps/cli/src/main.js'), ...words], { env }))
    .stdout;
}

test('an event is kept as it was published, wanted or not, over REST, gRPC and the command line', async () => {
  const tenant = await postern.tenant();
  const webhook = await tenant.webhook({ event_types: ['order.*'] });
  const wanted = (await publish(tenant, DATA, 'order-7')).body.event_id;
  const unwanted = (await publish(tenant, DATA, undefined, 'user.created')).body.event_id;
  await Promise.all([events(tenant, '', 2), tenant.deliveries('status=delivered')]);

  const text = await (await tenant.fetch('GET', `/v1/events/${wanted}`)).text();
  expect(text).toContain(`"data":${DATA}}`);
  expect(JSON.parse(text)).toMatchObject({
    status: 'routed',
    idempotency_key: 'order-7',
    deliveries: [{ webhook_id: webhook.id, status: 'delivered' }],
  });
  const grpc = new GrpcClient(postern.process(), tenant.headers);
  expect(await grpc.ok('GetEvent', { id: unwanted })).toMatchObject({ status: 'unrouted', data_json: DATA });
  expect(idsOf((await grpc.ok('ListEvents', { status: 'routed' })).data)).toEqual([wanted]);
  expect(await cli(tenant, 'events', '--status', 'unrouted')).toMatch(
    new RegExp(`^ID.*\n${unwanted}.*user.created\n$`),
  );
  expect(await cli(tenant, 'events', 'show', wanted)).toContain(`${webhook.id}  delivered\n\n${DATA}\n`);
});

test('every combination of filters gives its events, newest first, page by page', async () => {
  const tenant = await postern.tenant();
  await tenant.webhook({ event_types: ['even.*'] });
  for (let batch = 0; batch < 3; batch++) {
    await tenant.publishMany(20, (n) => ({ event_type: `${n % 2 ? 'odd' : 'even'}.${n % 7}` }), batch * 20);
  }
  const all = await events(tenant, '', 60);
  const order = ({ created_at, event_id }) => `${created_at} ${event_id}`;
  expect(all.map(order)).toEqual(all.map(order).sort().reverse());
  const middle = all[30].created_at;
  const filters = {
    '': () => true,
    'event_type=odd.3': (event) => event.event_type === 'odd.3',
    'status=unrouted': (event) => event.event_type.startsWith('odd'),
    'status=unrouted&event_type=even.2': () => false,
    [`status=routed&since=${middle}`]: (event) => event.status === 'routed' && event.created_at >= middle,
    [`until=${middle}`]: (event) => event.created_at < middle,
    'since=2020-01-01&until=9999-01-01': () => true,
    'until=2020-01-01': () => false,
  };
  for (const [query, fits] of Object.entries(filters)) {
    const found = [];
    for (let cursor = ''; cursor !== null;) {
      const page = await tenant.get(`/v1/events?limit=4&cursor=${cursor}&${query}`);
      found.push(...page.data);
      cursor = page.next_cursor;
    }
    expect([query, idsOf(found)]).toEqual([query, idsOf(all.filter(fits))]);
  }
  expect((await tenant.call('GET', '/v1/events?since=2027-02-30')).status).toBe(422);
});

test('a key that is used for another event gets 409, or that event is kept as a conflict and not sent', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const { event_id } = (await publish(tenant, DATA, 'k')).body;
  await receiver.received();

  const respelled = '{"1":"\\u00e9","big":12345678901234567890,"z":1}';
  expect(await publish(tenant, respelled, 'k')).toMatchObject({ status: 202, body: { event_id } });
  const refused = { status: 409, body: { detail: expect.stringContaining(event_id) } };
  expect(await publish(tenant, DATA.replace('890', '891'), 'k')).toMatchObject(refused);
  expect(await publish(tenant, DATA, 'k', 'order.sent')).toMatchObject(refused);
  const overGrpc = { event_type: 'order.paid', data_json: '{}', idempotency_key: 'k' };
  expect((await new GrpcClient(postern.process(), tenant.headers).call('Publish', overGrpc)).code).toBe(
    'FAILED_PRECONDITION',
  );

  const other = { event_type: 'order.paid', data: { other: 1 }, idempotency_key: 'k' };
  await tenant.post('/v1/events/batch', { events: [other, other] });
  await postern.produce('postern.publish', [
    { value: JSON.stringify({ ...other, data: { other: 2 }, tenant_id: tenant.id }) },
  ]);
  const conflicts = await events(tenant, 'status=conflict', 2);
  const kept = await Promise.all(idsOf(conflicts).map((id) => tenant.get(`/v1/events/${id}`)));
  expect(kept.sort((a, b) => a.data.other - b.data.other)).toMatchObject(
    [1, 2].map((other) => ({ conflict_of: event_id, data: { other }, deliveries: [] })),
  );
  expect(idsOf(await events(tenant, 'idempotency_key=k', 3)).sort()).toEqual([event_id, ...idsOf(conflicts)].sort());
  await postern.settled();
  expect(receiver.requests).toHaveLength(1);

  // Release 0.2.0 stored its keys in this way.
  await postern.sql(
    'UPDATE event_keys SET fingerprint = NULL WHERE id IN (SELECT id FROM event_rows WHERE tenant_id = $1)',
    [tenant.id],
  );
  expect(await publish(tenant, '{"other":3}', 'k')).toMatchObject({ status: 202, body: { event_id } });
  await publish(tenant, '{}', 'later');
  await postern.settled();
  await postern.caughtUp('postern.projector', 'postern.delivery-details');
  expect(await events(tenant, '', 4)).toHaveLength(4);
});

test('a publish is accepted while its key cannot be looked up, and its conflict is kept', async () => {
  const tenant = await postern.tenant();
  await publish(tenant, '{"n":1}', 'k');
  await events(tenant, '', 1);
  const lock = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await lock.connect();
  try {
    await lock.query('BEGIN; LOCK event_keys');
    for (const n of [2, 3]) expect((await publish(tenant, `{"n":${n}}`, 'k')).status).toBe(202);
  } finally {
    await lock.end();
  }
  await events(tenant, 'status=conflict', 2);
  await until(async () => (await publish(tenant, '{"n":2}', 'k')).status === 409);
});

test('an event whose block of payloads is lost counts as deleted, until a rebuild restores it', async () => {
  const tenant = await postern.tenant();
  const data = { text: 'Enough for a block. '.repeat(50) };
  const id = await tenant.publish(data);
  await events(tenant, '', 1);
  await postern.sql('DELETE FROM payload_blocks WHERE id IN (SELECT block_id FROM event_rows WHERE tenant_id = $1)', [
    tenant.id,
  ]);
  expect((await tenant.call('GET', `/v1/events/${id}`)).status).toBe(404);
  await postern.operator.post('/v1/projection/rebuild');
  await until(async () => (await postern.operator.get('/v1/projection/rebuild')).status === 'done');
  expect(await tenant.get(`/v1/events/${id}`)).toMatchObject({ data });
});

test('a rebuild brings back unwanted events and conflicts, and retention deletes them and frees the key', async () => {
  const tenant = await postern.tenant();
  const [keyed] = await tenant.publishMany(2, () => ({ idempotency_key: 'k' }));
  const before = await events(tenant, '', 2);
  await postern.sql('DELETE FROM event_rows WHERE tenant_id = $1', [tenant.id]);
  await postern.operator.post('/v1/projection/rebuild');
  expect(await events(tenant, '', 2)).toEqual(before);

  await until(async () => (await postern.operator.get('/v1/projection/rebuild')).status === 'done');
  await ageHistory(postern, tenant.id, 32);
  const young = await tenant.publish();
  await events(tenant, '', 3);
  await until(async () => {
    await postern.sql('UPDATE retention SET due_at = now()');
    return (await postern.sql('SELECT FROM event_keys WHERE id = key_of($1)', [keyed])).length === 0;
  });
  expect(idsOf(await events(tenant, '', 1))).toEqual([young]);
  expect((await publish(tenant, '{"new":true}', 'k')).status).toBe(202);
});

test('deliveries are found by event type, and show what became of their replays', async () => {
  const tenant = await postern.tenant();
  await tenant.webhook({ retry_schedule: [] }, ({ json }) => (json.replay_of ? 200 : 500));
  const event_id = await tenant.publish({}, { event_type: 'rare' });
  await tenant.publish();
  await Promise.all([tenant.deliveries('status=failed', 2), events(tenant, '', 2)]);
  expect(await tenant.deliveries('event_type=rare&since=2020-01-01')).toMatchObject([
    { event_id, replay_status: null },
  ]);

  expect(await tenant.post('/v1/replays', { event_type: 'rare' })).toMatchObject({ total: 1 });
  const replay = await tenant.delivery('status=delivered');
  expect(replay).toMatchObject({ replay_of: event_id, replay_status: null, replays: [] });
  expect(await tenant.delivery(`event_id=${event_id}`)).toMatchObject({
    status: 'failed',
    replay_status: 'delivered',
    replays: [{ id: replay.id, event_id: replay.event_id, status: 'delivered' }],
  });
});

describe('a backfill', () => {
  const start = (tenant, { id }, range = {}) =>
    tenant.post(`/v1/webhooks/${id}/backfill`, { since: '2020-01-01', ...range });
  const ended = (tenant, { id }) =>
    until(async () => {
      const job = await tenant.get(`/v1/replays/${id}`);
      return job.status === 'done' && job;
    });

  test('sends what the webhook lacks, in order and under its own id, once however often it is started', async () => {
    const tenant = await postern.tenant();
    const { id: tested } = await tenant.webhook({ event_types: [] });
    await tenant.post(`/v1/webhooks/${tested}/test`);
    const old = await tenant.publishMany(60, (n) => ({ ordering_key: 'one', idempotency_key: `key ${n}` }));
    await tenant.publishMany(1, () => ({ event_type: 'order.other', ordering_key: 'one', idempotency_key: 'key 0' }));
    await tenant.publish({}, { event_type: 'user.created' });
    await events(tenant, '', 63);
    const webhook = await tenant.webhook({ event_types: ['order.*', 'webhook.*'], ordered: true, max_concurrency: 8 });
    const live = await tenant.publish();
    await webhook.receiver.received();

    const [first, second] = [await start(tenant, webhook), await start(tenant, webhook)];
    expect(await ended(tenant, first)).toMatchObject({ kind: 'backfill', total: 60, queued: 60, skipped: 0 });
    expect(await ended(tenant, second)).toMatchObject({ total: 0 });
    await tenant.deliveries(`webhook_id=${webhook.id}&status=delivered`, 61);
    const sent = webhook.receiver.requests.map(({ json }) => json);
    expect([idsOf(sent), sent.filter(({ replay_of }) => replay_of)]).toEqual([[live, ...old], []]);
  });

  test('is counted by the loop guard at the times when its events first came', async () => {
    const tenant = await postern.tenant();
    await tenant.publish({ recipient: 'ada@sender.test' });
    const firstAt = Date.now();
    await until(() => Date.now() > firstAt + 1000);
    await tenant.publish({ recipient: 'ada@sender.test' });
    await postern.settled();
    const webhook = await tenant.webhook({ loop_guard: { max_events: 1, window_seconds: 1 } });
    expect(await ended(tenant, await start(tenant, webhook))).toMatchObject({ queued: 2 });
    await tenant.deliveries('status=delivered', 2);
  });

  test('waits for the projection, keeps to its time, and obeys the loop guard', async () => {
    const tenant = await postern.tenant();
    const lock = new Postgres(postern.env.POSTERN_DATABASE_URL);
    await lock.connect();
    let webhook, job;
    try {
      await lock.query('BEGIN; LOCK event_rows IN SHARE MODE');
      await tenant.publishMany(3, () => ({ data: { recipient: 'ada@sender.test' } }));
      await postern.settled();
      webhook = await tenant.webhook({ loop_guard: { max_events: 2, window_seconds: 600 } });
      job = await start(tenant, webhook);
      const postponed = 'SELECT FROM replay_cursors WHERE job_id = $1 AND due_at > stepped_at';
      await until(async () => (await postern.sql(postponed, [job.id])).length > 0);
    } finally {
      await lock.end();
    }
    expect(await ended(tenant, job)).toMatchObject({ queued: 3 });
    await tenant.deliveries('status=delivered', 2);
    expect(await tenant.deliveries('status=held')).toMatchObject([{ reason: 'loop_guard' }]);

    const other = await tenant.webhook();
    const grpc = new GrpcClient(postern.process(), tenant.headers);
    const early = await grpc.ok('StartBackfill', { id: other.id, since: '2020-01-01', until: '2020-01-02' });
    expect(await ended(tenant, early)).toMatchObject({ total: 0 });
    expect(await cli(tenant, 'backfill', other.id, '--since', '1h')).toBe('Queued 3 deliveries\n');
    await expect(start(tenant, other, { until: '2019-01-01' })).rejects.toThrow('until: must be later than since');
  });

  test("sends the mail that today's routes lead there, but none that was blocked or erased", async () => {
    const tenant = await postern.tenant();
    const route = (match, action) =>
      tenant.post(ROUTES, { name: 'R', match: { recipient: '*', ...match }, actions: [action] });
    await route({}, { type: 'store' });
    const block = await route({ subject: 'Blocked' }, { type: 'block' });
    const send = async (subject, team) =>
      (await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, `X-Team: ${team}\r\n${message({ subject })}`)).id;
    const [wanted, erased] = [await send('Wanted', '=?utf-8?Q?caf=C3=A9?='), await send('Erased', 'café')];
    await Promise.all([send('Blocked', 'café'), send('Other', 'sales')]);
    await postern.settled();
    await tenant.ok('DELETE', `${EMAILS}/${erased}`);
    await tenant.ok('DELETE', `${ROUTES}/${block.id}`);
    const webhook = await tenant.webhook({ event_types: [] });
    const { id } = await route({ headers: { 'x-team': 'café' } }, { type: 'webhook', webhook_id: webhook.id });

    expect(await ended(tenant, await start(tenant, webhook))).toMatchObject({ total: 2, queued: 1, skipped: 1 });
    const [{ json }] = await webhook.receiver.received();
    expect(json.data).toMatchObject({ idempotency_key: `${wanted}_${id}`, email: { id: wanted } });
    await tenant.post(`${EMAILS}/${wanted}/replay-webhook`);
    const [, replay] = await webhook.receiver.received(2);
    expect(replay.json.data).toMatchObject({ idempotency_key: `${wanted}_${id}`, replay_of: json.event_id });
  });

  test('that is killed halfway goes on, and misses nothing', async () => {
    const tenant = await postern.tenant();
    const ids = await tenant.publishMany(200);
    await events(tenant, '', 200);
    const webhook = await tenant.webhook({ rate_limit: 50 });
    const job = await start(tenant, webhook);
    await webhook.receiver.received();
    await postern.process().stop('SIGKILL');
    expect((await postern.sql('SELECT status FROM replay_jobs WHERE id = $1', [job.id]))[0].status).toBe('running');
    await postern.process().start();

    expect(await ended(tenant, job)).toMatchObject({ total: 200, queued: 200 });
    expect(idsOf(await tenant.deliveries('status=delivered', 200)).sort()).toEqual(ids.sort());
  });
});
