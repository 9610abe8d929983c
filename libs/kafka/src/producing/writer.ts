import { LastingFault, Unavailable } from '@postern/domain';
import { LARGE_BODY_BYTES, partitionOf, type Topic } from '@postern/messages';
import { Batcher, type BatcherOptions, reportFault, withTimeout } from '@postern/runtime';
import type { TopicMessages } from 'kafkajs';
import type { Cluster } from '../cluster';
import { BatchSender } from './batch-sender';
import { sendConfirmed } from './confirmed';
import { PartitionBatch } from './partition-batch';

const MAX_BATCH_BYTES = 2 * 1024 * 1024;
/** About what an item's fields take beside its body. */
const FIELD_BYTES = 400;
/** A writer with a deadline refuses more than this, so that memory stays flat while Kafka is down. */
const MAX_WAITING_BYTES = 128 * 1024 * 1024;
const STALLED_MS = 500;

export interface WriterOptions {
  lingerMs: BatcherOptions<unknown>['lingerMs'];
  /** Without one, a write waits for Kafka for as long as it takes. */
  deadlineMs?: number;
}

export interface Entry {
  topic: Topic<unknown>;
  item: unknown;
  /** Where none is given, the item's key decides. */
  partition?: number;
}

/** Appends to Kafka in batches, with one request in flight. Each tenant's items keep their order. */
export class Writer {
  private readonly batcher: Batcher<Entry>;
  private readonly sender: BatchSender;
  private writingSince = Infinity;
  private heldUntil?: Promise<unknown>;
  private lastLarge?: { topic: Topic<unknown>; body: unknown; partition: number };
  /** The partition that takes the next batch's items without a key. Each partition touched costs an fsync. */
  private nextPartition = Math.floor(Math.random() * 1000);

  constructor(
    private readonly cluster: Cluster,
    private readonly options: WriterOptions,
  ) {
    this.sender = new BatchSender(cluster);
    this.batcher = new Batcher({
      lingerMs: options.lingerMs,
      maxBytes: MAX_BATCH_BYTES,
      ownerOf: ({ topic, item }) => topic.tenantOf?.(item),
      write: (entries, since) => {
        this.writingSince = performance.now();
        return this.write(entries, since).finally(() => (this.writingSince = Infinity));
      },
    });
  }

  /** Whether Kafka has kept the write under way waiting for longer than load explains. */
  get isStalled(): boolean {
    return performance.now() - this.writingSince > STALLED_MS;
  }

  /** Resolves once all that was appended so far has been written, or has failed. */
  get settled(): Promise<unknown> {
    return this.batcher.settled;
  }

  /** No further write starts before the promise has resolved. It replaces any earlier one. */
  holdUntil(promise: Promise<unknown>): void {
    this.heldUntil = promise;
  }

  /** Resolves once the item is durable. */
  append(entry: Entry, bodyBytes = 0): Promise<void> {
    if (this.options.deadlineMs && this.batcher.waitingBytes > MAX_WAITING_BYTES) {
      throw new Unavailable('Kafka', 'too much is waiting to be written');
    }
    const isShared = bodyBytes >= LARGE_BODY_BYTES && this.sharesBodyWithLast(entry);
    return this.batcher.add(entry, (isShared ? 0 : bodyBytes) + FIELD_BYTES);
  }

  flush(): void {
    this.batcher.flush();
  }

  async close(): Promise<void> {
    await this.batcher.drain();
    await this.sender.close();
  }

  /** A record holds a body once, however many of its items have it. */
  private sharesBodyWithLast({ topic, item, partition: given }: Entry): boolean {
    const key = given === undefined && topic.keyOf?.(item);
    if (!key) return false;
    const [last, { body }] = [this.lastLarge, item as { body?: Buffer }];
    const partition = partitionOf(key, this.cluster.partitions);
    this.lastLarge = { topic, body, partition };
    return last?.topic === topic && last.body === body && last.partition === partition;
  }

  private async write(entries: Entry[], since: number): Promise<void> {
    this.lastLarge = undefined;
    const topicMessages = this.encode(entries);
    await this.heldUntil;
    await this.sendInTime(topicMessages, since);
    for (const { messages } of topicMessages) for (const batch of messages as PartitionBatch[]) batch.release();
  }

  private async sendInTime(topicMessages: TopicMessages[], since: number): Promise<void> {
    const send = (part: TopicMessages[]) =>
      this.sender.send(part.flatMap(({ messages }) => messages as PartitionBatch[]));
    if (!this.options.deadlineMs) return sendConfirmed(send, topicMessages);

    const left = since + this.options.deadlineMs - performance.now();
    if (left <= 0) throw new Unavailable('Kafka', 'no answer in time');
    const late = new AbortController();
    // Waiting out the deadline would not cure a lasting fault, and would use up the time of the batches behind.
    const sendOrGiveUp = (part: TopicMessages[]) =>
      send(part).catch((error: unknown) => {
        if (error instanceof LastingFault) {
          reportFault(error);
          late.abort();
        }
        throw error;
      });
    try {
      await withTimeout(left, 'Kafka', sendConfirmed(sendOrGiveUp, topicMessages, late.signal));
    } catch (error) {
      late.abort();
      throw error;
    }
  }

  private encode(entries: Entry[]): TopicMessages[] {
    const { partitions } = this.cluster;
    const current = this.nextPartition++ % partitions;
    const byTopic = new Map<Topic<unknown>, unknown[][]>();
    for (const { topic, item, partition } of entries) {
      const key = partition === undefined && topic.keyOf?.(item);
      const byPartition = byTopic.get(topic) ?? [];
      (byPartition[key ? partitionOf(key, partitions) : (partition ?? current)] ??= []).push(item);
      byTopic.set(topic, byPartition);
    }
    return [...byTopic].map(([topic, byPartition]) => ({
      topic: this.cluster.names.topic(topic),
      messages: byPartition.flatMap((items, partition) => new PartitionBatch(topic, partition, items)),
    }));
  }
}
