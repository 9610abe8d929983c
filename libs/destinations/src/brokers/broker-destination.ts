import { type Credentials, type DestinationLogin, type SendResult, Unavailable } from '@postern/domain';
import { EndpointFault, type SocketEgress } from '@postern/egress';
import { isDeepStrictEqual } from 'node:util';
import type { Destination, SendLimits, SignedMessage } from '../destination';
import type { BrokerClient, Connect } from './broker-client';
import { BrokerFault } from './broker-fault';
import { BrokerSession } from './broker-session';

export interface BrokerTarget<Settings> {
  id: string;
  destination: Settings;
}

type ClientClass<Settings> = new (
  settings: Settings,
  login: DestinationLogin | undefined,
  connect: Connect,
) => BrokerClient;

interface Entry<Settings> {
  target: BrokerTarget<Settings> & SendLimits;
  credentials: Credentials;
  session: BrokerSession;
}

const shuttingDown = () => new Unavailable('Sending', 'this process is shutting down');

/** Delivers to a broker over connections that stay open. Webhooks never share one, so none can use another's login. */
export class BrokerDestination<Settings> implements Destination<BrokerTarget<Settings>> {
  private readonly current = new Map<string, Entry<Settings>>();
  /** Also those that were replaced and still wait for answers. */
  private readonly sessions = new Set<BrokerSession>();
  private isClosed = false;

  constructor(
    private readonly load: () => Promise<ClientClass<Settings>>,
    private readonly egress: SocketEgress,
    private readonly allowsOperatorLoopback: boolean,
  ) {}

  async send(target: Entry<Settings>['target'], message: SignedMessage, credentials: Credentials): Promise<SendResult> {
    if (this.isClosed) throw shuttingDown();
    const [startedAt, began] = [Date.now(), performance.now()];
    try {
      await this.sessionOf(target, credentials).publish(message, target.timeout_seconds);
      return { verdict: 'accepted', category: 'confirmed', startedAt, durationMs: performance.now() - began };
    } catch (error) {
      const fault = error instanceof EndpointFault ? new BrokerFault(error.failure, error.message) : error;
      if (!(fault instanceof BrokerFault)) throw error;
      const { verdict, category, message: detail } = fault;
      if (category === 'timeout') this.egress.checkResolver();
      return { verdict, category, error: `${category}: ${detail}`, startedAt, durationMs: performance.now() - began };
    }
  }

  close(): Promise<void> {
    this.isClosed = true;
    for (const session of this.sessions) session.end(shuttingDown());
    return Promise.resolve();
  }

  private sessionOf(target: Entry<Settings>['target'], credentials: Credentials): BrokerSession {
    const entry = this.current.get(target.id);
    if (entry && !entry.session.isExpired) {
      if (entry.target === target && entry.credentials === credentials) return entry.session;
      if (isDeepStrictEqual(connectionOf(entry), connectionOf({ target, credentials }))) {
        return Object.assign(entry, { target, credentials }).session;
      }
    }
    entry?.session.retire();
    const session: BrokerSession = new BrokerSession(
      (signal) => this.start(target, credentials, signal),
      () => {
        this.sessions.delete(session);
        if (this.current.get(target.id)?.session === session) this.current.delete(target.id);
      },
    );
    this.sessions.add(session);
    this.current.set(target.id, { target, credentials, session });
    return session;
  }

  private start(target: Entry<Settings>['target'], credentials: Credentials, signal: AbortSignal): BrokerClient {
    const loopback = target.url_by_operator && this.allowsOperatorLoopback;
    const connect: Connect = (address, secure) =>
      this.egress.connect({ address, secure, loopback, tls: credentials.tls }, signal);
    const client = this.load().then((Client) => new Client(target.destination, credentials.login, connect));
    return { publish: async (message) => (await client).publish(message) };
  }
}

/** All that a connection depends on. */
function connectionOf({ target, credentials }: Omit<Entry<unknown>, 'session'>): unknown[] {
  return [target.destination, target.url_by_operator, credentials.login, credentials.tls];
}
