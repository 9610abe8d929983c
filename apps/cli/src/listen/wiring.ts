import { ApiError, type Client, type Item, type Profile } from '@postern/sdk';
import { domainToASCII } from 'node:url';
import { Failure } from '../failure';
import type { Seats } from './seats';

type Webhook = Item<'GET /v1/webhooks'>;

export interface Wanted {
  url: string;
  addresses: string[];
  event_types: string[];
  profile: Profile;
  retry_schedule: number[];
}

/** Sets up, and takes down, what leads to one listener. Only its webhook stays between runs, paused, for its secret. */
export class Wiring {
  id?: string;
  secret?: string;
  /** Set if the last run was killed: when it began. */
  abandonedSince?: string;

  constructor(
    private readonly client: Client,
    private readonly seats: Seats,
    private readonly name: string,
  ) {}

  async connect({ addresses, ...wanted }: Wanted): Promise<void> {
    for (const address of addresses) await this.provideDomain(address);
    const old = await this.sweep();
    // With a breaker, a listener that was killed would be probed for days.
    const id = await this.provideWebhook(old, { ...wanted, name: this.name, circuit_breaker: false });
    await this.deleteRoutes(this.name);
    for (const recipient of addresses) {
      await this.client.request('POST /v1/transactional/inbound/routes', {
        body: { name: this.name, priority: 0, match: { recipient }, actions: [{ type: 'webhook', webhook_id: id }] },
      });
    }
    await this.client.request('POST /v1/webhooks/{id}/resume', { params: { id } });
  }

  /** Nothing new comes for the webhook, and what is on its way waits for the next run. */
  async disconnect(id = this.id, name = this.name): Promise<void> {
    if (!id) return;
    await this.deleteRoutes(name);
    await this.client.request('PATCH /v1/webhooks/{id}', { params: { id }, body: { event_types: [] } });
    await this.client.request('POST /v1/webhooks/{id}/pause', { params: { id } });
  }

  /** Disconnects the other listeners from here that were killed, and gives this one's webhook. */
  private async sweep(): Promise<Webhook | undefined> {
    let own: Webhook | undefined;
    for await (const webhook of this.client.list('GET /v1/webhooks')) {
      const { id, name, paused } = webhook;
      if (name === this.name) own = webhook;
      else if (!paused && name?.startsWith(this.seats.prefix)) {
        const seat = await this.seats.tryTake(name);
        if (seat) await this.disconnect(id, name).finally(seat.release);
      }
    }
    return own;
  }

  private async provideWebhook(
    old: Webhook | undefined,
    body: Omit<Wanted, 'addresses'> & { name: string; circuit_breaker: boolean },
  ): Promise<string> {
    if (!old) {
      const { id, secret } = await this.client.request('POST /v1/webhooks', { body });
      this.id = id;
      this.secret = this.seats.keepSecret(id, secret);
      return id;
    }
    const params = { id: (this.id = old.id) };
    if (!old.paused) this.abandonedSince = old.updated_at;
    this.secret = this.seats.secretOf(old.id);
    if (!this.secret) {
      const rotation = { params, body: { overlap_seconds: 0 } };
      const { secret } = await this.client.request('POST /v1/webhooks/{id}/rotate-secret', rotation);
      this.secret = this.seats.keepSecret(old.id, secret);
    }
    await this.client.request('PATCH /v1/webhooks/{id}', { params, body });
    return old.id;
  }

  private async provideDomain(address: string): Promise<void> {
    const name = domainToASCII(address.slice(address.lastIndexOf('@') + 1));
    const find = async () => {
      for await (const domain of this.client.list('GET /v1/domains')) if (domain.name === name) return domain;
      return undefined;
    };
    const create = () =>
      this.client.request('POST /v1/domains', { body: { name } }).catch(async (error: unknown) => {
        // Another listener may have added it this instant.
        const added = error instanceof ApiError && error.status === 409 && (await find());
        if (added) return added;
        throw error;
      });
    const { id, verified } = (await find()) ?? (await create());
    if (verified) return;
    await this.client.request('POST /v1/domains/{id}/verify', { params: { id } }).catch((error: unknown) => {
      throw error instanceof ApiError ? new Failure(`${name} is not proved to be yours yet.`, error.message) : error;
    });
  }

  private async deleteRoutes(name: string): Promise<void> {
    for await (const route of this.client.list('GET /v1/transactional/inbound/routes')) {
      if (route.name !== name) continue;
      await this.client.request('DELETE /v1/transactional/inbound/routes/{id}', { params: { id: route.id } });
    }
  }
}
