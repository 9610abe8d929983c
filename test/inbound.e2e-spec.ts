import { Health, Settings } from '@postern/runtime';
import { ObjectStore } from '@postern/storage';
import fc from 'fast-check';
import { createHmac, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import MailComposer from 'nodemailer/lib/mail-composer';
import { addBeside } from './system/beside';
import { EMAILS, ROUTES } from './system/client';
import { message } from './system/message';
import { SERVICES, usePostern } from './system/postern';
import { until } from './system/until';

// Each of the six services runs as its own process here.
const postern = usePostern({ apps: SERVICES });

const bytesOf = async (response) => Buffer.from(await (await response).arrayBuffer());
const SECOND = expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);

test('mail over SMTP becomes a signed webhook, and its files work from inside the handler', async () => {
  const tenant = await postern.tenant();
  const file = { name: 'invoice.pdf', content: randomBytes(14_000) };
  const raw = message({ file, headers: ['In-Reply-To: <0@example.test>', 'Reply-To: billing@sender.test'] });
  let fetched;
  const { receiver, secret, route } = await tenant.mailbox(
    `support@${tenant.domain}`,
    {},
    async ({ json: { data } }) => {
      fetched = await Promise.all([
        bytesOf(fetch(data.email.attachments[0].download_url)),
        bytesOf(tenant.fetch('GET', `${EMAILS}/${data.email.id}/raw`)),
        tenant.get(`${EMAILS}/${data.email.id}`),
      ]);
      return 200;
    },
  );

  const { id } = await postern.sendMail(`Support+Billing@${tenant.domain}`, raw);
  const [{ json, text, headers }] = await receiver.received();

  expect(json).toEqual({
    event: 'inbound.received',
    event_id: expect.stringMatching(/^evt_[0-9a-f]{32}$/),
    timestamp: SECOND,
    occurred_at: SECOND,
    schema_version: 1,
    data: {
      idempotency_key: `${id}_${route.id}`,
      email: {
        id,
        received_at: json.occurred_at,
        size_bytes: raw.length,
        envelope: { from: 'ada@sender.test', to: [`Support+Billing@${tenant.domain}`], tag: 'Billing' },
        headers: {
          from: { address: 'ada@sender.test', name: 'Ada' },
          to: [{ address: 'support@example.test' }],
          cc: [],
          subject: 'Invoice question',
          message_id: /Message-ID: (.*)/.exec(raw)?.[1],
          in_reply_to: '<0@example.test>',
          reply_to: 'billing@sender.test',
          date: '2027-01-04T09:14:58Z',
        },
        body: { text_preview: 'Is this invoice right?', has_text: true, has_html: false },
        attachments: [
          {
            id: expect.stringMatching(/^[a-z0-9]{14}$/),
            file_name: 'invoice.pdf',
            content_type: 'application/pdf',
            size_bytes: 14_000,
            is_inline: false,
            download_url: expect.stringMatching(/X-Amz-Expires=900.*X-Amz-Signature=/),
          },
        ],
        authentication: { spf: { result: 'none' }, dkim: { result: 'none' }, dmarc: { result: 'none' } },
        spam: expect.objectContaining({ score: expect.any(Number), is_spam: false }),
        source: { ip: '127.0.0.1', hostname: 'mx.sender.test' },
      },
      matched_route: { id: route.id, name: 'Support' },
    },
  });
  const seconds = Date.parse(json.timestamp) / 1000;
  expect(headers).toMatchObject({
    'content-type': 'application/json',
    'user-agent': expect.stringMatching(/^Postern\/\d+\.\d+\.\d+$/),
    'x-mlnd-signature': `t=${seconds},v1=${createHmac('sha256', secret).update(`${seconds}.${text}`).digest('hex')}`,
    'x-mlnd-event-id': json.event_id,
    'x-mlnd-event-type': 'inbound.received',
    'x-mlnd-attempt': '1',
    'x-mlnd-source': 'inbound',
    'x-mlnd-inbound-email-id': id,
  });

  const [download, original, page] = await until(() => fetched);
  expect(download.equals(file.content)).toBe(true);
  expect(original.toString()).toBe(raw);
  expect(page.body.text.trim()).toBe('Is this invoice right?');
  expect(await tenant.delivery(`email_id=${id}&status=delivered`)).toMatchObject({
    event_id: json.event_id,
    attempt_count: 1,
    attempts: [{ number: 1, status_code: 200, error: null }],
  });
});

test('an email can be read and replayed while the projector is stopped', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  await postern.process('projector').stop();
  const { id } = await postern.sendMail(
    `a@${tenant.domain}`,
    message({ file: { name: 'a.pdf', content: randomBytes(10) } }),
  );
  const [{ json: first }] = await receiver.received();

  const answer = await tenant.call('POST', `${EMAILS}/${id}/replay-webhook`);
  expect(answer).toMatchObject({
    status: 202,
    body: { emailId: id, queued: true, webhookUrl: receiver.url, message: 'Webhook replay queued successfully' },
  });
  const [, { json: replay }] = await receiver.received(2);
  expect(replay.event_id).not.toBe(first.event_id);
  expect(replay.data).toMatchObject({ replay_of: first.event_id, idempotency_key: first.data.idempotency_key });
  expect(replay.data.email.attachments[0].download_url).not.toBe(first.data.email.attachments[0].download_url);

  await postern.process('projector').start();
  const [{ id: replayed }] = await tenant.deliveries(`event_id=${replay.event_id}`);
  await tenant.post(`/v1/deliveries/${replayed}/replay`);
  expect((await receiver.received(3))[2].json.data.replay_of).toBe(first.event_id);
});

test.each([
  ['résumé (final) 100% "v2" & more+.pdf', 'application/pdf', 'application/pdf'],
  ['請求書.html', 'text/html', 'application/octet-stream'],
  ["it's*.svg", 'image/svg+xml', 'application/octet-stream'],
])('%s downloads under its name and never as a page', async (name, type, served) => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const { id } = await postern.sendMail(
    `a@${tenant.domain}`,
    message({ file: { name, type, content: Buffer.from('<p>Hi') } }),
  );
  const [attachment] = (await receiver.received())[0].json.data.email.attachments;

  const redirect = await tenant.fetch('GET', `${EMAILS}/${id}/attachments/${attachment.id}`);
  expect(redirect.status).toBe(302);
  const response = await fetch(redirect.headers.get('location') ?? '');
  expect(await response.text()).toBe('<p>Hi');
  expect(response.headers.get('content-type')).toBe(served);
  const disposition = response.headers.get('content-disposition') ?? '';
  const [, plain, encoded] = /^attachment; filename="(.*?)"(?:; filename\*=UTF-8''(.*))?$/.exec(disposition) ?? [];
  expect(encoded ? decodeURIComponent(encoded) : plain).toBe(attachment.file_name);

  const [path, query] = attachment.download_url.split('?');
  expect((await fetch(`${path.replace(attachment.id, 'eml')}?${query}`)).status).toBe(403);
  expect((await fetch(path)).status).toBe(403);
});

test.each([
  ['small', 100],
  ['large', 7_000_000],
])('a %s message for two tenants is one email each, and sending it again adds nothing', async (_, size) => {
  const [one, two] = [await postern.tenant(), await postern.tenant()];
  const boxes = [await one.mailbox(), await two.mailbox()];
  const file = { name: 'a.pdf', content: randomBytes(size) };
  const raw = message({ file });
  const to = [`a@${one.domain}`, `b@${two.domain}`, `c@${one.domain}`];

  const first = await postern.sendMail(to, raw);
  expect((await postern.sendMail([to[2], to[1], to[0].toUpperCase()], raw)).id).toBe(first.id);
  await postern.settled();

  for (const [index, tenant] of [one, two].entries()) {
    expect(boxes[index].receiver.requests).toHaveLength(1);
    const { email } = boxes[index].receiver.requests[0].json.data;
    expect(email.envelope.to.map((address) => address.toLowerCase()).sort()).toEqual(
      to.filter((address) => address.endsWith(tenant.domain)),
    );
    expect((await bytesOf(fetch(email.attachments[0].download_url))).equals(file.content)).toBe(true);
    expect((await bytesOf(tenant.fetch('GET', `${EMAILS}/${email.id}/raw`))).equals(Buffer.from(raw))).toBe(true);
  }
  expect((await two.call('GET', `${EMAILS}/${first.id}`)).status).toBe(404);
});

test('messages that share a Message-ID, or have none, are different emails', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const raw = message();
  const bare = 'Subject: Disk is full\r\n\r\nAgain.\r\n';
  for (const each of [raw, `${raw}More.\r\n`, bare, bare]) await postern.sendMail(`a@${tenant.domain}`, each);
  expect(new Set((await receiver.received(4)).map(({ json }) => json.data.email.id)).size).toBe(4);
});

test('it is no open relay, but postmaster is always taken and stored', async () => {
  const tenant = await postern.tenant();
  await tenant.mailbox(`support@${tenant.domain}`);
  await tenant.post('/v1/domains', { name: 'unproven.test' });
  await tenant.mailbox('*@unproven.test');
  for (const to of ['a@elsewhere.test', `sales@${tenant.domain}`, 'a@unproven.test', 'postmaster@elsewhere.test']) {
    await expect(postern.sendMail(to, message())).rejects.toMatchObject({ responseCode: 550 });
  }
  const { id } = await postern.sendMail(`Postmaster@${tenant.domain}`, message());
  expect(await until(() => tenant.get(`${EMAILS}/${id}`))).toMatchObject({ id, matches: [] });
});

test('mail that has looped is refused', async () => {
  const tenant = await postern.tenant();
  await tenant.mailbox();
  const headers = Array.from(
    { length: 101 },
    (_, hop) => `Received: from relay${hop}.test by next.test; Mon, 04 Jan 2027 09:00:00 +0000`,
  );
  await expect(postern.sendMail(`a@${tenant.domain}`, message({ headers }))).rejects.toMatchObject({
    responseCode: 554,
  });
});

test('a webhook that names inbound.received gets all mail once, and a wildcard gets none', async () => {
  const tenant = await postern.tenant();
  const named = await tenant.webhook({ event_types: ['inbound.received'], profile: 'sendhq' });
  const wild = await tenant.webhook({ event_types: ['*', 'inbound.*'] });
  const { id } = await postern.sendMail([`a@${tenant.domain}`, `b@${tenant.domain}`], message());
  await postern.settled();
  expect(wild.receiver.requests).toEqual([]);
  expect(named.receiver.requests.map(({ json }) => json.data)).toEqual([
    { idempotency_key: `${id}_${named.id}`, email: expect.any(Object) },
  ]);
});

describe('over HTTP', () => {
  test('the bytes are kept whatever the client calls them, and a plus tag need not be escaped', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.mailbox();
    const raw = Buffer.concat([Buffer.from('Subject: Bytes\n\nNUL \0 and '), Buffer.of(0xff, 0x0a)]);
    const query = `from=ada@sender.test&to=a+tag@${tenant.domain}&to=b@${tenant.domain}&ip=127.0.0.2&helo=mx.sender.test`;
    const { id } = await tenant.post(`${EMAILS}?${query}`, raw, {
      'content-type': 'application/x-www-form-urlencoded',
    });

    const { email } = (await receiver.received())[0].json.data;
    expect(email).toMatchObject({
      id,
      envelope: { to: [`a+tag@${tenant.domain}`, `b@${tenant.domain}`], tag: 'tag' },
      source: { ip: '127.0.0.2' },
    });
    expect((await bytesOf(tenant.fetch('GET', `${EMAILS}/${id}/raw`))).equals(raw)).toBe(true);
  });

  test('recipients may be pasted from a header, a thousand of them', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.mailbox();
    const to = Array.from({ length: 1000 }, (_, n) => `person-${n}@${tenant.domain}`);
    const pasted = encodeURIComponent(`"Sales, North" <${to[0]}>, Ada <${to[1]}>`);
    await tenant.post(`${EMAILS}?to=${[pasted, ...to.slice(2)].join('&to=')}`, message());
    expect((await receiver.received())[0].json.data.email.envelope.to).toEqual(to);
  });

  test("without `to`, the header's recipients count, and only the caller's own", async () => {
    const [tenant, other] = [await postern.tenant(), await postern.tenant()];
    const { receiver } = await tenant.mailbox();
    await other.mailbox();
    await tenant.post(EMAILS, message({ headers: [`Cc: a@${tenant.domain}, b@${other.domain}`] }));
    expect((await receiver.received())[0].json.data.email.envelope).toEqual({ to: [`a@${tenant.domain}`] });
    expect((await tenant.call('POST', `${EMAILS}?to=b@${other.domain}`, message())).status).toBe(422);
    expect((await tenant.call('POST', EMAILS, message())).status).toBe(422);
  });

  test('an empty, wrapped or oversized message is refused with the cause', async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox();
    const path = `${EMAILS}?to=a@${tenant.domain}`;
    expect((await tenant.call('POST', path, '')).body).toMatchObject({
      status: 422,
      detail: expect.stringContaining('empty'),
    });
    expect((await tenant.call('POST', path, { raw: 'x' })).body).toMatchObject({
      status: 422,
      detail: expect.stringContaining('message/rfc822'),
    });
    const huge = Buffer.alloc(50 * 1024 * 1024 + 1, 'x');
    expect((await tenant.call('POST', path, huge)).status).toBe(413);
    const chunked = await fetch(postern.urlOf('POST', path), {
      method: 'POST',
      headers: tenant.headers,
      body: new Blob([huge]).stream(),
      duplex: 'half',
    });
    expect(await chunked.json()).toMatchObject({ status: 413, detail: expect.stringContaining('50 MB') });
  });
});

test('routes run by priority until a stop, and the dry run says the same', async () => {
  const tenant = await postern.tenant();
  const [urgent, rest] = [await tenant.webhook({ event_types: [] }), await tenant.webhook({ event_types: [] })];
  const recipient = `*@${tenant.domain}`;
  await tenant.post(ROUTES, {
    name: 'Rest',
    priority: 2,
    match: { recipient },
    actions: [{ type: 'webhook', webhook_id: rest.id }],
  });
  await tenant.post(ROUTES, {
    name: 'Urgent',
    priority: 1,
    match: { recipient, subject: { regex: '^urgent' }, headers: { 'X-Priority': '1*' }, is_spam: false },
    actions: [{ type: 'webhook', webhook_id: urgent.id }, { type: 'stop' }],
  });
  const to = `a@${tenant.domain}`;
  const raws = [
    message({ subject: 'URGENT: down', headers: ['X-Priority: 1 (Highest)'] }),
    message({ subject: 'Urgent, not very' }),
  ];
  for (const raw of raws) await postern.sendMail(to, raw);
  await postern.settled();

  const subjects = ({ receiver }) => receiver.requests.map(({ json }) => json.data.email.headers.subject);
  expect([subjects(urgent), subjects(rest)]).toEqual([['URGENT: down'], ['Urgent, not very']]);
  expect((await tenant.post(`${ROUTES}/dry-run`, { to, raw: raws[0] })).routes).toMatchObject([
    { result: 'matched' },
    { result: 'stopped' },
  ]);
  expect(await tenant.post(`${ROUTES}/dry-run`, { to, subject: 'Urgent' })).toMatchObject({
    recipients: [{ accepted: true }],
    routes: [{ result: 'not_matched', failed: ['headers.X-Priority'] }, { result: 'matched' }],
    webhooks: [{ webhook_id: rest.id }],
  });
});

test('a dry run says what happens to the same message over SMTP', async () => {
  const tenant = await postern.tenant();
  const at = (local) => `${local}@${tenant.domain}`;
  const rules = [
    [{ recipient: at('closed') }, 'block'],
    [{ automatic: 'auto_reply' }, 'stop'],
    [{ automatic: false }],
    [{ sender: 'ada@sender.test' }],
    [{ subject: '*größe*' }],
    [{ headers: { To: `*${at('sales')}*` } }],
    [{ headers: { From: '*Lovelace*' } }],
    [{ recipient: at('postmaster') }],
  ];
  for (const [priority, [match, other]] of rules.entries()) {
    const toWebhook = other === 'block' ? [] : [{ type: 'webhook', webhook_id: (await tenant.webhook()).id }];
    const actions = [...toWebhook, ...(other ? [{ type: other }] : [])];
    await tenant.post(ROUTES, { name: `${priority}`, priority, match: { recipient: at('s*'), ...match }, actions });
  }
  const person = (addresses, names) =>
    fc.record({ address: fc.constantFrom(...addresses), name: fc.constantFrom('', ...names) });
  const typed = ({ name, address }) => (name ? `"${name}" <${address}>` : address);
  const mails = fc.record({
    from: person(['ada@sender.test', 'ADA+x@sender.test', 'mailer-daemon@sender.test'], ['Lovelace, Ada', 'Zoë']),
    to: fc.uniqueArray(person(['sales', 'Support+a', 'postmaster', 'closed', 'nobody'].map(at), ['Desk, 2']), {
      minLength: 1,
      maxLength: 2,
      selector: ({ address }) => address,
    }),
    subject: fc.constantFrom('Hello', 'Automatic reply: x', 'Out of office', 'Welche Größe?', 'Undeliverable: x'),
    headers: fc.constantFrom({}, {}, { 'List-Id': '<news.sender.test>' }, { 'Auto-Submitted': 'auto-replied' }),
  });

  const outcomes = new Set();
  for (const { from, to, subject, headers } of fc.sample(mails, { seed: 20, numRuns: 30 })) {
    const form = { from: typed(from), to: to.map(typed).join(', '), subject, headers };
    const dryRun = await tenant.post(`${ROUTES}/dry-run`, form);
    const raw = await new MailComposer({ from, to, subject, headers, text: 'Hello' }).compile().build();
    const addresses = to.map(({ address }) => address);
    const sent = await postern.sendMail(addresses, raw, from.address).catch(({ rejected }) => ({ rejected }));
    const webhooks = sent.id ? (await until(() => tenant.get(`${EMAILS}/${sent.id}`))).matches : [];
    const refused = dryRun.recipients.flatMap(({ address, accepted }) => (accepted ? [] : address));
    expect({ form, refused, webhooks: dryRun.webhooks }).toEqual({ form, refused: sent.rejected, webhooks });
    for (const { route } of webhooks) outcomes.add(route.name);
  }
  expect(outcomes.size).toBe(rules.length - 1);

  // Mail for the bare name goes to the default tenant.
  const { id } = await postern.sendMail('postmaster', message());
  await until(() => postern.operator.get(`${EMAILS}/${id}`));
  const takes = async (client) => (await client.post(`${ROUTES}/dry-run`, { to: 'postmaster' })).recipients[0].accepted;
  expect([await takes(postern.operator), await takes(tenant)]).toEqual([true, false]);
});

test('a lifecycle route turns a delivery report into an event for each recipient', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook({ event_types: ['bounced'] });
  await tenant.post(ROUTES, {
    name: 'Bounces',
    match: { recipient: `bounces@${tenant.domain}` },
    actions: [{ type: 'lifecycle' }],
  });
  const failure = (address, status) =>
    `Final-Recipient: rfc822; ${address}\nAction: failed\nStatus: ${status}\nDiagnostic-Code: smtp; 550 No\n`;
  const report = [
    'From: MAILER-DAEMON@relay.test\nContent-Type: multipart/report; report-type=delivery-status; boundary=b\n',
    '--b\nContent-Type: text/plain\n\nIt was not delivered.',
    '--b\nContent-Type: message/delivery-status\n\nReporting-MTA: dns; relay.test\n',
    failure('gone@far.test', '5.1.1'),
    failure('full@far.test', '4.2.2'),
    '--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: <original@sender.test>\n',
    '--b--\n',
  ].join('\n');
  const { id } = await postern.sendMail(`bounces@${tenant.domain}`, report, '');

  const events = (await receiver.received(2))
    .map(({ json }) => json.data)
    .sort((a, b) => b.recipient.localeCompare(a.recipient));
  const { authentication } = await tenant.get(`${EMAILS}/${id}`);
  const metadata = { email_id: id, diagnostic: expect.stringContaining('550 No'), authentication };
  expect(events).toEqual([
    {
      message_id: '<original@sender.test>',
      recipient: 'gone@far.test',
      metadata: { ...metadata, status: '5.1.1', bounce_type: 'hard' },
    },
    {
      message_id: '<original@sender.test>',
      recipient: 'full@far.test',
      metadata: { ...metadata, status: '4.2.2', bounce_type: 'soft' },
    },
  ]);
  expect((await tenant.get(`${EMAILS}/${id}`)).automatic).toBe('bounce');
});

test('a put that S3 refuses is never taken for done, and names the cause', async () => {
  const store = new ObjectStore(new Settings({ ...postern.env, POSTERN_S3_SECRET_ACCESS_KEY: 'wrong' }), new Health());
  await expect(store.put('refused', Buffer.from('bytes'))).rejects.toThrow(/S3 refuses access.*403 SignatureDoesNot/);
  store.onApplicationShutdown();
});

test('each service stops cleanly on SIGTERM, having logged no error', async () => {
  expect(await Promise.all(postern.processes.map((process) => process.stop()))).toEqual(SERVICES.map(() => 0));
  expect(postern.processes.map(({ output }) => output).join('')).not.toMatch(/"level":"(error|fatal)"/);
});

test('POSTERN_SMTP_HOST moves SMTP alone, and HTTP and gRPC stay where POSTERN_HOST says', async () => {
  const ingest = await addBeside(postern, 'ingest', { POSTERN_SMTP_HOST: '127.0.0.2' });
  await ingest.start();
  const isOpen = (name) => {
    const socket = connect(Number(ingest.env[`POSTERN_${name}_PORT`]), '127.0.0.2');
    return once(socket, 'connect').then(
      () => Boolean(socket.destroy()),
      () => false,
    );
  };
  expect(await Promise.all(['SMTP', 'HTTP', 'GRPC'].map(isOpen))).toEqual([true, false, false]);
  await ingest.stop();
});
