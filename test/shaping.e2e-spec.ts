import { Inbox, verify } from '@postern/sdk';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Pool } from 'pg';
import { Webhook as SvixVerifier } from 'svix';
import { listen } from './egress/receivers';
import { startTokenServer } from './egress/token-server';
import { issueCertificate } from './production/authority';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();
const secretOf = (byte: number) => `whsec_${Buffer.alloc(24, byte).toString('base64')}`;
const SVIX = { profile: 'standard', header_prefix: 'svix', body: 'data' };

/** Verifies as a receiver does that picks out the three headers. */
function verifyAsSvix(secret, { text, headers }) {
  const names = ['svix-id', 'svix-timestamp', 'svix-signature'];
  new SvixVerifier(secret).verify(text, Object.fromEntries(names.map((name) => [name, headers[name]])));
}

describe('moving in', () => {
  test('a receiver written for Svix keeps its secret, its header names and its body', async () => {
    const tenant = await postern.tenant();
    const [old, next] = [secretOf(1), secretOf(2)];
    const headers = { 'user-agent': 'Acme-Webhooks/2' };
    const { id, secret, receiver } = await tenant.webhook({ ...SVIX, secret: ` ${old}\n`, headers });
    expect(secret).toBe(old);
    const data = '{"z": 1.0, "id": 12345678901234567890}';
    await tenant.post('/v1/events', `{"event_type":"order.paid","data":${data}}`);
    const [first] = await receiver.received();
    verifyAsSvix(old, first);
    expect(first.text).toBe(data);
    expect(first.headers['user-agent']).toBe('Acme-Webhooks/2');
    expect(first.headers['webhook-id']).toBeUndefined();

    await tenant.post(`/v1/webhooks/${id}/rotate-secret`, { secret: next, overlap_seconds: 0 });
    await tenant.publish();
    const [, second] = await receiver.received(2);
    verifyAsSvix(next, second);
    expect(() => verifyAsSvix(old, second)).toThrow('No matching signature');
    expect(JSON.stringify([await tenant.get('/v1/webhooks'), await tenant.operator.get('/v1/audit')])).not.toContain(
      'whsec_',
    );
  });

  test('options that cannot work together are refused by name', async () => {
    const tenant = await postern.tenant();
    const url = 'https://receiver.test/';
    for (const [field, options] of [
      ['secret', { secret: 'short' }],
      ['secret', { profile: 'standard', secret: 'not-base64-but-long-enough' }],
      ['header_prefix', { header_prefix: 'svix' }],
      ['header_prefix', { ...SVIX, header_prefix: 'x-mlnd' }],
      ['header_prefix', { ...SVIX, headers: { 'Svix-Id': 'mine' } }],
    ]) {
      await expect(tenant.post('/v1/webhooks', { url, ...options })).rejects.toThrow(new RegExp(`422 .*${field}: `));
    }
    const { id } = await tenant.post('/v1/webhooks', { url, secret: 'not-base64-but-long-enough' });
    await expect(tenant.ok('PATCH', `/v1/webhooks/${id}`, { profile: 'standard' })).rejects.toThrow(/422 .*secret: /);
  });

  test('the inbox keeps an event once for each of two webhooks that share a secret', async () => {
    const tenant = await postern.tenant();
    const first = await tenant.webhook();
    const second = await tenant.webhook({ secret: first.secret });
    await tenant.publish();
    const [[a], [b]] = [await first.receiver.received(), await second.receiver.received()];
    await postern.sql('CREATE DATABASE receiver');
    const pool = new Pool({ connectionString: postern.env.POSTERN_DATABASE_URL.replace(/\w+$/, 'receiver') });
    try {
      const inbox = new Inbox(pool);
      const record = ({ text, headers }, change = {}) =>
        inbox.record(verify(text, { ...headers, ...change }, { secret: first.secret }), text);
      expect(await record(a)).toBe(true);
      expect(await record(a, { 'x-mlnd-webhook-id': second.id })).toBe(false);
      expect(await record(b)).toBe(true);
      expect([await record(a), await record(b), await record(b, { 'x-mlnd-webhook-id-signature': '' })]).not.toContain(
        true,
      );
    } finally {
      await pool.end();
    }
  });
});

describe('expressions', () => {
  test('a filter chooses events and mail, and a transform makes the body that is signed', async () => {
    const tenant = await postern.tenant();
    const events = await tenant.webhook({
      ...SVIX,
      filter: 'data.id == 9007199254740993',
      transform: '{"next": data.id + 2, "type": event_type}',
    });
    const mail = await tenant.mailbox(undefined, {
      filter: 'data.email.envelope.to[0].startsWith("yes@")',
      transform: 'data.email.envelope.to',
    });
    for (const data of ['{}', '{"id":9007199254740992}', '{"id":9007199254740993}']) {
      await tenant.post('/v1/events', `{"event_type":"order.paid","data":${data}}`);
    }
    for (const to of ['no', 'yes']) await postern.sendMail(`${to}@${tenant.domain}`, message());
    const [request] = await events.receiver.received();
    verifyAsSvix(events.secret, request);
    expect(request.text).toBe('{"next":9007199254740995,"type":"order.paid"}');
    await postern.settled();
    expect(await tenant.deliveries('status=delivered', 2)).toHaveLength(2);
    expect(await tenant.list('/v1/deliveries')).toHaveLength(2);
    expect(mail.receiver.requests.map(({ json }) => json)).toEqual([[`yes@${tenant.domain}`]]);
  });

  test.each(['filter', 'transform'])(
    'an error in a %s fails that delivery, and a replay evaluates again',
    async (kind) => {
      const tenant = await postern.tenant();
      const { id, receiver } = await tenant.webhook({ [kind]: '1 / data.n == 1' });
      await tenant.publish({ n: 0 });
      const failed = await tenant.delivery('status=failed');
      expect(failed).toMatchObject({
        reason: 'expression',
        attempts: [{ error: expect.stringMatching(`^expression: ${kind}: .*zero`) }],
      });
      const replayWith = async (change) => {
        await tenant.ok('PATCH', `/v1/webhooks/${id}`, change);
        await tenant.post(`/v1/deliveries/${failed.id}/replay`);
      };
      await replayWith({ filter: 'data.n == 1', transform: '' });
      expect(await tenant.delivery('status=cancelled')).toMatchObject({ reason: 'filtered' });
      await replayWith({ filter: 'data.n == 0' });
      expect(await receiver.received()).toMatchObject([{ json: { data: { n: 0 } } }]);
    },
  );

  test('a backfill sends only what the filter takes', async () => {
    const tenant = await postern.tenant();
    await tenant.publishMany(3);
    await postern.settled();
    const { id, receiver } = await tenant.webhook({ filter: 'data.n == 1' });
    const job = await tenant.post(`/v1/webhooks/${id}/backfill`, { since: '2020-01-01' });
    await until(async () => (await tenant.get(`/v1/replays/${job.id}`)).skipped === 2);
    expect(await receiver.received()).toMatchObject([{ json: { data: { n: 1 } } }]);
  });

  test('a dry run answers exactly, and a bad expression is refused by name', async () => {
    const tenant = await postern.tenant();
    const dryRun = async (fields) =>
      (
        await tenant.fetch(
          'POST',
          '/v1/webhooks/dry-run',
          `{${fields},"event_type":"a","data":{"n":12345678901234567890}}`,
        )
      ).text();
    expect(await dryRun('"filter":"data.n > 1","transform":"[data.n]"')).toBe(
      '{"matches":true,"body":[12345678901234567890]}',
    );
    expect(
      await dryRun(
        '"transform":"[event_id, occurred_at]","event_id":"evt_1","occurred_at":"2027-01-04T10:15:00+01:00"',
      ),
    ).toBe('{"matches":true,"body":["evt_1","2027-01-04T09:15:00Z"]}');
    expect(await dryRun('"filter":"data.m > 1"')).toBe('{"matches":false,"body":null}');
    expect(await dryRun('"transform":"data.m"')).toMatch(/422.*transform: the field m is missing/);
    await expect(tenant.webhook({ filter: 'data.n >' })).rejects.toThrow(/422 .*filter: at line 1/);
  });
});

describe('a strict endpoint', () => {
  let tokens, tls, otherKey;
  beforeAll(async () => {
    tokens = await startTokenServer();
    const folder = mkdtempSync(join(tmpdir(), 'postern-shaping-'));
    const files = Object.entries(issueCertificate(folder, 'own'));
    tls = Object.fromEntries(files.map(([name, file]) => [name, readFileSync(file, 'utf8')]));
    otherKey = readFileSync(issueCertificate(folder, 'other').key, 'utf8');
    rmSync(folder, { recursive: true });
  });
  afterAll(() => tokens.stop());

  test('gets a token and a client certificate, which are never shown', async () => {
    const tenant = await postern.tenant();
    const { port } = await listen(
      createServer({ ...tls, requestCert: true }, async ({ headers }, response) => {
        const { active } = await tokens.introspect(String(headers.authorization).replace('Bearer ', ''));
        response.writeHead(active ? 200 : 401).end();
      }),
    );
    const created = await tenant.webhook({ url: `https://127.0.0.1:${port}/`, auth: tokens.auth, tls });
    await tenant.publish();
    expect(await tenant.delivery('status=delivered')).toMatchObject({ attempt_count: 1 });
    const { client_secret, ...shown } = tokens.auth;
    const webhook = await tenant.get(`/v1/webhooks/${created.id}`);
    expect([webhook.auth, webhook.tls]).toEqual([shown, { has_ca: true, cert_expires_at: expect.any(String) }]);
    const sentBack = { auth: webhook.auth, tls: webhook.tls };
    expect(await tenant.ok('PATCH', `/v1/webhooks/${created.id}`, sentBack)).toMatchObject(sentBack);
    const text = JSON.stringify([{ ...created, receiver: null }, webhook, await tenant.operator.get('/v1/audit')]);
    for (const hidden of [client_secret, 'BEGIN']) expect(text).not.toContain(hidden);
  });

  test('bad settings are refused by name, and credentials do not follow a change of host', async () => {
    const tenant = await postern.tenant();
    const auth = { type: 'oauth2', token_url: 'https://login.test/token', client_id: 'postern' };
    const full = { ...auth, client_secret: 'secret' };
    const { id } = await tenant.post('/v1/webhooks', { url: 'https://a.test/', auth: full, tls });
    const change = (body) => tenant.ok('PATCH', `/v1/webhooks/${id}`, body);
    for (const [field, body] of [
      ['auth', { url: 'https://b.test/', tls }],
      ['auth.client_secret', { url: 'https://b.test/', auth, tls }],
      ['tls', { url: 'https://a.test:8443/', auth: full }],
      ['auth.client_secret', { auth: { ...auth, token_url: 'https://other.test/token' } }],
      ['auth.token_url', { auth: tokens.auth }],
      ['headers', { headers: { authorization: 'mine' } }],
      ['tls.key', { tls: { cert: tls.cert } }],
      ['tls.key', { tls: { ...tls, key: otherKey } }],
      ['tls.key', { tls: { ...tls, key: 'nonsense' } }],
      ['tls.ca', { tls: { ca: 'nonsense' } }],
    ]) {
      await expect(change(body)).rejects.toThrow(new RegExp(`422 .*"${field}: `));
    }
    expect(await change({ url: 'https://a.test/other', auth: { ...auth, scope: 'more' } })).toMatchObject({
      auth: { scope: 'more' },
    });
    expect(await change({ url: 'https://b.test/', auth: full, tls: null })).toMatchObject({ auth, tls: null });
  });
});
