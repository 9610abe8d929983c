import { connect } from 'amqplib';
import { Partitioners } from 'kafkajs';
import { createTopic, kafkaAt, kafkaDaemon } from '../../harness/brokers/kafka';
import { rabbitmqDaemons } from '../../harness/brokers/rabbitmq';
import { callSqs, sqsDaemon } from '../../harness/brokers/sqs';
import type { Queue } from './queue';

const NAME = 'bench';

export const kafka: Queue = {
  name: 'Kafka',
  inputs: 100_000,
  async open({ folder, freePort, receive, onEnd }) {
    const daemon = await kafkaDaemon(folder, freePort);
    onEnd(() => daemon.kill());
    const { port } = await daemon.start();
    await createTopic(port, NAME);
    // It waits a moment for a full fetch, so that reading takes little of the cores.
    const consumer = kafkaAt(port).consumer({ groupId: NAME, minBytes: 2 ** 20, maxWaitTimeInMs: 20 });
    onEnd(() => consumer.disconnect());
    await consumer.subscribe({ topic: NAME, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      eachBatch: ({ batch }) => {
        for (const { value } of batch.messages) receive(String(value));
        return Promise.resolve();
      },
    });
    return {
      destination: { type: 'kafka', brokers: [`127.0.0.1:${port}`], topic: NAME, tls: false },
      async bareClient() {
        const producer = kafkaAt(port).producer({ createPartitioner: Partitioners.DefaultPartitioner });
        onEnd(() => producer.disconnect());
        await producer.connect();
        return (value) => producer.send({ topic: NAME, messages: [{ value }] });
      },
    };
  },
};

export const rabbitmq: Queue = {
  name: 'RabbitMQ',
  inputs: 100_000,
  async open({ folder, freePort, receive, onEnd }) {
    const { names, broker } = await rabbitmqDaemons(folder, freePort);
    for (const daemon of [names, broker]) {
      onEnd(() => daemon.kill());
      await daemon.start();
    }
    const url = `amqp://guest:guest@127.0.0.1:${broker.port}`;
    async function newChannel() {
      const connection = await connect(url, { noDelay: true });
      onEnd(() => connection.close());
      return connection.createConfirmChannel();
    }
    const reading = await newChannel();
    await reading.assertQueue(NAME, { durable: true });
    await reading.consume(NAME, (message) => receive(String(message?.content)), { noAck: true });
    return {
      destination: { type: 'rabbitmq', url, exchange: '', routing_key: NAME },
      async bareClient() {
        const channel = await newChannel();
        const options = { persistent: true, mandatory: true };
        return (body) =>
          new Promise<void>((resolve, reject) =>
            channel.sendToQueue(NAME, Buffer.from(body), options, (error?: Error) =>
              error ? reject(error) : resolve(),
            ),
          );
      },
    };
  },
};

export const sqs: Queue = {
  name: 'SQS',
  // moto is slow, and more so with each message that a queue holds.
  inputs: 1000,
  async open({ freePort, receive, onEnd }) {
    const daemon = sqsDaemon(await freePort());
    onEnd(() => daemon.kill());
    const { port } = await daemon.start();
    await callSqs(port, 'CreateQueue', { QueueName: NAME });
    const QueueUrl = `http://127.0.0.1:${port}/123456789012/${NAME}`;
    const ending = new AbortController();
    const reading = (async () => {
      const request = { QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds: 1 };
      while (!ending.signal.aborted) {
        type Answer = { Messages?: { Body: string; ReceiptHandle: string }[] };
        const { Messages = [] } = await callSqs<Answer>(port, 'ReceiveMessage', request);
        for (const { Body } of Messages) receive(Body);
        const Entries = Messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
        if (Entries.length > 0) await callSqs(port, 'DeleteMessageBatch', { QueueUrl, Entries });
      }
    })();
    onEnd(() => (ending.abort(), reading));
    const key = { access_key_id: 'TESTKEY', secret_access_key: 'secret' };
    return {
      destination: { type: 'sqs', queue_url: QueueUrl, region: 'us-east-1', ...key },
      bareClient: () => Promise.resolve((MessageBody) => callSqs(port, 'SendMessage', { QueueUrl, MessageBody })),
    };
  },
};
