import {
  type Metadata,
  ServerInterceptingCall,
  type ServerInterceptingCallInterface as Call,
  type ServerInterceptor,
  status,
} from '@grpc/grpc-js';
import type { Authenticator } from '@postern/api';
import { Refusal } from '@postern/domain';
import type { GrpcConnections } from './connections';
import { RequestGuard } from './request-guard';
import { maxBytesOf } from './decoding';
import { callers, declaredRpcs, entryOf } from './rpc';
import { statusOf } from './status';

const STOPPING = { code: status.UNAVAILABLE, details: 'This replica is stopping. Call again.' };
/** Only reflection takes more than one message in a call. It answers each, whether or not the client reads. */
const MAX_MESSAGES = 200;
/** The memory that one request to reflection and its unread answer may take. It counts until the call ends. */
const MESSAGE_BYTES = 24 * 1024;

/** Checks the key of every call before its request is read, and ends calls that would never end by themselves. */
export class CallGuard {
  private readonly streams = new Set<Call>();

  constructor(
    private readonly authenticator: Authenticator,
    private readonly stallSeconds: number,
    private readonly connections: GrpcConnections,
  ) {}

  readonly intercept: ServerInterceptor = ({ path, requestStream, responseStream }, call) => {
    const limits = { maxBytes: maxBytesOf(path), messages: requestStream ? MAX_MESSAGES : 1 };
    const request = new RequestGuard(call, { ...limits, stallSeconds: this.stallSeconds });
    const refuse = (error: unknown) => call.sendStatus(statusOf(error, path));
    const connection = this.connections.of(call);
    connection?.startCall();
    let messageBytes = 0;
    if (responseStream) this.streams.add(call);
    return new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata: (metadata, next) => {
            const proceed = (tenantId?: string) => {
              if (tenantId !== undefined) request.tenantId = tenantId;
              connection?.noteTenant(tenantId);
              next(metadata);
            };
            this.authenticate(path, metadata).then(proceed, refuse);
          },
          onReceiveMessage: (message, next) => {
            if (message instanceof Refusal) return refuse(message);
            if (requestStream && request.takesAnswers) {
              messageBytes += MESSAGE_BYTES;
              connection?.addBytes(MESSAGE_BYTES);
            }
            next(message);
          },
          // This comes at the end of every call, however it ends.
          onCancel: () => {
            request.end();
            connection?.endCall();
            if (messageBytes > 0) connection?.addBytes(-messageBytes);
            if (responseStream) this.streams.delete(call);
          },
        }),
      sendMessage: (message, next) => {
        if (!request.takesAnswers) return;
        next(message);
        if (responseStream) return;
        request.noteAnswer();
        if (declaredRpcs.get(path)?.access !== 'publish') request.countAnswer();
      },
    });
  };

  endStreams(): void {
    for (const call of this.streams) call.sendStatus(STOPPING);
  }

  /** Gives the caller's tenant. Health and reflection are not declared, and need no key. */
  private async authenticate(path: string, metadata: Metadata): Promise<string | undefined> {
    const rpc = declaredRpcs.get(path);
    if (!rpc) return undefined;
    const [authorization, tenantId] = [entryOf(metadata, 'authorization'), entryOf(metadata, 'x-tenant-id')];
    const caller = await this.authenticator.authenticate(rpc.access, authorization, tenantId, rpc);
    callers.set(metadata, caller);
    return caller.tenantId;
  }
}
