import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { SECOND } from '@postern/domain';
import type { Outgoing, Producer, Topic } from '@postern/messages';
import { Cluster } from '../cluster';
import { EncodedRecord } from './partition-batch';
import { lengthOf } from './produce-request';
import { SplitWriter } from './split-writer';
import { Writer } from './writer';

/** No caller waits for a consumer's write, and it touches every partition. So under load it gathers for a while. */
const withLoad = (previousSize: number) => (previousSize >= 64 ? 20 : previousSize >= 16 ? 4 : 0);
/** No receiver waits for the log, and each write of it touches every partition. */
const LOG_LINGER_MS = 100;
/** Leaves room within the 10 seconds in which a sender is promised an answer. */
const ANSWER_DEADLINE_MS = 6 * SECOND;

/** All that Postern writes to Kafka. Each promise resolves once its write is durable. */
abstract class BatchingProducer implements Producer, OnApplicationShutdown {
  constructor(
    readonly partitions: number,
    private readonly work: Writer | SplitWriter,
    private readonly history: Writer,
  ) {}

  get isStalled(): boolean {
    return this.work.isStalled || this.history.isStalled;
  }

  send<T>(topic: Topic<T>, item: T): Promise<void> {
    return (topic.isDelayable ? this.history : this.work).append({ topic, item }, topic.bytesOf?.(item));
  }

  /** Writes a record that was read from Kafka, unchanged. */
  sendRecord(topic: Topic<unknown>, partition: number, record: Outgoing): Promise<void> {
    return this.work.append({ topic, partition, item: new EncodedRecord(record) }, lengthOf(record.value));
  }

  /** For a caller whose next step waits for the log. */
  flush(): void {
    this.history.flush();
  }

  async onApplicationShutdown(): Promise<void> {
    await Promise.all([...new Set([this.work, this.history])].map((writer) => writer.close()));
  }
}

/** For consumers, which wait for Kafka for as long as it takes. */
@Injectable()
export class RetryingProducer extends BatchingProducer {
  constructor(cluster: Cluster) {
    super(
      cluster.partitions,
      new SplitWriter(new Writer(cluster, { lingerMs: withLoad }), new Writer(cluster, { lingerMs: withLoad })),
      new Writer(cluster, { lingerMs: () => LOG_LINGER_MS }),
    );
  }
}

/** For callers who wait for an answer. It rejects with Unavailable in good time. */
@Injectable()
export class DeadlineProducer extends BatchingProducer {
  constructor(private readonly cluster: Cluster) {
    const writer = new Writer(cluster, { lingerMs: 'while items keep coming', deadlineMs: ANSWER_DEADLINE_MS });
    super(cluster.partitions, writer, writer);
  }

  /** No new work is acknowledged while a topic can lose it. The consumers go on, and so finish what is there. */
  override send<T>(topic: Topic<T>, item: T): Promise<void> {
    const { fault } = this.cluster.topics;
    return fault && topic.holds === 'work' ? Promise.reject(fault) : super.send(topic, item);
  }
}
