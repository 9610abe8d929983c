import { Destinations } from '@postern/destinations';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Client as Postgres } from 'pg';
import { Webhook } from 'standardwebhooks';
import { KafkaServer } from './destinations/kafka-server';
import { HttpServer, PollServer } from './destinations/own-servers';
import { PROXY_ADDRESS, startProxy } from './destinations/proxy-server';
import { RabbitmqServer } from './destinations/rabbitmq-server';
import { freePort } from './destinations/server';
import { SqsServer } from './destinations/sqs-server';
import { receiver } from './egress/receivers';
import { startTokenServer } from './egress/token-server';
import { issueCertificate } from './production/authority';
import { Client, EMAILS, ROUTES } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const folder = mkdtempSync(join(tmpdir(), 'postern-brokers-'));
const certificate = issueCertificate(folder, 'brokers');
// The brokers start while Postern does.
let started;
beforeAll(() => void (started = Promise.allSettled(Object.values(SERVERS).map((server) => server.start()))));
// All HTTP, token and SQS requests go through the proxy.
let proxy;
beforeAll(async () => (proxy = await startProxy(folder)), 300_000);
const postern = usePostern({ envOf: async () => ({ POSTERN_EGRESS_PROXY: `http://127.0.0.1:${proxy.port}` }) });
const SERVERS = {
  http: new HttpServer(postern),
  kafka: new KafkaServer(folder, certificate),
  rabbitmq: new RabbitmqServer(folder, certificate),
  sqs: new SqsServer(),
  poll: new PollServer(postern),
};
const KINDS = Object.keys(SERVERS);
let second, tokens;
beforeAll(async () => {
  second = await postern.add('admin', await postern.freePorts());
  [tokens] = await Promise.all([startTokenServer(await freePort()), second.start()]);
  postern.cleanups.push(tokens.stop);
  expect((await started).filter(({ reason }) => reason)).toEqual([]);
}, 300_000);
afterAll(async () => {
  await Promise.all([proxy?.kill(), ...Object.values(SERVERS).map((server) => server.stop())]);
  rmSync(folder, { recursive: true, force: true });
});

const range = (count) => Array.from({ length: count }, (_, n) => n);
const numbersOf = (messages) => messages.map(({ body }) => JSON.parse(body).data.n);

/** A tenant with one webhook that leads to a new inbox. Only the operator may point it at loopback. */
async function setUp(kind, options = {}, inboxOf = (name) => SERVERS[kind].inbox(name)) {
  const tenant = await postern.tenant();
  const inbox = await inboxOf(`orders-${tenant.id}`);
  const webhook = await tenant.operator.post('/v1/webhooks', { event_types: ['*'], ...inbox.target, ...options });
  inbox.attach?.(webhook);
  const path = `/v1/webhooks/${webhook.id}`;
  /** Waits until this many different events have arrived, and gives every message. */
  const arrived = (count) =>
    until(
      async () => {
        const messages = await inbox.messages();
        return new Set(messages.map(({ headers }) => headers['x-mlnd-event-id'])).size >= count && messages;
      },
      90_000,
      250,
    );
  const change = (fields) =>
    tenant.operator.ok('PATCH', path, { destination: { ...inbox.target.destination, ...fields } });
  /** Publishes, and gives the first attempt's error, or null. */
  const outcome = async (data, fields) => {
    const query = `event_id=${await tenant.publish(data, fields)}`;
    return (await until(async () => (await tenant.delivery(query)).attempts[0])).error;
  };
  return { tenant, inbox, webhook, path, arrived, change, outcome };
}

describe('every kind of destination', () => {
  test('is tested here', () => {
    expect(KINDS).toEqual(Object.keys(new Destinations({ values: { allowed_networks: [] } }).byType));
  });

  test.concurrent.each(KINDS)('%s gets the signed bytes and headers, and has history and replay', async (kind) => {
    const { tenant, inbox, webhook, path, arrived } = await setUp(kind, {
      profile: 'standard',
      headers: { 'X-Shop': 'north' },
    });
    await inbox.open();
    // It is longer than one AMQP frame.
    const data = `{"n":12345678901234567890,"text":"é😀${'x'.repeat(140_000)}"}`;
    const { event_id } = await tenant.post('/v1/events', `{"event_type":"order.paid","data":${data}}`);
    const [{ body, headers }] = await arrived(1);
    expect(body.includes(`"data":${data}`)).toBe(true);
    expect(new Webhook(webhook.secret).verify(body, headers).event_id).toBe(event_id);
    expect(headers).toMatchObject({ 'x-shop': 'north', 'x-mlnd-event-type': 'order.paid', 'x-mlnd-attempt': '1' });

    const delivery = await tenant.delivery('status=delivered');
    expect(delivery.attempts).toMatchObject([{ number: 1, error: null }]);
    await tenant.post(`/v1/deliveries/${delivery.id}/replay`);
    expect((await arrived(2)).map((message) => JSON.parse(message.body).replay_of).sort()).toEqual([
      event_id,
      undefined,
    ]);

    const stored = await postern.sql('SELECT webhooks::text FROM webhooks WHERE id = $1', [webhook.id]);
    const shown = JSON.stringify([await tenant.get(path), await tenant.get('/v1/audit'), stored]);
    expect(shown).not.toMatch(/marked-broker|TESTKEY|poll_[\w-]{43}/);
  });

  test.concurrent.each(KINDS)(
    '%s says why it refuses, opens the breaker, and then catches up in order',
    async (kind) => {
      const retries = { ordered: true, retry_schedule: range(50).fill(0.1), event_types: ['order.*'] };
      // Only a poller's refusal is a timeout.
      const { tenant, inbox, path, arrived } = await setUp(kind, {
        ...retries,
        timeout_seconds: kind === 'poll' ? 0.1 : 15,
      });
      await tenant.publishMany(60, (n) => ({ ordering_key: `key-${n % 20}` }));
      await until(async () => (await tenant.get(path)).unhealthy_since);
      const [{ id }] = await until(async () => {
        const tried = (await tenant.deliveries('')).filter(({ attempt_count }) => attempt_count > 0);
        return tried.length > 0 && tried;
      });
      expect((await tenant.get(`/v1/deliveries/${id}`)).attempts[0].error).toMatch(inbox.refusal);

      await tenant.ok('PATCH', path, { timeout_seconds: 15 });
      await inbox.open();
      const numbers = [...new Set(numbersOf(await arrived(60)))];
      for (const key of range(20)) expect(numbers.filter((n) => n % 20 === key)).toEqual([key, key + 20, key + 40]);
      await tenant.deliveries('status=delivered', 60);
      await until(async () => (await tenant.get(path)).unhealthy_since === null);
    },
  );

  test.concurrent.each(KINDS)('%s gets nothing during a pause, and then no more than its rate', async (kind) => {
    const { tenant, inbox, path, arrived } = await setUp(kind, { rate_limit: 4 });
    await inbox.open();
    await tenant.post(`${path}/pause`);
    await tenant.publishMany(9);
    expect(await tenant.deliveries('status=held', 9)).toMatchObject(range(9).fill({ reason: 'paused' }));
    expect(await inbox.messages()).toEqual([]);
    const resumed = performance.now();
    await tenant.post(`${path}/resume`);
    expect(await arrived(9)).toHaveLength(9);
    expect(performance.now() - resumed).toBeGreaterThan(1900);
  });
});

describe('a queue', () => {
  const once = { retry_schedule: [] };

  test.concurrent.each(['kafka', 'rabbitmq'])("on %s is trusted only by the webhook's own authority", async (kind) => {
    const { tenant, inbox, path, outcome } = await setUp(kind, once);
    await inbox.open();
    expect(await outcome()).toBeNull();
    await tenant.ok('PATCH', path, { tls: null });
    expect(await outcome()).toMatch(/^tls: .*not signed by a trusted authority/);
  });

  test.concurrent('on Kafka takes each kind of login, and a refused one says why', async () => {
    const { tenant, inbox, path, change, outcome } = await setUp('kafka', once);
    await inbox.open();
    for (const sasl_mechanism of ['plain', 'scram-sha-256']) {
      await change({ sasl_mechanism });
      expect(await outcome()).toBeNull();
      await change({ sasl_mechanism, password: 'wrong' });
      expect(await outcome()).toMatch(/^login: The broker refused the login/);
    }
    const open = { brokers: [SERVERS.kafka.open], tls: false };
    await expect(change(open)).rejects.toThrow('tls: is required again');
    await tenant.ok('PATCH', path, { tls: null });
    await change(open);
    expect(await outcome()).toMatch(/^login: This port takes no login/);
    await change({ ...open, sasl_mechanism: undefined, username: null, password: null });
    expect(await outcome()).toBeNull();
  });

  test.concurrent("on Kafka is never written with Postern's own login", async () => {
    const own = { type: 'kafka', brokers: [postern.env.POSTERN_KAFKA_BROKERS], tls: false, topic: 'orders' };
    const { tenant, path, outcome } = await setUp('kafka', { ...once, destination: own, tls: null });
    expect(await outcome()).toMatch(/^connection: The broker closed the connection/);
    const { status, body } = await tenant.operator.call('PATCH', path, {
      destination: { ...own, topic: 'postern.publish' },
    });
    expect([status, body.detail]).toEqual([422, expect.stringMatching(/^destination.topic: /)]);
  });

  test.concurrent('on Kafka keys records, and refuses one that is too large without its neighbours', async () => {
    const small = [{ name: 'max.message.bytes', value: '4000' }];
    const { tenant, inbox, arrived } = await setUp('kafka', once, (name) => SERVERS.kafka.inbox(name, small));
    await inbox.open();
    await tenant.publishMany(20, (n) => ({ ordering_key: 'a', data: { n, text: 'x'.repeat(n === 7 ? 5000 : 1) } }));
    // Kafka's Java client puts this key in partition 1 of 3.
    expect(await arrived(19)).toMatchObject(range(19).fill({ key: 'a', partition: 1 }));
    expect((await tenant.delivery('status=failed')).attempts[0].error).toMatch(/MESSAGE_TOO_LARGE/);
  });

  test.concurrent('on RabbitMQ has not taken what it cannot route or has no room for', async () => {
    const oneAtMost = { 'x-max-length': 1, 'x-overflow': 'reject-publish' };
    const inboxOf = (name) => SERVERS.rabbitmq.inbox(name, oneAtMost);
    const { inbox, change, outcome } = await setUp(
      'rabbitmq',
      { ...once, event_types: ['order.*', 'user.*'] },
      inboxOf,
    );
    await inbox.open();
    expect(await outcome({}, { event_type: 'user.created' })).toMatch(/NO_ROUTE/);
    expect(await outcome()).toBeNull();
    expect(await outcome()).toMatch(/A queue may be full/);
    expect(await inbox.messages()).toMatchObject([{ properties: { deliveryMode: 2, type: 'order.paid' } }]);
    await change({ password: 'wrong' });
    expect(await outcome()).toMatch(/^login: RabbitMQ refused: ACCESS_REFUSED/);
  });

  test.concurrent('on SQS gets the ordering key as its group, if it is FIFO', async () => {
    const { tenant, inbox, arrived } = await setUp('sqs', once, (name) => SERVERS.sqs.inbox(`${name}.fifo`));
    await inbox.open();
    await tenant.publish({}, { ordering_key: 'customer-7' });
    const { id } = await tenant.delivery('status=delivered');
    expect(await arrived(1)).toMatchObject([
      { Attributes: { MessageGroupId: 'customer-7', MessageDeduplicationId: id } },
    ]);
  });
});

describe('polling', () => {
  const idsOf = (data) => data.map(({ delivery_id }) => delivery_id);
  const withoutPoller = (options) => setUp('poll', options, () => ({ target: { destination: { type: 'poll' } } }));
  const pollerAt = (process, token) =>
    new Client({ urlOf: (_, path) => process.url + path }, { authorization: `Bearer ${token}` });

  test.concurrent('holds what is not polled, and uses no attempt on it, also when the secret changes', async () => {
    const { tenant, path } = await withoutPoller({ timeout_seconds: 0.1, profile: 'standard' });
    const offered = () =>
      postern.sql('SELECT FROM poll_messages JOIN webhooks ON id = webhook_id WHERE tenant_id = $1', [tenant.id]);
    await tenant.publish();
    expect(await tenant.delivery('status=held')).toMatchObject({ reason: 'poll', attempts: [] });
    await until(async () => (await offered()).length === 1);
    await tenant.ok('PATCH', path, { timeout_seconds: 60 });
    const { secret } = await tenant.post(`${path}/rotate-secret`, { overlap_seconds: 0 });
    const { data } = await tenant.post(`${path}/poll`, { wait_seconds: 30 });
    new Webhook(secret).verify(data[0].body, data[0].headers);
    const delivery_ids = [...idsOf(data), 'dlv_unknown'];
    expect(await tenant.post(`${path}/ack`, { delivery_ids })).toEqual({ acknowledged: idsOf(data) });
    expect((await tenant.delivery('status=delivered')).attempts).toMatchObject([{ number: 1, error: null }]);
  });

  test.concurrent('gives out mail, but not once it is erased', async () => {
    const { tenant, webhook, path } = await withoutPoller({ event_types: ['inbound.received'] });
    const send = async () => (await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message())).id;
    const [erased, kept] = [await send(), await send()];
    const offers = () => postern.sql('SELECT FROM poll_messages WHERE webhook_id = $1', [webhook.id]);
    await until(async () => (await offers()).length === 2);
    await until(() => tenant.ok('DELETE', `${EMAILS}/${erased}`).then(() => true));
    const { data } = await tenant.post(`${path}/poll`, { wait_seconds: 30 });
    expect(data.map(({ headers }) => headers['X-MLND-Inbound-Email-Id'])).toEqual([kept]);
    expect(await tenant.delivery('status=cancelled')).toMatchObject({ email_id: erased, attempts: [] });
  });

  test.concurrent('takes a token that is good for its own webhook alone, until it is replaced', async () => {
    const [{ tenant, webhook, path }, other] = [await withoutPoller(), await withoutPoller()];
    const statusOf = async (token, method, at) => (await pollerAt(second, token).call(method, at)).status;
    const reader = await tenant.post('/v1/api-keys', { name: 'Reader', scopes: ['read'] });
    expect(await statusOf(webhook.poll_token, 'POST', `${path}/poll`)).toBe(200);
    expect(await statusOf(webhook.poll_token, 'POST', `${other.path}/poll`)).toBe(401);
    expect(await statusOf(webhook.poll_token, 'GET', path)).toBe(401);
    expect(await statusOf(reader.key, 'POST', `${path}/poll`)).toBe(403);
    expect(await statusOf(other.tenant.key, 'POST', `${path}/poll`)).toBe(404);
    const { poll_token } = await tenant.post(`${path}/rotate-poll-token`);
    expect(await statusOf(poll_token, 'POST', `${path}/poll`)).toBe(200);
    expect(await statusOf(webhook.poll_token, 'POST', `${path}/poll`)).toBe(401);
  });

  test.concurrent('on two replicas gives each delivery to one poller', async () => {
    const { tenant, webhook, path } = await withoutPoller({ timeout_seconds: 120 });
    const taken = [];
    const polling = [postern.process(), second, postern.process(), second].map(async (process) => {
      const poller = pollerAt(process, webhook.poll_token);
      while (new Set(taken).size < 400) {
        const delivery_ids = idsOf((await poller.post(`${path}/poll`, { limit: 5, wait_seconds: 0.5 })).data);
        taken.push(...delivery_ids);
        expect((await poller.post(`${path}/ack`, { delivery_ids })).acknowledged).toHaveLength(delivery_ids.length);
      }
    });
    await Promise.all([tenant.publishMany(400), ...polling]);
    expect(taken).toHaveLength(400);
  });

  test.concurrent('gives several pollers large messages at once, and ends each answer at about 4 MiB', async () => {
    const all = await Promise.all(range(3).map(() => withoutPoller({ timeout_seconds: 120 })));
    for (const { tenant, webhook } of all) {
      for (const n of range(7)) await tenant.publish({ n, text: 'x'.repeat(900_000) });
      await tenant.deliveries('status=held', 7);
      const sql = 'SELECT FROM poll_messages WHERE webhook_id = $1';
      await until(async () => (await postern.sql(sql, [webhook.id])).length === 7);
    }
    const takeAll = async ({ tenant, path }) => {
      const answers = [];
      while (answers.flat().length < 7) answers.push((await tenant.post(`${path}/poll`, { wait_seconds: 30 })).data);
      expect(Math.max(...answers.map(({ length }) => length))).toBeLessThanOrEqual(5);
      expect(numbersOf(answers.flat()).sort()).toEqual(range(7));
    };
    await Promise.all(all.map(takeAll));
  });

  test.concurrent('counts only the ids that a call names, of its own webhook', async () => {
    const [{ tenant, path }, other] = [await withoutPoller({ timeout_seconds: 120 }), await withoutPoller()];
    await tenant.publishMany(3);
    const ids = [];
    while (ids.length < 3) ids.push(...idsOf((await tenant.post(`${path}/poll`, { wait_seconds: 30 })).data));
    const answers = await Promise.all([
      other.tenant.post(`${other.path}/ack`, { delivery_ids: ids }),
      tenant.post(`${path}/ack`, { delivery_ids: [ids[0], `${ids[1]},${ids[2]}`, '"{\\'] }),
      tenant.post(`${path}/ack`, { delivery_ids: [ids[1]] }),
    ]);
    expect(answers.map(({ acknowledged }) => acknowledged)).toEqual([[], [ids[0]], [ids[1]]]);
    expect((await tenant.deliveries('status=delivered', 2)).map(({ id }) => id).sort()).toEqual(ids.slice(0, 2).sort());
    expect(await tenant.post(`${path}/ack`, { delivery_ids: ids })).toEqual({ acknowledged: [ids[2]] });
  });

  test.each(['bounced', 'inbound.received'])(
    'gives out no %s whose email was erased while it was being offered',
    async (type) => {
      const { tenant, webhook, path } = await withoutPoller({ event_types: [type] });
      await tenant.post(ROUTES, { name: 'Bounces', match: { recipient: 'a@' }, actions: [{ type: 'lifecycle' }] });
      const report = (name) =>
        `From: MAILER-DAEMON@relay.test\nX-Failed-Recipients: ${name}@far.test\n\n<${name}@far.test>:\n550 No such user.\n`;
      const send = async (name) => (await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, report(name))).id;
      await tenant.post(`${path}/pause`);
      const erased = await send('erased');
      const { id } = await tenant.delivery('status=held');

      // The offer waits for this row, which has its key, and the erasure sees neither.
      const brake = new Postgres(postern.env.POSTERN_DATABASE_URL);
      await brake.connect();
      try {
        await brake.query(
          `BEGIN; INSERT INTO poll_messages VALUES (0, now(), NULL, now(), false, '${webhook.id}', '${id}', '')`,
        );
        await tenant.post(`${path}/resume`);
        const waiting = `SELECT FROM pg_stat_activity WHERE ${brake.processID} = ANY(pg_blocking_pids(pid))`;
        await until(async () => (await postern.sql(waiting)).length > 0);
        await until(() => tenant.ok('DELETE', `${EMAILS}/${erased}`).then(() => true));
      } finally {
        await brake.end();
      }

      const kept = await send('kept');
      const { data } = await tenant.post(`${path}/poll`, { wait_seconds: 30 });
      expect(data.map(({ body }) => body)).toEqual([expect.stringContaining(kept)]);
      expect(await tenant.delivery('status=cancelled')).toMatchObject({ id, attempts: [] });
    },
  );

  test('leaves a delivery with its poller while the dispatcher restarts, and counts the acknowledgement', async () => {
    const { tenant, webhook, path } = await withoutPoller({ timeout_seconds: 120 });
    const poller = pollerAt(second, webhook.poll_token);
    const take = async () => idsOf((await poller.post(`${path}/poll`, { limit: 1, wait_seconds: 30 })).data);
    await tenant.publishMany(2);
    const first = await take();
    await postern.restart();
    const next = await take();
    expect([next.length, next[0] === first[0]]).toEqual([1, false]);
    await poller.post(`${path}/ack`, { delivery_ids: [...first, ...next] });
    expect(await tenant.deliveries('status=delivered', 2)).toMatchObject([{ attempt_count: 1 }, { attempt_count: 1 }]);
  });
});

test('nothing is lost when the token server and then the proxy are killed under traffic', async () => {
  const [taken, sources] = [new Set(), new Set()];
  const { url } = await receiver(async (request, response) => {
    const token = request.headers.authorization.replace('Bearer ', '');
    const [event, { active }] = await Promise.all([json(request), tokens.introspect(token)]).catch(() => [{}, {}]);
    if (active) taken.add(event.data.n);
    sources.add(request.socket.remoteAddress);
    response.writeHead(active ? 200 : 401).end();
  });
  const tenant = await postern.tenant();
  const options = { retry_schedule: range(50).fill(1), circuit_breaker: false, max_concurrency: 8, rate_limit: 50 };
  await tenant.operator.post('/v1/webhooks', { url, event_types: ['order.*'], auth: tokens.auth, ...options });

  await tenant.publishMany(40);
  await until(() => taken.size >= 5);
  tokens.stop();
  await tenant.publishMany(10, undefined, 40);
  const failedFor = async ({ id }) => (await tenant.get(`/v1/deliveries/${id}`)).attempts.map(({ error }) => error);
  await until(async () =>
    /auth: token_url gave no answer/.test(String(await failedFor((await tenant.deliveries(''))[0]))),
  );
  await tokens.restart();

  await tenant.publishMany(40, undefined, 50);
  await until(() => [...taken].some((n) => n >= 50));
  await proxy.kill();
  await tenant.publishMany(10, undefined, 90);
  await until(() => postern.process().output.includes('POSTERN_EGRESS_PROXY'));
  expect(taken.size).toBeLessThanOrEqual(90);
  await proxy.start();

  await tenant.deliveries('status=delivered', 100);
  expect(taken).toEqual(new Set(range(100)));
  expect([...sources]).toEqual([PROXY_ADDRESS]);
});

test('nothing is lost when every server is killed under traffic', async () => {
  const options = { retry_schedule: range(50).fill(1), timeout_seconds: 5, circuit_breaker: false, max_concurrency: 8 };
  const all = await Promise.all(
    KINDS.map((kind) => setUp(kind, { ...options, rate_limit: 25, event_types: ['order.*'] })),
  );
  await Promise.all(all.map(({ inbox }) => inbox.open()));
  await Promise.all(all.map(({ tenant }) => tenant.publishMany(100)));
  await Promise.all(all.map(({ tenant }) => tenant.deliveries('status=delivered', 5)));
  await Promise.all(Object.values(SERVERS).map((server) => server.kill()));
  await Promise.all(all.map(({ tenant }) => until(() => tenant.publishMany(20, undefined, 100))));
  await Promise.all(Object.values(SERVERS).map((server) => server.restart()));

  await Promise.all(all.map(({ tenant }) => tenant.deliveries('status=delivered', 120)));
  for (const { arrived } of all) expect(new Set(numbersOf(await arrived(120)))).toEqual(new Set(range(120)));
  // The kill met traffic: the brokers' webhooks have failed attempts.
  for (const { tenant } of all.slice(1, 4))
    expect((await tenant.deliveries('')).some((it) => it.attempt_count > 1)).toBe(true);
}, 180_000);
