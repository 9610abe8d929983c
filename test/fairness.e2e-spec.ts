import { Link } from './system/link';
import { usePostern } from './system/postern';
import { until } from './system/until';

let link: Link;
const postern = usePostern({
  stackEnv: { POSTERN_KAFKA_PARTITIONS: '1' },
  env: { POSTERN_KAFKA_PARTITIONS: '1' },
  apps: ['admin', 'standalone'],
  envOf: async (app, { POSTERN_DATABASE_URL: url }) => {
    if (app !== 'standalone') return {};
    link = await Link.to(new URL(url).port);
    return { POSTERN_DATABASE_URL: link.through(url), ...(await postern.freePorts()) };
  },
});
// Admin keeps its link to Postgres, and the process that does all else takes the events.
postern.urlOf = (method, path) => postern.process(path.startsWith('/v1/events') ? 'standalone' : 'admin').url + path;

afterAll(() => link.close());

const PADDING = 'x'.repeat(100_000);
const range = (count: number) => Array.from({ length: count }, (_, n) => n);

async function knownTenant(options = {}) {
  const tenant = await postern.tenant();
  const webhook = await tenant.webhook(options);
  await tenant.publish();
  await tenant.deliveries('status=delivered');
  webhook.receiver.requests.length = 0;
  return { tenant, receiver: webhook.receiver };
}

const heldBack = async () =>
  (await postern.operator.get('/v1/system')).held_back.map(({ tenant_id, group }) => `${tenant_id} ${group}`).sort();

test('tenants that wait for Postgres are held back and named, others go on, and a crash loses and reorders nothing', async () => {
  const [quiet, keyed, ordered] = [
    await knownTenant(),
    await knownTenant({ ordered: true }),
    await knownTenant({ ordered: true }),
  ];
  await postern.settled();
  link.cut();

  // The first needs Postgres in the router, and the second in the dispatcher. Each sends more than that one's window.
  const send = async ({ tenant }, count: number, isKeyed: boolean) => {
    for (let from = 0; from < count; from += 10) {
      const events = range(10).map((index) => ({
        event_type: 'order.created',
        ordering_key: `key-${index}`,
        idempotency_key: isKeyed ? `once-${from + index}` : undefined,
        data: { n: from + index, padding: PADDING },
      }));
      await tenant.post('/v1/events/batch', { events });
    }
  };
  await send(keyed, 250, true);
  await send(ordered, 750, false);
  for (const count of [1, 2, 3]) {
    await quiet.tenant.publish();
    await quiet.receiver.received(count);
  }
  const expected = [`${keyed.tenant.id} postern.router`, `${ordered.tenant.id} postern.dispatcher`].sort();
  await until(async () => String(await heldBack()) === String(expected));
  const metrics = await fetch(`${postern.process('admin').url}/metrics`, { headers: postern.operator.headers });
  expect(await metrics.text()).toContain(`postern_held_back_records{tenant_id="${keyed.tenant.id}"`);

  // The projector has no Postgres either, so a row that it wrote earlier stands in for a delivery that waits.
  const reasonsOf = async ({ tenant }) => {
    await postern.sql(`UPDATE delivery_rows SET status = 'pending' WHERE tenant_id = $1`, [tenant.id]);
    return (await tenant.deliveries('')).map(({ reason }) => reason);
  };
  expect([await reasonsOf(ordered), await reasonsOf(quiet)]).toEqual([['fair_share'], [null]]);

  await postern.process('standalone').stop('SIGKILL');
  link.restore();
  await postern.process('standalone').start();
  for (const [{ receiver }, count] of [
    [keyed, 250],
    [ordered, 750],
  ] as const) {
    const numbers = (await receiver.received(count, 120_000)).map(({ json }) => json.data.n);
    for (const key of range(10))
      expect(numbers.filter((n) => n % 10 === key)).toEqual(range(count).filter((n) => n % 10 === key));
  }
  await postern.settled();
  expect(await heldBack()).toEqual([]);
  expect([keyed, ordered].map(({ receiver }) => receiver.requests.length)).toEqual([250, 750]);
  expect(new Set(quiet.receiver.requests.map(({ headers }) => headers['x-mlnd-event-id'])).size).toBe(3);
}, 240_000);

test('a large event to many webhooks reaches each, and its body is in Kafka once', async () => {
  const [tenant, receiver] = [await postern.tenant(), await postern.receiver()];
  await Promise.all(
    range(100).map(() => tenant.operator.post('/v1/webhooks', { url: receiver.url, event_types: ['large'] })),
  );
  const admin = postern.kafka.admin();
  await admin.connect();
  postern.cleanups.push(() => admin.disconnect());
  const end = async () => Number((await admin.fetchTopicOffsets('postern.deliveries'))[0].high);
  const before = await end();
  await tenant.post('/v1/events', { event_type: 'large', data: { padding: PADDING.repeat(10) } });
  const requests = await receiver.received(100, 60_000);
  expect(requests.every(({ json }) => json.data.padding.length === 1_000_000)).toBe(true);
  expect((await end()) - before).toBe(1);
}, 120_000);
