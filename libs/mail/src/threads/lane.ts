import { Unavailable } from '@postern/domain';
import type { Job } from '../examiner';
import type { ReaderOptions } from '../reading';
import { type Outcome, Thread, type ThreadLimits } from './thread';

/** A thread costs some 40 MB, so another starts only when each has this many messages. */
const BUSY = 32;

export interface LaneLimits extends ThreadLimits {
  threads: number;
  jobsPerThread: number;
}

/** Threads for one kind of message, started as they are needed, and the queue in front of them. */
export class Lane {
  private threads: Thread[] = [];
  private readonly waiting: (() => void)[] = [];
  private admitted = 0;
  private closed = false;

  constructor(
    private readonly options: ReaderOptions,
    private readonly limits: LaneLimits,
  ) {}

  async run(job: Job): Promise<Outcome> {
    if (this.admitted++ >= this.limits.threads * this.limits.jobsPerThread) {
      await new Promise<void>((admit) => this.waiting.push(admit));
    }
    try {
      return await this.pick().run(job);
    } finally {
      this.admitted--;
      this.waiting.shift()?.();
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.threads.map((thread) => thread.close()));
  }

  private pick(): Thread {
    if (this.closed) throw new Unavailable('The mail reader', 'it was closed');
    this.threads = this.threads.filter((thread) => !thread.ended);
    const roomy = this.threads.find((thread) => thread.load < Math.min(BUSY, this.limits.jobsPerThread));
    if (roomy) return roomy;
    if (this.threads.length >= this.limits.threads) return this.threads.reduce((a, b) => (b.load < a.load ? b : a));
    try {
      const thread = new Thread(this.options, this.limits);
      this.threads.push(thread);
      return thread;
    } catch (error) {
      throw new Unavailable('The mail reader', error);
    }
  }
}
