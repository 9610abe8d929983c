import type { Socket } from 'node:net';
import { SlowClientGuard } from '@postern/runtime';
import { SECOND } from '@postern/domain';
import type { SMTPServer } from 'smtp-server';
import { SMTPConnection } from 'smtp-server/lib/smtp-connection';
import { parsePath } from './envelope-path';
import type { Limits } from './limits';
import { MessageParser } from './message-parser';

/** With its codes, a reply line stays within RFC 5321's 512 bytes. */
const MAX_REPLY_LENGTH = 480;

/**
 * One client's conversation: smtp-server's, with what port 25 needs and its options do not offer. The overridden
 * methods are in the package's types, so the compiler notices if an upgrade changes one.
 *
 * Emits `closed` once the socket is gone.
 */
export class SmtpSession extends SMTPConnection {
  private readonly deadline: NodeJS.Timeout;
  private readonly guard: SlowClientGuard;
  private recipientCommands = 0;
  private otherCommands = 0;
  private isClosing = false;
  private isInMessage = false;
  private activeAt = performance.now();
  /** The most addresses that an envelope has had since the last accepted message. */
  private longestEnvelope = 0;

  constructor(
    server: SMTPServer,
    socket: Socket,
    remoteAddress: string,
    private readonly limits: Limits,
  ) {
    super(server, socket, { remoteAddress });
    this.deadline = setTimeout(() => this.send(421, 'Too long without a complete message'), limits.messageMs).unref();
    this.guard = new SlowClientGuard(limits.idleMs / SECOND, {
      received: () => (this.isReceiving ? this._socket.bytesRead : undefined),
      cutOff: (reason) => this.send(421, reason),
    });
    // Resets and failed handshakes are the client's problem, and the socket closes after them.
    this.on('error', () => undefined);
  }

  /** When the client last came nearer to delivering a message. NOOP, RSET and starting over do not count. */
  get idleSince(): number {
    return this.isInMessage ? Infinity : this.activeAt;
  }

  /** Greets at once. The library waits 100 ms to catch early talkers, which caps a client at 10 connections a second. */
  override init(): void {
    this._setListeners(() => this.connectionReady());
  }

  /** Calls `reply` once the client has sent the final dot: an earlier reply would be taken for another command's. */
  answerMessage(accepted: boolean, reply: () => void): void {
    if (this._parser && this._parser._dataMode) {
      this._parser.once('message-end', () => queueMicrotask(() => this.answerMessage(accepted, reply)));
      return;
    }
    if (accepted && !this._closed) {
      this.recipientCommands = this.otherCommands = 0;
      this.deadline.refresh();
      this.activeAt = performance.now();
    }
    this.isInMessage = false;
    reply();
    if (accepted) this.longestEnvelope = 0;
    if (this.isClosing) this.closeWhenIdle();
  }

  /** Says 421 now if no message is in progress, and otherwise after its answer. */
  closeWhenIdle(): void {
    this.isClosing = true;
    if (!this.session.envelope.mailFrom) this.hangUp();
  }

  /** Ends the session even if the client is not reading. */
  cutOff(reason?: string): void {
    this._socket.uncork();
    this.hangUp(reason);
    this._socket.destroy();
  }

  override send(code: number, text?: string | string[] | null, context?: string | false): void {
    if (code === 354) this.isInMessage = true;
    if (code === 250) this.noteEnvelope();
    // Replies are ASCII, and end up in the sender's logs and bounces.
    const line = typeof text === 'string' ? text.slice(0, MAX_REPLY_LENGTH).replace(/[^ -~]/g, '?') : text;
    // The library's own enhanced code for a 552 means "mailbox full".
    super.send(code, line, code === 552 ? 'MESSAGE_TOO_BIG' : context);
  }

  override _createParser(): MessageParser {
    const parser = new MessageParser({ maxCommandLength: this._server.options.maxCommandLength });
    parser.oncommand = (command, next) => this._onCommand(command, next);
    parser.on('error', (error) => this.send(421, error.message));
    // The client has stopped sending, and all that it sent has been answered.
    parser.on('finish', () => this.close());
    parser.on('endless', (refusal: Error) => {
      this.send(552, refusal.message);
      this.close();
    });
    return parser;
  }

  override _onCommand(command: Buffer, next?: () => void): void {
    this.guard.restart();
    const verb = command.toString('latin1', 0, 4).toUpperCase();
    if (verb === 'MAIL') this.gatherReplies();
    const withinLimit =
      verb === 'RCPT'
        ? ++this.recipientCommands <= this.limits.recipientCommands
        : ++this.otherCommands <= this.limits.otherCommands;
    if (this.isClosing && !this.session.envelope.mailFrom) this.hangUp();
    else if (withinLimit) super._onCommand(command, next);
    else this.send(421, 'Too many commands without a message');
  }

  /** The library reads the parameters. Its reading of addresses refuses real ones, and rewrites punycode. */
  override _parseAddressCommand(name: string, command: Buffer | string) {
    const [, verb = '', argument = ''] = /^([^:]*):(.*)$/s.exec(command.toString()) ?? [];
    const path = parsePath(argument);
    const parsed = path && super._parseAddressCommand(name, `${verb.replace(/\s+/g, ' ')}:<> ${path.parameters}`);
    if (!parsed) return false;
    if (name === 'mail from' || path.address.includes('@')) return { ...parsed, address: path.address };
    return path.address.toLowerCase() === 'postmaster' && { ...parsed, address: 'postmaster' };
  }

  /** Appliances greet with names such as "Office Printer", which Postfix takes too. */
  override handler_HELO(command: Buffer, next: () => void): void {
    super.handler_HELO(firstTwoWords(command), next);
  }

  override handler_EHLO(command: Buffer, next: () => void): void {
    super.handler_EHLO(firstTwoWords(command), next);
  }

  /** Nothing reads during the handshake, so a client that leaves then would keep its connection slot until the idle timeout. */
  override upgrade(next: () => void): void {
    this._socket.uncork();
    this._socket.allowHalfOpen = false;
    super.upgrade(next, () => (this._socket.allowHalfOpen = true));
  }

  /** The socket is also quiet while Postern reads no further, so within a message the guard judges the client's pace. */
  override _onTimeout(): void {
    if (this.isInMessage && !this._closing && !this._socket.writableNeedDrain) this._armTimeout();
    else super._onTimeout();
  }

  override _onClose(): void {
    const first = !this._closed;
    super._onClose();
    clearTimeout(this.deadline);
    this.guard.end();
    if (first) this.emit('closed');
  }

  /** The client has begun a command or a message, and all that it sent has been read. */
  private get isReceiving(): boolean {
    const parser = this._parser;
    return !!parser && parser.writableLength === 0 && (parser._dataMode || parser._remainder !== '');
  }

  /** The replies to an envelope that came in one piece leave in one piece too, as RFC 2920 advises. */
  private gatherReplies(): void {
    const socket = this._socket;
    if (socket.writableCorked) return;
    socket.cork();
    setImmediate(() => socket.uncork());
  }

  private noteEnvelope(): void {
    const { mailFrom, rcptTo } = this.session.envelope;
    const length = (mailFrom ? 1 : 0) + rcptTo.length;
    if (length > this.longestEnvelope) [this.longestEnvelope, this.activeAt] = [length, performance.now()];
  }

  private hangUp(reason = 'Shutting down'): void {
    this.send(421, `${reason}, try again shortly`);
    this._socket.destroySoon();
  }
}

function firstTwoWords(command: Buffer): Buffer {
  return Buffer.from(command.toString().split(/\s+/, 2).join(' '));
}
