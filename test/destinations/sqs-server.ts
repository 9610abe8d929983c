import type { Daemon } from '../../tools/harness/brokers/daemon';
import { callSqs, sqsDaemon } from '../../tools/harness/brokers/sqs';
import { Link } from '../../tools/harness/link';
import { freePort, lowerCased, PASSWORD, type Server } from './server';

/** moto, which keeps its queues in memory. So that a kill loses only what Postern loses, they are read out just before it. */
export class SqsServer implements Server {
  private port = 0;
  private link?: Link;
  private daemon?: Daemon;
  private readonly queues = new Map<string, object[]>();

  async start() {
    this.port = await freePort();
    this.link = await Link.to(this.port);
    this.daemon = sqsDaemon(this.port);
    await this.daemon.start();
    // The first call loads the service, which takes seconds.
    await this.call('ListQueues', {});
  }

  inbox(name: string) {
    const key = { access_key_id: 'TESTKEY', secret_access_key: PASSWORD };
    return {
      target: { destination: { type: 'sqs', queue_url: this.urlOf(name), region: 'us-east-1', ...key } },
      refusal: /^broker: SQS refused \(.*(QueueDoesNotExist|NonExistentQueue)/,
      open: () => this.create(name).then(() => this.queues.set(name, [])),
      messages: () => this.read(name),
    };
  }

  async kill() {
    this.link.cut();
    for (const name of this.queues.keys()) await this.read(name);
    await this.daemon.kill();
  }

  async restart() {
    await this.daemon.start();
    for (const name of this.queues.keys()) await this.create(name);
    this.link.restore();
  }

  stop = () => Promise.all([this.daemon?.kill(), this.link?.close()]);

  private urlOf(name: string) {
    return `http://127.0.0.1:${this.link.port}/123456789012/${name}`;
  }

  private create(QueueName: string) {
    const fifo = QueueName.endsWith('.fifo') && { FifoQueue: 'true' };
    return this.call('CreateQueue', { QueueName, Attributes: { VisibilityTimeout: '3600', ...fifo } });
  }

  private async read(name: string) {
    const read = this.queues.get(name);
    const request = { MaxNumberOfMessages: 10, MessageAttributeNames: ['All'], AttributeNames: ['All'] };
    for (;;) {
      const { Messages = [] } = await this.call('ReceiveMessage', { QueueUrl: this.urlOf(name), ...request });
      if (Messages.length === 0) return read;
      for (const { Body, MessageAttributes, Attributes } of Messages) {
        const own = Object.entries(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]);
        const rest = Object.entries(JSON.parse(MessageAttributes['X-MLND-Headers']?.StringValue ?? '{}'));
        read.push({ headers: lowerCased([...own, ...rest]), body: Body, Attributes });
      }
    }
  }

  private call(action: string, input: object) {
    return callSqs(this.port, action, input);
  }
}
