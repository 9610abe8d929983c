import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { DAY, HOUR, SECOND, Unavailable } from '@postern/domain';
import { every, Health, patiently, Settings, SetupError, within } from '@postern/runtime';
import { type Admin, type ITopicConfig, Kafka, logLevel } from 'kafkajs';
import { stopIdleTimer } from './idle-timer';
import { DEAD_LETTERS, type Topic, TOPICS } from './topics';

stopIdleTimer();

/** A writer's batch, with one item of the largest size on top, fits with room to spare. */
const MAX_RECORD_BYTES = 8 * 1024 * 1024;

/** The connection to Kafka, and the topics on it. */
@Injectable()
export class Cluster implements OnModuleInit, OnApplicationShutdown {
  readonly client: Kafka;
  readonly admin: Admin;
  readonly partitions: number;
  private readonly stopping = new AbortController();
  private reachable = true;

  constructor(
    private readonly settings: Settings,
    health: Health,
  ) {
    this.partitions = settings.values.kafka_partitions;
    this.client = new Kafka({
      clientId: 'postern',
      brokers: settings.values.kafka_brokers,
      logLevel: logLevel.NOTHING,
      connectionTimeout: 3 * SECOND,
      requestTimeout: 15 * SECOND,
      // kafkajs nests its retries, so these stay few. Long waits are done by `patiently`.
      retry: { retries: 2, initialRetryTime: 50, maxRetryTime: SECOND },
    });
    this.admin = this.client.admin();
    health.watch('kafka', () => this.reachable);
  }

  async onModuleInit(): Promise<void> {
    await patiently(() => this.createTopics().catch(asUnavailable));
    void every(2 * SECOND, this.stopping.signal, async () => {
      const answer = within(5 * SECOND, 'Kafka', this.admin.describeCluster());
      this.reachable = await answer.then(Boolean, () => false);
    });
  }

  async onApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await this.admin.disconnect();
  }

  private async createTopics(): Promise<void> {
    await this.admin.connect();
    const existing = await this.admin.listTopics();
    const missing = TOPICS.filter(({ name }) => !existing.includes(name));
    if (missing.length > 0) {
      const { brokers } = await this.admin.describeCluster();
      await this.admin.createTopics({
        topics: missing.map((topic) => this.describe(topic, brokers.length)),
        waitForLeaders: false,
      });
    }
    const { topics } = await this.admin.fetchTopicMetadata({ topics: TOPICS.map(({ name }) => name) });
    const other = topics.find(({ partitions }) => partitions.length !== this.partitions);
    if (other) {
      throw new SetupError(
        `${other.name} has ${other.partitions.length} partitions, but POSTERN_KAFKA_PARTITIONS is ${this.partitions}. They must agree.`,
      );
    }
  }

  private describe(topic: Topic<unknown>, brokers: number): ITopicConfig {
    const replicas = Math.min(brokers, 3);
    const config = {
      'retention.ms': topic.holds === 'work' ? -1 : this.settings.values.retention_days * DAY,
      'retention.bytes': -1,
      'cleanup.policy': 'delete',
      // Only whole segments are freed, so they are kept small.
      'segment.bytes': 256 * 1024 * 1024,
      'segment.ms': topic.holds === 'work' ? HOUR : DAY,
      'max.message.bytes': topic === DEAD_LETTERS ? 2 * MAX_RECORD_BYTES : MAX_RECORD_BYTES,
      // The broker unpacks whatever a platform's producer compressed, so that every client can read it.
      'compression.type': 'uncompressed',
      'min.insync.replicas': replicas === 3 ? 2 : 1,
      // With too few replicas to stand in for it, only fsync makes an acknowledgement hold.
      ...(replicas < 3 && { 'flush.messages': 1 }),
    };
    return {
      topic: topic.name,
      numPartitions: this.partitions,
      replicationFactor: replicas,
      configEntries: Object.entries(config).map(([name, value]) => ({ name, value: String(value) })),
    };
  }
}

export function asUnavailable(error: unknown): never {
  throw error instanceof SetupError || error instanceof Unavailable ? error : new Unavailable('Kafka', error);
}
