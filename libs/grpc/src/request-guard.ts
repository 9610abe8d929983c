import { type ServerInterceptingCallInterface as Call, status } from '@grpc/grpc-js';
import {
  LARGE_ANSWER_BYTES,
  LARGE_BODY_BYTES,
  largeBodies,
  parsingTurns,
  takesBatches,
  unreadAnswers,
} from '@postern/api';
import { FairLimiter, Refusal, SECOND } from '@postern/domain';
import { SlowClientGuard } from '@postern/runtime';
import { constants, type ServerHttp2Stream } from 'node:http2';
import { ENCODINGS } from './compression';
import { tooLarge } from './decoding';
import { statusOf } from './status';

const MIB = 1024 * 1024;
const PREFIX_BYTES = 5;
/** Room for a message's prefix, and for compression that made it larger. */
const FRAMING_BYTES = 4096;
/** A client has this many times as long to take its whole answer as a request may stall. */
const ANSWER_DEADLINE_FACTOR = 8;
/** gRPC prescribes this code. */
const SECOND_MESSAGE = { code: status.UNIMPLEMENTED, details: 'This call takes only one request.' };
/** What compressed requests have grown to. Waiting for it takes no more memory, so nothing is refused for it. */
const decompressedMemory = new FairLimiter(64 * MIB, 64 * MIB);

/** grpc-js shows an interceptor only messages that it has read whole and decompressed, so these private parts are used. */
interface CallInternals {
  stream: ServerHttp2Stream;
  /** The size is that which the prefix of the latest message names. */
  decoder: { readMessageSize: number };
  decompressMessage(message: Buffer, encoding: string): Buffer | Promise<Buffer>;
}

export interface RequestLimits {
  /** Of one message. */
  maxBytes: number;
  messages: number;
  stallSeconds: number;
}

/**
 * Refuses a request that is too slow or too large while it is still arriving, whatever deadline the client set. A large
 * one takes its tenant's turns at memory and at parsing, as a body does over HTTP.
 */
export class RequestGuard {
  /** Set once the call's key is checked. Nothing is read before that. */
  tenantId = '';
  private readonly internals: CallInternals;
  private readonly slowClient: SlowClientGuard;
  private bytes = 0;
  private soleMessageEnd = Infinity;
  private messages = 0;
  private room?: Promise<void>;
  private answerTimer?: NodeJS.Timeout;
  private hasEnded = false;
  private noteEnd!: () => void;
  private readonly ended = new Promise<void>((resolve) => (this.noteEnd = resolve));

  constructor(
    private readonly call: Call,
    private readonly limits: RequestLimits,
  ) {
    const internals = (this.internals = call as unknown as CallInternals);
    const { stream } = internals;
    this.slowClient = new SlowClientGuard(limits.stallSeconds, {
      received: () => (stream.readableEnded || stream.isPaused() ? undefined : this.bytes),
      cutOff: (details) => call.sendStatus({ code: status.DEADLINE_EXCEEDED, details }),
    });
    stream.on('data', ({ length }: Buffer) => this.count(length));
    const refuseEncoding = internals.decompressMessage.bind(call);
    internals.decompressMessage = (message, name) =>
      Object.hasOwn(ENCODINGS, name)
        ? this.open(message.subarray(PREFIX_BYTES), name as keyof typeof ENCODINGS).catch(rejectWithStatus)
        : refuseEncoding(message, name);
  }

  /** It is false once a status has been sent. A later write would break the stream, and the status would never go out. */
  get takesAnswers(): boolean {
    return !this.internals.stream.writableEnded;
  }

  /** A call ends only when the client has taken its answer, even past its deadline, and keeps its room until then. */
  noteAnswer(): void {
    if (this.hasEnded) return;
    const deadline = ANSWER_DEADLINE_FACTOR * this.limits.stallSeconds * SECOND;
    this.answerTimer ??= setTimeout(() => this.cutOff(), deadline).unref();
  }

  /** Counts the answer that was just written against its tenant, if it is large. */
  countAnswer(): void {
    const { tenantId, ended } = this;
    const bytes = this.internals.stream.writableLength;
    if (bytes > LARGE_ANSWER_BYTES) unreadAnswers.add(tenantId, { bytes, ended, cutOff: () => this.cutOff() });
  }

  /** Call it when the call has ended. */
  end(): void {
    const { stream } = this.internals;
    this.hasEnded = true;
    this.noteEnd();
    this.slowClient.end();
    clearTimeout(this.answerTimer);
    // A client that ignores its answer could keep the stream, and what it has sent, for ever.
    if (!stream.readableEnded) setTimeout(() => stream.destroy(), 5 * SECOND).unref();
  }

  private cutOff(): void {
    this.internals.stream.close(constants.NGHTTP2_CANCEL);
    this.internals.stream.destroy();
  }

  private count(length: number): void {
    const { maxBytes, messages } = this.limits;
    const declared = this.internals.decoder.readMessageSize;
    this.bytes += length;
    if (this.bytes > this.soleMessageEnd) this.call.sendStatus(SECOND_MESSAGE);
    else if (this.bytes > maxBytes * messages + FRAMING_BYTES || declared > maxBytes + FRAMING_BYTES)
      this.call.sendStatus(statusOf(tooLarge(maxBytes)));
    else if (declared > LARGE_BODY_BYTES && !this.hasEnded) void this.awaitRoom(declared);
  }

  /** HTTP/2 makes the client of a paused stream wait. A call that is refused never gets its room. */
  private awaitRoom(declared: number): Promise<void> {
    return (this.room ??= new Promise((resolve) => {
      const { stream } = this.internals;
      const readOn = () => {
        stream.resume();
        resolve();
      };
      stream.pause();
      try {
        largeBodies.admit(this.tenantId, declared, readOn, this.ended);
      } catch (error) {
        this.call.sendStatus(statusOf(error));
      }
    }));
  }

  /** grpc-js decodes the message and starts the call's handler as soon as this resolves, which is within the turn. */
  private async open(message: Buffer, name: keyof typeof ENCODINGS): Promise<Buffer> {
    const { maxBytes, messages } = this.limits;
    if (++this.messages > messages) throw new Refusal('too_large', 'Too many requests in one call.');
    // A second message would grow in the room of the first, or wait for more room while the call holds some.
    if (messages === 1) this.soleMessageEnd = PREFIX_BYTES + message.length;
    const { size, decompress } = ENCODINGS[name](message, maxBytes);
    if (size > maxBytes) throw tooLarge(maxBytes);
    if (message.length > LARGE_BODY_BYTES) await this.awaitRoom(message.length);
    if (size <= LARGE_BODY_BYTES) return decompress();
    if (name !== 'identity') await awaitDecompressedRoom(this.tenantId, size, this.ended);
    await parsingTurns.turnOf(this.tenantId, size, takesBatches(maxBytes));
    return this.hasEnded ? Buffer.alloc(0) : decompress();
  }
}

/**
 * Resolves when there is room, or the call has ended. A call that has ended stays in the queue until its turn, and has
 * given back the room for its message by then. So nothing in the queue may keep the call in memory.
 */
function awaitDecompressedRoom(tenantId: string, bytes: number, ended: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const hold = () => {
      resolve();
      return ended;
    };
    void ended.then(resolve);
    void decompressedMemory.run(tenantId, hold, bytes);
  });
}

// eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors
const rejectWithStatus = (error: unknown): Promise<never> => Promise.reject(statusOf(error));
