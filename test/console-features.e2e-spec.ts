import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Webhook } from 'standardwebhooks';
import { type Tab, useBrowser } from './console/browser';
import { issueCertificate } from './production/authority';
import { postmarkAccount, resendAccount } from './sources/providers';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

// Tenants set their webhooks' URLs here, and the receivers are on loopback.
const postern = usePostern({ env: { POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32' } });
const newTab = useBrowser(postern);

const BIG = '9007199254740993';
const closed = (tab: Tab) => tab.dialog.waitFor({ state: 'detached' });
const statusWith = async (key: string, headers = {}) =>
  (await fetch(postern.urlOf('GET', '/v1/webhooks'), { headers: { authorization: `Bearer ${key}`, ...headers } }))
    .status;

test('an event that nobody wanted is found, is used to write a filter and a transform, and is backfilled', async () => {
  const tenant = await postern.tenant();
  const receiver = await postern.receiver();
  const tab = await newTab(tenant.key, '/events');
  await tab.press('Publish an event');
  await tab.submit('Publish', { 'Event type': 'order.paid', Data: '{"id": ' });
  await tab.sees('data: is not JSON', tab.dialog);
  await tab.submit('Publish', { Data: `{"id": ${BIG}, "total": 250}` });
  await tab.row('Unrouted').click();
  await tab.sees('No webhook wanted it');
  await tab.sees(BIG);
  const eventId = /evt_\w+/.exec(tab.page.url())[0];
  await tenant.publish({ id: 2, total: 5 });

  await tab.go('Webhooks');
  await tab.press('New webhook');
  await tab.choose('Profile', 'standard');
  await tab.unfold('Filter and transform');
  await tab.choose('Try them on', 'by its id');
  await tab.dialog.getByLabel('Event id').fill(eventId);
  const dryRun = tab.dialog.getByRole('status', { name: 'Dry run' });
  for (const [label, expression, result] of [
    ['Filter', 'data.total >', /^filter: /],
    ['Filter', 'data.total > 300', 'The filter drops this event'],
    ['Filter', 'data.total > 100', 'This event passes'],
    ['Transform', '{"order": data.id}', `"order": ${BIG}`],
  ] as const) {
    await tab.dialog.getByLabel(label, { exact: true }).fill(expression);
    await tab.sees(result, dryRun);
  }
  await tab.unfold('Body and signature');
  const secret = `whsec_${Buffer.alloc(24, 7).toString('base64')}`;
  await tab.submit('Create', {
    URL: receiver.url,
    'Event types': 'order.*',
    'Header prefix': 'svix',
    'Your own secret': secret,
  });
  expect(await tab.takeSecret('The signing secret')).toBe(secret);
  await tab.press('Backfill');
  await tab.choose('Period', 'Between');
  await tab.submit('Start the backfill', { Since: '2020-01-02' });
  await tab.row('Backfill').filter({ hasText: 'Done' }).waitFor();

  const [{ text, headers }] = await receiver.received();
  const signed = ['id', 'timestamp', 'signature'].map((name) => [`webhook-${name}`, headers[`svix-${name}`]]);
  new Webhook(secret).verify(text, Object.fromEntries(signed));
  expect(text).toBe(`{"order":${BIG}}`);
  await tab.search(eventId);
  await tab.page.getByRole('link', { name: 'Open the event' }).click();
  await tab.row('Delivered').click();
  await tab.sees('Its data and all its deliveries');
  expect(receiver.requests).toHaveLength(1);
});

test('a filter is tried on an email with the content that the webhook would get', async () => {
  const tenant = await postern.tenant();
  await tenant.mailbox();
  await tenant.post(`${EMAILS}?to=support@${tenant.domain}`, 'Subject: Order\r\nX-Order: 41\r\n\r\nRefund, please\r\n');
  await tenant.delivery('status=delivered');
  const tab = await newTab(tenant.key, '/webhooks');
  await tab.press('New webhook');
  await tab.unfold('Filter and transform');
  const filter = 'data.email.body.text.startsWith("Refund") && data.email.header_list[1].value == "41"';
  await tab.dialog.getByLabel('Filter', { exact: true }).fill(filter);
  const dryRun = tab.dialog.getByRole('status', { name: 'Dry run' });
  await tab.sees('The filter drops this event', dryRun);
  await tab.unfold('Body and signature');
  await tab.choose('Mail content', 'The full text');
  await tab.sees('This event passes', dryRun);
});

test('a conflict and the event whose key it has lead to each other', async () => {
  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key, '/events');
  await tab.press('Publish an event');
  await tab.unfold('Keys');
  await tab.submit('Publish', { 'Event type': 'order.paid', Data: '{"n":1}', 'Idempotency key': 'order-7' });
  await closed(tab);
  await until(async () => (await tenant.get('/v1/events')).data[0]);
  await tenant.post('/v1/events/batch', {
    events: [{ event_type: 'order.paid', data: { n: 2 }, idempotency_key: 'order-7' }],
  });
  await until(async () => (await tenant.get('/v1/events')).data[1]);
  await tab.open('/events?status=conflict');
  await tab.row('order-7').click();
  await tab.sees('"n": 2');
  await tab.page.getByRole('link', { name: 'an earlier event' }).click();
  await tab.sees('"n": 1');
  await tab.row('Conflict').waitFor();
  await tab.go('Events');
  await tab.page.getByLabel('Until').fill('2020-01-02');
  await tab.press('Filter');
  await tab.sees('No event matches');
  expect(new URL(tab.page.url()).searchParams.get('until')).toBe('2020-01-01T18:30:00.000Z');
});

test('a webhook is polled with the token that was shown, and is then moved from broker to broker', async () => {
  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key, '/webhooks');
  await tab.press('New webhook');
  await tab.choose('Deliver to', 'polls');
  await tab.submit('Create', { 'Event types': '*' });
  await tab.takeSecret('The signing secret');
  const first = await tab.takeSecret('The poll token');
  await tab.press('Replace the token');
  await tab.submit('Replace the token');
  const second = await tab.takeSecret('The poll token');
  const [{ id }] = (await tenant.get('/v1/webhooks')).data;
  const path = `/v1/webhooks/${id}`;
  const poll = (token) =>
    fetch(postern.urlOf('POST', `${path}/poll`), { method: 'POST', headers: { authorization: `Bearer ${token}` } });
  expect([(await poll(first)).status, (await poll(second)).status]).toEqual([401, 200]);

  /** Also saves the form again untouched, which must change nothing. */
  async function moveTo(kind, fields, mechanism?) {
    await tab.press('Edit');
    await tab.choose('Deliver to', kind);
    if (mechanism) await tab.choose('Mechanism', mechanism);
    await tab.submit('Save', fields);
    await closed(tab);
    const moved = await tenant.get(path);
    await tab.press('Edit');
    await tab.submit('Save');
    await closed(tab);
    expect(await tenant.get(path)).toEqual({ ...moved, updated_at: expect.any(String) });
    return moved.destination;
  }
  const { url } = await postern.receiver();
  const [amqp, queue_url] = [url.replace('http', 'amqp'), url.replace('hook', '123456789012/orders')];
  expect(await moveTo('RabbitMQ', { 'Broker URL': amqp, Exchange: 'shop', 'User name': 'a', Password: 'b' })).toEqual({
    type: 'rabbitmq',
    url: amqp,
    exchange: 'shop',
  });
  expect(
    await moveTo('SQS', {
      'Queue URL': queue_url,
      'Access key id': 'A',
      'Secret access key': 'b',
      Region: 'eu-west-1',
    }),
  ).toEqual({ type: 'sqs', queue_url, region: 'eu-west-1' });

  const admin = postern.kafka.admin();
  await admin.connect();
  await admin.createTopics({ topics: [{ topic: 'orders' }] }).finally(() => admin.disconnect());
  const kafka = {
    Brokers: postern.env.POSTERN_KAFKA_BROKERS,
    Topic: 'orders',
    'User name': postern.env.POSTERN_KAFKA_SASL_USERNAME,
    Password: postern.env.POSTERN_KAFKA_SASL_PASSWORD,
    'Connect with TLS': false,
  };
  expect(await moveTo('Kafka', kafka, 'SCRAM-SHA-256')).toMatchObject({ sasl_mechanism: 'scram-sha-256' });
  await tenant.publish();
  await tenant.deliveries('status=delivered');
  expect(await moveTo('A URL', { URL: url })).toBeNull();
});

test('OAuth2 and certificates from the form reach a strict endpoint, outlast an edit, and can be removed', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'postern-console-'));
  const files = issueCertificate(folder, 'strict');
  const [cert, key, ca] = [files.cert, files.key, files.ca].map((file) => readFileSync(file, 'utf8'));
  rmSync(folder, { recursive: true });
  const seen = [];
  const server = createServer({ cert, key, ca, requestCert: true }, ({ url, headers }, response) => {
    seen.push(`${url} ${headers.authorization}`);
    response.setHeader('content-type', 'application/json').end('{"access_token":"T","token_type":"Bearer"}');
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key, '/webhooks');
  await tab.press('New webhook');
  for (const title of ['OAuth2', 'TLS certificates']) await tab.unfold(title);
  await tab.submit('Create', {
    URL: `${origin}/hook`,
    'Token URL': `${origin}/token`,
    'Client id': 'shop',
    'Client secret': 'sesame',
    'Client certificate': cert,
    'Its private key': key,
    'Private authority': ca,
  });
  await tab.takeSecret('The signing secret');
  await tab.sees('Valid until');
  await tab.press('Edit');
  await tab.unfold('Body and signature');
  await tab.choose('Body', 'The data alone');
  await tab.choose('Mail content', 'The full text');
  await tab.submit('Save');
  await closed(tab);
  await tab.press('Send a test');
  await tab.sees('took it at attempt 1');
  expect(seen).toEqual([`/token Basic ${btoa('shop:sesame')}`, '/hook Bearer T']);
  server.close().closeAllConnections();

  await tab.page.goBack();
  await tab.press('Edit');
  for (const title of ['OAuth2', 'TLS certificates']) await tab.unfold(title);
  await tab.submit('Save', { 'Token URL': '', 'Client id': '', 'Remove the certificates': true });
  await closed(tab);
  expect((await tenant.get('/v1/webhooks')).data).toMatchObject([
    { auth: null, tls: null, body: 'data', mail_content: 'full' },
  ]);
});

test('a source is set up by its steps, and says why a request was refused', async () => {
  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key, '/sources', { canSkipTime: true });
  const post = async (request) => {
    const url = await tab.page.getByRole('region', { name: 'Setup' }).locator('pre').first().innerText();
    return (await fetch(url, { method: 'POST', ...request })).status;
  };
  const create = async (provider, fields?) => {
    await tab.go('Sources');
    await tab.press('New source');
    await tab.choose('Provider', provider);
    await tab.submit('Create', fields);
  };

  const resend = resendAccount();
  const bounce = { type: 'email.bounced', data: { email_id: 'm1', to: ['ada@example.test'] } };
  await create('Resend');
  expect(await post(resend.post(bounce))).toBe(401);
  await tab.press('Set it');
  await tab.submit('Save', { 'Signing secret': resend.settings.secret });
  await closed(tab);
  expect(await post(resend.post(bounce))).toBe(200);
  const [{ id }] = (await tenant.get('/v1/sources')).data;
  await until(async () => (await tenant.get(`/v1/sources/${id}/requests`)).data.length === 2);
  await tab.skip(5);
  await tab.sees('1 event', tab.row('Accepted'));
  await tab.sees(/secret/, tab.row('Refused'));

  await create('Postmark');
  const postmark = postmarkAccount(await tab.takeSecret("The source's password"));
  const receipt = { RecordType: 'Delivery', Recipient: 'ada@example.test' };
  expect(await post(postmark.post(receipt))).toBe(200);
  const changed = postmarkAccount();
  await tab.press('Edit');
  await tab.submit('Save', { 'New password': changed.settings.password });
  await closed(tab);
  expect([await post(postmark.post(receipt)), await post(changed.post(receipt))]).toEqual([401, 200]);

  await create('Amazon SES', { 'Topic ARN': 'arn:aws:sns:xx-test-1:123456789012:mail' });
  await tab.sees('Give Amazon SES the URL');
  await tab.press('Edit');
  await tab.unfold('Mail that SES stores in S3');
  await tab.submit('Save', { Bucket: 'inbound-mail', 'Access key id': 'A', 'Secret access key': 'b' });
  await closed(tab);
  await tab.press('Edit');
  await tab.submit('Save', { Name: 'Renamed' });
  await closed(tab);
  expect((await tenant.get('/v1/sources')).data[0]).toMatchObject({
    name: 'Renamed',
    bucket: { name: 'inbound-mail' },
  });
  await tab.press('Delete');
  await tab.submit('Delete');
  await tab.row('Postmark').waitFor();
  expect(await tab.row('Renamed').count()).toBe(0);

  await tab.go('Events');
  for (const type of ['bounced', 'delivered']) await tab.row(type).first().waitFor();
});

test('a route from the form blocks mail by its DMARC result, and the list of emails says so', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const tab = await newTab(tenant.key, '/routes');
  await tab.press('New route');
  await tab.unfold('More conditions');
  await tab.choose('DMARC', 'none');
  await tab.submit('Create', { Name: 'Unproved', Recipient: `*@${tenant.domain}`, Block: true });
  await tab.sees('DMARC none', tab.row('Unproved'));
  await tab.page.getByLabel('To', { exact: true }).fill(`support@${tenant.domain}`);
  await tab.page.getByText('More about the message').click();
  for (const [result, outcome] of [
    ['pass', 'It would go to \u2068'],
    ['none', 'It would be blocked for support@'],
  ]) {
    await tab.page.getByLabel('Its DMARC result').selectOption(result);
    await tab.press('Try it');
    await tab.sees(outcome);
  }
  await postern.sendMail(`support@${tenant.domain}`, message({ subject: 'Free money' }));
  await postern.settled();
  await tab.go('Emails');
  await tab.sees('Blocked', tab.row('Free money'));
  expect(receiver.requests).toEqual([]);
});

test('a key that rotates itself stays signed in, and the audit trail names it', async () => {
  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key, '/keys');
  await tab.press('Rotate');
  await tab.submit('Rotate');
  const key = await tab.takeSecret('The new key');
  expect([await statusWith(tenant.key), await statusWith(key)]).toEqual([401, 200]);
  await tab.go('Audit trail');
  await tab.sees('Test', tab.row('rotate'));
});

test('the operator makes a tenant under its own id with a quota, and a key and a webhook for all tenants', async () => {
  const tab = await newTab(postern.env.POSTERN_ADMIN_KEY, '/tenants');
  await tab.press('New tenant');
  await tab.unfold('Quota and metadata');
  await tab.submit('Create', { Name: 'Acme', Id: 'default', Quota: '50', Metadata: `{"id": ${BIG}}` });
  await tab.sees('there is a tenant default already', tab.dialog);
  await tab.submit('Create', { Id: 'cus_acme' });
  await tab.sees('50 a second', tab.row('Acme'));
  await tab.press('Edit', tab.row('Acme'));
  await tab.submit('Save', { Quota: '' });
  await closed(tab);
  const saved = await (await postern.operator.fetch('GET', '/v1/tenants/cus_acme')).text();
  expect(JSON.parse(saved).rate_quota).toBeNull();
  expect(saved).toContain(`"metadata":{"id":${BIG}}`);

  await tab.go('API keys');
  await tab.press('New key');
  await tab.submit('Create', { Name: 'Web tier', 'For all tenants': true });
  expect(await statusWith(await tab.takeSecret('The new key'), { 'x-tenant-id': 'cus_acme' })).toBe(200);
  await tab.sees('All tenants', tab.row('Web tier'));

  const notices = await postern.receiver();
  await tab.go('Webhooks');
  await tab.press('New webhook');
  await tab.submit('Create', { URL: notices.url, 'For all tenants': true });
  await tab.takeSecret('The signing secret');
  const tenant = await postern.tenant();
  await tenant.webhook({ retry_schedule: [] }, () => 500);
  await tenant.publish();
  expect((await notices.received())[0].json.data.tenant_id).toBe(tenant.id);
  await tab.row('delivery.exhausted').click();
  await tab.sees(tenant.id);
});

// It is last, because a catalogue limits what every tenant may subscribe to.
test('the catalogue keeps big integers, and a portal link offers only what its token can use, until it is ended', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const example = `{"id":${BIG},"2":1.0}`;
  const tab = await newTab(postern.env.POSTERN_ADMIN_KEY, `/t/${tenant.id}/event-types`);
  await tab.press('New event type');
  await tab.submit('Create', { Name: 'order.paid', Example: example });
  await tab.press('Edit');
  await tab.submit('Save', { Description: 'An order was paid.' });
  await closed(tab);
  await tab.go('Webhooks');
  await tab.press('Portal link');
  await tab.submit('Create');
  const link = await tab.takeSecret('The portal link');

  const portal = await newTab();
  const refused = [];
  portal.page.on('response', (response) => response.status() === 403 && refused.push(response.url()));
  await portal.page.goto(link);
  const shows = async (text) => {
    await portal.sees(text);
    expect(await portal.page.locator('#root').textContent()).not.toMatch(/mail\b|postern|operator|tenant|portal/i);
  };
  await portal.go('Event types');
  await portal.page.getByText('Example').click();
  await shows(BIG);
  expect(
    await portal.page
      .getByRole('main')
      .getByRole('button', { name: /New|Edit|Delete/ })
      .count(),
  ).toBe(0);
  await portal.go('Events');
  await shows('No events yet');
  expect(await portal.button('Publish an event').count()).toBe(0);
  await portal.press('Unrouted');
  await portal.page.getByLabel('Type').fill('order.paid');
  await portal.press('Filter');
  expect(portal.page.url()).toMatch(/\?status=unrouted&event_type=order.paid$/);
  await portal.go('Webhooks');
  await portal.row('Active').click();
  await portal.press('Edit');
  await portal.unfold('Filter and transform');
  await shows('This event passes');
  await portal.submit('Save');
  await closed(portal);
  await portal.press('Send a sample');
  await portal.submit('Send');
  expect((await receiver.received())[0].text).toContain(example);
  expect(refused).toEqual([]);

  await tab.press('End', tab.page.getByRole('region', { name: 'Portal links' }));
  await tab.submit('End');
  await tab.loses('Portal links');
  await portal.page.reload();
  await portal.sees('This link has expired');
  await tab.go('Event types');
  await tab.press('Delete');
  await tab.submit('Delete');
  await tab.sees('No event types are listed yet');
});
