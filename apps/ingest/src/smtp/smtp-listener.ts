import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { messageOf, Networks } from '@postern/domain';
import { longestIdleFirst } from '@postern/runtime';
import ipaddr from 'ipaddr.js';
import { type CertificateFiles, watchCertificate, readCertificate, selfSignedCertificate } from './certificate';
import { ConnectionLimiter } from './connection-limiter';
import { LIMITS, type Limits } from './limits';
import type { MessageHandler } from './message-handler';
import { readProxyHeader } from './proxy-header';
import { SmtpProtocol } from './smtp-protocol';
import type { SmtpSession } from './smtp-session';

export type { IncomingMessage, MessageHandler } from './message-handler';

export interface SmtpOptions {
  host: string;
  port: number;
  /** The name in the greeting. */
  hostname: string;
  tls?: CertificateFiles;
  /** CIDRs of the balancers that send a PROXY header. They must, and nobody else can. */
  proxies: string[];
  maxConnections: number;
  warn(message: string): void;
  limits?: Partial<Limits>;
}

/** Owns the SMTP port. It decides which clients get a session, and closes the sessions at shutdown. */
export class SmtpListener {
  // Half open, so that a client which stops sending after its last line still gets its answers.
  private readonly server = createServer({ allowHalfOpen: true }, (socket) => void this.admit(socket));
  private readonly limits: Limits;
  private readonly proxies: Networks;
  private readonly limiter: ConnectionLimiter;
  private readonly protocol: SmtpProtocol;
  private readonly awaitingHeader = new Set<Socket>();
  private readonly sessions = new Set<SmtpSession>();
  private stopWatching?: () => void;

  constructor(
    handler: MessageHandler,
    private readonly options: SmtpOptions,
  ) {
    this.limits = { ...LIMITS, ...options.limits };
    this.proxies = new Networks(options.proxies);
    this.limiter = new ConnectionLimiter(
      Math.min(this.limits.connectionsPerClient, Math.ceil(options.maxConnections / 2)),
    );
    this.protocol = new SmtpProtocol(handler, options.hostname, this.limits, this.warn);
  }

  /** The port that was bound, for a listener on port 0. */
  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  async listen(): Promise<void> {
    const { host, port, hostname, tls } = this.options;
    const certificate = await (tls ? readCertificate(tls) : selfSignedCertificate(hostname));
    this.protocol.useCertificate(certificate);
    await once(this.server.listen({ host, port }), 'listening');
    this.server.on('error', (error) => this.warn(`SMTP could not accept a connection: ${error.message}`));
    if (!tls) return;
    this.stopWatching = watchCertificate(tls, certificate, {
      everyMs: this.limits.certificateCheckMs,
      renewed: (renewed) => this.protocol.useCertificate(renewed),
      warn: this.warn,
    });
  }

  /** Stops accepting, answers 421 to idle clients, and gives messages in progress a few seconds to be answered. */
  async close(): Promise<void> {
    this.stopWatching?.();
    const closed = new Promise((resolve) => this.server.close(resolve));
    for (const socket of this.awaitingHeader) socket.destroy();
    for (const session of this.sessions) session.closeWhenIdle();
    const timer = setTimeout(() => {
      for (const session of this.sessions) session.cutOff();
    }, this.limits.graceMs);
    await closed;
    clearTimeout(timer);
  }

  private readonly warn = (message: string): void => this.options.warn(message);

  private async admit(socket: Socket): Promise<void> {
    socket.on('error', () => socket.destroy());
    if (this.isFull && (this.awaitingHeader.size >= this.options.maxConnections || !this.longestIdle())) {
      this.refuse(socket, 'Too many connections');
      return;
    }
    let client = addressOf(socket.remoteAddress);
    if (client && this.proxies.has(client)) client = addressOf(await this.clientBehind(socket));
    if (!client || socket.destroyed) {
      socket.destroy();
      return;
    }
    const release = this.limiter.take(client);
    if (!release) {
      this.refuse(socket, 'Too many connections from your address');
      return;
    }
    // Only now, so that a client that is refused anyway ends nobody's session.
    if (!this.makeRoom()) {
      release();
      this.refuse(socket, 'Too many connections');
      return;
    }
    const session = this.protocol.open(socket, client.toString());
    this.sessions.add(session);
    session.once('closed', () => {
      this.sessions.delete(session);
      release();
    });
  }

  private get isFull(): boolean {
    return this.sessions.size + this.awaitingHeader.size >= this.options.maxConnections;
  }

  private longestIdle(): SmtpSession | undefined {
    return longestIdleFirst(this.sessions, this.limits.giveWayMs)[0];
  }

  /** Says whether there is room for one more session. */
  private makeRoom(): boolean {
    if (this.sessions.size < this.options.maxConnections) return true;
    const idle = this.longestIdle();
    if (!idle) return false;
    this.sessions.delete(idle);
    idle.cutOff('Idle while others wait for a connection');
    return true;
  }

  private async clientBehind(socket: Socket): Promise<string | undefined> {
    const balancer = socket.remoteAddress ?? '';
    this.awaitingHeader.add(socket);
    try {
      const header = await readProxyHeader(socket, this.limits.proxyHeaderMs);
      return header && (header.client ?? balancer);
    } catch (error) {
      this.warn(`SMTP dropped a connection from the balancer at ${balancer}: ${messageOf(error)}.`);
      return undefined;
    } finally {
      this.awaitingHeader.delete(socket);
    }
  }

  private refuse(socket: Socket, reason: string): void {
    socket.write(`421 4.7.0 ${this.options.hostname} ${reason}, try again shortly\r\n`);
    socket.destroySoon();
  }
}

/** A dual-stack socket shows IPv4 clients as `::ffff:a.b.c.d`, and link-local ones with a zone. */
function addressOf(text: string | undefined): ipaddr.IPv4 | ipaddr.IPv6 | undefined {
  return text === undefined ? undefined : ipaddr.process(text.replace(/%.*/, ''));
}
