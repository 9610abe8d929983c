import { setTimeout as sleep } from 'node:timers/promises';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

const numbers = (requests) => requests.map(({ json }) => json.data.n);
const range = (count, first = 0) => Array.from({ length: count }, (_, n) => first + n);
const sorted = (values) => [...values].sort((a, b) => a - b);
const backlogOf = async (id) =>
  (await postern.sql('SELECT count(*)::int FROM backlog WHERE webhook_id = $1', [id]))[0].count;
const age = (id, days) =>
  postern.sql('UPDATE backlog SET held_at = held_at - $2::bigint WHERE webhook_id = $1', [id, days * 86_400_000]);

test('a hanging endpoint gets no more than its concurrency, and its neighbours get everything', async () => {
  const tenant = await postern.tenant();
  const hanging = await tenant.webhook({ max_concurrency: 3, timeout_seconds: 120 }, () => undefined);
  const healthy = await tenant.webhook();
  await tenant.publishMany(3000);

  expect(sorted(numbers(await healthy.receiver.received(3000)))).toEqual(range(3000));
  await until(async () => (await backlogOf(hanging.id)) === 2997);
  expect(hanging.receiver.requests).toHaveLength(3);
  expect(await tenant.delivery(`webhook_id=${hanging.id}&status=held`)).toMatchObject({
    reason: 'slow',
    attempt_count: 0,
  });

  // A crash repeats what was in flight, and not what finished around it.
  await postern.caughtUp('postern.router', 'postern.accepted');
  await until(
    async () =>
      (await postern.sql(`SELECT FROM deliveries WHERE tenant_id = $1 AND status = 'pending'`, [tenant.id])).length ===
      3,
  );
  await sleep(1000); // Several commit intervals: a commit that names unfinished work moves no offset to wait for.
  hanging.receiver.handle = () => 200;
  await postern.restart('SIGKILL');
  await hanging.receiver.received(3003);
  await postern.settled();
  await until(async () => (await backlogOf(hanging.id)) === 0);
  expect(sorted(numbers(hanging.receiver.requests))).toEqual(sorted([0, 1, 2, ...range(3000)]));
  expect(healthy.receiver.requests).toHaveLength(3000);
});

test('large events for a hanging endpoint do not stop its partition', async () => {
  const tenant = await postern.tenant();
  const options = { event_types: ['large'], max_concurrency: 100, timeout_seconds: 120 };
  const hanging = await tenant.webhook(options, () => undefined);
  // Enough that one surely shares the partition.
  const healthy = [];
  for (let n = 0; n < 24; n++) healthy.push(await tenant.webhook({ event_types: ['order.paid'] }));
  const large = () => ({ event_type: 'large', data: { text: 'x'.repeat(1_000_000) } });
  for (let batch = 0; batch < 8; batch++) await tenant.publishMany(10, large);
  // Memory has room for only some of them in flight. The rest must wait in the backlog.
  await until(async () => {
    const held = await postern.sql(`SELECT delivery->>'event_id' AS id FROM backlog WHERE webhook_id = $1`, [
      hanging.id,
    ]);
    const sent = hanging.receiver.requests.map(({ json }) => json.event_id);
    return sent.length > 0 && new Set([...sent, ...held.map(({ id }) => id)]).size === 80;
  });

  await tenant.publish();
  for (const { receiver } of healthy) await receiver.received();
  await tenant.ok('DELETE', `/v1/webhooks/${hanging.id}`);
  hanging.receiver.close();
});

test('a rate limit spaces the requests and uses no attempts', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook({ rate_limit: 20 });
  const start = Date.now();
  await tenant.publishMany(60);
  const requests = await receiver.received(60);
  expect(requests.filter(({ at }, index) => at < start + index * 50 - 10)).toEqual([]);
  expect(new Set(requests.map(({ headers }) => headers['x-mlnd-attempt']))).toEqual(new Set(['1']));
});

test('a pause holds deliveries for as long as it lasts, and they go in order to the URL of that time', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook({ max_concurrency: 1 });
  await tenant.post(`/v1/webhooks/${id}/pause`);
  await tenant.publishMany(100);
  await tenant.deliveries('status=held', 100);
  await age(id, 30);

  const moved = await postern.receiver();
  await tenant.operator.ok('PATCH', `/v1/webhooks/${id}`, { url: moved.url });
  await tenant.post(`/v1/webhooks/${id}/resume`);
  expect(numbers(await moved.received(100))).toEqual(range(100));
  expect(receiver.requests).toEqual([]);
});

test('deleting a webhook cancels what waits', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook({ ordered: true });
  await tenant.post(`/v1/webhooks/${id}/pause`);
  await tenant.publishMany(40, (n) => ({ ordering_key: n % 2 ? 'odd' : null }));
  await tenant.deliveries('status=held', 40);
  await tenant.ok('DELETE', `/v1/webhooks/${id}`);

  expect(await tenant.deliveries('status=cancelled', 40)).toMatchObject(Array(40).fill({ reason: 'webhook_deleted' }));
  await until(async () => (await backlogOf(id)) === 0);
  expect(receiver.requests).toEqual([]);
});

describe('the breaker', () => {
  test('holds deliveries, probes, stays open over a restart, and releases all on a success', async () => {
    const tenant = await postern.tenant();
    const { id, receiver } = await tenant.webhook({ max_concurrency: 5, retry_schedule: [0, 0, 0] }, () => 503);
    const told = await tenant.webhook({ event_types: ['webhook.unhealthy', 'webhook.recovered'] });
    await tenant.publishMany(300);
    await until(async () => (await tenant.get(`/v1/webhooks/${id}`)).unhealthy_since);
    await tenant.deliveries('status=held', 240);
    await postern.restart();
    await receiver.received(receiver.requests.length + 1);
    // Fifty failures, those in flight then, and the probes.
    expect(receiver.requests.length).toBeLessThan(66);

    receiver.handle = () => 200;
    await until(
      async () =>
        (await postern.sql(`SELECT FROM deliveries WHERE webhook_id = $1 AND status = 'delivered'`, [id])).length ===
        300,
    );
    expect((await told.receiver.received(2)).map(({ json }) => [json.event, json.data.webhook_id])).toEqual([
      ['webhook.unhealthy', id],
      ['webhook.recovered', id],
    ]);
    expect((await tenant.get(`/v1/webhooks/${id}`)).unhealthy_since).toBeNull();
  });

  test('lets each delivery follow its schedule when it is off', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook({ circuit_breaker: false, retry_schedule: [0] }, () => 503);
    await tenant.publishMany(100);
    await tenant.deliveries('status=failed', 100);
    expect(receiver.requests).toHaveLength(200);
  });
});

test('a delivery held for three days expires, and can be replayed', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook({ ordered: true, retry_schedule: [3600] }, ({ json }) =>
    json.data.n === 0 ? 500 : 200,
  );
  await tenant.publishMany(2, () => ({ ordering_key: 'a' }));
  await tenant.deliveries('status=retrying');
  await tenant.deliveries('status=held');
  await age(id, 3);
  // Any change makes the dispatcher look now, where it would otherwise look within a minute.
  await tenant.ok('PATCH', `/v1/webhooks/${id}`, { ordered: false });

  const expired = await tenant.delivery('status=failed');
  expect(expired).toMatchObject({ reason: 'expired', attempt_count: 0 });
  await tenant.post(`/v1/deliveries/${expired.id}/replay`);
  expect(numbers(await receiver.received(2))).toEqual([0, 1]);
});

describe('ordered events', () => {
  test.each(['SIGTERM', 'SIGKILL'])('stay in order through retries, a pause and %s', async (signal) => {
    const tenant = await postern.tenant();
    const done: number[] = [];
    const busy = new Set();
    let overlaps = 0;
    const { id } = await tenant.webhook(
      { ordered: true, retry_schedule: [0.3, 0] },
      async ({ json: { data }, headers }) => {
        if (busy.has(data.n % 5)) overlaps++;
        busy.add(data.n % 5);
        await sleep(5);
        busy.delete(data.n % 5);
        if (data.n % 13 === 0 && headers['x-mlnd-attempt'] !== '3') return 500;
        done.push(data.n);
        return 200;
      },
    );
    const publish = (first) => tenant.publishMany(100, (n) => ({ ordering_key: `key ${n % 5}` }), first);

    await publish(0);
    await until(() => done.length >= 30);
    await tenant.post(`/v1/webhooks/${id}/pause`);
    await publish(100);
    await tenant.post(`/v1/webhooks/${id}/resume`);
    await until(() => done.length >= 90);
    await publish(200);
    await postern.restart(signal);
    await until(() => new Set(done).size === 300);

    const arrivals = signal === 'SIGKILL' ? [...new Set(done)] : done;
    for (const key of range(5))
      expect(arrivals.filter((n) => n % 5 === key)).toEqual(range(300).filter((n) => n % 5 === key));
    expect(overlaps).toBe(0);
  });

  test('of one key that wait together go once each, also around failures that end one of them', async () => {
    const tenant = await postern.tenant();
    const fails = (n, attempt) => n % 70 === 30 || (n % 50 === 20 && attempt === '1');
    const { id, receiver } = await tenant.webhook({ ordered: true, retry_schedule: [0] }, ({ json, headers }) =>
      fails(json.data.n, headers['x-mlnd-attempt']) ? 500 : 200,
    );
    await tenant.post(`/v1/webhooks/${id}/pause`);
    await tenant.publishMany(200, () => ({ ordering_key: 'one' }));
    await tenant.post(`/v1/webhooks/${id}/resume`);
    await tenant.publishMany(100, () => ({ ordering_key: 'one' }), 200);

    const expected = range(300).flatMap((n) => (fails(n, '1') ? [n, n] : [n]));
    expect(numbers(await receiver.received(expected.length))).toEqual(expected);
  });

  test('wait only for their own key, and go on once the first has failed for good', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook({ ordered: true, retry_schedule: [3] }, ({ json }) =>
      json.data.n === 0 ? 500 : 200,
    );
    await tenant.publishMany(4, (n) => ({ ordering_key: ['a', 'a', 'b', null][n] }));
    const order = numbers(await receiver.received(5));
    expect([sorted(order.slice(0, 3)), order.slice(3)]).toEqual([
      [0, 2, 3],
      [0, 1],
    ]);
  });
});

test('the loop guard holds one correspondent until a person decides', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook({ loop_guard: { max_events: 2, window_seconds: 600 } });
  const people = [
    'bot@a.test',
    'BOT@a.test',
    'bot@a.test',
    'bot@a.test',
    'bot@a.test',
    'ada@a.test',
    'x@b.test',
    'x@b.test',
    'x@b.test',
  ];
  const ids = await tenant.publishMany(9, (n) => ({ data: { n, recipient: people[n] } }));
  expect(await tenant.deliveries('status=held', 4)).toMatchObject(Array(4).fill({ reason: 'loop_guard' }));
  expect(sorted(numbers(await receiver.received(5)))).toEqual([0, 1, 5, 6, 7]);
  await age(id, 30);

  const [third] = await tenant.deliveries(`event_id=${ids[2]}`);
  await tenant.post(`/v1/deliveries/${third.id}/release`);
  expect(numbers(await receiver.received(6)).at(-1)).toBe(2);
  expect((await tenant.call('POST', `/v1/deliveries/${third.id}/cancel`)).status).toBe(409);
  expect(await tenant.post(`/v1/webhooks/${id}/held/cancel`, { correspondent: 'Bot@a.test' })).toEqual({ count: 2 });
  expect(await tenant.post(`/v1/webhooks/${id}/held/release`)).toEqual({ count: 1 });
  await tenant.deliveries('status=cancelled', 2);
  await until(async () => (await backlogOf(id)) === 0);
  expect(numbers(receiver.requests).slice(5)).toEqual([2, 8]);
});

test('a dispatcher that has lost its epoch gives up the partition, and nothing is lost', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook();
  await tenant.post(`/v1/webhooks/${id}/pause`);
  await postern.sql('UPDATE partition_epochs SET epoch = epoch + 1');
  await tenant.publishMany(10);
  await tenant.deliveries('status=held', 10);
  expect(postern.process().output).toContain('Another dispatcher has taken over');
  await tenant.post(`/v1/webhooks/${id}/resume`);
  expect(sorted(numbers(await receiver.received(10)))).toEqual(range(10));
});
