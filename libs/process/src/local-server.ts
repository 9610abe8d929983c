import { closeSync, openSync, readSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { endianness } from 'node:os';

/** Linux lists the listening sockets first. Small reads spare it the walk through all connections, which takes milliseconds. */
const SOCKETS = '/proc/net/tcp';
const LINE_BYTES = 150;
const LISTENING = '0A';
const LOOPBACK = endianness() === 'LE' ? '0100007F' : '7F000001';

interface Listener {
  uid: number;
  inode: string;
}

/**
 * A server on 127.0.0.1 that has no TLS. While it is down, any user of the machine can listen on its port. So each new
 * connection is checked with the kernel, before a byte is sent or read. A connection that is open costs nothing.
 */
export class LocalServer {
  private lastSeen?: Listener;

  constructor(
    readonly port: number,
    /** The user whom the server runs as. */
    private readonly uid: number,
  ) {}

  /** Says whether the kernel shows that user's listener. It never does on a system that has no table of sockets. */
  isListening(): boolean {
    return listenerOn(this.port, { isThorough: true })?.uid === this.uid;
  }

  connect(onConnect?: () => void): Socket {
    const socket = this.guard(() => connect(this.port, '127.0.0.1'));
    return socket.once('connect', () => socket.destroyed || onConnect?.());
  }

  /**
   * Gives the socket that `open` makes, which fails as it connects unless it has reached the server. It has if one and the
   * same listener of the server's user held the port before and after.
   */
  guard(open: () => Socket): Socket {
    const before = listenerOn(this.port, { isThorough: false }) ?? this.lastSeen;
    const socket = open();
    return socket.prependOnceListener('connect', () => {
      const after = (this.lastSeen = listenerOn(this.port, { isThorough: true }));
      if (after?.uid === this.uid && after.inode === before?.inode) return;
      const cause = after?.uid === this.uid ? 'has just changed hands' : `is not held by user ${this.uid}`;
      socket.destroy(Object.assign(new Error(`port ${this.port} ${cause}`), { code: 'ECONNREFUSED' }));
    });
  }
}

/** A thorough search goes on past the listeners at the top, since a sandbox may list its sockets in another order. */
function listenerOn(port: number, { isThorough }: { isThorough: boolean }): Listener | undefined {
  const wanted = `${LOOPBACK}:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  try {
    for (const line of linesOf(SOCKETS)) {
      const [number, address, , state, , , , uid, , inode = ''] = line.trim().split(/ +/);
      if (state === LISTENING && address === wanted) return { uid: Number(uid), inode };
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
