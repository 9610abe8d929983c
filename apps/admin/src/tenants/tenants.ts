import { Injectable } from '@nestjs/common';
import { type Caller, checkExpected, seedOf } from '@postern/api';
import { ConfigStore, Database, TenantRow } from '@postern/database';
import {
  ALL_TENANTS,
  compactJson,
  DEFAULT_TENANT,
  jsonObject,
  label,
  memberOf,
  nameSchemas,
  Refusal,
} from '@postern/domain';
import { type EntityManager, Not } from 'typeorm';
import { z } from 'zod';
import { ConfigWriter } from '../resources/config-writer';
import { type Page, pageFrom, type PageQuery, timestamp } from '../resources/paging';
import { notFound } from '../resources/resource';

const rateQuota = z
  .number()
  .min(0.001)
  .max(1_000_000)
  .nullable()
  .describe('Events and messages a second that each ingest replica takes from the tenant. None by default.');

const MAX_METADATA_KIB = 4;
const metadata = jsonObject(MAX_METADATA_KIB).describe('Your own notes. Only the operator sees them.');

export const tenantId = z
  .string()
  .trim()
  .regex(/^[\w-]{1,64}$/, 'must be up to 64 letters, digits, _ and -');
export const tenantChange = z.strictObject({ name: label, rate_quota: rateQuota, metadata }).partial();
export const tenantInput = tenantChange.required({ name: true });
export const tenantView = z.object({
  id: z.string(),
  name: z.string(),
  rate_quota: rateQuota,
  metadata,
  created_at: timestamp,
});

nameSchemas({ TenantInput: tenantInput, TenantChange: tenantChange, Tenant: tenantView });

export type TenantChange = z.output<typeof tenantChange>;
export type TenantInput = z.output<typeof tenantInput>;

const DEFAULTS = { rate_quota: null, metadata: '{}' };

type Written<Input> = Omit<Input, 'metadata'> & { metadata?: string };

/** Takes the metadata from `json`, the text that `input` was read from, so that big integers stay exact. */
export function asWritten<Input extends TenantChange>({ metadata, ...others }: Input, json: string): Written<Input> {
  if (!metadata) return others;
  const text = compactJson(memberOf(json, 'metadata'));
  if (Buffer.byteLength(text) > MAX_METADATA_KIB * 1024)
    throw new Refusal('invalid', `metadata: must be at most ${MAX_METADATA_KIB} KiB`);
  return { ...others, metadata: text };
}

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly store: ConfigStore,
    private readonly config: ConfigWriter,
  ) {}

  async create(caller: Caller, input: Written<TenantInput>): Promise<TenantRow> {
    const { id, at } = seedOf(caller);
    const row = { id, ...DEFAULTS, ...input, created_at: at };
    // The row exists already where this call repeats one that was cut short.
    await this.config.create(row.id, (manager) =>
      manager.createQueryBuilder().insert().into(TenantRow).values(row).orIgnore().execute(),
    );
    return row;
  }

  /** A field that is left out keeps its value, so that a platform's own call does not undo the operator's quota. */
  put(caller: Caller, id: string, input: Written<TenantInput>): Promise<{ tenant: TenantRow; isNew: boolean }> {
    return this.config.change(id, async (manager) => {
      const old = await manager.findOneBy(TenantRow, { id });
      // A deleted tenant's data is removed later, and a new owner of the id would see it until then.
      if (!old && (await this.store.hasKnownTenant(id, manager)))
        throw new Refusal('conflict', `id: the tenant ${id} was deleted, and its id cannot be used again.`);
      checkExpected(caller, old ?? undefined);
      const tenant = { id, ...DEFAULTS, created_at: new Date(), ...(old as object | null), ...input };
      return { tenant: await manager.save(TenantRow, tenant), isNew: !old };
    });
  }

  async list(page: PageQuery): Promise<Page<TenantRow>> {
    const { rows, limit } = await this.store.list(TenantRow, { id: Not(ALL_TENANTS) }, page);
    return pageFrom(rows, 'created_at', limit, (row) => row);
  }

  get(id: string): Promise<TenantRow> {
    return this.database.use((manager) => find(manager, id));
  }

  update(caller: Caller, id: string, change: Written<TenantChange>): Promise<TenantRow> {
    return this.config.change(id, async (manager) => {
      const row = await find(manager, id);
      checkExpected(caller, row);
      return manager.save(Object.assign(row, change));
    });
  }

  /** Its keys, domains, routes and webhooks go with it. */
  async delete(caller: Caller, id: string): Promise<void> {
    if (id === DEFAULT_TENANT) throw new Refusal('conflict', 'id: the default tenant cannot be deleted.');
    await this.config.change(id, async (manager) => {
      checkExpected(caller, await find(manager, id));
      await manager.delete(TenantRow, { id });
    });
  }
}

async function find(manager: EntityManager, id: string): Promise<TenantRow> {
  const row = await manager.findOneBy(TenantRow, { id });
  if (!row) throw notFound('tenant', id);
  return row;
}
