import { type Channel, connect } from 'amqplib';
import { readFileSync } from 'node:fs';
import { acceptsConnections } from '../../libs/stack/src/ports';
import type { Daemon } from '../../tools/harness/brokers/daemon';
import { rabbitmqDaemons } from '../../tools/harness/brokers/rabbitmq';
import type { Certificate } from '../production/authority';
import { until } from '../system/until';
import { freePort, lowerCased, PASSWORD, type Server } from './server';

const LOGIN = `shop:${encodeURIComponent(PASSWORD)}`;

/** Postern reaches it by TLS, and the test reads with amqplib. */
export class RabbitmqServer implements Server {
  private ports = { open: 0, secure: 0 };
  private names?: Daemon;
  private daemon?: Daemon;

  constructor(
    private readonly folder: string,
    private readonly certificate: Certificate,
  ) {}

  async start() {
    const secure = await freePort();
    const { names, broker } = await rabbitmqDaemons(this.folder, freePort, {
      'listeners.ssl.1': `127.0.0.1:${secure}`,
      'ssl_options.certfile': this.certificate.cert,
      'ssl_options.keyfile': this.certificate.key,
      default_user: 'shop',
      default_pass: PASSWORD,
    });
    [this.names, this.daemon, this.ports] = [names, broker, { open: broker.port, secure }];
    await names.start();
    await broker.start();
    await until(() => acceptsConnections(secure));
  }

  inbox(name: string, queueArguments = {}) {
    const read = [];
    const url = `amqps://${LOGIN}@localhost:${this.ports.secure}`;
    return {
      target: {
        destination: { type: 'rabbitmq', url, exchange: name },
        tls: { ca: readFileSync(this.certificate.ca, 'utf8') },
      },
      refusal: /^broker: RabbitMQ refused: NOT_FOUND - no exchange/,
      open: () =>
        this.withChannel(async (channel) => {
          await channel.assertQueue(name, { durable: true, arguments: queueArguments });
          await channel.assertExchange(name, 'topic', { durable: true });
          await channel.bindQueue(name, name, 'order.*');
        }),
      messages: () =>
        this.withChannel(async (channel) => {
          for (let message; (message = await channel.get(name, { noAck: true }));) {
            const { content, properties } = message;
            read.push({ headers: lowerCased(Object.entries(properties.headers)), body: String(content), properties });
          }
          return read;
        }),
    };
  }

  kill = async () => this.daemon?.kill();
  restart = () => this.daemon.start();
  stop = () => this.kill().then(() => this.names?.kill());

  private async withChannel<T>(work: (channel: Channel) => Promise<T>) {
    const connection = await connect(`amqp://${LOGIN}@127.0.0.1:${this.ports.open}`, { noDelay: true });
    connection.on('error', () => undefined);
    return work(await connection.createChannel()).finally(() => connection.close());
  }
}
