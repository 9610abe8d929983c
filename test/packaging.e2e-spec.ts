import { reservePort } from '@postern/stack';
import { Settings } from '@postern/runtime';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { parse, parseAllDocuments } from 'yaml';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { SERVICES, usePostern } from './system/postern';
import { program } from './system/programs';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const postern = usePostern({ apps: [] });

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const commandOf = (app) => ['node', `dist/apps/${app}/src/main.js`];
const imageEnv = parseEnv(/^ENV (.*)/m.exec(read('Dockerfile'))[1].replaceAll(/ (?=[A-Z_]+=)/g, '\n'));

describe("docker-compose.yml's services, as plain processes behind its front", () => {
  let services, front, release;

  // In place of the containers' network: the test's own servers, ports and DNS.
  const LOCAL = /^POSTERN_(HOST|HOME|\w+_PORT|DNS_SERVERS|KAFKA_(BROKERS|SASL_\w+)|DATABASE_URL|S3_\w+)$/;

  async function run(app, publicUrl) {
    const service = await postern.add(app);
    const local = Object.entries(service.env).filter(([name]) => LOCAL.test(name));
    for (const name of Object.keys(service.env)) delete service.env[name];
    Object.assign(service.env, imageEnv, services[app].environment, Object.fromEntries(local));
    service.env.POSTERN_PUBLIC_URL = publicUrl;
    return service;
  }

  beforeAll(async () => {
    execFileSync(join(ROOT, 'deploy/new-secrets.sh'), { cwd: postern.home });
    const given = {
      ...parseEnv(readFileSync(join(postern.home, '.env'), 'utf8')),
      POSTERN_ALLOWED_NETWORKS: '127.0.0.1/32',
    };
    const fill = (text) =>
      text.replace(/\$\{(\w+):(?:-(.*?)|\?.*?)\}/g, (_, name, usual) => {
        expect(given[name] ?? usual).toBeDefined();
        return given[name] ?? usual;
      });
    const filled = (_, value) => (typeof value === 'string' ? fill(value) : value);
    ({ services } = parse(read('docker-compose.yml'), filled, { merge: true }));

    const reservation = await reservePort();
    const url = `http://127.0.0.1:${reservation.port}`;
    release = reservation.release;
    for (const app of [...SERVICES, 'dispatcher', 'dispatcher']) await run(app, url);
    await Promise.all(postern.processes.map((service) => service.start()));

    const [INGEST, ADMIN] = ['ingest', 'admin'].map((app) => new URL(postern.process(app).url).host);
    front = spawn(program('caddy'), ['run', '--config', join(ROOT, 'deploy/Caddyfile')], {
      env: { HOME: postern.home, HOST: '127.0.0.1', PORT: String(reservation.port), INGEST, ADMIN },
      stdio: 'ignore',
    });
    await until(async () => (await fetch(`${url}/healthz`)).ok);
    postern.urlOf = (_, path) => url + path;
    postern.operator.headers.authorization = `Bearer ${given.POSTERN_ADMIN_KEY}`;
  }, 300_000);

  afterAll(() => {
    front?.kill('SIGKILL');
    release?.();
  });

  test('have the commands that ran here, and settings that pass as they are written', () => {
    for (const app of SERVICES) {
      expect(services[app].command).toEqual(commandOf(app));
      expect(new Settings({ ...imageEnv, ...services[app].environment }).warnings).toEqual([]);
    }
    expect(services.dispatcher.ports).toBeUndefined();
  });

  test('started together on an empty database, and each migration ran once', async () => {
    const names = (await postern.sql('SELECT name FROM migrations')).map(({ name }) => name);
    expect(names).toHaveLength(
      readdirSync(join(ROOT, 'libs/database/src/migrations')).filter((file) => /^\d/.test(file)).length,
    );
    for (const { output } of postern.processes) expect(output).not.toMatch(/"level":"(error|fatal)"|can lose/);
  });

  test('take events and mail, and serve the rest, at one address', async () => {
    const tenant = await postern.tenant();
    const [events, mail] = [await tenant.webhook(), await tenant.mailbox()];
    await tenant.publish();
    await tenant.publishMany(2);
    await tenant.post('/v1/events/', { event_type: 'order.paid', data: {} });
    const raw = message({ file: { name: 'a.pdf', content: Buffer.from('file') } });
    const { id } = await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, raw);

    expect(await events.receiver.received(4)).toHaveLength(4);
    const [{ json }] = await mail.receiver.received();
    expect(await (await fetch(json.data.email.attachments[0].download_url)).text()).toBe('file');
    expect((await tenant.get(EMAILS)).data).toMatchObject([{ id }]);
    expect(await tenant.post(`${EMAILS}/${id}/replay-webhook`)).toMatchObject({ queued: true });
  });

  test("pass the image's health check until they stop, which they do cleanly", async () => {
    const [, ...check] = JSON.parse(/^HEALTHCHECK[^]*?CMD (.*)/m.exec(read('Dockerfile'))[1]);
    const router = postern.process('router');
    const checked = () => spawnSync(process.execPath, check, { env: router.env }).status;
    expect(checked()).toBe(0);
    expect(await router.stop()).toBe(0);
    expect(checked()).toBe(1);
  });

  test('keep their secrets when the script is run again', () => {
    const secrets = () => readFileSync(join(postern.home, '.env'), 'utf8');
    const before = secrets();
    expect(spawnSync(join(ROOT, 'deploy/new-secrets.sh'), { cwd: postern.home }).status).not.toBe(0);
    expect(secrets()).toBe(before);
  });

  test('have the same commands and keys in Kubernetes', () => {
    const documentsOf = (name) => parseAllDocuments(read(`deploy/kubernetes/${name}.yml`)).map((one) => one.toJS());
    expect(new Settings({ ...imageEnv, ...documentsOf('settings')[0].data }).warnings).toEqual([]);
    for (const app of SERVICES) {
      const [{ command, env = [] }] = documentsOf(app)[0].spec.template.spec.containers;
      const keys = Object.keys(services[app].environment).filter((name) =>
        /^POSTERN_(ADMIN|\w*ENCRYPTION)_KEY/.test(name),
      );
      expect([command, env.map(({ name }) => name).sort()]).toEqual([commandOf(app), keys.sort()]);
    }
  });
});
