import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { DAY, messageOf, Refusal, SECOND, Unavailable } from '@postern/domain';
import { Egress } from '@postern/egress';
import { Settings } from '@postern/runtime';
import { LRUCache } from 'lru-cache';
import { type KeyObject, X509Certificate } from 'node:crypto';
import type { BodyLease } from './body-budget';

/** SNS waits 15 seconds for an answer. */
const TIMEOUT_MS = 8 * SECOND;
const MAX_CERTIFICATE_BYTES = 16 * 1024;
/** A certificate is fetched before the signature can be checked, so anyone who knows a source's URL can ask for one. */
const MAX_FETCHES_PER_TENANT = 4;

/** Fetches what a provider's request points to, through the egress guard. */
@Injectable()
export class ProviderClient implements OnApplicationShutdown {
  private readonly egress: Egress;
  private readonly keys = new LRUCache<string, KeyObject>({ max: 1000, ttl: DAY });
  /** Apart from the keys, so that requests which name certificates that do not exist cannot push out those that do. */
  private readonly fetching = new Map<string, { tenantId: string; key: Promise<KeyObject | undefined> }>();

  constructor({ values }: Settings) {
    this.egress = new Egress({
      allowedNetworks: values.allowed_networks,
      proxy: values.egress_proxy,
      dnsServers: values.dns_servers,
    });
  }

  async download(url: string, maxBytes: number, lease: BodyLease): Promise<{ status: number; body: Buffer }> {
    const target = new URL(url);
    let answer;
    try {
      answer = await this.egress.get(target, AbortSignal.timeout(TIMEOUT_MS));
      return { status: answer.statusCode ?? 0, body: await lease.read(answer, maxBytes) };
    } catch (error) {
      if (error instanceof Refusal || error instanceof Unavailable) throw error;
      // A code names the fault without an address that the tenant may not know.
      const { code = messageOf(error) } = error as NodeJS.ErrnoException;
      throw new Unavailable(`${target.hostname} (${code})`, error);
    } finally {
      answer?.destroy();
    }
  }

  async certificate(tenantId: string, url: string, lease: BodyLease): Promise<KeyObject | undefined> {
    const known = this.keys.get(url) ?? this.fetching.get(url)?.key;
    if (known) return known;
    if ([...this.fetching.values()].filter((it) => it.tenantId === tenantId).length >= MAX_FETCHES_PER_TENANT)
      throw new Unavailable('A connection for one more certificate');
    const key = this.fetchKey(url, lease).finally(() => this.fetching.delete(url));
    this.fetching.set(url, { tenantId, key });
    return key;
  }

  async onApplicationShutdown(): Promise<void> {
    await this.egress.close();
  }

  private async fetchKey(url: string, lease: BodyLease): Promise<KeyObject | undefined> {
    const { status, body } = await this.download(url, MAX_CERTIFICATE_BYTES, lease);
    if (status >= 500 || status === 429) throw new Unavailable(`The certificate's server, which answered ${status},`);
    if (status !== 200 || !body.includes('-----BEGIN CERTIFICATE-----')) return undefined;
    const { publicKey } = new X509Certificate(body);
    this.keys.set(url, publicKey);
    return publicKey;
  }
}
