import { messageOf, MINUTE, SECOND } from '@postern/domain';
import { logger, repeatEvery, Tasks, withTimeout } from '@postern/runtime';
import type { Batch, Consumer, EachBatchPayload } from 'kafkajs';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { assignerWith, type Joining } from '../kafkajs/consumer-group';
import { FetchPace } from './fetch-pace';
import { OffsetCommitter } from './offset-committer';
import { type ConsumerSettings, OwnedPartition } from './owned-partition';

/** A crash repeats what finished in this long, and `MAX_UNCOMMITTED` at most. Each commit costs the broker an fsync. */
const COMMIT_MS = 250;
/** How long a dead member's partitions stand still. */
const SESSION_MS = 10 * SECOND;
const REBALANCE_MS = 30 * SECOND;
/** The whole group stands still during a rebalance, so work under way is waited for only this long. */
const HANDOVER_MS = 4 * SECOND;
const TRIM_MS = MINUTE;
const MIB = 1024 * 1024;
/** A fetch goes to the workers in slices of about this size, with a turn of the event loop between them. */
const SLICE_BYTES = MIB / 4;
/** A tiny record costs as much as one of this size, above all if it becomes a dead letter. */
const MIN_RECORD_BYTES = 512;

/** A consumer's time in its group, from joining until it leaves or fails. It owns the partitions that it is given. */
export class GroupSession<T> {
  private readonly client: Consumer;
  /** By the topic's name on the broker, and number. */
  private readonly partitions = new Map<string, OwnedPartition<T>>();
  private readonly committer: OffsetCommitter<T>;
  private readonly stoppingWorkers = new Tasks((error) =>
    logger.error({ err: error }, 'A worker did not stop cleanly'),
  );
  private readonly left = new AbortController();
  private assigning = Promise.resolve();
  private leaving = false;
  /** Between asking to join and being given partitions, a member sends no heartbeat. */
  private joining = true;
  /** When the group's coordinator last answered. */
  private heardAt = performance.now();
  /** The bytes that were fed since other work last had a turn, over all partitions. */
  private fedBytes = 0;
  hasJoined = false;

  constructor(
    readonly consumer: ConsumerSettings<T>,
    readonly restart: (cause: unknown) => void,
    /** The last id under which this process was in the group. */
    public memberId?: string,
  ) {
    const { cluster } = consumer;
    const pace = new FetchPace(consumer.gather ? 4 * MIB : 1);
    this.client = cluster.client.consumer({
      groupId: cluster.names.group(consumer.group),
      partitionAssigners: [
        assignerWith({ beforeJoin: (joining) => this.beforeJoin(joining), fetch: (fetching) => pace.fetch(fetching) }),
      ],
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: REBALANCE_MS,
      // Heartbeats are sent between fetches, so this is a little less than the wait of an idle one.
      heartbeatInterval: 900,
      maxBytesPerPartition: 2 * MIB,
      allowAutoTopicCreation: false,
      retry: { retries: 3, restartOnFailure: () => Promise.resolve(false) },
    });
    this.committer = new OffsetCommitter(consumer, this.client, this.partitions);
    consumer.uncommitted.commitSoon = () => this.committer.commitSoon();
    const { events } = this.client;
    this.client.on(events.CRASH, ({ payload }) => restart(payload.error));
    this.client.on(events.HEARTBEAT, () => this.noteHeartbeat());
    this.client.on(events.GROUP_JOIN, ({ payload }) => {
      this.heardAt = performance.now();
      this.joining = false;
      this.memberId = payload.memberId;
      this.assigning = this.acquire(payload.memberAssignment).then(() => void (this.hasJoined = true), restart);
    });
  }

  get isAlive(): boolean {
    return this.hasJoined && !this.leaving && performance.now() - this.heardAt < SESSION_MS + 5 * SECOND;
  }

  async join(): Promise<void> {
    const { signal } = this.left;
    void repeatEvery(SECOND, signal, () => Promise.resolve().then(() => this.check()));
    void repeatEvery(COMMIT_MS, signal, () => this.committer.commit());
    void repeatEvery(TRIM_MS, signal, () => this.committer.trim());
    await this.client.connect();
    await this.client.subscribe({
      topics: this.consumer.topics.map((topic) => this.consumer.cluster.names.topic(topic)),
      fromBeginning: true,
    });
    await this.client.run({ autoCommit: false, eachBatch: (payload) => this.feed(payload) });
    // It was told to leave while it was joining.
    if (signal.aborted) await this.client.disconnect();
  }

  /** Lets the workers finish what they began, and commits it, so that nothing is repeated. */
  async drain(): Promise<void> {
    this.leaving = true;
    await this.finishWork();
    await this.lastCommit();
  }

  /** A broker that does not answer is not waited for: it drops the member when the session ends. */
  async leave(): Promise<void> {
    this.leaving = true;
    this.left.abort();
    this.losePartitions();
    await withTimeout(HANDOVER_MS, 'Kafka', this.client.disconnect()).catch(() => undefined);
  }

  /** A process that was frozen or cut off learns it here, before it acts on partitions that others have by now. */
  checkExpiry(): void {
    if (performance.now() - this.heardAt < SESSION_MS + (this.joining ? REBALANCE_MS : 0)) return;
    this.leaving = true;
    this.losePartitions();
    this.restart(new Error('Kafka has not answered for a whole session'));
  }

  setPaused({ topic, number }: OwnedPartition<T>, paused: boolean): void {
    try {
      this.client[paused ? 'pause' : 'resume']([
        { topic: this.consumer.cluster.names.topic(topic), partitions: [number] },
      ]);
    } catch (error) {
      this.restart(error);
    }
  }

  private check(): void {
    this.checkExpiry();
    for (const partition of this.partitions.values()) partition.check();
  }

  /** Takes up each partition where its last owner left it. */
  private async acquire(assignment: Record<string, number[] | undefined>): Promise<void> {
    const { group, topics, cluster } = this.consumer;
    const commits = await cluster.admin.fetchOffsets({
      groupId: cluster.names.group(group),
      topics: topics.map((topic) => cluster.names.topic(topic)),
    });
    for (const topic of this.leaving ? [] : topics) {
      const name = cluster.names.topic(topic);
      for (const number of assignment[name] ?? []) {
        const commit = commits.find((entry) => entry.topic === name)?.partitions.find((p) => p.partition === number);
        const checkpoint = { offset: Math.max(Number(commit?.offset ?? 0), 0), metadata: commit?.metadata ?? '' };
        const partition = new OwnedPartition<T>(this, topic, number, checkpoint);
        this.partitions.set(`${name}/${number}`, partition);
        this.setPaused(partition, false);
      }
    }
  }

  /** Starts no more work, and resolves when what had started has ended. */
  private finishWork(): Promise<void> {
    for (const partition of this.partitions.values()) {
      if (partition.signal.aborted) continue;
      this.setPaused(partition, true);
      this.stoppingWorkers.add(partition.end(true));
    }
    return this.stoppingWorkers.settle();
  }

  /** Nothing more is committed for them, so what is unfinished is read again. */
  private losePartitions(): void {
    for (const partition of this.partitions.values()) {
      partition.lose();
      if (!partition.signal.aborted) this.stoppingWorkers.add(partition.end(false));
    }
    this.partitions.clear();
  }

  /** An answer that lay unread while the process was frozen proves nothing. */
  private noteHeartbeat(): void {
    this.checkExpiry();
    this.heardAt = performance.now();
  }

  private async feed({ batch }: EachBatchPayload): Promise<void> {
    await this.assigning;
    const partition = this.partitions.get(`${batch.topic}/${batch.partition}`);
    if (partition) await this.feedInTurns(partition, batch);
    else if (!this.leaving)
      throw new Error(`Records came from ${batch.topic}/${batch.partition}, which is not assigned`);
  }

  private async feedInTurns(partition: OwnedPartition<T>, { messages, highWatermark }: Batch): Promise<void> {
    let from = 0;
    for (const [index, { value }] of messages.entries()) {
      if (this.fedBytes >= SLICE_BYTES) {
        if (index > from) partition.feed({ highWatermark, messages: messages.slice(from, index) });
        [from, this.fedBytes] = [index, 0];
        await setImmediate();
      }
      this.fedBytes += Math.max(value?.length ?? 0, MIN_RECORD_BYTES);
    }
    partition.feed({ highWatermark, messages: messages.slice(from) });
  }

  /** Ends and commits the work under way, so that the next owners repeat none of it. */
  private async beforeJoin({ isMember, heartbeat, dismiss }: Joining): Promise<boolean> {
    const done = new AbortController();
    void repeatEvery(SECOND, done.signal, () =>
      heartbeat().catch((error: unknown) => {
        if ((error as { type?: string }).type === 'REBALANCE_IN_PROGRESS') this.noteHeartbeat();
      }),
    );
    await this.assigning;
    if (isMember && !this.leaving) {
      await withTimeout(HANDOVER_MS, 'Work', this.finishWork()).catch(() =>
        logger.warn({ group: this.consumer.group }, 'The rebalance could wait no longer: some work will repeat'),
      );
      await this.lastCommit();
    }
    // A member that is stopping keeps its partitions until it has drained them.
    if (this.leaving && !this.left.signal.aborted) await once(this.left.signal, 'abort');
    done.abort();
    this.losePartitions();
    this.joining = true;
    // A member that failed while Kafka was away could not leave, and the group would wait out its session.
    if (!isMember && this.memberId) await dismiss(this.memberId).catch(() => undefined);
    return !this.leaving;
  }

  private async lastCommit(): Promise<void> {
    await this.committer.commit().catch((error: unknown) => {
      const { group } = this.consumer;
      logger.warn({ group }, `The last commit failed (${messageOf(error)}): some work will repeat`);
    });
  }
}
