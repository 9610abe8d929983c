import type { Client } from '../client/client';
import type { Pool, Sql } from '../inbox/postgres';
import { stringifyJson } from '../json/exact-json';
import { Relay, type RelayOptions } from './relay';
import { createTable, migrateTable } from './schema';

export interface OutboxOptions {
  /** `postern_outbox` by default. */
  table?: string;
}

export interface OutboxEvent {
  event_type: string;
  /** An object, or JSON text. Text is kept untouched. */
  data: object | string;
  /** By default, the tenant that the relay's key acts on. */
  tenant_id?: string;
  ordering_key?: string;
  /** By default each row has a key of its own, so it is one event however often it is sent. */
  idempotency_key?: string;
  /** By default, the start of the transaction. */
  occurred_at?: Date | string;
  traceparent?: string;
  tracestate?: string;
}

/** Keeps events in your own database, so that each commits or rolls back with the change that it reports. */
export class Outbox {
  private readonly name: string;
  private readonly table: string;

  constructor(
    private readonly pool: Pool,
    { table = 'postern_outbox' }: OutboxOptions = {},
  ) {
    if (!/^[a-z_][a-z0-9_]{0,49}$/.test(table)) throw new TypeError('table must be up to 50 of a-z, 0-9 and _.');
    this.name = table;
    this.table = `"${table}"`;
  }

  /** The statements that create the table, for your own migration tool. */
  get schema(): string {
    return createTable(this.name);
  }

  /** Creates the table if it is missing. Several processes may call this at once. */
  migrate(): Promise<void> {
    return migrateTable(this.pool, this.name);
  }

  /** Adds an event. `sql` is the connection on which your transaction is open. */
  async add(sql: Sql, event: OutboxEvent): Promise<void> {
    const { event_type, data, tenant_id, ordering_key, idempotency_key, occurred_at, traceparent, tracestate } = event;
    const text = typeof data === 'string' ? data : stringifyJson(data);
    await sql.query(
      `INSERT INTO ${this.table}
         (event_type, data, tenant_id, ordering_key, idempotency_key, occurred_at, traceparent, tracestate)
       VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
      [event_type, text, tenant_id, ordering_key, idempotency_key, occurred_at, traceparent, tracestate],
    );
  }

  /** Publishes the rows until it is stopped, as `postern relay` does. Any number of relays may share an outbox. */
  relay(client: Client, options: RelayOptions = {}): Relay {
    return new Relay(this.pool, this.table, client, options);
  }

  /** Offers every row that Postern refused to the relay again, and gives their number. */
  async retryFailed(): Promise<number> {
    const { rowCount } = await this.pool.query(`UPDATE ${this.table} SET error = NULL WHERE error IS NOT NULL`);
    return rowCount ?? 0;
  }
}
