import { readFileSync } from 'node:fs';
import { Servers } from '../tools/harness/servers';
import { useBrowser } from './console/browser';
import { busyCss, busyHtml, htmlMessage, markup, startBystander } from './console/markup';
import { EMAILS } from './system/client';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();
const newTab = useBrowser(postern);

describe('what strangers write stays inert', () => {
  let bystander;
  beforeAll(async () => (bystander = await startBystander()));
  afterAll(() => bystander.close());

  test('in a subject, a file name, an HTML body and an answer', async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox(undefined, { name: markup('name'), retry_schedule: [] }, (_request, response) => {
      response.writeHead(500, { 'content-type': 'text/html' }).end(markup('answer'));
    });
    const raw = htmlMessage(markup('subject'), busyHtml(bystander.url), markup('file'));
    await postern.sendMail(`news@${tenant.domain}`, raw);
    await tenant.deliveries('status=failed');
    const tab = await newTab(tenant.key, '/emails');
    const showsAsText = async (text) => {
      await tab.sees(text);
      expect(await tab.page.locator('.live').count()).toBe(0);
    };

    await showsAsText(markup('subject'));
    await tab.search(markup('subject'));
    await showsAsText(markup('name'));
    await tab.page.getByRole('link', { name: markup('subject') }).click();
    const [{ attachments }] = (await tenant.get(EMAILS)).data;
    expect(attachments[0].file_name).toContain('onerror=alert(1)');
    await showsAsText(attachments[0].file_name);

    const mail = tab.page.frameLocator('iframe');
    const styleOf = (text, name) => mail.getByText(text).evaluate((node, key) => getComputedStyle(node)[key], name);
    expect(await styleOf('Quarterly news', 'color')).toBe('rgb(0, 128, 0)');
    expect(await styleOf('In bold', 'fontWeight')).toBe('700');
    expect(await mail.getByAltText('Dot').evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(1);
    for (const text of ['Read more', 'Run it']) await mail.getByText(text).click();
    expect(await mail.getByText('Read more').getAttribute('title')).toBe(`${bystander.url}/link`);
    const able =
      'script, link, base, meta[http-equiv], form, input, iframe, object, svg, [href], [src^=http], [onerror]';
    expect(await mail.locator(able).count()).toBe(0);
    expect(await tab.page.locator('iframe').getAttribute('sandbox')).toBe('allow-same-origin');

    const saving = tab.page.waitForEvent('download');
    await tab.press('Download .eml');
    expect(readFileSync(await (await saving).path(), 'utf8')).toContain('Quarterly news');
    await tab.press('Headers');
    await showsAsText(`Subject: ${markup('subject')}`);
    await tab.page.getByText('1 attempt failed').click();
    await showsAsText(markup('answer'));
    await showsAsText(JSON.stringify(markup('subject')));
    expect(bystander.connections).toBe(0);
  });

  test("in a mail's styles, which can fetch nothing", async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox();
    const { id } = await postern.sendMail(`news@${tenant.domain}`, htmlMessage('Styles', busyCss(bystander.url)));
    await tenant.deliveries(`email_id=${id}`);
    const tab = await newTab(undefined, `/emails/${id}`);
    let refusals = '';
    tab.page.on('console', (line) => (refusals += line.text().includes('Content Security Policy') ? line.text() : ''));
    await tab.signIn(tenant.key);

    await until(() =>
      ['import', 'font', 'css', 'inline'].every((name) => refusals.includes(`${bystander.url}/${name}`)),
    );
    expect(bystander.connections).toBe(0);
  });
});

test('a key gets the console that its scopes allow, for one tab, until it is revoked', async () => {
  const tenant = await postern.tenant();
  const webhook = await tenant.webhook();
  const publisher = await tenant.post('/v1/api-keys', { name: 'Shop', scopes: ['publish'] });
  const owner = await newTab(tenant.key, '/keys');
  await owner.press('New key');
  await owner.submit('Create', { Name: 'Viewer', 'publish Send': false, 'manage Change': false });
  const viewerKey = await owner.dialog.getByText(/^pk_/).innerText();
  await owner.press('Done');

  const tab = await newTab(publisher.key, `/webhooks/${webhook.id}`);
  await tab.sees('It may only publish');
  await tab.press('Sign out');
  await tab.signIn(viewerKey);
  await tab.sees('Nothing has been sent to it yet');
  await tab.sees('Read only');
  expect(await tab.page.getByRole('button', { name: /Edit|Pause|Delete|Rotate|test/ }).count()).toBe(0);
  expect(await tab.page.getByRole('link', { name: /Tenants|System/ }).count()).toBe(0);
  expect(JSON.stringify(await tab.page.context().storageState())).not.toContain(viewerKey);

  await owner.press('Revoke', owner.row('Viewer'));
  await owner.submit('Revoke');
  await owner.row('Viewer').waitFor({ state: 'detached' });
  await tab.page.reload();
  await tab.sees('The key was revoked.');
});

describe('the server', () => {
  const get = (path, headers?) => fetch(postern.urlOf('GET', path), { redirect: 'manual', headers });

  test('leads from / to the console, and gives any link into it the same page under a strict policy', async () => {
    expect((await get('/')).headers.get('location')).toBe('/console');
    const page = await get('/console');
    const policy = page.headers.get('content-security-policy');
    expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect(policy).not.toMatch(/unsafe|\*|https?:|data:/);
    const html = await page.text();
    for (const path of ['/console/', '/console/deliveries/dlv_1?new', '/console/index.html']) {
      expect(await (await get(path)).text()).toBe(html);
    }
    expect((await get('/console/mail.html')).headers.get('content-security-policy')).toMatch(
      /sandbox allow-same-origin;/,
    );
  });

  test('has the page checked at each visit, and its assets kept for good', async () => {
    const page = await get('/console');
    expect(page.headers.get('cache-control')).toMatch(/max-age=0/);
    const script = await get(/src="(.*?\.js)"/.exec(await page.text())?.[1], { 'accept-encoding': 'gzip' });
    expect(Object.fromEntries(script.headers)).toMatchObject({
      'cache-control': expect.stringContaining('immutable'),
      'content-encoding': 'gzip',
      'content-type': expect.stringContaining('javascript'),
      vary: expect.stringMatching(/accept-encoding/i),
    });
    expect(await script.text()).not.toContain('recharts-wrapper');
    expect((await get('/console/assets/gone.js')).status).toBe(404);
  });

  test('tells any valid key who it is', async () => {
    const tenant = await postern.tenant();
    const { key } = await tenant.post('/v1/api-keys', { name: 'Shop', scopes: ['publish'] });
    const me = await get('/v1/me', { authorization: `Bearer ${key}` });
    expect(await me.json()).toEqual({ tenant: { id: tenant.id, name: 'Test' }, scopes: ['publish'], operator: false });
    expect(await tenant.operator.get('/v1/me')).toMatchObject({ tenant: { id: tenant.id }, operator: true });
    expect((await get('/v1/me', { authorization: 'Bearer pk_wrong' })).status).toBe(401);
  });
});

test('a tab that stays open through the upgrade from 0.2.0 asks for its key again', async () => {
  const tenant = await postern.tenant();
  const tab = await newTab(tenant.key);
  await tab.page.evaluate(`sessionStorage.setItem('postern.session', '${JSON.stringify({ key: tenant.key })}')`);
  await tab.open();
  await tab.signIn(tenant.key);
  await tab.sees('Overview');
});

// It is last, because it holds up all else.
test('while Kafka hangs, the System page says so, and it loads by itself afterwards', async () => {
  const tab = await newTab(postern.env.POSTERN_ADMIN_KEY);
  const thaw = new Servers((id) => postern.stack.pid(id)).freeze('kafka');
  try {
    await tab.go('System');
    await tab.sees('Kafka is unavailable');
  } finally {
    await thaw();
  }
  await tab.sees('postern.dispatcher');
});
