import { type deserialize, Server, type ServiceDefinition, type UntypedServiceImplementation } from '@grpc/grpc-js';
import { MAX_BATCH_EVENTS, Refusal } from '@postern/domain';
import { Reader } from 'protobufjs';
import { declaredRpcs } from './rpc';

const DEFAULT_MAX_BYTES = 8 * 1024;

export const maxBytesOf = (path: string): number => declaredRpcs.get(path)?.maxBytes ?? DEFAULT_MAX_BYTES;
export const tooLarge = (maxBytes: number): Refusal =>
  new Refusal('too_large', `The request is over this call's limit of ${maxBytes} bytes.`);

/** A request that this server will not decode comes out as a Refusal. */
export class DecodingServer extends Server {
  override addService(service: ServiceDefinition, implementation: UntypedServiceImplementation): void {
    const methods = Object.entries(service).map(([name, method]) => {
      const requestDeserialize = (bytes: Buffer) => decode(bytes, method.requestDeserialize);
      return [name, { ...method, requestDeserialize }] as const;
    });
    super.addService(Object.fromEntries(methods), implementation);
  }
}

function decode(bytes: Buffer, read: deserialize<unknown>): unknown {
  try {
    if (!hasMoreFields(bytes, MAX_BATCH_EVENTS)) return read(bytes);
    return new Refusal('invalid', 'events: takes at most 1,000 events: send the rest in another batch');
  } catch {
    return new Refusal('malformed', "The request is not this call's message in Protocol Buffers.");
  }
}

/** An empty event takes two bytes, so a request within its limit could make the decoder build millions. */
function hasMoreFields(bytes: Buffer, most: number): boolean {
  const reader = Reader.create(bytes);
  for (let count = 0; count < most && reader.pos < reader.len; count++) reader.skipType(reader.uint32() & 7);
  return reader.pos < reader.len;
}
