import type { BeforeApplicationShutdown } from '@nestjs/common';
import { SECOND } from '@postern/domain';
import { type Part, withTimeout } from '@postern/runtime';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';

export type Command = { start: NodeJS.ProcessEnv } | { measure: true } | { stop: true };
export type Report = { faults: string[]; parts: Part[] | undefined } | { metrics: object[] };

const NAME = 'delivery-thread';
/** A thread that sends no report for as long as a consumer's session lasts counts as stuck. */
const SILENCE_MS = 10 * SECOND;
/** This is well within the timeout of a Prometheus scrape. */
const METRICS_MS = 2 * SECOND;

/** Controls the thread that runs delivery-worker.ts. Its code loads at once, while the local servers are starting. */
export class DeliveryThread implements BeforeApplicationShutdown {
  /** Resolves once the thread has stopped, and rejects with the error that made it fail. */
  readonly ended: Promise<void>;
  faults: string[] = [];
  private readonly worker = new Worker(join(__dirname, 'delivery-worker.js'));
  /** Resolves once the thread has its heap, whose size the garbage collector's later settings then leave alone. */
  readonly online = new Promise((resolve) => this.worker.once('online', resolve).once('exit', resolve));
  private readonly awaitingMetrics: ((metrics: object[]) => void)[] = [];
  private last?: { parts: Part[]; at: number };

  constructor() {
    this.worker.on('message', (report: Report) => {
      if ('metrics' in report) return this.awaitingMetrics.shift()?.(report.metrics);
      this.faults = report.faults;
      if (report.parts) this.last = { parts: report.parts, at: performance.now() };
    });
    this.ended = new Promise((resolve, reject) => this.worker.once('exit', () => resolve()).once('error', reject));
    // The main thread may be busy starting, and awaits the promise only afterwards.
    this.ended.catch(() => undefined);
  }

  get parts(): Part[] {
    return [[NAME, this.last !== undefined && !this.isStuck], ...(this.last?.parts ?? [])];
  }

  get isStuck(): boolean {
    return this.last !== undefined && performance.now() - this.last.at > SILENCE_MS;
  }

  send(command: Command): void {
    this.worker.postMessage(command);
  }

  /** Gives no metrics while the thread is stuck, so that the main thread's can still show that it is. */
  metrics(): Promise<object[]> {
    this.send({ measure: true });
    const answer = new Promise<object[]>((resolve) => this.awaitingMetrics.push(resolve));
    return withTimeout(METRICS_MS, NAME, answer).catch(() => []);
  }

  /** The thread stops before the HTTP port closes, since a receiver may call the API while it handles a webhook. */
  async beforeApplicationShutdown(): Promise<void> {
    this.send({ stop: true });
    await this.ended.catch(() => undefined);
  }
}
