import { Injectable } from '@nestjs/common';
import { type Caller, checkExpected } from '@postern/api';
import { ConfigStore, Database, EventTypeRow } from '@postern/database';
import { fitsCatalogue, jsonObject, memberOf, nameSchemas, Refusal, storable } from '@postern/domain';
import type { EntityManager } from 'typeorm';
import { z } from 'zod';
import { type Page, pageFrom, type PageQuery, timestamp } from '../resources/paging';
import { checkExample } from './check-example';

const schema = jsonObject(128).nullable().describe("A JSON Schema for the event's `data`.");
const example = jsonObject(64).nullable().describe("An example of the event's `data`. It must fit the schema.");

export const eventTypeInput = z.strictObject({
  description: z.string().trim().max(10_000).transform(storable),
  schema: schema.default(null),
  example: example.default(null),
});
export const eventTypeView = z.object({
  name: z.string(),
  description: z.string(),
  schema,
  example,
  created_at: timestamp,
});

nameSchemas({ EventTypeInput: eventTypeInput, EventType: eventTypeView });

export type EventTypeInput = z.output<typeof eventTypeInput>;
/** `schema` and `example` are JSON text. */
type EventTypeView = Omit<z.output<typeof eventTypeView>, 'schema' | 'example'> & Record<'schema' | 'example', string>;

const present = (row: EventTypeRow): EventTypeView => ({
  name: row.id,
  description: row.description,
  schema: row.schema ?? 'null',
  example: row.example ?? 'null',
  created_at: row.created_at,
});

/** The catalogue: the event types that the platform says it publishes. It is the same for all tenants. */
@Injectable()
export class EventTypes {
  constructor(
    private readonly database: Database,
    private readonly store: ConfigStore,
  ) {}

  /** `json` is the text that `input` was read from. */
  async put(
    caller: Caller,
    name: string,
    input: EventTypeInput,
    json: string,
  ): Promise<{ type: EventTypeView; isNew: boolean }> {
    if (input.schema) checkExample(input.schema, input.example);
    const asWritten = (field: 'schema' | 'example') => input[field] && memberOf(json, field);
    const fields = { description: input.description, schema: asWritten('schema'), example: asWritten('example') };
    const { result } = await this.store.change(async (manager) => {
      const old = await manager.findOneBy(EventTypeRow, { id: name });
      checkExpected(caller, old ? present(old) : undefined);
      const row = { id: name, ...fields, created_at: old?.created_at ?? new Date() };
      await manager.upsert(EventTypeRow, row, ['id']);
      return { type: present(row), isNew: !old };
    });
    return result;
  }

  async list(page: PageQuery): Promise<Page<EventTypeView>> {
    const { rows, limit } = await this.store.list(EventTypeRow, {}, page);
    return pageFrom(rows, 'created_at', limit, present);
  }

  async get(name: string): Promise<EventTypeView> {
    return present(await this.database.use((manager) => find(manager, name)));
  }

  /** Subscriptions to the type stay, and it can still be published. */
  async delete(caller: Caller, name: string): Promise<void> {
    await this.store.change(async (manager) => {
      const row = await find(manager, name);
      checkExpected(caller, present(row));
      await manager.remove(row);
    });
  }

  async exampleOf(name: string): Promise<string> {
    const row = await this.database.use((manager) => manager.findOneBy(EventTypeRow, { id: name }));
    if (row?.example) return row.example;
    const cause = row ? `${name} has no example in the catalogue` : `the catalogue has no type ${name}`;
    throw new Refusal('invalid', `event_type: ${cause}. GET /v1/event-types lists the types and their examples.`);
  }

  /** Refuses a subscription that fits no type, unless the webhook has it already. */
  async checkSubscriptions(wanted: string[] = [], existing: string[] = []): Promise<void> {
    const added = wanted.filter((subscription) => !existing.includes(subscription));
    if (added.length === 0) return;
    const rows = await this.database.use((manager) => manager.find(EventTypeRow, { select: { id: true } }));
    const names = rows.map(({ id }) => id);
    const unknown = added.filter((subscription) => !fitsCatalogue(subscription, names)).join(', ');
    if (unknown)
      throw new Refusal('invalid', `event_types: no type in the catalogue fits ${unknown}. See GET /v1/event-types.`);
  }
}

async function find(manager: EntityManager, name: string): Promise<EventTypeRow> {
  const row = await manager.findOneBy(EventTypeRow, { id: name });
  if (!row) throw new Refusal('not_found', `name: the catalogue has no type ${name}.`);
  return row;
}
