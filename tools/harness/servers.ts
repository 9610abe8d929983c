import { MINUTE } from '@postern/domain';
import type { ServerId } from '@postern/stack';
import { execFileSync } from 'node:child_process';
import { eventually } from './until';

export const SERVERS: ServerId[] = ['kafka', 'postgres', 's3'];

/** Kills and freezes the servers of a stack that this process started. */
export class Servers {
  private readonly starts = new Map<string, number>();

  constructor(private readonly pidOf: (id: ServerId) => number | undefined) {}

  /** Counts the stack's reports that a server is up. */
  note(line: string): void {
    const name = /^(\w+) is up/.exec(line)?.[1]?.toLowerCase();
    const id = SERVERS.find((server) => name?.startsWith(server));
    if (id) this.starts.set(id, (this.starts.get(id) ?? 0) + 1);
  }

  /** The stack restarts a server that dies, so each new one is killed too, until the function that this gives is called. */
  kill(id: ServerId): () => Promise<void> {
    this.signal(id, 'SIGKILL');
    const timer = setInterval(() => this.signal(id, 'SIGKILL'), 20);
    return async () => {
      clearInterval(timer);
      const before = this.starts.get(id);
      if (!(await eventually(() => this.starts.get(id) !== before, 3 * MINUTE))) throw new Error(`${id} stayed down`);
    };
  }

  freeze(id: ServerId): () => Promise<void> | void {
    this.signal(id, 'SIGSTOP');
    return () => this.signal(id, 'SIGCONT');
  }

  thaw(): void {
    for (const id of SERVERS) this.signal(id, 'SIGCONT');
  }

  /** Each of Postgres's children leads a process group of its own, so they are signalled one by one. */
  private signal(id: ServerId, signal: NodeJS.Signals): void {
    const pid = this.pidOf(id);
    if (pid === undefined) return;
    send(pid, 'SIGSTOP');
    for (const line of execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' }).split('\n')) {
      const [child, parent] = line.trim().split(/\s+/).map(Number);
      if (child && parent === pid) send(child, signal);
    }
    send(pid, signal);
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
