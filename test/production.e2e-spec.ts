import { readFileSync, statSync, chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { issueCertificate } from './production/authority';
import { PASSWORD, SecureKafka } from './production/secure-kafka';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const DAY = 86_400_000;
const LOG = 'postern.delivery-events';

// The AWS chain must find the test's own file or nothing, and never ask for instance metadata.
const postern = usePostern({ apps: [], env: { AWS_EC2_METADATA_DISABLED: 'true' } });
const kafka = new SecureKafka();
let certificate, stranger, secure, plainUrl;

const databaseUrl = (ca) => `${plainUrl}?sslmode=verify-full&sslrootcert=${ca}`;

async function demandTlsOfPostgres() {
  const data = join(postern.home, 'postgres/data');
  const { uid, gid } = statSync(data);
  const files = {
    'server.crt': readFileSync(certificate.cert),
    'server.key': readFileSync(certificate.key),
    'postgresql.auto.conf': 'ssl = on\n',
    'pg_hba.conf': 'hostssl all all 127.0.0.1/32 scram-sha-256\n',
  };
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(data, name), content, { mode: 0o600 });
    chownSync(join(data, name), uid, gid);
  }
  await postern.sql('SELECT pg_reload_conf()');
  plainUrl = postern.env.POSTERN_DATABASE_URL;
  postern.env.POSTERN_DATABASE_URL = databaseUrl(certificate.ca);
}

beforeAll(async () => {
  [certificate, stranger] = [issueCertificate(postern.home, 'ours'), issueCertificate(postern.home, 'stranger')];
  await Promise.all([kafka.start(postern.home, certificate), demandTlsOfPostgres()]);
  secure = {
    POSTERN_KAFKA_BROKERS: kafka.address('LOGIN'),
    POSTERN_KAFKA_PARTITIONS: '1',
    POSTERN_KAFKA_TLS_CA: certificate.ca,
    POSTERN_KAFKA_SASL_MECHANISM: 'scram-sha-512',
    POSTERN_KAFKA_SASL_USERNAME: 'postern',
    POSTERN_KAFKA_SASL_PASSWORD: PASSWORD,
  };
}, 300_000);
afterAll(() => kafka.stop());

const NO_LOGIN = { POSTERN_KAFKA_SASL_MECHANISM: '', POSTERN_KAFKA_SASL_USERNAME: '', POSTERN_KAFKA_SASL_PASSWORD: '' };

async function spawned(env, app = 'retry-scheduler') {
  const service = await postern.add(app, { ...secure, ...env });
  service.spawn();
  return service;
}

/** Gives the log of a service that gets through its start, and is then stopped. */
async function outputOfStart(env) {
  const service = await spawned(env);
  await until(() => service.output.includes('"Started"') || !service.isRunning);
  expect(service.output).toContain('"Started"');
  await service.stop('SIGKILL');
  return service.output;
}

async function withAdmin(use) {
  const { admin } = kafka;
  await admin.connect();
  return use(admin).finally(() => admin.disconnect());
}

const configOf = (name) =>
  withAdmin(async (admin) => {
    const { resources } = await admin.describeConfigs({ resources: [{ type: 2, name }] });
    return Object.fromEntries(resources[0].configEntries.map((entry) => [entry.configName, entry.configValue]));
  });

describe('a start that cannot work says why', () => {
  test.each([
    ['a wrong SASL password', () => ({ POSTERN_KAFKA_SASL_PASSWORD: 'marked-typo' }), 'POSTERN_KAFKA_SASL_PASSWORD'],
    ['a broker that is not trusted', () => ({ POSTERN_KAFKA_TLS_CA: stranger.ca }), 'POSTERN_KAFKA_TLS_CA'],
    [
      'a missing client certificate',
      () => ({ ...NO_LOGIN, POSTERN_KAFKA_BROKERS: kafka.address('MUTUAL') }),
      'POSTERN_KAFKA_TLS_CERT',
    ],
    [
      'a user without rights',
      () => ({ POSTERN_KAFKA_SASL_MECHANISM: 'plain', POSTERN_KAFKA_SASL_USERNAME: 'guest' }),
      'the rights that Postern needs',
    ],
    [
      'a wrong Postgres password',
      () => ({ POSTERN_DATABASE_URL: databaseUrl(certificate.ca).replace(/:\w+@/, ':marked-typo@') }),
      'POSTERN_DATABASE_URL',
    ],
    ['a wrong S3 key', () => ({ POSTERN_S3_SECRET_ACCESS_KEY: 'marked-typo' }), 'S3 refuses access'],
  ])('%s ends the service', async (_, env, advice) => {
    const service = await spawned(env(), 'router');
    await until(() => service.output.includes(advice)).catch(() => expect(service.output).toContain(advice));
    await until(() => !service.isRunning);
    expect(await service.stop()).toBe(1);
    expect(service.output).not.toContain('marked');
  });

  test('a Postgres that is not trusted is named', async () => {
    const service = await spawned({ POSTERN_DATABASE_URL: databaseUrl(stranger.ca) }, 'projector');
    await until(() => /Postgres.*certificate/.test(service.output));
    await service.stop();
  });

  test('a service that waits is alive but not ready, gives its reason, and stops when told to', async () => {
    const service = await spawned({ POSTERN_KAFKA_TLS: 'false', POSTERN_KAFKA_TSL: 'true' });
    await until(() => service.output.includes('If this lasts, check POSTERN_KAFKA_TLS'));
    expect(service.output).toContain('POSTERN_KAFKA_TSL is not a setting');

    const get = (path) => fetch(service.url + path);
    expect((await get('/healthz')).status).toBe(200);
    const ready = await get('/readyz');
    expect([ready.status, await ready.json()]).toEqual([503, { status: 'failing', failing: ['starting'] }]);
    expect((await get('/v1/events')).headers.get('retry-after')).toBe('5');
    expect(await service.stop()).toBe(0);
  });
});

describe('with TLS, SASL and the AWS credential chain', () => {
  let service;

  beforeAll(async () => {
    const { POSTERN_S3_ACCESS_KEY_ID: id, POSTERN_S3_SECRET_ACCESS_KEY: secret, POSTERN_S3_ENDPOINT } = postern.env;
    const credentials = join(postern.home, 'aws-credentials');
    writeFileSync(credentials, `[test]\naws_access_key_id = ${id}\naws_secret_access_key = ${secret}\n`);
    // The harness talks to its first process.
    await Promise.all(postern.processes.splice(0).map((earlier) => earlier.stop('SIGKILL')));
    service = await postern.add('standalone', {
      ...secure,
      ...{ POSTERN_S3_ACCESS_KEY_ID: '', POSTERN_S3_SECRET_ACCESS_KEY: '', POSTERN_S3_LOCAL_DIR: '' },
      ...{ AWS_SHARED_CREDENTIALS_FILE: credentials, AWS_PROFILE: 'test' },
      POSTERN_S3_PUBLIC_URL: POSTERN_S3_ENDPOINT.replace('127.0.0.1', 'localhost'),
    });
    await service.start();
  }, 120_000);

  test('mail is delivered, and its download is at the public S3 address', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.mailbox();
    await postern.sendMail(`a@${tenant.domain}`, message({ file: { name: 'a.pdf', content: Buffer.from('file') } }));
    const url = (await receiver.received())[0].json.data.email.attachments[0].download_url;
    expect(new URL(url).origin).toBe(service.env.POSTERN_S3_PUBLIC_URL);
    expect(await (await fetch(url)).text()).toBe('file');
    await tenant.deliveries('status=delivered');
  });

  test('on three brokers, each topic has three replicas, and two must have a record', async () => {
    const { topics } = await withAdmin((admin) => admin.fetchTopicMetadata());
    const own = topics.filter(({ name }) => name.startsWith('postern.'));
    expect(new Set(own.map(({ partitions }) => partitions[0].replicas.length))).toEqual(new Set([3]));
    expect(await configOf('postern.accepted')).toMatchObject({ 'min.insync.replicas': '2', 'retention.ms': '-1' });
    expect(service.output).not.toContain('can lose');
  });

  test('the partition count changes by the documented steps, and not without them', async () => {
    const tenant = await postern.tenant();
    const { receiver } = await tenant.webhook();
    await service.stop();
    service.env.POSTERN_KAFKA_PARTITIONS = secure.POSTERN_KAFKA_PARTITIONS = '2';
    const early = await spawned({});
    await until(() => early.output.includes('has 1 partitions, but POSTERN_KAFKA_PARTITIONS is 2'));

    await withAdmin(async (admin) => {
      const topics = (await admin.listTopics()).filter((name) => name.startsWith('postern.'));
      await admin.createPartitions({ topicPartitions: topics.map((topic) => ({ topic, count: 2 })) });
    });
    await postern.sql("DELETE FROM installation WHERE name = 'kafka_partitions'");
    await service.start();
    await tenant.publish();
    expect(await receiver.received()).toHaveLength(1);
    await service.stop();
  });
});

test('a changed retention reaches the history topics, and leaves their other settings alone', async () => {
  const before = await configOf(LOG);
  await outputOfStart({ POSTERN_RETENTION_DAYS: '90', POSTERN_KAFKA_SASL_MECHANISM: 'plain' });
  await until(async () => (await configOf('postern.delivery-details'))['retention.ms'] === String(90 * DAY));
  expect(await configOf(LOG)).toEqual({ ...before, 'retention.ms': String(90 * DAY) });
  expect(await configOf('postern.deliveries')).toMatchObject({ 'retention.ms': '-1' });
});

test('a replica without the setting does not shorten the retention', async () => {
  await outputOfStart({ POSTERN_KAFKA_SASL_MECHANISM: 'scram-sha-256' });
  expect(await configOf(LOG)).toMatchObject({ 'retention.ms': String(90 * DAY) });
});

test("a topic with the broker's defaults stops a service, here one that has a client certificate", async () => {
  const resources = [{ type: 2, name: 'postern.publish', configEntries: [] }];
  await withAdmin((admin) => admin.alterConfigs({ resources }));
  const service = await spawned({
    ...NO_LOGIN,
    POSTERN_KAFKA_BROKERS: kafka.address('MUTUAL'),
    POSTERN_KAFKA_TLS_CERT: certificate.cert,
    POSTERN_KAFKA_TLS_KEY: certificate.key,
  });
  await until(() => !service.isRunning);
  expect(service.output).toMatch(
    /postern.publish can lose or refuse records. retention.ms is 604800000: set it to -1; min.insync.replicas is 1: set it to 2 or more; max.message.bytes is \d+: set it to 2097152 or more/,
  );
});
