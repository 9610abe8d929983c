import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { acceptsConnections } from '../../libs/stack/src/ports';
import type { Daemon } from '../../tools/harness/brokers/daemon';
import { createTopic, kafkaDaemon } from '../../tools/harness/brokers/kafka';
import type { Certificate } from '../production/authority';
import { program } from '../system/programs';
import { jsonLines } from '../system/run';
import { until } from '../system/until';
import { freePort, lowerCased, PASSWORD, type Server } from './server';

const run = promisify(execFile);
const SECURITY = 'org.apache.kafka.common.security';

/** A tenant's own broker. Postern reaches it by TLS with a login, and the test reads by a port that asks for neither. */
export class KafkaServer implements Server {
  open = '';
  private secure = '';
  private daemon?: Daemon;
  private kcat = '';

  constructor(
    private readonly folder: string,
    private readonly certificate: Certificate,
  ) {}

  async start() {
    // Installing it blocks this process, and so the endpoints of any test that is under way.
    this.kcat = program('kcat');
    const [port, keystore] = [await freePort(), join(this.folder, 'kafka.pem')];
    writeFileSync(keystore, readFileSync(this.certificate.key, 'utf8') + readFileSync(this.certificate.cert, 'utf8'));
    const scram = `${SECURITY}.scram.ScramLoginModule required;`;
    const properties = {
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': keystore,
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.login.plain.sasl.jaas.config': `${SECURITY}.plain.PlainLoginModule required user_shop="${PASSWORD}";`,
      'listener.name.login.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.login.scram-sha-512.sasl.jaas.config': scram,
    };
    const users = ['256', '512'].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=shop,password=${PASSWORD}]`);
    this.daemon = await kafkaDaemon(this.folder, freePort, { port, properties, users });
    [this.open, this.secure] = [`127.0.0.1:${this.daemon.port}`, `localhost:${port}`];
    await this.daemon.start();
    await until(() => acceptsConnections(port));
  }

  inbox(topic: string, configEntries = []) {
    const login = { sasl_mechanism: 'scram-sha-512', username: 'shop', password: PASSWORD };
    return {
      target: {
        destination: { type: 'kafka', brokers: [this.secure], topic, ...login },
        tls: { ca: readFileSync(this.certificate.ca, 'utf8') },
      },
      refusal: /^broker: The topic does not exist/,
      open: () => createTopic(this.daemon.port, topic, configEntries),
      messages: async () => {
        const options = ['-C', '-e', '-J', '-X', 'fetch.wait.max.ms=10', '-X', 'check.crcs=true'];
        const { stdout } = await run(this.kcat, ['-b', this.open, '-t', topic, ...options], {
          maxBuffer: 2 ** 26,
        });
        return jsonLines(stdout).map(({ headers, payload, key, partition }) => {
          const pairs = headers.flatMap((name, index) => (index % 2 ? [] : [[name, headers[index + 1]]]));
          return { headers: lowerCased(pairs), body: payload, key, partition };
        });
      },
    };
  }

  kill = async () => this.daemon?.kill();
  restart = () => this.daemon.start();
  stop = this.kill;
}
