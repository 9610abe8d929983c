import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { HomeConfig } from '../home/home-config';
import { flushContents, makePrivateFolder, commitDraft } from '../home/files';
import { acceptsConnections, LOOPBACK } from '../ports';
import { JVM_FLAGS, writeProperties, type Java } from './java';
import { brokerLoginOf, kcatFileOf, kcatLoginOf, prepareLogin } from './kafka-login';
import type { Server } from './server';

const MIB = 1024 * 1024;

function configOf({ ports: { kafka, kafkaController }, kafkaPassword }: HomeConfig, data: string) {
  return {
    'process.roles': 'broker,controller',
    'node.id': 1,
    listeners: `CLIENT://${LOOPBACK}:${kafka},CONTROLLER://${LOOPBACK}:${kafkaController}`,
    'advertised.listeners': `CLIENT://${LOOPBACK}:${kafka}`,
    ...brokerLoginOf(kafkaPassword),
    'controller.quorum.voters': `1@${LOOPBACK}:${kafkaController}`,
    'log.dirs': data,
    // There are no replicas, so every write needs fsync. This applies to the offsets topic too.
    'log.flush.interval.messages': 1,
    // After a crash, the broker cannot register again until its old session has run out.
    'broker.session.timeout.ms': 3000,
    'broker.heartbeat.interval.ms': 500,
    'auto.create.topics.enable': false,
    'message.max.bytes': 16 * MIB,
    'group.initial.rebalance.delay.ms': 0,
    'offsets.topic.num.partitions': 1,
    'offsets.topic.replication.factor': 1,
    // Ten years: a home that is stopped for a week must not forget how far its groups had read.
    'offsets.retention.minutes': 10 * 365 * 24 * 60,
    'transaction.state.log.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'share.coordinator.state.topic.replication.factor': 1,
    'share.coordinator.state.topic.min.isr': 1,
    // A start after a crash reads each partition's last segment, and every start reads the offsets'.
    'log.segment.bytes': 64 * MIB,
    // An index that has changed is synced with its segment, which triples the cost of a small write.
    'log.index.interval.bytes': 128 * 1024,
    'offsets.topic.segment.bytes': 16 * MIB,
    'log.cleaner.dedupe.buffer.size': 8 * MIB,
    'num.network.threads': 2,
    // Let the kernel size the buffers: the default 100 KB splits each large batch into many reads.
    'socket.send.buffer.bytes': -1,
    'socket.receive.buffer.bytes': -1,
  };
}

const LOGGING = ['defaultLogLevel=info', 'showDateTime=true', "dateTimeFormat=yyyy-MM-dd'T'HH:mm:ss.SSSXXX"].map(
  (setting) => `-Dorg.slf4j.simpleLogger.${setting}`,
);

export function kafkaServer(home: string, homeConfig: HomeConfig, java: Java): Server {
  const { ports, kafkaPassword } = homeConfig;
  const folder = join(home, 'kafka');
  const jvm = [java.program, ...JVM_FLAGS, ...LOGGING, '-cp', join(java.jars, 'kafka', '*')];
  return {
    id: 'kafka',
    name: 'Kafka',
    port: ports.kafka,
    command: { folder, argv: [...jvm, '-Xms256m', '-Xmx1g', 'kafka.Kafka', 'server.properties'] },
    isReady: async (hasLogged) =>
      (await acceptsConnections(ports.kafka)) &&
      hasLogged(/Kafka Server started/) &&
      prepareLogin(ports.kafka, kafkaPassword),

    async prepare(run) {
      const [config, data, draft] = [join(folder, 'server.properties'), join(folder, 'data'), join(folder, 'draft')];
      makePrivateFolder(folder);
      if (!existsSync(data)) {
        rmSync(draft, { recursive: true, force: true });
        mkdirSync(draft, { recursive: true, mode: 0o700 });
        writeProperties(config, configOf(homeConfig, 'draft'));
        const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
        await run({
          folder,
          argv: [...jvm, 'kafka.tools.StorageTool', 'format', clusterId, '-c', 'server.properties'],
        });
        flushContents(draft);
        commitDraft(draft, data);
      }
      writeProperties(config, configOf(homeConfig, 'data'));
      writeProperties(kcatFileOf(home), kcatLoginOf(kafkaPassword));
    },
  };
}
