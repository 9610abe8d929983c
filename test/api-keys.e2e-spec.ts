import { Client as Postgres } from 'pg';
import { addBeside } from './system/beside';
import { Client } from './system/client';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern();
const KEYS = '/v1/api-keys';

const holder = ({ id, key }) => Object.assign(new Client(postern, { authorization: `Bearer ${key}` }), { id });
const make = async (maker, scopes?) => holder(await maker.post(KEYS, { name: 'Test', scopes }));
const statusOf = async (client, method, path, body?) => (await client.call(method, path, body)).status;
const works = (...keys) => Promise.all(keys.map(async (key) => (await statusOf(key, 'GET', '/v1/me')) === 200));

test('revoking a key revokes the keys that it made, to any depth, and no others', async () => {
  const tenant = await postern.tenant();
  const [first, sibling] = [await make(tenant, ['read', 'manage']), await make(tenant)];
  const second = await make(first, ['read', 'manage']);
  const third = await make(second, ['read']);
  await postern.sql(
    `INSERT INTO api_keys (id, tenant_id, created_at, name, hash, hint, scopes, made_by)
     SELECT $1 || n, $2, now(), 'Deep', $1 || n, '', '{read}', CASE n WHEN 1 THEN $1 ELSE $1 || n - 1 END
     FROM generate_series(1, 2000) AS n`,
    [third.id, tenant.id],
  );
  expect(await tenant.get(`${KEYS}/${third.id}`)).toMatchObject({ made_by: second.id });

  await tenant.ok('DELETE', `${KEYS}/${first.id}`);
  expect(await works(first, second, third, sibling, tenant)).toEqual([false, false, false, true, true]);
  expect((await tenant.get(KEYS)).data.map(({ made_by }) => made_by)).toEqual([expect.any(String), null]);
});

test('a key that is revoked on one replica stops working on the other, and so does one that it made', async () => {
  const tenant = await postern.tenant();
  const replicas = [postern.process(), await (await addBeside(postern, 'admin')).start()];
  const on = ({ url }, { headers }) => new Client({ urlOf: (_method, path) => url + path }, headers);
  for (const [revoking, other] of [replicas, replicas.toReversed()]) {
    const maker = await make(tenant);
    const keys = [maker, await make(maker), tenant].map((key) => on(other, key));
    expect(await works(...keys)).toEqual([true, true, true]);
    await on(revoking, tenant).ok('DELETE', `${KEYS}/${maker.id}`);
    await until(async () => !(await works(keys[0]))[0]);
    expect(await Promise.all(keys.map((key) => statusOf(key, 'GET', '/v1/me')))).toEqual([401, 401, 200]);
  }
  await replicas[1].stop();
});

test('narrowing a key narrows the keys that it made, and revokes one that is left with no scope', async () => {
  const tenant = await postern.tenant();
  const first = await make(tenant);
  const second = await make(first);
  const [third, publisher] = [await make(second, ['publish', 'read']), await make(second, ['publish'])];
  const scopesOf = async ({ id }) => (await tenant.get(`${KEYS}/${id}`)).scopes;

  await tenant.ok('PATCH', `${KEYS}/${first.id}`, { scopes: ['read', 'manage'] });
  expect([await scopesOf(second), await scopesOf(third)]).toEqual([['read', 'manage'], ['read']]);
  expect(await statusOf(third, 'POST', '/v1/events', { event_type: 'order.paid', data: {} })).toBe(403);
  expect(await works(publisher)).toEqual([false]);

  const widen = ({ id }) => statusOf(tenant, 'PATCH', `${KEYS}/${id}`, { scopes: ['publish', 'read', 'manage'] });
  expect([await widen(second), await widen(first)]).toEqual([409, 200]);
  expect(await scopesOf(second)).toEqual(['read', 'manage']);
});

test('a key changes, rotates and revokes only keys whose scopes it has', async () => {
  const tenant = await postern.tenant();
  const [manager, publisher] = [await make(tenant, ['read', 'manage']), await make(tenant, ['publish'])];
  const path = `${KEYS}/${publisher.id}`;
  expect([
    await statusOf(manager, 'PATCH', path, { name: 'Mine' }),
    await statusOf(manager, 'PATCH', path, { scopes: ['read'] }),
    await statusOf(manager, 'POST', `${path}/rotate`),
    await statusOf(manager, 'DELETE', path),
    await statusOf(manager, 'POST', KEYS, { name: 'More', scopes: ['publish'] }),
    await statusOf(manager, 'PATCH', `${KEYS}/${manager.id}`, { scopes: ['publish'] }),
  ]).toEqual(Array(6).fill(403));
  expect(await tenant.get(path)).toMatchObject({ name: 'Test', scopes: ['publish'] });
  await manager.ok('DELETE', `${KEYS}/${(await make(tenant, ['read'])).id}`);
});

test('rotating replaces the secret and keeps the keys that it made, which still go with it', async () => {
  const tenant = await postern.tenant();
  const old = await make(tenant);
  const made = await make(old);
  const answer = await old.post(`${KEYS}/${old.id}/rotate`);
  expect(answer).toMatchObject({ id: old.id, hint: answer.key.slice(-4) });
  const fresh = holder(answer);
  expect(await works(old, fresh, made)).toEqual([false, true, true]);
  await tenant.ok('DELETE', `${KEYS}/${old.id}`);
  expect(await works(fresh, made)).toEqual([false, false]);
});

test('a key gets no secret by rotation that would outlive its own revocation', async () => {
  const tenant = await postern.tenant();
  const parent = await make(tenant);
  const [own, sibling, unrelated] = [await make(parent), await make(parent), await make(tenant.operator)];
  const grandchild = await make(await make(own));
  const rotate = (caller, { id }) => statusOf(caller, 'POST', `${KEYS}/${id}/rotate`);
  expect([await rotate(own, parent), await rotate(own, sibling), await rotate(own, unrelated)]).toEqual([
    403, 403, 403,
  ]);
  expect([await rotate(own, grandchild), await rotate(tenant.operator, sibling)]).toEqual([200, 200]);
});

test.each([
  ['revoked', 'DELETE FROM api_keys WHERE id = $1', 401],
  ['rotated', `UPDATE api_keys SET hash = id WHERE id = $1`, 401],
  ['narrowed', `UPDATE api_keys SET scopes = '{read,manage}' WHERE id = $1`, 403],
])('a key that is %s while its creation waits makes nothing', async (_, change, status) => {
  const tenant = await postern.tenant();
  const maker = await make(tenant);
  const other = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await other.connect();
  await other.query('BEGIN');
  await other.query(change, [maker.id]);
  const creation = statusOf(maker, 'POST', KEYS, { name: 'Late' });
  await until(async () => (await tenant.get('/v1/audit')).data[0].outcome === 'unknown');
  await other.query('COMMIT').finally(() => other.end());
  expect(await creation).toBe(status);
  expect((await tenant.get(KEYS)).data.map(({ name }) => name)).not.toContain('Late');
});
