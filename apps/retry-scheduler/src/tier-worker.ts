import { type Retry, SECOND } from '@postern/domain';
import type { Job, Partition, PatientOutbox, Worker } from '@postern/kafka';
import { Tasks } from '@postern/runtime';
import Denque from 'denque';

/** Holds the retries of one partition of a tier. All wait equally long, so only the first needs a timer. */
export class TierWorker implements Worker<Retry> {
  private readonly waiting = new Denque<Job<Retry>>();
  private readonly tasks = new Tasks((error) => this.partition.abandon(error));
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly partition: Partition<Retry>,
    private readonly outbox: PatientOutbox,
  ) {}

  take(jobs: Job<Retry>[]): void {
    for (const job of jobs) this.waiting.push(job);
    this.release();
  }

  stop(): Promise<void> {
    clearTimeout(this.timer);
    return this.tasks.settle();
  }

  private release(): void {
    clearTimeout(this.timer);
    if (!this.partition.isOwned()) return;
    const now = Date.now();
    for (let job; (job = this.waiting.peekFront()); this.waiting.shift()) {
      const wait = job.item.leaves_at - now;
      if (wait > 0) {
        // Looks at the clock again each second, in case it was set.
        this.timer = setTimeout(() => this.release(), Math.min(wait, SECOND));
        return;
      }
      this.tasks.add(this.passOn(job, now));
    }
  }

  private async passOn(job: Job<Retry>, now: number): Promise<void> {
    const { due_at, leaves_at, ...delivery } = job.item;
    await this.outbox.schedule(delivery, due_at, now);
    this.partition.finish(job);
  }
}
