import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { Refusal } from '@postern/domain';
import { Quotas } from '../quotas';

/** Decides whose mail is taken. Postern relays nothing: every recipient belongs to a tenant. */
@Injectable()
export class Recipients {
  constructor(
    private readonly catalog: Catalog,
    private readonly quotas: Quotas,
  ) {}

  /** The tenant that takes mail for the address. With `only`, no other tenant's domains count. */
  tenantOf(address: string, only?: string): Promise<string | undefined> {
    const look = async () => {
      const tenantId = this.ownerOf(address, only);
      return tenantId && (await this.catalog.routing(tenantId).takes(address)) ? tenantId : undefined;
    };
    return this.catalog.find(look, (tenantId) => tenantId);
  }

  /** A tenant's quota defers its own recipients here, so that the same message still reaches other tenants. */
  async check(address: string, sender: string | undefined, only?: string): Promise<void> {
    const tenantId = await this.tenantOf(address, only);
    if (!tenantId) {
      const cause = this.ownerOf(address, only) ? 'no route covers this recipient' : 'its domain is not verified here';
      throw new Refusal('invalid', `Mail for ${address} is not taken: ${cause}.`);
    }
    if (await this.catalog.routing(tenantId).refuses(address, sender))
      throw new Refusal('invalid', `Mail for ${address} is not taken: a route blocks it.`);
    this.quotas.check(tenantId);
  }

  private ownerOf(address: string, only?: string): string | undefined {
    const owner = this.catalog.ownerOfAddress(address, only);
    return owner === (only ?? owner) ? owner : undefined;
  }
}
