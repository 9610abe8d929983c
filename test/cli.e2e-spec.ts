import { verify } from '@postern/sdk';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { EMAILS, ROUTES, type Tenant } from './system/client';
import { codeIn } from './system/manual';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { program } from './system/programs';
import { jsonLines, Run } from './system/run';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const MAIN = join(ROOT, 'dist/apps/cli/src/main.js');
const HOSTILE = 'a\x1b[2J\x9b31m\u202eb';
const ACTIVE = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

const postern = usePostern();
let folder: string, tenant: Tenant;

// Commands run a level below the folder that holds .postern, and are told nothing about where Postern is.
beforeAll(() => {
  folder = join(mkdtempSync(join(tmpdir(), 'postern-cli-')), 'work');
  mkdirSync(folder);
  symlinkSync(postern.home, join(folder, '../.postern'));
});
afterAll(() => rmSync(dirname(folder), { recursive: true }));
beforeEach(async () => (tenant = await postern.tenant()));

const begin = (line: string, env = {}) =>
  new Run([process.execPath, MAIN, '--tenant', tenant.id, ...line.split(' ')], { cwd: folder, env });
const cli = (line: string, env = {}) => begin(line, env).ended;
const listen = (line: string) => begin(`listen ${line}`).printed('Next,');
const secretOf = ({ stdout }: Run) => /whsec_\S+/.exec(stdout)![0];
const save = (name: string, content: string | Buffer) => writeFileSync(join(folder, name), content);
const listed = async (path: string) => (await tenant.get(path)).data;

async function json(line: string, env = {}) {
  const { code, stdout, stderr } = await cli(`${line} --json`, env);
  if (code !== 0) throw new Error(`${line}: ${stderr}`);
  return jsonLines(stdout);
}

describe('listen', () => {
  test('runs again after Ctrl-C and after kill -9, with one webhook, one secret and nothing retrying', async () => {
    const address = `support@new.${tenant.domain}`;
    const first = await listen(address);
    expect(await first.stop('SIGINT')).toMatchObject({ code: 0 });
    expect(await cli(`send --to ${address}`)).toMatchObject({ code: 1, stderr: expect.stringContaining('550') });

    const second = await listen(address);
    await second.stop('SIGKILL');
    // The port is free again, so a receiver of the test's own stands in for nobody answering there.
    const [{ id }] = await listed('/v1/webhooks');
    const { url } = await postern.receiver((_, response) => void response.destroy());
    await tenant.operator.ok('PATCH', `/v1/webhooks/${id}`, { url });
    await cli('send --subject Missed');
    expect(await tenant.delivery('status=failed')).toMatchObject({ attempt_count: 1, next_attempt_at: null });

    const third = await (await listen(address)).printed('npx postern replay');
    await cli(/npx postern (replay .*)/.exec(third.stderr)![1]);
    await third.printed('Missed');
    expect(new Set([first, second, third].map(secretOf)).size).toBe(1);
    expect([await listed('/v1/webhooks'), await listed(ROUTES)]).toMatchObject([
      [{ id }],
      [{ match: { recipient: address } }],
    ]);
    await third.stop();
  });

  test('two at once each get their own mail, and the next run clears up after one that was killed', async () => {
    const both = await Promise.all(['a', 'b'].map((name) => listen(`${name}@both.${tenant.domain}`)));
    await Promise.all(['a', 'b'].map((name) => cli(`send --to ${name}@both.${tenant.domain} --subject For-${name}`)));
    await Promise.all([both[0].printed('For-a'), both[1].printed('For-b')]);
    expect(both[0].stdout).not.toContain('For-b');

    await Promise.all(both.map((run) => run.stop('SIGKILL')));
    await (await listen('--events *')).stop();
    expect(await listed(ROUTES)).toEqual([]);
    expect(await listed('/v1/webhooks')).toMatchObject(Array(2).fill({ paused: true, event_types: [] }));
  });

  test("forwards the signed request, and gives Postern the app's verdict", async () => {
    const app = await postern.receiver((_, response) => void response.writeHead(422).end(`No ${HOSTILE}`));
    const line = `--events order.* --profile standard --forward ${app.url.replace('http://', '')}`;
    const first = await listen(line);
    expect(await cli(`listen ${line}`)).toMatchObject({ code: 1, stderr: expect.stringContaining('Another') });
    await first.stop();
    const second = await listen(line);

    const event_id = await tenant.publish({ note: HOSTILE });
    const [{ text, headers, path }] = await app.received();
    expect(path).toBe('/hook');
    expect(verify(text, headers, { secret: secretOf(first), profile: 'standard' })).toMatchObject({ event_id });
    const { id, attempts } = await tenant.delivery('status=failed');
    expect(attempts).toMatchObject([{ status_code: 422, response_body: `No ${HOSTILE}` }]);

    for (const { stdout } of [await second.stop(), await cli(`deliveries show ${id}`)]) {
      expect(stdout).toContain('No a\\u001b[2J\\u009b31m\\u202eb');
      expect(stdout).not.toMatch(ACTIVE);
    }
  });

  test('refuses a forgery, and keeps big integers in its JSON', async () => {
    const run = await begin('listen --events order.paid --json').printed('listening');
    const headers = { 'x-mlnd-signature': `t=1,v1=${'0'.repeat(64)}` };
    expect((await fetch(jsonLines(run.stdout)[0].url, { method: 'POST', body: '{}', headers })).status).toBe(401);
    await tenant.post('/v1/events', '{"event_type":"order.paid","data":{\n  "id":9007199254740993}}');
    await run.printed('"data":{"id":9007199254740993}');
    expect(jsonLines((await run.stop()).stdout)).toMatchObject([{ type: 'listening' }, { verified: true }]);
  });
});

describe('send', () => {
  test('a file arrives byte for byte however it was saved, once unless --again, and its text stays inert', async () => {
    const run = await listen(`*@${tenant.domain}`);
    const subject = `=?utf-8?B?${Buffer.from(HOSTILE).toString('base64')}?=`;
    const raw = message({
      subject,
      text: `.${HOSTILE}`,
      file: { name: `${HOSTILE}.pdf`, content: Buffer.from('PDF') },
    });
    save('clean.eml', raw);
    save('saved.eml', `\ufeff\nFrom ada@sender.test Mon Jan  4 09:14:58 2027\n${raw.replaceAll('\r\n', '\n')}`);
    const [[clean], [saved], [again]] = await Promise.all(
      ['clean.eml', 'saved.eml', 'clean.eml --again'].map((it) => json(`send ${it}`)),
    );
    expect(saved).toEqual({ id: clean.id, accepted: [`test@${tenant.domain}`], refused: [] });
    expect(again.id).not.toBe(clean.id);

    await run.printed(clean.id);
    expect(await (await tenant.fetch('GET', `${EMAILS}/${clean.id}/raw`)).text()).toBe(raw);
    for (const { stdout } of [await run.stop(), await cli('emails'), await cli('emails --json')]) {
      expect(stdout).toContain('[2J');
      expect(stdout).not.toMatch(ACTIVE);
    }
  });

  test('fails if any recipient is refused, or the file is no message', async () => {
    await tenant.mailbox(`yes@${tenant.domain}`);
    save('scan.pdf', '%PDF-1.7');
    const [partly, wrong] = await Promise.all([
      cli(`send --to yes@${tenant.domain},no@${tenant.domain}`),
      cli('send scan.pdf'),
    ]);
    expect(partly).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^Sent to yes@/),
      stderr: expect.stringMatching(/no@.*550/),
    });
    expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('not a message') });
  });
});

describe('publish', () => {
  const lines = (count: number) =>
    Array.from({ length: count }, (_, n) => `{"event_type":"order.paid","data":{"n":${n}}}`);

  test('keeps data byte for byte', async () => {
    const { receiver } = await tenant.webhook();
    const data = '{\r\n  "z": 1.0, "2": 9007199254740993, "a": "\\u00e9é"\r\n}';
    save('events.json', `\ufeff[\r\n{"event_type": "order.paid", "data": ${data}}\r\n]\r\n`);
    const [{ line, event_id }, summary] = await json('publish events.json');
    const [{ text }] = await receiver.received();
    expect([line, summary]).toEqual([2, { published: 1 }]);
    expect(text).toContain(event_id);
    expect(text.endsWith(`"data":${data}}`)).toBe(true);
  });

  test('names the line at fault and what went out, and resumes with no event twice', async () => {
    const { receiver } = await tenant.webhook();
    save('events.jsonl', ['', ...lines(1005).with(1002, '{"event_type":"not one","data":{}}')].join('\n'));
    const { code, stderr } = await cli('publish events.jsonl');
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /^Line 1004: event_type: .*\nPublished: events 1 to 1000\.\nNot published: any from event 1001 on/,
    );

    save('events.jsonl', lines(1005).join('\n'));
    expect(await cli(`publish events.jsonl ${/--resume \S+/.exec(stderr)![0]}`)).toMatchObject({ code: 0 });
    await postern.settled();
    await receiver.received(1005);
    expect(receiver.requests.map(({ json }) => json.data.n).sort((a, b) => a - b)).toEqual([...Array(1005).keys()]);
  });

  test('says when a batch is in doubt, and sending it again delivers it once', async () => {
    const { receiver } = await tenant.webhook();
    const lossy = await postern.receiver(async ({ text, headers }, response) => {
      await tenant.post('/v1/events/batch', text, { 'idempotency-key': String(headers['idempotency-key']) });
      response.destroy();
    });
    save('events.jsonl', lines(3).join('\n'));
    const { code, stderr } = await cli(`publish events.jsonl --url ${lossy.url}`);
    expect([code, stderr]).toEqual([1, expect.stringContaining('perhaps published: events 1 to 3.')]);
    // That address is not the local stack's, so the operator's key stayed here.
    expect(lossy.requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined, undefined]);

    expect(await cli(`publish events.jsonl ${/--resume \S+/.exec(stderr)![0]}`)).toMatchObject({ code: 0 });
    await postern.settled();
    expect(receiver.requests).toHaveLength(3);
  });
});

test('tail shows failures, doctor names their cause, and replay delivers them', async () => {
  const { id, receiver } = await tenant.webhook({ retry_schedule: [] }, () => 503);
  const tail = await begin('tail').printed('Following');
  const events = await tenant.publishMany(3);
  const [failed] = await tenant.deliveries('status=failed', 3);
  await tail.printed(`${failed.id}  order.paid  attempt 1  status: the endpoint answered 503`);
  expect(await tail.stop('SIGINT')).toMatchObject({ code: 0 });
  const ill = await cli('doctor');
  expect([ill.code, ill.stdout]).toEqual([1, expect.stringMatching(`problem +Webhook ${id} .* answered 503`)]);

  receiver.handle = () => 200;
  expect(await Promise.all([cli('replay'), cli('replay --status failed --tenant ')])).toMatchObject([
    { code: 1 },
    { code: 2 },
  ]);
  expect(await cli('replay --status failed --since 1h')).toMatchObject({
    code: 0,
    stdout: 'Queued 3 of 3 deliveries\n',
    stderr: expect.stringContaining('#] 100%  3 of 3'),
  });
  expect(
    (await receiver.received(6))
      .slice(3)
      .map(({ json }) => json.replay_of)
      .sort(),
  ).toEqual(events.sort());
  const [{ delivery_id }] = await json(`replay ${failed.id}`);
  expect(await tenant.deliveries('status=delivered', 4)).toContainEqual(expect.objectContaining({ id: delivery_id }));
  expect(await cli('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('1 webhook is in order') });
});

test("works from elsewhere with a URL and a tenant's key, and its exit codes are honest", async () => {
  const env = {
    POSTERN_HOME: join(folder, 'none'),
    POSTERN_URL: ` ${postern.process().url}/`,
    POSTERN_API_KEY: `${tenant.key}\n`,
  };
  const gone = await postern.receiver((_, response) => void response.destroy());
  const [domains, wrongKey, forbidden, unknown, lost, down] = await Promise.all([
    json('domains', env),
    cli('domains', { ...env, POSTERN_API_KEY: 'pk_wrong' }),
    cli('tenants', env),
    cli(`webhooks --${HOSTILE}`, env),
    cli('domains', { POSTERN_HOME: env.POSTERN_HOME }),
    cli(`tenants create Acme --url ${gone.url}`, env),
  ]);
  expect(domains).toMatchObject([{ name: tenant.domain }]);
  expect([wrongKey, forbidden, unknown, lost, down].map(({ code, stdout }) => [code, stdout])).toEqual(
    [1, 1, 2, 1, 1].map((code) => [code, '']),
  );
  expect(wrongKey.stderr).toContain('POSTERN_API_KEY');
  expect(unknown.stderr).not.toMatch(ACTIVE);
  expect(lost.stderr).toContain('No local Postern');
  expect(down.stderr).toContain('Postern does not answer');
});

test('keeps the catalogue, tries and changes a filter, rotates secrets, sets a quota, and lists all that', async () => {
  const example = '{"id":9007199254740993}';
  save('example.json', example);
  expect((await cli('event-types put big.made --description Big --example example.json')).stdout).toContain('Added');
  const [{ id }] = await json('webhooks create poll --events big.made --profile standard');
  const eventId = await tenant.publish({ total: 250 }, { event_type: 'big.made' });
  await until(async () => (await listed('/v1/events'))[0]);
  const [types, shown, tried, dropped, [changed], [rotated], [sample], [limited]] = await Promise.all([
    cli('event-types --json'),
    cli('event-types show big.made'),
    cli(`webhooks dry-run ${eventId} --filter data.total>100 --transform [data.total+9007199254740743]`),
    json(`webhooks dry-run ${eventId} --filter data.total>300`),
    json(`webhooks update ${id} --filter data.total>100`),
    json(`webhooks rotate-poll-token ${id}`),
    json(`webhooks test ${id} --type big.made`),
    json(`tenants update ${tenant.id} --quota 50`),
  ]).finally(() => json('event-types delete big.made'));
  expect([types.stdout, shown.stdout]).toEqual(Array(2).fill(expect.stringContaining(example)));
  expect([tried.stdout, dropped]).toEqual(['[9007199254740993]\n', [{ matches: false, body: null }]]);
  expect(changed).toMatchObject({ filter: 'data.total>100', profile: 'standard', destination: { type: 'poll' } });
  expect(rotated).toEqual({ poll_token: expect.any(String) });
  expect((await tenant.deliveries(`event_id=${sample.event_id}`))[0].event_type).toBe('big.made');
  expect(limited.rate_quota).toBe(50);

  const { key } = await tenant.post('/v1/api-keys', { name: 'Cannot read', scopes: ['manage'] });
  await postern.operator.ok('PATCH', `/v1/tenants/${tenant.id}`, `{"metadata":${example}}`);
  const [secret, unlimited] = await Promise.all([
    cli(`webhooks rotate-secret ${id} --no-overlap`, { POSTERN_API_KEY: key }),
    cli(`tenants update ${tenant.id} --quota none --json`),
  ]);
  expect(secret.stdout).toMatch(/^Its secret, shown this once: whsec_\S+\n$/);
  expect(JSON.parse(unlimited.stdout).rate_quota).toBeNull();
  expect(unlimited.stdout).toContain(example);
  expect((await cli('audit')).stdout).toMatch(new RegExp(`operator +webhooks.update +${id} +done +filter$`, 'm'));
});

test('lists, redrives and discards dead letters', async () => {
  await postern.produce('postern.publish', [{ value: 'not json' }]);
  const waiting = async () => (await postern.operator.get('/v1/dead-letters')).data;
  const { id } = await until(async () => (await waiting())[0]);
  expect((await cli('dead-letters')).stdout).toMatch(new RegExp(`^${id} .*postern.publish .*JSON`, 'm'));
  expect(await cli('dead-letters discard')).toMatchObject({ code: 1 });
  expect(await json(`dead-letters redrive ${id}`)).toEqual([{ count: 1 }]);
  await until(async () => (await waiting())[0]);
  expect(await json('dead-letters discard --all')).toEqual([{ count: 1 }]);
  expect(await waiting()).toEqual([]);
});

test("the manual's commands run as written", async () => {
  program('jq');
  const app = await postern.receiver();
  const blocks = codeIn('docs/cli.md', 'sh').map((block) => block.replaceAll('localhost:3000/webhooks', app.url));
  const shell = (script: string) =>
    new Run(
      ['bash', '-eo', 'pipefail', '-c', `npx() { shift; $E "$NODE" "$MAIN" --tenant ${tenant.id} "$@"; }\n${script}`],
      {
        cwd: folder,
        env: { NODE: process.execPath, MAIN },
      },
    );
  const endless = blocks.filter((block) => block.includes('postern listen'));
  const listeners = endless.slice(1).join('').replace('*@shop.test', '*@other.test').trim().split('\n');
  const runs = await Promise.all(listeners.map((line) => shell(`E=exec; ${line}`).printed('Next,')));
  save('message.eml', message());
  // The relay never ends either, and needs a platform's database. The outbox's tests run it.
  const script = blocks.filter((block) => !endless.includes(block) && !block.includes('postern relay')).join('');
  expect(await shell(script).ended).toMatchObject({ code: 0, stdout: expect.stringContaining('Rebuilt') });

  await runs[0].printed('Is this right?');
  expect((await app.received(3)).map(({ json }) => json.event)).toEqual(Array(3).fill('invoice.paid'));
  expect(await listed(ROUTES)).toContainEqual(expect.objectContaining({ name: 'orders@shop.test' }));
  await Promise.all(runs.map((run) => run.stop()));
});
