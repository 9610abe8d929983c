import { setTimeout as sleep } from 'node:timers/promises';
import type { StartContext } from '../context';
import type { Server } from '../servers/server';
import { stopProcess, launch, signalGroup, type Command, type Launched } from './launch';
import { ServerLog } from './log';

// Long, because recovery after a crash grows with the data, and killing the server would only begin it again.
const START_MS = 10 * 60_000;
const STOP_MS = 10_000;
const TRANSIENT_ERROR_TRIES = 30;
const MAX_RESTART_PAUSE_MS = 10_000;

/** Keeps one server running, until the context's signal is aborted. */
export class Supervisor {
  private readonly log: ServerLog;
  private current?: Launched;
  /** Until then the log is not trimmed, since it tells when the server is ready. */
  private isUp = false;
  private finished: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly context: StartContext,
    readonly server: Server,
  ) {
    this.log = new ServerLog(context.home, server.id);
  }

  get pid(): number | undefined {
    return this.current?.record.isAlive() ? this.current.record.pid : undefined;
  }

  /** Resolves once the server accepts connections. */
  start(): Promise<void> {
    const trimming = setInterval(() => this.isUp && this.log.trim(), 1000).unref();
    const started = this.startFirst();
    this.finished = started
      .then(() => this.restartWhenItDies())
      .catch(() => undefined) // The caller reports a failed first start, and an abort is the normal end.
      .finally(() => clearInterval(trimming));
    return started;
  }

  /** Resolves when the server has ended, which it does after the abort. */
  async stopped(): Promise<void> {
    await this.finished;
  }

  /** For a process that is exiting and cannot wait. */
  interrupt(): void {
    if (this.current) signalGroup(this.current.record, 'SIGINT');
  }

  private async startFirst(): Promise<void> {
    for (let tries = 1; ; tries++) {
      try {
        await this.startOnce();
        return;
      } catch (error) {
        if (tries === TRANSIENT_ERROR_TRIES || !this.server.transientError?.test(String(error))) throw error;
        await sleep(500, undefined, { signal: this.context.signal });
      }
    }
  }

  private async restartWhenItDies(): Promise<void> {
    const { progress, signal } = this.context;
    let pauseMs = 0;
    while (this.current) {
      const since = performance.now();
      const how = await this.current.ended;
      await this.endCurrent();
      signal.throwIfAborted();
      progress(`${this.server.name} stopped by itself (${how}), and is being restarted. See ${this.log.file}`);
      if (performance.now() - since > MAX_RESTART_PAUSE_MS) pauseMs = 0;
      for (let up = false; !up;) {
        await sleep(pauseMs, undefined, { signal });
        pauseMs = Math.min(pauseMs * 2 + 250, MAX_RESTART_PAUSE_MS);
        try {
          await this.startOnce();
          up = true;
        } catch (error) {
          signal.throwIfAborted();
          progress((error as Error).message);
        }
      }
    }
  }

  private async startOnce(): Promise<void> {
    const { server, context } = this;
    this.isUp = false;
    await server.prepare((command) => this.runToEnd(command));
    const { record, ended } = await this.launch(server.command, STOP_MS);
    const deadline = performance.now() + START_MS;
    while (!(await server.isReady((line) => this.log.hasLogged(line)))) {
      if (!record.isAlive() || performance.now() > deadline) {
        const how = record.isAlive() ? 'it took too long' : await ended;
        await this.endCurrent();
        throw this.log.failure(`${server.name} did not start (${how})`);
      }
      await sleep(50);
    }
    this.isUp = true;
    context.progress(`${server.name} is up on 127.0.0.1:${server.port}`);
  }

  private async runToEnd(command: Command): Promise<void> {
    // Set-up works on a draft that the next start throws away, so it needs no time to stop.
    const how = await (await this.launch(command, 0)).ended;
    await this.endCurrent();
    if (how !== 'exit code 0') throw this.log.failure(`${this.server.name} could not be set up (${how})`);
  }

  private async launch(command: Command, graceMs: number): Promise<Launched> {
    const { signal } = this.context;
    signal.throwIfAborted();
    const launched = await launch(this.context, this.server.id, command, this.log);
    const stop = () => void stopProcess(launched.record, graceMs);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop);
    void launched.ended.then(() => signal.removeEventListener('abort', stop));
    return (this.current = launched);
  }

  private async endCurrent(): Promise<void> {
    if (this.current) await stopProcess(this.current.record, 0);
  }
}
