import { randomBytes } from 'node:crypto';
import { AmazonStub } from './sources/amazon';
import {
  basic,
  mailgunAccount,
  multipart,
  postmarkAccount,
  resendAccount,
  sendgridAccount,
  SNS_HOST,
  urlEncoded,
} from './sources/providers';
import { addBeside } from './system/beside';
import { EMAILS, ROUTES } from './system/client';
import { Link } from './system/link';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const amazon = new AmazonStub();
let sns;
beforeAll(async () => (sns = await amazon.listen()));
const postern = usePostern({
  envOf: async () => ({ POSTERN_EGRESS_PROXY: sns.proxyUrl }),
  env: { NODE_EXTRA_CA_CERTS: amazon.certificateFile, POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32' },
});
const TO = 'ada@b.test';

beforeAll(() => {
  postern.dns
    .add(SNS_HOST, 'A', '127.0.0.1')
    .add('s3.example.test', 'A', '127.0.0.1')
    .add('inside.example.test', 'A', '127.0.0.2');
  postern.dns
    .add('_dmarc.sender.test', 'TXT', 'v=DMARC1; p=none')
    .add('sender.test', 'TXT', 'v=spf1 ip4:192.0.2.1 -all');
});
afterAll(() => amazon.close());

const create = (tenant, provider, settings) => tenant.post('/v1/sources', { name: 'Test', provider, ...settings });

async function send(url, { headers, body }) {
  const response = await fetch(url, { method: 'POST', headers, body });
  return { status: response.status, ...(await response.json()) };
}

const lastRequests = (tenant, { id }, count) =>
  until(async () => {
    const { data } = await tenant.get(`/v1/sources/${id}/requests`);
    return data.length >= count ? data : undefined;
  });

test("each provider's bounce is delivered once, in one shape, and a forged one not at all", async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const words = '550 5.1.1 No such user';
  const cases = [
    ['sendgrid', sendgridAccount(), [{ event: 'bounce', type: 'bounce', email: TO, reason: words, sg_event_id: '1' }]],
    [
      'mailgun',
      mailgunAccount(),
      { id: '1', event: 'failed', severity: 'permanent', recipient: TO, 'delivery-status': { message: words } },
    ],
    ['postmark', postmarkAccount(), { RecordType: 'Bounce', ID: 1, Type: 'HardBounce', Email: TO, Details: words }],
    [
      'resend',
      resendAccount(),
      { type: 'email.bounced', data: { to: [TO], bounce: { type: 'Permanent', message: words } } },
    ],
    [
      'ses',
      sns,
      {
        eventType: 'Bounce',
        bounce: { bounceType: 'Permanent', bouncedRecipients: [{ emailAddress: TO, diagnosticCode: words }] },
      },
    ],
  ];
  for (const [provider, account, event] of cases) {
    const { url } = await create(tenant, provider, account.settings);
    const posted = account.post(event);
    const forged = {
      headers: { ...posted.headers, ...basic('wrong') },
      body: String(posted.body).replace(TO, 'eve@b.test'),
    };
    const answers = [await send(url, posted), await send(url, posted), await send(url, forged)];
    expect([provider, answers.map(({ status }) => status)]).toEqual([provider, [200, 200, 401]]);
  }
  await postern.settled();
  const metadata = { status: '5.1.1', diagnostic: words, bounce_type: 'hard' };
  expect(receiver.requests).toHaveLength(5);
  expect(receiver.requests.map(({ json }) => [json.event, json.data])).toEqual(
    expect.arrayContaining(
      cases.map(([provider, , event]) => [
        'bounced',
        { recipient: TO, metadata: { provider, ...metadata }, provider_event: [event].flat()[0] },
      ]),
    ),
  );
});

test('a source gets its secret later, keeps it sealed, and shows what became of its requests', async () => {
  const [tenant, account] = [await postern.tenant(), sendgridAccount()];
  const { receiver } = await tenant.webhook();
  const source = await create(tenant, 'sendgrid');
  const posted = account.post([{ event: 'open', email: TO }, null]);
  expect((await send(source.url, posted)).status).toBe(401);
  const path = `/v1/sources/${source.id}`;
  expect((await tenant.call('PATCH', path, { secret: 'nonsense' })).status).toBe(422);
  expect((await tenant.call('PATCH', path, sns.settings)).status).toBe(422);
  await tenant.ok('PATCH', path, account.settings);
  expect((await send(source.url, posted)).status).toBe(200);
  expect((await receiver.received(2)).map(({ json }) => json.event).sort()).toEqual(['opened', 'sendgrid.unreadable']);
  expect(await lastRequests(tenant, source, 2)).toMatchObject([
    { accepted: true, event_count: 2, problems: [expect.stringContaining('Item 2')] },
    { accepted: false, detail: expect.stringContaining('no secret yet') },
  ]);

  const stored = await postern.sql(`SELECT encode(credentials, 'escape') FROM sources`);
  expect(source.password).toHaveLength(48);
  expect(JSON.stringify([stored, await tenant.get(path), await tenant.get('/v1/sources')])).not.toContain(
    source.password,
  );
  for (let count = 0; count < 55; count++) await send(source.url, { body: '[]' });
  await until(
    async () =>
      (await lastRequests(tenant, source, 51)).filter(({ detail }) => detail?.includes('is missing')).length === 50,
  );
  await until(async () => (await lastRequests(tenant, source, 51)).length === 51);
  await tenant.ok('DELETE', path);
  await until(async () => (await send(source.url, posted)).status === 404);
});

test("a key that only reads cannot learn where Mailgun's signatures are taken", async () => {
  const [tenant, account] = [await postern.tenant(), mailgunAccount()];
  const source = await create(tenant, 'mailgun', account.settings);
  const path = `/v1/sources/${source.id}`;
  const { key } = await tenant.post('/v1/api-keys', { name: 'Reader', scopes: ['read'] });
  const read = (at) =>
    fetch(postern.process().url + at, { headers: { authorization: `Bearer ${key}` } }).then((it) => it.json());
  const shown = await read(path);
  expect((await read('/v1/sources')).data).toEqual([shown]);
  expect(JSON.stringify(shown)).not.toContain(source.url.slice(-48));
  expect(await tenant.get(path)).toEqual(source);

  const posted = account.post({ event: 'opened', recipient: TO });
  for (const url of [shown.url, shown.mail_url, shown.url.replace('.PASSWORD', '')])
    expect((await send(url, posted)).status).toBe(401);
  expect((await send(source.url, posted)).status).toBe(200);

  const changed = await tenant.ok('PATCH', path, { ...source, password: 'a.password.with.dots' });
  await until(async () => (await send(source.url, posted)).status === 401);
  expect((await send(changed.url, posted)).status).toBe(200);
});

test('a subscription is confirmed at SNS', async () => {
  const { url } = await create(await postern.tenant(), 'ses', sns.settings);
  const fields = {
    Type: 'SubscriptionConfirmation',
    Token: 't',
    SubscribeURL: `${sns.origin}/?Action=ConfirmSubscription&Token=t`,
  };
  expect((await send(url, sns.post('Visit the URL.', Date.now(), fields))).status).toBe(200);
  expect(amazon.requests).toContain('/?Action=ConfirmSubscription&Token=t');
});

test("mail arrives byte for byte and once, with SPF where it is known, and only for the tenant's domains", async () => {
  const [tenant, other] = [await postern.tenant(), await postern.tenant()];
  const [{ receiver }] = [await tenant.mailbox(), await other.mailbox()];
  const [from, own, foreign] = ['ada@sender.test', `a@${tenant.domain}`, `a@${other.domain}`];
  const mailgun = mailgunAccount();
  const bucket = {
    name: 'mail',
    endpoint: `https://s3.example.test:${sns.port}`,
    access_key_id: 'OWN',
    secret_access_key: 's',
  };
  const [grid, gun, ses] = [
    await create(tenant, 'sendgrid'),
    await create(tenant, 'mailgun', mailgun.settings),
    await create(tenant, 'ses', { ...sns.settings, bucket }),
  ];
  const notice = (recipients, action, status, content?) =>
    sns.post({
      notificationType: 'Received',
      mail: { source: from },
      receipt: { recipients, action, spfVerdict: { status } },
      content,
    });
  const fromBucket = (raw, to) => {
    amazon.objects.set('/mail/key', raw);
    return notice(to, { type: 'S3', bucketName: 'mail', objectKey: 'key' }, 'FAIL');
  };
  const ways = [
    [
      grid.mail_url,
      'pass',
      'pass',
      (email, to) =>
        multipart(
          { email, envelope: JSON.stringify({ from, to }), sender_ip: '192.0.2.1', SPF: 'fail' },
          basic(grid.password),
        ),
    ],
    [
      gun.mail_url,
      'none',
      'temperror',
      (raw, to) => urlEncoded({ ...mailgun.signature(), sender: from, recipient: to.join(', '), 'body-mime': raw }),
    ],
    [
      ses.url,
      'pass',
      'pass',
      (raw, to) => notice(to, { type: 'SNS', encoding: 'BASE64' }, 'PASS', raw.toString('base64')),
    ],
    [ses.url, 'fail', 'fail', fromBucket],
  ];
  for (const [index, [url, spf, dmarc, post]] of ways.entries()) {
    const raw = Buffer.concat([
      Buffer.from(message().replace(/Message-ID.*\r\n/, '')),
      randomBytes(post === fromBucket ? 400_000 : 500),
    ]);
    expect((await send(url, post(raw, [foreign]))).status).toBe(422);
    const { email_id, problems } = await send(url, post(raw, [foreign, own]));
    expect(problems).toEqual([expect.stringContaining(foreign)]);
    expect((await send(url, post(raw, [foreign, own]))).email_id).toBe(email_id);
    expect((await receiver.received(index + 1))[index].json.data.email).toMatchObject({
      id: email_id,
      envelope: { from, to: [own] },
      authentication: { spf: { result: spf }, dmarc: { result: dmarc } },
    });
    expect(Buffer.from(await (await tenant.fetch('GET', `${EMAILS}/${email_id}/raw`)).arrayBuffer()).equals(raw)).toBe(
      true,
    );
  }
  await postern.settled();
  expect([receiver.requests.length, (await other.get(EMAILS)).data]).toEqual([4, []]);

  const inside = await create(tenant, 'ses', {
    ...sns.settings,
    bucket: { ...bucket, endpoint: `https://inside.example.test:${sns.port}` },
  });
  expect((await send(inside.url, fromBucket('x', [own]))).status).toBe(503);
  expect((await lastRequests(tenant, inside, 1))[0].detail).toContain('not a public address');
});

test('another replica knows a used token, and without Postgres takes only what is never sent again; one with no encryption key says so', async () => {
  const [tenant, account] = [await postern.tenant(), mailgunAccount()];
  const { receiver } = await tenant.webhook();
  const source = await create(tenant, 'mailgun', account.settings);
  const database = new URL(postern.env.POSTERN_DATABASE_URL);
  const link = await Link.to(Number(database.port));
  database.port = String(link.port);
  const [replica, keyless] = [
    await addBeside(postern, 'ingest', { POSTERN_DATABASE_URL: database.href }),
    await addBeside(postern, 'ingest', { POSTERN_ENCRYPTION_KEY: '' }),
  ];
  postern.cleanups.push(() => link.close());
  await Promise.all([replica.start(), keyless.start()]);
  const at = (process) => process.url + new URL(source.url).pathname;
  const opened = (recipient, signed?) => account.post({ event: 'opened', recipient }, Date.now(), signed);

  expect((await send(at(keyless), opened(TO))).status).toBe(503);
  expect((await lastRequests(tenant, source, 1))[0].detail).toContain('POSTERN_ENCRYPTION_KEY');

  const [used, usedInOutage] = [account.signature(Date.now() - 600_000), account.signature()];
  await until(async () => (await send(source.url, opened(TO, used))).status === 200);
  expect(
    await until(async () => [await send(at(replica), opened('eve@b.test', used))].find(({ status }) => status !== 503)),
  ).toMatchObject({ status: 401 });
  link.cut();
  expect((await send(at(replica), opened('eve@b.test'))).status).toBe(503);
  // Mailgun sends this type only once.
  const delivered = (recipient) => account.post({ event: 'delivered', recipient }, Date.now(), usedInOutage);
  expect((await send(at(replica), delivered('bob@b.test'))).status).toBe(200);
  expect((await send(at(replica), delivered('eve@b.test'))).status).toBe(401);
  // This replica has not seen that token, and cannot ask.
  const [deadLetters, usedElsewhere] = [await postern.tail('postern.dead-letters'), account.signature()];
  expect((await send(source.url, opened('cy@b.test', usedElsewhere))).status).toBe(200);
  const forged = account.post({ event: 'delivered', recipient: 'eve@b.test' }, Date.now(), usedElsewhere);
  expect((await send(at(replica), forged)).status).toBe(200);
  await until(() =>
    deadLetters.some(({ headers }) => Object.values(headers).join().includes('token: was used before')),
  );
  const recipients = (await receiver.received(3)).map(({ json }) => json.data.recipient);
  expect(recipients.sort()).toEqual([TO, 'bob@b.test', 'cy@b.test']);
  await Promise.all([replica.stop('SIGKILL'), keyless.stop('SIGKILL')]);
});

test('a tenant may have 50 sources', async () => {
  const tenant = await postern.tenant();
  const calls = Array.from({ length: 52 }, () =>
    tenant.call('POST', '/v1/sources', { name: 'Test', provider: 'postmark' }),
  );
  expect((await Promise.all(calls)).map(({ status }) => status).sort()).toEqual([...Array(50).fill(201), 409, 409]);
});

test('a block refuses by the envelope, and keeps other mail from subscribers', async () => {
  const tenant = await postern.tenant();
  const { id: webhook_id, receiver } = await tenant.webhook({ event_types: ['inbound.received'] });
  const [a, b] = [`a@${tenant.domain}`, `b@${tenant.domain}`];
  for (const match of [
    { recipient: '*', sender: '*@spam.test' },
    { recipient: a, dmarc: 'fail' },
  ])
    await tenant.post(ROUTES, { name: 'Block', match, actions: [{ type: 'block' }] });
  await expect(postern.sendMail(a, message(), 'x@spam.test')).rejects.toMatchObject({ responseCode: 550 });
  const [alone, shared] = [await postern.sendMail(a, message()), await postern.sendMail([a, b], message())];
  await postern.settled();
  expect(receiver.requests.map(({ json }) => json.data.email)).toMatchObject([
    { id: shared.id, envelope: { to: [b] } },
  ]);
  expect(await tenant.get(`${EMAILS}/${alone.id}`)).toMatchObject({ blocked: true, matches: [] });
  expect(await tenant.post(`${ROUTES}/dry-run`, { to: [a, b], dmarc: 'fail' })).toMatchObject({ blocked: [a] });

  const replay = () => tenant.call('POST', `${EMAILS}/${alone.id}/replay-webhook`, { webhook_id });
  expect(await replay()).toMatchObject({ status: 409, body: { detail: expect.stringContaining('blocks') } });
  for (const { id, name } of await tenant.list(ROUTES))
    if (name === 'Block') await tenant.ok('DELETE', `${ROUTES}/${id}`);
  expect((await replay()).status).toBe(202);
  expect((await receiver.received(2))[1].json.data.email.id).toBe(alone.id);
});
