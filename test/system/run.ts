import { type ChildProcessWithoutNullStreams, spawn, type SpawnOptionsWithoutStdio } from 'node:child_process';
import { once } from 'node:events';
import { cleanEnv } from './service-process';
import { until } from './until';

const running = new Set<Run>();
afterAll(() => Promise.all([...running].map((run) => run.stop('SIGKILL'))));

/** A program as a user would run it. One that a test leaves running ends with the test file. */
export class Run {
  stdout = '';
  stderr = '';
  readonly child: ChildProcessWithoutNullStreams;
  readonly ended: Promise<{ code: number | null; stdout: string; stderr: string }>;

  constructor([command, ...parameters]: string[], options: SpawnOptionsWithoutStdio = {}) {
    this.child = spawn(command, parameters, { ...options, env: { ...cleanEnv(), ...options.env } });
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin.on('error', () => undefined);
    running.add(this);
    this.ended = once(this.child, 'close').then(([code]) => {
      running.delete(this);
      return { code, stdout: this.stdout, stderr: this.stderr };
    });
  }

  /** Waits until it has printed this, on either stream. */
  async printed(text: string, timeoutMs?: number) {
    const has = () => (this.stdout + this.stderr).includes(text);
    await until(() => has() || !running.has(this), timeoutMs).catch(() => undefined);
    if (!has()) throw new Error(`Expected "${text}" in:\n${this.stdout}\n${this.stderr}`);
    return this;
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill(signal);
    return this.ended;
  }
}

export const jsonLines = (text: string) =>
  text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
