import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { createTransport } from 'nodemailer';
import { Postern as RunningPostern, type PosternOptions, startPostern } from '../../tools/harness/postern';
import { Tenant } from './client';
import { type Handler, Receiver } from './receiver';
import { until } from './until';

export { SERVICES } from '../../tools/harness/service-process';

/** A Postern with what only tests need: tenants, receivers, mail and a view into Kafka. */
export class Postern extends RunningPostern {
  async tenant() {
    const { id } = await this.operator.post('/v1/tenants', { name: 'Test' });
    const operator = this.operator.actingOn(id);
    const { key } = await operator.post('/v1/api-keys', { name: 'Test' });
    const { name } = await operator.post('/v1/domains', { name: `${id}.test` });
    return new Tenant(this, id, key, name, operator);
  }

  receiver(handle?: Handler) {
    const receiver = new Receiver(handle);
    this.cleanups.push(() => receiver.close());
    return receiver.listen();
  }

  /** Sends over SMTP. Gives the email's id and the recipients that were refused. */
  async sendMail(to: string | string[], raw: string | Buffer, from = 'ada@sender.test') {
    const port = Number(this.env.POSTERN_SMTP_PORT);
    const transport = createTransport({ host: '127.0.0.1', port, name: 'mx.sender.test', ignoreTLS: true });
    const { response, rejected } = await transport.sendMail({ envelope: { from, to }, raw });
    return { id: /\b[a-z0-9]{14}\b/.exec(response)?.[0], rejected };
  }

  get kafka() {
    const { POSTERN_KAFKA_SASL_USERNAME: username, POSTERN_KAFKA_SASL_PASSWORD: password } = this.env;
    const sasl = { mechanism: 'scram-sha-256' as const, username, password };
    return new Kafka({ brokers: [this.env.POSTERN_KAFKA_BROKERS], sasl, logLevel: logLevel.NOTHING });
  }

  /** The arguments with which kcat finds this Kafka and logs in. */
  get kcatLogin() {
    return ['-b', this.env.POSTERN_KAFKA_BROKERS, '-F', this.env.KCAT_CONFIG];
  }

  async produce(topic: string, messages: { value: string | Buffer | null; key?: string }[], options: object = {}) {
    const producer = this.kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    await producer.send({ topic, messages, ...options }).finally(() => producer.disconnect());
  }

  /** Reads a topic from its start, as an outside consumer would. The list grows as records come. */
  async tail(topic: string) {
    const records: { key?: string; value: string; headers: Record<string, string> }[] = [];
    const consumer = this.kafka.consumer({ groupId: `test-${this.cleanups.length}`, maxWaitTimeInMs: 200 });
    this.cleanups.push(() => consumer.disconnect());
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      eachMessage: async ({ message: { key, value, headers = {} } }) => {
        const texts = Object.entries(headers).map(([name, text]) => [name, String(text)]);
        records.push({ key: key?.toString(), value: String(value), headers: Object.fromEntries(texts) });
      },
    });
    return records;
  }

  /** Waits until the group has committed all that the topic holds, which shows that nothing more will come of it. */
  async caughtUp(groupId: string, topic: string) {
    const admin = this.kafka.admin();
    await admin.connect();
    const ends = await admin.fetchTopicOffsets(topic);
    await until(async () => {
      const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topic] });
      return partitions.every(
        ({ partition, offset }) =>
          Math.max(Number(offset), 0) >= Number(ends.find((end) => end.partition === partition)?.high),
      );
    }).finally(() => admin.disconnect());
  }

  /** Waits until all that was accepted so far has been routed, and sent or put in the backlog. */
  async settled() {
    for (const topic of ['postern.accepted', 'postern.accepted-mail']) await this.caughtUp('postern.router', topic);
    await this.caughtUp('postern.dispatcher', 'postern.deliveries');
  }
}

/** Runs a Postern for as long as the test file does. */
export function usePostern(options?: PosternOptions) {
  const postern = new Postern();
  beforeAll(() => startPostern(options, postern), 300_000);
  afterAll(() => postern.stop());
  return postern;
}
