import type { HostResolver } from '@postern/dns';
import { type ClientTls, Unavailable } from '@postern/domain';
import { type Dispatcher, errors } from 'undici';
import type { Connection, Connections } from './connections';
import { decompress } from './decompress';
import type { Dialer } from './dialer';
import { excerpt, EXCERPT_BYTES } from './excerpt';
import { blame, EndpointFault, isClosure, type NetworkFailure, overdue, type Stage } from './faults';
import type { Pauses } from './pauses';
import { idOfTls } from './secure-contexts';

/** An answer up to this size is read to its end, so that the connection can be used again. */
const MAX_ANSWER_BYTES = 16 * 1024;
/** The status is the verdict. The body only explains it, so it is not worth holding a delivery longer for. */
const BODY_GRACE_MS = 1000;
/** A deadline noticed this late means that this process was frozen, and the endpoint may never have had its time. */
const FROZEN_MS = 2000;

export interface EgressRequest {
  url: string;
  headers: Record<string, string>;
  body: Buffer;
  timeoutMs: number;
  /** Whether this webhook may also reach loopback. */
  loopback: boolean;
  tls?: ClientTls;
  /** Gives up to 16 KB of the answer as it is, in place of an excerpt. */
  keepsWholeAnswer?: boolean;
}

/** What came of one request to an endpoint. */
export type HttpResult = { startedAt: number; durationMs: number } & (
  { status: number; body: string; retryAfter?: string } | { failure: NetworkFailure; detail: string }
);

/** One request, from finding a connection to its result. It is undici's handler too, which saves an allocation. */
export class Exchange implements Dispatcher.DispatchHandler {
  private readonly startedAt = Date.now();
  private readonly began = performance.now();
  private deadline: number;
  private pausedBefore: number;
  private timer: NodeJS.Timeout;
  private stage: Stage = 'waiting';
  private dialing?: AbortController;
  private connection?: Connection;
  /** The connection was idle before this request, so the endpoint may have been closing it as the request left. */
  private reused = false;
  private heard = false;
  private settled = false;
  private status = 0;
  private retryAfter?: string;
  private contentEncoding?: string;
  private kept?: Buffer;
  private bytesRead = 0;

  constructor(
    private readonly url: URL,
    private readonly request: EgressRequest,
    private readonly connections: Connections,
    private readonly dialer: Dialer,
    private readonly pauses: Pauses,
    private readonly hosts: HostResolver,
    private readonly done: (result: HttpResult | Unavailable) => void,
  ) {
    this.deadline = this.began + request.timeoutMs;
    this.pausedBefore = pauses.watch();
    this.timer = setTimeout(Exchange.expire, request.timeoutMs, this);
  }

  start(): void {
    const idle = this.connections.take(this.connectionKey);
    this.reused = idle !== undefined;
    if (idle) this.dispatch(idle);
    else void this.dial();
  }

  /** Ends the exchange early. A status that has already come stands, whatever became of the body. */
  abort(fault: EndpointFault | Unavailable): void {
    if (this.settled) return;
    this.dialing?.abort();
    this.connection?.socket.destroy();
    this.settle(performance.now(), this.status ? undefined : fault);
  }

  onRequestStart(): void {
    // undici recognises its current handler interface by this method.
  }

  /** The first byte of an answer. */
  onResponseStarted(): void {
    this.heard = true;
  }

  onResponseStart(
    controller: Dispatcher.DispatchController,
    status: number,
    headers: Record<string, string | string[] | undefined>,
  ): void {
    if (this.settled) return;
    // Some servers announce that they are dropping an idle connection with a 408, which is no answer to this request.
    if (this.reused && status === 408 && headers.connection === 'close') {
      this.heard = false;
      controller.abort(new errors.SocketError('closed'));
      return;
    }
    this.status = status;
    const retryAfter = headers['retry-after'];
    this.retryAfter = Array.isArray(retryAfter) ? retryAfter[0] : retryAfter;
    this.contentEncoding = headers['content-encoding']?.toString();
    // Most bodies come with the status, and need no timer.
    process.nextTick(Exchange.awaitBody, this);
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    if (this.settled) return;
    const wanted = this.contentEncoding || this.request.keepsWholeAnswer ? MAX_ANSWER_BYTES : EXCERPT_BYTES;
    if (this.bytesRead < wanted) this.kept = this.kept ? Buffer.concat([this.kept, chunk]) : chunk;
    this.bytesRead += chunk.length;
    if (this.bytesRead > MAX_ANSWER_BYTES) this.abort(new EndpointFault('connection', 'The answer is too long.'));
  }

  onResponseEnd(): void {
    if (this.settled || !this.connection) return;
    const now = performance.now();
    this.connections.release(this.connection, now);
    this.settle(now);
  }

  onResponseError(_: unknown, error: Error): void {
    if (this.settled) return;
    if (this.reused && !this.heard && isClosure(error)) this.redial();
    else this.abort(blame(error, this.stage, !this.heard && this.showsCertificate));
  }

  private get connectionKey(): string {
    const { tls } = this.request;
    return tls ? `${this.url.origin} ${idOfTls(tls)}` : this.url.origin;
  }

  private get showsCertificate(): boolean {
    return this.request.tls?.cert !== undefined && this.url.protocol === 'https:';
  }

  /** Always on a new connection, so a request is resent once at most. */
  private redial(): void {
    this.reused = false;
    this.connection = undefined;
    void this.dial();
  }

  private async dial(): Promise<void> {
    this.dialing = new AbortController();
    try {
      const { signal } = this.dialing;
      const { loopback, tls } = this.request;
      const socket = await this.dialer.dial(this.url, loopback, signal, (stage) => (this.stage = stage), tls);
      if (this.settled) socket.destroy();
      else this.dispatch(this.connections.adopt(this.url.origin, socket, this.connectionKey));
    } catch (error) {
      this.abort(blame(error, this.stage, this.showsCertificate));
    }
  }

  private dispatch(connection: Connection): void {
    this.connection = connection;
    this.stage = 'waiting';
    const { headers, body } = this.request;
    connection.client.dispatch({ method: 'POST', path: this.url.pathname + this.url.search, headers, body }, this);
  }

  private settle(now: number, fault?: EndpointFault | Unavailable): void {
    this.settled = true;
    clearTimeout(this.timer);
    const { startedAt, status, retryAfter, kept, contentEncoding } = this;
    const durationMs = Math.round(now - this.began);
    if (fault instanceof EndpointFault) {
      this.done({ startedAt, durationMs, failure: fault.failure, detail: fault.message });
    } else if (kept && contentEncoding) {
      void decompress(kept, contentEncoding, MAX_ANSWER_BYTES).then((bytes) =>
        this.done({ startedAt, durationMs, status, body: this.textOf(bytes), retryAfter }),
      );
    } else {
      this.done(fault ?? { startedAt, durationMs, status, body: kept ? this.textOf(kept) : '', retryAfter });
    }
  }

  private textOf(answer: Buffer): string {
    return this.request.keepsWholeAnswer ? answer.toString() : excerpt(answer);
  }

  private static readonly awaitBody = (exchange: Exchange): void => {
    if (exchange.settled || exchange.deadline - performance.now() <= BODY_GRACE_MS) return;
    clearTimeout(exchange.timer);
    exchange.timer = setTimeout(Exchange.expire, BODY_GRACE_MS, exchange);
  };

  private static readonly expire = (exchange: Exchange): void => {
    const { timeoutMs } = exchange.request;
    const frozen = performance.now() > exchange.deadline + FROZEN_MS;
    const owed = exchange.pauses.look() - exchange.pausedBefore;
    // The request may have left late, so the endpoint gets back the time for which this process stood still.
    if (owed > 0 && !frozen && !exchange.status) {
      // Once only, or a process that is always starved would never time a request out.
      exchange.pausedBefore = Infinity;
      exchange.deadline = performance.now() + owed;
      exchange.timer = setTimeout(Exchange.expire, owed, exchange);
      return;
    }
    // Timers run before sockets are read, so an answer that came in time may still be waiting.
    setImmediate(() =>
      exchange.abort(
        frozen
          ? new Unavailable('This process', 'it was frozen')
          : overdue(exchange.stage, timeoutMs, exchange.hosts.isResolverSilent),
      ),
    );
  };
}
