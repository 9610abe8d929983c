import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateBucketCommand, GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { Database } from '@postern/database';
import { Cluster } from '@postern/kafka';
import { LocalServer } from '@postern/process';
import { Health, Settings } from '@postern/runtime';
import { readStackEnv, reservePort, startStack } from '@postern/stack';
import { ObjectStore } from '@postern/storage';
import { Kafka, logLevel } from 'kafkajs';
import { Client } from 'pg';
import { program } from './system/programs';

const SERVERS = ['kafka', 'postgres', 's3'] as const;
// Never contacted: naming a server only keeps the stack from starting its own.
const ELSEWHERE = {
  kafka: { POSTERN_KAFKA_BROKERS: 'kafka.test:9092' },
  postgres: { POSTERN_DATABASE_URL: 'postgres://db.test/postern' },
  s3: { POSTERN_S3_ENDPOINT: 'https://s3.test' },
};
const NO_SERVERS = { ...ELSEWHERE.kafka, ...ELSEWHERE.postgres, ...ELSEWHERE.s3 };
const ONLY_POSTGRES = { ...ELSEWHERE.kafka, ...ELSEWHERE.s3 };

// Mode 0700, so under root PostgreSQL's user cannot pass through it.
const scratch = fs.mkdtempSync(join(tmpdir(), 'postern-stack-'));
const stacks = [];
const children = [];
const lines = [];
let listeners;

const envOf = (name, more = {}) => ({ ...listeners, POSTERN_HOME: join(scratch, name), ...more });
const recordsOf = (env) => fs.readdirSync(join(env.POSTERN_HOME, 'processes'));
const choicesOf = (env) => JSON.parse(fs.readFileSync(join(env.POSTERN_HOME, 'choices.json'), 'utf8'));
const pidsOf = (env) => recordsOf(env).map((name) => Number(name.split('.')[1]));

async function start(env, signal?) {
  stacks.push(await startStack({ env, signal, progress: (line) => lines.push(line) }));
  return stacks.at(-1);
}

/** Starts a stack in a process that a test can kill. */
function startApart(env) {
  const script = `require(process.argv[1]).startStack({ env: process.env, progress() {} }).then(() => console.log('up'))`;
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('POSTERN_'));
  const child = spawn(process.execPath, ['-e', script, join(__dirname, '../dist/libs/stack/src')], {
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
    detached: true,
  });
  children.push(child);
  return child;
}

/** Hits the whole process group, as a terminal does. */
async function kill(child) {
  process.kill(-child.pid, 'SIGKILL');
  await once(child, 'exit');
}

async function until(condition) {
  for (const deadline = Date.now() + 90_000; !(await condition()); await sleep(20)) {
    if (Date.now() > deadline) throw new Error(`Never came true: ${condition}`);
  }
}

function runs(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function query(url, sql) {
  const client = new Client(url);
  try {
    await client.connect();
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

const kafkaOf = (env) => new Cluster(new Settings(env), new Health()).client;
const s3Of = (env, secretAccessKey = env.POSTERN_S3_SECRET_ACCESS_KEY) =>
  new S3Client({
    endpoint: env.POSTERN_S3_ENDPOINT,
    region: 'us-east-1',
    forcePathStyle: true,
    credentials: { accessKeyId: env.POSTERN_S3_ACCESS_KEY_ID, secretAccessKey },
  });
const OBJECT = { Bucket: 'postern', Key: 'mail/one' };

/** Kafka names a partition's leader a moment after it accepts connections, hence the retries. */
async function withKafkaAdmin(env, use) {
  const admin = kafkaOf(env).admin({ retry: { retries: 10 } });
  await admin.connect();
  return use(admin).finally(() => admin.disconnect());
}

async function store(env) {
  await query(env.POSTERN_DATABASE_URL, "CREATE TABLE kept AS SELECT 'é' AS text");
  await s3Of(env).send(new CreateBucketCommand({ Bucket: OBJECT.Bucket }));
  await s3Of(env).send(new PutObjectCommand({ ...OBJECT, Body: 'kept' }));
  await withKafkaAdmin(env, (admin) => admin.createTopics({ topics: [{ topic: 'kept' }], waitForLeaders: false }));
  const producer = kafkaOf(env).producer({ retry: { retries: 10 } });
  await producer.connect();
  await producer.send({ topic: 'kept', messages: [{ value: Buffer.alloc(15_000_000) }] });
  await producer.disconnect();
}

async function expectStored(env) {
  expect(await query(env.POSTERN_DATABASE_URL, 'SELECT text FROM kept')).toEqual([{ text: 'é' }]);
  expect(await (await s3Of(env).send(new GetObjectCommand(OBJECT))).Body.transformToString()).toBe('kept');
  expect(await withKafkaAdmin(env, (admin) => admin.fetchTopicOffsets('kept'))).toMatchObject([
    { low: '0', high: '1' },
  ]);
}

beforeAll(async () => {
  const [http, smtp, grpc] = [await reservePort(), await reservePort(), await reservePort()];
  listeners = {
    POSTERN_HTTP_PORT: String(http.port),
    POSTERN_SMTP_PORT: String(smtp.port),
    POSTERN_GRPC_PORT: String(grpc.port),
  };
});

afterAll(async () => {
  for (const child of children) child.kill('SIGKILL');
  await Promise.all(stacks.map((stack) => stack.stop()));
  // A start ends whatever a failed test left running in that home.
  for (const name of fs.readdirSync(scratch)) await (await start(envOf(name, NO_SERVERS))).stop();
  fs.rmSync(scratch, { recursive: true });
});

describe('one home, through its life', () => {
  let env, stack, chosen;
  beforeAll(() => (env = envOf("Zoë's home")));

  test('a crash in the first set-up loses no secret or port, and the next start finishes it', async () => {
    const child = startApart(env);
    await until(() => fs.existsSync(join(env.POSTERN_HOME, 'postgres/draft/PG_VERSION')));
    await kill(child);
    chosen = readStackEnv(env);
    stack = await start(env);
    expect(stack.env).toEqual(chosen);
    await store(stack.env);
    await expectStored(stack.env);
  });

  test('stack.env is private, and says where things are', () => {
    expect(fs.statSync(join(env.POSTERN_HOME, 'stack.env')).mode & 0o777).toBe(0o600);
    expect(fs.statSync(scratch).mode & 0o777).toBe(0o700);
    expect(chosen).toMatchObject({ ...listeners, POSTERN_HOST: '127.0.0.1', POSTERN_KAFKA_PARTITIONS: '4' });
    expect(chosen.POSTERN_KAFKA_SASL_MECHANISM).toBe('scram-sha-256');
    expect(Buffer.from(chosen.POSTERN_ENCRYPTION_KEY, 'base64')).toHaveLength(32);
    expect(fs.readFileSync(join(chosen.POSTERN_S3_LOCAL_DIR, OBJECT.Bucket, OBJECT.Key), 'utf8')).toBe('kept');
  });

  test('PostgreSQL and S3 refuse a wrong password', async () => {
    const url = Object.assign(new URL(chosen.POSTERN_DATABASE_URL), { password: 'wrong' });
    await expect(query(url.href, 'SELECT 1')).rejects.toThrow('password authentication failed');
    const refused = { $metadata: { httpStatusCode: 403 } };
    await expect(s3Of(chosen, 'wrong').send(new GetObjectCommand(OBJECT))).rejects.toMatchObject(refused);
  });

  test('S3 refuses a request that is not signed', async () => {
    expect((await fetch(`${chosen.POSTERN_S3_ENDPOINT}/${OBJECT.Bucket}/${OBJECT.Key}`)).status).toBe(403);
  });

  test('Kafka tells nothing to a client without the password', async () => {
    const client = { brokers: [chosen.POSTERN_KAFKA_BROKERS], retry: { retries: 0 }, logLevel: logLevel.NOTHING };
    const admin = new Kafka(client).admin();
    const topics = admin.connect().then(() => admin.listTopics());
    await expect(topics.finally(() => admin.disconnect())).rejects.toThrow(/Closed connection|ECONNRESET/);
  });

  test.each(['kafka', 'kafkaController'])('the %s port refuses a wrong password', (name) => {
    const address = `127.0.0.1:${choicesOf(env).ports[name]}`;
    const wrong = join(env.POSTERN_HOME, 'wrong.conf');
    fs.writeFileSync(
      wrong,
      'security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=postern\nsasl.password=wrong\n',
      { mode: 0o600 },
    );
    const { stderr } = spawnSync(program('kcat'), ['-L', '-m', '3', '-b', address, '-F', wrong], { encoding: 'utf8' });
    expect(stderr).toContain('Invalid username or password');
  });

  test('a program that poses as Kafka is not told the password', async () => {
    const heard: Buffer[] = [];
    // It passes everything on to the broker, so the whole login goes through it.
    const poser = createServer((client) => {
      const broker = connect(choicesOf(env).ports.kafka, '127.0.0.1').on('error', () => client.destroy());
      client.on('data', (chunk) => heard.push(chunk)).on('error', () => broker.destroy());
      client.pipe(broker).pipe(client);
    });
    await once(poser.listen(0, '127.0.0.1'), 'listening');
    const address = `127.0.0.1:${poser.address().port}`;
    await withKafkaAdmin({ ...stack.env, POSTERN_KAFKA_BROKERS: address }, (admin) => admin.listTopics());
    poser.close();
    const text = Buffer.concat(heard).toString('latin1');
    expect(text).not.toContain(chosen.POSTERN_KAFKA_SASL_PASSWORD);
    expect(text).toContain('n=postern,');
  });

  test('kcat logs in from a shell that has read stack.env', () => {
    const script = 'set -a; . ./stack.env; set +a; "$0" -b "$POSTERN_KAFKA_BROKERS" -L';
    const { stdout } = spawnSync('sh', ['-c', script, program('kcat')], { cwd: env.POSTERN_HOME, encoding: 'utf8' });
    expect(stdout).toContain('topic "kept"');
  });

  (process.platform === 'linux' ? test : test.skip)('servers listen on loopback alone, and show no secret', () => {
    const read = (file) => fs.readFileSync(file, 'utf8');
    const sockets = ['/proc/net/tcp', '/proc/net/tcp6'].filter(fs.existsSync).map(read).join('');
    const listening = [...sockets.matchAll(/ (\w+):(\w{4}) 0+:0000 0A (?: *\S+){5} +(\d+)/g)];
    const ports = Object.values(choicesOf(env).ports);
    // The two Java servers open no further port, such as one for JMX.
    const held = ['kafka', 's3'].map((id) => spawnSync('ls', ['-l', `/proc/${stack.pid(id)}/fd`]).stdout).join();
    const opened = listening.filter((it) => held.includes(`socket:[${it[3]}]`)).map((it) => parseInt(it[2], 16));
    expect(new Set([...opened, choicesOf(env).ports.postgres])).toEqual(new Set(ports));
    for (const port of ports) {
      expect(listening.filter((it) => parseInt(it[2], 16) === port).map((it) => it[1])).toEqual(['0100007F']);
    }
    const owners = SERVERS.map((id) => `${choicesOf(env).ports[id]}:${fs.statSync(`/proc/${stack.pid(id)}`).uid}`);
    expect(chosen.POSTERN_SERVER_OWNERS.split(',').sort()).toEqual(owners.sort());
    const secrets = [
      new URL(chosen.POSTERN_DATABASE_URL).password,
      chosen.POSTERN_S3_SECRET_ACCESS_KEY,
      chosen.POSTERN_KAFKA_SASL_PASSWORD,
    ];
    for (const id of SERVERS) {
      const shown = read(`/proc/${stack.pid(id)}/cmdline`) + read(join(env.POSTERN_HOME, `logs/${id}.log`));
      expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);
    }
  });

  test('Kafka and PostgreSQL flush before they acknowledge', async () => {
    const resources = [{ type: 2, name: 'kept', configNames: ['flush.messages'] }];
    const topics = await withKafkaAdmin(chosen, (admin) => admin.describeConfigs({ resources }));
    expect(topics.resources[0].configEntries).toMatchObject([{ configValue: '1' }]);
    const wanted = { fsync: 'on', synchronous_commit: 'on', server_encoding: 'UTF8', unix_socket_directories: '' };
    const rows = await query(chosen.POSTERN_DATABASE_URL, 'SELECT name, setting FROM pg_settings');
    expect(Object.fromEntries(rows.map(({ name, setting }) => [name, setting]))).toMatchObject(wanted);
  });

  test('a second start is refused, and disturbs nothing', async () => {
    await expect(start(env)).rejects.toThrow(`already running in ${env.POSTERN_HOME} (process ${process.pid})`);
    await expectStored(chosen);
  });

  test('a server that dies is restarted', async () => {
    lines.length = 0;
    for (const id of SERVERS) process.kill(stack.pid(id), 'SIGKILL');
    await until(() => lines.filter((line) => line.includes(' is up ')).length === 3);
    expect(lines.filter((line) => line.includes('stopped by itself (SIGKILL)'))).toHaveLength(3);
    await expectStored(chosen);
  });

  test('stop ends every server, a frozen one too', async () => {
    const pids = SERVERS.map((id) => stack.pid(id));
    process.kill(stack.pid('s3'), 'SIGSTOP');
    await stack.stop();
    await until(() => !pids.some(runs));
    expect(fs.existsSync(join(env.POSTERN_HOME, 'kafka/data/.kafka_cleanshutdown'))).toBe(true);
    expect(fs.existsSync(join(env.POSTERN_HOME, 'postgres/data/postmaster.pid'))).toBe(false);
  });

  test("servers outlive a signal to their parent's group, and the next start replaces them", async () => {
    const child = startApart(env);
    await once(child.stdout, 'data');
    await kill(child);
    await expectStored(chosen);
    const left = pidsOf(env);
    // With stack.env in the environment, as in a shell that has read it.
    stack = await start({ ...env, ...chosen });
    expect(SERVERS.map((id) => stack.pid(id)).filter((pid) => pid && !left.includes(pid))).toHaveLength(3);
    await expectStored(chosen);
    await stack.stop();
  });

  test('after kill -9 of everything, it starts again and spares a stranger who has an old pid', async () => {
    const child = startApart(env);
    await once(child.stdout, 'data');
    await kill(child);
    for (const pid of pidsOf(env)) process.kill(pid, 'SIGKILL');

    const pidFile = join(env.POSTERN_HOME, 'postgres/data/postmaster.pid');
    const stranger = spawn('sleep', ['600'], { detached: true, cwd: '/', uid: fs.statSync(pidFile).uid });
    children.push(stranger);
    fs.writeFileSync(pidFile, fs.readFileSync(pidFile, 'utf8').replace(/\d+/, String(stranger.pid)));
    for (const folder of ['processes', 'lock'].map((name) => join(env.POSTERN_HOME, name))) {
      for (const name of fs.readdirSync(folder)) {
        fs.writeFileSync(join(folder, name.replace(/\.\d+\./, `.${stranger.pid}.`)), '');
      }
    }

    stack = await start(env);
    expect(stack.env).toEqual(chosen);
    await expectStored(chosen);
    expect([stranger.exitCode, stranger.signalCode]).toEqual([null, null]);
    await stack.stop();
  });

  test('a home from before Kafka had a password gets one, keeps its records, and is made private', async () => {
    const { kafkaPassword, ...older } = choicesOf(env);
    fs.writeFileSync(join(env.POSTERN_HOME, 'choices.json'), JSON.stringify(older));
    const paths = ['choices.json', 'stack.env', 'kafka', 's3', 'logs'].map((name) => join(env.POSTERN_HOME, name));
    for (const path of paths) fs.chmodSync(path, 0o755);

    stack = await start(env);
    expect(stack.env).toEqual({ ...chosen, POSTERN_KAFKA_SASL_PASSWORD: choicesOf(env).kafkaPassword });
    expect(stack.env.POSTERN_KAFKA_SASL_PASSWORD).not.toBe(kafkaPassword);
    await expectStored(stack.env);
    expect(paths.filter((path) => fs.statSync(path).mode & 0o077)).toEqual([]);
    await stack.stop();
  });

  test('a server that cannot start is quoted, and the others are stopped', async () => {
    fs.writeFileSync(join(env.POSTERN_HOME, 'kafka/data/meta.properties'), 'version=nonsense');
    await expect(start(env)).rejects.toThrow(/Kafka did not start.*kafka\.log:[^]*meta\.properties/);
    expect(recordsOf(env)).toEqual([]);
  });
});

test('two homes start at once, with ports and secrets of their own', async () => {
  // A listener's port is probed by binding it, so these two need their own.
  const apart = { ...ONLY_POSTGRES, POSTERN_HTTP_PORT: '0', POSTERN_SMTP_PORT: '0', POSTERN_GRPC_PORT: '0' };
  const both = await Promise.all(['left', 'right'].map((name) => start(envOf(name, apart))));
  for (const { env } of both) expect(await query(env.POSTERN_DATABASE_URL, 'SELECT 1 AS n')).toEqual([{ n: 1 }]);
  expect(both[0].env.POSTERN_ADMIN_KEY).not.toBe(both[1].env.POSTERN_ADMIN_KEY);
  await Promise.all(both.map((stack) => stack.stop()));
});

test('a server whose port was taken meanwhile moves, and says so', async () => {
  const env = envOf('left', ONLY_POSTGRES);
  const { port } = new URL(readStackEnv(env).POSTERN_DATABASE_URL);
  const squatter = createServer().listen(Number(port), '127.0.0.1');
  const stack = await start(env).finally(() => squatter.close());
  expect(lines).toContainEqual(expect.stringContaining(`Port ${port} is taken`));
  expect(await query(stack.env.POSTERN_DATABASE_URL, 'SELECT 1 AS n')).toEqual([{ n: 1 }]);
});

test("a start fails if another program takes a server's port after it was checked", async () => {
  const env = envOf('posed', { ...ELSEWHERE.kafka, ...ELSEWHERE.postgres });
  const poser = createServer((socket) => socket.destroy());
  const progress = (line) => line.startsWith('Starting') && poser.listen(choicesOf(env).ports.s3, '127.0.0.1');
  const started = startStack({ env, progress }).then((stack) => stacks.push(stack));
  await expect(started.finally(() => poser.close())).rejects.toThrow('S3Proxy did not start');
});

(process.platform === 'linux' ? test : test.skip)(
  "nothing is sent to a server's port while another user holds it",
  async () => {
    const heard: Buffer[] = [];
    let connections = 0;
    const poser = createServer((socket) => {
      connections++;
      socket.on('data', (chunk) => heard.push(chunk)).on('error', () => undefined);
      // PostgreSQL's request for the password in clear text.
      socket.end(Buffer.from('520000000800000003', 'hex'));
    });
    await once(poser.listen(0, '127.0.0.1'), 'listening');
    const address = `127.0.0.1:${poser.address().port}`;
    const settings = new Settings({
      POSTERN_SERVER_OWNERS: `${poser.address().port}:${process.geteuid() + 1}`,
      POSTERN_KAFKA_BROKERS: address,
      POSTERN_DATABASE_URL: `postgres://postern:secret@${address}/postern`,
      POSTERN_S3_ENDPOINT: `http://${address}`,
      POSTERN_S3_ACCESS_KEY_ID: 'id',
      POSTERN_S3_SECRET_ACCESS_KEY: 'secret',
    });
    const [database, objects] = [new Database(settings), new ObjectStore(settings, new Health())];
    const calls = [
      () => new Cluster(settings, new Health()).admin.connect(),
      () => database.connect(),
      () => objects.put('key', Buffer.from('mail')),
      () => objects.read('key'),
    ];
    const failures = await Promise.all(calls.map((call) => call().catch(({ message }) => message)));
    await database.onApplicationShutdown();
    objects.onApplicationShutdown();
    await until(() => connections >= calls.length);
    await once(poser.close(), 'close');
    expect(Buffer.concat(heard).toString('latin1')).toBe('');
    expect(failures).toEqual(calls.map(() => expect.stringContaining('is not held by user')));
  },
);

test('a system that does not show who holds a port is told to install lsof', async () => {
  const check = jest.spyOn(LocalServer.prototype, 'isListening').mockReturnValue(false);
  const starting = start(envOf('no-owners', ONLY_POSTGRES)).finally(() => check.mockRestore());
  await expect(starting).rejects.toThrow('Install lsof');
});

test('of several starts at once in one home, one wins', async () => {
  const outcomes = await Promise.allSettled([1, 2, 3].map(() => start(envOf('contested', NO_SERVERS))));
  expect(outcomes.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});

test('a setting wins for as long as it is given, and no server is started for it', async () => {
  const first = await start(envOf('given', NO_SERVERS));
  await first.stop();
  const second = await start(envOf('given', { ...NO_SERVERS, POSTERN_ADMIN_KEY: 'my own key' }));
  expect(second.env).toMatchObject({ ...NO_SERVERS, POSTERN_ADMIN_KEY: 'my own key' });
  expect(Object.keys(second.env).filter((name) => /PARTITIONS|LOCAL_DIR|ACCESS_KEY/.test(name))).toEqual([]);
  expect(SERVERS.filter((id) => second.pid(id))).toEqual([]);
  await second.stop();
  expect((await start(envOf('given', NO_SERVERS))).env).toEqual(first.env);
});

test.each(['POSTERN_HTTP_PORT', 'POSTERN_SMTP_PORT', 'POSTERN_GRPC_PORT'])(
  'a taken or malformed %s is named',
  async (setting) => {
    const squatter = createServer().listen(Number(listeners[setting]), '127.0.0.1');
    const starting = start(envOf('taken')).finally(() => squatter.close());
    await expect(starting).rejects.toThrow(
      `Port ${listeners[setting]} on 127.0.0.1 is taken. Free it, or set ${setting}`,
    );
    await expect(start(envOf('taken', { [setting]: 'http' }))).rejects.toThrow(`${setting} must be a port number`);
  },
);

test('an abort during start-up stops what was started', async () => {
  const [env, control] = [envOf('aborted'), new AbortController()];
  const starting = start(env, control.signal);
  await until(() => fs.existsSync(join(env.POSTERN_HOME, 'processes')) && recordsOf(env).length === 3);
  const pids = pidsOf(env);
  control.abort(new Error('Ctrl-C'));
  await expect(starting).rejects.toThrow('Ctrl-C');
  await until(() => !pids.some(runs));
});
