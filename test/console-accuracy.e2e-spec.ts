import { createHmac } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { useBrowser } from './console/browser';
import { EMAILS, ROUTES } from './system/client';
import { addDeliveriesAt } from './system/past-deliveries';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern({ env: { POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32' } });
const newTab = useBrowser(postern);

const operatorTab = (path) => newTab(postern.env.POSTERN_ADMIN_KEY, path);
const labelled = (tab, label) => tab.page.getByLabel(label, { exact: true });
const focused = (tab) => tab.page.evaluate(() => document.activeElement.closest('button, main')?.tagName);

describe('what it shows is true', () => {
  test('a dry run reads the form as mail, and follows the routes', async () => {
    const tenant = await postern.tenant();
    const { id } = await tenant.webhook({ name: 'Robots' });
    const match = { recipient: '*', sender: 'ada@sender.test', automatic: true, headers: { To: '*help@*' } };
    await tenant.post(ROUTES, { name: 'Away', match, actions: [{ type: 'webhook', webhook_id: id }] });
    const tab = await newTab(tenant.key, '/routes');

    await labelled(tab, 'To').fill(`Help Desk <help@${tenant.domain}>`);
    await labelled(tab, 'From').fill('Ada Lovelace <ada@sender.test>');
    await labelled(tab, 'Subject').fill('Automatic reply: x');
    await tab.press('Try it');
    await tab.sees(/It would go to .Robots/);
    await tab.press('Delete', tab.row('Away'));
    await tab.submit('Delete');
    await tab.sees('It would go to no webhook.');
    expect(await focused(tab)).toBe('MAIN');

    // Mail for the bare name goes to the default tenant.
    for (const [each, result] of [
      [tab, 'Refused'],
      [await operatorTab('/routes'), 'Accepted'],
    ] as const) {
      await labelled(each, 'To').fill('postmaster');
      await each.press('Try it');
      await each.sees(result, each.page.locator('.outcome', { hasText: 'postmaster' }));
    }
  });

  test('a period counts nothing from before it', async () => {
    const tenant = await postern.tenant();
    const minutesAgo = [60, 1440, 7 * 1440, 30 * 1440].flatMap((edge) => [edge - 10, edge + 2]);
    const times = minutesAgo.map((minutes) => Date.now() - minutes * 60_000);
    await addDeliveriesAt(postern, tenant.id, times);
    const tab = await newTab(tenant.key);

    for (const [period, total] of Object.entries({ Hour: 1, Day: 3, Week: 5, Month: 7 })) {
      await tab.press(period);
      await tab.sees(new RegExp(`^${total}$`), tab.page.locator('.tiles > div').first());
    }
  });

  test('a deleted email leaves no content, and its retry says why it ended', async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox(undefined, { retry_schedule: [3600] }, () => 500);
    await postern.sendMail(`a@${tenant.domain}`, message({ text: 'Confidential' }));
    const { id, email_id } = await tenant.delivery('status=retrying');
    const tab = await newTab(tenant.key, `/deliveries/${id}`);
    await tab.sees('"Confidential');

    await tab.page.getByRole('link', { name: email_id }).click();
    await tab.press('Delete');
    await tab.submit('Delete');
    await tab.sees('No emails yet');
    await tab.page.goBack();
    await tab.sees('Timeline');
    expect(await tab.page.getByText('Confidential').count()).toBe(0);
    await tab.sees(/It was cancelled.*Its email has been deleted/);
    expect(await tab.button('Replay').count()).toBe(0);
  });

  test('a failure that a replay delivered is counted before, shown after, and needs no attention', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook({ retry_schedule: [] }, () => 500);
    const [eventId] = await tenant.publishMany(2);
    await tenant.deliveries('status=failed', 2);
    receiver.handle = () => 200;
    const tab = await newTab(tenant.key, '', { canSkipTime: true });

    await tab.row('2 deliveries failed').click();
    await tab.press('Replay the failed');
    await tab.sees('2 deliveries found.');
    await tab.button('Start the replay').dblclick();
    await tenant.deliveries('status=delivered', 2);
    await tab.sees('2 delivered');
    // Counting comes to an end: a minute passes, in which the page reads the job again and counts nothing.
    await until(async () => {
      await Promise.all(tab.requests.map((request) => request.response()));
      const [counts, reads] = ['/deliveries/count', '/v1/me'].map((path) => tab.requestsFor(path).length);
      await tab.skip(61);
      await (await until(() => tab.requestsFor('/v1/me')[reads], 5000)).response();
      return tab.requestsFor('/deliveries/count').length === counts;
    });
    expect((await tenant.get('/v1/replays')).data).toHaveLength(1);
    await tab.go('Overview');
    await tab.sees('No webhook is paused, down or failing');
    await tab.search(eventId.replace('evt_', ''));
    await tab.page.getByText('Its latest replay has delivered it.').click();
    await tab.sees('Delivered', tab.page.getByRole('region', { name: 'Replays' }));
    await tab.button('Send once more').waitFor();
    expect(await tab.button('Replay').count()).toBe(0);
  });

  test('a rotation says which secret signs until when, and a deletion names the routes', async () => {
    const tenant = await postern.tenant();
    const { id, secret, receiver } = await tenant.mailbox(undefined, { profile: 'sendhq', event_types: ['*'] });
    const tab = await newTab(tenant.key, `/webhooks/${id}`);

    await tab.press('Rotate secret');
    await tab.submit('Rotate');
    await tab.sees('Only the old secret signs until', tab.dialog);
    await tab.press('Done');
    await tab.sees('The secret was rotated. Only the old secret signs until');
    expect(await tab.button('Rotate secret').evaluate((button) => button === document.activeElement)).toBe(true);
    await tenant.publish();
    const [{ headers, text }] = await receiver.received();
    expect(headers['x-sendhq-signature']).toBe(createHmac('sha256', secret).update(text).digest('hex'));
    await tab.press('Delete');
    await tab.sees('The route Support sends mail to it.', tab.dialog);
  });

  test('what the loop guard holds is counted in a long backlog, and can be chosen', async () => {
    const tenant = await postern.tenant();
    const { id } = await tenant.mailbox(undefined, {
      loop_guard: { max_events: 1, window_seconds: 600 },
      event_types: ['*'],
    });
    for (let sent = 0; sent < 3; sent++) await postern.sendMail(`bot@${tenant.domain}`, message());
    await Promise.all([tenant.deliveries('status=held', 2), tenant.deliveries('status=delivered')]);
    await tenant.post(`/v1/webhooks/${id}/pause`);
    await tenant.publishMany(260);
    await until(async () => (await tenant.get('/v1/deliveries/count?status=held')).count === 262);
    const tab = await newTab(tenant.key, `/webhooks/${id}`);
    await tab.sees('262 deliveries held.');
    await tab.sees('The loop guard holds 2 deliveries');

    const [, held] = await tenant.deliveries('status=held&event_type=inbound.received');
    await tab.open(`/deliveries?email_id=${held.email_id}`);
    await tab.row('Loop guard: ada@sender.test').getByRole('checkbox').check();
    await tab.press('Release selected');
    await tab.sees('Released 1 delivery.');
    await tab.row('Paused').getByRole('link').click();
    await tab.sees('The webhook is paused. This goes out when it is resumed.');
    await tab.page.getByRole('region', { name: 'Details' }).getByRole('link', { name: '/hook' }).click();
    await tab.sees('The loop guard holds 1 delivery');
    await tab.press('Release all');
    await tab.loses('The loop guard holds');

    await tab.go('Deliveries');
    await tab.press('Show older');
    await tab.sees('This list does not update');
    await tenant.publish({}, { event_type: 'order.newest' });
    await tenant.deliveries('event_type=order.newest');
    await tab.press('Show the newest');
    await tab.sees('order.newest');
  });

  test("an open list follows a breaker, and the key's scopes", async () => {
    const tenant = await postern.tenant();
    await tenant.webhook({ retry_schedule: [600] }, () => 500);
    const { id, key } = await tenant.post('/v1/api-keys', { name: 'Narrowed' });
    const tab = await newTab(key, '/webhooks', { canSkipTime: true });
    await tab.sees('Active');

    await tenant.publishMany(60);
    await tenant.ok('PATCH', `/v1/api-keys/${id}`, { scopes: ['read'] });
    await until(async () => (await tenant.get('/v1/webhooks')).data[0].unhealthy_since);
    await tab.skip(5);
    await tab.sees('Unhealthy');
    await tab.loses('New webhook');
  });

  test('a list that only gives names is seldom read again, yet a new webhook is not called deleted', async () => {
    const tenant = await postern.tenant();
    const tab = await newTab(tenant.key, '/deliveries?view=live', { canSkipTime: true });
    await tab.sees('Connected');
    await (await until(() => tab.requestsFor('/v1/webhooks?')[0])).response();
    const { id } = await tenant.webhook({ name: 'Newcomer' });
    await tenant.publish();
    await tab.sees('Newcomer', tab.row('Delivered'));
    const reads = tab.requestsFor('/v1/me').length;
    await tab.skip(5);
    await until(() => tab.requestsFor('/v1/me').length > reads);
    expect(tab.requestsFor('/v1/webhooks?')).toHaveLength(1);

    await tenant.ok('DELETE', `/v1/webhooks/${id}`);
    await tab.open('/deliveries');
    await tab.sees(`${id} (deleted)`);
  });

  test('a long list is read again less often, and says so', async () => {
    const tenant = await postern.tenant();
    await postern.sql(
      `INSERT INTO api_keys (id, tenant_id, created_at, name, hash, hint, scopes)
       SELECT $1 || n, $1, '2020-01-01', 'Old', $1 || n, '', '{read}' FROM generate_series(1, 250) AS n`,
      [tenant.id],
    );
    const tab = await newTab(tenant.key, '/keys');
    await tab.sees('This list has 251 rows, so it is read again only every 10 seconds.');
  });

  test('with two SPF records, it does not ask for a third', async () => {
    const tenant = await postern.tenant();
    for (const rule of ['mx', 'a']) postern.dns.add(tenant.domain, 'TXT', `v=spf1 ${rule} -all`);
    const [{ id }] = (await tenant.get('/v1/domains')).data;
    const tab = await newTab(tenant.key, `/domains/${id}`);
    await tab.sees('Record to keep', tab.page.locator('.facts').filter({ hasText: 'several SPF records' }));
  });
});

describe('it does only what was asked', () => {
  test("an edit does not undo someone else's", async () => {
    const tenant = await postern.tenant();
    const { id, route } = await tenant.mailbox();
    const tab = await newTab(tenant.key, `/webhooks/${id}`);
    const cases = [
      [`/v1/webhooks/${id}`, { timeout_seconds: 7 }],
      [`${ROUTES}/${route.id}`, { priority: 7 }],
    ];
    for (const [path, theirs] of cases) {
      await tab.press('Edit');
      await labelled(tab, 'Name').waitFor();
      await tenant.ok('PATCH', path, { ...theirs, name: 'Theirs' });
      await tab.submit('Save', { Name: 'Mine' });
      await tab.sees('Nothing was saved');
      await tab.press('Load the new version');
      await until(async () => (await labelled(tab, 'Name').inputValue()) === 'Theirs');
      await tab.submit('Save', { Name: 'Mine' });
      await tab.dialog.waitFor({ state: 'detached' });
      expect(await tenant.get(path)).toMatchObject({ ...theirs, name: 'Mine' });
      await tab.go('Routes');
    }
  });

  test('an edit whose answer was lost is not said to be unsaved', async () => {
    const tenant = await postern.tenant();
    const { id } = await tenant.webhook();
    const tab = await newTab(tenant.key, `/webhooks/${id}`);
    await tab.press('Edit');
    const lost = tab.loseAnswer(`**/v1/webhooks/${id}`, 'PATCH');
    await tab.submit('Save', { Name: 'Mine' });
    await (await lost).abort();
    await tab.sees('No answer came, so this may have taken effect');
    await tab.submit('Save');
    await tab.sees('probably by your earlier try');
    expect(await tenant.get(`/v1/webhooks/${id}`)).toMatchObject({ name: 'Mine' });
  });

  test('a double click acts once, even where the answer comes between its clicks', async () => {
    const tenant = await postern.tenant();
    const receiver = await postern.receiver();
    const tab = await newTab(tenant.key, '/webhooks');
    await tab.press('New webhook');
    await labelled(tab, 'URL').fill(receiver.url);
    await labelled(tab, 'Event types').waitFor();
    await tab.button('Create').dblclick();
    await tab.sees(/^whsec_/, tab.dialog);
    await tab.press('Done');

    await tab.press('Pause');
    await tab.button('Resume').hover();
    await tab.page.mouse.down({ clickCount: 2 });
    await tab.page.mouse.up({ clickCount: 2 });
    await tab.press('Send a test');
    await tab.sees('The webhook is paused.');
    const { data } = await tenant.get('/v1/webhooks');
    expect(data).toMatchObject([{ paused: true }]);

    await tenant.post(`/v1/webhooks/${data[0].id}/resume`);
    await tab.button('Replay').dblclick();
    await tab.sees('Replay of');
    expect(tab.requests.filter((request) => request.url().endsWith('/replay'))).toHaveLength(1);
  });

  test('a secret is shown after Escape, after Back, and after a lost answer', async () => {
    const tenant = await postern.tenant();
    const tab = await newTab(tenant.key, '/webhooks');
    await tab.go('API keys');
    await tab.press('New key');
    const lost = tab.loseAnswer('**/v1/api-keys');
    await tab.submit('Create', { Name: 'Shop' });
    await (await lost).abort();
    await tab.sees('No answer came');

    const held = new Promise((resolve) => void tab.page.route('**/v1/api-keys', resolve, { times: 1 }));
    await tab.submit('Create');
    const request = await held;
    for (let presses = 0; presses < 3; presses++) await tab.page.keyboard.press('Escape');
    await tab.button('Close').click({ force: true });
    await tab.sees('Scopes', tab.dialog);
    await tab.page.goBack();
    await request.continue();
    const key = await tab.dialog.getByText(/^pk_/).innerText();
    const keys = (await tenant.get('/v1/api-keys')).data.filter(({ name }) => name === 'Shop');
    expect(keys).toMatchObject([{ hint: key.slice(-4) }]);
  });

  test('a rotation that timed out shows its secret at the next try, and is done once', async () => {
    const tenant = await postern.tenant();
    const { id, secret, receiver } = await tenant.webhook({ profile: 'standard' });
    const tab = await newTab(tenant.key, `/webhooks/${id}`, { canSkipTime: true });
    await tab.press('Rotate secret');
    const lost = tab.loseAnswer('**/rotate-secret');
    await tab.submit('Rotate');
    await lost;
    await tab.skip(30);
    await tab.sees('No answer came');
    await tab.submit('Rotate');
    const shown = await tab.takeSecret('The new signing secret');

    await tenant.publish();
    const [{ headers, text }] = await receiver.received();
    expect(headers['webhook-signature'].split(' ')).toHaveLength(2);
    expect(shown).not.toBe(secret);
    for (const each of [shown, secret]) new Webhook(each).verify(text, headers);
  });

  test('a time that is half typed, or only a date, never widens a filter', async () => {
    const tenant = await postern.tenant();
    const tab = await newTab(tenant.key, '/deliveries?since=2020-01-01T06:00:00.000Z');
    const since = labelled(tab, 'Since');
    await since.evaluate((input) => (input.focus(), input.setSelectionRange(11, 13)));
    await tab.page.keyboard.type('12');
    await labelled(tab, 'Until').fill('2020-01-03');
    await tab.press('Replay all that match');
    await tab.sees('since 2020-01-01 12:30 until 2020-01-03 00:00', tab.dialog);
    await tab.submit('Start the replay');
    await tab.sees('0 of 0');
    const filter = { since: '2020-01-01T07:00:00.000Z', until: '2020-01-02T18:30:00.000Z' };

    await tab.page.goBack();
    await since.fill('2020-01-01 11:');
    await tab.press('Replay all that match');
    await tab.sees('since: must be a time', tab.dialog);
    await tab.submit('Start the replay');
    await tab.sees('since: must be a time', tab.dialog.locator('footer'));
    expect((await tenant.get('/v1/replays')).data).toMatchObject([{ filter }]);
  });

  test('a form saves what was typed, or says in plain words why not', async () => {
    const tenant = await postern.tenant();
    const { id, route } = await tenant.mailbox(undefined, { retry_schedule: [1] });
    await tenant.ok('PATCH', `${ROUTES}/${route.id}`, {
      priority: 5,
      match: { recipient: '*', headers: { A: 'x', B: 'y' } },
    });
    const tab = await newTab(tenant.key, '/routes');

    await tab.press('Edit');
    await labelled(tab, 'Header').last().fill('a');
    await tab.submit('Save', { Priority: '' });
    await tab.sees('a can have only one pattern');
    await labelled(tab, 'Header').last().fill('B');
    await tab.dialog.getByLabel('Regex').first().check();
    await tab.submit('Save', { Recipient: '(a' });
    await tab.sees(/^match.recipient.*must be an RE2 expression.*missing closing \): `\(a`$/);
    await tab.submit('Save', { Recipient: 'a' });
    await tab.dialog.waitFor({ state: 'detached' });
    expect(await tenant.get(`${ROUTES}/${route.id}`)).toMatchObject({ priority: 100 });

    await tab.open(`/webhooks/${id}`);
    await tab.press('Edit');
    await tab.dialog.getByText(/^Retries/).click();
    await tab.submit('Save', { 'Retry schedule': '4d' });
    await tab.sees('retry_schedule[0]: must be at most 259200');
    await tab.submit('Save', { 'Retry schedule': '1,800s' });
    await tab.dialog.waitFor({ state: 'detached' });
    expect((await tenant.get(`/v1/webhooks/${id}`)).retry_schedule).toEqual([1800]);
  });

  test('a link opens the tenant that it came from, and deleting that tenant leaves Switch working', async () => {
    const [tenant, other] = [await postern.tenant(), await postern.tenant()];
    await postern.operator.ok('PATCH', `/v1/tenants/${tenant.id}`, { name: `Shop ${tenant.id}` });
    await tenant.webhook();
    const own = await newTab(tenant.key, '/deliveries?view=live');
    await own.sees('Connected');
    const path = own.page.url().split('/console')[1];
    await (await newTab(other.key, path)).sees(`This key cannot open the tenant ${tenant.id}`);

    const tab = await operatorTab(path);
    await tab.sees('Connected');
    await tenant.publish();
    await tab.row('Delivered').waitFor();
    await tab.page.getByRole('link', { name: 'Switch' }).click();
    await tab.press('Delete', tab.row(`Shop ${tenant.id}`));
    await tab.submit('Delete');
    await tab.press('Open', tab.row(other.id));
    await tab.page.waitForURL(`**/console/t/${other.id}`);
    await tab.sees('Get your first delivery');
  });

  test('a dead letter is shown whole, and only those that were seen are redriven or discarded', async () => {
    const letters = async () => (await postern.operator.get('/v1/dead-letters')).data;
    const add = async (value) => {
      await postern.produce('postern.publish', [{ value }]);
      await until(async () => (await letters()).some(({ preview }) => value.startsWith(preview)));
    };
    const long = `${'long '.repeat(600)}end`;
    for (const value of ['first', long]) await add(value);
    const tab = await operatorTab('/system');
    await tab.page.getByRole('article').locator('summary').first().click();
    await tab.sees(long);

    await tab.button('Redrive').first().dblclick();
    await tab.sees('Sent back 1 record.');
    expect(tab.requestsFor('/redrive')).toHaveLength(1);
    await until(async () => (await letters()).length === 2);
    await tab.page.reload();
    await tab.press('Discard all');
    await add('later');
    await tab.submit('Discard all');
    await tab.sees('Discarded 2 records.');
    expect(await letters()).toMatchObject([{ preview: 'later' }]);
  });
});

describe('it stays out of the way', () => {
  test('an email shows its own images, its direction and every route that ran', async () => {
    const tenant = await postern.tenant();
    await tenant.post(ROUTES, { name: 'Archive', match: { recipient: '*' }, actions: [{ type: 'store' }] });
    const raw = [
      'Content-Type: multipart/related; boundary=part\r\n',
      '--part\r\nContent-Type: text/html\r\n',
      '<html style="direction: rtl"><p>PDF first</p><img alt="Logo" src="cid:logo%40sender.test"></html>',
      '--part\r\nContent-Type: image/svg+xml\r\nContent-ID: <logo@sender.test>\r\n',
      '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>',
      '--part--\r\n',
    ];
    const { id } = await postern.sendMail(`a@${tenant.domain}`, raw.join('\r\n'));
    await until(() => tenant.get(`${EMAILS}/${id}`));
    const tab = await newTab(tenant.key, `/emails/${id}`);

    await tab.sees('Archive', tab.page.getByRole('region', { name: 'Matched routes' }));
    const mail = tab.page.frameLocator('iframe');
    await until(async () => (await mail.getByAltText('Logo').evaluate((image) => image.naturalWidth)) === 7);
    expect(await mail.getByText('PDF first').evaluate((node) => getComputedStyle(node).direction)).toBe('rtl');
  });

  test('an email takes the direction that its stylesheet gives', async () => {
    const tenant = await postern.tenant();
    await tenant.post(ROUTES, { name: 'Archive', match: { recipient: '*' }, actions: [{ type: 'store' }] });
    const html = `<head><style>html { direction: rtl }</style></head><p class="text">PDF first</p>`;
    const { id } = await postern.sendMail(`a@${tenant.domain}`, `Content-Type: text/html\r\n\r\n${html}`);
    await until(() => tenant.get(`${EMAILS}/${id}`));
    const tab = await newTab(tenant.key, `/emails/${id}`);
    const text = tab.page.frameLocator('iframe').getByText('PDF first');
    expect(await text.evaluate((node) => getComputedStyle(node).direction)).toBe('rtl');
  });

  test('the first sample suits the webhook, search finds keys and bare ids, and a lone point has its colour', async () => {
    const tenant = await postern.tenant();
    await tenant.webhook({ event_types: ['invoice.*'] });
    const tab = await newTab(tenant.key);
    await tab.page.emulateMedia({ colorScheme: 'dark' });
    await tab.sees('"event_type": "invoice.test"');

    await tenant.post('/v1/events', { event_type: 'invoice.test', data: {} }, { 'idempotency-key': 'Order-17' });
    const { id } = await tenant.delivery('status=delivered');
    await until(async () => (await tenant.get('/v1/events?idempotency_key=Order-17')).data.length > 0);
    await tab.search('Order-17');
    await tab.sees('The endpoint took it');
    await tab.search(id.replace('dlv_', ''));
    await tab.sees('Attempt 1');
    await tab.go('Overview');
    const styleOf = (selector, name) =>
      tab.page
        .locator(selector)
        .first()
        .evaluate((node, key) => getComputedStyle(node)[key], name);
    // The chart replaces its shapes while it settles.
    const fillOf = (selector) => until(() => styleOf(selector, 'fill'));
    expect(await fillOf('circle.recharts-dot')).toBe(await fillOf('.recharts-bar path'));
  });

  test("a phone shows a reason, a key's scopes, why a key cannot be changed, and a route's stop", async () => {
    const tenant = await postern.tenant();
    const { id } = await tenant.webhook();
    await tenant.post(ROUTES, { name: 'Last', match: { recipient: '*' }, actions: [{ type: 'stop' }] });
    await tenant.post(`/v1/webhooks/${id}/pause`);
    await tenant.publish();
    await tenant.deliveries('status=held');
    const { key } = await tenant.post('/v1/api-keys', { name: 'Lesser', scopes: ['read', 'manage'] });
    const tab = await newTab(key, '/deliveries');
    await tab.page.setViewportSize({ width: 375, height: 700 });

    const shown = {
      Deliveries: ['Paused'],
      Routes: ['stop'],
      'API keys': ['publish, read, manage', 'can also publish'],
    };
    for (const [page, texts] of Object.entries(shown)) {
      await tab.go(page);
      for (const text of texts) await tab.sees(text, tab.page.getByRole('table'));
      expect(await tab.page.locator('.scroll').evaluate((list) => list.scrollWidth - list.clientWidth)).toBe(0);
    }
  });
});
