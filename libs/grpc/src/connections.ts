import type { Server, ServerInterceptingCallInterface as Call } from '@grpc/grpc-js';
import { type OpenConnection, openConnections } from '@postern/api';
import type { Server as Listener, Socket } from 'node:net';

/** grpc-js does not show its connections, so this private part is used. */
interface ServerInternals {
  createHttp2Server(credentials: unknown): Listener;
}

class Connection implements OpenConnection {
  idleSince = performance.now();
  tenantId?: string;
  private calls = 0;

  constructor(private readonly socket: Socket) {}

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
      create(credentials).prependListener('connection', (socket) => this.add(socket));
  }

  of(call: Call): Connection | undefined {
    const { remoteAddress, remotePort } = call.getConnectionInfo();
    return this.byPeer.get(peerOf(remoteAddress, remotePort));
  }

  private add(socket: Socket): void {
    const [peer, connection] = [peerOf(socket.remoteAddress, socket.remotePort), new Connection(socket)];
    this.byPeer.set(peer, connection);
    this.open.add(connection);
    socket.once('close', () => {
      if (this.byPeer.get(peer) === connection) this.byPeer.delete(peer);
      this.open.delete(connection);
    });
  }
}

const peerOf = (address = '', port = 0): string => `${address}:${port}`;
