/* eslint-disable @typescript-eslint/no-require-imports */
import { encodeProduce, type Produce } from '../producing/produce-request';
import { SpareBuffers } from './spare-buffers';

interface Definition {
  protocol: (options: { version: number }) => (produce: Produce) => Exchange;
}

interface Exchange {
  request: { encode: () => object };
  response: { decode: (answer: Buffer) => unknown };
}

interface Encoder {
  buf: Buffer;
  offset: number;
  readonly buffer: Buffer;
  /** How many bytes of its memory are free in front of `buf`. */
  room?: number;
  writeEncoder: (this: Encoder, body: Omit<Encoder, 'writeEncoder'>) => Encoder;
}

/** Has room for the request's size and its header, with the client's id. */
const ROOM = 64;

const spare = new SpareBuffers();

function withOwnEncoder({ request, response }: Exchange, produce: Produce): Exchange {
  let memory: Buffer | undefined;
  const allocate = (bytes: number) => (memory = spare.take(ROOM + bytes)).subarray(ROOM, ROOM + bytes);
  const encode = () => {
    const buf = encodeProduce(produce, Date.now(), allocate);
    return { buf, buffer: buf, room: ROOM };
  };
  // Only an answer proves that the socket has sent the whole request.
  const decode = (answer: Buffer) => {
    if (memory) spare.giveBack(memory);
    memory = undefined;
    return response.decode(answer);
  };
  return { request: { ...request, encode }, response: { ...response, decode } };
}

/** Has kafkajs use our encoder for requests that hold bundles. */
export function useOwnEncoder(): void {
  const definition = require('kafkajs/src/protocol/requests/produce') as Definition;
  const { protocol } = definition;
  definition.protocol = (options) => (produce) => {
    const exchange = protocol(options)(produce);
    const hasBundles = produce.topicData[0]?.partitions[0]?.messages.some((message) => 'records' in message);
    return hasBundles ? withOwnEncoder(exchange, produce) : exchange;
  };

  // kafkajs copies a request behind its header, and both behind their size. Here they move in front of it instead.
  const { prototype } = require('kafkajs/src/protocol/encoder') as { prototype: Encoder };
  const { writeEncoder } = prototype;
  prototype.writeEncoder = function (body) {
    const head = this.offset;
    if (!body.room || body.room < head) return writeEncoder.call(this, body);
    const buf = Buffer.from(body.buf.buffer, body.buf.byteOffset - head, head + body.buffer.length);
    this.buffer.copy(buf);
    return Object.assign(this, { buf, offset: buf.length, room: body.room - head });
  };
}
