import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { MINUTE, SECOND, Unavailable } from '@postern/domain';
import type { Topic } from '@postern/messages';
import { repeatEvery, Health, retryWhileUnavailable, Settings, SetupError, withTimeout } from '@postern/runtime';
import { type Admin, Kafka, logLevel } from 'kafkajs';
import { patchKafkajs } from './kafkajs';
import { Names } from './names';
import { SizeLimits } from './producing/size-limits';
import { explainRefusal, securityOf } from './setup/security';
import { setUpTopics } from './setup/topic-setup';
import { TopicWatch } from './setup/topic-watch';

patchKafkajs();

/** The connection to Kafka, and the topics on it. */
@Injectable()
export class Cluster implements OnModuleInit, OnApplicationShutdown {
  readonly client: Kafka;
  readonly admin: Admin;
  readonly partitions: number;
  readonly names: Names;
  readonly limits: SizeLimits;
  readonly topics: TopicWatch;
  private readonly stopping = new AbortController();
  private readonly closing = new AbortController();
  reachable = true;

  constructor(
    private readonly settings: Settings,
    health: Health,
  ) {
    this.partitions = settings.values.kafka_partitions;
    this.names = new Names(settings.values.kafka_prefix);
    this.client = new Kafka({
      clientId: 'postern',
      brokers: settings.values.kafka_brokers,
      ...securityOf(settings, this.closing.signal),
      logLevel: logLevel.NOTHING,
      connectionTimeout: 3 * SECOND,
      requestTimeout: 15 * SECOND,
      // kafkajs nests its retries, so these stay few. Long waits are done by `retryWhileUnavailable`.
      retry: { retries: 2, initialRetryTime: 50, maxRetryTime: SECOND },
    });
    this.admin = this.client.admin();
    this.limits = new SizeLimits(this.admin, this.names);
    this.topics = new TopicWatch(this.admin, this.names);
    health.watch('kafka', () => this.reachable);
  }

  async onModuleInit(): Promise<void> {
    const setUp = async () => {
      await this.admin.connect();
      await setUpTopics(this.admin, this.settings, this.names);
      await this.limits.refresh();
    };
    await retryWhileUnavailable(() => setUp().catch(explainRefusal).catch(asUnavailable));
    void repeatEvery(MINUTE, this.stopping.signal, () => this.limits.refresh());
    void repeatEvery(10 * SECOND, this.stopping.signal, () => this.topics.check());
    void repeatEvery(2 * SECOND, this.stopping.signal, async () => {
      const answer = withTimeout(5 * SECOND, 'Kafka', this.admin.describeCluster());
      this.reachable = await answer.then(Boolean, () => false);
    });
  }

  /** Deletes a partition's records below the offset. */
  async trim(topic: Topic<unknown>, partition: number, offset: number): Promise<void> {
    const name = this.names.topic(topic);
    // kafkajs looks for the leader in what it has cached, and only this call makes sure that the topic is there.
    await this.admin.fetchTopicOffsets(name);
    await this.admin.deleteTopicRecords({ topic: name, partitions: [{ partition, offset: String(offset) }] });
  }

  async onApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    await this.admin.disconnect();
  }

  /** Ends every connection that the client still has, and refuses new ones. */
  close(): void {
    this.closing.abort();
  }
}

export function asUnavailable(error: unknown): never {
  throw error instanceof SetupError || error instanceof Unavailable ? error : new Unavailable('Kafka', error);
}
