import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeIn } from '../system/manual';
import { message } from '../system/message';
import type { Postern } from '../system/postern';
import { pythonProgram } from '../system/python';
import { Run } from '../system/run';
import { ROOT } from '../system/service-process';
import { until } from '../system/until';

const SOURCE = join(ROOT, 'sdks/python');
const TOOLS = ['mypy==2.5.0', 'ruff==0.17.8', 'httpx==0.29.0', 'psycopg[binary]==3.3.11', 'flit_core==3.12.0'];

/** Declares the tests of the Python SDK, which is built and installed in an empty folder beside the manual's examples. */
export function testPythonSdk(postern: Postern): void {
  let folder: string, python: string, examples: string[];
  const run = (parameters: string[], env = {}) =>
    new Run([python, ...parameters], { cwd: folder, env: { PYTHONPATH: join(folder, 'site'), ...env } }).ended;
  const passes = async (parameters: string[], env = {}) => {
    const { code, stdout, stderr } = await run(parameters, env);
    if (code !== 0) throw new Error(`python ${parameters.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
    return stdout;
  };
  const loginOf = ({ key }) => ({ POSTERN_URL: postern.process().url, POSTERN_API_KEY: key });

  beforeAll(async () => {
    python = pythonProgram('python', ...TOOLS);
    folder = mkdtempSync(join(tmpdir(), 'postern-python-'));
    await passes([...'-m pip install --no-index --no-deps --no-build-isolation --target site'.split(' '), SOURCE]);
    examples = codeIn('docs/python.md', 'python').map((code) => {
      const name = /^# (\S+)/.exec(code)![1];
      writeFileSync(join(folder, name), code);
      return name;
    });
  }, 300_000);
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  test('passes its lint, and strict type checks of itself and of the examples', async () => {
    await passes(['-m', 'ruff', 'check', '--no-cache', SOURCE]);
    await passes(['-m', 'ruff', 'format', '--check', '--no-cache', SOURCE]);
    // Strict mode reports an `ignore` that hides no error.
    const mistakes = `import postern
client = postern.Client("")
client.domains.create({})  # type: ignore[typeddict-item]
next(client.webhooks.list())["secret"]  # type: ignore[typeddict-item]`;
    writeFileSync(join(folder, 'mistakes.py'), mistakes);
    const mypy = ['-m', 'mypy', '--strict', '--cache-dir', join(dirname(python), '../cache')];
    await passes([...mypy, join(SOURCE, 'postern')]);
    await passes([...mypy, 'mistakes.py', ...examples]);
  });

  test('passes its own tests: every vector of the three profiles, and retries', async () => {
    const { code, stderr } = await run(['-B', '-m', 'unittest', 'discover', '-s', join(SOURCE, 'tests')]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/Ran [1-9]\d* tests.*\s+OK/) });
  });

  test('publishes, and verifies what arrives', async () => {
    const tenant = await postern.tenant();
    const { receiver, secret } = await tenant.webhook();
    const eventId = (await passes(['publish.py'], loginOf(tenant))).trim();
    const [{ text, headers, json }] = await receiver.received();
    expect(json.event_id).toBe(eventId);

    const script = `import json, sys; from receive import receive
for body in sys.argv[1], sys.argv[1] + " ": print(receive(body.encode(), json.loads(sys.argv[2])))`;
    const printed = await passes(['-c', script, text, JSON.stringify(headers)], { WEBHOOK_SECRET: secret });
    expect(printed).toBe('9007199254740993\n200\n401\n');
  });

  test('creates, pages, edits, downloads and deletes through the API', async () => {
    const tenant = await postern.tenant();
    await tenant.mailbox();
    const raw = message({ file: { name: 'a.pdf', content: Buffer.from('file') } });
    const { id } = await postern.sendMail(`a@${tenant.domain}`, raw);
    await until(() => tenant.get(`/v1/transactional/inbound/emails/${id}`));
    const env = { ...loginOf({ key: postern.env.POSTERN_ADMIN_KEY }), TENANT: tenant.id, DOMAIN: tenant.domain };
    await passes([join(ROOT, 'test/sdk/whole_api.py')], env);

    const { receiver } = await tenant.webhook({ retry_schedule: [] }, () => 500);
    const failed = await tenant.publish();
    await tenant.deliveries('status=failed');
    await passes(['replay.py'], loginOf(tenant));
    expect((await receiver.received(2))[1].json.replay_of).toBe(failed);
  });

  test('adds to the outbox, and the relay delivers what was committed', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook({ ordered: true });
    await postern.sql('CREATE DATABASE shop');
    const DATABASE_URL = postern.env.POSTERN_DATABASE_URL.replace(/\w+$/, 'shop');
    const env = { ...loginOf(tenant), POSTERN_OUTBOX_URL: DATABASE_URL };
    const relay = await new Run([process.execPath, join(ROOT, 'bin/postern.js'), 'relay'], { env }).printed('Relaying');

    const script = `import datetime, os, postern, psycopg
with psycopg.connect(os.environ["DATABASE_URL"]) as connection:
    postern.Outbox().add(connection, "rolled.back", {}, ordering_key="invoice-1042")
    connection.rollback()
    connection.execute("CREATE TABLE invoices (id bigint, paid boolean)")
    at = datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC)
    postern.Outbox().add(connection, "first", {"z": 2**64, "a": "Grüße %s"}, ordering_key="invoice-1042", occurred_at=at)
import pay`;
    await passes(['-c', script], { DATABASE_URL });
    const requests = await receiver.received(2);
    await relay.stop();
    expect(requests.map(({ json }) => json.event)).toEqual(['first', 'invoice.paid']);
    expect(requests[0].json.occurred_at).toBe('2020-01-02T00:00:00Z');
    expect(requests[0].text).toContain('{"z":18446744073709551616,"a":"Grüße %s"}');
  });
}
