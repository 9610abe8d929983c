import { SECOND } from '@postern/domain';
import type { Consumer } from 'kafkajs';
import { Gauge } from 'prom-client';
import type { ConsumerSettings, OwnedPartition } from './owned-partition';

const oldestUnfinished = new Gauge({
  name: 'postern_oldest_unfinished_seconds',
  help: 'Age of the oldest record that a consumer has read and not finished.',
  labelNames: ['group'],
});

/** Commits what the partitions of one session have finished, and deletes the work that is committed. */
export class OffsetCommitter<T> {
  /** A commit that was inherited may be one that expires, so each partition commits once even if it has not moved. */
  private readonly renewed = new WeakSet<OwnedPartition<T>>();
  private committing = Promise.resolve();
  private isCommitAskedFor = false;
  private trimmable = new Map<OwnedPartition<T>, number>();

  constructor(
    private readonly consumer: ConsumerSettings<T>,
    private readonly client: Consumer,
    private readonly partitions: ReadonlyMap<string, OwnedPartition<T>>,
  ) {}

  /** One at a time, so that an older commit never lands after a newer one, or after the member has joined again. */
  commit(): Promise<void> {
    const write = () => this.writeCommit();
    return (this.committing = this.committing.then(write, write));
  }

  /** Commits ahead of the timer, whose own commit tries again and reports a failure. */
  commitSoon(): void {
    if (this.isCommitAskedFor) return;
    this.isCommitAskedFor = true;
    this.commit().catch(() => undefined);
  }

  /** Work topics have no time limit, so their owner deletes what had been committed a round ago. */
  async trim(): Promise<void> {
    const due = this.trimmable;
    const work = [...this.partitions.values()].filter(({ topic }) => topic.holds === 'work');
    this.trimmable = new Map(work.map((owned) => [owned, owned.committed.offset]));
    for (const [owned, offset] of due) {
      if (offset <= owned.trimmedTo || owned.signal.aborted) continue;
      await this.consumer.cluster.trim(owned.topic, owned.number, offset);
      owned.trimmedTo = offset;
    }
  }

  private async writeCommit(): Promise<void> {
    this.isCommitAskedFor = false;
    this.consumer.uncommitted.noteCommitStarted();
    const partitions = [...this.partitions.values()];
    const checkpoints = partitions
      .filter(({ isAtRest }) => !isAtRest)
      .map((owned) => ({ owned, ...owned.checkpoint() }));
    const moved = checkpoints.filter(
      ({ owned, offset, metadata }) =>
        offset !== owned.committed.offset ||
        metadata !== owned.committed.metadata ||
        (offset > 0 && !this.renewed.has(owned)),
    );
    const oldest = Math.min(...partitions.map((owned) => owned.oldest));
    oldestUnfinished.set({ group: this.consumer.group }, Math.max(Date.now() - oldest, 0) / SECOND);
    if (moved.length > 0)
      await this.client.commitOffsets(
        moved.map(({ owned, offset, metadata }) => ({
          topic: this.consumer.cluster.names.topic(owned.topic),
          partition: owned.number,
          offset: String(offset),
          metadata,
        })),
      );
    for (const { owned } of moved) this.renewed.add(owned);
    for (const { confirm } of checkpoints) confirm();
  }
}
