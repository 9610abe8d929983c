import type { DestinationLogin } from '@postern/domain';
import { int, type Reader, sized } from '../brokers/bytes';
import type { SignedMessage } from '../destination';

/** The part of AMQP 0-9-1 that a publisher needs. */

export const FRAMING = { protocol: 'AMQP 0-9-1', headBytes: 7, tailBytes: 1 };
export const PROTOCOL_HEADER = Buffer.from('AMQP\x00\x00\x09\x01');
export const FRAME = { method: 1, header: 2, body: 3 };
export const [MIN_FRAME_BYTES, MAX_FRAME_BYTES] = [4096, 128 * 1024];

const id = (classId: number, methodId: number) => (classId << 16) | methodId;
export const METHOD = {
  start: id(10, 10),
  startOk: id(10, 11),
  tune: id(10, 30),
  tuneOk: id(10, 31),
  open: id(10, 40),
  openOk: id(10, 41),
  close: id(10, 50),
  blocked: id(10, 60),
  channelOpen: id(20, 10),
  channelOpenOk: id(20, 11),
  channelClose: id(20, 40),
  publish: id(60, 40),
  return: id(60, 50),
  ack: id(60, 80),
  nack: id(60, 120),
  confirmSelect: id(85, 10),
  confirmSelectOk: id(85, 11),
};

const CHANNEL = 1;
const END = Buffer.of(0xce);
const BASIC_CLASS = 60;
const [PERSISTENT, MANDATORY] = [2, 1];
/** The properties up to the message's id, in their order, by their flags. Negative sizes are fixed ones. */
const PROPERTY_SIZES = [1, 1, 4, -1, -1, 1, 1, 1];
const [CONTENT_TYPE, HEADERS, DELIVERY_MODE, MESSAGE_ID, TYPE] = [0x8000, 0x2000, 0x1000, 0x80, 0x20];

const frameHead = (type: number, channel: number, size: number) =>
  Buffer.concat([Buffer.of(type, 0, channel), int(4, size)]);

function frame(type: number, channel: number, ...fields: Buffer[]): Buffer {
  const size = fields.reduce((sum, { length }) => sum + length, 0);
  return Buffer.concat([frameHead(type, channel, size), ...fields, END]);
}

const method = (channel: number, which: number, ...fields: Buffer[]) =>
  frame(FRAME.method, channel, int(4, which), ...fields);

interface Table {
  [name: string]: string | true | Table;
}

function table(entries: Table): Buffer {
  const fields = [];
  for (const [name, value] of Object.entries(entries)) {
    if (typeof value === 'string') fields.push(sized(1, name), TEXT, sized(4, value));
    else if (value === true) fields.push(sized(1, name), TRUE);
    else fields.push(sized(1, name), NESTED, table(value));
  }
  return sized(4, Buffer.concat(fields));
}
const [TEXT, NESTED, TRUE] = [Buffer.from('S'), Buffer.from('F'), Buffer.from('t\x01')];

export function startOk({ username, password }: DestinationLogin): Buffer {
  const capabilities: Table = { authentication_failure_close: true, 'connection.blocked': true, 'basic.nack': true };
  const login = [sized(1, 'PLAIN'), sized(4, `\0${username}\0${password}`), sized(1, 'en_US')];
  return method(0, METHOD.startOk, table({ product: 'Postern', capabilities }), ...login);
}

/** It asks for one channel and no heartbeats: a connection that is idle or silent is closed anyway. */
export const tuneOk = (frameBytes: number) => method(0, METHOD.tuneOk, int(2, 1), int(4, frameBytes), int(2, 0));
export const open = (vhost: string) => method(0, METHOD.open, sized(1, vhost), int(2, 0));
export const channelOpen = () => method(CHANNEL, METHOD.channelOpen, int(1, 0));
export const confirmSelect = () => method(CHANNEL, METHOD.confirmSelect, int(1, 0));

/** A persistent message, which the broker must send back if no queue takes it. */
export function publish(exchange: string, routingKey: string, message: SignedMessage, frameBytes: number): Buffer[] {
  const { delivery, headers, body } = message;
  const pieces = [
    method(CHANNEL, METHOD.publish, int(2, 0), sized(1, exchange), sized(1, routingKey), int(1, MANDATORY)),
    frame(
      FRAME.header,
      CHANNEL,
      // The class, two unused bytes, and the body's size in eight.
      ...[int(2, BASIC_CLASS), int(6, 0), int(4, body.length)],
      int(2, CONTENT_TYPE | HEADERS | DELIVERY_MODE | MESSAGE_ID | TYPE),
      ...[sized(1, 'application/json'), table(headers), int(1, PERSISTENT)],
      ...[sized(1, delivery.event_id), sized(1, delivery.event_type)],
    ),
  ];
  const room = frameBytes - FRAMING.headBytes - FRAMING.tailBytes;
  for (let at = 0; at < body.length; at += room) {
    const part = body.subarray(at, at + room);
    pieces.push(frameHead(FRAME.body, CHANNEL, part.length), part, END);
  }
  return pieces;
}

/** Reads the `message-id` property from a header frame. */
export function messageIdOf(header: Reader): string {
  header.take(12);
  const flags = header.uint(2);
  PROPERTY_SIZES.forEach((size, index) => {
    if (!(flags & (CONTENT_TYPE >> index))) return;
    if (size < 0) header.take(-size);
    else header.sized(size);
  });
  return header.sized(1).toString();
}
