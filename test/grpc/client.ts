import { type ChannelCredentials, Client, credentials, Metadata, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { protoPath as health } from 'grpc-health-check';
import { join } from 'node:path';
import { ROOT, type ServiceProcess } from '../system/service-process';

const proto = join(ROOT, 'libs/grpc/proto/postern/v1/postern.proto');
const definition = loadSync([proto, health], { keepCase: true, arrays: true, enums: String });

export const RPCS = { ...definition['postern.v1.IngestService'], ...definition['postern.v1.AdminService'] };
const METHODS = { ...RPCS, ...definition['grpc.health.v1.Health'] };

const clients: Client[] = [];
afterAll(() => clients.forEach((client) => client.close()));

/** Calls one process's gRPC port with the same headers each time. Status codes come as their names. */
export class GrpcClient {
  readonly client: Client;
  readonly metadata = new Metadata();

  constructor(process: ServiceProcess, headers: Record<string, string> = {}, tls?: ChannelCredentials) {
    const options = { 'grpc.enable_http_proxy': 0, 'grpc.use_local_subchannel_pool': 1 };
    const address = `ipv4:127.0.0.1:${process.env.POSTERN_GRPC_PORT}`;
    const named = tls && { 'grpc.ssl_target_name_override': 'localhost' };
    this.client = new Client(address, tls ?? credentials.createInsecure(), { ...options, ...named });
    clients.push(this.client);
    for (const [name, value] of Object.entries(headers)) this.metadata.set(name, value);
  }

  /** A Buffer is sent as it is. */
  call(name: string, request: object = {}, options = {}) {
    const { path, requestSerialize, responseDeserialize } = METHODS[name];
    const write = (value) => (Buffer.isBuffer(value) ? value : requestSerialize(value));
    return new Promise((resolve) =>
      this.client.makeUnaryRequest(path, write, responseDeserialize, request, this.metadata, options, (error, body) =>
        resolve({ code: status[error?.code ?? 0], details: error?.details, trailers: error?.metadata.getMap(), body }),
      ),
    );
  }

  async ok(name: string, request?: object) {
    const { code, details, body } = await this.call(name, request);
    if (code !== 'OK') throw new Error(`${name}: ${code} ${details}`);
    return body;
  }

  /** Resolves once the stream is open or refused. Its list grows as messages come. */
  async watch(name: string, request: object = {}) {
    const { path, requestSerialize: write, responseDeserialize: read } = METHODS[name];
    const call = this.client.makeServerStreamRequest(path, write, read, request, this.metadata);
    const messages = [];
    call.on('data', (message) => messages.push(message)).on('error', () => undefined);
    const ended = new Promise((resolve) => call.on('status', ({ code }) => resolve(status[code])));
    await Promise.race([ended, new Promise((resolve) => call.on('metadata', resolve))]);
    return { messages, ended, cancel: () => call.cancel() };
  }

  /** Starts a call and never finishes its request. Gives the status that the server ends it with. */
  stall(name: string) {
    const { path, requestSerialize: write, responseDeserialize: read } = METHODS[name];
    return new Promise((resolve) =>
      this.client.makeClientStreamRequest(path, write, read, this.metadata, (error) => resolve(status[error.code])),
    );
  }
}
