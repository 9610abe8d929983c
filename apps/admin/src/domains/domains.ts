import { Injectable } from '@nestjs/common';
import { type Caller, seedOf } from '@postern/api';
import { DomainRow, sqlStateOf } from '@postern/database';
import { canonicalDomain, nameSchemas, Refusal } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { z } from 'zod';
import { timestamp } from '../resources/paging';
import { Resource } from '../resources/resource';
import { type DnsHealth, dnsRecordSchema, DomainDns, proofRecord } from './dns-health';

const UNIQUE_VIOLATION = '23505';

export const hostName = z
  .string()
  .max(300)
  .transform((name) => canonicalDomain(name.trim().replace(/^@/, '')))
  .pipe(z.string({ error: 'must be a domain name alone, such as example.com' }));

export const domainInput = z.strictObject({ name: hostName });
export const domainView = z.object({
  id: z.string(),
  name: z.string(),
  verified: z.boolean(),
  verification: dnsRecordSchema.describe('The record that proves the domain to be yours.'),
  created_at: timestamp,
});

nameSchemas({ DomainInput: domainInput, Domain: domainView });

export type DomainInput = z.output<typeof domainInput>;
type DomainView = z.output<typeof domainView>;

/** Any tenant may claim a name. The claim counts, and shuts out others, only once it is proved. */
@Injectable()
export class Domains extends Resource<DomainRow, DomainView> {
  private readonly dns: DomainDns;

  constructor(settings: Settings) {
    super(DomainRow, 'domain');
    this.dns = new DomainDns({ servers: settings.values.dns_servers, mailHost: settings.mailHost });
  }

  present({ id, name, verified, token, created_at }: DomainRow): DomainView {
    return { id, name, verified, verification: proofRecord(name, token), created_at };
  }

  async create(caller: Caller, { name }: DomainInput): Promise<DomainView> {
    const identity = this.identity(caller);
    const claim = await this.claim(caller, identity.id, name);
    return this.insert({ ...identity, ...claim }).catch(explainClash(name));
  }

  /** A new name is a new claim. */
  async rename(caller: Caller, id: string, { name }: DomainInput): Promise<DomainView> {
    const row = await this.row(caller.tenantId, id);
    const claim = row.name === name ? {} : await this.claim(caller, id, name);
    return this.modify(caller, id, () => claim).catch(explainClash(name));
  }

  async verify(caller: Caller, id: string): Promise<DomainView> {
    const { tenantId, isOperator } = caller;
    const { name, token, verified } = await this.row(tenantId, id);
    if (!verified && !isOperator && !(await this.dns.hasProof(name, token))) {
      const record = proofRecord(name, token);
      throw new Refusal(
        'invalid',
        `DNS has no TXT record ${record.name} with the value ${record.value}. Add it, or wait until it shows.`,
      );
    }
    // The proof is for the name that was looked up, which may have been changed meanwhile.
    return this.modify(caller, id, (row) => (row.token === token ? { verified: true } : {})).catch(explainClash(name));
  }

  async health(tenantId: string, id: string, dkimSelector?: string): Promise<DnsHealth> {
    return this.dns.health((await this.row(tenantId, id)).name, dkimSelector);
  }

  private async claim(
    caller: Caller,
    id: string,
    name: string,
  ): Promise<Pick<DomainRow, 'name' | 'verified' | 'token'>> {
    await this.catalog.demandFresh();
    if (this.catalog.domains.group(name).some((other) => other.verified && other.id !== id)) throw clash(name);
    return { name, verified: caller.isOperator, token: seedOf(caller).secret(16).toString('hex') };
  }
}

const clash = (name: string) =>
  new Refusal('conflict', `name: ${name} has been added already. A domain has one owner.`);

function explainClash(name: string): (error: unknown) => never {
  return (error) => {
    throw sqlStateOf(error) === UNIQUE_VIOLATION ? clash(name) : error;
  };
}
