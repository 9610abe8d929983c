import { MINUTE } from '@postern/domain';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { acceptsConnections } from '../../../libs/stack/src/ports';
import { JVM_FLAGS, writeProperties } from '../../../libs/stack/src/servers/java';
import { brokerLoginOf, posternLoginOf } from '../../../libs/stack/src/servers/kafka-login';
import { findJava } from '../../../libs/stack/src/tools/find';
import { jarsOf } from '../../../libs/stack/src/tools/jars';
import { type Command, ServiceProcess } from '../../harness/service-process';
import { until } from '../../harness/until';

interface Node {
  port: number;
  controller: number;
  process?: ServiceProcess;
}

/** Three Kafka nodes, each a broker and a controller, so that any one can be lost. */
export class Brokers {
  private readonly nodes: Node[] = [];
  private readonly password = randomBytes(24).toString('hex');
  private readonly java = findJava(process.env) ?? 'java';
  private readonly jvm = [...JVM_FLAGS, '-Xmx384m', '-cp', join(jarsOf(process.env), 'kafka', '*')];

  constructor(private readonly home: string) {}

  get settings(): Record<string, string> {
    const addresses = this.nodes.map(({ port }) => `127.0.0.1:${port}`).join();
    // Nothing here makes a SCRAM user.
    return {
      POSTERN_KAFKA_BROKERS: addresses,
      ...posternLoginOf(this.password),
      POSTERN_KAFKA_SASL_MECHANISM: 'plain',
    };
  }

  async start(port: () => Promise<number>): Promise<void> {
    while (this.nodes.length < 3) this.nodes.push({ port: await port(), controller: await port() });
    const cluster = `--cluster-id=${randomBytes(16).toString('base64url')}`;
    await Promise.all(
      this.nodes.map(async (node, id) => {
        writeProperties(this.fileOf(id), this.configOf(node, id));
        const format = ['kafka.tools.StorageTool', 'format', cluster, '-c', this.fileOf(id)];
        await promisify(execFile)(this.java, [...this.jvm, ...format]);
        await this.launch(id);
      }),
    );
  }

  async launch(id: number): Promise<void> {
    const node = this.nodes[id] as Node;
    const onOutput = (text: string) => appendFileSync(join(this.home, `broker-${id}.log`), text);
    const command: Command = [this.java, ...this.jvm, 'kafka.Kafka', this.fileOf(id)];
    (node.process = new ServiceProcess('kafka', {}, `broker-${id}`, { command, onOutput })).spawn();
    await until(() => acceptsConnections(node.port), 3 * MINUTE);
  }

  async kill(id: number): Promise<void> {
    await this.nodes[id]?.process?.stop('SIGKILL');
  }

  stop(): Promise<unknown> {
    return Promise.all(this.nodes.map((_, id) => this.kill(id)));
  }

  private fileOf(id: number): string {
    return join(this.home, `broker-${id}.properties`);
  }

  private configOf({ port, controller }: Node, id: number) {
    return {
      'node.id': id,
      'process.roles': 'broker,controller',
      'log.dirs': join(this.home, `broker-${id}`),
      listeners: `CLIENT://127.0.0.1:${port},CONTROLLER://127.0.0.1:${controller}`,
      'advertised.listeners': `CLIENT://127.0.0.1:${port}`,
      ...brokerLoginOf(this.password),
      'controller.quorum.voters': this.nodes.map((node, index) => `${index}@127.0.0.1:${node.controller}`).join(),
      'auto.create.topics.enable': false,
      'group.initial.rebalance.delay.ms': 0,
      // One partition gives every group the same coordinator.
      'offsets.topic.num.partitions': 1,
      'log.cleaner.dedupe.buffer.size': 2 ** 21,
    };
  }
}
