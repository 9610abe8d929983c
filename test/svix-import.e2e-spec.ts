import { join } from 'node:path';
import { Webhook as SvixVerifier } from 'svix';
import { receiver } from './egress/receivers';
import { idOf, SECRET, svixApi, TOKEN } from './svix/api';
import { usePostern } from './system/postern';
import { jsonLines, Run } from './system/run';
import { ROOT } from './system/service-process';

const postern = usePostern();

test('a platform moves in from Svix, and neither a dry run nor a second run changes anything', async () => {
  const customer = await postern.receiver();
  const svix = await receiver(svixApi(customer.url));
  async function run(options: string[] = [], token = TOKEN) {
    const command = [
      process.execPath,
      join(ROOT, 'dist/apps/cli/src/main.js'),
      'import',
      'svix',
      '--json',
      '--from',
      svix.url,
      ...options,
    ];
    const { code, stdout, stderr } = await new Run(command, {
      env: { POSTERN_HOME: postern.home, SVIX_AUTH_TOKEN: token },
    }).ended;
    expect(stdout + stderr).not.toContain(SECRET);
    const count = (wanted) => jsonLines(stdout).filter(({ result }) => result === wanted).length;
    return { code, stderr, count, lines: jsonLines(stdout) };
  }
  async function state() {
    const tenants = await postern.operator.list('/v1/tenants');
    const webhooks = await Promise.all(tenants.map(({ id }) => postern.operator.actingOn(id).list('/v1/webhooks')));
    return { tenants, webhooks, types: await postern.operator.list('/v1/event-types') };
  }

  expect(await run([], 'wrong')).toMatchObject({ code: 1, stderr: expect.stringContaining('refuses SVIX_AUTH_TOKEN') });
  const before = await state();
  expect((await run(['--dry-run'])).count('would_create')).toBe(13);
  expect(await state()).toEqual(before);

  const first = await run();
  expect([first.code, first.count('created')]).toEqual([1, 12]);
  expect(first.lines.filter(({ note }) => note).map(({ note }) => note)).toEqual(
    [/project-1/, /disabled/, /transformation/, /Authorization/, /^url: /].map((text) => expect.stringMatching(text)),
  );
  const imported = await state();
  expect(imported.tenants.map(({ id }) => id).sort()).toEqual(['acme', idOf('app', 1), idOf('app', 2), 'default']);
  expect(imported.types[0].schema).toEqual({ type: 'object', required: ['id'] });
  const acme = postern.operator.actingOn('acme');
  expect((await acme.list('/v1/webhooks')).filter(({ event_types }) => event_types.length > 0)).toMatchObject([
    { name: `Orders and more (${idOf('ep', 0)})`, event_types: ['order.paid'], rate_limit: 50 },
  ]);

  await acme.post('/v1/events', { event_type: 'order.paid', data: { id: 1 } });
  const [{ text, headers }] = await customer.received();
  const names = ['svix-id', 'svix-timestamp', 'svix-signature'];
  expect(new SvixVerifier(SECRET).verify(text, Object.fromEntries(names.map((name) => [name, headers[name]])))).toEqual(
    { id: 1 },
  );
  expect(headers['x-team']).toBe('a');

  const second = await run();
  expect([second.count('created'), second.count('exists')]).toEqual([0, 12]);
  expect(await state()).toEqual(imported);
});
