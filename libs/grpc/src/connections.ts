import type { Server, ServerInterceptingCallInterface as Call } from '@grpc/grpc-js';
import { bytesOfHeaders, type OpenConnection, type OpenConnections, openConnections } from '@postern/api';
import type { Http2Server, Http2Session, Http2Stream } from 'node:http2';
import type { Socket } from 'node:net';

/** The memory that an open call takes in Node and grpc-js, without its metadata and its messages. */
const CALL_BYTES = 8 * 1024;

/** grpc-js does not show its connections, so this private part is used. */
interface ServerInternals {
  createHttp2Server(credentials: unknown): Http2Server;
}

class Connection implements OpenConnection {
  idleSince = performance.now();
  tenantId?: string;
  private calls = 0;
  private bytes = 0;

  constructor(
    private readonly socket: Socket,
    private readonly open: OpenConnections,
  ) {}

  /** Counts memory that a call holds. A negative number gives it back. */
  addBytes(bytes: number): void {
    this.open.weigh(this, (this.bytes += bytes));
  }

  startCall(): void {
    this.calls++;
    this.idleSince = Infinity;
  }

  /** The call may have ended while its key was checked. */
  noteTenant(tenantId?: string): void {
    if (this.calls > 0) this.tenantId = tenantId ?? this.tenantId;
  }

  endCall(): void {
    if (--this.calls > 0) return;
    this.idleSince = performance.now();
    this.tenantId = undefined;
  }

  close(): void {
    this.socket.destroy();
  }
}

/** Counts a gRPC server's connections among those of the process, from before their TLS handshake. */
export class GrpcConnections {
  private readonly byPeer = new Map<string, Connection>();

  constructor(private readonly open = openConnections) {}

  /** Call it before the server is bound. */
  watch(server: Server): void {
    const internals = server as unknown as ServerInternals;
    const create = internals.createHttp2Server.bind(server);
    internals.createHttp2Server = (credentials) =>
      create(credentials)
        .prependListener('connection', (socket: Socket) => this.add(socket))
        .on('session', (session) => this.weighCalls(session));
  }

  of(call: Call): Connection | undefined {
    const { remoteAddress, remotePort } = call.getConnectionInfo();
    return this.byPeer.get(peerOf(remoteAddress, remotePort));
  }

  private add(socket: Socket): void {
    const [peer, connection] = [peerOf(socket.remoteAddress, socket.remotePort), new Connection(socket, this.open)];
    this.byPeer.set(peer, connection);
    this.open.add(connection);
    socket.once('close', () => {
      if (this.byPeer.get(peer) === connection) this.byPeer.delete(peer);
      this.open.delete(connection);
    });
  }

  /** It follows HTTP/2's streams, since a stream keeps its memory for a while after its call has been refused. */
  private weighCalls(session: Http2Session): void {
    const connection = this.byPeer.get(peerOf(session.socket.remoteAddress, session.socket.remotePort));
    if (!connection) return;
    session.on('stream', (stream: Http2Stream, _headers: unknown, _flags: unknown, rawHeaders: string[]) => {
      const bytes = CALL_BYTES + bytesOfHeaders(rawHeaders);
      stream.once('close', () => connection.addBytes(-bytes));
      connection.addBytes(bytes);
    });
  }
}

const peerOf = (address = '', port = 0): string => `${address}:${port}`;
