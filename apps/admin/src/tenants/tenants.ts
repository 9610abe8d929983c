import { Injectable } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import { Database, TenantRow } from '@postern/database';
import { DEFAULT_TENANT, label, randomId, Refusal } from '@postern/domain';
import { z } from 'zod';
import { type Page, type PageQuery, readPage, timestamp } from '../resources/paging';
import { notFound } from '../resources/resource';

export const tenantInput = z.strictObject({ name: label });
export const tenantView = z.object({ id: z.string(), name: z.string(), created_at: timestamp });

export type TenantInput = z.output<typeof tenantInput>;

@Injectable()
export class Tenants {
  constructor(
    private readonly database: Database,
    private readonly catalog: Catalog,
  ) {}

  async create({ name }: TenantInput): Promise<TenantRow> {
    const row = { id: randomId(), name, created_at: new Date() };
    await this.database.use((manager) => manager.insert(TenantRow, row));
    return row;
  }

  list(page: PageQuery): Promise<Page<TenantRow>> {
    return this.database.use((manager) =>
      readPage(manager.createQueryBuilder(TenantRow, 'row'), 'created_at', page, (row) => row),
    );
  }

  async get(id: string): Promise<TenantRow> {
    const row = await this.database.use((manager) => manager.findOneBy(TenantRow, { id }));
    if (!row) throw notFound('tenant', id);
    return row;
  }

  async update(id: string, { name }: TenantInput): Promise<TenantRow> {
    await this.database.use((manager) => manager.update(TenantRow, { id }, { name }));
    return this.get(id);
  }

  /** Its keys, domains, routes and webhooks go with it. */
  async delete(id: string): Promise<void> {
    if (id === DEFAULT_TENANT) throw new Refusal('conflict', 'id: the default tenant cannot be deleted.');
    const { affected } = await this.database.use((manager) => manager.delete(TenantRow, { id }));
    if (!affected) throw notFound('tenant', id);
    await this.catalog.sync();
  }
}
