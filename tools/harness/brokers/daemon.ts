import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { acceptsConnections } from '../../../libs/stack/src/ports';
import { cleanEnv } from '../service-process';
import { until } from '../until';

export type FreePort = () => Promise<number>;

/** A server in a process group of its own, so that killing it also kills what it started. It can be started again. */
export class Daemon {
  private child?: ChildProcess;
  private output = '';

  constructor(
    private readonly argv: [string, ...string[]],
    readonly port: number,
    private readonly env: object = {},
  ) {}

  async start(): Promise<this> {
    const [command, ...parameters] = this.argv;
    const child = (this.child = spawn(command, parameters, { detached: true, env: { ...cleanEnv(), ...this.env } }));
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text: Buffer) => (this.output = (this.output + String(text)).slice(-4000)));
    await until(() => child.exitCode !== null || acceptsConnections(this.port), 180_000, 100);
    if (child.exitCode !== null) throw new Error(`${command} ended:\n${this.output}`);
    return this;
  }

  async kill(): Promise<void> {
    if (!this.child?.pid || this.child.exitCode !== null || this.child.signalCode) return;
    process.kill(-this.child.pid, 'SIGKILL');
    await once(this.child, 'exit');
  }
}
