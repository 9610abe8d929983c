import { HostResolver } from '@postern/dns';
import { Unavailable } from '@postern/domain';
import { LRUCache } from 'lru-cache';
import type { IncomingMessage } from 'node:http';
import { Connections } from './connections';
import { Dialer, type Lookup } from './dialer';
import { type EgressRequest, Exchange, type HttpResult } from './exchange';
import { download } from './download';
import { isExhaustion } from './faults';
import { Guard } from './guard';
import { Pauses } from './pauses';
import { EgressProxy } from './proxy';

const NOT_A_URL = 'The URL is not valid. Write it in full, such as https://example.com/webhooks.';

export interface EgressOptions {
  /** CIDRs of non-public addresses that webhooks may reach, also by plain http:. */
  allowedNetworks: string[];
  /** The URL of an HTTP proxy that carries every request. */
  proxy?: string;
  /** Finds a host's addresses, in place of the hosts file and DNS. */
  lookup?: Lookup;
  /** DNS servers to ask, in place of the system's. */
  dnsServers?: string[];
  /** For tests: the only authority to trust, as PEM. */
  ca?: string;
}

/** The one way out to customers' endpoints. */
export class Egress {
  private readonly guard: Guard;
  private readonly dialer: Dialer;
  private readonly hosts: HostResolver;
  private readonly pauses = new Pauses(() => this.freeSlots.length < this.inFlight.length);
  // Apart, so that a connection opened under the wider rule never serves a webhook under the narrower one.
  private readonly guarded = new Connections();
  private readonly withLoopback = new Connections();
  // Slots that are used again, since a Set that churns keeps what was deleted from it alive for longer.
  private readonly inFlight: (Exchange | undefined)[] = [];
  private readonly freeSlots: number[] = [];
  // The results are wrapped, since the cache cannot hold undefined.
  private readonly urls = new LRUCache<string, { parsed?: URL }>({
    max: 10_000,
    memoMethod: (url) => ({ parsed: parse(url) }),
  });
  private closed = false;

  constructor({ allowedNetworks, proxy, lookup, dnsServers, ca }: EgressOptions) {
    this.hosts = new HostResolver({ servers: dnsServers });
    this.guard = new Guard(allowedNetworks);
    this.dialer = new Dialer(
      this.guard,
      lookup ?? ((host) => this.hosts.lookup(host)),
      ['http/1.1'],
      ca,
      proxy ? new EgressProxy(proxy) : undefined,
    );
  }

  /** Why `url` can never be used, as a sentence that names the fix. Undefined if it may be tried. Uses no DNS. */
  objection(url: string, loopback: boolean): string | undefined {
    const parsed = parse(url);
    return parsed ? this.guard.objection(parsed, loopback) : NOT_A_URL;
  }

  /** POSTs. Resolves for all that is the endpoint's doing; rejects with Unavailable for a fault of ours. */
  send(request: EgressRequest): Promise<HttpResult> {
    if (this.closed) return Promise.reject(shuttingDown());
    const url = this.urls.memo(request.url).parsed;
    if (!url) return Promise.resolve({ startedAt: Date.now(), durationMs: 0, failure: 'blocked', detail: NOT_A_URL });

    return new Promise((resolve, reject) => {
      const connections = request.loopback ? this.withLoopback : this.guarded;
      const slot = this.freeSlots.pop() ?? this.inFlight.length;
      const exchange = new Exchange(url, request, connections, this.dialer, this.pauses, this.hosts, (result) => {
        this.inFlight[slot] = undefined;
        this.freeSlots.push(slot);
        if (result instanceof Unavailable) {
          if (isExhaustion(result.cause)) this.closeIdle();
          reject(result);
        } else resolve(result);
      });
      this.inFlight[slot] = exchange;
      exchange.start();
    });
  }

  /** GETs, and rejects on any failure. The caller reads the answer, or destroys it. */
  get(url: URL, signal: AbortSignal): Promise<IncomingMessage> {
    return download(this.dialer, url, signal);
  }

  /** Aborts what is in flight. */
  close(): Promise<void> {
    this.closed = true;
    for (const exchange of this.inFlight) exchange?.abort(shuttingDown());
    this.closeIdle();
    this.hosts.close();
    this.pauses.stop();
    return Promise.resolve();
  }

  private closeIdle(): void {
    this.guarded.closeIdle();
    this.withLoopback.closeIdle();
  }
}

function shuttingDown(): Unavailable {
  return new Unavailable('Sending', 'this process is shutting down');
}

function parse(url: string): URL | undefined {
  try {
    return new URL(url);
  } catch {
    return undefined;
  }
}
