import { Inject } from '@nestjs/common';
import { type Caller, checkExpected, seedOf } from '@postern/api';
import { Catalog } from '@postern/catalog';
import { ConfigStore, Database, type OwnedRow } from '@postern/database';
import { ALL_TENANTS, DEFAULT_TENANT, Refusal } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { Any, type EntityManager, type EntityTarget, type FindOneOptions, type FindOptionsWhere, Not } from 'typeorm';
import { ConfigWriter } from './config-writer';
import { type Page, pageFrom, type PageQuery } from './paging';

export const notFound = (noun: string, id: string) => new Refusal('not_found', `id: there is no ${noun} ${id}.`);

/** What every kind of a tenant's configuration has in common. Each query names the tenant. */
export abstract class Resource<Row extends OwnedRow, View> {
  @Inject(Database) protected readonly database!: Database;
  @Inject(ConfigStore) private readonly configStore!: ConfigStore;
  @Inject(Settings) private readonly installation!: Settings;
  @Inject(Catalog) protected readonly catalog!: Catalog;
  @Inject(ConfigWriter) protected readonly config!: ConfigWriter;

  constructor(
    private readonly entity: EntityTarget<Row>,
    private readonly noun: string,
  ) {}

  /** Without a caller, it gives what any key may see. */
  abstract present(row: Row, caller?: Caller): View;

  async list(caller: Caller, page: PageQuery): Promise<Page<View>> {
    const { tenantId, isOperator, portal } = caller;
    const tenant_id = isOperator && tenantId === DEFAULT_TENANT ? Any([tenantId, ALL_TENANTS]) : tenantId;
    const where = { tenant_id, ...(portal && { id: Not(Any(portal.mailWebhooks)) }) };
    const { rows, limit } = await this.configStore.list(this.entity, where, page);
    return pageFrom(rows, 'created_at', limit, (row) => this.present(row, caller));
  }

  async get(tenantId: string, id: string, caller?: Caller): Promise<View> {
    return this.present(await this.row(tenantId, id), caller);
  }

  row(tenantId: string, id: string): Promise<Row> {
    return this.database.use((manager) => this.find(manager, tenantId, id));
  }

  async delete(caller: Caller, id: string): Promise<void> {
    await this.config.change(caller.tenantId, async (manager) =>
      manager.remove(await this.findToChange(manager, caller, id)),
    );
  }

  protected identity(caller: Caller) {
    const { id, at } = seedOf(caller);
    return { id, tenant_id: caller.tenantId, created_at: at };
  }

  /** The row exists already where this call repeats one that was cut short. */
  protected async insert(row: Row, check?: (manager: EntityManager) => Promise<void>): Promise<View> {
    await this.config.create(row.tenant_id, async (manager) => {
      await check?.(manager);
      if (await manager.existsBy(this.entity, { id: row.id } as FindOptionsWhere<Row>)) return;
      await this.checkCap(manager, row.tenant_id);
      await manager.insert(this.entity, row as never);
    });
    return this.present(row);
  }

  /** Reads, edits and writes back, with no other change in between. */
  protected modify(caller: Caller, id: string, edit: (row: Row) => Partial<Row>): Promise<View> {
    return this.config.change(caller.tenantId, async (manager) => {
      const row = await this.findToChange(manager, caller, id);
      return this.present(await manager.save(Object.assign(row, edit(row))), caller);
    });
  }

  /** Locks the row too, because the dispatcher writes a breaker's state without the configuration lock. */
  protected async findToChange(manager: EntityManager, caller: Caller, id: string): Promise<Row> {
    const row = await this.find(manager, caller.tenantId, id, { mode: 'for_no_key_update' });
    if (caller.ifMatch !== undefined || caller.echoed) checkExpected(caller, this.present(row, caller));
    return row;
  }

  protected async find(
    manager: EntityManager,
    tenantId: string,
    id: string,
    lock?: FindOneOptions['lock'],
  ): Promise<Row> {
    const where = { tenant_id: tenantId, id } as FindOptionsWhere<Row>;
    const row = await manager.findOne(this.entity, { where, lock });
    if (!row) throw notFound(this.noun, id);
    return row;
  }

  /** It counts under the configuration lock, so calls that race cannot pass the cap together. */
  private async checkCap(manager: EntityManager, tenantId: string): Promise<void> {
    const cap = this.installation.values.max_per_tenant;
    if ((await manager.countBy(this.entity, { tenant_id: tenantId } as FindOptionsWhere<Row>)) < cap) return;
    throw new Refusal(
      'conflict',
      `This tenant has reached its limit of ${cap} ${this.noun}s. Delete some, or ask the operator to raise POSTERN_MAX_PER_TENANT.`,
    );
  }
}
