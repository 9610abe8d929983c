import { reservePort } from '@postern/stack';
import { GrpcClient } from './grpc/client';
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
  expect((await tenant.get('/v1/deliveries/count?status=failed')).groups).toMatchObject([
    { replay_status: 'delivered', count: 7 },
    { replay_status: 'failed', count: 3 },
    { replay_status: null, count: 3 },
  ]);

  receiver.handle = () => 200;
  const second = await progress(tenant, await tenant.post('/v1/replays', { status: 'failed' }));
  expect(second).toMatchObject({ total: 13, queued: 3, skipped: 10 });
  const again = (await receiver.received(13)).slice(10);
  expect(again.map(({ json }) => json.replay_of).sort()).toEqual(eventIds.slice(0, 3).sort());
  // The tenant now has many replays for so few counted rows, and those are then found in another way.
  await counted(tenant, 'delivered', 10);
  expect((await tenant.get(`/v1/deliveries/count?event_id=${eventIds[0]}`)).groups).toMatchObject([
    { replay_status: 'delivered', count: 1 },
  ]);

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

  const job = await tenant.post('/v1/replays', { status: 'delivered' });
  expect(await progress(tenant, job)).toMatchObject({ queued: 1, skipped: 1 });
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
  const job = await tenant.post('/v1/replays', { webhook_id: id });
  expect(await progress(tenant, job)).toMatchObject({ total: 5, queued: 0, skipped: 5 });
});

test('a job needs a filter', async () => {
  const tenant = await postern.tenant();
  const detail = expect.stringContaining('at least one filter');
  for (const body of [undefined, {}]) {
    expect(await tenant.call('POST', '/v1/replays', body)).toMatchObject({ status: 422, body: { detail } });
  }
  const grpc = new GrpcClient(postern.process(), tenant.headers);
  expect(await grpc.call('StartReplay', { status: '' })).toMatchObject({ code: 'INVALID_ARGUMENT', details: detail });
});

test('held and retrying deliveries are not replayed, in bulk or alone', async () => {
  const tenant = await postern.tenant();
  const guarded = await tenant.webhook({ loop_guard: { max_events: 1, window_seconds: 600 } });
  const [paused] = [await tenant.webhook(), await tenant.webhook({ retry_schedule: [3600] }, () => 500)];
  await tenant.post(`/v1/webhooks/${paused.id}/pause`);
  await tenant.publishMany(2, () => ({ data: { recipient: 'ada@sender.test' } }));
  const unfinished = [
    ...(await tenant.deliveries('status=held', 3)),
    ...(await tenant.deliveries('status=retrying', 2)),
  ];
  await counted(tenant, 'delivered', 1);

  const job = await tenant.post('/v1/replays', { since: '2020-01-01T00:00:00Z' });
  expect(await progress(tenant, job)).toMatchObject({ total: 6, queued: 1, skipped: 5 });
  const grpc = new GrpcClient(postern.process(), tenant.headers);
  for (const { id } of unfinished) {
    expect((await tenant.call('POST', `/v1/deliveries/${id}/replay`)).status).toBe(409);
    expect((await grpc.call('ReplayDelivery', { id })).code).toBe('FAILED_PRECONDITION');
  }
  await postern.settled();
  expect(guarded.receiver.requests).toHaveLength(2);
});

test('an email is not replayed past the loop guard that holds it', async () => {
  const tenant = await postern.tenant();
  const guarded = await tenant.mailbox(undefined, { loop_guard: { max_events: 1, window_seconds: 600 } });
  for (let n = 0; n < 2; n++) await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message());
  const held = await tenant.delivery('status=held');
  const replay = (body?) => tenant.call('POST', `${EMAILS}/${held.email_id}/replay-webhook`, body);
  expect([(await replay()).status, (await replay({ webhook_id: guarded.id })).status]).toEqual([409, 409]);
  // This is what a projection that is behind says of it.
  await postern.sql(`UPDATE delivery_rows SET status = 'pending' WHERE id = key_of('${held.id}')`);
  expect((await tenant.call('POST', `/v1/deliveries/${held.id}/replay`)).status).toBe(409);
  await tenant.post(`/v1/deliveries/${held.id}/release`);
  await guarded.receiver.received(2);
  expect((await replay()).status).toBe(202);
});

test('a delivery is skipped if a replay of it is on its way, at the start or when its turn comes', async () => {
  const tenant = await postern.tenant();
  const { id, receiver, eventIds } = await afterOutage(tenant, 3);
  await tenant.ok('PATCH', `/v1/webhooks/${id}`, { retry_schedule: [3600], max_concurrency: 1, ordered: true });
  const replayAlone = async (n) => {
    await tenant.post(`/v1/deliveries/${(await tenant.delivery(`event_id=${eventIds[n]}`)).id}/replay`);
  };
  receiver.handle = () => 500;
  await replayAlone(0);
  await tenant.deliveries('status=retrying');

  // No job's turn comes while this default holds.
  await postern.sql(`ALTER TABLE replay_cursors ALTER due_at SET DEFAULT 'infinity'`);
  const job = await tenant.post('/v1/replays', { status: 'failed' });
  await postern.sql('ALTER TABLE replay_cursors ALTER due_at SET DEFAULT now()');
  await replayAlone(1);
  await tenant.deliveries('status=retrying', 2);
  receiver.handle = () => 200;
  await postern.sql('UPDATE replay_cursors SET due_at = now()');

  expect([job.skipped, await progress(tenant, job)]).toMatchObject([1, { total: 3, queued: 1, skipped: 2 }]);
  expect((await receiver.received(3)).map(({ json }) => json.replay_of)).toEqual(eventIds);
});

test('an ordered webhook gets a batch again in its first order, also when the replays are replayed', async () => {
  const tenant = await postern.tenant();
  const { id, receiver } = await tenant.webhook({ ...ONCE, ordered: true, event_types: ['order.*'] }, () => 500);
  const fields = (n) => ({ ordering_key: 'one', idempotency_key: n % 2 ? `key-${n}` : undefined });
  await tenant.publishMany(40, fields);
  for (const rounds of [1, 2]) {
    await counted(tenant, 'failed', 40 * rounds);
    // Deliveries that expire or are cancelled end together, so the time of the end must not be what orders them.
    await postern.sql('UPDATE delivery_rows SET updated_at = now() WHERE webhook_id = $1', [id]);
    await until(() => tenant.post('/v1/replays', { webhook_id: id }));
    const sent = (await receiver.received(40 * (rounds + 1))).slice(40 * rounds);
    expect(sent.map(({ json }) => json.data.n)).toEqual([...Array(40).keys()]);
  }
});

test('events that were stored without their order are replayed in the order in which they ended', async () => {
  const tenant = await postern.tenant();
  const slowly = () => new Promise<number>((resolve) => setTimeout(resolve, 3, 200));
  const { id, receiver } = await tenant.webhook({ ordered: true }, slowly);
  await tenant.publishMany(20, () => ({ ordering_key: 'one' }));
  await counted(tenant, 'delivered', 20);
  const forget = 'UPDATE event_rows SET routed_order = NULL WHERE tenant_id = $1 RETURNING id';
  await until(async () => (await postern.sql(forget, [tenant.id])).length === 20);
  await tenant.post('/v1/replays', { webhook_id: id });
  expect((await receiver.received(40)).slice(20).map(({ json }) => json.data.n)).toEqual([...Array(20).keys()]);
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
  // As if it had died between Kafka's answer and its own commit. The rows are locked in the job's own order.
  await postern.sql(
    `WITH rewound AS (UPDATE replay_cursors SET position = position - 10 WHERE job_id = $1 RETURNING job_id)
     UPDATE replay_jobs SET queued = queued - 10 WHERE id IN (SELECT job_id FROM rewound)`,
    [job.id],
  );
  open(200);

  expect(await progress(tenant, job)).toMatchObject({ total: 1200, queued: 1200, skipped: 0 });
  await counted(tenant, 'delivered', 1200);
  const replays = new Map(receiver.requests.map(({ json }) => [json.event_id, json.replay_of]));
  expect([...replays.values()].sort()).toEqual(eventIds.sort());
});
