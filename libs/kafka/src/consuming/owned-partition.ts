import { FairLimiter, SECOND, Unavailable } from '@postern/domain';
import { DEAD_LETTERS, type Outgoing, type Topic } from '@postern/messages';
import { logger, retryWhileUnavailable, sleep, Tasks } from '@postern/runtime';
import type { Batch } from 'kafkajs';
import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { Counter } from 'prom-client';
import type { Cluster } from '../cluster';
import type { FetchedRecord } from '../kafkajs/record-batches';
import type { RetryingProducer } from '../producing/producer';
import type { TopicReader } from '../reading/topic-reader';
import { BodyDetacher } from './body-detacher';
import { deadLettersOf } from './dead-letter';
import { FetchTimes } from './fetch-times';
import { FinishedWork } from './finished-work';
import type { MemoryShare } from './memory-share';
import { type Checkpoint, offsetOf } from './offset-tracker';
import { PartitionProgress, type Window } from './partition-progress';
import { readRecordOf, timeOf } from './read-record';
import type { Taken } from './take-items';
import { type Release, type UncommittedWork, weightOf } from './uncommitted-work';
import type { Job, Worker } from './worker';

const deadLetters = new Counter({
  name: 'postern_dead_letters_total',
  help: 'Records that could not be handled, by the topic that they came from.',
  labelNames: ['topic'],
});

/** Answers for many partitions come together, and only one is decoded in each turn of the event loop. */
const catchUpTurns = new FairLimiter(1);
const NOTHING: Window = { items: 0, bytes: 0 };

/** What a session and its partitions use of their GroupConsumer. */
export interface ConsumerSettings<T> {
  group: string;
  topics: Topic<unknown>[];
  /** With this much of a partition unfinished, its busiest tenants are held back, or else it is paused. */
  window: Window;
  /** Where it is given, the window may shrink down to this many items while the consumer holds many. */
  leastItems?: number;
  memory: MemoryShare;
  reader: TopicReader;
  /** Trades a little delay for larger batches. */
  gather?: boolean;
  cluster: Cluster;
  producer: RetryingProducer;
  uncommitted: UncommittedWork;
  open(partition: OwnedPartition<T>): Worker<T>;
}

interface PartitionHost<T> {
  consumer: ConsumerSettings<T>;
  setPaused(partition: OwnedPartition<T>, paused: boolean): void;
  restart(cause: unknown): void;
  checkExpiry(): void;
}

/** A partition, for as long as this process owns it. It feeds one worker, and keeps account of what is finished. */
export class OwnedPartition<T> {
  private readonly workAborter = new AbortController();
  /** Aborts when no more work should start. */
  readonly signal = this.workAborter.signal;
  private readonly progress: PartitionProgress<T>;
  private readonly uncommitted: UncommittedWork;
  private readonly worker: Worker<T>;
  private readonly tasks = new Tasks((error) => this.abandon(error));
  private readonly fetches = new FetchTimes();
  private readonly finished: FinishedWork;
  /** What the consumer's memory counts for this partition. */
  private counted = NOTHING;
  private readonly detacher = new BodyDetacher();
  /** How often records were taken, in all and as of the last commit. */
  private readonly takes = { all: 0, committed: -1 };
  private isReviewDue = false;
  private isCatchingUp = false;
  private paused = false;
  private lost = false;
  trimmedTo = 0;

  constructor(
    private readonly host: PartitionHost<T>,
    readonly topic: Topic<unknown>,
    readonly number: number,
    public committed: Checkpoint,
  ) {
    setMaxListeners(0, this.signal);
    const { window, leastItems, memory } = host.consumer;
    this.progress = new PartitionProgress<T>(committed, topic, () => memory.narrow(window, leastItems));
    this.uncommitted = host.consumer.uncommitted;
    this.finished = new FinishedWork(this.uncommitted);
    this.worker = host.consumer.open(this);
  }

  feed({ messages, highWatermark }: Pick<Batch, 'messages' | 'highWatermark'>): void {
    if (this.signal.aborted) return;
    const records = messages as FetchedRecord[];
    this.progress.resetIfTopicShrank(Number(highWatermark));
    if (records[0]) this.fetches.note(Number(records.at(-1)?.offset), timeOf(this.topic, records[0]));
    this.start(this.progress.read(records.map((record) => readRecordOf<T>(this.topic, this.number, record))));
    this.regulate();
  }

  /** The session calls this each second. */
  check(): void {
    if (this.signal.aborted) return;
    if (this.paused || this.progress.isCommitFull) this.progress.holdBackBusiest();
    this.progress.check();
    this.regulate();
    this.detacher.check(() => this.progress.unfinishedItems());
  }

  /** False once nothing more will be committed. Ask before each effect, since the process may have been frozen. */
  isOwned(): boolean {
    if (!this.lost) this.host.checkExpiry();
    return !this.lost;
  }

  lose(): void {
    this.finished.close();
    this.lost = true;
    this.countMemory();
  }

  /**
   * Waits until this many deliveries, from the job on, fit under `MAX_UNCOMMITTED`, and counts them. Call it after all
   * other waits and before the first write. It rejects with Unavailable once the signal has aborted.
   */
  async reserve(job: Job<unknown>, deliveries: number, isShared = false): Promise<Release> {
    const tenantId = isShared ? undefined : this.topic.tenantOf?.(job.item);
    const release = await this.uncommitted.reserve(
      weightOf(deliveries),
      this.signal,
      () => this.mayStart(job),
      tenantId,
    );
    if (this.isOwned()) return release;
    release();
    throw new Unavailable('Kafka', 'the partition was lost');
  }

  /** Whether work of any of the consumer's partitions is waiting in `reserve`. */
  get isShortOfRoom(): boolean {
    return this.uncommitted.hasWaiters;
  }

  /** Counts deliveries that have had their effect already. */
  track(deliveries: number): Release {
    return this.uncommitted.track(deliveries);
  }

  /** False once the worker has been given this item, or never will be. */
  mayRead({ item, position }: Job<unknown>): boolean {
    return offsetOf(position) >= this.progress.wantedOffset(this.topic.tenantOf?.(item));
  }

  /** False while so much older work is unfinished that no commit could tell that this job is done. */
  mayStart({ item, position }: Job<unknown>): boolean {
    return !this.uncommitted.isHalfFull || this.finished.couldList(position, this.topic.tenantOf?.(item));
  }

  /**
   * Call it only when all that the item caused is durable: from then on, it may never be read again. Until that is
   * committed, it counts as the deliveries that reading it again would repeat, which is one unless given.
   */
  finish({ position }: Pick<Job<unknown>, 'position'>, deliveries = 1): void {
    this.finished.add(position, this.progress.finish(position), deliveries);
    if (!this.isReviewDue) process.nextTick(this.review);
    this.isReviewDue = true;
  }

  /** For an item that takes long. What waits for the other tenants' progress, such as retention, then does not wait for it. */
  noteSlow({ item, position }: Job<unknown>): void {
    const tenantId = this.topic.tenantOf?.(item);
    if (tenantId !== undefined && !this.signal.aborted) this.progress.noteSlow(position, tenantId);
  }

  /** For an item that can never be handled: it goes to the dead letters. */
  reject({ item, position }: Job<unknown>, cause: unknown): Promise<void> {
    return this.sendToDeadLetters(this.topic.encode([item]), position, cause);
  }

  /** Gives up the partition. What is unfinished is read again, by whoever gets it next. */
  abandon(cause: unknown): void {
    if (!this.signal.aborted) this.host.restart(cause);
  }

  /** The last commit left nothing unfinished, and nothing was read since. The next would be the same. */
  get isAtRest(): boolean {
    return this.takes.all === this.takes.committed && this.committed.metadata === '';
  }

  /** What to commit now. Call `confirm` once Kafka has it. */
  checkpoint(): Checkpoint & { confirm: () => void } {
    const { coversBelow, ...checkpoint } = this.progress.checkpoint();
    const [finishedCount, takes] = [this.finished.length, this.takes.all];
    this.fetches.forgetBelow(checkpoint.offset);
    const confirm = () => {
      this.committed = checkpoint;
      this.takes.committed = takes;
      this.finished.settle(finishedCount, coversBelow);
    };
    return { ...checkpoint, confirm };
  }

  /** About when the oldest unfinished record was written, as of the last checkpoint. */
  get oldest(): number {
    return this.fetches.oldest;
  }

  async end(orderly: boolean): Promise<void> {
    this.paused = false;
    this.workAborter.abort();
    this.uncommitted.dismissAborted();
    await this.worker.stop(orderly);
    await this.tasks.settle();
  }

  private start({ jobs, unreadable }: Taken<T>): void {
    this.takes.all++;
    this.countMemory();
    for (const { value, position, error } of unreadable)
      this.tasks.add(this.sendToDeadLetters([{ value }], position, error));
    if (jobs.length === 0) return;
    this.detacher.noteNewItems();
    this.worker.take(jobs);
  }

  /** Runs once for all the items that finish together. */
  private readonly review = (): void => {
    this.isReviewDue = false;
    this.countMemory();
    if (this.paused || this.progress.isHoldingBack) this.regulate();
  };

  /** Pauses or resumes the partition, and reads for the held-back tenants that have room. */
  private regulate(): void {
    if (this.signal.aborted) return;
    // A window also fills by shrinking. Pausing stops all its tenants, so that comes second.
    if (!this.paused && this.progress.fullness >= 1) this.progress.holdBackBusiest();
    // Resuming takes effect late, so it starts while there is work left.
    if (this.paused ? this.progress.fullness <= 0.5 : this.progress.fullness >= 1) this.setPaused(!this.paused);
    if (!this.isCatchingUp && this.progress.nextCatchUp())
      void this.catchUp().catch((error: unknown) => this.abandon(error));
  }

  private async catchUp(): Promise<void> {
    this.isCatchingUp = true;
    const { signal } = this;
    for (let wanted; !signal.aborted && (wanted = this.progress.nextCatchUp());) {
      const span = { ...wanted, partition: this.number };
      const fetch = () => this.host.consumer.reader.fetchAsStored(this.topic, [span]);
      const [fetched] = await retryWhileUnavailable(fetch, signal);
      await catchUpTurns.run('', () => setImmediate());
      const records = fetched?.records.map((record) => readRecordOf<T>(this.topic, this.number, record)) ?? [];
      if (!this.signal.aborted) this.start(this.progress.readAgain(records, wanted.from, span.from));
      // The broker lacks these records for now, or the topic has lost them, which the consumer's next fetch will show.
      if (span.from <= wanted.from) await sleep(SECOND, signal);
    }
    this.isCatchingUp = false;
  }

  private countMemory(): void {
    const size = this.lost ? NOTHING : this.progress.size;
    this.host.consumer.memory.replace(this.counted, size);
    this.counted = size;
  }

  private async sendToDeadLetters(records: Outgoing[], position: number, cause: unknown): Promise<void> {
    const topic = this.host.consumer.cluster.names.topic(this.topic);
    const origin = { topic, partition: String(this.number), offset: String(offsetOf(position)) };
    const letters = records.flatMap((record) => deadLettersOf(this.topic, record, origin, cause));
    await Promise.all(letters.map((letter) => this.host.consumer.producer.send(DEAD_LETTERS, letter)));
    // The cause may quote the record, so it stays with the record.
    logger.error(origin, 'A record could not be handled. It is in the dead letters, with the cause.');
    deadLetters.inc({ topic });
    this.finish({ position }, 0);
  }

  private setPaused(paused: boolean): void {
    this.paused = paused;
    this.host.setPaused(this, paused);
  }
}
