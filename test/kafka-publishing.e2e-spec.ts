import { ConfigResourceTypes, ConfigSource, Partitioners } from 'kafkajs';
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { usePostern } from './system/postern';
import { program } from './system/programs';
import { until } from './system/until';

const PUBLISH = 'postern.publish';
const [MIB, YEAR] = [1024 * 1024, 365 * 24 * 3600 * 1000];
const postern = usePostern();

const eventOf = (tenant, data) => JSON.stringify({ tenant_id: tenant.id, event_type: 'order.paid', data });
const routed = () => postern.caughtUp('postern.router', PUBLISH).then(() => postern.settled());

/** Each text becomes one record. */
async function kcat(codec, partition, texts) {
  const files = texts.map((text, index) => {
    const file = join(postern.home, `record-${index}`);
    writeFileSync(file, text);
    return file;
  });
  const args = ['-P', '-t', PUBLISH, '-p', `${partition}`, '-z', codec, '-X', `message.max.bytes=${100 * MIB}`];
  await promisify(execFile)(program('kcat'), [...postern.kcatLogin, ...args, ...files]);
}

async function transaction(transactionalId) {
  const createPartitioner = Partitioners.DefaultPartitioner;
  const producer = postern.kafka.producer({
    transactionalId,
    idempotent: true,
    createPartitioner,
    retry: { retries: 10 },
  });
  await producer.connect();
  const open = await producer.transaction();
  return {
    send: (value) => open.send({ topic: PUBLISH, messages: [{ partition: 0, value }] }),
    end: (how) => open[how]().then(() => producer.disconnect()),
  };
}

// As on a hosted Kafka, the topic keeps the producer's compression and the producer's timestamps.
beforeAll(async () => {
  const admin = postern.kafka.admin();
  await admin.connect();
  const topic = { type: ConfigResourceTypes.TOPIC, name: PUBLISH };
  const described = async () =>
    (await admin.describeConfigs({ resources: [topic], includeSynonyms: false })).resources[0].configEntries;
  const own = (await described()).filter(({ configSource }) => configSource === ConfigSource.TOPIC_CONFIG);
  const hosted = { 'compression.type': 'producer', 'message.timestamp.type': 'CreateTime' };
  const wanted = {
    ...Object.fromEntries(own.map(({ configName, configValue }) => [configName, configValue])),
    ...hosted,
    // Snappy shrinks 65 MiB to no less than 3 MiB.
    'max.message.bytes': `${8 * MIB}`,
    'message.timestamp.after.max.ms': `${100 * YEAR}`,
  };
  const configEntries = Object.entries(wanted).map(([name, value]) => ({ name, value }));
  await admin.alterConfigs({ validateOnly: false, resources: [{ ...topic, configEntries }] });
  await until(async () => (await described()).some(({ configValue }) => configValue === `${100 * YEAR}`));
  await admin.disconnect();
});

test('aborted transactions are not delivered, also when they overlap, and no lag is left', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const [a, b, c] = [await transaction('a'), await transaction('b'), await transaction('c')];
  await a.send(eventOf(tenant, { from: 'a' }));
  await b.send(eventOf(tenant, { from: 'b' }));
  await c.send(eventOf(tenant, { from: 'c' }));
  await b.end('abort');
  await a.end('abort');
  await c.end('commit');
  await receiver.received();
  await postern.settled();
  expect(receiver.requests.map(({ json }) => json.data.from)).toEqual(['c']);

  const alone = await transaction('alone');
  await alone.send(eventOf(tenant, { from: 'alone' }));
  await alone.end('abort');
  await routed();
  expect(receiver.requests).toHaveLength(1);
});

test("a producer's wrong clock is not the time of arrival, and ids follow from the record as they always did", async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const start = Date.now() - 1000;
  const timestamps = [start - 5 * YEAR, start + 5 * YEAR];
  const messages = timestamps.map((timestamp, n) => ({ partition: 1, timestamp, value: eventOf(tenant, { n }) }));
  await postern.produce(PUBLISH, messages);

  for (const { json } of await receiver.received(2)) {
    const hash = createHash('sha256').update(`publish\n1\n${json.data.n}\n${timestamps[json.data.n]}`).digest('hex');
    expect(json.event_id).toBe(`evt_${hash.slice(0, 32)}`);
    expect(Date.parse(json.occurred_at)).toBeGreaterThanOrEqual(start);
    expect(Date.parse(json.occurred_at)).toBeLessThanOrEqual(Date.now());
  }
  for (const { created_at } of await tenant.deliveries('', 2)) {
    expect(Date.parse(created_at)).toBeGreaterThanOrEqual(start);
    expect(Date.parse(created_at)).toBeLessThanOrEqual(Date.now());
  }
});

test.each(['gzip', 'snappy', 'lz4', 'zstd'])('records compressed with %s are delivered', async (codec) => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const data = [10, 200_000, 1000].map((length, n) => ({ n, text: 'é'.repeat(length) }));
  await kcat(
    codec,
    2,
    data.map((each) => eventOf(tenant, each)),
  );
  const requests = await receiver.received(3);
  expect(requests.map(({ json }) => json.data).sort((a, b) => a.n - b.n)).toEqual(data);
});

test('what expands enormously becomes a dead letter, and the records behind it are delivered', async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
  for (const codec of codecs) await kcat(codec, 3, [Buffer.alloc(65 * MIB, 'x')]);
  const large = eventOf(tenant, { text: 'x'.repeat(20 * MIB) });
  await kcat('zstd', 3, [large]);
  await kcat('zstd', 3, [eventOf(tenant, { text: 'x'.repeat(1000) })]);
  await receiver.received();
  await routed();

  const { data } = await postern.operator.get('/v1/dead-letters');
  const firsts = data.map(({ cause }) => cause).filter((cause) => !/This is part (?!1 )/.test(cause));
  expect(firsts.sort()).toEqual([
    ...codecs.map((_, at) => expect.stringMatching(`^The batch at offsets ${at} to ${at} .* than ${64 * MIB} bytes`)),
    expect.stringMatching(/over the limit of 1 MiB.*This is part 1 of 14/),
  ]);
  const letters = await postern.tail('postern.dead-letters');
  await until(() => letters.length === data.length);
  const parts = letters.filter(({ headers }) => headers.offset === '4').sort((a, b) => a.headers.part - b.headers.part);
  expect(parts.map(({ value }) => value).join('') === large).toBe(true);
});
