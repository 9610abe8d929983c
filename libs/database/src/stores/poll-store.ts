import { once } from 'node:events';
import type { Session } from '../database';
import { withBodies } from '../rows';
import type { RetentionRun } from './retention/retention-run';
import { Store } from './store';

/** A webhook, and the name under which its dispatcher offers its messages. */
export interface PollOwner {
  webhook_id: string;
  owner: string;
}

export interface PollOffer extends PollOwner {
  delivery_id: string;
  /** The email whose erasure ends the offer. */
  email_id?: string;
  /** Pollers get the lowest first. */
  position: number;
  /** The `updated_at` of the webhook that it was signed for. */
  webhook_updated_ms: number;
  /** How long it waits for a poller. */
  wait_ms: number;
  /** The JSON that a poller gets. */
  message: Buffer;
}

export interface PollAnswer {
  count: number;
  /** The messages, with commas between them. */
  messages: string;
}

export interface PollAcknowledgement {
  webhookId: string;
  deliveryIds: string[];
}

/** What became of some of a webhook's messages. */
export interface PollOutcome {
  webhookId: string;
  deliveryIds: string[];
  isAcknowledged: boolean;
  /** How long a poller had them. It is null where none took them. */
  heldMs: number | null;
}

/** How long work gathers for a statement, given how many webhooks the last one served. A lone webhook never waits. */
export const pollLingerMs = (previousWebhooks: number): number => Math.min((previousWebhooks - 1) * 2, 10);

/** Each notice names a webhook. One on `offers` also says how many messages it is about. */
const CHANNELS = { offers: 'postern_poll_offers', outcomes: 'postern_poll_outcomes' };
const MAX_ANSWER_BYTES = 4 * 1024 * 1024;
/** An answer of this size is never put off for the sake of others. */
const SMALL_ANSWER_BYTES = 64 * 1024;
const ID = /^[\w-]+$/;

/**
 * A message that a poller holds stays with that poller, and only gets its new owner. Rows are locked in the order of the
 * key, as acknowledgements lock them.
 */
const OFFER = `
  WITH offered AS (
    INSERT INTO poll_messages AS old (webhook_id, delivery_id, owner, position, webhook_updated_at, email_id, ends_at, message)
    SELECT webhook_id, delivery_id, owner, position, timestamptz 'epoch' + webhook_updated_ms * interval '1 ms', email_id,
      now() + wait_ms * interval '1 ms', substring($2::bytea FROM start FOR size)
    FROM (
      SELECT * FROM json_to_recordset($1) AS given (
        webhook_id text, delivery_id text, owner text, position bigint, webhook_updated_ms bigint, email_id text,
        wait_ms int, start int, size int
      ) ORDER BY webhook_id COLLATE "C", delivery_id COLLATE "C"
    ) AS sorted
    ON CONFLICT (webhook_id, delivery_id) DO UPDATE SET owner = excluded.owner, position = excluded.position,
      webhook_updated_at = excluded.webhook_updated_at,
      ends_at = CASE WHEN old.polled_at IS NULL THEN excluded.ends_at ELSE old.ends_at END,
      message = CASE WHEN old.polled_at IS NULL THEN excluded.message END
    RETURNING webhook_id
  )
  SELECT count(pg_notify('${CHANNELS.offers}', notice))
  FROM (SELECT webhook_id || ' ' || count(*) AS notice FROM offered GROUP BY webhook_id) AS notices`;

const WITHDRAW = `
  DELETE FROM poll_messages WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM poll_messages WHERE webhook_id = ANY($2) AND owner = $1 AND polled_at IS NULL FOR UPDATE SKIP LOCKED
  ))`;

const ERASE = `
  UPDATE poll_messages SET ends_at = '-infinity', message = NULL WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM poll_messages WHERE email_id = ANY($1) AND message IS NOT NULL FOR UPDATE SKIP LOCKED
  ))`;

/**
 * Owns `poll_messages`, where a dispatcher offers signed messages to pollers and learns what became of them. Each of
 * these deliveries also stays in Kafka or the backlog, so losing a message here repeats it and never loses it.
 *
 * A statement costs far more than a row, so each serves many webhooks. The table's migration has the functions.
 */
export class PollStore extends Store {
  /** No two of the offers may be for the same delivery. */
  async offer(offers: PollOffer[]): Promise<void> {
    const rows = withBodies(
      offers,
      ({ message }) => message,
      (offer) => ({ ...offer, message: undefined }),
    );
    await this.database.query(OFFER, [...rows]);
  }

  /**
   * Gives each poll its webhook's oldest offers, for the webhook's timeout. A poll gets undefined, and should ask again,
   * where its answer would be large and those before it are large already.
   */
  async take(polls: { webhookId: string; limit: number }[]): Promise<(PollAnswer | undefined)[]> {
    const rows = await this.database.query<{ poll: number; count: number; messages: string | null }>(
      'SELECT * FROM take_poll_messages($1, $2, $3, $4)',
      [polls.map(({ webhookId }) => webhookId), polls.map(({ limit }) => limit), MAX_ANSWER_BYTES, SMALL_ANSWER_BYTES],
    );
    const answers = polls.map((): PollAnswer | undefined => ({ count: 0, messages: '' }));
    for (const { poll, count, messages } of rows) answers[poll] = messages === null ? undefined : { count, messages };
    return answers;
  }

  /** Gives, for each acknowledgement, those of its ids that a poller still held. */
  async acknowledge(acknowledgements: PollAcknowledgement[]): Promise<string[][]> {
    const named = new Map<string, string[]>();
    for (const { webhookId, deliveryIds } of acknowledgements)
      named.set(webhookId, (named.get(webhookId) ?? []).concat(deliveryIds.filter((id) => ID.test(id))));
    // With one list for each webhook, and those sorted, all replicas lock rows in the same order and cannot deadlock.
    const webhookIds = [...named.keys()].sort();
    const rows = await this.database.query<{ webhook: string; delivery_ids: string }>(
      'SELECT * FROM acknowledge_poll_messages($1, $2)',
      [webhookIds, webhookIds.map((id) => named.get(id)?.join())],
    );
    const held = new Map(rows.map(({ webhook, delivery_ids }) => [webhook, new Set(delivery_ids.split(','))]));
    return acknowledgements.map(({ webhookId, deliveryIds }) =>
      deliveryIds.filter((id) => held.get(webhookId)?.delete(id)),
    );
  }

  /** Removes the owners' messages that were acknowledged, have timed out or were not polled, and says which. */
  async collect(owners: PollOwner[]): Promise<PollOutcome[]> {
    const sql = `
      SELECT webhook AS "webhookId", delivery_ids AS ids, is_acknowledged AS "isAcknowledged", held_ms AS "heldMs"
      FROM collect_poll_messages($1, $2)`;
    const values = [owners.map(({ webhook_id }) => webhook_id), owners.map(({ owner }) => owner)];
    const rows = await this.database.query<Omit<PollOutcome, 'deliveryIds'> & { ids: string }>(sql, values);
    return rows.map(({ ids, ...outcome }) => ({ ...outcome, deliveryIds: ids.split(',') }));
  }

  /** Removes the owner's offers. What a poller has taken stays, for the dispatcher that offers it next. */
  async withdraw(owner: string, webhookIds: string[]): Promise<void> {
    await this.database.query(WITHDRAW, [owner, webhookIds]);
  }

  /** Empties and ends the offers of erased emails. No poller can take one that this misses, and a later call finds it. */
  async eraseEmails(emailIds: string[], session: Session): Promise<void> {
    await session.query(ERASE, [emailIds]);
  }

  /** Resolves when the connection ends or the signal aborts. `onListening` may look for what it has missed. */
  async listen(
    channel: keyof typeof CHANNELS,
    onNotice: (webhookId: string, count: number) => void,
    onListening: () => void,
    signal: AbortSignal,
  ): Promise<void> {
    const client = await this.database.connect();
    try {
      client.on('notification', ({ payload = '' }) => {
        const [webhookId = '', count = 0] = payload.split(' ');
        onNotice(webhookId, Number(count));
      });
      await client.query(`LISTEN ${CHANNELS[channel]}`);
      onListening();
      await once(client, 'end', { signal }).catch(() => undefined);
    } finally {
      await client.end();
    }
  }

  /** Deletes what a dispatcher left behind and no other offered again, as when the webhook was deleted meanwhile. */
  async expire({ session }: RetentionRun): Promise<void> {
    await session.query(`DELETE FROM poll_messages WHERE ends_at < now() - interval '1 hour'`);
  }
}
