import { reservePort } from '@postern/stack';
import { Kafka, logLevel } from 'kafkajs';
import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { JVM_FLAGS, writeProperties } from '../../libs/stack/src/servers/java';
import { findJava } from '../../libs/stack/src/tools/find';
import { jarsOf } from '../../libs/stack/src/tools/jars';
import { until } from '../system/until';
import type { Certificate } from './authority';

export const PASSWORD = 'marked-kafka-password';
const LISTENERS = { INNER: 'PLAINTEXT', LOGIN: 'SASL_SSL', MUTUAL: 'SSL' };
const LOGIN_MODULE = 'org.apache.kafka.common.security';

/** Three brokers with access control. The user `postern` has the rights that docs/deploying.md lists, and `guest` none. */
export class SecureKafka {
  private readonly brokers: ChildProcess[] = [];
  private readonly addresses: Record<string, string>[] = [];
  private readonly releases: (() => void)[] = [];

  address(listener: keyof typeof LISTENERS) {
    return this.addresses[0][listener];
  }

  get admin() {
    return new Kafka({ brokers: [this.address('INNER')], logLevel: logLevel.NOTHING, retry: { retries: 1 } }).admin();
  }

  async start(folder: string, { ca, cert, key }: Certificate) {
    const keystore = join(folder, 'keystore.pem');
    writeFileSync(keystore, readFileSync(key, 'utf8') + readFileSync(cert, 'utf8'));
    for (let id = 0; id < 3; id++) {
      this.addresses.push({ INNER: await this.place(), LOGIN: await this.place(), MUTUAL: await this.place() });
    }
    const controller = await this.place();
    await Promise.all(this.addresses.map((_, id) => this.launch(folder, id, controller, keystore, ca)));

    const { admin } = this;
    await until(async () => {
      await admin.connect();
      return (await admin.describeCluster()).brokers.length === 3;
    }, 120_000);
    // Kafka's own numbers: topic is 2, group 3, a prefix 4, and to allow 3.
    const allow = (resourceType: number, operation: number) => ({
      ...{ resourceType, resourceName: 'postern.', resourcePatternType: 4 },
      ...{ principal: 'User:postern', host: '*', operation, permissionType: 3 },
    });
    const [read, write, create, remove, describeConfigs, alterConfigs] = [3, 4, 5, 6, 10, 11];
    const onTopics = [read, write, create, remove, describeConfigs, alterConfigs].map((right) => allow(2, right));
    await admin.createAcls({ acl: [...onTopics, allow(3, read)] }).finally(() => admin.disconnect());
  }

  async stop() {
    await Promise.all(this.brokers.map((broker) => broker.kill('SIGKILL') && once(broker, 'exit')));
    for (const release of this.releases) release();
  }

  private async launch(folder: string, id: number, controller: string, keystore: string, ca: string) {
    const pairs = (map: object, between: string) => Object.entries(map).map((pair) => pair.join(between));
    const own = pairs(this.addresses[id], '://');
    const scram = `${LOGIN_MODULE}.scram.ScramLoginModule required;`;
    const config = join(folder, `broker-${id}.properties`);
    writeProperties(config, {
      'node.id': id,
      'process.roles': id === 0 ? 'broker,controller' : 'broker',
      'log.dirs': join(folder, `broker-${id}`),
      listeners: [...own, ...(id === 0 ? [`CONTROLLER://${controller}`] : [])].join(),
      'advertised.listeners': own.join(),
      'listener.security.protocol.map': pairs({ ...LISTENERS, CONTROLLER: 'PLAINTEXT' }, ':').join(),
      'inter.broker.listener.name': 'INNER',
      'controller.listener.names': 'CONTROLLER',
      'controller.quorum.voters': `0@${controller}`,
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': keystore,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': ca,
      'listener.name.mutual.ssl.client.auth': 'required',
      'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.login.plain.sasl.jaas.config': `${LOGIN_MODULE}.plain.PlainLoginModule required user_postern="${PASSWORD}" user_guest="${PASSWORD}";`,
      'listener.name.login.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.login.scram-sha-512.sasl.jaas.config': scram,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:CN=localhost',
      'auto.create.topics.enable': false,
      'group.initial.rebalance.delay.ms': 0,
      'offsets.topic.num.partitions': 1,
      'log.cleaner.dedupe.buffer.size': 2 ** 21,
    });
    const java = findJava(process.env);
    const jvm = [...JVM_FLAGS, '-Xmx256m', '-cp', join(jarsOf(process.env), 'kafka', '*')];
    const users = ['256', '512'].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=postern,password=${PASSWORD}]`);
    const format = ['kafka.tools.StorageTool', 'format', `--cluster-id=${'A'.repeat(20)}zw`, '-c', config];
    await promisify(execFile)(java, [...jvm, ...format, ...(id === 0 ? users : [])]);
    this.brokers.push(spawn(java, [...jvm, 'kafka.Kafka', config], { stdio: 'ignore' }));
  }

  private async place() {
    const { port, release } = await reservePort();
    this.releases.push(release);
    return `127.0.0.1:${port}`;
  }
}
