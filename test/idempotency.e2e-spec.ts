import { randomBytes } from 'node:crypto';
import { GrpcClient } from './grpc/client';
import { addBeside } from './system/beside';
import { Client, EMAILS, ROUTES } from './system/client';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();
const keyed = (key = 'first') => ({ 'idempotency-key': key });
const HOOK = { url: 'https://app.example.com/hook', event_types: ['none'] };

/** With no Message-ID, so that nothing but the key can tell a repeat. */
const note = (text = 'Hello') => `From: ada@sender.test\r\nSubject: Note\r\n\r\n${text}\r\n`;

/** What a process leaves that dies after its work and before it stores the answer, once its time has run out. */
const loseAnswers = () => postern.sql(`UPDATE idempotent_calls SET answer = NULL, busy_until = now()`);

async function setUp() {
  const tenant = await postern.tenant();
  const { id: webhook, receiver } = await tenant.mailbox();
  const { id: email } = await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, note());
  const { id: delivery } = await tenant.delivery('status=delivered');
  return { tenant, webhook, receiver, email, delivery };
}

describe.each([
  ['a repeat', () => undefined],
  ['a repeat after a crash', loseAnswers],
])('%s', (_, between) => {
  async function expectSame(client, path, body?) {
    const first = await client.call('POST', path, body, keyed());
    await between();
    const second = await client.call('POST', path, body, keyed());
    const lasting = ({ status, body: { updated_at, queued, finished_at, status: progress, ...fields } }) => ({
      status,
      ...fields,
    });
    expect([path, first.status < 300, lasting(second)]).toEqual([path, true, lasting(first)]);
    return first.body;
  }

  test('creates nothing more, and gets the first ids and secrets', async () => {
    const tenant = await postern.tenant();
    await expectSame(postern.operator, '/v1/tenants', { name: 'Once' });
    const webhook = await expectSame(tenant, '/v1/webhooks', HOOK);
    const actions = [{ type: 'webhook', webhook_id: webhook.id }];
    await expectSame(tenant, ROUTES, { name: 'All', match: { recipient: '*' }, actions });
    await expectSame(tenant.operator, '/v1/domains', { name: `more.${tenant.domain}` });
    const { id } = await expectSame(tenant, '/v1/api-keys', { name: 'Once' });
    const { key } = await expectSame(tenant, `/v1/api-keys/${id}/rotate`);
    await expectSame(tenant, `/v1/webhooks/${webhook.id}/rotate-secret`);

    const reader = new Client(postern, { authorization: `Bearer ${key}` });
    const lists = await Promise.all(['/v1/webhooks', ROUTES, '/v1/domains', '/v1/api-keys'].map((p) => reader.get(p)));
    expect(lists.map(({ data }) => data.length)).toEqual([1, 1, 2, 2]);
    expect(await postern.sql(`DELETE FROM tenants WHERE name = 'Once' RETURNING id`)).toHaveLength(1);
    await postern.sql('DELETE FROM idempotent_calls');
  });

  test('starts no other delivery, over HTTP and gRPC', async () => {
    const { tenant, webhook, email, delivery } = await setUp();
    const grpc = new GrpcClient(postern.process(), { ...tenant.headers, ...keyed() });
    const job = await expectSame(tenant, '/v1/replays', { event_id: 'evt_0' });
    await expectSame(tenant, `/v1/deliveries/${delivery}/replay`);
    await expectSame(tenant, `${EMAILS}/${email}/replay-webhook`);
    await expectSame(tenant, `/v1/webhooks/${webhook}/test`);
    await expectSame(tenant, `${EMAILS}?to=a@${tenant.domain}`, note());
    const requests = { ReplayEmail: { id: email }, ReplayDelivery: { id: delivery }, StartReplay: job.filter };
    for (const [name, request] of Object.entries(requests)) {
      const first = await grpc.ok(name, request);
      await between();
      expect(await grpc.ok(name, request)).toEqual(first);
    }
    expect((await grpc.call('StartReplay', { status: 'failed' })).code).toBe('FAILED_PRECONDITION');

    await postern.settled();
    await postern.caughtUp('postern.projector', 'postern.delivery-details');
    const lists = await Promise.all(['/v1/deliveries', EMAILS, '/v1/replays'].map((path) => tenant.get(path)));
    expect(lists.map(({ data }) => data.length)).toEqual([7, 2, 2]);
  });
});

test('a repeat gets the first answer whatever has happened since, and leaves no audit entry', async () => {
  const tenant = await postern.tenant();
  const first = await tenant.call('POST', '/v1/webhooks', HOOK, keyed());
  await tenant.ok('DELETE', `/v1/webhooks/${first.body.id}`);
  const reordered = JSON.stringify({ event_types: HOOK.event_types, url: HOOK.url }, null, 2);
  const second = await tenant.call('POST', '/v1/webhooks/', reordered, keyed());
  expect([second.status, second.body]).toEqual([201, first.body]);
  expect((await tenant.get('/v1/webhooks')).data).toEqual([]);
  expect((await tenant.get('/v1/audit')).data[0].action).toBe('webhooks.delete');
});

test('another body gets 409, but a refused call does not use up its key', async () => {
  const tenant = await postern.tenant();
  const statusOf = async (body, key?) => (await tenant.call('POST', '/v1/webhooks', body, keyed(key))).status;
  expect([await statusOf({}), await statusOf(HOOK), await statusOf({ ...HOOK, name: 'Other' })]).toEqual([
    422, 201, 409,
  ]);
  expect(await statusOf(HOOK, 'k'.repeat(256))).toBe(422);
  expect(await statusOf(`${'['.repeat(100_000)}${']'.repeat(100_000)}`, 'deep')).toBe(400);
});

test('a large message is stored once, and another message or recipient gets 409', async () => {
  const { tenant } = await setUp();
  const large = note(randomBytes(600_000).toString('base64').replace(/.{76}/g, '$&\r\n'));
  const send = (to, raw) => tenant.call('POST', `${EMAILS}?to=${to}@${tenant.domain}`, raw, keyed());
  const [first, second] = await Promise.all([send('a', large), send('a', large)]);
  expect([first.status, second.body]).toEqual([202, first.body]);
  expect([(await send('a', `${large}.`)).status, (await send('b', large)).status]).toEqual([409, 409]);
  await tenant.delivery(`email_id=${first.body.id}`);
  expect(await (await tenant.fetch('GET', `${EMAILS}/${first.body.id}/raw`)).text()).toBe(large);
});

test('a key belongs to one credential, tenant and path', async () => {
  const [tenant, other] = [await postern.tenant(), await postern.tenant()];
  const ids = [];
  for (const client of [tenant, tenant.operator, other.operator]) {
    ids.push((await client.post('/v1/webhooks', HOOK, keyed())).id);
  }
  expect(new Set(ids).size).toBe(3);
  for (const id of ids.slice(0, 2)) {
    expect(await tenant.post(`/v1/webhooks/${id}/pause`, undefined, keyed())).toMatchObject({ id });
  }
});

test('calls that race on two replicas send one replay and make one webhook', async () => {
  const { tenant, delivery, receiver } = await setUp();
  const admin = await (await addBeside(postern, 'admin')).start();
  const race = async (path, body?) => {
    const call = async (n) => {
      const headers = { ...tenant.headers, ...keyed() };
      const response = await fetch([admin, postern.process()][n % 2].url + path, { method: 'POST', headers, body });
      return `${response.status} ${await response.text()}`;
    };
    return [...new Set(await Promise.all([...Array(12).keys()].map(call)))];
  };
  expect(await race('/v1/webhooks', JSON.stringify(HOOK))).toEqual([expect.stringMatching(/^201/)]);
  expect(await race(`/v1/deliveries/${delivery}/replay`)).toEqual([expect.stringMatching(/^202/)]);
  await admin.stop();
  await postern.settled();
  expect(receiver.requests).toHaveLength(2);
  expect((await tenant.get('/v1/webhooks')).data).toHaveLength(2);
});

test('a key is free again after a day, and old answers are deleted', async () => {
  const tenant = await postern.tenant();
  const first = await tenant.post('/v1/webhooks', HOOK, keyed());
  await postern.sql(`UPDATE idempotent_calls SET created_at = created_at - interval '24 hours'`);
  const second = await tenant.post('/v1/webhooks', { ...HOOK, name: 'Other' }, keyed());
  expect([second.id === first.id, second.secret === first.secret]).toEqual([false, false]);
  await until(async () => (await postern.sql('SELECT FROM idempotent_calls')).length === 1);
});

test('an answer is stored sealed, and outlasts a change of the encryption key', async () => {
  const tenant = await postern.tenant();
  const first = await tenant.post('/v1/webhooks', HOOK, keyed('readable-key'));
  const rows = await postern.sql('SELECT * FROM idempotent_calls');
  const stored = rows.flatMap((row) => Object.values(row).map(String)).join();
  for (const text of [first.secret, first.id, HOOK.url, 'readable-key']) expect(stored).not.toContain(text);

  const { env } = postern.process();
  env.POSTERN_RETIRED_ENCRYPTION_KEYS = env.POSTERN_ENCRYPTION_KEY;
  env.POSTERN_ENCRYPTION_KEY = randomBytes(32).toString('base64');
  await postern.restart();
  await until(() => postern.process().output.includes('The retired keys can go'));
  env.POSTERN_RETIRED_ENCRYPTION_KEYS = '';
  await postern.restart();
  expect(await tenant.post('/v1/webhooks', HOOK, keyed('readable-key'))).toEqual(first);
});
