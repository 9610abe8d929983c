import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { promisify } from 'node:util';
import { PLAIN_HOST, useBrowser } from './console/browser';
import { markup } from './console/markup';
import { issueCertificate } from './production/authority';
import { ROUTES } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { program } from './system/programs';

// Tenants set their webhooks' URLs here, and the receivers are on loopback.
const postern = usePostern({ env: { POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32' } });
const newTab = useBrowser(postern);

test('from signing in, through mail that fails, to a fixed URL and a replay that is delivered', async () => {
  const tenant = await postern.tenant();
  const receiver = await postern.receiver(({ path }, response) =>
    path === '/hook' ? 200 : void response.writeHead(404).end('No such page'),
  );
  const tab = await newTab('pk_wrong');
  await tab.sees('This key is unknown');
  await tab.signIn(` Bearer ${tenant.key} `);
  await tab.sees('Get your first delivery');

  await tab.go('Webhooks');
  await tab.press('New webhook');
  await tab.submit('Create', { URL: 'ftp://example.test', Name: 'Helpdesk' });
  await tab.sees(/^url: /, tab.dialog);
  await tab.dialog.getByText('Retries, limits and headers').click();
  await tab.submit('Create', { URL: `${receiver.url}-typo`, 'Retry schedule': '0s' });
  await tab.sees(/^whsec_/, tab.dialog);
  await tab.press('Done');

  await tab.go('Routes');
  await tab.press('New route');
  await tab.submit('Create', { Name: 'Support', Recipient: `support@${tenant.domain}`, Helpdesk: true });
  await tab.row('Support').waitFor();
  await tab.page.getByLabel('To', { exact: true }).fill(`support+billing@${tenant.domain}`);
  await tab.press('Try it');
  await tab.sees(/It would go to .Helpdesk/);

  await postern.sendMail(`support@${tenant.domain}`, message({ subject: 'Where is my order?' }));
  await tenant.deliveries('status=failed');
  await tab.search('where is my order');
  await tab.page.getByText('2 attempts failed, and no retry is left.').click();
  await tab.sees('The endpoint answered 404.');
  await tab.sees('No such page');
  await tab.sees('"Where is my order?"');

  await tab.page.getByRole('region', { name: 'Details' }).getByRole('link', { name: 'Helpdesk' }).click();
  await tab.press('Edit');
  await tab.submit('Save', { URL: receiver.url });
  await tab.dialog.waitFor({ state: 'detached' });
  await tab.page.goBack();
  await tab.press('Replay');
  await tab.sees('The endpoint took it at attempt 1.');

  expect(receiver.requests.map(({ path }) => path)).toEqual(['/hook-typo', '/hook-typo', '/hook']);
  expect(receiver.requests[2].json.data.replay_of).toBe(receiver.requests[0].json.event_id);
  expect(tab.requests.map((request) => request.url()).join()).not.toContain(tenant.key);
});

test('the commands that an empty overview shows bring the first deliveries', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox(undefined, { event_types: ['*'] });
  const tab = await newTab(tenant.key);
  await tab.sees(`support@${tenant.domain}`);
  program('curl');
  for (const command of await tab.page.locator('pre').allInnerTexts()) {
    await promisify(execFile)('sh', ['-c', command], { env: { PATH: process.env.PATH, KEY: tenant.key } });
  }
  expect((await receiver.received(2)).map(({ json }) => json.event).sort()).toEqual(['inbound.received', 'order.paid']);
});

test('each kind of id finds its delivery, whose payload is shown as it was published', async () => {
  const tenant = await postern.tenant();
  await tenant.mailbox(undefined, { name: 'Shop', event_types: ['*'] });
  const { event_id } = await tenant.post('/v1/events', '{"event_type":"order.paid","data":{"n":12345678901234567891}}');
  const email = await postern.sendMail(`orders@${tenant.domain}`, message());
  await tenant.deliveries('status=delivered', 2);
  const delivery = await tenant.delivery(`event_id=${event_id}`);
  const tab = await newTab(tenant.key);

  await tab.sees('Latency');
  await tab.page.keyboard.press('/');
  await tab.page.keyboard.type(`X-MLND-Event-Id: ${event_id}\n`);
  await tab.sees('The endpoint took it');
  for (const key of ['Tab', 'j', 'k', 'Enter']) await tab.page.keyboard.press(key);
  await tab.sees('12345678901234567891');
  for (const clue of [email.id, 'Ada <ADA@sender.test>']) {
    await tab.search(`evt_${'0'.repeat(32)}`);
    await tab.sees('This event has no delivery');
    await tab.search(clue);
    await tab.sees('Invoice question');
    await tab.sees('The endpoint took it');
  }
  await tab.search(delivery.id);
  await tab.page.waitForURL(`**/console/t/${tenant.id}/deliveries/${delivery.id}`);
  await tab.sees('Attempt 1');
});

test('an email is found by a filter, and is downloaded from, replayed and deleted', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const file = { name: 'فاتورة.pdf', content: Buffer.from('%PDF') };
  await postern.sendMail(`a@${tenant.domain}`, message({ subject: 'Wanted', file }));
  await postern.sendMail(`b@${tenant.domain}`, message({ subject: 'Other' }));
  await receiver.received(2);
  const tab = await newTab(tenant.key, '/emails?subject=other');
  await tab.row('Other').waitFor();
  await tab.press('Clear');
  await tab.row('Wanted').waitFor();
  expect(await tab.page.getByLabel('Subject').inputValue()).toBe('');
  await tab.page.getByLabel('To', { exact: true }).fill(`a@${tenant.domain}`);
  await tab.press('Filter');
  await tab.row('Other').waitFor({ state: 'detached' });
  await tab.row('Wanted').click();

  const saving = tab.page.waitForEvent('download');
  await tab.page.getByRole('link', { name: file.name }).click();
  expect(readFileSync(await (await saving).path())).toEqual(file.content);
  await tab.press('Replay');
  await tab.submit('Replay');
  expect((await receiver.received(3))[2].json.data.email.headers.subject).toBe('Wanted');
  await tab.press('Delete');
  await tab.submit('Delete');
  await tab.row('Other').waitFor();
  await tab.row('Wanted').waitFor({ state: 'detached' });
});

test('filters outlast a reload, and all that match are replayed', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook({ retry_schedule: [] }, ({ json }) => (json.data.n < 3 ? 500 : 200));
  await tenant.publishMany(5);
  await Promise.all([tenant.deliveries('status=failed', 3), tenant.deliveries('status=delivered', 2)]);
  const tab = await newTab(tenant.key, '/deliveries');

  await tab.press('Failed');
  await tab.page.getByLabel('Since').fill('2020-01-01T05:30');
  await tab.page.keyboard.press('Enter');
  await tab.page.waitForURL(/status=failed&since=2020-01-01T00%3A00/);
  await tab.page.reload();
  await tab.row('order.paid').first().waitFor();
  expect(await tab.row('order.paid').count()).toBe(3);
  expect(await tab.page.getByLabel('Since').inputValue()).toBe('2020-01-01 05:30');

  await tab.press('Replay all that match');
  await tab.submit('Start the replay');
  await tab.sees('3 of 3');
  const replayed = (await receiver.received(8)).slice(5);
  expect(replayed.map(({ json }) => json.data.n).sort()).toEqual([0, 1, 2]);
});

test('the live tail shows what the loop guard holds, which can be released or cancelled', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox(undefined, { loop_guard: { max_events: 1, window_seconds: 600 } });
  const tab = await newTab(tenant.key, '/deliveries?view=live');
  await tab.sees('Connected');
  for (let sent = 0; sent < 3; sent++) await postern.sendMail(`bot@${tenant.domain}`, message());

  await tab.row('Delivered').waitFor();
  await tab.row('Loop guard').nth(1).click();
  await tab.press('Release');
  await tab.sees('The endpoint took it');
  await tab.go('Overview');
  await tab.row('Deliveries wait for you').click();
  await tab.press('Cancel all');
  await tab.submit('Cancel all');
  await tab.sees('Cancelled 1 delivery.');
  await tenant.deliveries('status=cancelled');
  expect(receiver.requests).toHaveLength(2);
});

test('saving a form changes nothing that was not touched', async () => {
  const tenant = await postern.tenant();
  const { id } = await tenant.webhook({
    name: 'Billing',
    event_types: ['invoice.*', 'order.paid'],
    profile: 'standard',
    retry_schedule: [0, 0.5, 90, 3600],
    timeout_seconds: 2.5,
    max_concurrency: 3,
    rate_limit: 0.25,
    ordered: true,
    circuit_breaker: false,
    loop_guard: { max_events: 4, window_seconds: 60 },
    headers: { 'X-Token': 'secret' },
  });
  const route = await tenant.post(ROUTES, {
    name: 'Invoices',
    priority: 0,
    match: {
      recipient: { regex: '^(billing|ap)@' },
      sender: '*@sender.test',
      subject: { regex: ' no\\. \\d+ ' },
      headers: { 'X-Kind': '/invoice/', 'List-Id': { regex: 'a|b' } },
      has_attachments: true,
      is_spam: false,
      automatic: 'auto_*',
    },
    actions: [{ type: 'webhook', webhook_id: id }, { type: 'lifecycle' }, { type: 'stop' }],
  });
  const { updated_at, ...webhook } = await tenant.get(`/v1/webhooks/${id}`);
  const tab = await newTab(tenant.key, `/webhooks/${id}`);

  await tab.press('Edit');
  await tab.submit('Save', { Name: 'Renamed' });
  await tab.page.getByRole('heading', { name: 'Renamed' }).waitFor();
  await tab.go('Routes');
  await tab.press('Edit', tab.row('Invoices'));
  await tab.dialog.getByLabel('Renamed').waitFor();
  await tab.submit('Save', { Name: 'Bills' });
  await tab.row('Bills').waitFor();

  expect(await tenant.get(`/v1/webhooks/${id}`)).toMatchObject({ ...webhook, name: 'Renamed' });
  expect(await tenant.get(`${ROUTES}/${route.id}`)).toEqual({ ...route, name: 'Bills' });
});

test('a webhook is paused, tested, resumed, given a new secret and deleted', async () => {
  const tenant = await postern.tenant();
  const { id, receiver, secret } = await tenant.webhook();
  const tab = await newTab(tenant.key, `/webhooks/${id}`);

  await tab.press('Pause');
  await tab.sees('Paused.');
  await tab.press('Send a test');
  await tab.sees('The webhook is paused.');
  await tab.page.goBack();
  await tab.press('Resume');
  expect((await receiver.received())[0].json.event).toBe('webhook.test');
  await tab.press('Rotate secret');
  await tab.submit('Rotate');
  expect(await tab.dialog.getByText(/^whsec_/).innerText()).not.toBe(secret);
  await tab.page.keyboard.press('Escape');
  await tab.press('Delete');
  await tab.submit('Delete');
  await tab.sees('No webhooks yet');
});

test("over plain HTTP beyond loopback, a tenant's key makes a webhook that is delivered to over HTTPS", async () => {
  const tenant = await postern.tenant();
  const files = issueCertificate(postern.home, 'shop');
  const [ca, cert, key] = [files.ca, files.cert, files.key].map((file) => readFileSync(file, 'utf8'));
  const server = createServer({ cert, key }, (request, response) => request.resume() && response.end('Over TLS'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  postern.cleanups.push(() => server.close().closeAllConnections());
  const tab = await newTab(tenant.key, '/webhooks', { host: PLAIN_HOST });
  expect(await tab.page.evaluate(() => isSecureContext)).toBe(false);

  await tab.press('New webhook');
  await tab.submit('Create', { URL: `https://127.0.0.1:${server.address().port}/`, 'Event types': '*' });
  await tab.sees(/^whsec_/, tab.dialog);
  await tab.press('Done');
  const [{ id }] = (await tenant.get('/v1/webhooks')).data;
  await tenant.ok('PATCH', `/v1/webhooks/${id}`, { tls: { ca } });
  await tab.press('Send a test');
  await tab.sees('The endpoint took it at attempt 1.');
  await tab.sees('Over TLS');
});

test('a domain is verified once its record is in DNS', async () => {
  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key, '/domains');
  await tab.press('New domain');
  await tab.submit('Add', { Domain: 'In.Shop.test' });
  await tab.press('Verify');
  await tab.sees('DNS has no TXT record');
  await tab.sees('Missing');

  postern.dns.add('_postern.in.shop.test', 'TXT', await tab.page.getByText(/^postern-verification=/).innerText());
  await tab.press('Verify');
  await tab.sees(/^Verified$/);
});

test('the operator makes and opens a tenant, and discards a dead letter', async () => {
  await postern.produce('postern.publish', [{ value: markup('record') }]);
  const tab = await newTab(`POSTERN_ADMIN_KEY=${postern.env.POSTERN_ADMIN_KEY}`, '/tenants');
  await tab.press('New tenant');
  await tab.submit('Create', { Name: 'Northwind' });
  await tab.press('Open', tab.row('Northwind'));
  await tab.sees('Get your first delivery');
  await tab.go('Domains');
  await tab.press('New domain');
  await tab.submit('Add', { Domain: 'northwind.test' });
  await tab.sees('DNS health');
  const { id } = (await postern.operator.get('/v1/tenants')).data.find(({ name }) => name === 'Northwind');
  const domains = await postern.operator.ok('GET', '/v1/domains', undefined, { 'x-tenant-id': id });
  expect(domains.data).toMatchObject([{ name: 'northwind.test' }]);

  await tab.go('System');
  await tab.sees('postern.dispatcher');
  await tab.page.getByRole('article').locator('summary').click();
  await tab.sees(markup('record'));
  await tab.press('Discard');
  await tab.submit('Discard');
  await tab.sees('No dead letters');
});
