import { createHmac, randomBytes } from 'node:crypto';
import { Client as Postgres } from 'pg';
import { GrpcClient, RPCS } from './grpc/client';
import { addBeside } from './system/beside';
import { Client, EMAILS, ROUTES } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();
const SCOPES = ['publish', 'read', 'manage'];
const bearer = (key) => ({ authorization: `Bearer ${key}` });
const grpcWith = (headers) => new GrpcClient(postern.process(), headers);
const EVENT = { event_type: 'order.paid', data_json: '{}' };

describe('every route and RPC', () => {
  let owner, stranger, ids, routes, lacking, stateOfOwner;

  beforeAll(async () => {
    [owner, stranger] = [await postern.tenant(), await postern.tenant()];
    const { id: webhook, route } = await owner.mailbox();
    const file = { name: 'a.pdf', content: Buffer.from('file') };
    const { id: email } = await owner.post(`${EMAILS}?to=a@${owner.domain}`, message({ file }));
    const delivery = await owner.delivery('status=delivered');
    const event = await owner.publish();
    await until(() => owner.get(`/v1/events/${event}`));
    const firstOf = async (path) => (await owner.get(path)).data[0].id;
    ids = {
      tenants: owner.id,
      'event-types': 'order.paid',
      'dead-letters': '0_0',
      'api-keys': await firstOf('/v1/api-keys'),
      domains: await firstOf('/v1/domains'),
      webhooks: webhook,
      routes: route.id,
      'portal-sessions': (await owner.post('/v1/portal-sessions')).id,
      sources: (await owner.post('/v1/sources', { name: 'Test', provider: 'postmark' })).id,
      intake: await firstOf('/v1/sources'),
      emails: email,
      attachments: (await owner.get(`${EMAILS}/${email}`)).attachments[0].id,
      events: event,
      deliveries: delivery.id,
      replays: (await owner.post('/v1/replays', { status: 'failed' })).id,
    };
    lacking = {};
    for (const scope of SCOPES) {
      const scopes = SCOPES.filter((other) => other !== scope);
      lacking[scope] = bearer((await owner.post('/v1/api-keys', { name: 'Lacking', scopes })).key);
    }
    lacking.operator = owner.headers;

    const { paths } = await owner.get('/openapi.json');
    routes = Object.entries(paths).flatMap(([template, methods]) =>
      Object.entries(methods).map(([method, { description }]) => ({
        name: `${method.toUpperCase()} ${template}`,
        method: method.toUpperCase(),
        path: template.replace(/([\w-]+)\/\{\w+\}/g, (_, kind) => `${kind}/${idOf(kind)}`),
        namesOne: template.includes('{'),
        needs: /publish|read|manage|operator|no key|Any/.exec(description)[0],
      })),
    );
    const lists = ['/v1/api-keys', '/v1/domains', '/v1/webhooks', ROUTES, EMAILS, '/v1/replays', '/v1/audit'];
    stateOfOwner = () => Promise.all(lists.map((path) => owner.get(path)));
  });

  function idOf(kind) {
    if (!ids[kind]) throw new Error(`Give this test a real one of the ${kind}`);
    return ids[kind];
  }

  // Valid, so that it is the id that is refused.
  const BODIES = {
    'PATCH /v1/domains/{id}': { name: 'other.test' },
    'POST /v1/webhooks/{id}/backfill': { since: '2020-01-01' },
    'POST /v1/webhooks/{id}/ack': { delivery_ids: [] },
  };

  /** Each route's status, by its name. */
  async function walk(chosen, headersOf) {
    const statuses = {};
    for (const route of chosen) {
      const response = await new Client(postern, headersOf(route)).fetch(route.method, route.path, BODIES[route.name]);
      await response.body?.cancel();
      statuses[route.name] = response.status;
    }
    return statuses;
  }

  async function expectAll(status, chosen, headersOf) {
    expect(chosen.length).toBeGreaterThan(10);
    expect(await walk(chosen, headersOf)).toEqual(Object.fromEntries(chosen.map(({ name }) => [name, status])));
  }

  const requestsOf = () => ({
    Publish: ['publish', EVENT],
    PublishBatch: ['publish', { events: [EVENT] }],
    ReplayEmail: ['manage', { id: ids.emails }],
    ReplayDelivery: ['manage', { id: ids.deliveries }],
    StartReplay: ['manage', { webhook_id: ids.webhooks }],
    StartBackfill: ['manage', { id: ids.webhooks, since: '2020-01-01' }],
    GetReplay: ['read', { id: ids.replays }],
    GetDelivery: ['read', { id: ids.deliveries }],
    ListDeliveries: ['read', { webhook_id: ids.webhooks }],
    GetEvent: ['read', { id: ids.events }],
    ListEvents: ['read', {}],
    WatchDeliveries: ['read', { webhook_id: ids.webhooks }],
  });

  async function expectRpcs(code, headersOf, names = Object.keys(RPCS)) {
    for (const name of names) {
      const [scope, request] = requestsOf()[name];
      expect([name, (await grpcWith(headersOf(scope)).call(name, request)).code]).toEqual([name, code]);
    }
  }

  test('but for health and what providers post refuses a missing, wrong or revoked key', async () => {
    const open = routes.filter(({ needs }) => needs === 'no key');
    expect(open.map(({ name }) => name)).toEqual([
      'GET /healthz',
      'GET /readyz',
      'POST /v1/intake/{id}',
      'POST /v1/intake/{id}/mime',
    ]);
    const revoked = await owner.post('/v1/api-keys', { name: 'Revoked' });
    await owner.ok('DELETE', `/v1/api-keys/${revoked.id}`);
    const guarded = routes.filter((route) => !open.includes(route));
    for (const headers of [{}, bearer('pk_wrong'), bearer(revoked.key)]) {
      await expectAll(401, guarded, () => headers);
      await expectRpcs('UNAUTHENTICATED', () => headers);
    }
  });

  test('refuses a key that has every scope but the one it needs', async () => {
    const scoped = routes.filter(({ needs }) => needs in lacking);
    await expectAll(403, scoped, ({ needs }) => lacking[needs]);
    await expectRpcs('PERMISSION_DENIED', (scope) => lacking[scope]);
    const writesWithLess = routes.filter(({ method, needs }) => method !== 'GET' && ['read', 'Any'].includes(needs));
    expect(writesWithLess.map(({ name }) => name)).toEqual(['POST /v1/webhooks/dry-run', `POST ${ROUTES}/dry-run`]);
  });

  test("finds nothing of another tenant's, and changes nothing", async () => {
    const before = await stateOfOwner();
    const own = routes.filter(({ needs }) => SCOPES.includes(needs));
    const named = own.filter(({ namesOne }) => namesOne);
    const byId = Object.keys(RPCS).filter((name) => requestsOf()[name][1].id);
    for (const headers of [stranger.headers, stranger.operator.headers]) {
      await expectAll(404, named, () => headers);
      await expectRpcs('NOT_FOUND', () => headers, byId);
    }
    const posing = () => ({ ...stranger.headers, 'x-tenant-id': owner.id });
    await expectAll(404, own, posing);
    await expectRpcs('NOT_FOUND', posing);
    expect(await stateOfOwner()).toEqual(before);

    const reads = named.filter(({ method }) => method === 'GET');
    expect(new Set(Object.values(await walk(reads, () => owner.headers)))).toEqual(new Set([200, 302]));
  });

  test('lets a portal token through only where it is listed, and never to mail', async () => {
    const tokenOf = async (body) => bearer((await owner.post('/v1/portal-sessions', body)).token);
    const [portal, readOnly] = [await tokenOf({}), await tokenOf({ read_only: true })];
    const guarded = routes.filter(({ needs }) => needs !== 'no key');
    const statuses = await walk(guarded, () => portal);
    // The webhook and the delivery are mail's, and the replay was not started in the portal.
    expect(Object.fromEntries(Object.entries(statuses).filter(([, status]) => status !== 403))).toEqual({
      'GET /v1/me': 200,
      'GET /v1/event-types': 200,
      'GET /v1/event-types/{name}': 404,
      'GET /v1/events': 200,
      'GET /v1/events/{id}': 200,
      'GET /v1/webhooks': 200,
      'POST /v1/webhooks': 422,
      'POST /v1/webhooks/dry-run': 422,
      'GET /v1/webhooks/{id}': 404,
      'PATCH /v1/webhooks/{id}': 404,
      'DELETE /v1/webhooks/{id}': 404,
      'POST /v1/webhooks/{id}/pause': 404,
      'POST /v1/webhooks/{id}/resume': 404,
      'POST /v1/webhooks/{id}/rotate-secret': 404,
      'POST /v1/webhooks/{id}/rotate-poll-token': 404,
      'POST /v1/webhooks/{id}/test': 404,
      'POST /v1/webhooks/{id}/backfill': 404,
      'POST /v1/webhooks/{id}/held/release': 404,
      'POST /v1/webhooks/{id}/held/cancel': 404,
      'GET /v1/deliveries': 200,
      'GET /v1/deliveries/count': 200,
      'GET /v1/deliveries/stream': 200,
      'GET /v1/deliveries/{id}': 404,
      'GET /v1/deliveries/{id}/payload': 404,
      'POST /v1/deliveries/{id}/replay': 404,
      'POST /v1/deliveries/{id}/release': 404,
      'POST /v1/deliveries/{id}/cancel': 404,
      'GET /v1/held': 200,
      'GET /v1/replays': 200,
      'POST /v1/replays': 422,
      'GET /v1/replays/{id}': 404,
      'POST /v1/replays/{id}/cancel': 404,
    });
    await expectAll(
      403,
      guarded.filter(({ needs }) => needs === 'manage'),
      () => readOnly,
    );
    const client = new Client(postern, portal);
    for (const path of ['/v1/webhooks', '/v1/deliveries', '/v1/replays'])
      expect((await client.get(path)).data).toEqual([]);

    const grpc = grpcWith(portal);
    const open = {
      ReplayDelivery: 'NOT_FOUND',
      GetDelivery: 'NOT_FOUND',
      GetReplay: 'NOT_FOUND',
      StartBackfill: 'NOT_FOUND',
      StartReplay: 'OK',
      ListDeliveries: 'OK',
      GetEvent: 'OK',
      ListEvents: 'OK',
    };
    for (const [name, code] of Object.entries(open)) await expectRpcs(code, () => portal, [name]);
    const closed = Object.keys(RPCS).filter((name) => !(name in open) && name !== 'WatchDeliveries');
    await expectRpcs('PERMISSION_DENIED', () => portal, closed);
    expect(await grpc.ok('StartReplay', { status: 'delivered' })).toMatchObject({ total: 0 });
    expect((await grpc.ok('ListDeliveries')).data).toEqual([]);
  });

  test("lets a key for all tenants act only on the tenant that it names, and make no operator's call", async () => {
    const all = bearer((await postern.operator.post('/v1/api-keys', { name: 'All', all_tenants: true })).key);
    const on = ({ id }) => ({ ...all, 'x-tenant-id': id });
    await expectAll(
      403,
      routes.filter(({ needs }) => needs === 'operator'),
      () => on(owner),
    );
    const own = routes.filter(({ needs }) => SCOPES.includes(needs));
    await expectAll(422, own, () => all);
    await expectRpcs('INVALID_ARGUMENT', () => all);
    await expectAll(404, own, () => on({ id: '*' }));
    await expectRpcs('NOT_FOUND', () => on({ id: '*' }));
    await expectAll(
      404,
      own.filter(({ namesOne }) => namesOne),
      () => on(stranger),
    );
    const reads = own.filter(({ method }) => method === 'GET');
    expect(await walk(reads, () => on(owner))).toEqual(await walk(reads, () => owner.headers));
    await expectRpcs('OK', () => on(owner), ['Publish', 'PublishBatch', 'GetDelivery', 'GetReplay']);
  });

  test("takes no other tenant's id or domain in a body", async () => {
    const actions = [{ type: 'webhook', webhook_id: ids.webhooks }];
    const route = await stranger.call('POST', ROUTES, { name: 'Theirs', match: { recipient: '*' }, actions });
    const mail = await stranger.call('POST', `${EMAILS}?to=a@${owner.domain}`, message());
    expect([route.status, mail.status]).toEqual([422, 422]);
    const filter = { webhook_id: ids.webhooks };
    expect(await stranger.post('/v1/replays', filter)).toMatchObject({ total: 0 });
    expect(await grpcWith(stranger.headers).ok('StartReplay', filter)).toMatchObject({ total: 0 });
  });

  test("lists and streams nothing of another tenant's", async () => {
    const [third, fourth] = [await postern.tenant(), await postern.tenant()];
    const lists = routes.filter(({ method, needs, namesOne }) => method === 'GET' && needs === 'read' && !namesOne);
    for (const { path } of lists.filter(({ path }) => !path.endsWith('/stream'))) {
      const text = JSON.stringify(await third.get(path));
      expect([path, Object.values(ids).filter((id) => text.includes(id))]).toEqual([path, []]);
    }
    expect((await third.get(`/v1/deliveries?webhook_id=${ids.webhooks}`)).data).toEqual([]);
    const grpc = grpcWith(third.headers);
    expect((await grpc.ok('ListDeliveries', { webhook_id: ids.webhooks })).data).toEqual([]);

    const watch = await grpc.watch('WatchDeliveries');
    const stream = await third.fetch('GET', '/v1/deliveries/stream');
    for (const tenant of [fourth, third]) {
      await tenant.webhook();
      await tenant.delivery(`status=delivered&event_id=${await tenant.publish()}`);
    }
    let events = '';
    for await (const chunk of stream.body) if ((events += Buffer.from(chunk)).includes('delivery.succeeded')) break;
    await until(() => watch.messages.length >= 2);
    watch.cancel();
    for (const text of [events, JSON.stringify(watch.messages)]) {
      expect([text.includes(third.id), text.includes(fourth.id)]).toEqual([true, false]);
    }
  });
});

describe('a quota', () => {
  const setQuota = (tenant, rate_quota) => postern.operator.ok('PATCH', `/v1/tenants/${tenant.id}`, { rate_quota });

  test('lets a larger batch pass, then defers that tenant alone on every protocol', async () => {
    const [tenant, other] = [await postern.tenant(), await postern.tenant()];
    const [mine, theirs] = [await tenant.mailbox(), await other.mailbox()];
    expect(await setQuota(tenant, 2)).toMatchObject({ name: 'Test', rate_quota: 2 });
    await tenant.publishMany(1000);

    const event = { event_type: 'order.paid', data: {} };
    const addressed = message().replace('support@example.test', `a@${tenant.domain}`);
    const calls = { '/v1/events': event, '/v1/events/batch': { events: [event] }, [EMAILS]: addressed };
    for (const [path, body] of Object.entries(calls)) {
      const { status, headers } = await tenant.call('POST', path, body);
      expect([status, Math.ceil(Number(headers.get('retry-after')) / 100)]).toEqual([429, 5]);
    }
    const { code, trailers } = await grpcWith(tenant.headers).call('Publish', EVENT);
    expect([code, Number(trailers['retry-after']) > 400]).toEqual(['RESOURCE_EXHAUSTED', true]);
    const [deferred, taken] = [`a@${tenant.domain}`, `a@${other.domain}`];
    await expect(postern.sendMail(deferred, message())).rejects.toMatchObject({ responseCode: 451 });
    expect((await postern.sendMail([deferred, taken], message())).rejected).toEqual([deferred]);
    await theirs.receiver.received();
    await other.publish();

    await setQuota(tenant, null);
    const { id } = await postern.sendMail(deferred, message());
    expect((await mine.receiver.received()).map(({ json }) => json.data.email.id)).toEqual([id]);
  });

  test('counts messages, and not what was refused', async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox();
    await setQuota(tenant, 0.01);
    expect((await tenant.call('POST', '/v1/events', {})).status).toBe(422);
    await postern.sendMail([`a@${tenant.domain}`, `b@${tenant.domain}`], message());
    await expect(tenant.publish()).rejects.toThrow('429');
  });
});

describe('the audit trail', () => {
  const summary = ({ actor, via, action, target_id, fields, outcome }) => [
    actor,
    via,
    action,
    target_id,
    fields,
    outcome,
  ];

  test('says who did what over HTTP and gRPC, with no secret and no refused call', async () => {
    const tenant = await postern.tenant();
    const [{ id: keyId }] = (await tenant.get('/v1/api-keys')).data;
    const { id, secret } = await tenant.webhook({ headers: { 'X-Token': 'hidden-value' } });
    const rotated = await tenant.post(`/v1/webhooks/${id}/rotate-secret`);
    const { id: delivery } = await tenant.delivery(`event_id=${await tenant.publish()}`);
    await until(() => tenant.get(`/v1/deliveries/${delivery}/payload`));
    await tenant.post(`/v1/deliveries/${delivery}/replay`);
    const grpc = grpcWith(tenant.headers);
    await grpc.ok('ReplayDelivery', { id: delivery });
    const job = await grpc.ok('StartReplay', { status: 'failed' });
    await tenant.call('DELETE', `/v1/api-keys/${tenant.key}`);
    await tenant.call('PATCH', `/v1/webhooks/${id}`, { [secret]: 1 });
    await grpc.call('ReplayEmail', { id });
    await tenant.ok('DELETE', `/v1/webhooks/${id}`);

    const { data } = await tenant.get('/v1/audit');
    expect(data.map(summary).reverse()).toEqual([
      ['operator', 'http', 'api-keys.create', keyId, ['name'], 'done'],
      ['operator', 'http', 'domains.create', expect.any(String), ['name'], 'done'],
      ['operator', 'http', 'webhooks.create', id, ['url', 'event_types', 'headers'], 'done'],
      [keyId, 'http', 'webhooks.rotate-secret', id, [], 'done'],
      [keyId, 'http', 'deliveries.replay', delivery, [], 'done'],
      [keyId, 'grpc', 'deliveries.replay', delivery, [], 'done'],
      [keyId, 'grpc', 'replays.create', job.id, ['status'], 'done'],
      [keyId, 'http', 'webhooks.delete', id, [], 'done'],
    ]);
    const stored = JSON.stringify(await postern.sql('SELECT * FROM audit'));
    for (const text of [secret, rotated.secret, tenant.key, 'hidden-value']) expect(stored).not.toContain(text);
  });

  test("shows the operator's own calls to the operator alone, page by page", async () => {
    const { id } = await postern.operator.post('/v1/tenants', { name: 'Secret customer' });
    const { key } = await postern.operator.post('/v1/api-keys', { name: 'Of the default tenant' });
    const first = await postern.operator.get('/v1/audit?limit=1');
    const second = await postern.operator.get(`/v1/audit?limit=1&cursor=${first.next_cursor}`);
    expect(second.data).toMatchObject([{ action: 'tenants.create', target_id: id, tenant_id: null }]);
    expect((await new Client(postern, bearer(key)).get('/v1/audit')).data).toEqual(first.data);
  });

  test('has the entry before the change is made', async () => {
    const tenant = await postern.tenant();
    const lock = new Postgres(postern.env.POSTERN_DATABASE_URL);
    await lock.connect();
    await lock.query('BEGIN; SELECT lock_config()');
    const created = tenant.post('/v1/api-keys', { name: 'Slow' });
    await until(async () => (await tenant.get('/v1/audit')).data[0].outcome === 'unknown').finally(() => lock.end());
    const { id } = await created;
    expect((await tenant.get('/v1/audit')).data[0]).toMatchObject({ outcome: 'done', target_id: id });
  });

  test('loses its old entries to retention', async () => {
    const tenant = await postern.tenant();
    const aged = `UPDATE audit SET created_at = now() - interval '31 days' WHERE action IN ('tenants.create', 'domains.create')`;
    await postern.sql(aged);
    await until(async () => {
      await postern.sql('UPDATE retention SET due_at = now()');
      return (await postern.sql(`SELECT FROM audit WHERE created_at < now() - interval '30 days'`)).length === 0;
    });
    expect((await tenant.get('/v1/audit')).data).toMatchObject([{ action: 'api-keys.create' }]);
  });
});

test('the encryption key changes in one rolling deploy, and secrets and headers stay as they were', async () => {
  const [oldKey, newKey] = [postern.env.POSTERN_ENCRYPTION_KEY, randomBytes(32).toString('base64')];
  const keys = (key, retired = '') => ({ POSTERN_ENCRYPTION_KEY: key, POSTERN_RETIRED_ENCRYPTION_KEYS: retired });
  const expectRefusal = async (env) =>
    expect((await addBeside(postern, 'dispatcher', env)).start()).rejects.toThrow('POSTERN_RETIRED_ENCRYPTION_KEYS');
  const tenant = await postern.tenant();
  const { id, secret, receiver } = await tenant.webhook({ profile: 'sendhq', headers: { 'X-Token': 'first' } });
  const source = await tenant.post('/v1/sources', { name: 'Test', provider: 'postmark' });
  const expectSigned = async (token) => {
    const count = receiver.requests.length;
    await tenant.publish();
    const { headers, text } = (await receiver.received(count + 1))[count];
    const signature = createHmac('sha256', secret).update(text).digest('hex');
    expect(headers).toMatchObject({ 'x-token': token, 'x-sendhq-signature': signature, 'x-mlnd-attempt': '1' });
  };

  // A replica with the new key seals, long enough after its start to have switched if it were going to.
  const admin = await (await addBeside(postern, 'admin', keys(newKey, oldKey))).start();
  const [{ now }] = await postern.sql('SELECT now()');
  await expectRefusal(keys(newKey));
  const ticked = `SELECT FROM key_holders HAVING min(seen_at) > $1::timestamptz + interval '4 seconds'`;
  await until(async () => (await postern.sql(ticked, [now])).length > 0);
  const body = JSON.stringify({ headers: { 'X-Token': 'second' } });
  await fetch(`${admin.url}/v1/webhooks/${id}`, { method: 'PATCH', headers: tenant.headers, body });
  await expectSigned('second');

  await postern.process().stop();
  await until(() => admin.output.includes('The retired keys can go'));
  Object.assign(postern.process().env, keys(newKey));
  await Promise.all([postern.process().start(), expectRefusal(keys(oldKey))]);
  expect(await tenant.get(`/v1/sources/${source.id}`)).toMatchObject({ provider: 'postmark' });
  await expectSigned('second');
});
