import { connect, type Socket } from 'node:net';
import { type Listener, systemListeners } from './listeners';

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
    private readonly listeners = systemListeners,
  ) {}

  /** Says whether the kernel shows that user's listener. It never does on a system that has neither `/proc` nor `lsof`. */
  isListening(): boolean {
    return this.listeners.present(this.port)?.uid === this.uid;
  }

  connect(onConnect?: () => void): Socket {
    return this.guard(() => connect(this.port, '127.0.0.1'), onConnect);
  }

  /**
   * Gives the socket that `open` makes, which fails as it connects unless it has reached the server. It has if one and the
   * same listener of the server's user held the port before and after, and only then is `onConnect` called.
   */
  guard(open: () => Socket, onConnect?: () => void): Socket {
    const before = this.listeners.recent(this.port) ?? this.lastSeen;
    const socket = open();
    return socket.prependOnceListener('connect', () => {
      const after = (this.lastSeen = this.listeners.present(this.port));
      if (after?.uid === this.uid && after.id === before?.id) return onConnect?.();
      const cause = after?.uid === this.uid ? 'has just changed hands' : `is not held by user ${this.uid}`;
      socket.destroy(Object.assign(new Error(`port ${this.port} ${cause}`), { code: 'ECONNREFUSED' }));
    });
  }
}
