import { MINUTE, SECOND } from '@postern/domain';
import { every, logger, Tasks } from '@postern/runtime';
import type { Consumer, ConsumerGroupJoinEvent, EachBatchPayload } from 'kafkajs';
import { Gauge } from 'prom-client';
import type { Cluster } from '../cluster';
import type { Outgoing } from '../topics';
import { type Holder, Lease } from './lease';
import type { Subscription } from './subscription';

/** A crash repeats what finished in this long. Each commit costs the broker an fsync. */
const COMMIT_MS = 250;
/** How long a dead member's partitions stand still. */
const SESSION_MS = 10 * SECOND;
const REBALANCE_MS = 30 * SECOND;
/** Resuming a partition takes effect up to this late. */
const FETCH_WAIT_MS = 250;
const TRIM_MS = MINUTE;
const MIB = 1024 * 1024;

const oldestUnfinished = new Gauge({
  name: 'postern_oldest_unfinished_seconds',
  help: 'Age of the oldest record that a consumer has read and not finished.',
  labelNames: ['group'],
});

/**
 * One stay in a consumer group, from joining until it is left or fails. This is where the rule is kept: an offset is
 * committed only when everything that its record caused is durable.
 */
export class Membership<T> implements Holder {
  private readonly consumer: Consumer;
  private readonly leases = new Map<string, Lease<T>>();
  private readonly ending = new Tasks((error) => logger.error({ err: error }, 'A worker did not stop cleanly'));
  private readonly left = new AbortController();
  private assigning = Promise.resolve();
  private memberId?: string;
  private joined = false;
  private leaving = false;
  private fetchedAt = performance.now();
  private trimmable = new Map<Lease<T>, number>();

  constructor(
    private readonly cluster: Cluster,
    private readonly subscription: Subscription<T>,
    readonly deadLetter: (record: Outgoing) => Promise<void>,
    readonly restart: (cause: unknown) => void,
  ) {
    this.consumer = cluster.client.consumer({
      groupId: subscription.group,
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: REBALANCE_MS,
      heartbeatInterval: SECOND,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      minBytes: subscription.gather ? 4 * MIB : 1,
      maxBytesPerPartition: 2 * MIB,
      allowAutoTopicCreation: false,
      retry: { retries: 3, restartOnFailure: () => Promise.resolve(false) },
    });
    const { events } = this.consumer;
    this.consumer.on(events.CRASH, ({ payload }) => restart(payload.error));
    this.consumer.on(events.FETCH, () => (this.fetchedAt = performance.now()));
    this.consumer.on(events.REBALANCING, () => (this.joined = false));
    this.consumer.on(events.GROUP_JOIN, (event) => {
      this.assigning = this.assigning.then(() => this.assign(event)).catch(restart);
    });
  }

  get hasJoined(): boolean {
    return this.memberId !== undefined;
  }

  get isAlive(): boolean {
    return this.hasJoined && !this.leaving && performance.now() - this.fetchedAt < SESSION_MS + 5 * SECOND;
  }

  async join(): Promise<void> {
    const { signal } = this.left;
    void every(COMMIT_MS, signal, async () => {
      if (performance.now() - this.fetchedAt > REBALANCE_MS + SESSION_MS)
        this.restart(new Error('The consumer stalled'));
      else await this.commit();
    });
    void every(TRIM_MS, signal, () => this.trim());
    await this.consumer.connect();
    await this.consumer.subscribe({ topics: this.subscription.topics.map(({ name }) => name), fromBeginning: true });
    await this.consumer.run({ autoCommit: false, eachBatch: (payload) => this.feed(payload) });
    // It was told to leave while it was joining.
    if (signal.aborted) await this.consumer.disconnect();
  }

  /** Lets the workers finish what they began, and commits it, so that nothing is repeated. */
  async drain(): Promise<void> {
    this.leaving = true;
    for (const lease of this.leases.values()) {
      this.setPaused(lease, true);
      this.ending.add(lease.end(true));
    }
    await this.ending.settle();
    await this.commit().catch((error: unknown) =>
      logger.warn({ err: error }, 'The last commit failed: some work will repeat'),
    );
  }

  async leave(): Promise<void> {
    this.leaving = true;
    this.left.abort();
    for (const key of this.leases.keys()) this.release(key);
    await this.consumer.disconnect().catch(() => undefined);
  }

  setPaused({ topic, number }: Lease<unknown>, paused: boolean): void {
    try {
      this.consumer[paused ? 'pause' : 'resume']([{ topic: topic.name, partitions: [number] }]);
    } catch (error) {
      this.restart(error);
    }
  }

  private async feed({ batch }: EachBatchPayload): Promise<void> {
    await this.assigning;
    const lease = this.leases.get(`${batch.topic}/${batch.partition}`);
    if (lease) lease.feed(batch);
    else if (!this.leaving)
      throw new Error(`Records came from ${batch.topic}/${batch.partition}, which is not assigned`);
  }

  /** A partition that stays keeps its worker. With a new member id, another owner may have had it in between. */
  private async assign({ payload: { memberId, memberAssignment } }: ConsumerGroupJoinEvent): Promise<void> {
    for (const [key, { topic, number }] of this.leases) {
      if (memberId !== this.memberId || !memberAssignment[topic.name]?.includes(number)) this.release(key);
    }
    const { group, topics } = this.subscription;
    const commits = await this.cluster.admin.fetchOffsets({ groupId: group, topics: topics.map(({ name }) => name) });
    for (const topic of this.leaving ? [] : topics) {
      for (const number of memberAssignment[topic.name] ?? []) {
        const key = `${topic.name}/${number}`;
        if (this.leases.has(key)) continue;
        const commit = commits
          .find((entry) => entry.topic === topic.name)
          ?.partitions.find(({ partition }) => partition === number);
        const checkpoint = { offset: Math.max(Number(commit?.offset ?? 0), 0), metadata: commit?.metadata ?? '' };
        const lease = new Lease(this, this.subscription, topic, number, checkpoint);
        this.leases.set(key, lease);
        this.setPaused(lease, false);
      }
    }
    this.memberId = memberId;
    this.joined = true;
    this.fetchedAt = performance.now();
  }

  private release(key: string): void {
    const lease = this.leases.get(key);
    this.leases.delete(key);
    if (lease && !lease.signal.aborted) this.ending.add(lease.end(false));
  }

  private async commit(): Promise<void> {
    if (!this.joined) return;
    const moved = [...this.leases.values()]
      .map((lease) => ({ lease, ...lease.checkpoint() }))
      .filter(
        ({ lease, offset, metadata }) => offset !== lease.committed.offset || metadata !== lease.committed.metadata,
      );
    const oldest = Math.min(...[...this.leases.values()].map((lease) => lease.oldest));
    oldestUnfinished.set({ group: this.subscription.group }, Math.max(Date.now() - oldest, 0) / SECOND);
    if (moved.length === 0) return;
    await this.consumer.commitOffsets(
      moved.map(({ lease, offset, metadata }) => ({
        topic: lease.topic.name,
        partition: lease.number,
        offset: String(offset),
        metadata,
      })),
    );
    for (const { lease, offset, metadata } of moved) lease.committed = { offset, metadata };
  }

  /** Work topics have no time limit, so their owner deletes what had been committed a round ago. */
  private async trim(): Promise<void> {
    const due = this.trimmable;
    const work = [...this.leases.values()].filter(({ topic }) => topic.holds === 'work');
    this.trimmable = new Map(work.map((lease) => [lease, lease.committed.offset]));
    for (const [lease, offset] of due) {
      if (offset <= lease.trimmedTo || lease.signal.aborted) continue;
      const partitions = [{ partition: lease.number, offset: String(offset) }];
      await this.cluster.admin.deleteTopicRecords({ topic: lease.topic.name, partitions });
      lease.trimmedTo = offset;
    }
  }
}
