import { FairLimiter, MINUTE, Unavailable } from '@postern/domain';
import { sleep, WorkRates } from '@postern/runtime';
import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Question } from './pattern-worker';

/** One tenant gets one of them, so the second starts only when two tenants need a thread at once. */
const THREADS = 2;
const IDLE_MS = 2 * MINUTE;
/** Beyond a first burst, a tenant's patterns get this part of one core, so that they leave time for deliveries. */
const [SHARE, BURST_MS] = [1 / 3, 500];

/** Threads that run patterns, one question at a time each. They start when they are needed, and end when long idle. */
export class PatternThreads {
  private readonly turns = new FairLimiter(THREADS);
  /** A tenant asks one question at a time, and holds no thread while it waits for its share of time. */
  private readonly oneEach = new FairLimiter(0, Infinity);
  private readonly idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  private readonly rates = new WorkRates(SHARE, BURST_MS);

  /** If the signal aborts, it ends the thread that works on the question, and throws Unavailable. */
  ask<Answer>(tenantId: string, question: Question, signal?: AbortSignal): Promise<Answer> {
    return this.oneEach.run(tenantId, async () => {
      const restMs = this.rates.waitMs(tenantId);
      if (restMs > 0) await sleep(restMs, signal);
      return this.askInTurn<Answer>(tenantId, question, signal);
    });
  }

  private askInTurn<Answer>(tenantId: string, question: Question, signal?: AbortSignal): Promise<Answer> {
    return this.turns.run(tenantId, async () => {
      let worker: Worker | undefined;
      try {
        signal?.throwIfAborted();
        worker = this.take();
        worker.postMessage(question);
        const [{ answer, ms }] = (await once(worker, 'message', { signal })) as [{ answer: Answer; ms: number }];
        this.rates.spend(tenantId, ms);
        this.putBack(worker);
        return answer;
      } catch (error) {
        void worker?.terminate();
        throw new Unavailable("The thread for routes' patterns", error);
      }
    });
  }

  private take(): Worker {
    const { worker = new Worker(join(__dirname, 'pattern-worker.js')), timer } = this.idle.pop() ?? {};
    clearTimeout(timer);
    worker.ref();
    return worker;
  }

  private putBack(worker: Worker): void {
    worker.unref();
    // Timers of one length fire in order, so this one's thread is the first in the list.
    const timer = setTimeout(() => void this.idle.shift()?.worker.terminate(), IDLE_MS).unref();
    this.idle.push({ worker, timer });
  }
}
