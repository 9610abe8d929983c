import { SECOND } from '@postern/domain';
import { SlowClientGuard } from '@postern/runtime';
import { type IncomingMessage, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { HeaderMemory, receivingSockets } from './header-memory';
import type { OpenConnection, OpenConnections } from './open-connections';
import { problemOf } from './problem';

const CLIENT_ERRORS: Record<string, [status: number, detail: string] | undefined> = {
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The request did not arrive in time.'],
  HPE_HEADER_OVERFLOW: [431, 'The URL and headers are over the limit of 128 KiB.'],
};

class Connection implements OpenConnection {
  readonly guard: SlowClientGuard;
  readonly headers: HeaderMemory;
  /** The response to the request that is under way. */
  response?: ServerResponse;
  private lastUsedAt = performance.now();

  constructor(
    private readonly socket: Socket,
    stallSeconds: number,
    cutOff: (reason: string) => void,
  ) {
    this.guard = new SlowClientGuard(stallSeconds, { received: () => this.bodyProgress(), cutOff });
    this.headers = new HeaderMemory(socket);
  }

  get idleSince(): number {
    return this.response ? Infinity : this.lastUsedAt;
  }

  get tenantId(): string | undefined {
    return this.response?.req.tenantId;
  }

  close(): void {
    this.socket.destroy();
  }

  /** It runs once a second, so noting here that a request has ended costs the request nothing. */
  private bodyProgress(): number | undefined {
    const { response } = this;
    if (!response) return undefined;
    const { complete, readableLength, readableHighWaterMark } = response.req;
    if (complete && response.writableFinished) {
      // An idle connection must not keep its last body in memory.
      this.response = undefined;
      this.lastUsedAt = performance.now();
    }
    // With a full buffer, it is Postern that keeps the client waiting.
    if (complete || readableLength >= readableHighWaterMark) return undefined;
    // Bytes that arrive after the answer are discarded, and do not count as progress.
    return response.writableEnded ? 0 : this.socket.bytesRead;
  }
}

/** Counts the HTTP connections and their headers, and ends those whose request will not arrive: too slow, endless, or not HTTP. */
export class ConnectionGuard {
  private readonly connections = new Map<Socket, Connection>();

  constructor(private readonly open: OpenConnections) {}

  watch(server: Server, stallSeconds: number): void {
    server.on('connection', (socket: Socket) => {
      const connection = new Connection(socket, stallSeconds, (reason) => this.refuse(socket, 408, reason));
      this.connections.set(socket, connection);
      this.open.add(connection);
      socket.once('close', () => {
        connection.guard.end();
        this.connections.delete(socket);
        this.open.delete(connection);
      });
    });
    server.on('request', ({ socket }: IncomingMessage, response: ServerResponse) => {
      const connection = this.connections.get(socket);
      if (connection) connection.response = response;
      connection?.guard.restart();
    });
    server.on('listening', () => {
      const timer = setInterval(() => this.weighHeaders(server), SECOND).unref();
      server.once('close', () => clearInterval(timer));
    });
  }

  readonly onClientError = ({ code = '' }: NodeJS.ErrnoException, socket: Socket): void =>
    this.refuse(socket, ...(CLIENT_ERRORS[code] ?? [400, 'The request is not valid HTTP/1.1.']));

  private weighHeaders(server: Server): void {
    const receiving = receivingSockets(server);
    for (const [socket, connection] of this.connections)
      this.open.weigh(connection, connection.headers.measure(receiving.has(socket), connection.response?.req));
  }

  private refuse(socket: Socket, status: number, detail: string): void {
    const response = this.connections.get(socket)?.response;
    const isAnswered = response?.headersSent && !(response.req.complete && response.writableFinished);
    if (socket.writable && !isAnswered) {
      const body = problemOf(status, detail);
      socket.write(
        `HTTP/1.1 ${status} ${String(STATUS_CODES[status])}\r\nconnection: close\r\n` +
          `content-type: application/problem+json\r\ncontent-length: ${body.length}\r\n\r\n${body}`,
      );
    }
    socket.destroy();
  }
}
