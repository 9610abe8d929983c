import { once } from 'node:events';
import { createServer } from 'node:http';
import { launch } from './console/browser';
import { GrpcClient } from './grpc/client';
import { Client, EMAILS, ROUTES, Tenant } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

/** Two sites that frame the address in their page's fragment. Only the first is listed. */
const FRAMING_PAGE = `<iframe width="1100" height="900"></iframe>
  <script>document.querySelector('iframe').src = location.hash.slice(1)</script>`;
const sites = [0, 1].map(() =>
  createServer((_, response) => response.setHeader('content-type', 'text/html').end(FRAMING_PAGE)),
);
const originOf = (site) => `http://127.0.0.1:${site.address().port}`;
const env: Record<string, string> = {
  POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32',
  POSTERN_PORTAL_NAME: 'Shopwise',
  POSTERN_PORTAL_COLOR: '#0a7d55',
};
beforeAll(async () => {
  for (const site of sites) await once(site.listen(0, '127.0.0.1'), 'listening');
  env.POSTERN_PORTAL_ORIGINS = originOf(sites[0]);
});
afterAll(() => sites.forEach((site) => site.close()));

const postern = usePostern({ env });
const clientOf = (key) => new Client(postern, { authorization: `Bearer ${key}` });
const statusOf = async (client, ...request) => (await client.call(...request)).status;

describe('a tenant under your own id', () => {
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

  test("a token cannot subscribe to mail, watch it, or move the platform's headers to another host", async () => {
    const tenant = await postern.tenant();
    const { id } = await tenant.webhook({ headers: { 'X-Token': 'secret' } });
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

  test('works in a frame on a listed origin alone, and says when its link has expired', async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox(undefined, { name: 'Mailbox' });
    await postern.operator.ok('PUT', '/v1/event-types/order.paid', {
      description: 'It was paid.',
      example: { total: 5 },
    });
    let status = 500;
    const receiver = await postern.receiver(() => status);
    const brief = await tenant.post('/v1/portal-sessions', { ttl_seconds: 1 });
    const { url, token } = await tenant.post('/v1/portal-sessions');

    const browser = await launch();
    try {
      const page = await browser.newPage({ viewport: { width: 1200, height: 1000 } });
      const [requests, faults] = [[], []];
      page.on('request', (request) => requests.push(request));
      page.on('pageerror', (error) => faults.push(error.message));
      await page.goto(`${originOf(sites[0])}/#${url}`);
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
      expect(receiver.requests.map(({ json }) => json.data)).toEqual([{ total: 5 }, { total: 5 }]);
      expect((await tenant.get('/v1/webhooks')).data[0].event_types).toEqual(['order.paid']);
      const pages = { Deliveries: 'order.paid', Replays: 'No replays yet', 'Event types': 'It was paid.' };
      for (const [name, text] of Object.entries(pages)) {
        await frame.getByRole('navigation').getByRole('link', { name }).click();
        await sees(text);
      }
      for (const request of requests) {
        const { authorization, ...headers } = await request.allHeaders();
        expect(request.url().split('#')[0] + JSON.stringify(headers)).not.toContain(token);
        expect((await request.response())?.status()).not.toBe(403);
      }

      await until(() => Date.now() > Date.parse(brief.expires_at));
      await page.locator('iframe').evaluate((it, src) => (it.src = src), brief.url);
      await sees('This link has expired');
      expect(faults).toEqual([]);

      const refusal = page.waitForEvent('console', (line) => line.text().includes('frame-ancestors'));
      await page.goto(`${originOf(sites[1])}/#${url}`);
      await refusal;
      expect(await frame.getByText('Shopwise').count()).toBe(0);
    } finally {
      await browser.close();
    }
    expect(postern.process().output).not.toContain(token);
  }, 600_000);
});
