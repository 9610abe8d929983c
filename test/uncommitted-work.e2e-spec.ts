import { MAX_UNCOMMITTED } from '@postern/kafka';
import { MAX_ITEMS, pack, partitionOf, unpack } from '@postern/messages';
import { usePostern } from './system/postern';
import { until } from './system/until';

const [WEBHOOKS, EVENTS] = [20, 1000];
const DELIVERIES = WEBHOOKS * EVENTS;
const postern = usePostern({ apps: ['admin'] });
let admin, receiver;

const total = (partitions) => partitions.reduce((sum, { offset }) => sum + Math.max(Number(offset), 0), 0);
const committed = async (groupId, topic) =>
  total((await admin.fetchOffsets({ groupId, topics: [topic] }))[0].partitions);

/** The most that was seen done and not committed. Commits are read second, so a slow look can only find less. */
async function mostUncommitted(all, done, safe) {
  let most = 0;
  await until(async () => {
    const [doneNow, safeNow] = [await done(), await safe()];
    most = Math.max(most, doneNow - safeNow);
    return safeNow === all;
  }, 100_000);
  return most;
}

beforeAll(async () => {
  admin = postern.kafka.admin();
  await admin.connect();
});
afterAll(() => admin.disconnect());

test('a router that catches up passes on a bounded number of deliveries ahead of its commits', async () => {
  const tenant = await postern.tenant();
  receiver = await postern.receiver();
  for (let n = 0; n < WEBHOOKS; n++)
    await tenant.operator.post('/v1/webhooks', { url: `${receiver.url}/${n}`, event_types: ['*'] });
  const value = JSON.stringify({ tenant_id: tenant.id, event_type: 'order.paid', data: {} });
  await postern.produce(
    'postern.publish',
    Array.from({ length: EVENTS }, () => ({ value })),
  );

  const router = await postern.add('router');
  router.spawn();
  // No dispatcher runs yet, so the log holds one record for each delivery.
  const most = await mostUncommitted(
    DELIVERIES,
    async () => total(await admin.fetchTopicOffsets('postern.delivery-events')),
    async () => WEBHOOKS * (await committed('postern.router', 'postern.publish')),
  );
  await router.stop();
  expect(most).toBeLessThanOrEqual(MAX_UNCOMMITTED);
});

test('a dispatcher that loses Kafka while it catches up repeats a bounded number', async () => {
  let kafka;
  receiver.handle = () => {
    if (receiver.requests.length === DELIVERIES / 2) process.kill((kafka = postern.stack.pid('kafka')), 'SIGSTOP');
    return 200;
  };
  const dispatcher = await postern.add('dispatcher');
  dispatcher.spawn();
  try {
    await until(
      () => kafka && dispatcher.output.includes('The consumer starts again: Kafka has not answered'),
      100_000,
    );
  } finally {
    if (kafka) process.kill(kafka, 'SIGCONT');
  }
  const distinct = () => new Set(receiver.requests.map(({ path, json }) => path + json.event_id)).size;
  await until(() => receiver.requests.length >= DELIVERIES, 100_000);
  await postern.caughtUp('postern.dispatcher', 'postern.deliveries');
  await until(async () => (await postern.sql('SELECT 1 FROM backlog LIMIT 1')).length === 0);
  await dispatcher.stop();

  const { max_concurrency } = (await postern.sql('SELECT max_concurrency FROM webhooks'))[0];
  expect(distinct()).toBe(DELIVERIES);
  expect(receiver.requests.length - DELIVERIES).toBeLessThanOrEqual(MAX_UNCOMMITTED + WEBHOOKS * max_concurrency);
}, 240_000);

test('the retry scheduler passes on a bounded number of retries ahead of its commits', async () => {
  const [records, perRecord] = [200, 100];
  // These are far from due, so each goes on to the longest tier.
  const retry = { webhook_id: 'none', leaves_at: 0, due_at: Date.now() + 1e9, body: Buffer.alloc(0) };
  const value = Buffer.concat(pack('retry', Array(perRecord).fill(retry)));
  await postern.produce(
    'postern.retry.1s',
    Array.from({ length: records }, () => ({ value })),
  );
  const passed = await postern.tail('postern.retry.12h');

  (await postern.add('retry-scheduler')).spawn();
  const most = await mostUncommitted(
    records * perRecord,
    () =>
      passed.reduce((sum, record) => sum + (record.count ??= unpack(['retry'], Buffer.from(record.value)).length), 0),
    async () => perRecord * (await committed('postern.retry-scheduler', 'postern.retry.1s')),
  );
  expect(most).toBeLessThanOrEqual(MAX_UNCOMMITTED);
});

test('a delivery that has a row in the backlog is not sent again when Kafka brings it after the row is gone', async () => {
  const topic = 'postern.deliveries';
  const [tenant, endpoint] = [await postern.tenant(), await postern.receiver()];
  const { id } = await tenant.operator.post('/v1/webhooks', { url: endpoint.url, event_types: ['*'] });
  await tenant.operator.post(`/v1/webhooks/${id}/pause`);
  const [router, dispatcher] = [await postern.add('router'), await postern.add('dispatcher')];
  for (const service of [router, dispatcher]) service.spawn();
  const value = JSON.stringify({ tenant_id: tenant.id, event_type: 'order.paid', data: {} });
  await postern.produce('postern.publish', [{ value }]);
  const rows = () => postern.sql('SELECT delivery, body FROM backlog');
  await until(async () => (await rows()).length === 1, 100_000);
  await Promise.all([router.stop(), dispatcher.stop()]);

  // A dispatcher that loses Kafka leaves rows whose records are not committed. This record is read only when it is written.
  const [{ delivery, body }] = await rows();
  const ends = await admin.fetchTopicOffsets(topic);
  const { partition, offset } = ends.find((end) => end.partition === partitionOf(id, ends.length));
  await postern.sql('UPDATE backlog SET position = $1', [Number(offset) * MAX_ITEMS]);
  await tenant.operator.post(`/v1/webhooks/${id}/resume`);
  dispatcher.spawn();
  await until(async () => (await rows()).length === 0, 100_000);
  await postern.produce(topic, [{ partition, value: Buffer.concat(pack('delivery', [{ ...delivery, body }])) }]);
  await postern.caughtUp('postern.dispatcher', topic);
  await dispatcher.stop();

  expect(endpoint.requests.map(({ json }) => json.event_id)).toEqual([delivery.event_id]);
}, 240_000);
