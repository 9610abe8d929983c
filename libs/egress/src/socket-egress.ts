import { HostResolver, silentResolver } from '@postern/dns';
import type { ClientTls } from '@postern/domain';
import type { Socket } from 'node:net';
import { Dialer } from './dialer';
import type { EgressOptions } from './egress';
import { blame, EndpointFault, type Stage } from './faults';
import { Guard } from './guard';

export interface SocketRequest {
  /** `host:port`. */
  address: string;
  /** Whether to use TLS. */
  secure: boolean;
  /** Whether this webhook may also reach loopback. */
  loopback: boolean;
  tls?: ClientTls;
}

/** The guard's rules for https: and http: are those for a socket with TLS and without. */
const urlOf = ({ address, secure }: SocketRequest) => new URL(`${secure ? 'https' : 'http'}://${address}`);
const reworded = (sentence: string) => sentence.replace(/plain http: is refused.*/, 'TLS is required. Turn it on.');

/** The one way out to customers' brokers, which do not speak HTTP. It has the same guard, and uses no proxy. */
export class SocketEgress {
  private readonly guard: Guard;
  private readonly dialer: Dialer;
  private readonly hosts = new HostResolver();

  constructor({ allowedNetworks, lookup, ca }: Pick<EgressOptions, 'allowedNetworks' | 'lookup' | 'ca'>) {
    this.guard = new Guard(allowedNetworks);
    this.dialer = new Dialer(this.guard, lookup ?? ((host) => this.hosts.lookup(host)), undefined, ca);
  }

  /** Why the address can never be used. Undefined if it may be tried. Uses no DNS. */
  objection(request: SocketRequest): string | undefined {
    const objection = this.guard.objection(urlOf(request), request.loopback);
    return objection && reworded(objection);
  }

  /** Rejects with an EndpointFault, or with Unavailable for a fault of ours. The signal also ends the open socket. */
  async connect(request: SocketRequest, signal: AbortSignal): Promise<Socket> {
    let stage: Stage = 'resolving';
    try {
      const socket = await this.dialer.dial(
        urlOf(request),
        request.loopback,
        signal,
        (reached) => (stage = reached),
        request.tls,
      );
      const destroy = () => socket.destroy();
      signal.addEventListener('abort', destroy);
      socket.once('close', () => signal.removeEventListener('abort', destroy));
      if (signal.aborted) destroy();
      return socket;
    } catch (error) {
      const fault = blame(error, stage);
      if (!(fault instanceof EndpointFault)) throw fault;
      throw new EndpointFault(fault.failure, `${request.address}: ${reworded(fault.message)}`);
    }
  }

  /** For a caller whose own deadline has passed. Throws Unavailable if this machine's resolver may be the cause. */
  checkResolver(): void {
    if (this.hosts.isResolverSilent) throw silentResolver();
  }

  close(): void {
    this.hosts.close();
  }
}
