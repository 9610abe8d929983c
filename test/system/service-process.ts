import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { until } from './until';

export const ROOT = join(__dirname, '../..');

/** The test's own environment, less any settings of a Postern that the developer runs. */
export const cleanEnv = () =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('POSTERN_')));

/** One app, run from dist as an operator would run it. */
export class ServiceProcess {
  output = '';
  private child?: ChildProcess;

  constructor(
    readonly app: string,
    readonly env: Record<string, string>,
  ) {}

  get url() {
    return `http://127.0.0.1:${this.env.POSTERN_HTTP_PORT}`;
  }

  get pid() {
    return this.child?.pid;
  }

  get isRunning() {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  spawn() {
    this.child = spawn(process.execPath, [join(ROOT, `dist/apps/${this.app}/src/main.js`)], {
      env: { ...cleanEnv(), ...this.env },
    });
    for (const stream of [this.child.stdout, this.child.stderr]) stream?.on('data', (chunk) => (this.output += chunk));
    return this.child;
  }

  async start() {
    this.spawn();
    await until(async () => !this.isRunning || (await this.isReady()), 90_000);
    if (!this.isRunning) throw new Error(`${this.app} did not start:\n${this.output}`);
    return this;
  }

  async isReady() {
    return (await fetch(`${this.url}/readyz`)).ok;
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    if (!this.child || !this.isRunning) return this.child?.exitCode;
    this.child.kill(signal);
    return (await once(this.child, 'exit'))[0];
  }
}
