import { CompressionTypes } from 'kafkajs';
import { createHmac } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Webhook } from 'standardwebhooks';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

const DATA = '{"z":1.0, "2":12345678901234567890,"1":"é\\u0000\\ud800"}';
const hex = (secret, text) => createHmac('sha256', secret).update(text).digest('hex');
const problem = (status, detail) => ({ status, detail: expect.stringContaining(detail) });

test('data arrives exactly as published, singly, in a batch, over Kafka and in a replay', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const fields = `"data": ${DATA}, "event_type":"order.paid","occurred_at":"2027-01-04T10:15:01.9+01:00"`;
  const { event_id } = await tenant.post('/v1/events', `\ufeff{${fields}}\r\n`);
  const [{ text, json, headers }] = await receiver.received();
  expect(text).toBe(
    `{"event":"order.paid","event_id":"${event_id}","timestamp":"${json.timestamp}","occurred_at":"2027-01-04T09:15:01Z","schema_version":1,"data":${DATA}}`,
  );
  expect(headers['x-mlnd-source']).toBe('events');

  await tenant.post('/v1/events/batch', `{"events": [ {${fields}} ]}`);
  await postern.produce('postern.publish', [{ value: `{"tenant_id":"${tenant.id}",${fields}}` }], {
    compression: CompressionTypes.GZIP,
  });
  const [{ id }] = await tenant.deliveries(`event_id=${event_id}`);
  const replay = await until(() => tenant.post(`/v1/deliveries/${id}/replay`));

  const requests = await receiver.received(4);
  expect(requests.map((request) => request.text.endsWith(`"data":${DATA}}`))).toEqual([true, true, true, true]);
  expect(requests.find((request) => request.json.event_id === replay.event_id)?.json.replay_of).toBe(event_id);
  expect(await tenant.delivery(`event_id=${replay.event_id}`)).toMatchObject({
    id: replay.delivery_id,
    replay_of: event_id,
  });
});

test("an event goes to its tenant's subscribers and nobody else", async () => {
  const [tenant, other] = [await postern.tenant(), await postern.tenant()];
  const webhooks = [];
  for (const event_types of [['order.paid', 'order.*'], ['*'], ['invoice.*'], []])
    webhooks.push(await tenant.webhook({ event_types }));
  webhooks.push(await other.webhook());
  await tenant.publish();
  await postern.settled();
  expect(webhooks.map(({ receiver }) => receiver.requests.length)).toEqual([1, 1, 0, 0, 0]);
});

test('thirty racing calls with one key deliver once, and a later body changes nothing', async () => {
  const [tenant, other] = [await postern.tenant(), await postern.tenant()];
  const { receiver } = await tenant.webhook();
  const publish = async (who, fields) =>
    (await who.post('/v1/events', { event_type: 'a', data: {}, ...fields }, { 'idempotency-key': 'k' })).event_id;
  // Different ordering keys send them through different partitions.
  const ids = await Promise.all(
    Array.from({ length: 30 }, (_, n) => publish(tenant, { ordering_key: n % 2 ? `${n}` : null })),
  );
  ids.push(...(await tenant.publishMany(2, () => ({ idempotency_key: 'k' }))));
  await postern.settled();

  expect(new Set(ids).size).toBe(1);
  expect(receiver.requests.map(({ json }) => [json.event_id, json.data])).toEqual([[ids[0], {}]]);
  expect(await publish(other, {})).not.toBe(ids[0]);
});

test('a batch sent again with its Idempotency-Key delivers once', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const events = [1, 2].map((n) => ({ event_type: 'a', data: { n } }));
  const send = () => tenant.post('/v1/events/batch', { events }, { 'idempotency-key': 'batch' });
  expect(await send()).toEqual(await send());
  await postern.settled();
  expect(receiver.requests).toHaveLength(2);
});

test('bad events are refused with the field and the cause, and a batch is refused whole', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const good = { event_type: 'a', data: {} };
  const large = { event_type: 'a', data: { text: 'x'.repeat(1024 * 1024) } };
  const refusal = async (body, path = '') => (await tenant.call('POST', `/v1/events${path}`, body)).body;

  expect(await refusal('{"event_type":')).toMatchObject(problem(400, 'must be JSON'));
  expect(await refusal(Buffer.from('{"event_type":"a","data":{"x":"\xff"}}', 'latin1'))).toMatchObject(
    problem(400, 'UTF-8'),
  );
  expect(await refusal({ data: {} })).toMatchObject(problem(422, 'event_type: is required'));
  expect(await refusal({ ...good, data: [] })).toMatchObject(problem(422, 'data: must be a JSON object'));
  expect(await refusal({ ...good, type: 'a' })).toMatchObject(problem(422, 'unknown field "type"'));
  expect(await refusal({ ...good, event_type: 'a\r\nX: y' })).toMatchObject(problem(422, 'event_type: must be'));
  expect(await refusal({ ...good, event_type: 'inbound.received' })).toMatchObject(problem(422, 'only Postern raises'));
  expect(await refusal(large)).toMatchObject(problem(413, '1 MiB'));
  expect(await refusal({ events: [good, { data: {} }] }, '/batch')).toMatchObject(problem(422, 'events[1].event_type'));
  expect(await refusal({ events: [good, good, large] }, '/batch')).toMatchObject(problem(413, 'events[2].data'));
  expect(await refusal({ events: Array(1001).fill(good) }, '/batch')).toMatchObject(problem(422, '1,000'));
  await postern.settled();
  expect(receiver.requests).toEqual([]);
});

test('the largest and the deepest events are delivered', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook({ profile: 'sendhq' });
  const largest = `{"text":"${'x'.repeat(1024 * 1024 - 11)}"}`;
  const deepest = `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  const events = [...Array(14).fill(largest), deepest].map((data) => `{"event_type":"a","data":${data}}`);
  await tenant.post('/v1/events/batch', `{"events":[${events}]}`);
  const texts = (await receiver.received(15)).map(({ text }) => text);
  expect([largest, deepest].map((data) => texts.filter((text) => text.includes(data)).length)).toEqual([14, 1]);
});

test('a bad record becomes a dead letter with its cause, and holds up nothing', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const event = (fields) => ({
    key: 'one partition',
    value: JSON.stringify({ tenant_id: tenant.id, event_type: 'a', data: {}, ...fields }),
  });
  const topics = ['accepted', 'deliveries', 'retry.1m', 'delivery-details'].map((name) => `postern.${name}`);
  for (const topic of topics) await postern.produce(topic, [{ value: 'garbage' }]);
  await postern.produce('postern.publish', [event({}), event({ data: 1 }), event({ tenant_id: 'nobody' }), event({})]);

  const letters = await postern.tail('postern.dead-letters');
  await until(() => letters.length === 6);
  expect(
    letters
      .filter(({ value }) => value === 'garbage')
      .map(({ headers }) => headers.topic)
      .sort(),
  ).toEqual(topics.sort());
  expect(letters.map(({ headers }) => headers.cause)).toEqual(
    expect.arrayContaining(['data: must be a JSON object', 'tenant_id: there is no tenant nobody']),
  );
  await tenant.publish();
  await postern.settled();
  expect(receiver.requests).toHaveLength(3);
});

describe('profiles', () => {
  test('the standardwebhooks package verifies the standard profile, with either secret during a rotation', async () => {
    const tenant = await postern.tenant();
    const { id, secret, receiver } = await tenant.webhook({ profile: 'standard' });
    const rotated = await tenant.post(`/v1/webhooks/${id}/rotate-secret`);
    const event_id = await tenant.publish({ n: 1 });
    const [{ text, headers }] = await receiver.received();
    for (const each of [secret, rotated.secret]) {
      expect(new Webhook(each).verify(text, headers)).toMatchObject({
        type: 'order.paid',
        event: 'order.paid',
        event_id,
        data: { n: 1 },
      });
    }
    expect(headers['webhook-id']).toBe(event_id);
  });

  test('mailland signs with the newest secret first, and an overlap of 0 ends the old ones', async () => {
    const tenant = await postern.tenant();
    const { id, secret, receiver } = await tenant.webhook();
    const signers = async (count, ...secrets) => {
      await tenant.publish();
      const { text, headers, json } = (await receiver.received(count))[count - 1];
      const t = Date.parse(json.timestamp) / 1000;
      expect(headers['x-mlnd-signature']).toBe(
        [`t=${t}`, ...secrets.map((each) => `v1=${hex(each, `${t}.${text}`)}`)].join(),
      );
    };
    await signers(1, (await tenant.post(`/v1/webhooks/${id}/rotate-secret`)).secret, secret);
    await signers(2, (await tenant.post(`/v1/webhooks/${id}/rotate-secret`, { overlap_seconds: 0 })).secret);
  });

  test('sendhq lifts its fields out of data, and the old secret signs until the overlap ends', async () => {
    const tenant = await postern.tenant();
    const { id, secret, receiver } = await tenant.webhook({ profile: 'sendhq' });
    await tenant.post(`/v1/webhooks/${id}/rotate-secret`);
    const publish = (data) =>
      tenant.post('/v1/events', `{"event_type":"bounced","occurred_at":"2027-01-04T09:15:01Z","data":${data}}`);
    const head = ({ event_id }) =>
      `{"event_id":"${event_id}","event_type":"bounced","timestamp":"2027-01-04T09:15:01Z"`;

    const first = await publish('{"n":1.0,"metadata":{"x":1.50},"recipient":"a@b.test","message_id":"<1@b.test>"}');
    const [{ text, headers }] = await receiver.received();
    expect(text).toBe(
      `${head(first)},"message_id":"<1@b.test>","recipient":"a@b.test","metadata":{"x":1.50},"data":{"n":1.0}}`,
    );
    expect(headers['x-sendhq-signature']).toBe(hex(secret, text));
    const second = await publish('{"recipient":"a@b.test"}');
    expect((await receiver.received(2))[1].text).toBe(`${head(second)},"recipient":"a@b.test"}`);
  });

  test('410 ends a standard delivery and pauses its webhook', async () => {
    const tenant = await postern.tenant();
    const { id } = await tenant.webhook({ profile: 'standard' }, () => 410);
    await tenant.publish();
    expect(await tenant.delivery('status=failed')).toMatchObject({ reason: 'rejected', attempt_count: 1 });
    await until(async () => (await tenant.get(`/v1/webhooks/${id}`)).paused);
    await tenant.publish();
    expect(await tenant.delivery('status=held')).toMatchObject({ reason: 'paused', attempt_count: 0 });
  });
});

test("custom headers are sent, cannot replace Postern's, and are unreadable at rest, like the secret", async () => {
  const tenant = await postern.tenant();
  const { id, secret, receiver } = await tenant.webhook({
    event_types: [],
    headers: { Authorization: 'Bearer marked-token' },
  });
  const { event_id } = await tenant.post(`/v1/webhooks/${id}/test`);
  expect((await receiver.received())[0]).toMatchObject({
    json: { event: 'webhook.test', event_id },
    headers: { authorization: 'Bearer marked-token' },
  });

  for (const headers of [
    { 'x-mlnd-signature': 'a' },
    { HOST: 'a' },
    { 'Content-Length': '1' },
    { 'X-A': 'b\r\nX-B: c' },
  ]) {
    expect((await tenant.call('PATCH', `/v1/webhooks/${id}`, { headers })).body).toMatchObject(problem(422, 'headers'));
  }
  const [row] = await postern.sql('SELECT *, encode(credentials, $2) AS sealed FROM webhooks WHERE id = $1', [
    id,
    'escape',
  ]);
  const shown = await tenant.get(`/v1/webhooks/${id}`);
  expect(shown.header_names).toEqual(['Authorization']);
  for (const hidden of ['marked-token', secret.slice(6, 20)])
    expect(JSON.stringify([row, shown])).not.toContain(hidden);
});

test("one port answers for both threads' health and metrics", async () => {
  const served = await (await fetch(`${postern.process().url}/metrics`, { headers: postern.operator.headers })).text();
  for (const part of ['delivery-thread', 'postern.dispatcher', 'postern.projector', 'kafka'])
    expect(served).toContain(`\npostern_up{part="${part}"} 1\n`);
  for (const name of ['postern_accepted_total{kind="event"}', 'postern_attempts_total{result="2xx"}'])
    expect(Number(served.split(`\n${name} `)[1].split('\n')[0])).toBeGreaterThan(0);
  expect(served).toContain('\nprocess_start_time_seconds ');
});

test('a receiver can still call Postern for a webhook that is under way when it is told to stop', async () => {
  const tenant = await postern.tenant();
  const process = postern.process();
  let stopped, called;
  const { id } = await tenant.webhook({}, async () => {
    stopped = process.stop();
    await until(() => process.output.includes('Stopping'));
    // Long enough for the port to have closed, if nothing held it open.
    await sleep(1500);
    called = await tenant.call('GET', `/v1/webhooks/${id}`).then(({ status }) => status, String);
    return 200;
  });
  await tenant.publish({});
  await until(() => called);
  expect([called, await stopped]).toEqual([200, 0]);
});
