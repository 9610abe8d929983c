import { EMAILS } from './system/client';
import { storedHistory } from './system/history';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

const HISTORY = ['postern.delivery-events', 'postern.delivery-details'];
const REBUILD = '/v1/projection/rebuild';
const LOSE = 'TRUNCATE delivery_rows, event_rows, payload_blocks';
const answering = (status) => (_, response) => void response.writeHead(status).end(`it is ${status}`);

async function projection({ id }) {
  await postern.settled();
  await postern.caughtUp('postern.projector', 'postern.delivery-details');
  const { deliveries, events } = await storedHistory(postern, id);
  return {
    deliveries,
    events,
    answers: deliveries.flatMap(({ attempts }) => Object.values(attempts).flatMap(({ answer }) => answer ?? [])),
  };
}

const statsOf = async (tenant) => (await tenant.get('/v1/stats')).webhooks;

async function expire(topics) {
  const admin = postern.kafka.admin();
  await admin.connect();
  for (const topic of topics)
    await admin.deleteTopicRecords({ topic, partitions: await admin.fetchTopicOffsets(topic) });
  await admin.disconnect();
}

async function rebuild() {
  expect(await postern.operator.call('POST', REBUILD)).toMatchObject({ status: 202, body: { status: 'running' } });
  return until(async () => {
    const state = await postern.operator.get(REBUILD);
    return state.status === 'done' && state;
  });
}

test('a projection that was lost, or is wrong, is rebuilt row for row', async () => {
  expect(await postern.operator.get(REBUILD)).toEqual({ status: 'idle', read: 0, total: 0 });
  const tenant = await postern.tenant();
  await tenant.mailbox(undefined, { event_types: ['order.*'] }, answering(200));
  const options = { event_types: ['order.*'], circuit_breaker: false };
  await tenant.webhook({ ...options, retry_schedule: [0] }, answering(500));
  await tenant.webhook({ ...options, retry_schedule: [3600] }, answering(503));
  await tenant.post(`/v1/webhooks/${(await tenant.webhook(options)).id}/pause`);
  await tenant.publishMany(30, (n) => ({ ordering_key: n % 2 ? 'odd' : null }));
  const send = () => tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
  const [, erased] = [await send(), await send()];
  const [failed] = await tenant.deliveries('status=failed', 30);
  await projection(tenant);
  await tenant.post(`/v1/deliveries/${failed.id}/replay`);
  await tenant.ok('DELETE', `${EMAILS}/${erased.id}`);
  await tenant.deliveries('status=failed', 31);
  const [before, stats] = [await projection(tenant), await statsOf(tenant)];
  expect(Object.values(before).map(({ length }) => length)).toEqual([123, 30, 123]);

  await postern.sql(LOSE);
  const { read, total } = await rebuild();
  expect([read, total > 250]).toEqual([total, true]);
  expect([await projection(tenant), await statsOf(tenant)]).toEqual([before, stats]);

  await postern.sql(`
    UPDATE delivery_rows SET status = 'delivered', rank = 999, attempt_count = 9, created_at = '2001-01-01';
    DELETE FROM stats`);
  await rebuild();
  expect([await projection(tenant), await statsOf(tenant)]).toEqual([before, stats]);
});

test('deliveries that go on during a rebuild end right, and are counted once', async () => {
  const tenant = await postern.tenant();
  const options = { retry_schedule: [0], circuit_breaker: false };
  await tenant.webhook(options, ({ headers }) => (headers['x-mlnd-attempt'] === '1' ? 500 : 200));
  let [published, isDone] = [(await tenant.publishMany(300)).length, false];
  const rebuilt = rebuild().finally(() => (isDone = true));
  for (; !isDone; published += 5) await tenant.publishMany(5);
  await rebuilt;

  await until(async () => (await statsOf(tenant))[0].delivered >= published);
  const { deliveries } = await projection(tenant);
  expect(deliveries.map(({ status, attempts }) => [status, Object.keys(attempts).length])).toEqual(
    Array(published).fill(['delivered', 2]),
  );
  expect(await statsOf(tenant)).toMatchObject([
    { deliveries: published, delivered: published, attempts: 2 * published },
  ]);
});

test('a history and a backlog of several pages come back whole', async () => {
  const tenant = await postern.tenant();
  const { id } = await tenant.webhook();
  await tenant.post(`/v1/webhooks/${id}/pause`);
  await tenant.publishMany(2100);
  const before = await projection(tenant);
  expect(before.events).toHaveLength(2100);
  // The payloads can then come from the backlog alone.
  await expire(['postern.delivery-details']);

  await postern.sql(LOSE);
  await rebuild();
  expect(await projection(tenant)).toEqual(before);
});

test('what aged out or belonged to a deleted tenant stays gone', async () => {
  const [tenant, deleted] = [await postern.tenant(), await postern.tenant()];
  for (const owner of [tenant, deleted]) await owner.webhook({}, answering(200));
  await tenant.publish();
  await projection(tenant);
  await postern.sql('UPDATE retention SET horizon = now()');
  const [young] = [await tenant.publish(), await deleted.publish()];
  await projection(tenant);
  await postern.operator.ok('DELETE', `/v1/tenants/${deleted.id}`);

  await postern.sql(LOSE);
  await rebuild();

  expect(await projection(tenant)).toMatchObject({
    deliveries: [{ event_id: young }],
    events: [{ id: young }],
    answers: [btoa('it is 200')],
  });
  expect(await projection(deleted)).toEqual({ deliveries: [], events: [], answers: [] });
});

test('a delivery in the backlog is kept, or brought back, after its log has expired', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook();
  await tenant.post(`/v1/webhooks/${id}/pause`);
  await tenant.publishMany(3);
  const before = await projection(tenant);
  await expire(HISTORY);
  await postern.sql('UPDATE retention SET horizon = now()');

  expect(await rebuild()).toMatchObject({ total: 0 });
  expect(await projection(tenant)).toEqual(before);

  await postern.sql(LOSE);
  await rebuild();
  const roughly = (row) => ({ ...row, updated_at: expect.anything() });
  expect(await projection(tenant)).toEqual({ ...before, deliveries: before.deliveries.map(roughly) });
  await tenant.post(`/v1/webhooks/${id}/resume`);
  await Promise.all([receiver.received(3), tenant.deliveries('status=delivered', 3)]);
});
