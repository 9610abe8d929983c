import { credentials, loadPackageDefinition } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client as Postgres } from 'pg';
import { GrpcClient } from './grpc/client';
import { issueCertificate } from './production/authority';
import { addBeside } from './system/beside';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { SERVICES, usePostern } from './system/postern';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const postern = usePostern();
const connect = (headers?, process = postern.process()) => new GrpcClient(process, headers);
const event = (data_json = '{}', fields = {}) => ({ event_type: 'order.paid', data_json, ...fields });
const withoutNulls = (value) => JSON.parse(JSON.stringify(value, (_, field) => field ?? undefined));

async function setUp() {
  const tenant = await postern.tenant();
  return { tenant, grpc: connect(tenant.headers), ...(await tenant.webhook()) };
}

// They wait out the server's limit while the other tests run.
let stalled;
beforeAll(() => {
  const grpc = connect(postern.operator.headers);
  stalled = Promise.all(Array.from({ length: 100 }, () => grpc.stall('PublishBatch')));
});

test('data_json reaches the receiver as it was written', async () => {
  const { grpc, receiver } = await setUp();
  const data = '{"z": 1.0, "big": 12345678901234567890,\n "2": "é😀\\u0000", "event_type": "other"}';
  const { event_id } = await grpc.ok('Publish', event(data, { occurred_at: '2027-01-04T10:15:00+01:00' }));
  const { event_ids } = await grpc.ok('PublishBatch', { events: [event(data, { ordering_key: '' }), event(data)] });

  const requests = await receiver.received(3);
  expect(requests.map(({ json }) => json.event_id).sort()).toEqual([event_id, ...event_ids].sort());
  for (const { text } of requests) expect(text.endsWith(`"data":${data}}`)).toBe(true);
  const { json } = requests.find((request) => request.json.event_id === event_id);
  expect(json).toMatchObject({ event: 'order.paid', occurred_at: '2027-01-04T09:15:00Z' });
});

test('data_json that is not one object is refused, and its batch with it', async () => {
  const { tenant, grpc, receiver } = await setUp();
  for (const data of ['{},"event_type":"other"', '{}},{"data":{}', '{"a":1', '[]', 'null', ' ', '']) {
    const alone = await grpc.call('Publish', event(data));
    expect(alone).toMatchObject({ code: 'INVALID_ARGUMENT', details: expect.stringMatching(/^data_json: /) });
    const { code, details } = await grpc.call('PublishBatch', { events: [event(), event(data)] });
    expect([code, details]).toEqual(['INVALID_ARGUMENT', expect.stringMatching(/^events\[1\]\.data_json: /)]);
  }
  const last = await tenant.publish();
  await postern.settled();
  expect(receiver.requests.map(({ json }) => json.event_id)).toEqual([last]);
});

test('data_json that is not UTF-8 is refused, and the answer says so', async () => {
  const grpc = connect((await postern.tenant()).headers);
  const field = (number, bytes) => Buffer.concat([Buffer.of((number << 3) | 2, bytes.length), bytes]);
  const encodedAs = (encoding) =>
    Buffer.concat([field(1, Buffer.from('order.paid')), field(2, Buffer.from('{"name":"café"}', encoding))]);

  await grpc.ok('Publish', encodedAs('utf8'));
  expect(await grpc.call('Publish', encodedAs('latin1'))).toMatchObject({
    code: 'INVALID_ARGUMENT',
    details: expect.stringMatching(/^data_json: .*not valid .*utf-8/),
  });
  const batch = Buffer.concat([field(1, encodedAs('utf8')), field(1, encodedAs('latin1'))]);
  expect(await grpc.call('PublishBatch', batch)).toMatchObject({
    code: 'INVALID_ARGUMENT',
    details: expect.stringMatching(/^events\[1\]\.data_json: .*not valid .*utf-8/),
  });
});

test('an idempotency key names the same event as over HTTP, in a field or in metadata', async () => {
  const { tenant, grpc } = await setUp();
  const event_id = await tenant.publish({}, { idempotency_key: 'once' });
  expect(await grpc.ok('Publish', event('{}', { idempotency_key: 'once' }))).toEqual({ event_id });
  expect(await connect({ ...tenant.headers, 'idempotency-key': 'once' }).ok('Publish', event())).toEqual({ event_id });
});

test('each fault has its own status code, and a sentence that names it', async () => {
  const { tenant, grpc, id } = await setUp();
  const { id: delivery } = await tenant.delivery(`event_id=${await tenant.publish()}&status=delivered`);
  await tenant.ok('DELETE', `/v1/webhooks/${id}`);
  const sized = (bytes) => event(`{"a":"${'x'.repeat(bytes - 8)}"}`);
  const cases = [
    ['Publish', event('{}', { event_type: 'inbound.received' }), 'INVALID_ARGUMENT', 'event_type'],
    ['Publish', Buffer.from([0x0a, 0x7f]), 'INVALID_ARGUMENT', 'Protocol Buffers'],
    ['Publish', Buffer.alloc(500_000, 0x7b), 'INVALID_ARGUMENT', 'Protocol Buffers'],
    ['Publish', sized(2 ** 20 + 1), 'RESOURCE_EXHAUSTED', 'data_json'],
    ['Publish', sized(2 ** 21), 'RESOURCE_EXHAUSTED', 'limit'],
    ['PublishBatch', { events: Array(1001).fill(event()) }, 'INVALID_ARGUMENT', '1,000'],
    ['PublishBatch', Buffer.alloc(2 ** 24, Buffer.of(0x0a, 0)), 'INVALID_ARGUMENT', '1,000'],
    ['PublishBatch', { events: Array(17).fill(sized(2 ** 20)) }, 'RESOURCE_EXHAUSTED', '16777216'],
    ['ListDeliveries', { status: 'lost' }, 'INVALID_ARGUMENT', 'status'],
    ['ListDeliveries', { limit: 251 }, 'INVALID_ARGUMENT', 'limit'],
    ['GetDelivery', {}, 'INVALID_ARGUMENT', 'id'],
    ['GetDelivery', { id: 'a\0b' }, 'NOT_FOUND', 'id'],
    ['Check', { service: 'x'.repeat(10_000) }, 'RESOURCE_EXHAUSTED', 'limit'],
    ['ReplayDelivery', { id: delivery }, 'FAILED_PRECONDITION', 'deleted'],
  ];
  for (const [name, request, code, words] of cases) {
    expect([name, await grpc.call(name, request)]).toMatchObject([
      name,
      { code, details: expect.stringContaining(words) },
    ]);
  }
  await grpc.ok('Publish', sized(2 ** 20));
  await grpc.ok('Publish', event(`{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`));
  expect((await grpc.ok('PublishBatch', { events: Array(1000).fill(event()) })).event_ids).toHaveLength(1000);
});

test('deliveries and replays read the same as over HTTP', async () => {
  const { tenant, grpc, id: webhook_id, receiver } = await setUp();
  await tenant.publishMany(3);
  const [{ id }] = await tenant.deliveries('status=delivered', 3);
  expect(await grpc.ok('GetDelivery', { id })).toEqual(withoutNulls(await tenant.get(`/v1/deliveries/${id}`)));

  const first = await grpc.ok('ListDeliveries', { webhook_id, limit: 2, since: '2020-01-01T00:00:00Z' });
  const second = await grpc.ok('ListDeliveries', { webhook_id, cursor: first.next_cursor, status: '' });
  expect([...first.data, ...second.data]).toMatchObject(withoutNulls((await tenant.get('/v1/deliveries')).data));
  expect([first.data.length, second.next_cursor]).toEqual([2, undefined]);

  const job = await grpc.ok('StartReplay', { webhook_id, status: 'delivered' });
  await until(async () => (await grpc.ok('GetReplay', { id: job.id })).status === 'done');
  expect(await grpc.ok('GetReplay', { id: job.id })).toEqual(await tenant.get(`/v1/replays/${job.id}`));
  expect(await receiver.received(6)).toHaveLength(6);
});

test('the operator replays an email and a delivery for the tenant that x-tenant-id names', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const { id } = await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
  const original = await tenant.delivery('status=delivered');
  expect((await connect(postern.operator.headers).call('ReplayEmail', { id })).code).toBe('NOT_FOUND');

  const grpc = connect(tenant.operator.headers);
  const email = await grpc.ok('ReplayEmail', { id });
  const delivery = await grpc.ok('ReplayDelivery', { id: original.id });
  expect(email).toMatchObject({ email_id: id, queued: true, webhook_url: receiver.url });
  const replays = (await receiver.received(3)).slice(1).map(({ json }) => [json.event_id, json.data.replay_of]);
  expect(Object.fromEntries(replays)).toEqual({
    [email.deliveries[0].event_id]: original.event_id,
    [delivery.event_id]: original.event_id,
  });
});

test('a watcher gets the records that fit, until its key is revoked', async () => {
  const { tenant } = await setUp();
  const { id, key } = await tenant.post('/v1/api-keys', { name: 'Watcher', scopes: ['read'] });
  const watch = await connect({ authorization: `Bearer ${key}` }).watch('WatchDeliveries', { status: 'delivered' });
  const event_id = await tenant.publish();
  await until(() => watch.messages.length > 0);
  await tenant.ok('DELETE', `/v1/api-keys/${id}`);
  expect(await watch.ended).toBe('UNAUTHENTICATED');
  expect(watch.messages).toMatchObject([{ type: 'delivery.succeeded', event_id, status_code: 200, attempt: 1 }]);
});

test('a watcher that leaves frees its place', async () => {
  const { grpc } = await setUp();
  const watches = await Promise.all(Array.from({ length: 100 }, () => grpc.watch('WatchDeliveries')));
  expect(await (await grpc.watch('WatchDeliveries')).ended).toBe('FAILED_PRECONDITION');
  for (const watch of watches) watch.cancel();
  await until(async () => {
    const watch = await grpc.watch('WatchDeliveries');
    watch.cancel();
    return (await watch.ended) === 'CANCELLED';
  });
});

test('a call with no key is refused before its request is read', async () => {
  expect(await connect().stall('PublishBatch')).toBe('UNAUTHENTICATED');
});

async function servicesOf(process) {
  const folder = dirname(require.resolve('@grpc/reflection/package.json'));
  const { grpc } = loadPackageDefinition(loadSync(join(folder, 'build/proto/grpc/reflection/v1/reflection.proto')));
  const channelOverride = connect({}, process).client.getChannel();
  const client = new grpc.reflection.v1.ServerReflection('', credentials.createInsecure(), { channelOverride });
  const [answer] = await once(client.ServerReflectionInfo().end({ listServices: '*' }), 'data');
  return answer.listServicesResponse.service.map(({ name }) => name.split('.').at(-1)).sort();
}

test('each app serves its own service, and only ingest and admin load gRPC', async () => {
  expect(await servicesOf(postern.process())).toEqual(['AdminService', 'Health', 'IngestService']);
  const admin = await (await addBeside(postern, 'admin')).start();
  expect(await servicesOf(admin)).toEqual(['AdminService', 'Health']);
  expect((await connect(postern.operator.headers, admin).call('Publish', event())).code).toBe('UNIMPLEMENTED');
  await admin.stop();

  const loadsGrpc = (apps) => {
    const imports = apps.map((app) => `require('./dist/apps/${app}/src/${app}.module');`).join('');
    const script = `require('./dist/libs/api/src'); ${imports} Object.keys(require.cache).join().includes('@grpc/')`;
    return execFileSync(process.execPath, ['-p', script], { cwd: ROOT, encoding: 'utf8' }).trim();
  };
  const others = SERVICES.filter((app) => app !== 'ingest' && app !== 'admin');
  expect([loadsGrpc(others), loadsGrpc(['ingest'])]).toEqual(['false', 'true']);
});

test('with a certificate, the port speaks TLS alone', async () => {
  const { ca, cert, key } = issueCertificate(postern.home, 'grpc');
  const ingest = await addBeside(postern, 'ingest', { POSTERN_GRPC_TLS_CERT: cert, POSTERN_GRPC_TLS_KEY: key });
  await ingest.start();
  const secure = new GrpcClient(ingest, postern.operator.headers, credentials.createSsl(readFileSync(ca)));
  expect((await secure.call('Publish', event())).code).toBe('OK');
  expect((await secure.call('ListDeliveries')).code).toBe('UNIMPLEMENTED');
  expect((await connect(postern.operator.headers, ingest).call('Publish', event())).code).toBe('UNAVAILABLE');
  await ingest.stop();
});

test('a request that never ends is cut off', async () => {
  expect(new Set(await stalled)).toEqual(new Set(['DEADLINE_EXCEEDED']));
});

test('health follows a dependency, and a deadline holds while it is frozen', async () => {
  const grpc = connect(postern.operator.headers);
  const { messages } = await grpc.watch('Watch', { service: 'postern.v1.AdminService' });
  const lock = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await lock.connect();
  try {
    await lock.query('BEGIN; LOCK config_changes, deliveries');
    expect((await grpc.call('ListDeliveries', {}, { deadline: Date.now() + 200 })).code).toBe('DEADLINE_EXCEEDED');
    await until(async () => (await grpc.ok('Check')).status === 'NOT_SERVING');
    const unknownKey = await connect({ authorization: 'Bearer pk_new' }).call('Publish', event());
    expect(unknownKey).toMatchObject({ code: 'UNAVAILABLE', trailers: { 'retry-after': '5' } });
  } finally {
    await lock.end();
  }
  await until(() => messages.length >= 3);
  expect(messages.slice(0, 3).map(({ status }) => status)).toEqual(['SERVING', 'NOT_SERVING', 'SERVING']);
});

test('a stop ends open streams, and does not wait for them', async () => {
  const grpc = connect(postern.operator.headers);
  const watches = [await grpc.watch('WatchDeliveries'), await grpc.watch('Watch')];
  expect(await postern.process().stop()).toBe(0);
  for (const { ended } of watches) expect(await ended).toBe('UNAVAILABLE');
  expect(postern.process().output).not.toMatch(/Stopped before|"level":"error"/);
});
