import type { Delivery, HoldReason } from '@postern/domain';
import type { Session } from '../database';
import { applyWrites, type BacklogEntry, type BacklogWrite } from './backlog-writes';
import { Store } from './store';

export type { BacklogEntry, BacklogWrite };

/** One dispatcher's ownership of a partition. Each new owner raises the epoch, which shuts out the one before. */
export interface PartitionClaim {
  partition: number;
  epoch: number;
}

/** A place in a webhook's ready rows, which are read in this order. */
export interface BacklogCursor {
  readyAt: number;
  position: number;
}

/** A row as a rebuild of the projection needs it. */
export interface WaitingDelivery {
  webhook_id: string;
  position: string;
  delivery_id: string;
  delivery: Delivery;
  held_at: number;
  reason: HoldReason;
}

interface EntryRow {
  position: string;
  ordering_key: string | null;
  held_at: string;
  ready_at: string;
  delivery: Omit<Delivery, 'body'>;
  body?: Buffer;
}

const MAX_PAGE_BYTES = 4 * 1024 * 1024;
const COLUMNS = 'position, ordering_key, held_at, ready_at, delivery';
const UNREAD = '(ready_at, position) > ($2, $3)';
const UNSENDABLE = { webhook_deleted: 'true', cancelled: "approval = 'cancelled'", expired: 'approval IS NULL' };

/** Why a delivery ends without being sent. */
export type DropReason = keyof typeof UNSENDABLE;

/** In SQL, whether an email has a delivery in the backlog. It lets one statement both ask and delete. */
export const isEmailHeld = (emailId: string): string =>
  `EXISTS (SELECT FROM backlog WHERE delivery->>'email_id' = ${emailId} COLLATE "default")`;

/** Owns `backlog`, where deliveries wait for anything longer than a moment, and `partition_epochs`. */
export class BacklogStore extends Store {
  async claim(partition: number): Promise<PartitionClaim> {
    const sql = `
      INSERT INTO partition_epochs VALUES ($1, 1)
      ON CONFLICT (partition) DO UPDATE SET epoch = partition_epochs.epoch + 1 RETURNING partition, epoch`;
    const [claim] = await this.database.query<PartitionClaim>(sql, [partition]);
    if (!claim) throw takenOver();
    return claim;
  }

  /** The query skips from one webhook to the next through the index, however many rows each has. */
  async webhookIds(): Promise<string[]> {
    const sql = `
      WITH RECURSIVE found (id) AS (
        SELECT min(webhook_id) FROM backlog
        UNION ALL SELECT (SELECT min(webhook_id) FROM backlog WHERE webhook_id > id) FROM found WHERE id IS NOT NULL
      )
      SELECT id FROM found WHERE id IS NOT NULL`;
    return (await this.database.query<{ id: string }>(sql)).map(({ id }) => id);
  }

  /** Applies the writes in one transaction, as `applyWrites` describes. Throws if the claim is no longer the newest. */
  async write({ partition, epoch }: PartitionClaim, writes: BacklogWrite[], readyAt: number): Promise<void> {
    const sql = 'SELECT FROM partition_epochs WHERE partition = $1 AND epoch = $2 FOR SHARE';
    const isOwner = await this.database.transaction(async (manager) => {
      if ((await manager.query<unknown[]>(sql, [partition, epoch])).length === 0) return false;
      await applyWrites(manager, writes, readyAt);
      return true;
    });
    if (!isOwner) throw takenOver();
  }

  /** The rows after the cursor that are ready by `readyBy`, and the cursor after them. An old claim reads nothing. */
  async readReady(claim: PartitionClaim, webhookId: string, after: BacklogCursor, readyBy: number, limit: number) {
    const sql = `
      SELECT ${COLUMNS}, body FROM (
        SELECT ${COLUMNS}, body, sum(octet_length(body)) OVER (ORDER BY ready_at, position ROWS UNBOUNDED PRECEDING) AS bytes
        FROM backlog WHERE webhook_id = $1 AND ${UNREAD} AND ready_at <= $4
          AND EXISTS (SELECT FROM partition_epochs WHERE partition = $6 AND epoch = $7)
        ORDER BY ready_at, position LIMIT $5
      ) AS page WHERE bytes <= ${MAX_PAGE_BYTES} ORDER BY ready_at, position`;
    const values = [webhookId, after.readyAt, after.position, readyBy, limit, claim.partition, claim.epoch];
    const rows = await this.database.query<EntryRow>(sql, values);
    const last = rows.at(-1);
    const cursor = last ? { readyAt: Number(last.ready_at), position: Number(last.position) } : after;
    return { entries: rows.map(entryOf), cursor };
  }

  /**
   * For each key that has exactly one ready row, the rows that will become ready after it, in order. They end before
   * the first that awaits approval. An old claim reads nothing.
   */
  async readSuccessors(claim: PartitionClaim, webhookId: string, keys: string[], rowsOfEach: number, maxBytes: number) {
    const sql = `
      SELECT ${COLUMNS}, body FROM (
        SELECT next.*, sum(octet_length(body) + 1024) OVER (ORDER BY position ROWS UNBOUNDED PRECEDING) AS bytes,
          bool_or(approval IS NOT NULL) OVER (PARTITION BY ordering_key ORDER BY position) AS is_blocked,
          count(ready_at) OVER (PARTITION BY ordering_key) AS ready
        FROM unnest($2::text[]) AS given (key), LATERAL (
          SELECT ${COLUMNS}, approval, body FROM backlog WHERE webhook_id = $1 AND ordering_key = given.key
          ORDER BY ready_at IS NULL, position LIMIT $3 + 1
        ) AS next
        WHERE EXISTS (SELECT FROM partition_epochs WHERE partition = $5 AND epoch = $6)
      ) AS page WHERE ready = 1 AND ready_at IS NULL AND bytes <= $4 AND NOT is_blocked ORDER BY position`;
    const values = [webhookId, [...new Set(keys)], rowsOfEach, maxBytes, claim.partition, claim.epoch];
    const byKey = new Map<string | undefined, BacklogEntry[]>(keys.map((key) => [key, []]));
    for (const entry of (await this.database.query<EntryRow>(sql, values)).map(entryOf))
      byKey.get(entry.key)?.push(entry);
    return byKey;
  }

  /** When the first row after the cursor is ready, if one has a time. Throws if the claim is no longer the newest. */
  async nextReadiness(claim: PartitionClaim, webhookId: string, after: BacklogCursor) {
    const sql = `
      SELECT (SELECT ready_at::float8 FROM backlog WHERE webhook_id = $1 AND ${UNREAD} AND ready_at IS NOT NULL ORDER BY backlog.ready_at LIMIT 1),
        (SELECT min(position) FROM backlog WHERE webhook_id = $1) IS NOT NULL AS has_rows
      FROM partition_epochs WHERE partition = $4 AND epoch = $5`;
    const values = [webhookId, after.readyAt, after.position, claim.partition, claim.epoch];
    const [row] = await this.database.query<{ ready_at: number | null; has_rows: boolean }>(sql, values);
    if (!row) throw takenOver();
    return { nextReadyAt: row.ready_at ?? undefined, hasRows: row.has_rows };
  }

  /** Of the oldest unread rows past `after`, those that will never be sent for this reason. They come without bodies. */
  async findUnsendable(
    webhookId: string,
    cursor: BacklogCursor,
    { reason, after, heldBefore }: { reason: DropReason; after?: BacklogEntry; heldBefore?: number },
  ): Promise<BacklogEntry[]> {
    const sql = `
      SELECT * FROM (
        SELECT ${COLUMNS} FROM backlog
        WHERE webhook_id = $1 AND position > $4 AND ${UNSENDABLE[reason]} AND (ready_at IS NULL OR ${UNREAD})
        ORDER BY position LIMIT 1000
      ) AS oldest WHERE $5::bigint IS NULL OR held_at < $5 ORDER BY position`;
    // A recovery leaves positions below 0.
    const values = [webhookId, cursor.readyAt, cursor.position, after?.position ?? Number.MIN_SAFE_INTEGER, heldBefore];
    return (await this.database.query<EntryRow>(sql, values)).map(entryOf);
  }

  /** Records a person's answer for deliveries that the loop guard holds, and gives how many those were. */
  setApproval(
    tenantId: string,
    webhookId: string,
    approval: 'released' | 'cancelled',
    { correspondent, deliveryIds }: { correspondent?: string; deliveryIds?: string[] },
  ): Promise<number> {
    const sql = `
      WITH answered AS (
        UPDATE backlog SET approval = $3
        WHERE tenant_id = $1 AND webhook_id = $2 AND approval = 'awaited'
          AND ($4::text IS NULL OR correspondent = $4) AND ($5::text[] IS NULL OR delivery_id = ANY($5))
        RETURNING delivery_id
      )
      SELECT count(DISTINCT delivery_id)::int FROM answered`;
    return this.database.transaction(async (session: Session) => {
      const values = [tenantId, webhookId, approval, correspondent, deliveryIds];
      const [row] = await session.query<{ count: number }>(sql, values);
      await this.requestReview([webhookId], session);
      return row?.count ?? 0;
    });
  }

  /** How many deliveries the loop guard holds for each of these webhooks, where it holds any. */
  countAwaited(webhookIds: string[], withoutMail: boolean): Promise<{ webhook_id: string; count: number }[]> {
    const sql = `
      SELECT webhook_id, count(DISTINCT delivery_id)::int FROM backlog
      WHERE webhook_id = ANY($1) AND approval = 'awaited' AND NOT ($2 AND delivery->>'email_id' IS NOT NULL)
      GROUP BY webhook_id ORDER BY webhook_id`;
    return this.database.query(sql, [webhookIds, withoutMail]);
  }

  /** Those of these deliveries that the loop guard still holds. */
  findAwaited(
    deliveries: { id: string; webhook_id: string }[],
  ): Promise<{ delivery_id: string; correspondent: string | null }[]> {
    const sql = `
      SELECT delivery_id, correspondent FROM backlog
      WHERE webhook_id = ANY($1) AND approval = 'awaited' AND delivery_id = ANY($2)`;
    const webhookIds = new Set(deliveries.map(({ webhook_id }) => webhook_id));
    return this.database.query(sql, [[...webhookIds], deliveries.map(({ id }) => id)]);
  }

  /** Empties the held deliveries of erased emails, and has their dispatchers cancel them. */
  eraseEmails(emailIds: string[], session: Session): Promise<void> {
    return this.erase(`delivery->>'email_id' = ANY($1)`, [emailIds], session);
  }

  /** The same for events and their replays. No index leads to an event, so this reads the rows of its tenant's webhooks. */
  eraseEvents(events: { tenant_id: string; id: string }[], session: Session): Promise<void> {
    const condition = `
      webhook_id = ANY(ARRAY(SELECT id FROM webhooks WHERE tenant_id = ANY($1)))
      AND coalesce(delivery->>'replay_of', delivery->>'event_id') = ANY($2)`;
    return this.erase(condition, [events.map(({ tenant_id }) => tenant_id), events.map(({ id }) => id)], session);
  }

  private async erase(condition: string, values: unknown[], session: Session): Promise<void> {
    const sql = `
      WITH cancelled AS (
        UPDATE backlog SET approval = 'cancelled', ready_at = NULL, body = '', correspondent = NULL,
          delivery = (delivery::jsonb - 'correspondent')::json
        WHERE ${condition} AND body <> '' RETURNING webhook_id
      )
      SELECT DISTINCT webhook_id AS id FROM cancelled`;
    const webhookIds = (await session.query<{ id: string }>(sql, values)).map(({ id }) => id);
    if (webhookIds.length > 0) await this.requestReview(webhookIds, session);
  }

  /** The webhooks for which the loop guard holds this email. */
  async webhooksAwaitingApproval(emailId: string, session: Session = this.database): Promise<string[]> {
    const sql = `SELECT webhook_id AS id FROM backlog WHERE delivery->>'email_id' = $1 AND approval = 'awaited'`;
    return (await session.query<{ id: string }>(sql, [emailId])).map(({ id }) => id);
  }

  /** Whether a delivery has been ready since before this time and is still not sent. Those in flight have rows too. */
  async hasOverdueRows(webhookId: string, readyBefore: number, session: Session = this.database): Promise<boolean> {
    const sql = `
      SELECT FROM backlog WHERE webhook_id = $1 AND ready_at < $2
      ORDER BY ready_at OFFSET (SELECT max_concurrency FROM webhooks WHERE id = $1) LIMIT 1`;
    return (await session.query(sql, [webhookId, readyBefore])).length > 0;
  }

  /** This reads the whole table. */
  async totals(): Promise<{ deliveries: number; webhooks: number; oldest_held_at: Date | null }> {
    const sql = `
      SELECT coalesce(sum(count), 0)::int AS deliveries, count(*)::int AS webhooks,
        CASE WHEN count(*) > 0 THEN least(to_timestamp(min(min) / 1000.0), now()) END AS oldest_held_at
      FROM (SELECT count(*), min(held_at) FROM backlog GROUP BY webhook_id) AS each`;
    const [row] = await this.database.query<{ deliveries: number; webhooks: number; oldest_held_at: Date | null }>(sql);
    return row ?? { deliveries: 0, webhooks: 0, oldest_held_at: null };
  }

  /** One page of the whole table. A row does not keep its reason, so that is read from how its webhook stands now. */
  pageForRebuild(last: WaitingDelivery | undefined, session: Session = this.database): Promise<WaitingDelivery[]> {
    const sql = `
      SELECT webhook_id, position, delivery_id, delivery, held_at::float8,
        CASE WHEN approval IS NOT NULL THEN 'loop_guard' WHEN paused THEN 'paused'
          WHEN unhealthy_since IS NOT NULL THEN 'circuit_open' WHEN poll_token_hash IS NOT NULL THEN 'poll'
          WHEN ordering_key IS NOT NULL THEN 'ordered'
          WHEN rate_limit IS NOT NULL THEN 'rate_limit' ELSE 'slow' END AS reason
      FROM (
        SELECT webhook_id, position, delivery_id, delivery, held_at, approval, ordering_key FROM backlog
        WHERE (webhook_id, position, delivery_id) > ($1, $2, $3) ORDER BY 1, 2, 3 LIMIT 2000
      ) AS page LEFT JOIN webhooks ON id = webhook_id ORDER BY 1, 2, 3`;
    return session.query(sql, last ? [last.webhook_id, last.position, last.delivery_id] : ['', '-1', '']);
  }

  /** Tells the webhooks' dispatchers that rows were released or cancelled. The request reaches them as configuration. */
  private async requestReview(webhookIds: string[], session: Session): Promise<void> {
    await session.query('UPDATE webhooks SET backlog_review_requested_at = now() WHERE id = ANY($1)', [webhookIds]);
  }
}

const takenOver = () => new Error('Another dispatcher has taken over the partition');

function entryOf({ position, ordering_key, held_at, delivery, body = Buffer.alloc(0) }: EntryRow): BacklogEntry {
  return {
    item: Object.assign(delivery, { body }),
    position: Number(position),
    key: ordering_key ?? undefined,
    heldAt: Number(held_at),
  };
}
