import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import dashboard from '../deploy/grafana/dashboard.json';
import { addBeside } from './system/beside';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { SERVICES, usePostern } from './system/postern';
import { program } from './system/programs';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const postern = usePostern({ apps: SERVICES, env: { POSTERN_LOG_LEVEL: 'debug' } });

const RULES = join(ROOT, 'deploy/prometheus/alerts.yml');
const rules = parse(readFileSync(RULES, 'utf8')).groups.flatMap((group) => group.rules);
const queries = dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr));
const secrets = [];
const ids = [];

function promtool(...args) {
  const { status, stdout, stderr } = spawnSync(program('promtool', 'prometheus'), args, { encoding: 'utf8' });
  if (status !== 0) throw new Error(stdout + stderr);
  return stdout;
}

const metricsOf = async ({ url }) => (await fetch(`${url}/metrics`, { headers: postern.operator.headers })).text();
const allMetrics = async () => (await Promise.all(postern.processes.map(metricsOf))).join('\n');

// Good and bad traffic, in which all that is private holds the word "marked".
beforeAll(async () => {
  const tenant = await postern.tenant();
  const options = { retry_schedule: [0, 3600], headers: { authorization: 'Bearer marked-header' } };
  const failing = await tenant.webhook(options, (_, response) => void response.writeHead(500).end('marked answer'));
  const gone = await postern.receiver();
  gone.close();
  const unreachable = await tenant.webhook({ retry_schedule: [], url: `${gone.url}/marked-path?token=marked` });
  const mailbox = await tenant.mailbox();
  secrets.push(tenant.key, failing.secret, unreachable.secret, mailbox.secret);
  ids.push(tenant.id, failing.id, unreachable.id, mailbox.id);

  const file = { name: 'marked.pdf', content: Buffer.from('marked') };
  const recipients = [`marked@${tenant.domain}`, 'marked@unknown.test'];
  await postern.sendMail(recipients, message({ subject: 'marked', text: 'marked', file }), 'marked@sender.test');
  await tenant.post(
    `${EMAILS}?to=${recipients[0]}`,
    'Subject: marked\0\r\nContent-Type: multipart/marked\r\n\r\nmarked',
  );
  await tenant.publish({ card: 'marked' });
  await tenant.call('POST', '/v1/events', '{"marked": ');
  await tenant.call('POST', '/v1/webhooks', { url: 'https://marked:marked@', name: 'marked\0' });
  await tenant.call('GET', '/v1/webhooks?cursor=marked', undefined, { authorization: 'Bearer marked-key' });
  await postern.produce('postern.publish', [{ value: 'marked' }, { value: '{"marked": 1}' }]);

  await Promise.all([failing.receiver.received(2), mailbox.receiver.received(2), tenant.deliveries('status=failed')]);
  await until(() => postern.process('router').output.includes('in the dead letters'));

  // Drivers put the rows that they could not write in their errors.
  await postern.sql(`ALTER TABLE emails ADD CONSTRAINT refuses CHECK (false) NOT VALID;
    ALTER TABLE webhooks ADD CONSTRAINT refuses CHECK (false) NOT VALID`);
  await postern.sendMail(recipients[0], message({ subject: 'marked' }));
  await tenant.call('POST', '/v1/webhooks', { url: 'https://hooks.test/marked', ...options });
  await until(() => postern.process('router').output.includes('postern.accepted'));
  await until(() => postern.process('admin').output.includes('A request failed'));
});

test('the alert rules pass their unit tests, which name every alert', () => {
  const tests = join(ROOT, 'deploy/prometheus/alerts.test.yml');
  expect(promtool('test', 'rules', tests)).toContain('SUCCESS');
  for (const { alert } of rules) if (alert) expect(readFileSync(tests, 'utf8')).toContain(alert);
});

test("the dashboard's queries are valid", () => {
  const file = join(postern.home, 'dashboard.yml');
  const asRules = queries.map((expr, index) => ({
    record: `q${index}`,
    expr: expr.replaceAll('$__rate_interval', '1m'),
  }));
  writeFileSync(file, stringify({ groups: [{ name: 'dashboard', rules: asRules }] }));
  expect(promtool('check', 'rules', file)).toContain(`SUCCESS: ${queries.length} rules found`);
});

test('every metric and label that the alerts, the dashboard and the manual name is served', async () => {
  const expressions = [...rules.map(({ expr }) => expr), ...queries].join('\n');
  const manual = readFileSync(join(ROOT, 'docs/operating.md'), 'utf8');
  const wanted = [
    ...(expressions + manual).match(/\b(postern|process)_\w+/g).map((name) => `\n${name}`),
    ...expressions.match(/\b(group|result)!?="[^"]+"/g).map((matcher) => matcher.replace('!', '')),
    ...[...expressions.matchAll(/ by \((.*?)\)/g)].flatMap(([, labels]) =>
      labels.split(', ').map((name) => `${name}="`),
    ),
    // No tenant is held back here, so test/fairness.e2e-spec.ts checks that gauge.
  ].filter((text) => text !== 'job="' && text !== '\npostern_held_back_records');
  const missing = async () => {
    const served = await allMetrics();
    return [...new Set(wanted)].filter((text) => !served.includes(text));
  };
  // Admin measures the pipeline at intervals.
  await until(async () => (await missing()).length === 0, 20_000).catch(() => undefined);
  expect(await missing()).toEqual([]);
});

test('no metric has a label for each webhook or tenant', async () => {
  const served = await allMetrics();
  expect(served).toContain('postern_attempts_total{result="5xx"}');
  expect(ids.filter((id) => served.includes(id))).toEqual([]);
});

test.each(SERVICES)("the metrics of %s need the operator's key", async (app) => {
  const statusOf = async (headers) => (await fetch(`${postern.process(app).url}/metrics`, { headers })).status;
  const keys = [{}, { authorization: 'Bearer pk_wrong' }, postern.operator.headers];
  expect(await Promise.all(keys.map(statusOf))).toEqual([401, 401, 200]);
});

test("a service does not start without the operator's key", async () => {
  const router = await addBeside(postern, 'router', { POSTERN_ADMIN_KEY: '' });
  await expect(router.start()).rejects.toThrow('POSTERN_ADMIN_KEY');
});

test('each line of the log is JSON, with no secret and nothing from mail or payloads', () => {
  const { POSTERN_ADMIN_KEY, POSTERN_ENCRYPTION_KEY, POSTERN_S3_SECRET_ACCESS_KEY, POSTERN_DATABASE_URL } = postern.env;
  const keys = [
    POSTERN_ADMIN_KEY,
    POSTERN_ENCRYPTION_KEY,
    POSTERN_S3_SECRET_ACCESS_KEY,
    new URL(POSTERN_DATABASE_URL).password,
  ];
  for (const { app, output } of postern.processes) {
    for (const line of output.trim().split('\n')) {
      expect(JSON.parse(line)).toMatchObject({ service: app, level: expect.any(String), msg: expect.any(String) });
    }
    for (const secret of ['marked', ...keys, ...secrets]) expect(output).not.toContain(secret);
  }
});

test('a dead consumer fails readiness while Kafka is up, until it has started again', async () => {
  const scheduler = postern.process('retry-scheduler');
  const admin = postern.kafka.admin();
  await admin.connect();
  try {
    await admin.deleteTopics({ topics: ['postern.retry.12h'] });
    await until(async () => !(await scheduler.isReady()));
    const ready = await fetch(`${scheduler.url}/readyz`);
    expect([ready.status, (await ready.json()).failing]).toEqual([503, ['postern.retry-scheduler']]);
    expect(await metricsOf(scheduler)).toContain('postern_up{part="postern.retry-scheduler"} 0');
    expect((await fetch(`${scheduler.url}/healthz`)).status).toBe(200);

    // With the broker's own retention, the topic could lose records, which fails readiness too.
    const configEntries = [
      { name: 'retention.ms', value: '-1' },
      { name: 'flush.messages', value: '1' },
    ];
    const topics = [{ topic: 'postern.retry.12h', numPartitions: 4, configEntries }];
    await admin.createTopics({ topics, waitForLeaders: false });
    await until(() => scheduler.isReady());
  } finally {
    await admin.disconnect();
  }
});
