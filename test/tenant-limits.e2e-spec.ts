import { request } from 'node:http';
import { Client as Postgres } from 'pg';
import { Database, PoolOptions, ranTooLong } from '@postern/database';
import { Settings } from '@postern/runtime';
import { EMAILS, ROUTES } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const [CAP, CHANGES] = [40, 250];
const postern = usePostern({
  env: {
    POSTERN_MAX_PER_TENANT: String(CAP),
    POSTERN_MAX_STORED_CALLS_MB: '1',
    POSTERN_MAX_CHANGES_PER_DAY: String(CHANGES),
  },
});
beforeAll(() => postern.dns.break('hangs.test', 'silence'));

const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, at) => make(at));
const routeFor = (recipient) => ({ name: 'Route', match: { recipient }, actions: [{ type: 'store' }] });
const waitingFor = async (text: string) => {
  const sql = `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE $1`;
  return (await postern.sql(sql, [`%${text}%`])).length;
};

/** Does the work while another session holds a lock. */
async function whileHolding(lock: string, work: () => Promise<unknown>) {
  const session = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await session.connect();
  await session.query(`BEGIN; ${lock}`);
  await work().finally(() => session.end());
}

test.each([
  ['/v1/webhooks', 0, () => ({ url: 'https://receiver.test/hook' })],
  [ROUTES, 0, (index) => routeFor(`user${index}@example.test`)],
  ['/v1/api-keys', 1, () => ({ name: 'Key' })],
  ['/v1/domains', 1, (index) => ({ name: `d${index}.example.test` })],
])('calls that race to %s stop at the cap', async (path, existing, bodyOf) => {
  const [full, other] = [await postern.tenant(), await postern.tenant()];
  const answers = await Promise.all(times(CAP + 5, (index) => full.call('POST', path, bodyOf(index))));
  const refused = answers.filter(({ status }) => status !== 201);
  const problem = { status: 409, body: { detail: expect.stringContaining(`limit of ${CAP}`) } };
  expect(refused).toMatchObject(times(5 + existing, () => problem));
  await other.post(path, bodyOf(0));

  const { data } = await full.get(`${path}?limit=250`);
  expect(data).toHaveLength(CAP);
  await full.ok('DELETE', `${path}/${data[0].id}`);
  await full.post(path, bodyOf(100));
});

test("a tenant's stored answers stop at the cap, while its repeats, its mail and other tenants go on", async () => {
  const [full, other] = [await postern.tenant(), await postern.tenant()];
  const keyed = (key: unknown) => ({ 'idempotency-key': String(key) });
  const { id } = await full.post('/v1/webhooks', { url: 'https://receiver.test/hook' }, keyed('large'));
  await postern.sql(`UPDATE idempotent_calls SET answer = repeat('x', 1000000)::bytea WHERE tenant_id = $1`, [full.id]);
  const pause = (key: unknown) => full.call('POST', `/v1/webhooks/${id}/pause`, undefined, keyed(key));
  let calls = 0;
  while ((await pause(calls)).status === 200) expect(++calls).toBeLessThan(200);

  expect(await pause('new')).toMatchObject({ status: 429, body: { detail: expect.stringContaining('stored 1 MiB') } });
  expect((await pause(0)).status).toBe(200);
  await full.post(ROUTES, routeFor('*'));
  await full.post(`${EMAILS}?to=a@${full.domain}`, message(), keyed('mail'));
  await other.post('/v1/api-keys', { name: 'Key' }, keyed('new'));
  await postern.operator.actingOn(full.id).post('/v1/api-keys', { name: 'Key' }, keyed('operator'));
});

test("a tenant's changes stop at the limit, lose no audit entry, and leave it able to erase and revoke", async () => {
  const [full, other] = [await postern.tenant(), await postern.tenant()];
  const [key, session] = [await full.post('/v1/api-keys', { name: 'Stolen' }), await full.post('/v1/portal-sessions')];
  const { id } = await full.post('/v1/webhooks', { url: 'https://receiver.test/hook' });
  const pause = `/v1/webhooks/${id}/pause`;
  const receiving = await full.webhook({ event_types: ['inbound.received'] });
  const email = await full.post(`${EMAILS}?to=in@${full.domain}`, message());
  const [delivery] = await full.deliveries(`status=delivered&webhook_id=${receiving.id}`, 1);
  const entries = async () => (await postern.sql('SELECT FROM audit WHERE tenant_id = $1', [full.id])).length;
  const before = await postern.sql(`SELECT FROM audit WHERE tenant_id = $1 AND actor <> 'operator'`, [full.id]);
  expect((await full.call('POST', '/v1/webhooks/unknown/pause')).status).toBe(404);
  await Promise.all(times(CHANGES - before.length, () => full.post(pause)));
  const atLimit = await entries();

  expect(await full.call('POST', pause)).toMatchObject({
    status: 429,
    body: { detail: expect.stringContaining(`limit of ${CHANGES} changes`) },
  });
  await other.post('/v1/api-keys', { name: 'Key' });
  await full.post(pause, undefined, { authorization: `Bearer ${session.token}` });
  await postern.operator.actingOn(full.id).post(pause);
  expect((await full.call('POST', `/v1/deliveries/${delivery.id}/replay`)).status).toBe(429);
  await full.ok('DELETE', `${EMAILS}/${email.id}`);
  await full.ok('DELETE', `/v1/api-keys/${key.id}`);
  await full.ok('DELETE', `/v1/portal-sessions/${session.id}`);
  expect(await entries()).toBe(atLimit + 5);
});

test("twelve tenants' slow queries leave connections for another's", async () => {
  const [quiet, ...busy] = await Promise.all(times(13, () => postern.tenant()));
  const reads = [];
  const waiting = () => waitingFor('FROM emails WHERE tenant_id = $1 AND id');
  await whileHolding('LOCK emails', async () => {
    // The first gets four turns, the second two, and each of the others one.
    for (const [index, tenant] of busy.entries()) {
      reads.push(...times(10, () => tenant.call('GET', `${EMAILS}/unknown`)));
      await until(async () => (await waiting()) === (index === 0 ? 4 : 5 + index));
    }
    await quiet.post('/v1/api-keys', { name: 'Meanwhile' });
    expect((await quiet.get('/v1/api-keys')).data).toHaveLength(2);
    expect(await waiting()).toBe(16);
  });
  expect(await Promise.all(reads)).toHaveLength(120);
});

test("one tenant's stalled uploads are bounded, hold up nobody else, and give their room back", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const headers = { ...busy.headers, 'content-length': 16 * 1024 * 1024 };
  const statuses = [];
  // Two have room, and eight may wait.
  const uploads = times(11, () =>
    request(postern.urlOf('POST', '/v1/events/batch'), { method: 'POST', headers, agent: false })
      .on('response', ({ statusCode }) => statuses.push(statusCode))
      .on('error', () => undefined),
  );
  for (const upload of uploads) upload.write(' '.repeat(20_000));
  await until(() => statuses.length > 0);
  const large = { text: 'x'.repeat(500_000) };
  await Promise.all([quiet.publish(large), busy.publish()]);
  expect(statuses).toEqual([429]);

  for (const upload of uploads) upload.destroy();
  await until(() => busy.publish(large));
});

test("a pool's statement timeout cancels a query", async () => {
  const database = new Database(new Settings(postern.env), new PoolOptions(1, 2000));
  await database.onModuleInit();
  const error = await database.query('SELECT pg_sleep(60)').catch((fault) => fault);
  await database.onApplicationShutdown();
  expect(ranTooLong(error)).toBe(true);
});

test("the configuration is still loaded while ingest's and the projector's pool is full", async () => {
  const tenants = [];
  for (let count = 0; count < 5; count++) tenants.push(await postern.tenant());
  for (const tenant of tenants) await tenant.post(ROUTES, routeFor('*'));
  let calls;
  await whileHolding('LOCK idempotent_calls', async () => {
    const submit = (tenant, index) =>
      tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message(), { 'idempotency-key': `key-${index}` });
    calls = Promise.all(tenants.flatMap((tenant) => times(5, (index) => submit(tenant, index))));
    await until(async () => (await waitingFor('idempotent_calls')) >= 20);
    // Only Postgres can confirm that a key is unknown.
    expect((await tenants[0].call('GET', '/v1/webhooks', undefined, { authorization: 'Bearer pk_no' })).status).toBe(
      401,
    );
  });
  await calls;
});

test("a tenant's change of configuration waits behind one of another tenant's at most", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const calls = [];
  const since = (await postern.sql('SELECT max(version) FROM config_changes'))[0].max;
  await whileHolding('SELECT lock_config()', async () => {
    calls.push(...times(4, () => busy.post('/v1/api-keys', { name: 'Busy' })));
    const begun = `SELECT FROM audit WHERE tenant_id = $1 AND outcome = 'unknown'`;
    await until(async () => (await postern.sql(begun, [busy.id])).length === 4);
    calls.push(quiet.post('/v1/api-keys', { name: 'Quiet' }));
    await until(async () => (await waitingFor('lock_config')) === 2);
  });
  await Promise.all(calls);
  const sql = 'SELECT name FROM config_changes JOIN api_keys USING (id) WHERE version > $1 ORDER BY version LIMIT 2';
  expect(await postern.sql(sql, [since])).toContainEqual({ name: 'Quiet' });
});

test("one tenant's checks of hanging domains hold few sockets", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const domains = await Promise.all(times(6, (index) => busy.post('/v1/domains', { name: `d${index}.hangs.test` })));
  const asked = () => new Set(postern.dns.questions.filter((question) => /^MX d\d+\.hangs/.test(question))).size;
  const checks = domains.map(({ id }) => busy.get(`/v1/domains/${id}/dns`));
  await until(() => asked() >= 4);
  expect(asked()).toBe(4);
  await quiet.get(`/v1/domains/${(await quiet.get('/v1/domains')).data[0].id}/dns`);
  expect(await Promise.all(checks)).toHaveLength(6);
});

test('breakers open and close without the configuration lock, and are no change of configuration', async () => {
  const tenant = await postern.tenant();
  const options = { retry_schedule: [0, 0, 0, 0], max_concurrency: 8 };
  const webhooks = await Promise.all(times(3, () => tenant.webhook(options, () => 503)));
  const unhealthy = async () => (await tenant.get('/v1/webhooks')).data.filter((hook) => hook.unhealthy_since).length;
  const version = () => postern.sql('SELECT max(version) FROM config_changes');
  const before = await version();
  await whileHolding('SELECT lock_config()', async () => {
    await tenant.publishMany(70);
    await until(async () => (await unhealthy()) === 3);
    for (const { receiver } of webhooks) receiver.handle = () => 200;
    await until(async () => (await unhealthy()) === 0);
  });
  expect(await version()).toEqual(before);
});

test("mail from domains whose DNS hangs takes no turn from another tenant's", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const [flooded, { receiver }] = [await busy.mailbox(), await quiet.mailbox()];
  const send = (tenant, from) => tenant.post(`${EMAILS}?to=a@${tenant.domain}&from=${from}&ip=192.0.2.1`, message());
  // The router waits meanwhile, so that all of the flood is ahead, however slowly this machine accepts it.
  await whileHolding('LOCK emails', async () => {
    await Promise.all(
      times(8, async (lane) => {
        for (let index = 0; index < 50; index++) await send(busy, `a@s${lane}-${index}.hangs.test`);
      }),
    );
    await send(quiet, 'ada@sender.test');
  });
  await receiver.received(1);
  // In one queue, its turn would come after 272 of the 400 had been read.
  expect(flooded.receiver.requests.length).toBeLessThanOrEqual(256);
  await flooded.receiver.received(400);
});

test("one tenant's slow patterns hold up nobody else, and its own mail is routed in full", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const slow = await busy.mailbox({ regex: 'x1y@' } as never);
  for (let count = 0; count < 33; count++)
    await busy.post(ROUTES, routeFor({ regex: `[ab]*a[ab]{20}(.?){140}x${count % 10}$` }));
  const [mailbox, events] = [await quiet.mailbox({ regex: '^a@' } as never), await quiet.webhook()];
  const to = times(25, (index) => `${'ab'.repeat(120)}x0x1x2x3x4x5x6x7x8x9-${index}x1y@${busy.domain}`);

  let isDryRunOver = false;
  const dryRun = busy.post(`${ROUTES}/dry-run`, { to }).finally(() => (isDryRunOver = true));
  await postern.sendMail(to, message());
  await quiet.publish();
  await postern.sendMail(`a@${quiet.domain}`, message());
  await Promise.all([events.receiver.received(1), mailbox.receiver.received(1)]);
  expect([isDryRunOver, slow.receiver.requests]).toEqual([false, []]);

  expect((await dryRun).webhooks).toMatchObject([{ webhook_id: slow.id }]);
  expect((await slow.receiver.received(1))[0].json.data.email.envelope.to).toEqual(to);
  const refusal = await quiet.call('POST', ROUTES, routeFor({ regex: '(a{1,30}b{1,30}){1,30}' }));
  expect(refusal).toMatchObject({
    status: 422,
    body: { detail: 'match.recipient.regex: is too complex: use smaller counts' },
  });
});

test('patterns read a padded subject to its end, and neither other work nor a stop waits for them', async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const [slow, other] = [await busy.mailbox('a@'), await quiet.mailbox('a@')];
  const block = (tenant, subject) =>
    tenant.post(ROUTES, { name: 'Block', match: { recipient: '*', subject }, actions: [{ type: 'block' }] });
  const routes = await Promise.all(times(30, (n) => block(busy, { regex: `[ab]*a[ab]{20}(.?){140}[xy]${n}` })));
  await block(quiet, '*casino');
  const padded = (end) => `Subject: ${'ab'.repeat(450_000)}${end}\r\n\r\nHello\r\n`;
  const send = async (tenant, raw) => (await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, raw)).id;
  const idsAt = async ({ receiver }, count) => (await receiver.received(count)).map(({ json }) => json.data.email.id);

  // This one would take minutes.
  const waiting = await send(busy, padded(''));
  const [blocked, passed] = [await send(quiet, padded(' casino')), await send(quiet, padded(' casino?'))];
  expect(await idsAt(other, 1)).toEqual([passed]);
  expect(await until(() => quiet.get(`${EMAILS}/${blocked}`))).toMatchObject({ blocked: true });
  const ordinary = await send(busy, 'Subject: Hello\r\n\r\nHello\r\n');
  expect(await idsAt(slow, 1)).toEqual([ordinary]);

  // A backfill first waits for the router to pass all earlier input, except that of tenants who are held back.
  const { id: webhookId } = await quiet.webhook();
  const job = await quiet.post(`/v1/webhooks/${webhookId}/backfill`, { since: '2020-01-01' });
  await until(async () => (await quiet.get(`/v1/replays/${job.id}`)).status === 'done');
  expect((await postern.operator.get('/v1/system')).held_back).toMatchObject([{ tenant_id: busy.id }]);
  const later = await send(busy, 'Subject: Hello again\r\n\r\nHello\r\n');
  expect(await idsAt(slow, 2)).toEqual([ordinary, later]);

  for (const { id } of routes) await busy.ok('DELETE', `${ROUTES}/${id}`);
  await postern.process().stop();
  expect(postern.process().output).not.toContain('some work will repeat');
  await postern.process().start();
  expect(await idsAt(slow, 3)).toEqual([ordinary, later, waiting]);
});

test('a guarded delivery waits until its count is saved, so a crash loses no count', async () => {
  const tenant = await postern.tenant();
  const guarded = await tenant.webhook({ loop_guard: { max_events: 2, window_seconds: 600 } });
  const plain = await tenant.webhook();
  const publish = () => tenant.publish({ recipient: 'bot@a.test' });
  await publish();
  await guarded.receiver.received(1);
  await postern.settled();
  await whileHolding('LOCK loop_counts IN SHARE MODE', async () => {
    await publish();
    await until(() => waitingFor('INSERT INTO loop_counts'));
    await plain.receiver.received(2);
    await tenant.deliveries(`webhook_id=${plain.id}&status=delivered`, 2);
    expect(guarded.receiver.requests).toHaveLength(1);
  });
  await guarded.receiver.received(2);
  await postern.restart('SIGKILL');
  const third = await publish();
  expect(await tenant.deliveries('status=held')).toMatchObject([{ event_id: third, reason: 'loop_guard' }]);
});

test("the loop guard's counts and open breakers outlast a restart, and only guarded webhooks wait for the counts", async () => {
  const tenant = await postern.tenant();
  const guarded = await tenant.webhook({ loop_guard: { max_events: 2, window_seconds: 600 } });
  const plain = await tenant.webhook();
  const publish = () => tenant.publish({ recipient: 'bot@a.test' });
  await publish();
  await publish();
  await Promise.all([guarded.receiver.received(2), plain.receiver.received(2)]);
  await postern.process().stop();
  await postern.sql('UPDATE webhooks SET unhealthy_since = now() WHERE id = $1', [plain.id]);

  let third;
  await whileHolding('LOCK loop_counts', async () => {
    await postern.process().start();
    third = await publish();
    await plain.receiver.received(3);
  });
  // The other webhook's delivery is held too, until its breaker has closed.
  const held = await tenant.deliveries(`webhook_id=${guarded.id}&status=held`);
  expect(held).toMatchObject([{ event_id: third, reason: 'loop_guard' }]);
  expect(guarded.receiver.requests).toHaveLength(2);
  // Only a breaker that started open can close.
  await until(async () => (await tenant.get(`/v1/webhooks/${plain.id}`)).unhealthy_since === null);
});

test("a replay over many webhooks does not take the turns of another tenant's", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  // The webhooks do not exist, so each takes one step. All of the busy tenant's are due first.
  await postern.sql(
    `WITH jobs AS (
      INSERT INTO replay_jobs (id, tenant_id, created_at, filter, status, total, queued, skipped)
      VALUES ('wide', $1, now(), '{}', 'running', 150, 0, 0), ('narrow', $2, now(), '{}', 'running', 1, 0, 0)
      RETURNING id, total
    )
    INSERT INTO replay_cursors (job_id, webhook_id, total, due_at)
    SELECT id, 'gone' || generate_series(1, total), 1, now() - total * interval '1 second' FROM jobs`,
    [busy.id, quiet.id],
  );
  await until(async () => (await busy.get('/v1/replays/wide')).status === 'done');
  // A transaction's id tells when it began to write.
  const sql = `SELECT max(xmin::text::int) FILTER (WHERE id = 'wide') - max(xmin::text::int) FILTER (WHERE id = 'narrow') AS later FROM replay_jobs`;
  expect((await quiet.get('/v1/replays/narrow')).status).toBe('done');
  expect((await postern.sql(sql))[0].later).toBeGreaterThan(100);
});
