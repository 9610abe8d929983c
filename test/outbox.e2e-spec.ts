import { Client, Outbox } from '@postern/sdk';
import { join } from 'node:path';
import { Client as Postgres, Pool } from 'pg';
import { usePostern } from './system/postern';
import { Run } from './system/run';
import { ROOT } from './system/service-process';
import { until } from './system/until';

let pool: Pool;
let key: string;
afterAll(() => pool.end());
const postern = usePostern();
beforeAll(async () => {
  pool = new Pool({ connectionString: postern.env.POSTERN_DATABASE_URL, max: 12 });
  // The server may stop before the pool does.
  pool.on('error', () => undefined);
  ({ key } = await postern.operator.post('/v1/api-keys', { name: 'Relay', all_tenants: true, scopes: ['publish'] }));
});

const relayOf = (table: string, more: string[] = [], env = {}) =>
  new Run([process.execPath, join(ROOT, 'bin/postern.js'), 'relay', '--table', table, ...more], {
    env: {
      POSTERN_URL: postern.process().url,
      POSTERN_API_KEY: key,
      POSTERN_OUTBOX_URL: postern.env.POSTERN_DATABASE_URL,
      ...env,
    },
  });
const rowsOf = async (table: string) => (await pool.query(`SELECT * FROM ${table} ORDER BY id`)).rows;

async function outboxOf(table: string) {
  const outbox = new Outbox(pool, { table });
  await outbox.migrate();
  return outbox;
}

test('of 10,000 transactions, with two relays and two kills, exactly the committed arrive, in order for each key', async () => {
  const [TOTAL, WRITERS, KEYS] = [10_000, 4, 200];
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook({ ordered: true });
  const outbox = await outboxOf('many');
  const relays = [relayOf('many'), relayOf('many')];
  await Promise.all(relays.map((relay) => relay.printed('Relaying')));
  const isRolledBack = (n) => Math.floor(n / KEYS) % 10 === n % 10;
  const isLate = (n) => n % 2000 === 1001;
  const eventOf = (n) => ({
    event_type: 'order.paid',
    tenant_id: tenant.id,
    data: { n },
    ordering_key: isLate(n) ? `late-${n}` : `key-${n % KEYS}`,
  });

  // A late transaction stays open until a row that was added after its own has been delivered.
  const late: Promise<unknown>[] = [];
  async function write(writer) {
    let connection = await pool.connect();
    for (let n = writer; n < TOTAL; n += WRITERS) {
      await connection.query('BEGIN; SET LOCAL synchronous_commit = off');
      await outbox.add(connection, eventOf(n));
      if (isLate(n) && !isRolledBack(n)) {
        const open = connection;
        const isOvertaken = () =>
          receiver.requests.some(({ json }) => json.data.n > n && json.data.n % WRITERS === writer);
        late.push(until(isOvertaken, 200_000, 200).then(() => open.query('COMMIT').finally(() => open.release())));
        connection = await pool.connect();
      } else await connection.query(isRolledBack(n) ? 'ROLLBACK' : 'COMMIT');
    }
    connection.release();
  }

  // Each kill comes at the worst moment: Postern has accepted a batch, and the relay has not yet deleted its rows.
  await pool.query(`
    CREATE FUNCTION wait_for_test() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END';
    CREATE TRIGGER wait_for_test BEFORE DELETE ON many EXECUTE FUNCTION wait_for_test()`);
  const gate = new Postgres(postern.env.POSTERN_DATABASE_URL);
  await gate.connect();
  const isAtGate = async () =>
    (await gate.query(`SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 7 AND NOT granted`)).rowCount;
  await gate.query('SELECT pg_advisory_lock(7)');
  const writing = Promise.all(Array.from({ length: WRITERS }, (_, writer) => write(writer)));
  for (const isLast of [false, true]) {
    await until(isAtGate);
    await Promise.all(relays.map((relay) => relay.stop('SIGKILL')));
    await gate.query('SELECT pg_advisory_unlock(7)');
    if (!isLast) await gate.query('SELECT pg_advisory_lock(7)');
    relays.splice(0, 2, relayOf('many'), relayOf('many'));
  }
  await gate.end();
  await writing;
  await Promise.all(late);

  const committed = Array.from({ length: TOTAL }, (_, n) => n).filter((n) => !isRolledBack(n));
  expect([committed.length, late.length]).toEqual([9000, 5]);
  await until(async () => (await rowsOf('many')).length === 0, 200_000, 200);
  await receiver.received(committed.length, 200_000);
  await postern.settled();
  const arrived = receiver.requests.map(({ json }) => json.data.n);
  const byKey = (a, b) => eventOf(a).ordering_key.localeCompare(eventOf(b).ordering_key);
  // The sort is stable, so the events of one key stay in the order of their arrival.
  expect(arrived.toSorted(byKey)).toEqual(committed.toSorted(byKey));
  for (const relay of relays)
    expect(await relay.printed('Relaying').then(() => relay.stop())).toMatchObject({ code: 0 });
}, 400_000);

test('one plain INSERT is enough, and its data and trace context arrive untouched', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  await pool.query((await relayOf('plain', ['--schema']).ended).stdout);
  const data = '{"z": 12345678901234567890,\n "a": 1.0, "é": "\\u00e9\\u0000", "z": null}';
  const traceparent = '00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01';
  await pool.query(`INSERT INTO plain (event_type, data) VALUES ('order.paid', jsonb_build_object('n', 1))`);
  const event = { event_type: 'order.sent', data, traceparent, idempotency_key: 'own', occurred_at: new Date(1e12) };
  for (let count = 0; count < 2; count++) await new Outbox(pool, { table: 'plain' }).add(pool, event);

  const relay = await relayOf('plain', [], { POSTERN_API_KEY: tenant.key }).printed('Published 3 events');
  await postern.settled();
  const [paid, sent, ...more] = (await receiver.received(2)).sort((a, b) => a.json.event.localeCompare(b.json.event));
  expect([paid.json.data, more]).toEqual([{ n: 1 }, []]);
  expect(sent.text).toContain(data);
  expect(sent).toMatchObject({ headers: { traceparent }, json: { occurred_at: '2001-09-09T01:46:40Z' } });
  await relay.stop();
});

test('a bad row is kept with its error, and a tenant over its quota waits, while the other rows go on', async () => {
  const [tenant, limited] = [await postern.tenant(), await postern.tenant()];
  const [free, slow] = [await tenant.webhook(), await limited.webhook({ ordered: true })];
  const setQuota = (rate_quota) => postern.operator.ok('PATCH', `/v1/tenants/${limited.id}`, { rate_quota });
  await setQuota(0.001);
  await limited.publish({ n: 0 }, { ordering_key: 'a' });
  const outbox = await outboxOf('mixed');
  const good = { event_type: 'order.paid', tenant_id: tenant.id, data: {} };
  const changes = [
    { tenant_id: limited.id, ordering_key: 'a', data: { n: 1 } },
    { event_type: 'not a type' },
    {},
    { data: '[]' },
    { tenant_id: 'newcomer' },
    { tenant_id: undefined },
    { data: { text: 'x'.repeat(1_100_000) } },
    { data: { text: 'x'.repeat(20_000_000) } },
    { tenant_id: limited.id, ordering_key: 'a', data: { n: 2 } },
    {},
  ];
  for (const change of changes) await outbox.add(pool, { ...good, ...change });
  const errors = async () => (await pool.query('SELECT error FROM mixed ORDER BY id')).rows.map(({ error }) => error);

  // The relay's own mistakes are not the rows'.
  const mistaken = [relayOf('mixed', [], { POSTERN_API_KEY: 'pk_wrong' }), relayOf('mixed', ['--tenant', 'nobody'])];
  await mistaken[0].printed('Will try again: Authorization');
  await mistaken[1].printed('Will try again: X-Tenant-Id');
  await Promise.all(mistaken.map((relay) => relay.stop()));
  expect(await errors()).toEqual(changes.map(() => null));

  const relay = relayOf('mixed');
  await free.receiver.received(2);
  await relay.printed('Row 2 was refused, and is kept: event_type: must be');
  await until(async () => (await errors()).length === 8);
  expect(await errors()).toEqual([
    null,
    expect.stringMatching(/^event_type: must be/),
    'data: must be a JSON object',
    'tenant_id: there is no such tenant.',
    expect.stringMatching(/^tenant_id: is required/),
    expect.stringMatching(/^data: is 1100011 bytes/),
    expect.stringMatching(/^data: is 20000011 bytes/),
    null,
  ]);
  await setQuota(null);
  expect((await slow.receiver.received(3)).map(({ json }) => json.data.n)).toEqual([0, 1, 2]);
  await relay.stop();

  await postern.operator.ok('PUT', '/v1/tenants/newcomer', { name: 'Newcomer' });
  const again = await relayOf('mixed', ['--retry-failed']).printed('Published 1 event');
  await until(async () => (await errors()).filter(Boolean).length === 5);
  await again.stop();
  expect(await errors()).toHaveLength(5);
});

test('a relay that is given no database, or one that it cannot use, says so', async () => {
  const unnamed = await relayOf('none', [], { POSTERN_OUTBOX_URL: '' }).ended;
  expect(unnamed).toMatchObject({ code: 1, stderr: expect.stringContaining('--database or POSTERN_OUTBOX_URL') });
  const url = Object.assign(new URL(postern.env.POSTERN_DATABASE_URL), { pathname: '/missing' });
  const missing = await relayOf('none', ['--database', url.href]).ended;
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringContaining('database "missing" does not exist') });
});

test("a deleted tenant's rows are refused together, and cost the other rows a few requests", async () => {
  const [tenant, gone] = [await postern.tenant(), await postern.tenant()];
  const client = new Client({ url: postern.process().url, key });
  await postern.operator.ok('DELETE', `/v1/tenants/${gone.id}`);
  const body = { events: [{ event_type: 'order.paid', tenant_id: gone.id, data: {} }] };
  await until(() => client.request('POST /v1/events/batch', { body }).then(() => false, Boolean));
  const outbox = await outboxOf('orphaned');
  await pool.query(
    `INSERT INTO orphaned (event_type, data, tenant_id)
     SELECT 'order.paid', '{}', CASE WHEN n % 100 = 0 THEN $1 ELSE $2 END FROM generate_series(1, 500) AS n`,
    [tenant.id, gone.id],
  );
  const requests = jest.spyOn(Client.prototype, 'request');
  const refused: unknown[] = [];
  const relay = outbox.relay(client, { onError: (error) => refused.push(error) });
  await until(async () => (await rowsOf('orphaned')).every(({ error }) => error));
  await relay.stop();
  const errors = (await rowsOf('orphaned')).map(({ error }) => error);
  expect(errors).toEqual(Array(495).fill('tenant_id: there is no such tenant.'));
  expect([refused.length, requests.mock.calls.length]).toEqual([495, 3]);
  requests.mockRestore();
});
