import { reservePort } from '@postern/stack';
import { join } from 'node:path';
import { launch } from './console/browser';
import { GrpcClient } from './grpc/client';
import { Client, EMAILS, ROUTES, Tenant } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { Run } from './system/run';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const env: Record<string, string> = {
  POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32',
  POSTERN_PORTAL_NAME: 'Shopwise',
  POSTERN_PORTAL_COLOR: '#0a7d55',
};
/** The example platform runs on two origins. Only the first is listed. */
let sites: Awaited<ReturnType<typeof reservePort>>[];
const originOf = ({ port }) => `http://127.0.0.1:${port}`;
beforeAll(async () => {
  sites = [await reservePort(), await reservePort()];
  env.POSTERN_PORTAL_ORIGINS = originOf(sites[0]);
});
afterAll(() => sites.forEach(({ release }) => release()));

const postern = usePostern({ env });
const clientOf = (key) => new Client(postern, { authorization: `Bearer ${key}` });
const statusOf = async (client, ...request) => (await client.call(...request)).status;

describe('a tenant under your own id', () => {
  test('keeps the numbers in its metadata, also in the answer to a repeated call', async () => {
    const textOf = async (...call) => (await postern.operator.fetch(...call)).text();
    const body = '{"name": "Exact", "metadata": {"id": 9007199254740993, "share": 1.0}}';
    const create = () => textOf('POST', '/v1/tenants', body, { 'idempotency-key': 'exact' });
    const made = await create();
    const path = `/v1/tenants/${JSON.parse(made).id}`;
    const later = [await create(), await textOf('PATCH', path, { name: 'New' }), await textOf('GET', '/v1/tenants')];
    for (const text of [made, ...later]) expect(text).toContain('"metadata":{"id":9007199254740993,"share":1.0}');
    expect(await textOf('PATCH', path, `{"metadata":{"n":${'9'.repeat(5000)}}}`)).toContain('at most 4 KiB');
  });

  test('is created, changed and paged, and its id ends with it', async () => {
    const { operator } = postern;
    const path = '/v1/tenants/-Cus_1-a';
    const made = await operator.call('PUT', path, { name: 'Acme', metadata: { plan: 'pro' } });
    expect(made).toMatchObject({ status: 201, body: { id: '-Cus_1-a', metadata: { plan: 'pro' } } });
    const changed = await operator.call('PUT', path, { name: 'Acme Ltd' });
    expect(changed).toMatchObject({ status: 200, body: { ...made.body, name: 'Acme Ltd' } });
    const { next_cursor } = await operator.get('/v1/tenants?limit=1');
    expect((await operator.get(`/v1/tenants?cursor=${next_cursor}`)).data.at(-1).id).toBe('default');
    expect((await operator.get('/v1/audit')).data[0]).toMatchObject({ action: 'tenants.put', target_id: '-Cus_1-a' });
    await operator.ok('DELETE', path);
    expect(await statusOf(operator, 'PUT', path, { name: 'Again' })).toBe(409);
    for (const id of ['a.b', 'a%2Fb', '*', '%C3%A9', 'a'.repeat(65)])
      expect([id, await statusOf(operator, 'PUT', `/v1/tenants/${id}`, { name: 'Bad' })]).toEqual([id, 422]);
  });

  test('gets mail whose attachment can be downloaded', async () => {
    const id = 'Org-1_'.padEnd(64, 'x');
    await postern.operator.ok('PUT', `/v1/tenants/${id}`, { name: 'Long' });
    const operator = postern.operator.actingOn(id);
    const { key } = await operator.post('/v1/api-keys', { name: 'Test' });
    await operator.post('/v1/domains', { name: 'own-id.test' });
    const tenant = new Tenant(postern, id, key, 'own-id.test', operator);
    const { receiver } = await tenant.mailbox();
    await tenant.post(`${EMAILS}?to=a@own-id.test`, message({ file: { name: 'a.pdf', content: Buffer.from('file') } }));
    const [{ json }] = await receiver.received();
    expect(await (await fetch(json.data.email.attachments[0].download_url)).text()).toBe('file');
  });
});

describe('the catalogue', () => {
  test('checks examples and new subscriptions, and sends samples', async () => {
    const { operator } = postern;
    const tenant = await postern.tenant();
    const { id, receiver } = await tenant.webhook({ event_types: ['old.type'] });
    const type = { description: 'Paid', schema: { required: ['total'] }, example: { total: 5 } };
    const long = `shop/${'x'.repeat(123)}`;
    expect(await statusOf(operator, 'PUT', '/v1/event-types/order.paid', { ...type, example: {} })).toBe(422);
    expect(await statusOf(operator, 'PUT', '/v1/event-types/order.paid', { description: 'First' })).toBe(201);
    expect(await statusOf(operator, 'PUT', '/v1/event-types/order.paid', type)).toBe(200);
    await operator.ok('PUT', `/v1/event-types/${encodeURIComponent(long)}`, { description: 'No example' });

    const publisher = await tenant.post('/v1/api-keys', { name: 'Publisher', scopes: ['publish'] });
    const reader = clientOf(publisher.key);
    const first = await reader.get('/v1/event-types?limit=1');
    expect(first.data).toMatchObject([{ name: long, example: null }]);
    expect((await reader.get(`/v1/event-types?cursor=${first.next_cursor}`)).data).toMatchObject([type]);

    const subscribe = (...event_types) => statusOf(tenant, 'PATCH', `/v1/webhooks/${id}`, { event_types });
    expect(await subscribe('old.type', 'order.*', 'bounced', 'delivery.exhausted')).toBe(200);
    expect([await subscribe('order.payed'), await subscribe('orders.*')]).toEqual([422, 422]);
    await expect(tenant.webhook({ event_types: ['old.type'] })).rejects.toThrow('422');

    const sample = (event_type) => statusOf(tenant, 'POST', `/v1/webhooks/${id}/test`, { event_type });
    expect([await sample('unknown'), await sample(long), await sample('order.paid')]).toEqual([422, 422, 202]);
    expect((await receiver.received())[0].json).toMatchObject({ event: 'order.paid', data: { total: 5 } });

    for (const name of ['order.paid', long]) await operator.ok('DELETE', `/v1/event-types/${encodeURIComponent(name)}`);
    expect(await statusOf(reader, 'GET', '/v1/event-types/order.paid')).toBe(404);
    expect(await subscribe('anything')).toBe(200);
  });
});

describe('for all tenants', () => {
  test("a key publishes to each item's tenant, and takes the keys that it made with it", async () => {
    const [first, second] = [await postern.tenant(), await postern.tenant()];
    const hooks = [await first.webhook(), await second.webhook()];
    const input = { name: 'All', all_tenants: true };
    const { id, key } = await postern.operator.post('/v1/api-keys', input);
    const all = clientOf(key);
    const batchOf = (...ids) => ({
      events: ids.map((tenant_id) => ({ tenant_id, event_type: 'a', data: { tenant_id } })),
    });
    const publish = (client, ...ids) => statusOf(client, 'POST', '/v1/events/batch', batchOf(...ids));
    expect(await publish(all, first.id, undefined)).toBe(422);
    expect([await publish(all, first.id, 'nobody'), await publish(all, '*')]).toEqual([404, 404]);
    expect(await publish(first, first.id, second.id)).toBe(404);
    expect(await publish(all, first.id, second.id)).toBe(202);
    const events = [{ tenant_id: second.id, event_type: 'a', data_json: '{}' }];
    await new GrpcClient(postern.process(), all.headers).ok('PublishBatch', { events });
    expect(await hooks[1].receiver.received(2)).toHaveLength(2);
    expect((await hooks[0].receiver.received()).map(({ json }) => json.data)).toEqual([{ tenant_id: first.id }]);

    const onFirst = all.actingOn(first.id);
    expect(await statusOf(onFirst, 'POST', '/v1/api-keys', input)).toBe(403);
    expect(await onFirst.post('/v1/domains', { name: 'unproved.test' })).toMatchObject({ verified: false });
    const ofDefault = all.actingOn('default');
    expect(await statusOf(ofDefault, 'DELETE', `/v1/api-keys/${id}`)).toBe(404);
    for (const path of ['/v1/api-keys', '/v1/audit'])
      expect(JSON.stringify(await ofDefault.get(path))).not.toContain(id);
    expect((await postern.operator.get('/v1/api-keys')).data[0]).toMatchObject({ id, all_tenants: true });

    const made = [
      (await onFirst.post('/v1/api-keys', { name: 'Made' })).key,
      (await onFirst.post('/v1/portal-sessions')).token,
    ];
    const statuses = () => Promise.all(made.map((secret) => statusOf(clientOf(secret), 'GET', '/v1/me')));
    expect(await statuses()).toEqual([200, 200]);
    await postern.operator.ok('DELETE', `/v1/api-keys/${id}`);
    expect(await statuses()).toEqual([401, 401]);
  });

  test("a webhook gets every tenant's notices, and only the operator sees it", async () => {
    const [{ operator }, tenant, receiver] = [postern, await postern.tenant(), await postern.receiver()];
    const input = { url: receiver.url, all_tenants: true };
    expect(await statusOf(tenant, 'POST', '/v1/webhooks', input)).toBe(403);
    expect(await statusOf(operator, 'POST', '/v1/webhooks', { ...input, event_types: ['*'] })).toBe(422);
    const { id } = await operator.post('/v1/webhooks', input);
    const failing = await tenant.webhook({ retry_schedule: [] }, () => 500);
    await tenant.publish();
    const [{ json }] = await receiver.received();
    expect(json).toMatchObject({ event: 'delivery.exhausted', data: { tenant_id: tenant.id, webhook_id: failing.id } });
    const delivery = await until(async () => (await operator.get(`/v1/deliveries?webhook_id=${id}`)).data[0]);
    expect(await operator.get(`/v1/deliveries/${delivery.id}`)).toMatchObject({ event_id: json.event_id });

    const ofDefault = clientOf((await operator.post('/v1/api-keys', { name: 'Default' })).key);
    expect((await ofDefault.get('/v1/webhooks')).data).toEqual([]);
    for (const path of [`/v1/webhooks/${id}`, `/v1/deliveries/${delivery.id}`])
      expect(await statusOf(ofDefault, 'GET', path)).toBe(404);
    expect(await statusOf(operator.actingOn('*'), 'POST', '/v1/domains', { name: 'none.test' })).toBe(404);
    await operator.ok('DELETE', `/v1/webhooks/${id}`);
  });
});

test('every resource takes back what a GET gave, and refuses a stale If-Match', async () => {
  const tenant = await postern.tenant();
  const { id, route } = await tenant.mailbox(undefined, { headers: { 'X-Token': 'kept' } });
  const { operator } = tenant;
  await operator.ok('PUT', '/v1/event-types/echoed', { description: 'First' });
  const paths = [
    `/v1/webhooks/${id}`,
    `${ROUTES}/${route.id}`,
    `/v1/api-keys/${(await tenant.get('/v1/api-keys')).data[0].id}`,
    `/v1/domains/${(await tenant.get('/v1/domains')).data[0].id}`,
    `/v1/tenants/${tenant.id}`,
    '/v1/event-types/echoed',
  ];
  for (const path of paths) {
    const [method, field] = path.includes('event-types') ? ['PUT', 'description'] : ['PATCH', 'name'];
    const { body, headers } = await operator.call('GET', path);
    const read = { 'if-match': headers.get('etag') };
    const racing = ['a.test', 'b.test'].map((value) => operator.call(method, path, { ...body, [field]: value }, read));
    const [won, lost] = (await Promise.all(racing)).sort((a, b) => a.status - b.status);
    expect([path, won.status, lost.status]).toEqual([path, 200, 412]);
    expect((await operator.call('GET', path)).headers.get('etag')).toBe(won.headers.get('etag'));
    expect(await statusOf(operator, 'DELETE', path, undefined, read)).toBe(412);
  }
  const webhook = await tenant.get(paths[0]);
  expect(webhook.header_names).toEqual(['X-Token']);
  await expect(tenant.ok('PATCH', paths[0], { ...webhook, paused: true })).rejects.toThrow(/422 .*paused: /);
  await operator.ok('DELETE', '/v1/event-types/echoed');
});

describe('the portal', () => {
  test('a session outlives a rotation of its key, but not a narrowing', async () => {
    const tenant = await postern.tenant();
    const { id, key } = await tenant.post('/v1/api-keys', { name: 'Web' });
    const portal = clientOf((await clientOf(key).post('/v1/portal-sessions')).token);
    const rotated = clientOf((await tenant.post(`/v1/api-keys/${id}/rotate`)).key);
    expect(await statusOf(portal, 'GET', '/v1/webhooks')).toBe(200);
    expect(await statusOf(portal.actingOn('default'), 'GET', '/v1/webhooks')).toBe(404);
    await tenant.ok('PATCH', `/v1/api-keys/${id}`, { scopes: ['manage'] });
    expect(await statusOf(rotated, 'POST', '/v1/portal-sessions')).toBe(403);
    await tenant.ok('PATCH', `/v1/api-keys/${id}`, { scopes: ['read', 'manage'] });
    expect(await statusOf(portal, 'GET', '/v1/webhooks')).toBe(401);
    expect(await statusOf(clientOf((await rotated.post('/v1/portal-sessions')).token), 'GET', '/v1/webhooks')).toBe(
      200,
    );
  });

  test("a token cannot subscribe to mail, watch it, or move the platform's headers to another address", async () => {
    const tenant = await postern.tenant();
    const { id, receiver } = await tenant.webhook({ headers: { 'X-Token': 'secret' } });
    const portal = clientOf((await tenant.post('/v1/portal-sessions')).token);
    const watch = await new GrpcClient(postern.process(), portal.headers).watch('WatchDeliveries');
    const mailbox = await tenant.mailbox();
    await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
    await tenant.delivery(`webhook_id=${mailbox.id}&status=delivered`);
    await tenant.publish();
    await until(() => watch.messages.some(({ type }) => type === 'delivery.succeeded'));
    watch.cancel();
    expect(new Set(watch.messages.map(({ webhook_id }) => webhook_id))).toEqual(new Set([id]));

    const change = (body) => statusOf(portal, 'PATCH', `/v1/webhooks/${id}`, body);
    const { url } = await postern.receiver();
    expect(await change({ event_types: ['inbound.received'] })).toBe(403);
    expect(await statusOf(portal, 'POST', '/v1/webhooks', { url, event_types: ['inbound.received'] })).toBe(403);
    expect(await change({ destination: { type: 'poll' } })).toBe(422);
    expect(await change({ url: `${receiver.url}/moved` })).toBe(200);
    expect(await change({ url: `${receiver.url}/other` })).toBe(422);
    expect([await change({ url }), await change({ url, headers: null })]).toEqual([422, 200]);
  });

  test('a token cannot change a webhook for which earlier mail still waits', async () => {
    const tenant = await postern.tenant();
    const { id, route } = await tenant.mailbox(undefined, { retry_schedule: [3600] }, () => 500);
    await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
    await tenant.delivery('status=retrying');
    await tenant.ok('DELETE', `${ROUTES}/${route.id}`);
    const portal = clientOf((await tenant.post('/v1/portal-sessions')).token);
    expect(await statusOf(portal, 'PATCH', `/v1/webhooks/${id}`, { url: (await postern.receiver()).url })).toBe(409);
    expect((await portal.get(`/v1/deliveries?webhook_id=${id}`)).data).toEqual([]);
  });

  test('one session can be ended alone, with its stream', async () => {
    const tenant = await postern.tenant();
    const sessions = [await tenant.post('/v1/portal-sessions'), await tenant.post('/v1/portal-sessions')];
    const [ended, other] = sessions.map(({ token }) => clientOf(token));
    const watch = await new GrpcClient(postern.process(), ended.headers).watch('WatchDeliveries');
    const end = (client) => statusOf(client, 'DELETE', `/v1/portal-sessions/${sessions[0].id}`);
    const listed = async (client = tenant) => (await client.get('/v1/portal-sessions')).data.map(({ id }) => id).sort();
    const maker = await tenant.post('/v1/api-keys', { name: 'Revoked' });
    await clientOf(maker.key).post('/v1/portal-sessions');
    await tenant.ok('DELETE', `/v1/api-keys/${maker.id}`);
    expect([await listed(), await listed(await postern.tenant())]).toEqual([sessions.map(({ id }) => id).sort(), []]);
    expect([await end(other), await end(tenant), await end(tenant)]).toEqual([403, 204, 404]);
    expect([await statusOf(ended, 'GET', '/v1/me'), await statusOf(other, 'GET', '/v1/me')]).toEqual([401, 200]);
    await watch.ended;

    await postern.sql(`UPDATE portal_sessions SET expires_at = now() - interval '1 day' WHERE id = $1`, [
      sessions[1].id,
    ]);
    expect(await listed()).toEqual([]);
    await tenant.post('/v1/portal-sessions');
    expect(await postern.sql('SELECT FROM portal_sessions WHERE id = $1', [sessions[1].id])).toEqual([]);
  });

  test('a token sees a notice about an event, and neither one about mail nor its delivery or replay', async () => {
    const tenant = await postern.tenant();
    const portal = clientOf((await tenant.post('/v1/portal-sessions')).token);
    const grpc = new GrpcClient(postern.process(), portal.headers);
    const watch = await grpc.watch('WatchDeliveries');
    const { id, receiver } = await tenant.webhook({ event_types: ['delivery.exhausted'] });
    await tenant.mailbox(undefined, { retry_schedule: [] }, () => 500);
    await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
    const [hidden] = await tenant.deliveries(`webhook_id=${id}&status=delivered`);
    await until(() => tenant.post(`/v1/deliveries/${hidden.id}/replay`));
    await tenant.deliveries(`webhook_id=${id}&status=delivered`, 2);
    await tenant.webhook({ retry_schedule: [] }, () => 500);
    await tenant.publish();
    const shown = (await receiver.received(3))[2].json.event_id;
    await tenant.deliveries(`webhook_id=${id}&status=delivered`, 3);
    await until(() => tenant.get(`/v1/events/${shown}`));

    const event_type = 'delivery.exhausted';
    const lists = [
      await portal.get(`/v1/events?event_type=${event_type}`),
      await portal.get(`/v1/deliveries?webhook_id=${id}`),
      await grpc.ok('ListEvents', { event_type }),
      await grpc.ok('ListDeliveries', { webhook_id: id }),
    ];
    for (const { data } of lists) expect(data.map(({ event_id }) => event_id)).toEqual([shown]);
    for (const path of [`events/${hidden.event_id}`, `deliveries/${hidden.id}`, `deliveries/${hidden.id}/payload`])
      expect([path, await statusOf(portal, 'GET', `/v1/${path}`)]).toEqual([path, 404]);
    expect(await statusOf(portal, 'POST', `/v1/deliveries/${hidden.id}/replay`)).toBe(404);
    expect(await statusOf(portal, 'GET', `/v1/deliveries/${lists[1].data[0].id}/payload`)).toBe(200);
    await until(() => watch.messages.some(({ type }) => type === 'delivery.failed'));
    watch.cancel();
    expect(JSON.stringify(watch.messages)).not.toContain(hidden.event_id);

    const inBulk = async (client, webhook_id) => [
      (await client.get(`/v1/deliveries/count?webhook_id=${webhook_id}`)).count,
      (await client.post('/v1/replays', { webhook_id })).total,
    ];
    expect(await inBulk(portal, id)).toEqual([0, 0]);
    expect(await inBulk(tenant, id)).toEqual([3, 3]);
    const own = await portal.post('/v1/webhooks', { url: receiver.url, event_types: [event_type] });
    await portal.post(`/v1/webhooks/${own.id}/pause`);
    await tenant.publish();
    await tenant.deliveries(`webhook_id=${own.id}`);
    expect(await inBulk(portal, own.id)).toEqual([1, 1]);

    const backfilled = async (client) => {
      const job = await client.post(`/v1/webhooks/${own.id}/backfill`, { since: '2020-01-01' });
      await until(async () => (await client.get(`/v1/replays/${job.id}`)).status === 'done');
      return (await client.get(`/v1/replays/${job.id}`)).total;
    };
    await portal.post(`/v1/webhooks/${own.id}/resume`);
    expect([await backfilled(portal), await backfilled(tenant)]).toEqual([0, 2]);
  });

  test('works in the example platform on a listed origin alone, and says when its link has expired', async () => {
    const { key } = await postern.operator.post('/v1/api-keys', { name: 'Shop', all_tenants: true });
    const examples: Run[] = [];
    for (const { port } of sites) {
      const env = {
        PORT: String(port),
        POSTERN_URL: postern.process().url,
        POSTERN_API_KEY: key,
        POSTERN_ADMIN_KEY: postern.env.POSTERN_ADMIN_KEY,
        DATABASE_URL: postern.env.POSTERN_DATABASE_URL,
      };
      examples.push(
        await new Run([process.execPath, join(ROOT, 'dist/examples/platform/main.js')], { env }).printed('Open'),
      );
    }
    let status = 500;
    const receiver = await postern.receiver(() => status);

    const browser = await launch();
    try {
      const page = await browser.newPage({ viewport: { width: 1200, height: 1000 } });
      const [requests, faults] = [[], []];
      page.on('pageerror', (error) => faults.push(error.message));
      await page.goto(originOf(sites[0]));
      await page.getByLabel('Company').fill('Acme <b>');
      await page.getByRole('button', { name: 'Sign up' }).click();
      await page.getByRole('heading', { name: 'Acme <b>' }).waitFor();
      const customer = new URL(page.url()).pathname.slice(1);
      const tenant = postern.operator.actingOn(customer);
      const brief = await tenant.post('/v1/portal-sessions', { ttl_seconds: 1 });
      await tenant.post('/v1/webhooks', { name: 'Mailbox', url: receiver.url, event_types: ['inbound.received'] });
      await page.goto('about:blank');
      page.on('request', (request) => requests.push(request));
      await page.goto(`${originOf(sites[0])}/${customer}`);
      const token = (await page.getByTitle('Webhooks').getAttribute('src')).split('#/')[1];
      const frame = page.frameLocator('iframe');
      const press = (name) => frame.getByRole('button', { name, exact: true }).click();
      const sees = async (text) => {
        await frame.getByText(text).filter({ visible: true }).first().waitFor();
        expect(await frame.locator('body').innerText()).not.toMatch(/\bmail\b|email|mailbox|postern|operator|tenant/i);
      };
      await sees('Shopwise');
      await sees('No webhooks yet');
      const colour = await frame
        .getByRole('button', { name: 'New webhook' })
        .evaluate((it) => getComputedStyle(it).backgroundColor);
      expect(colour).toBe('rgb(10, 125, 85)');
      await press('New webhook');
      await frame.getByLabel('URL', { exact: true }).fill(receiver.url);
      await frame.getByRole('checkbox', { name: 'order.paid' }).check();
      await frame.getByText('Retries, limits and headers').click();
      await frame.getByLabel('Retry schedule').fill('none');
      await press('Create');
      await press('Done');
      await sees('Nothing has been sent to it yet');
      await press('Send a sample');
      await press('Send');
      await sees('Failed');
      status = 200;
      await press('Replay');
      await sees('Replay of');
      await sees('Delivered');
      expect(receiver.requests.map(({ json }) => json.data)).toEqual(Array(2).fill({ id: 'sample', total: 5 }));
      expect((await tenant.get('/v1/webhooks')).data[0].event_types).toEqual(['order.paid']);
      const pages = { Deliveries: 'order.paid', Replays: 'No replays yet', 'Event types': 'An order was paid.' };
      for (const [name, text] of Object.entries(pages)) {
        await frame.getByRole('navigation').getByRole('link', { name }).click();
        await sees(text);
      }
      for (const request of requests) {
        const { authorization, ...headers } = await request.allHeaders();
        expect(request.url().split('#')[0] + JSON.stringify(headers)).not.toContain(token);
        expect((await request.response())?.status()).not.toBe(403);
      }

      expect(postern.process().output).not.toContain(token);

      await page.getByLabel('Total').fill('42');
      await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Place an order' }).click()]);
      const [order] = await postern.sql('SELECT id, total FROM orders');
      expect((await receiver.received(3))[2].json).toMatchObject({
        event: 'order.paid',
        data: { ...order, total: 42 },
      });

      await until(() => Date.now() > Date.parse(brief.expires_at));
      await page.locator('iframe').evaluate((it, src) => (it.src = src), brief.url);
      await sees('This link has expired');
      expect(faults).toEqual([]);

      const refusal = page.waitForEvent('console', (line) => line.text().includes('frame-ancestors'));
      await page.goto(`${originOf(sites[1])}/${customer}`);
      await refusal;
      expect(await frame.getByText('Shopwise').count()).toBe(0);
    } finally {
      await browser.close();
    }
    for (const example of examples) expect(await example.stop()).toMatchObject({ code: 0, stderr: '' });
  }, 600_000);
});
