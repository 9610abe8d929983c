import type { Job, Worker } from '@postern/kafka';
import { type Detail, isEvent } from '@postern/messages';
import type { EventRate } from './event-rate';

/** With this much, blocks are full and a statement's own cost no longer counts. */
const MAX_BYTES = 4 * 1024 * 1024;
const MAX_JOBS = 5000;

/** Gathers items for up to a second under load, so that each tenant has enough payloads to compress together. */
export class GatheringBuffer implements Worker<Detail> {
  private jobs: Job<Detail>[] = [];
  private bytes = 0;
  private since = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly rate: EventRate,
    private readonly next: Worker<Detail>,
  ) {}

  take(jobs: Job<Detail>[]): void {
    if (this.jobs.length === 0) this.since = Date.now();
    let events = 0;
    for (const job of jobs) {
      this.jobs.push(job);
      this.bytes += job.item.body.length;
      if (isEvent(job.item)) events++;
    }
    this.rate.note(events);
    clearTimeout(this.timer);
    const waitMs = this.rate.waitMs - Math.abs(Date.now() - this.since);
    if (waitMs < 1 || this.bytes >= MAX_BYTES || this.jobs.length >= MAX_JOBS) this.release();
    else this.timer = setTimeout(() => this.release(), waitMs);
  }

  /** What is still held is unfinished, and so is read again. */
  stop(orderly: boolean): Promise<void> {
    clearTimeout(this.timer);
    return this.next.stop(orderly);
  }

  private release(): void {
    const { jobs } = this;
    [this.jobs, this.bytes] = [[], 0];
    this.next.take(jobs);
  }
}
