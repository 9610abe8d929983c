import type { PublishedBatch } from '../client/api.generated';
import { ApiError, Client } from '../client/client';
import { type Pool, type Sql, transaction } from '../inbox/postgres';
import { batchOf, halve, readRows, type Row } from './rows';

export interface RelayOptions {
  /** How often to look for rows while there are none. 200 by default. */
  pollMs?: number;
  /** Gets the number of events in each batch that Postern has accepted. */
  onPublished?: (count: number) => void;
  /** Gets a `RefusedRow`, or a fault after which the relay tries again. `console.error` by default. */
  onError?: (error: unknown) => void;
}

/** Postern cannot take this row. It stays in the table, with the reason in its `error` column. */
export class RefusedRow extends Error {
  override readonly name = 'RefusedRow';

  constructor(
    readonly id: string,
    readonly reason: string,
  ) {
    super(`Row ${id} was refused, and is kept: ${reason}`);
  }
}

const MAX_FAULT_WAIT_MS = 10_000;
/** How long a tenant that is over its quota is passed over. */
const QUOTA_WAIT_MS = 1000;
/** The relay tries again by itself, so that one tenant's wait is not every tenant's. */
const ONE_TRY = { retries: 0, timeoutMs: 30_000 };
/** A relay that hangs, or has lost its network, gives up its turn after this. It is longer than a call to Postern. */
const TURN = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '45s'`;
const EVENT_AT_FAULT = /(^|(?<=; ))events\[\d+\]\.?/g;
const TENANT_AT_FAULT = /^events\[\d+\]\.(tenant_id: .*?)(?:; events\[|$)/;

/**
 * Publishes an outbox's rows, oldest first, and deletes them. Relays take turns by a lock, so no row overtakes another.
 * Each row has an idempotency key, so one that is sent again after a crash is still one event.
 */
export class Relay {
  private readonly client: Client;
  private readonly onError: (error: unknown) => void;
  private readonly loop: Promise<void>;
  /** For each tenant that is over its quota, the time until which its rows wait. */
  private readonly waiting = new Map<string, number>();
  private isStopping = false;
  private wake?: () => void;

  constructor(
    private readonly pool: Pool,
    private readonly table: string,
    client: Client,
    private readonly options: RelayOptions,
  ) {
    const clientOptions = { ...client.options, ...ONE_TRY };
    this.client = new Client(clientOptions);
    this.onError = options.onError ?? console.error;
    this.loop = this.run(options.pollMs ?? 200);
  }

  /** Resolves once the request under way has ended. */
  async stop(): Promise<void> {
    this.isStopping = true;
    this.wake?.();
    await this.loop;
  }

  private async run(pollMs: number): Promise<void> {
    for (let faults = 0; !this.isStopping;) {
      try {
        if (!(await this.takeTurn())) await this.sleep(pollMs);
        faults = 0;
      } catch (error) {
        this.onError(error);
        await this.sleep(Math.min(250 * 2 ** faults++, MAX_FAULT_WAIT_MS));
      }
    }
  }

  /** Says whether there were rows. What was done before a fault is committed all the same. */
  private async takeTurn(): Promise<boolean> {
    for (const [tenant, until] of this.waiting) if (until <= performance.now()) this.waiting.delete(tenant);
    let rows: Row[] = [];
    let published = Promise.resolve();
    await transaction(this.pool, async (sql) => {
      await sql.query(TURN);
      const lock = 'SELECT WHERE pg_try_advisory_xact_lock(hashtext($1), $2::regclass::oid::int)';
      if (!(await sql.query(lock, ['postern relay', this.table])).rowCount) return;
      rows = await readRows(sql, this.table, [...this.waiting.keys()]);
      published = this.publish(sql, rows);
      await published.catch(() => undefined);
    });
    await published;
    return rows.length > 0;
  }

  /** Postern refuses a batch as a whole, so a refused one is halved until the row or the tenant at fault is alone. */
  private async publish(sql: Sql, offered: Row[]): Promise<void> {
    const rows = offered.filter(({ tenant }) => !this.waiting.has(tenant));
    const [first] = rows;
    if (!first || this.isStopping) return;
    const refusal = await this.send(rows);
    const isOneTenant = rows.every(({ tenant }) => tenant === first.tenant);
    const aboutTenant = isOneTenant && first.tenant && TENANT_AT_FAULT.exec(refusal?.message ?? '')?.[1];
    if (!refusal) {
      await sql.query(`DELETE FROM ${this.table} WHERE id = ANY($1::bigint[])`, [rows.map(({ id }) => id)]);
      this.options.onPublished?.(rows.length);
    } else if (refusal.status === 429 && isOneTenant) {
      this.waiting.set(first.tenant, performance.now() + QUOTA_WAIT_MS);
    } else if (aboutTenant) {
      await this.refuse(sql, rows, aboutTenant);
    } else if (rows.length > 1) {
      for (const half of halve(rows)) await this.publish(sql, half);
    } else {
      await this.refuse(sql, rows, refusal.message.replace(EVENT_AT_FAULT, ''));
    }
  }

  private async refuse(sql: Sql, rows: Row[], reason: string): Promise<void> {
    const ids = rows.map(({ id }) => id);
    await sql.query(`UPDATE ${this.table} SET error = $2 WHERE id = ANY($1::bigint[])`, [ids, reason]);
    for (const id of ids) this.onError(new RefusedRow(id, reason));
  }

  /** Gives a refusal that is about the rows. Any other error, such as a wrong key or URL, is thrown and marks no row. */
  private async send(rows: Row[]): Promise<ApiError | undefined> {
    const large = rows.find(({ data }) => data === null);
    if (large) return new ApiError(413, `data: is ${large.bytes} bytes, over the limit of 1 MiB.`);
    try {
      const answer: unknown = await this.client.request('POST /v1/events/batch', { json: batchOf(rows) });
      // A wrong URL can lead to a server that answers 200 to anything, and the rows must not be deleted then.
      if ((answer as Partial<PublishedBatch> | undefined)?.event_ids?.length === rows.length) return undefined;
      throw new Error("The answer to a batch has no event ids. Check that the URL is Postern's.");
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if ([413, 429].includes(error.status) || error.message.startsWith('events[')) return error;
      throw error;
    }
  }

  private async sleep(ms: number): Promise<void> {
    if (this.isStopping) return;
    let timer;
    await new Promise<void>((resolve) => (timer = setTimeout((this.wake = resolve), ms)));
    clearTimeout(timer);
  }
}
