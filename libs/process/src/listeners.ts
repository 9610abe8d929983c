import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, readSync } from 'node:fs';
import { endianness } from 'node:os';

export interface Listener {
  uid: number;
  /** It differs for the next socket that listens on the same port. */
  id: string;
}

/** Tells who listens on a port of 127.0.0.1. It gives nothing where it cannot tell. */
export interface Listeners {
  /** One that has listened there, now or earlier. It is quick, and may miss the present one. */
  recent(port: number): Listener | undefined;
  present(port: number): Listener | undefined;
}

/** Linux lists the listening sockets first. Small reads spare it the walk through all connections, which takes milliseconds. */
const SOCKETS = '/proc/net/tcp';
const LINE_BYTES = 150;
const LISTENING = '0A';
const LOOPBACK = endianness() === 'LE' ? '0100007F' : '7F000001';
const LSOF_TIMEOUT_MS = 5000;

export const socketTable: Listeners = {
  recent: (port) => findInTable(port, { isThorough: false }),
  present: (port) => findInTable(port, { isThorough: true }),
};

/** For systems without that table, such as macOS. A run stops the thread for tens of milliseconds, so runs are kept few. */
export class Lsof implements Listeners {
  private readonly last = new Map<number, (Listener & { pid: string }) | undefined>();
  /** Connections that are reported in one turn of the event loop were all made before it, so they share a run. */
  private readonly seenThisTurn = new Set<number>();

  recent(port: number): Listener | undefined {
    return this.last.get(port) ?? this.look(port);
  }

  present(port: number): Listener | undefined {
    if (this.seenThisTurn.has(port)) return this.last.get(port);
    this.seenThisTurn.add(port);
    setImmediate(() => this.seenThisTurn.delete(port));
    return this.look(port);
  }

  /** Searching the process that held the port is quicker than searching all. */
  private look(port: number): Listener | undefined {
    const pid = this.last.get(port)?.pid;
    const found = (pid ? runLsof(port, ['-p', pid]) : undefined) ?? runLsof(port, []);
    this.last.set(port, found);
    return found;
  }
}

export const systemListeners = existsSync(SOCKETS) ? socketTable : new Lsof();

function runLsof(port: number, selection: string[]) {
  const options = ['-nPw', '-a', ...selection, `-iTCP@127.0.0.1:${port}`, '-sTCP:LISTEN', '-Fpud'];
  const env = { PATH: `/usr/sbin:/usr/bin:${process.env.PATH}` };
  const { error, stdout } = spawnSync('lsof', options, { env, encoding: 'utf8', timeout: LSOF_TIMEOUT_MS });
  if (error) return undefined;
  // Each line is one field, after a letter: the process, its user, and the kernel's name for the socket.
  const [pid, uid, socket] = ['p', 'u', 'd'].map((letter) => new RegExp(`^${letter}(.+)`, 'm').exec(stdout)?.[1]);
  return pid && uid ? { pid, uid: Number(uid), id: socket ?? pid } : undefined;
}

/** A thorough search goes on past the listeners at the top, since a sandbox may list its sockets in another order. */
function findInTable(port: number, { isThorough }: { isThorough: boolean }): Listener | undefined {
  const wanted = `${LOOPBACK}:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  try {
    for (const line of linesOf(SOCKETS)) {
      const [number, address, , state, , , , uid, , inode = ''] = line.trim().split(/ +/);
      if (state === LISTENING && address === wanted) return { uid: Number(uid), id: inode };
      if (state !== LISTENING && number !== 'sl' && !isThorough) break;
    }
  } catch {
    // A table that cannot be read proves nothing, so the connection is refused.
  }
  return undefined;
}

function* linesOf(path: string): Generator<string> {
  const [file, buffer] = [openSync(path, 'r'), Buffer.allocUnsafe(LINE_BYTES)];
  try {
    for (let rest = '', size; (size = readSync(file, buffer)) > 0;) {
      const lines = (rest + buffer.toString('latin1', 0, size)).split('\n');
      rest = lines.pop() ?? '';
      yield* lines;
    }
  } finally {
    closeSync(file);
  }
}
