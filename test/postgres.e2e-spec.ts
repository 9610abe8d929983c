import { Database } from '@postern/database';
import { LastingFault, Unavailable } from '@postern/domain';
import { Settings, SetupError } from '@postern/runtime';
import { once } from 'node:events';
import { Client } from 'pg';
import { applyWrites } from '../libs/database/src/stores/backlog-writes';
import { Link } from './system/link';
import { pgbouncer } from './system/pgbouncer';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern({ apps: [] });

const cleanups: (() => unknown)[] = [];
afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())));

/** A new database that belongs to an ordinary user of the same name, as on a managed server. */
async function create(name: string) {
  await postern.sql(`CREATE ROLE ${name} LOGIN PASSWORD 'marked'`);
  await postern.sql(`CREATE DATABASE ${name} OWNER ${name}`);
  return `postgres://${name}:marked@${new URL(postern.env.POSTERN_DATABASE_URL).host}/${name}`;
}

async function open(url: string) {
  const database = new Database(new Settings({ ...postern.env, POSTERN_DATABASE_URL: url }));
  cleanups.push(() => database.onApplicationShutdown());
  await database.onModuleInit();
  // The pool now holds a connection, as it does in a running service.
  await database.query('SELECT');
  return database;
}

async function linked(name: string) {
  const url = await create(name);
  const link = await Link.to(new URL(url).port);
  cleanups.push(() => link.close());
  return { url, link, database: await open(link.through(url)) };
}

const failureOf = (work: Promise<unknown>) => work.then(() => 'no failure').catch((error) => error);

describe('deadlines', () => {
  test.concurrent('a query into a black hole fails, and the next works once the server is back', async () => {
    const { link, database } = await linked('black_hole');
    link.blackHole();
    expect(await failureOf(database.query('SELECT'))).toBeInstanceOf(Unavailable);
    link.restore();
    expect(await database.query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  test.concurrent('a transaction whose connection goes silent fails, though the server answers others', async () => {
    const { link, database } = await linked('silent');
    const work = database.transaction(async (manager) => {
      link.blackHole();
      link.restore();
      await manager.query('SELECT');
    });
    expect(await failureOf(work)).toBeInstanceOf(Unavailable);
  });

  test.concurrent('a connection that only listens ends when it goes silent', async () => {
    const { link, database } = await linked('listening');
    const client = await database.connect();
    await client.query('LISTEN news');
    link.blackHole();
    await expect(once(client, 'end')).rejects.toThrow('no answer in time');
  });

  test.concurrent('work under a lock fails when it is cut off, and another replica gets the lock', async () => {
    const { url, link, database } = await linked('cut_off');
    const other = await open(url);
    const work = database.withLock('chore', async (session) => {
      expect(await other.withLock('chore', async () => 'twice')).toBeUndefined();
      link.blackHole();
      await session.query('SELECT');
    });
    expect(await failureOf(work)).toBeInstanceOf(Unavailable);
    expect(await until(() => other.withLock('chore', async () => 'taken over'))).toBe('taken over');
  });

  test.concurrent('work that is slow, or idle, for longer than any deadline ends, through PgBouncer too', async () => {
    const database = await open(await pgbouncer(await create('slow'), { pool_mode: 'session' }));
    const slow = 'SELECT 1 AS one FROM pg_sleep(32)';
    const results = await Promise.all([
      database.query(slow),
      database.withLock('slow', (session) => session.query(slow)),
      database.withLock('idle', (session) => database.query(slow).then(() => session.query('SELECT 1 AS one'))),
    ]);
    expect(results).toEqual(Array(3).fill([{ one: 1 }]));
  });

  test.concurrent('a query gives up on a lock that is kept, and a start waits for a long migration', async () => {
    const url = await create('locked');
    const database = await open(url);
    const lock = `SELECT pg_advisory_lock(hashtext('postern.migrations'))`;
    const holder = await database.connect();
    await holder.query(lock);
    const starting = open(url);
    expect(await failureOf(database.query(lock))).toBeInstanceOf(Unavailable);
    await holder.end();
    expect(await (await starting).query('SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });
});

describe('a primary that is demoted', () => {
  const write = (database: Database) => database.query('UPDATE retention SET days = days');

  test('loses the connection on which it refused a write', async () => {
    const database = await open(await create('refusing'));
    const pid = async () => (await database.query('SELECT pg_backend_pid() AS pid'))[0].pid;
    const before = await pid();
    const refused = database.query('SET TRANSACTION READ ONLY; UPDATE retention SET days = days');
    expect(await failureOf(refused)).toMatchObject({ summary: 'Postgres is read-only' });
    expect(await pid()).not.toBe(before);
  });

  test('is not even read from, and writes work as soon as the address leads to a primary', async () => {
    const database = await open(await create('demoted'));
    await postern.sql('ALTER DATABASE demoted SET default_transaction_read_only = on');
    await database.query('SET default_transaction_read_only = on');
    expect(await failureOf(database.query('SELECT'))).toMatchObject({ summary: 'Postgres is read-only' });
    await postern.sql('ALTER DATABASE demoted RESET default_transaction_read_only');
    await write(database);
  });
});

test("an error is the data's fault, passes, or lasts", async () => {
  const database = await open(await create('faulty'));
  const raise = (name: string) => `DO $$ BEGIN RAISE ${name}; END $$`;
  const kindOf = async (sql: string) => {
    const error = await failureOf(database.query(sql));
    return error instanceof LastingFault ? error.summary : error instanceof Unavailable ? 'passes' : error.code;
  };
  const missing = 'Postgres lacks a table, column or function that Postern needs';
  for (const [sql, kind] of [
    [`SELECT 'a'::int`, '22P02'],
    [raise('program_limit_exceeded'), '54000'],
    [raise('deadlock_detected'), 'passes'],
    ['SELECT pg_terminate_backend(pg_backend_pid())', 'passes'],
    ['SELECT FROM pg_authid', "Postgres denies Postern's user a permission"],
    ['SELECT FROM marked', missing],
    ['SELECT marked FROM tenants', missing],
    ['SELECT marked()', missing],
    [raise('disk_full'), 'Postgres has a full disk'],
    [raise('data_corrupted'), 'Postgres has damaged or unreadable files'],
  ]) {
    expect([sql, await kindOf(sql)]).toEqual([sql, kind]);
  }
});

describe('a start is refused', () => {
  test.each([
    ['transaction', 0],
    ['transaction', 1],
    ['statement', 0],
  ])('behind PgBouncer in %s mode, with server_round_robin = %d', async (pool_mode, server_round_robin) => {
    const direct = await create(`${pool_mode}_${server_round_robin}`);
    const url = await pgbouncer(direct, { pool_mode, server_round_robin });
    // Other clients have left several sessions in the pool.
    const clients = [1, 2, 3].map(() => new Client(url));
    await Promise.all(clients.map((client) => client.connect().then(() => client.query('SELECT pg_sleep(0.2)'))));
    await Promise.all(clients.map((client) => client.end()));

    const error = await failureOf(open(url));
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain('Set pool_mode = session');
  });

  test('for a password that PgBouncer does not take', async () => {
    const url = await pgbouncer(await create('mistyped'), { pool_mode: 'session' });
    expect((await failureOf(open(url.replace(':marked@', ':typo@')))).message).toContain('POSTERN_DATABASE_URL');
  });

  test('on a server that says it is PostgreSQL 13', async () => {
    const url = await create('thirteen');
    const client = new Client(url);
    await client.connect();
    await client.query(`
      CREATE FUNCTION current_setting(text) RETURNS text LANGUAGE sql AS $$ SELECT '130022' $$;
      ALTER DATABASE thirteen SET search_path = public, pg_catalog`);
    await client.end();
    const error = await failureOf(open(url));
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain('Postern needs version 14 or later, and this is 13');
  });
});

describe('Postern, as an ordinary user through PgBouncer in session mode', () => {
  let owner: Client, link: Link, tenant, webhook;
  const failing = async () => (await (await fetch(`${postern.process().url}/readyz`)).json()).failing;

  beforeAll(async () => {
    const url = await create('pooled');
    const pooled = await pgbouncer(url, { pool_mode: 'session', default_pool_size: 100 });
    link = await Link.to(new URL(pooled).port);
    cleanups.push(() => link.close());
    await (await postern.add('standalone', { POSTERN_DATABASE_URL: link.through(pooled) })).start();
    owner = new Client(url).on('error', () => undefined);
    await owner.connect();
    cleanups.push(() => owner.end());
    tenant = await postern.tenant();
    webhook = await tenant.webhook({ ordered: true });
  }, 120_000);

  const publish = () => tenant.post('/v1/events', { event_type: 'order.paid', ordering_key: 'a', data: {} });

  test('delivers, and records it', async () => {
    await publish();
    await webhook.receiver.received(1);
    expect(await tenant.deliveries('status=delivered')).toHaveLength(1);
  });

  test.each([
    ['the delivery thread', 'INSERT ON backlog'],
    ['the projector', 'INSERT ON stats_changes'],
    ['retention', 'DELETE ON deletions'],
  ])('is not ready while %s lacks a permission, and loses nothing', async (_, permission) => {
    const delivered = async () => (await owner.query(`SELECT FROM deliveries WHERE status = 'delivered'`)).rowCount;
    const before = await delivered();
    await owner.query(`REVOKE ${permission} FROM pooled; UPDATE retention SET due_at = now()`);
    await publish();
    await until(async () => (await failing()).length > 0);
    expect(await failing()).toEqual(["Postgres denies Postern's user a permission"]);
    expect(await postern.process().isReady()).toBe(false);

    await owner.query(`GRANT ${permission} TO pooled`);
    await until(() => postern.process().isReady());
    await until(async () => (await delivered()) === before + 1);
    await until(async () => (await owner.query(`SELECT FROM retention WHERE due_at > now() + '30 min'`)).rowCount);
    expect((await postern.operator.get('/v1/dead-letters')).data).toEqual([]);
  });

  test('delivers what it accepted during a failover that left its connections silent', async () => {
    const { length } = webhook.receiver.requests;
    link.blackHole();
    await publish();
    await until(async () => (await failing()).includes('postgres'));
    link.restore();
    await until(() => webhook.receiver.requests.length > length);
    await until(() => postern.process().isReady());
  });

  test('is not ready while the server is read-only, and is again once it takes writes', async () => {
    const setReadOnly = async (value: string) => {
      await postern.sql(`ALTER DATABASE pooled SET default_transaction_read_only = ${value}`);
      await postern.sql(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'pooled'`);
    };
    await setReadOnly('on');
    await until(async () => (await failing()).includes('Postgres is read-only'));
    await setReadOnly('off');
    await until(() => postern.process().isReady());
  });
});

test('a write to the backlog looks up each ordering key once, also after a vacuum has found the table empty', async () => {
  const database = await open(await create('vacuumed'));
  const entries = Array.from({ length: 400 }, (_, position) => ({
    item: { id: `dlv_${position}`, webhook_id: 'webhook', tenant_id: 'tenant', body: Buffer.alloc(1000) },
    position,
    key: `key ${position % 50}`,
  }));
  const write = (session, kind) =>
    applyWrites(
      session,
      entries.map((entry) => ({ kind, entry })),
      Date.now(),
    );
  await database.query('ALTER TABLE backlog SET (autovacuum_enabled = off)');
  for (let count = 0; count < 10; count++) for (const kind of ['add', 'remove']) await write(database, kind);
  await database.query('VACUUM (ANALYZE, TRUNCATE off) backlog');

  const scans = await database.transaction(async (session) => {
    const sql = `SELECT sum(pg_stat_get_xact_numscans(indexrelid))::int AS count FROM pg_index WHERE indrelid = 'backlog'::regclass`;
    const [before] = await session.query(sql);
    await write(session, 'add');
    return (await session.query(sql))[0].count - before.count;
  });
  // An insert makes one scan, to look for a conflict.
  expect(scans).toBeLessThanOrEqual(entries.length + 50);
  const ready = await database.query('SELECT position::int FROM backlog WHERE ready_at IS NOT NULL ORDER BY 1');
  expect(ready).toEqual(entries.slice(0, 50).map(({ position }) => ({ position })));
});
