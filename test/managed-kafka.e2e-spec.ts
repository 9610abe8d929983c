import { Partitioners } from 'kafkajs';
import { ManagedKafka } from './managed-kafka/managed-kafka';
import { usePostern } from './system/postern';
import { until } from './system/until';

const MIB = 1024 * 1024;
const postern = usePostern({ apps: [] });
const kafka = new ManagedKafka();
/** A group with ordinary commits, which shows when the broker has forgotten idle groups. */
const WITNESS = { groupId: 'witness', topic: 'idle.retry.1s' };
let service, tenant, receiver;

async function produce(topic, value) {
  const producer = kafka.client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();
  await producer.send({ topic, messages: [{ value, partition: 0 }] }).finally(() => producer.disconnect());
}

async function committed(groupId, topic) {
  const [{ partitions }] = await kafka.admin.fetchOffsets({ groupId, topics: [topic] });
  return Number(partitions.find(({ partition }) => partition === 0).offset);
}

/** Leaves a group without members. It has read one topic, and taken over an ordinary commit on another. */
async function leaveIdleGroup() {
  const scheduler = await postern.add('retry-scheduler', { POSTERN_KAFKA_PREFIX: 'idle' });
  await scheduler.start();
  await scheduler.stop();
  for (const topic of ['idle.retry.1s', 'idle.retry.5s']) await produce(topic, 'not a retry');
  const partitions = [{ partition: 0, offset: '1' }];
  await kafka.admin.setOffsets({ groupId: 'idle.retry-scheduler', topic: 'idle.retry.5s', partitions });
  await scheduler.start();
  await until(async () => (await committed('idle.retry-scheduler', 'idle.retry.1s')) === 1);
  await scheduler.stop();
  await kafka.admin.setOffsets({ ...WITNESS, partitions });
  expect(await committed(WITNESS.groupId, WITNESS.topic)).toBe(1);
}

beforeAll(async () => {
  await kafka.start(postern.home);
  Object.assign(postern.env, {
    ...{ POSTERN_KAFKA_BROKERS: kafka.address, POSTERN_KAFKA_PARTITIONS: '1' },
    ...{ POSTERN_KAFKA_SASL_MECHANISM: '', POSTERN_KAFKA_SASL_USERNAME: '', POSTERN_KAFKA_SASL_PASSWORD: '' },
  });
  service = await postern.add('standalone');
  await leaveIdleGroup();
  await service.start();
  tenant = await postern.tenant();
  ({ receiver } = await tenant.webhook());
}, 300_000);
afterAll(() => kafka.stop());
beforeEach(() => void receiver.requests.splice(0));

const failing = async () => ((await (await fetch(`${service.url}/readyz`)).json()).failing ?? []).join('\n');
const arrived = () => new Set(receiver.requests.map(({ json }) => json.data.n));
const publishOf = (bytes, count) => tenant.publishMany(count, (n) => ({ data: { n, text: 'x'.repeat(bytes) } }));
const deadLetters = async () => (await postern.operator.get('/v1/dead-letters')).data;

async function refusalOfStart() {
  const refused = await postern.add('retry-scheduler');
  return refused.start().then(
    () => refused.stop().then(() => 'It started'),
    () => refused.output,
  );
}

test('topics are created with the best settings that the policy allows', async () => {
  expect(await kafka.configOf('postern.deliveries')).toMatchObject({
    'retention.ms': '-1',
    'max.message.bytes': String(3 * MIB),
    'segment.ms': '14400000',
    'segment.bytes': String(256 * MIB),
  });
});

test('a start names each topic and setting that can lose or refuse records, and a running service takes no input', async () => {
  const restore = [
    await kafka.change('postern.deliveries', { 'max.message.bytes': 1048588, 'retention.ms': 604800000 }),
    await kafka.change('postern.delivery-events', { 'cleanup.policy': 'compact' }),
    await kafka.change('postern.retry.1s', { 'max.message.bytes': 8 * MIB }),
  ];
  const output = await refusalOfStart();
  const causes = await until(async () => (await failing()).includes('delivery-events') && failing());
  const { status } = await tenant.call('POST', '/v1/events', { event_type: 'order.paid', data: {} });
  for (const undo of restore) await undo();
  await until(() => service.isReady());
  expect(causes).toContain('Kafka can lose records of postern.deliveries (retention.ms is 604800000: set it to -1)');
  expect(status).toBe(503);
  for (const sentence of [
    'postern.deliveries can lose or refuse records. retention.ms is 604800000: set it to -1; max.message.bytes is 1048588: set it to 2097152 or more.',
    'postern.delivery-events can lose or refuse records. cleanup.policy is compact: set it to delete.',
    'postern.dead-letters can lose or refuse records. max.message.bytes is 4194304: set it to 8396800 or more.',
  ]) {
    expect(output).toContain(sentence);
  }
});

test('the largest event fits topics of the least size that a start accepts', async () => {
  const restore = [
    await kafka.change('postern.accepted', { 'max.message.bytes': 1114112 }),
    await kafka.change('postern.delivery-details', { 'max.message.bytes': 1114112 }),
  ];
  expect(await refusalOfStart()).toBe('It started');
  const data = { n: 0, recipient: '\u0001'.repeat(320), text: '' };
  data.text = 'x'.repeat(MIB - JSON.stringify(data).length);
  const id = await tenant.publish(data, { ordering_key: '語'.repeat(255), idempotency_key: '語'.repeat(255) });
  await tenant.deliveries(`event_id=${id}&status=delivered`);
  for (const undo of restore) await undo();
});

test('batches are split when topics shrink under a running service', async () => {
  const restore = [
    await kafka.change('postern.deliveries', { 'max.message.bytes': 1048588 }),
    await kafka.change('postern.accepted', { 'max.message.bytes': 1048588 }),
    await kafka.change('postern.delivery-events', { 'max.message.bytes': 20_000 }),
  ];
  await publishOf(2000, 1000);
  await until(() => arrived().size === 1000);
  await until(async () => (await postern.operator.get('/v1/system')).consumers.every(({ lag }) => lag === 0));
  expect(await failing()).toBe('');
  for (const undo of restore) await undo();
});

test.each([
  ['raise its max.message.bytes', 'deliveries', (topic) => kafka.change(topic, { 'max.message.bytes': 1000 })],
  ['the right to write', 'deliveries', (topic) => kafka.denyWrites(topic)],
  ['INVALID_RECORD', 'deliveries', (topic) => kafka.change(topic, { 'cleanup.policy': 'compact' })],
])('a write that cannot pass makes the service unready (%s), and is made after the fix', async (cause, name, harm) => {
  const fix = await harm(`postern.${name}`);
  // Ingest would refuse these as soon as it has noticed a compacted topic.
  for (const n of [0, 1, 2]) {
    const event = { tenant_id: tenant.id, event_type: 'order.paid', data: { n, text: 'x'.repeat(2000) } };
    await produce('postern.publish', JSON.stringify(event));
  }
  await until(async () => new RegExp(`Kafka refuses a write to postern.${name} .*${cause}`).test(await failing()));
  await fix();
  await until(() => arrived().size === 3);
  await until(() => service.isReady());
  expect(await deadLetters()).toEqual([]);
});

test('topics of the sizes that 0.2.0 made start, and a record of 8 MiB becomes a whole dead letter', async () => {
  await service.stop();
  await kafka.change('postern.dead-letters', { 'max.message.bytes': 16 * MIB });
  await kafka.change('postern.deliveries', { 'max.message.bytes': 8 * MIB });
  const size = 8 * MIB - 100;
  await produce('postern.deliveries', Buffer.alloc(size, 'x'));
  await service.start();
  const [letter] = await until(async () => (await deadLetters()).length > 0 && deadLetters());
  expect(letter).toMatchObject({ topic: 'postern.deliveries', size_bytes: size });
  await postern.operator.post('/v1/dead-letters/redrive', { ids: [letter.id] });
  await until(async () => (await deadLetters()).some(({ id, size_bytes }) => id !== letter.id && size_bytes === size));
});

test('an event for a topic that was deleted is not acknowledged, and readiness names the topic', async () => {
  await kafka.admin.deleteTopics({ topics: ['postern.accepted'] });
  await until(async () => !(await kafka.admin.listTopics()).includes('postern.accepted'));
  expect((await tenant.call('POST', '/v1/events', { event_type: 'order.paid', data: {} })).status).toBe(503);
  expect(await failing()).toContain('Kafka has no topic postern.accepted');
  await service.stop('SIGKILL');
});

test("a group's offsets outlast the broker's time for idle groups", async () => {
  await until(async () => (await committed(WITNESS.groupId, WITNESS.topic)) === -1, 90_000);
  for (const topic of ['idle.retry.1s', 'idle.retry.5s'])
    expect(await committed('idle.retry-scheduler', topic)).toBe(1);
}, 120_000);
