import { changeOf } from '@postern/domain';
import { pack, partitionOf } from '@postern/messages';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { EMAILS } from './system/client';
import { addDeliveriesAt } from './system/past-deliveries';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

const DETAILS = 'postern.delivery-details';
const numbered = (prefix, n) => `${prefix}_${String(n).padStart(32, '0')}`;
const idsOf = (rows) => rows.map(({ id }) => id);

async function walk(client, path) {
  const rows = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await client.get(`${path}&cursor=${cursor}`);
    rows.push(...page.data);
    cursor = page.next_cursor;
  }
  return rows;
}

async function watch(client, query = '') {
  const response = await client.fetch('GET', `/v1/deliveries/stream?${query}`);
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  const stream = { records: [], ended: false };
  createInterface(Readable.fromWeb(response.body))
    .on('line', (line) => line.startsWith('data: ') && stream.records.push(JSON.parse(line.slice(6))))
    .on('error', () => undefined)
    .on('close', () => (stream.ended = true));
  return stream;
}

test('every combination of filters pages through exactly the deliveries that fit, newest first', async () => {
  const tenant = await postern.tenant();
  const flaky = await tenant.webhook({ retry_schedule: [] }, ({ json }) => (json.data.n % 2 ? 400 : 200));
  await tenant.webhook();
  const [first] = await tenant.publishMany(3);
  await tenant.deliveries('status=delivered', 5);
  await tenant.publishMany(4, undefined, 3);
  await Promise.all([tenant.deliveries('status=delivered', 11), tenant.deliveries('status=failed', 3)]);
  const all = await tenant.deliveries('', 14);
  expect(all.map((row) => row.created_at + row.id)).toEqual(
    all
      .map((row) => row.created_at + row.id)
      .sort()
      .reverse(),
  );

  const since = all[0].created_at;
  const filters = [
    [`webhook_id=${flaky.id}`, (row) => row.webhook_id === flaky.id],
    [`event_id=${first}`, (row) => row.event_id === first],
    ['status=delivered', (row) => row.status === 'delivered'],
    [`until=${since}`, (row) => row.created_at < since],
  ];
  for (let bits = 0; bits < 16; bits++) {
    const chosen = filters.filter((_, index) => bits & (1 << index));
    const found = await walk(tenant, `/v1/deliveries?limit=3&${chosen.map(([query]) => query).join('&')}`);
    expect(found).toEqual(all.filter((row) => chosen.every(([, fits]) => fits(row))));
  }
  const stranger = await postern.tenant();
  for (const [query] of filters) expect((await stranger.get(`/v1/deliveries?${query}`)).data).toEqual([]);
});

test("a webhook's deliveries of one type are listed and counted, whether that type is rare or common", async () => {
  const tenant = await postern.tenant();
  const [{ id }] = [await tenant.webhook(), await tenant.webhook()];
  const ids = await tenant.publishMany(203, (n) => ({ event_type: n < 3 ? 'order.rare' : 'order.common' }));
  await until(async () => (await tenant.get('/v1/deliveries/count?status=delivered')).count === 406);
  for (const [type, wanted] of Object.entries({ rare: ids.slice(0, 3), common: ids.slice(3) })) {
    const query = `webhook_id=${id}&event_type=order.${type}`;
    const found = await walk(tenant, `/v1/deliveries?limit=30&${query}`);
    expect(found.map((row) => [row.event_id, row.webhook_id]).sort()).toEqual(wanted.map((each) => [each, id]).sort());
    expect((await tenant.get(`/v1/deliveries/count?${query}`)).count).toBe(wanted.length);
  }
});

test('emails are found by any part of sender, recipient or subject, in any case, and by Message-ID', async () => {
  const [tenant, stranger] = [await postern.tenant(), await postern.tenant()];
  const { receiver } = await tenant.mailbox();
  const raw = message({ subject: 'ÜBERFÄLLIG: 100% of 請求書_7', headers: ['Cc: Zoë <zoe@copy.test>'] });
  const messageId = /Message-ID: <(.*)>/.exec(raw)[1];
  const send = async (query, body) => (await tenant.post(`${EMAILS}?${query}`, body)).id;
  const a = await send(`from=bounce@relay.test&to=Billing@${tenant.domain}`, raw);
  const b = await send(`to=help@${tenant.domain}`, message());
  await receiver.received(2);

  const cases = [
    [{ from: 'ADA@sender.test' }, [b, a]],
    [{ from: 'Ada <ada@sender.test>' }, [b, a]],
    [{ from: 'relay.test' }, [a]],
    [{ to: ' billing@ ' }, [a]],
    [{ to: 'ZOË' }, [a]],
    [{ subject: 'überfällig' }, [a]],
    [{ subject: '請' }, [a]],
    [{ subject: '%' }, [a]],
    [{ subject: '_7' }, [a]],
    [{ subject: 'Ü' }, [a]],
    [{ subject: 'zq' }, []],
    [{ from: 'bo', to: 'zoë' }, [a]],
    [{ q: 'st' }, [b, a]],
    [{ subject: 'in_oice' }, []],
    [{ subject: 'relay' }, []],
    [{ subject: '\0' }, []],
    [{ message_id: messageId }, [a]],
    [{ message_id: `<${messageId.toUpperCase()}>` }, [a]],
    [{ message_id: 'sender.test' }, []],
    [{ q: `<${messageId}>` }, [a]],
    [{ q: 'voice QUEST' }, [b]],
    [{ q: 'help@', subject: 'fällig' }, []],
    [{ q: 'ada', until: '2001-01-01T00:00:00Z' }, []],
    [{ q: 'ada', since: '2001-01-01T00:00:00Z' }, [b, a]],
  ];
  // Behind thousands of newer emails, the index finds them, but for a term that all of those have in another field.
  const bury = `
    INSERT INTO emails SELECT $1, n, n, now(), '{}', '', '[]', '[]', 'billing@', '', '', '', now() FROM generate_series(1, $2) AS n`;
  for (const newer of [0, 4000]) {
    await postern.sql(bury, [tenant.id, newer]);
    for (const [query, ids] of cases) {
      const path = `${EMAILS}?limit=1&${new URLSearchParams(query)}`;
      expect([query, idsOf(await walk(tenant, path))]).toEqual([query, ids]);
      expect((await stranger.get(path)).data).toEqual([]);
    }
  }
});

test('a page of large event types ends early, and the next page has the rest', async () => {
  const names = Array.from({ length: 18 }, (_, n) => `large.type_${n}`);
  const type = { description: '', schema: { description: 'x'.repeat(130_000) } };
  for (const name of names) await postern.operator.ok('PUT', `/v1/event-types/${name}`, type);
  expect((await postern.operator.get('/v1/event-types')).data).toHaveLength(17);
  const listed = await walk(postern.operator, '/v1/event-types?limit=250');
  expect(listed.map(({ name }) => name).sort()).toEqual(names.sort());
  // While the catalogue has types, it limits what the other tests' webhooks may subscribe to.
  for (const name of names) await postern.operator.ok('DELETE', `/v1/event-types/${name}`);
});

test('a period counts what lies between its edges, over several days and in any time zone', async () => {
  const tenant = await postern.tenant();
  const [start, minute] = [Date.parse('2040-03-09T00:00:00Z'), 60_000];
  // One delivery on each side of every quarter of an hour, for four days.
  const times = Array.from({ length: 4 * 96 }, (_, n) => start + n * 15 * minute).flatMap((at) => [at - 1, at]);
  await addDeliveriesAt(postern, tenant.id, times);

  const periods = [
    ['2040-03-10T00:00:00Z', '2040-03-12T00:00:00Z'],
    ['2040-03-10T00:00:00+05:45', '2040-03-12T00:00:00+05:45'],
    ['2040-03-10T00:00:00+14:00', '2040-03-11T00:00:00+14:00'],
    // New York moves its clocks on this day, which so has 23 hours.
    ['2040-03-11T00:00:00-05:00', '2040-03-12T00:00:00-04:00'],
    ['2040-03-09T23:59:00-03:30', '2040-03-12T07:16:00-03:30'],
  ];
  for (const [since, until] of periods) {
    const expected = times.filter((at) => at >= Date.parse(since) && at < Date.parse(until)).length;
    const period = new URLSearchParams({ since, until });
    expect((await tenant.get(`/v1/deliveries/count?${period}`)).count).toBe(expected);
    for (const interval of ['hour', 'day']) {
      const { totals, series } = await tenant.get(`/v1/stats?${period}&interval=${interval}`);
      const inBars = series.reduce((sum, { deliveries }) => sum + deliveries, 0);
      expect([since, interval, totals.deliveries, inBars]).toEqual([since, interval, expected, expected]);
    }
  }
});

test('stats count each delivery and attempt once, however its records are repeated and ordered', async () => {
  const tenant = await postern.tenant();
  const record = (n, type, time, fields = {}) => ({
    id: `dlv_${n}.${type}.${fields.attempt}`,
    type: `delivery.${type}`,
    schema_version: 1,
    at: `2040-01-${time}Z`,
    tenant_id: tenant.id,
    webhook_id: n === 3 ? 'other' : 'main',
    delivery_id: numbered('dlv', n),
    event_id: numbered('evt', n),
    event_type: 'order.paid',
    ...fields,
  });
  const error = 'status: the endpoint answered 500';
  const records = [
    record(1, 'succeeded', '02T01:30:01.000', { attempt: 2, duration_ms: 100 }),
    record(1, 'attempt_failed', '01T23:59:01.000', { attempt: 1, duration_ms: 10, error }),
    record(1, 'queued', '01T23:59:00.000'),
    record(2, 'queued', '02T00:10:00.000'),
    record(2, 'attempt_failed', '02T00:10:03.000', { attempt: 1, duration_ms: 2000, error }),
    // A crash repeated this attempt.
    record(2, 'attempt_failed', '02T00:10:30.000', { attempt: 1, duration_ms: 3000, error }),
    record(2, 'failed', '02T00:10:30.000', { reason: 'exhausted' }),
    record(3, 'queued', '04T05:00:00.000'),
  ];
  for (const part of [records.slice(0, 1), records.slice(1, 5), records, records.toReversed()]) {
    const changes = part.map((item) => ({ ...changeOf(item), body: Buffer.alloc(0) }));
    await postern.produce(DETAILS, [{ value: Buffer.concat(pack('change', changes)) }]);
    await postern.caughtUp('postern.projector', DETAILS);
    // So that some counts have been summed, and others are still only noted.
    if (part.length === 4) await postern.sql('SELECT sum_stats()');
  }

  const range = 'since=2040-01-01T23:30:00Z&until=2040-01-04T05:01:00Z';
  const totals = { deliveries: 3, delivered: 1, failed: 1, attempts: 3, failed_attempts: 2, failure_rate: 2 / 3 };
  const none = { deliveries: 0, delivered: 0, failed: 0, attempts: 0, failed_attempts: 0, failure_rate: 0 };
  const stats = await tenant.get(`/v1/stats?${range}&interval=day`);
  expect(stats).toMatchObject({
    totals,
    series: [
      { at: '2040-01-01T00:00:00.000Z', deliveries: 1, delivered: 1, attempts: 1, failure_rate: 1 },
      { at: '2040-01-02T00:00:00.000Z', deliveries: 1, failed: 1, attempts: 2, failure_rate: 0.5 },
      { at: '2040-01-03T00:00:00.000Z', ...none, latency_ms: null },
      { at: '2040-01-04T00:00:00.000Z', ...none, deliveries: 1 },
    ],
    webhooks: [
      { webhook_id: 'main', ...totals, deliveries: 2 },
      { webhook_id: 'other', ...none, deliveries: 1 },
    ],
  });
  expect(Math.abs(stats.totals.latency_ms.p50 / 100 - 1)).toBeLessThan(0.05);
  expect(Math.abs(stats.totals.latency_ms.p99 / 3000 - 1)).toBeLessThan(0.05);
  for (const interval of ['minute', 'hour'])
    expect((await tenant.get(`/v1/stats?${range}&interval=${interval}`)).totals).toEqual(stats.totals);
  expect((await tenant.get(`/v1/stats?${range}&webhook_id=other`)).totals).toMatchObject({ ...none, deliveries: 1 });
  expect((await (await postern.tenant()).get(`/v1/stats?${range}`)).totals).toMatchObject(none);

  await postern.sql('SELECT sum_stats()');
  expect(await tenant.get(`/v1/stats?${range}&interval=day`)).toEqual(stats);

  const { since, until: end, interval } = await tenant.get('/v1/stats');
  expect([Date.parse(end) - Date.parse(since), interval]).toEqual([86_400_000, 'hour']);
  const refused = await tenant.call('GET', '/v1/stats?since=2001-01-01T00:00:00Z&interval=minute');
  expect(refused).toMatchObject({ status: 422, body: { detail: expect.stringContaining('interval:') } });
});

test("a delivery's payload is the data as it was published, or as its mail was sent", async () => {
  const tenant = await postern.tenant();
  await tenant.webhook();
  const { receiver } = await tenant.mailbox();
  const data = '{"z":1.0, "1":12345678901234567890}';
  const { event_id } = await tenant.post('/v1/events', `{"event_type":"order.paid","data":${data}}`);
  const path = `/v1/deliveries/${(await tenant.delivery(`event_id=${event_id}`)).id}/payload`;
  expect(await until(() => tenant.get(path))).toMatchObject({ event_type: 'order.paid' });
  expect(await (await tenant.fetch('GET', path)).text()).toContain(`"data":${data}}`);
  expect((await (await postern.tenant()).call('GET', path)).status).toBe(404);

  const email = await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
  const [{ json }] = await receiver.received();
  const payload = await tenant.get(`/v1/deliveries/${(await tenant.delivery(`email_id=${email.id}`)).id}/payload`);
  expect(payload).toEqual({ event_type: 'inbound.received', occurred_at: json.occurred_at, data: json.data });
});

test("a payload has the whole email only on request, and only for its tenant's keys that may read", async () => {
  const tenant = await postern.tenant();
  await tenant.mailbox();
  const email = await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, 'Subject: Order\r\n\r\nRefund, please\r\n');
  const path = `/v1/deliveries/${(await tenant.delivery(`email_id=${email.id}`)).id}/payload`;
  const full = `${path}?mail_content=full`;
  expect((await tenant.get(path)).data.email.body.text).toBeUndefined();
  expect((await tenant.get(full)).data.email.body.text).toBe('Refund, please\n');

  const { token } = await tenant.post('/v1/portal-sessions');
  const { key } = await tenant.post('/v1/api-keys', { name: 'No reading', scopes: ['publish', 'manage'] });
  const statusWith = async (secret) =>
    (await tenant.call('GET', full, undefined, { authorization: `Bearer ${secret}` })).status;
  expect(await Promise.all([token, key, (await postern.tenant()).key].map(statusWith))).toEqual([404, 403, 404]);
  await tenant.ok('DELETE', `${EMAILS}/${email.id}`);
  expect(await statusWith(tenant.key)).toBe(404);
});

test("the stream carries the caller's own records, as filtered, until the key is revoked", async () => {
  const [tenant, stranger] = [await postern.tenant(), await postern.tenant()];
  const [{ id }] = [await tenant.webhook(), await tenant.webhook(), await stranger.webhook()];
  const [all, some] = [await watch(tenant), await watch(tenant, `webhook_id=${id}&status=delivered`)];
  const other = await watch(stranger);
  await stranger.publish();
  await until(() => other.records.length === 2);
  const event_id = await tenant.publish();

  await until(() => all.records.length >= 4 && some.records.length >= 1);
  expect(all.records).toEqual(Array(4).fill(expect.objectContaining({ event_id })));
  expect(some.records).toEqual([expect.objectContaining({ type: 'delivery.succeeded', webhook_id: id })]);

  await tenant.operator.ok('DELETE', `/v1/api-keys/${(await tenant.get('/v1/api-keys')).data[0].id}`);
  await until(() => all.ended && some.ended);
  expect(other.ended).toBe(false);
});

test('dead letters are listed, re-driven to the partition of their webhook, and discarded', async () => {
  const { operator } = postern;
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook();
  const delivery = (n) => ({
    id: numbered('dlv', n + 10),
    tenant_id: tenant.id,
    webhook_id: id,
    event_id: numbered('evt', n),
    event_type: 'order.paid',
    occurred_at: '2027-01-04T09:15:00Z',
    queued_at: Date.now(),
    attempt: 1,
    config_version: 0,
    body: Buffer.from('{}'),
  });
  const headers = { topic: 'postern.deliveries', partition: String((partitionOf(id, 4) + 1) % 4), cause: 'A bug' };
  await postern.produce(
    'postern.dead-letters',
    [1, 2].map((n) => ({ value: Buffer.concat(pack('delivery', [delivery(n)])), headers, partition: 0 })),
  );
  await postern.produce(
    'postern.publish',
    [1, 2, 3].map((n) => ({ value: `not JSON ${n}` })),
  );
  await until(async () => (await operator.get('/v1/system')).dead_letters === 5);

  const letters = await walk(operator, '/v1/dead-letters?limit=2');
  expect(new Set(idsOf(letters)).size).toBe(5);
  expect(letters[0]).toMatchObject({
    topic: 'postern.publish',
    cause: expect.stringContaining('JSON'),
    size_bytes: 10,
  });
  const [second, first] = letters.slice(3);
  expect(second.preview).toContain(numbered('dlv', 12));

  expect(await operator.post('/v1/dead-letters/redrive', { ids: [second.id] })).toEqual({ count: 1 });
  expect(await operator.post('/v1/dead-letters/redrive', { ids: [second.id] })).toEqual({ count: 0 });
  expect(await operator.post('/v1/dead-letters/discard', { ids: [] })).toEqual({ count: 0 });
  expect((await receiver.received())[0].json.event_id).toBe(numbered('evt', 2));
  expect(idsOf(await walk(operator, '/v1/dead-letters?limit=1'))).toEqual(idsOf([...letters.slice(0, 3), first]));

  const admin = postern.kafka.admin();
  await admin.connect();
  const ends = async () =>
    (await admin.fetchTopicOffsets('postern.deliveries')).sort((a, b) => a.partition - b.partition);
  const before = await ends();
  await operator.post('/v1/dead-letters/redrive', { ids: [first.id] });
  const grown = (await ends().finally(() => admin.disconnect())).filter(({ high }, at) => high !== before[at].high);
  expect(grown.map(({ partition }) => partition)).toEqual([partitionOf(id, 4)]);

  await postern.produce('postern.dead-letters', [{ value: Buffer.concat(pack('delivery', [delivery(3)])), headers }]);
  expect(await operator.post('/v1/dead-letters/discard')).toEqual({ count: 4 });
  expect(await operator.get('/v1/dead-letters')).toEqual({ data: [], next_cursor: null });
  expect(idsOf(await tenant.deliveries('status=cancelled'))).toEqual([numbered('dlv', 13)]);
  expect((await tenant.call('GET', '/v1/dead-letters')).status).toBe(403);
});

test('the system page and the gauges show what waits, and a scrape outlasts a count that fails', async () => {
  const tenant = await postern.tenant();
  const paused = await tenant.webhook();
  await tenant.webhook({ event_types: ['order.lost'], retry_schedule: [4000] }, () => 500);
  await tenant.post(`/v1/webhooks/${paused.id}/pause`);
  await tenant.publish();
  await tenant.publish({}, { event_type: 'order.lost' });
  await Promise.all([tenant.deliveries('status=held', 2), tenant.deliveries('status=retrying')]);

  const system = await until(async () => {
    const answer = await postern.operator.get('/v1/system');
    return answer.backlog.deliveries === 2 && answer.consumers.every(({ lag }) => lag === 0) && answer;
  });
  expect(system.backlog).toEqual({ deliveries: 2, webhooks: 1, oldest_held_at: expect.any(String) });
  expect(system.tiers.filter(({ waiting }) => waiting)).toEqual([{ tier: '1h', waiting: 1 }]);
  const scrape = async () => (await (await postern.operator.fetch('GET', '/metrics')).text()).split('\n');
  expect(await scrape()).toEqual(
    expect.arrayContaining([
      'postern_consumer_lag{group="postern.router",topic="postern.accepted"} 0',
      'postern_retry_tier_records{tier="1h"} 1',
      'postern_backlog_deliveries 2',
      expect.stringMatching(/^postern_backlog_oldest_seconds \d/),
      'postern_dead_letters_waiting 0',
    ]),
  );

  await postern.sql('ALTER TABLE settled_dead_letters RENAME TO hidden');
  const lines = await scrape().finally(() => postern.sql('ALTER TABLE hidden RENAME TO settled_dead_letters'));
  expect(lines).toContain('postern_backlog_deliveries 2');
  expect(lines.filter((line) => line.startsWith('postern_dead_letters_waiting'))).toEqual([]);
});

test('an open stream ends at shutdown, and does not hold it up', async () => {
  const stream = await watch(await postern.tenant());
  expect(await postern.process().stop()).toBe(0);
  await until(() => stream.ended);
  expect(postern.process().output).not.toContain('Stopped before all work had ended');
});
