import { Kafka, logLevel } from 'kafkajs';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { JVM_FLAGS, writeProperties } from '../../../libs/stack/src/servers/java';
import { findJava } from '../../../libs/stack/src/tools/find';
import { jarsOf } from '../../../libs/stack/src/tools/jars';
import { until } from '../until';
import { Daemon, type FreePort } from './daemon';

/** A second listener, named LOGIN, with TLS and SASL. */
interface Login {
  port: number;
  properties: Record<string, string>;
  /** More arguments for `kafka-storage format`. */
  users: string[];
}

/** A tenant's own broker. Its port asks for neither TLS nor a login. */
export async function kafkaDaemon(folder: string, freePort: FreePort, login?: Login): Promise<Daemon> {
  const [open, controller] = [await freePort(), await freePort()];
  const listenersAt = (host: string) => `OPEN://127.0.0.1:${open}${login ? `,LOGIN://${host}:${login.port}` : ''}`;
  const config = join(folder, 'kafka.properties');
  writeProperties(config, {
    'node.id': 1,
    'process.roles': 'broker,controller',
    'log.dirs': join(folder, 'kafka'),
    listeners: `${listenersAt('127.0.0.1')},CONTROLLER://127.0.0.1:${controller}`,
    'advertised.listeners': listenersAt('localhost'),
    'listener.security.protocol.map': 'OPEN:PLAINTEXT,LOGIN:SASL_SSL,CONTROLLER:PLAINTEXT',
    'inter.broker.listener.name': 'OPEN',
    'controller.listener.names': 'CONTROLLER',
    'controller.quorum.voters': `1@127.0.0.1:${controller}`,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'broker.session.timeout.ms': 3000,
    'broker.heartbeat.interval.ms': 500,
    'log.cleaner.dedupe.buffer.size': 2 ** 21,
    ...login?.properties,
  });
  const java = findJava(process.env) ?? 'java';
  const flags = [...JVM_FLAGS, '-Xmx256m', '-cp', join(jarsOf(process.env), 'kafka', '*')];
  const format = ['kafka.tools.StorageTool', 'format', `--cluster-id=${'A'.repeat(20)}zw`, '-c', config];
  await promisify(execFile)(java, [...flags, ...format, ...(login?.users ?? [])]);
  return new Daemon([java, ...flags, 'kafka.Kafka', config], open);
}

export const kafkaAt = (port: number): Kafka =>
  new Kafka({ brokers: [`127.0.0.1:${port}`], logLevel: logLevel.NOTHING });

export async function createTopic(port: number, topic: string, configEntries: { name: string; value: string }[] = []) {
  const admin = kafkaAt(port).admin();
  await admin.connect();
  await admin.createTopics({ topics: [{ topic, numPartitions: 3, configEntries }], waitForLeaders: false });
  await until(() => admin.fetchTopicOffsets(topic)).finally(() => admin.disconnect());
}
