import { emailSchema, PROFILES, webhookIdSignature } from '@postern/domain';
import { ApiError, Client, expressWebhook, fetchWebhook, Inbox, stringifyJson, verify } from '@postern/sdk';
import { reservePort } from '@postern/stack';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import express from 'express';
import { Pool } from 'pg';
import { installSdk, unpackPostern } from './sdk/packages';
import { testPythonSdk } from './sdk/python';
import { codeIn } from './system/manual';
import { message } from './system/message';
import { testPackageContents } from './system/package-contents';
import { usePostern } from './system/postern';
import { Run } from './system/run';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const postern = usePostern();
const SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;

let pool: Pool, DATABASE_URL: string;
beforeAll(async () => {
  await postern.sql('CREATE DATABASE receiver');
  DATABASE_URL = postern.env.POSTERN_DATABASE_URL.replace(/\w+$/, 'receiver');
  pool = new Pool({ connectionString: DATABASE_URL }).on('error', () => undefined);
});
afterAll(() => pool.end());

const rows = async (sql: string) => (await pool.query(sql)).rows;

function signed(event: object, secret = SECRET) {
  const body = Buffer.from(stringifyJson(event));
  const signature = PROFILES.mailland.sign({
    eventId: '',
    seconds: Math.floor(Date.now() / 1000),
    body,
    secrets: [secret],
  });
  return { method: 'POST', body, headers: { 'content-type': 'application/json', ...signature } };
}

async function freePort() {
  const { port, release } = await reservePort();
  releases.push(release);
  return String(port);
}
const releases: (() => void)[] = [];
afterAll(() => releases.forEach((release) => release()));

describe("the manual's examples, with the SDK installed from a pack", () => {
  const MISTAKES = `// mistakes.cts
    import { Client, verify } from '@postern/sdk';
    const event = verify('', {}, { secret: '' });
    // @ts-expect-error Only mail has an email.
    event.data.email;
    // @ts-expect-error A domain needs a name.
    new Client({ url: '' }).request('POST /v1/domains', { body: {} });`;
  const BARE = `// bare.ts
    import { Client, fetchWebhook } from '@postern/sdk';
    export const POST: (request: Request) => Promise<Response> = fetchWebhook({ secret: '' }, (_, body) => {
      // @ts-expect-error Without Node's types, the bytes are no Buffer.
      body.readInt8();
      return new Client({ url: '' }).publish({ event_type: 'a', data: { body: body.length } });
    });`;
  let project: string, installed: string[], sdkBytes: number;
  const node = (parameters: string[], env = {}) => new Run([process.execPath, ...parameters], { cwd: project, env });
  const save = (code: string, prefix = '') => {
    const name = prefix + /^\/\/ (\S+)/.exec(code)![1];
    writeFileSync(join(project, name), code);
    return name;
  };
  async function compile(options: string, files: string[]) {
    const all = `--strict --target es2023 ${options}`.split(' ');
    const tsc = node([join(ROOT, 'node_modules/typescript/bin/tsc'), ...all, ...files]);
    expect(await tsc.ended).toMatchObject({ stdout: '', code: 0 });
  }

  beforeAll(async () => {
    project = mkdtempSync(join(tmpdir(), 'postern-sdk-'));
    const modules = join(project, 'node_modules');
    await installSdk(project);
    installed = readdirSync(modules, { recursive: true, encoding: 'utf8' });
    sdkBytes = installed.reduce((sum, path) => sum + statSync(join(modules, path)).size, 0);
    await compile('--noEmit --skipDefaultLibCheck --module preserve --lib es2023,webworker', [save(BARE)]);

    await unpackPostern(join(modules, 'postern'));
    for (const own of ['@nestjs', '@types', 'express', 'fastify', 'pg']) {
      symlinkSync(join(ROOT, 'node_modules', own), join(modules, own));
    }
    const files = [...codeIn('docs/sdk.md', 'ts'), MISTAKES].flatMap((code) => [
      save(code),
      save(code.replaceAll("'@postern/sdk'", "'postern/sdk'"), 'whole-'),
    ]);
    await compile('--skipLibCheck --module node16 --lib es2023 --types node --experimentalDecorators', files);
  }, 300_000);
  afterAll(() => rmSync(project, { recursive: true, force: true }));

  describe('the npm package', () => testPackageContents(() => join(project, 'node_modules/postern')));

  test('the SDK installs as one package of under 1 MB', () => {
    expect(installed.filter((path) => /(^|\/)package\.json$/.test(path))).toEqual(['@postern/sdk/package.json']);
    expect(sdkBytes).toBeLessThan(1e6);
  });

  test('it loads its own files alone, and has the same names from CommonJS, ES modules and postern/sdk', async () => {
    const script = `const required = require(process.argv[1]);
      import(process.argv[1]).then((imported) => console.log(JSON.stringify({
        names: Object.keys(required).sort(),
        differing: Object.keys(required).filter((name) => imported[name] !== required[name]),
        files: Object.keys(require.cache),
      })))`;
    const load = async (name) => JSON.parse((await node(['-e', script, name]).ended).stdout);
    const [own, whole] = [await load('@postern/sdk'), await load('postern/sdk')];
    expect(own.names).toEqual(expect.arrayContaining(['verify', 'Inbox', 'Outbox', 'Client', 'expressWebhook']));
    expect(own).toEqual({ names: whole.names, differing: [], files: [expect.stringContaining('/@postern/sdk/')] });
    expect(whole.differing).toEqual([]);
    expect(whole.files.length).toBeGreaterThan(5);
    expect(whole.files.filter((file) => !file.includes('/node_modules/postern/dist/libs/sdk/'))).toEqual([]);
  });

  test.each([
    ['CommonJS', 'mailland', (script) => ['-e', `const sdk = require('@postern/sdk'); ${script}`]],
    [
      'an ES module',
      'sendhq',
      (script) => ['--input-type=module', '-e', `import * as sdk from '@postern/sdk'; ${script}`],
    ],
    [
      'a fetch runtime',
      'standard',
      (script) => [join(ROOT, 'test/sdk/in-edge-runtime.mjs'), `import * as sdk from '@postern/sdk'; ${script}`],
    ],
  ])('from %s it publishes and verifies, and keeps a big integer', async (_, profile, commandOf) => {
    const tenant = await postern.tenant();
    const { receiver, secret } = await tenant.webhook({ profile });
    const run = (script, given) => node(commandOf(`const given = ${JSON.stringify(given)}; ${script}`)).ended;
    const event = `{ event_type: 'order.paid', data: { id: 9007199254740993n, note: 'Grüße' } }`;
    const published = await run(
      `const client = new sdk.Client(given);
      client.request('GET /v1/me', { signal: new AbortController().signal }).then(() => client.publish(${event})).then(console.log)`,
      {
        url: postern.process().url,
        key: tenant.key,
      },
    );
    expect(published).toMatchObject({ code: 0, stderr: '' });

    const [{ text, headers }] = await receiver.received();
    const receiving = `const receive = sdk.fetchWebhook(given, (event) => console.log(event.event_id, event.data.note, event.data.id + ''));
      const post = (body) => receive(new Request('http://localhost/', { method: 'POST', headers: given.headers, body }));
      post(given.text).then(async ({ status }) => console.log(status + ' ' + (await post(given.text + ' ')).status));`;
    expect(await run(receiving, { secret, profile, text, headers })).toMatchObject({
      stdout: `${published.stdout.trim()} Grüße 9007199254740993\n200 401\n`,
    });
  });

  test.each(['express', 'whole-express', 'fastify', 'nest', 'inbox'])(
    '%s takes real mail, and refuses a forgery',
    async (name) => {
      const [tenant, PORT] = [await postern.tenant(), await freePort()];
      const url = `http://localhost:${PORT}/webhooks`;
      const { id, secret } = await tenant.mailbox(undefined, { url });
      const app = node([`${name}.mjs`], { PORT, WEBHOOK_SECRET: secret, DATABASE_URL });

      const forged = await until(() => fetch(url, signed({ event: 'inbound.received' })));
      expect([forged.status, await forged.text()]).toEqual([401, expect.stringContaining('does not match')]);
      expect((await fetch(url, { method: 'POST' })).status).toBe(400);
      const largest = signed({ event: 'big', event_id: 'evt_1', data: { text: 'x'.repeat(1 << 20) } }, secret);
      expect((await fetch(url, largest)).ok).toBe(true);

      await postern.sendMail(`support@${tenant.domain}`, message({ subject: `Grüße to ${name}` }));
      await app.printed(`Grüße to ${name}`);
      expect(await tenant.delivery(`webhook_id=${id}&status=delivered`)).toMatchObject({ attempt_count: 1 });
      await app.stop();
    },
  );

  test('the Fetch handler and the typed one act on a signed request', async () => {
    const shown = JSON.parse(codeIn('docs/receiving.md', 'json')[0]);
    emailSchema.parse(shown.data.email);
    const mail = signed(shown);
    const paid = signed({ event: 'invoice.paid', data: { amount: 120 } });
    const script = `import { POST } from './route.mjs'; import { amountPaid } from './typed.mjs';
      const [mail, paid] = JSON.parse(process.argv[1]).map((it) => ({ ...it, body: Buffer.from(it.body) }));
      console.log((await POST(new Request('http://localhost/', mail))).status);
      console.log(amountPaid(paid.body, new Headers(paid.headers)));`;
    const run = node(['--input-type=module', '-e', script, JSON.stringify([mail, paid])], { WEBHOOK_SECRET: SECRET });
    expect(await run.ended).toMatchObject({ stdout: 'Invoice question\n200\n120\n', code: 0 });
  });

  test.each(['client', 'whole-client'])('%s publishes, and replays what failed', async (name) => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook({ retry_schedule: [] }, () => 500);
    const failed = await tenant.publish();
    await tenant.deliveries('status=failed');
    receiver.handle = () => 200;

    const { stdout } = await node([`${name}.mjs`], { POSTERN_URL: postern.process().url, POSTERN_API_KEY: tenant.key })
      .ended;
    const later = (await receiver.received(3)).slice(1).map(({ json }) => json.replay_of ?? json.event_id);
    expect(later.sort()).toEqual([failed, stdout.trim()].sort());
  });
});

describe('the Python SDK', () => testPythonSdk(postern));

describe('the client', () => {
  test('is generated from the document that Postern serves', async () => {
    const committed = JSON.parse(readFileSync(join(ROOT, 'docs/openapi.json'), 'utf8'));
    expect(await postern.operator.get('/openapi.json')).toEqual(committed);
  });

  test('publishes one event, though the first answer is lost', async () => {
    const tenant = await postern.tenant();
    const ids: string[] = [];
    const proxy = await postern.receiver(async ({ json, headers }, response) => {
      const { event_id } = await tenant.post('/v1/events', { ...json, idempotency_key: headers['idempotency-key'] });
      if (ids.push(event_id) === 1) return 502;
      response.writeHead(202, { 'content-type': 'application/json' }).end(JSON.stringify({ event_id }));
    });
    const eventId = await new Client({ url: proxy.url }).publish({ event_type: 'order.paid', data: {} });
    expect(ids).toEqual([eventId, eventId]);
  });

  test('pages through a list, passes raw mail both ways, and throws the problem', async () => {
    const { id: tenantId, domain, ...tenant } = await postern.tenant();
    const client = new Client({ url: `${postern.process().url}/`, key: postern.env.POSTERN_ADMIN_KEY, tenantId });
    for (const name of ['b', 'c']) await client.request('POST /v1/api-keys', { body: { name } });
    const names = [];
    for await (const { name } of client.list('GET /v1/api-keys', { query: { limit: 1 } })) names.push(name);
    expect(names).toEqual(['c', 'b', 'Test']);

    const route = { name: 'All', match: { recipient: `*@${domain}` }, actions: [{ type: 'store' }] };
    await tenant.operator.post('/v1/transactional/inbound/routes', route);
    const [body, query] = [message(), { to: [`a+1@${domain}`, `b@${domain}`] }];
    const params = await client.request('POST /v1/transactional/inbound/emails', { query, body });
    const raw = await until(() => client.open('GET /v1/transactional/inbound/emails/{id}/raw', { params }));
    expect(await raw.text()).toBe(body);

    const refusal = await client.request('POST /v1/domains', { body: { name: '?' } }).catch((error) => error);
    expect(refusal).toBeInstanceOf(ApiError);
    expect(refusal).toMatchObject({ status: 422, message: expect.stringMatching(/^name: /) });
    await expect(client.request('GET /v1/domains/{id}', { params: { id: '..' } })).rejects.toThrow('not an id');
  });
});

describe('the adapters', () => {
  test('Express gets a 500 that says why for a parsed body, and a 413 past the limit', async () => {
    const [onError, handle] = [jest.fn(), jest.fn()];
    const webhook = expressWebhook({ secret: SECRET, onError }, handle);
    const app = express()
      .post('/parsed', express.json(), webhook)
      .post('/raw', express.raw({ type: '*/*' }), webhook)
      .post('/', webhook);
    const server = createServer(app).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const post = (path, event) => fetch(`http://127.0.0.1:${server.address().port}${path}`, signed(event));
    try {
      expect((await post('/parsed', {})).status).toBe(500);
      expect(onError.mock.calls).toEqual([[expect.objectContaining({ code: 'parsed_body' })]]);
      expect((await post('/', { text: 'x'.repeat(9 << 20) })).status).toBe(413);
      expect(handle).not.toHaveBeenCalled();
      expect((await post('/raw', {})).status).toBe(200);
    } finally {
      server.close().closeAllConnections();
    }
  });
});

describe('the inbox', () => {
  const event = (event_id: string, fields = {}) => ({ event: 'order.paid', event_id, data: {}, ...fields });
  const quick = { pollMs: 20, onError: () => undefined };

  async function inboxOf(table: string, options = {}) {
    const inbox = new Inbox(pool, { table, ...options });
    await Promise.all([inbox.migrate(), inbox.migrate(), inbox.migrate()]);
    return inbox;
  }

  test('answers 200 to new and repeated alike, and 500 when it cannot record', async () => {
    const inbox = await inboxOf('answers');
    const receive = fetchWebhook({ secret: SECRET, onError: () => undefined }, inbox.record);
    const post = async (id) => (await receive(new Request('http://localhost/', signed(event(id))))).status;
    expect([await post('evt_1'), await post('evt_1')]).toEqual([200, 200]);
    expect(await rows('SELECT event_id FROM answers')).toEqual([{ event_id: 'evt_1' }]);
    await rows('DROP TABLE answers');
    expect(await post('evt_2')).toBe(500);
  });

  const [OTHER, NEWER] = [8, 9].map((byte) => `whsec_${Buffer.alloc(32, byte).toString('base64')}`);
  const [FIRST, SECOND] = ['a', 'b'].map((letter) => letter.repeat(14));

  /** An event as a receiver has it after checking a request that was signed with `secret`. */
  function verified(
    id,
    { secret = SECRET, known = [secret], webhookId = undefined, signedId = webhookId, fields = {} } = {},
  ) {
    const { body, headers } = signed(event(id, fields), secret);
    const sender = {
      'x-mlnd-webhook-id': webhookId,
      'x-mlnd-webhook-id-signature': signedId && webhookIdSignature(signedId, secret),
    };
    return verify(body, { ...headers, ...sender }, { secret: known });
  }

  test('keeps an event once for each webhook that brings it, though they share a URL and a secret is rotated', async () => {
    const inbox = new Inbox(pool);
    await rows('DROP TABLE IF EXISTS postern_inbox');
    await inbox.migrate();
    const tenant = await postern.tenant();
    const secret: string[] = [];
    let status = 500;
    const { receiver, ...first } = await tenant.webhook(
      { retry_schedule: Array(50).fill(0.2), circuit_breaker: false },
      async ({ text, headers }) => {
        await inbox.record(verify(text, headers, { secret }), text);
        return status;
      },
    );
    const second = await tenant.operator.post('/v1/webhooks', {
      url: first.url,
      event_types: ['*'],
      retry_schedule: Array(50).fill(0.2),
      circuit_breaker: false,
    });
    secret.push(first.secret, second.secret);
    const eventId = await tenant.publish();
    await receiver.received(4);
    secret[0] = (await tenant.post(`/v1/webhooks/${first.id}/rotate-secret`, { overlap_seconds: 0 })).secret;
    status = 200;
    await tenant.deliveries('status=delivered', 2);

    const ran: string[] = [];
    const worker = inbox.work(({ event_id }, { webhookId }) => ran.push(`${event_id} ${webhookId}`), quick);
    await until(async () => (await rows(`SELECT FROM postern_inbox WHERE status = 'queued'`)).length === 0);
    await worker.stop();
    expect(ran.sort()).toEqual([first, second].map(({ id }) => `${eventId} ${id}`).sort());
  });

  test.each([
    ['from another webhook', { webhookId: FIRST }, { secret: OTHER, webhookId: SECOND }, true],
    ['under another secret, where no webhook is named', {}, { secret: OTHER }, true],
    ['after a rotation', { webhookId: FIRST }, { secret: NEWER, webhookId: FIRST }, false],
    ['during a rotation, where no webhook is named', {}, { secret: NEWER, known: [NEWER, SECRET] }, false],
    ['with its webhook named only now', {}, { secret: NEWER, known: [NEWER, SECRET], webhookId: FIRST }, false],
    ['from another webhook with the same secret', { webhookId: FIRST }, { webhookId: SECOND }, true],
    ['with only the id changed', { webhookId: FIRST }, { webhookId: SECOND, signedId: FIRST }, false],
    ['with the id removed', { webhookId: FIRST }, {}, false],
  ])('tells whether the same event is new when it comes %s', async (id, first, second, isNew) => {
    const inbox = await inboxOf('senders');
    expect([await inbox.record(verified(id, first)), await inbox.record(verified(id, second))]).toEqual([true, isNew]);
    expect(await inbox.record(verified(id, second))).toBe(false);
  });

  test('takes over a table of release 0.2.0, with its jobs and its memory, whether or not migrate() is called', async () => {
    await rows(`
      CREATE TABLE earlier (
        event_id text PRIMARY KEY,
        body text NOT NULL,
        status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'done', 'failed')),
        attempts integer NOT NULL DEFAULT 0,
        error text,
        run_at timestamptz NOT NULL DEFAULT now(),
        received_at timestamptz NOT NULL DEFAULT now()
      );
      CREATE INDEX ON earlier (run_at) WHERE status = 'queued';
      INSERT INTO earlier (event_id, body, status) VALUES ('done', '{}', 'done'), ('waiting', '{"event_id":"waiting"}', 'queued')`);
    const ran: string[] = [];
    const worker = new Inbox(pool, { table: 'earlier' }).work(({ event_id }) => ran.push(event_id), quick);
    const { record } = new Inbox(pool, { table: 'earlier' });
    expect([
      await record(verified('done', { webhookId: FIRST })),
      await record(verified('new', { webhookId: FIRST })),
      await record(verified('new', { secret: OTHER, webhookId: SECOND })),
    ]).toEqual([false, true, true]);
    // A process that still runs that release records like this.
    const earlierInsert = `INSERT INTO earlier (event_id, body) VALUES ('done', '{}') ON CONFLICT DO NOTHING RETURNING 1`;
    expect(await rows(earlierInsert)).toEqual([]);
    await until(async () => (await rows(`SELECT FROM earlier WHERE status = 'queued'`)).length === 0);
    await worker.stop();
    expect(ran.sort()).toEqual(['new', 'new', 'waiting']);
  });

  test('gives a job the big integers of its event', async () => {
    const inbox = await inboxOf('exact');
    await inbox.record(verified('evt_1', { fields: { data: { id: 9007199254740993n } } }));
    const ids: string[] = [];
    const worker = inbox.work(({ data }) => ids.push(`${typeof data.id} ${data.id}`), quick);
    await until(() => ids.length > 0);
    await worker.stop();
    expect(ids).toEqual(['bigint 9007199254740993']);
  });

  test('runs replays, or on request skips them whichever comes first', async () => {
    const events = [
      verified('evt_2', { fields: { replay_of: 'evt_1' } }),
      verified('evt_1'),
      verified('evt_3', { fields: { event: 'inbound.received' } }),
      verified('evt_4', { fields: { event: 'inbound.received', data: { replay_of: 'evt_3' } } }),
      verified('evt_5', { fields: { data: { replay_of: 'evt_3' } } }),
    ];
    const [keeping, skipping] = [await inboxOf('keeping'), await inboxOf('skipping', { skipReplays: true })];
    const verdicts = [];
    for (const it of events) verdicts.push([await keeping.record(it), await skipping.record(it)].join());
    expect(verdicts).toEqual(['true,true', 'true,false', 'true,true', 'true,false', 'true,true']);
  });

  test('rolls a failed job back, retries it, keeps it as failed, and prunes only what is done', async () => {
    const inbox = await inboxOf('retried');
    await rows('CREATE TABLE effects (event_id text, attempt int)');
    let isMended = false;
    const worker = inbox.work(
      async ({ event_id }, { sql, attempt }) => {
        await sql.query('INSERT INTO effects VALUES ($1, $2)', [event_id, attempt]);
        if (event_id === 'cut' && attempt === 1) await sql.query('SELECT pg_terminate_backend(pg_backend_pid())');
        if (event_id === 'broken' && !isMended) throw new Error('No\0 luck');
      },
      { ...quick, retrySchedule: [0, 0] },
    );
    for (const id of ['cut', 'broken']) await inbox.record(verified(id));
    const settled = () => until(async () => (await rows(`SELECT FROM retried WHERE status = 'queued'`)).length === 0);
    await settled();
    expect(await rows('SELECT * FROM effects')).toEqual([{ event_id: 'cut', attempt: 2 }]);

    expect([await inbox.prune(), await inbox.prune(0)]).toEqual([0, 1]);
    expect(await rows('SELECT * FROM retried')).toMatchObject([
      { status: 'failed', attempts: 3, error: 'Error: No luck' },
    ]);
    isMended = true;
    expect(await inbox.retryFailed()).toBe(1);
    await settled();
    await worker.stop();
    expect(await rows('SELECT * FROM effects')).toContainEqual({ event_id: 'broken', attempt: 1 });
  });

  test('several workers run each job once, and give up one whose attempts all ended with their process', async () => {
    const inbox = await inboxOf('shared');
    const ids = Array.from({ length: 60 }, (_, n) => `evt_${n}`);
    for (const id of [...ids, 'deadly']) await inbox.record(verified(id));
    await rows(`UPDATE shared SET attempts = 1 WHERE event_id = 'deadly'`);
    const ran: string[] = [];
    const workers = [1, 2].map(() => inbox.work(({ event_id }) => ran.push(event_id), { ...quick, retrySchedule: [] }));
    await until(async () => (await rows(`SELECT FROM shared WHERE status = 'queued'`)).length === 0);
    await Promise.all(workers.map((worker) => worker.stop()));
    expect(ran.sort()).toEqual(ids.sort());
  });
});

test('the example receiver does each job once, though killed before answering and sent everything three times', async () => {
  const [tenant, PORT] = [await postern.tenant(), await freePort()];
  const answers: Record<string, number[]> = {};
  const options = { retry_schedule: Array(50).fill(1), circuit_breaker: false };
  const { secret } = await tenant.mailbox(undefined, options, async ({ text, json, headers }) => {
    const request = {
      method: 'POST',
      body: text,
      headers: { 'x-mlnd-signature': String(headers['x-mlnd-signature']) },
    };
    const post = () =>
      fetch(`http://127.0.0.1:${PORT}`, request).then(
        ({ status }) => status,
        () => 502,
      );
    const statuses = await Promise.all([post(), post(), post()]);
    (answers[json.data.email.headers.subject] ??= []).push(...statuses);
    return Math.max(...statuses);
  });
  await rows('DROP TABLE IF EXISTS postern_inbox');
  const env = { PORT, DATABASE_URL, WEBHOOK_SECRET: secret };
  const start = () =>
    new Run([process.execPath, join(ROOT, 'dist/examples/receiver/main.js')], { env }).printed('Listening');
  const mail = (subject: string) => postern.sendMail(`support@${tenant.domain}`, message({ subject }));
  const waitingOn = (table: string, count: number) =>
    until(
      async () =>
        (await rows(`SELECT FROM pg_locks WHERE relation = '${table}'::regclass AND NOT granted`)).length >= count,
    );
  const first = await start();

  // Locks hold one job in the middle of its work, and the next event in the middle of being recorded.
  const [jobGate, recordGate] = [await pool.connect(), await pool.connect()];
  await jobGate.query('BEGIN; LOCK tickets');
  await mail('mid-job');
  await waitingOn('tickets', 1);
  await recordGate.query('BEGIN; LOCK postern_inbox IN SHARE MODE');
  await mail('unanswered');
  await until(
    async () =>
      (
        await rows(
          `SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE 'INSERT INTO "postern_inbox"%'`,
        )
      ).length === 3,
  );
  first.child.kill('SIGSTOP');
  await recordGate.query('COMMIT').finally(() => recordGate.release());
  await until(async () => (await rows('SELECT FROM postern_inbox')).length === 2);
  await first.stop('SIGKILL');
  await jobGate.query('COMMIT').finally(() => jobGate.release());
  expect((await until(() => answers.unanswered)).slice(0, 3)).toEqual([502, 502, 502]);
  expect(await rows('SELECT FROM tickets')).toEqual([]);

  const second = await start();
  const others = Array.from({ length: 10 }, (_, n) => `other ${n}`);
  await Promise.all(others.map(mail));
  await tenant.deliveries('status=delivered', 12);
  await until(async () => (await rows(`SELECT FROM postern_inbox WHERE status = 'done'`)).length === 12);
  expect(await second.stop()).toMatchObject({ code: 0 });
  const subjects = (await rows('SELECT subject FROM tickets')).map(({ subject }) => subject);
  expect(subjects.sort()).toEqual(['mid-job', 'unanswered', ...others].sort());
});
