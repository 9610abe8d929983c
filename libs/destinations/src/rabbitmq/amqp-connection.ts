import type { DestinationLogin } from '@postern/domain';
import type { Socket } from 'node:net';
import { BrokerFault, quote } from '../brokers/broker-fault';
import { Reader } from '../brokers/bytes';
import { FramedSocket, unreadable } from '../brokers/framed-socket';
import type { SignedMessage } from '../destination';
import * as frames from './amqp-frames';

const { FRAME, METHOD } = frames;
const ACCESS_REFUSED = 403;

interface Waiter<T> {
  resolve: (value: T) => void;
  reject: (fault: Error) => void;
}

/**
 * One connection with one channel, on which the broker confirms each message. It does not use amqplib, which trusts its
 * broker: one confirmation with a large tag can keep that in a loop.
 */
export class AmqpConnection {
  private readonly socket: FramedSocket;
  /** By delivery tag, which counts the messages on the channel. */
  private readonly unconfirmed = new Map<number, Waiter<void> & { messageId: string; isReturned?: boolean }>();
  private expected?: Waiter<Reader> & { method: number };
  private lastTag = 0;
  private frameBytes = frames.MAX_FRAME_BYTES;
  private isReturning = false;

  constructor(socket: Socket, onEnd: () => void) {
    this.socket = new FramedSocket(
      socket,
      frames.FRAMING,
      (content, [type]) => this.receive(type, new Reader(content)),
      (fault) => {
        onEnd();
        this.expected?.reject(fault);
        for (const { reject } of this.unconfirmed.values()) reject(fault);
      },
    );
  }

  async open(vhost: string, login: DestinationLogin): Promise<void> {
    await this.ask(METHOD.start, frames.PROTOCOL_HEADER);
    const tune = await this.ask(METHOD.tune, frames.startOk(login));
    try {
      tune.take(2); // The most channels.
      this.frameBytes = Math.min(tune.uint(4) || Infinity, frames.MAX_FRAME_BYTES);
      if (this.frameBytes < frames.MIN_FRAME_BYTES) throw new RangeError('The frames are too small');
    } catch {
      this.socket.end(unreadable(frames.FRAMING.protocol));
    }
    await this.ask(METHOD.openOk, frames.tuneOk(this.frameBytes), frames.open(vhost));
    await this.ask(METHOD.channelOpenOk, frames.channelOpen());
    await this.ask(METHOD.confirmSelectOk, frames.confirmSelect());
  }

  publish(exchange: string, routingKey: string, message: SignedMessage): Promise<void> {
    if (this.socket.fault) return Promise.reject(this.socket.fault);
    this.socket.write(...frames.publish(exchange, routingKey, message, this.frameBytes));
    const messageId = message.delivery.event_id;
    return new Promise((resolve, reject) => this.unconfirmed.set(++this.lastTag, { resolve, reject, messageId }));
  }

  private ask(method: number, ...pieces: Buffer[]): Promise<Reader> {
    if (this.socket.fault) return Promise.reject(this.socket.fault);
    this.socket.write(...pieces);
    return new Promise((resolve, reject) => (this.expected = { method, resolve, reject }));
  }

  private receive(type: number | undefined, content: Reader): void {
    if (type === FRAME.method) this.receiveMethod(content.uint(4), content);
    else if (type === FRAME.header && this.isReturning) this.markReturned(frames.messageIdOf(content));
  }

  private receiveMethod(method: number, fields: Reader): void {
    if (method === this.expected?.method) {
      this.expected.resolve(fields);
      this.expected = undefined;
    } else if (method === METHOD.ack || method === METHOD.nack) {
      this.confirm(Number(fields.take(8).readBigUInt64BE()), (fields.uint(1) & 1) === 1, method === METHOD.ack);
    } else if (method === METHOD.return && this.unconfirmed.size > 0) this.isReturning = true;
    else if (method === METHOD.close || method === METHOD.channelClose) {
      const category = fields.uint(2) === ACCESS_REFUSED && method === METHOD.close ? 'login' : 'broker';
      throw new BrokerFault(category, `RabbitMQ refused: ${quote(fields.sized(1))}`);
    } else if (method === METHOD.blocked) {
      throw new BrokerFault('broker', `RabbitMQ takes no messages now: ${quote(fields.sized(1))}`);
    } else throw unreadable(frames.FRAMING.protocol);
  }

  /** The broker sends a message back before it confirms it, and that confirmation does not mean that a queue has it. */
  private markReturned(messageId: string): void {
    this.isReturning = false;
    let isKnown = false;
    for (const waiter of this.unconfirmed.values()) {
      if (waiter.messageId === messageId && !waiter.isReturned) {
        isKnown = waiter.isReturned = true;
        break;
      }
    }
    if (!isKnown) throw unreadable(frames.FRAMING.protocol);
  }

  private confirm(lastTag: number, includesEarlier: boolean, isTaken: boolean): void {
    for (const tag of includesEarlier ? this.unconfirmed.keys() : [lastTag]) {
      const waiter = this.unconfirmed.get(tag);
      if (!waiter || tag > lastTag) return;
      this.unconfirmed.delete(tag);
      if (waiter.isReturned) waiter.reject(unroutable());
      else if (isTaken) waiter.resolve();
      else waiter.reject(new BrokerFault('broker', 'RabbitMQ did not take the message. A queue may be full.'));
    }
  }
}

const unroutable = () =>
  new BrokerFault('broker', 'No queue is bound to the exchange for this routing key (NO_ROUTE).', 'rejected');
