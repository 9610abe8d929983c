import { Unavailable } from '@postern/domain';
import type { Resolver } from 'node:dns/promises';
import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { createResolver } from './resolver';
import { ResolverWatch } from './resolver-watch';

/** Short enough that a moved endpoint is followed soon, whatever its TTL says. */
const MAX_CACHE_MS = 30_000;
/** Some name servers never answer for AAAA, so it gets only this long once A has given an address. */
const IPV6_GRACE_MS = 100;
/** A look-up that takes this long raises the question whether the resolver still answers. */
const SLOW_MS = 200;
/** After these errors the hosts file may well exist, so it must not be taken for empty. */
const OUT_OF_RESOURCES = new Set<unknown>(['EMFILE', 'ENFILE', 'ENOMEM', 'ENOBUFS', 'EAGAIN']);

export const silentResolver = (): Unavailable => new Unavailable('The DNS resolver', 'no answer in time');

interface Answer {
  addresses: string[];
  ttlMs: number;
}

/**
 * Finds a host's addresses in the hosts file, or else in DNS. It avoids getaddrinfo, which holds a thread of libuv's
 * small pool for as long as a name hangs.
 */
export class HostResolver {
  private readonly answers = new Map<string, Promise<Answer>>();
  private readonly activeResolvers = new Set<Resolver>();
  private hosts?: { readAt: number; entries: Promise<Map<string, string[]>> };
  private readonly watch: ResolverWatch;

  constructor(private readonly options: { servers?: string[]; hostsFile?: string } = {}) {
    this.watch = new ResolverWatch(options.servers);
  }

  /** Whether look-ups are waiting because this machine's resolver answers nothing. */
  get isResolverSilent(): boolean {
    return this.activeResolvers.size > 0 && this.watch.isSilent;
  }

  /** Callers that want the same name at once share one look-up. */
  async lookup(host: string): Promise<string[]> {
    let answer = this.answers.get(host);
    if (!answer) {
      answer = this.find(host);
      this.answers.set(host, answer);
      const forget = () => this.answers.delete(host);
      answer.then(({ ttlMs }) => (ttlMs > 0 ? setTimeout(forget, ttlMs).unref() : forget()), forget);
    }
    return (await answer).addresses;
  }

  close(): void {
    for (const resolver of this.activeResolvers) resolver.cancel();
    this.watch.close();
  }

  private async find(host: string): Promise<Answer> {
    const listed = (await this.hostsFile()).get(host);
    if (listed) return { addresses: listed, ttlMs: 0 };
    // RFC 6761: these names never exist, and no server should be asked.
    if (host.endsWith('.invalid')) return { addresses: [], ttlMs: 0 };

    // Each look-up has its own resolver, so that one name's timeouts never mark a server as down for the others.
    const resolver = createResolver(this.options.servers, 2000);
    this.activeResolvers.add(resolver);
    const watching = setInterval(() => void this.watch.check(), SLOW_MS);
    try {
      return await ask(resolver, host);
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ETIMEOUT' && this.watch.isSilent ? silentResolver() : error;
    } finally {
      clearInterval(watching);
      resolver.cancel();
      this.activeResolvers.delete(resolver);
    }
  }

  private hostsFile(): Promise<Map<string, string[]>> {
    const now = performance.now();
    if (!this.hosts || now - this.hosts.readAt > MAX_CACHE_MS) {
      const entries = readFile(this.options.hostsFile ?? '/etc/hosts', 'utf8').then(parseHosts, (error: unknown) => {
        if (!OUT_OF_RESOURCES.has((error as NodeJS.ErrnoException).code)) return parseHosts('');
        this.hosts = undefined;
        throw error;
      });
      this.hosts = { readAt: now, entries };
    }
    return this.hosts.entries;
  }
}

async function ask(resolver: Resolver, host: string): Promise<Answer> {
  const asked6 = resolver.resolve6(host, { ttl: true }).catch(() => []);
  const [asked4] = await Promise.allSettled([resolver.resolve4(host, { ttl: true })]);
  const v4 = asked4.status === 'fulfilled' ? asked4.value : [];
  const v6 = await (v4.length > 0 ? Promise.race([asked6, delay(IPV6_GRACE_MS, [], { ref: false })]) : asked6);
  if (asked4.status === 'rejected' && v6.length === 0) throw asked4.reason;

  // IPv6 comes second, so that a family which does not work here delays the other by only one try.
  const records = [...v4.slice(0, 1), ...v6.slice(0, 1), ...v4.slice(1), ...v6.slice(1)];
  return {
    addresses: records.map(({ address }) => address),
    ttlMs: Math.min(MAX_CACHE_MS, ...records.map(({ ttl }) => ttl * 1000)),
  };
}

function parseHosts(text: string): Map<string, string[]> {
  const hosts = new Map<string, string[]>();
  for (const line of text.toLowerCase().split('\n')) {
    const [address = '', ...names] = line.replace(/#.*/, '').trim().split(/\s+/);
    if (isIP(address)) for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), address]);
  }
  return hosts;
}
