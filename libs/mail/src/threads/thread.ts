import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { messageOf, MINUTE, Unavailable } from '@postern/domain';
import type { Job } from '../examiner';
import type { ReaderOptions, Reading } from '../reading';
import { asBuffer, BEAT_MS, BEATS, COMPUTING, type Request, type Response, type Setup } from './protocol';

const IDLE = 2 * MINUTE;
/** This much text leaves several copies of itself in a thread's heap, which only ending the thread gives back at once. */
const BLOATING_TEXT = 8 * 1024 * 1024;

export interface ThreadLimits {
  /** Processor time for one step of one message. */
  budgetMs: number;
  heapMb: number;
}

/** A message was not read: by its own fault as far as can be told, or else by a neighbour's. */
export interface Failure {
  cause: string;
  suspect: boolean;
}

/** As much of a reading as the job asked for. */
export type Outcome = Partial<Reading> | Failure;

interface Caller {
  resolve(outcome: Outcome): void;
  reject(error: Error): void;
}

/** One worker thread, which is ended when it stalls, runs out of memory or has long been idle. */
export class Thread {
  ended = false;
  private readonly pulse = new Int32Array(new SharedArrayBuffer(8));
  private readonly callers = new Map<number, Caller>();
  private readonly worker: Worker;
  private readonly idle = setTimeout(() => void (this.load || this.close()), IDLE).unref();
  private watch?: NodeJS.Timeout;
  private lastId = 0;

  constructor(
    { warn, ...options }: ReaderOptions,
    private readonly limits: ThreadLimits,
  ) {
    this.worker = new Worker(join(__dirname, 'worker.js'), {
      workerData: { options, pulse: this.pulse } satisfies Setup,
      resourceLimits: { maxOldGenerationSizeMb: limits.heapMb },
    });
    this.worker.on('message', (response: Response) => {
      if ('warning' in response) warn?.(response.warning);
      else this.settle(response);
    });
    this.worker.on('error', (error: NodeJS.ErrnoException) => {
      this.fail(error.code === 'ERR_WORKER_OUT_OF_MEMORY' ? 'it takes too much memory' : messageOf(error));
    });
    this.worker.on('exit', () => this.fail('its thread ended'));
  }

  get load(): number {
    return this.callers.size;
  }

  /** Moves the job's bytes to the thread: they must fill their memory, and the caller is left without them. */
  run(job: Job): Promise<Outcome> {
    const id = (this.lastId = (this.lastId % 2 ** 30) + 1);
    return new Promise((resolve, reject) => {
      this.worker.postMessage({ id, job } satisfies Request, [job.raw.buffer as ArrayBuffer]);
      this.callers.set(id, { resolve, reject });
      this.watch ??= this.watchForStall();
    });
  }

  async close(): Promise<void> {
    await this.end((caller) => caller.reject(new Unavailable('The mail reader', 'it was closed')));
  }

  private settle(response: Exclude<Response, { warning: string }>): void {
    const caller = this.callers.get(response.id);
    this.callers.delete(response.id);
    if (!this.load && !this.ended) {
      clearInterval(this.watch);
      this.watch = undefined;
      this.worker.unref();
      this.idle.refresh();
    }
    if ('error' in response) return caller?.resolve({ cause: response.error, suspect: true });
    const { reading } = response;
    for (const file of reading.attachments ?? []) file.content = asBuffer(file.content);
    if (reading.textJson) reading.textJson = asBuffer(reading.textJson);
    caller?.resolve(reading);
    if (!this.load && (reading.textJson?.length ?? 0) > BLOATING_TEXT) void this.close();
  }

  /**
   * Charges the time since the last beat by the processor time that the process got, so that a busy or suspended
   * machine convicts no message. A tenth is always charged, which ends a step that hangs without computing.
   */
  private watchForStall(): NodeJS.Timeout {
    let [beats, spent, cpu] = [0, 0, processorMs()];
    return setInterval(() => {
      const [beatsNow, cpuNow] = [Atomics.load(this.pulse, BEATS), processorMs()];
      const charge = Math.min(Math.max(cpuNow - cpu, BEAT_MS / 10), BEAT_MS);
      spent = beatsNow && beatsNow === beats ? spent + charge : 0;
      [beats, cpu] = [beatsNow, cpuNow];
      if (spent > this.limits.budgetMs) this.fail('it takes too long');
    }, BEAT_MS);
  }

  private fail(cause: string): void {
    const started = Atomics.load(this.pulse, BEATS) !== 0;
    const computing = Atomics.load(this.pulse, COMPUTING);
    void this.end((caller, id) => {
      if (started) caller.resolve({ cause, suspect: !computing || computing === id });
      else caller.reject(new Unavailable('The mail reader', cause));
    });
  }

  private end(dismiss: (caller: Caller, id: number) => void): Promise<number> {
    this.ended = true;
    clearInterval(this.watch);
    clearTimeout(this.idle);
    this.callers.forEach(dismiss);
    this.callers.clear();
    return this.worker.terminate();
  }
}

function processorMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
