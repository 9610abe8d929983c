import { reservePort } from '@postern/stack';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();

const ONCE = { retry_schedule: [], circuit_breaker: false };

const counted = (tenant, status, count) => until(async () => (await tenant.get('/v1/stats')).totals[status] === count);

const progress = (tenant, { id }, isFar = (job) => job.status === 'done') =>
  until(async () => {
    const job = await tenant.get(`/v1/replays/${id}`);
    return isFar(job) && job;
  });

/** Webhooks whose deliveries have all failed, and whose endpoints are well again. */
async function afterOutage(tenant, count, webhooks = 1) {
  const all = [];
  for (let n = 0; n < webhooks; n++) all.push(await tenant.webhook({ ...ONCE, event_types: ['order.*'] }, () => 500));
  const eventIds = await tenant.publishMany(count);
  await counted(tenant, 'failed', count * webhooks);
  for (const { receiver } of all) {
    receiver.requests.length = 0;
    receiver.handle = () => 200;
  }
  return { ...all[0], all, eventIds };
}

test('a job replays what fitted when it started, and a second run skips what has been delivered since', async () => {
  const tenant = await postern.tenant();
  const { receiver, eventIds } = await afterOutage(tenant, 10);
  receiver.handle = ({ json }) => (json.data.n < 3 ? 500 : 200);

  const started = await tenant.call('POST', '/v1/replays', { status: 'failed' });
  expect(started).toMatchObject({ status: 202, body: { total: 10, filter: { status: 'failed' } } });
  expect(await progress(tenant, started.body)).toMatchObject({ total: 10, queued: 10, skipped: 0 });
  const first = await receiver.received(10);
  expect(first.map(({ json }) => [json.replay_of, json.data]).sort()).toEqual(
    eventIds.map((id, n) => [id, { n }]).sort(),
  );
  await Promise.all([counted(tenant, 'failed', 13), counted(tenant, 'delivered', 7)]);

  receiver.handle = () => 200;
  const second = await progress(tenant, await tenant.post('/v1/replays', { status: 'failed' }));
  expect(second).toMatchObject({ total: 13, queued: 3, skipped: 10 });
  const again = (await receiver.received(13)).slice(10);
  expect(again.map(({ json }) => json.replay_of).sort()).toEqual(eventIds.slice(0, 3).sort());

  expect((await tenant.get('/v1/replays')).data.map(({ id }) => id)).toEqual([second.id, started.body.id]);
  expect((await tenant.call('POST', `/v1/replays/${second.id}/cancel`)).status).toBe(409);
  const stranger = await postern.tenant();
  expect((await stranger.call('GET', `/v1/replays/${second.id}`)).status).toBe(404);
  expect((await stranger.call('POST', `/v1/replays/${second.id}/cancel`)).status).toBe(404);
  expect(await stranger.post('/v1/replays', { event_id: eventIds[0] })).toMatchObject({ status: 'done', total: 0 });
});

test('mail is replayed under its idempotency key, and erased mail is skipped', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.mailbox();
  const send = () => tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
  const [kept, erased] = [await send(), await send()];
  await counted(tenant, 'delivered', 2);
  await tenant.ok('DELETE', `${EMAILS}/${erased.id}`);

  expect(await progress(tenant, await tenant.post('/v1/replays'))).toMatchObject({ queued: 1, skipped: 1 });
  const [original, replay] = (await receiver.received(3)).filter(({ json }) => json.data.email.id === kept.id);
  expect(replay.json.data).toEqual({ ...original.json.data, replay_of: original.json.event_id });
});

test('a paused or slow webhook holds up only its own part, live traffic passes, and a cancel stops the job', async () => {
  const tenant = await postern.tenant();
  const { all } = await afterOutage(tenant, 100, 3);
  const [paused, slow, well] = all;
  await tenant.post(`/v1/webhooks/${paused.id}/pause`);
  await tenant.ok('PATCH', `/v1/webhooks/${slow.id}`, { rate_limit: 2 });

  const job = await tenant.post('/v1/replays', { status: 'failed' });
  await well.receiver.received(100);
  const other = await tenant.post('/v1/replays', { webhook_id: well.id });
  expect(await progress(tenant, other)).toMatchObject({ queued: 100 });

  const sentBefore = slow.receiver.requests.length;
  const live = await tenant.publish();
  const place = await until(() => slow.receiver.requests.findIndex(({ json }) => json.event_id === live) + 1);
  expect(place - sentBefore).toBeLessThan(20);

  const cancelled = await tenant.post(`/v1/replays/${job.id}/cancel`);
  expect(cancelled).toMatchObject({ status: 'cancelled', total: 300 });
  await tenant.post(`/v1/webhooks/${paused.id}/resume`);
  await tenant.ok('PATCH', `/v1/webhooks/${slow.id}`, { rate_limit: null });
  await counted(tenant, 'delivered', cancelled.queued + 100 + 3);
  expect(paused.receiver.requests.length).toBeLessThan(100);
  expect(await tenant.get(`/v1/replays/${job.id}`)).toEqual(cancelled);
});

test('what was selected for a webhook that is then deleted is skipped', async () => {
  const tenant = await postern.tenant();
  const { id } = await afterOutage(tenant, 5);
  await tenant.ok('DELETE', `/v1/webhooks/${id}`);
  expect(await progress(tenant, await tenant.post('/v1/replays'))).toMatchObject({ total: 5, queued: 0, skipped: 5 });
});

test('a job that two replicas share goes on after one is killed, and gives each delivery one replay', async () => {
  const tenant = await postern.tenant();
  const { receiver, eventIds } = await afterOutage(tenant, 1200);
  const [http, grpc] = [await reservePort(), await reservePort()];
  const admin = await (
    await postern.add('admin', { POSTERN_HTTP_PORT: String(http.port), POSTERN_GRPC_PORT: String(grpc.port) })
  ).start();
  // The endpoint stands still, so the job is sure to be under way at the kill.
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  receiver.handle = () => (receiver.requests.length > 100 ? gate : 200);
  const job = await tenant.post('/v1/replays', { status: 'failed' });
  await receiver.received(101);
  expect(await tenant.get(`/v1/replays/${job.id}`)).toMatchObject({ status: 'running' });
  await admin.stop('SIGKILL');
  for (const { release } of [http, grpc]) release();
  // Calls go to the standalone process again.
  postern.processes.pop();
  // As if it had died between Kafka's answer and its own commit.
  await postern.sql(
    `WITH rewound AS (UPDATE replay_cursors SET position = position - 10 WHERE job_id = $1)
     UPDATE replay_jobs SET queued = queued - 10 WHERE id = $1`,
    [job.id],
  );
  open(200);

  expect(await progress(tenant, job)).toMatchObject({ total: 1200, queued: 1200, skipped: 0 });
  await counted(tenant, 'delivered', 1200);
  const replays = new Map(receiver.requests.map(({ json }) => [json.event_id, json.replay_of]));
  expect([...replays.values()].sort()).toEqual(eventIds.sort());
});
