import { Injectable } from '@nestjs/common';
import {
  type Answer,
  type Change,
  type History,
  historyOf,
  mergeByDelivery,
  type Named,
  type Status,
} from '@postern/domain';
import { Database, type Session } from '../../database';
import { Parameters } from '../../rows';
import type { EmailKey } from '../emails/email-store';
import { DELIVERIES_OF_EVENTS, type EventKey } from '../events/event-erasure';
import { deliveriesOfEmails, deliveriesWith, deliveryWithId } from '../history/finders';
import { BY_INDEXES, IN_INDEX_ORDER, queryWith } from '../history/listing';
import { lockHistoryOf, writeHistory } from '../history/periods';
import { newestFirst, type PageRequest } from '../paging';
import { BATCH } from '../retention/retention-run';
import { Store } from '../store';
import { keyArrays, OLD_ANSWERS } from '../upgrade/old-tables';
import { UpgradeStore } from '../upgrade/upgrade-store';
import { counting, type CountRow } from './counting';
import { type DeliveryRow, historyOfRow, REPLAYS_OF_ROW, ROW, type RowWithAttempts } from './delivery-row';
import { DeliveryWriter } from './delivery-writer';
import { type DeliveryFilter, matching } from './filter';

const COLUMNS = 'id, tenant_id, webhook_id, event_id, event_type, email_id, replay_of';

const RETRYING = deliveriesWith('gone.tenant_id', `'retrying'`, { webhook_id: 'gone.webhook_id' });

const OF_WEBHOOKS = `
  SELECT found.* FROM json_to_recordset($1) AS gone (tenant_id text, webhook_id text), LATERAL (
    ${RETRYING.map((rows) => `(SELECT ${COLUMNS} FROM ${rows} ORDER BY second LIMIT ${BATCH})`).join(' UNION ALL ')}
  ) AS found LIMIT ${BATCH}`;

const OF_EMAILS = `SELECT ${COLUMNS} FROM ${deliveriesOfEmails('$1')} AS found WHERE status = 'retrying' LIMIT ${BATCH}`;

/** The deliveries of tenant $1 with the ids in $2. */
const GIVEN = `unnest($2::text[]) AS wanted, LATERAL ${deliveryWithId('$1', 'wanted')} AS found`;

const TRIED = `
  SELECT extract(epoch FROM updated_at - created_at)::float8 * 1000 AS ms FROM ${GIVEN}
  WHERE attempt_count > 0 OR status NOT IN ('pending', 'held')`;

const HISTORIES = `
  SELECT ${ROW}, attempts FROM unnest($1::text[], $2::text[]) AS given (tenant, wanted),
    LATERAL ${deliveryWithId('tenant', 'wanted')} AS found`;

const eraseAnswers = (condition: string) => `
  UPDATE delivery_rows SET answer = NULL, attempts = (SELECT jsonb_object_agg(key, value - 'answer') FROM jsonb_each(attempts))
  WHERE ${condition} AND (answer IS NOT NULL OR attempts @? '$.*.answer')`;

/** In SQL, the replays that came after the delivery `row`, newest first. */
const LATER_REPLAYS = `
  FROM ${REPLAYS_OF_ROW} AND replay.created_at >= row.created_at AND replay.id <> row.id
  ORDER BY replay.created_at DESC, replay.id DESC`;

const withReplayStatus = (rows: string) =>
  `SELECT row.*, (SELECT replay.status ${LATER_REPLAYS} LIMIT 1) AS replay_status FROM (${rows}) AS row`;

const FIND = withReplayStatus(`SELECT ${ROW}, attempts FROM ${deliveryWithId('$1', '$2::text')} AS found`);

const REPLAYS = `
  SELECT later.* FROM ${deliveryWithId('$1', '$2::text')} AS row, LATERAL (SELECT ${ROW} ${LATER_REPLAYS} LIMIT $3) AS later
  ORDER BY later.created_at DESC, later.id DESC`;

/** With the status of its latest replay. */
export type FoundDelivery = DeliveryRow & { replay_status: Status | null };

/** The projection of the delivery log, which it follows by a moment. */
@Injectable()
export class DeliveryStore extends Store {
  constructor(
    database: Database,
    private readonly upgrade: UpgradeStore,
  ) {
    super(database);
  }

  /** It is one transaction, and harmless to repeat. */
  async fold(changes: Change[]): Promise<void> {
    if (changes.length === 0) return;
    const histories = mergeByDelivery(changes.map(historyOf));
    // A delivery whose whole life is in this batch has no row yet, unless these records are repeats.
    const queued = new Set<string>();
    for (const { type, delivery_id } of changes) if (type === 'delivery.queued') queued.add(delivery_id);
    const isWhole = ({ id, status }: History) => status === 'delivered' && queued.has(id);
    await this.write((writer, isRetry) => writer.merge(histories, isRetry ? undefined : isWhole));
  }

  /** Their attempts must have been folded. */
  async addAnswers(answers: Answer[]): Promise<void> {
    if (answers.length > 0) await this.write((writer) => writer.addAnswers(answers));
  }

  /** One transaction, which may be tried more than once. */
  async write(work: (writer: DeliveryWriter, isRetry: boolean) => Promise<void>): Promise<void> {
    const hasOldRows = await this.upgrade.isLeft('deliveries');
    await writeHistory(this.database, (session, isRetry) => work(new DeliveryWriter(session, hasOldRows), isRetry));
  }

  async find(tenantId: string, id: string): Promise<(FoundDelivery & RowWithAttempts) | undefined> {
    return (await this.database.query<FoundDelivery & RowWithAttempts>(FIND, [tenantId, id]))[0];
  }

  async histories(keys: Pick<History, 'tenant_id' | 'id'>[], session: Session): Promise<Map<string, History>> {
    const rows = await session.query<RowWithAttempts>(HISTORIES, keyArrays(keys));
    return new Map(rows.map((row) => [row.id, historyOfRow(row)]));
  }

  list(tenantId: string, query: DeliveryFilter & PageRequest): Promise<FoundDelivery[]> {
    const parameters = new Parameters();
    const sql = matching(tenantId, query, parameters);
    const order = newestFirst(query.limit, parameters);
    return queryWith(
      IN_INDEX_ORDER,
      this.database,
      `${withReplayStatus(`${sql} ${order}`)} ${order}`,
      parameters.values,
    );
  }

  /** The deliveries that have sent the same event to the same webhook since, newest first. */
  replaysOf(tenantId: string, id: string, limit: number): Promise<DeliveryRow[]> {
    return this.database.query(REPLAYS, [tenantId, id, limit]);
  }

  /** Counts at most `limit` deliveries, by their webhook and the status of their latest replay. */
  count(tenantId: string, filter: DeliveryFilter, limit: number) {
    const parameters = new Parameters();
    const sql = counting(tenantId, filter, limit, parameters);
    return queryWith<CountRow>(BY_INDEXES, this.database, sql, parameters.values);
  }

  /** Gives one batch, as does `retryingOfEmails`. */
  retryingOfWebhooks(webhooks: { tenant_id: string; webhook_id: string | null }[]): Promise<Named[]> {
    return this.database.query(OF_WEBHOOKS, [JSON.stringify(webhooks)]);
  }

  retryingOfEmails(emailIds: string[]): Promise<Named[]> {
    return this.database.query(OF_EMAILS, [emailIds]);
  }

  retryingOfEvents(events: EventKey[]): Promise<Named[]> {
    const sql = `SELECT ${COLUMNS} FROM ${DELIVERIES_OF_EVENTS} AS sent WHERE status = 'retrying' LIMIT ${BATCH}`;
    return this.database.query(sql, keyArrays(events));
  }

  /** For each of these deliveries that has been tried, the milliseconds from its queueing to that. */
  async timesUntilTried(tenantId: string, ids: string[], session: Session): Promise<number[]> {
    return (await session.query<{ ms: number }>(TRIED, [tenantId, ids])).map(({ ms }) => ms);
  }

  /** Those of these deliveries that a dispatcher has had. */
  async findStarted(tenantId: string, ids: string[], session: Session): Promise<Set<string>> {
    const rows = await session.query<{ id: string }>(`SELECT id FROM ${GIVEN} WHERE status <> 'pending'`, [
      tenantId,
      ids,
    ]);
    return new Set(rows.map(({ id }) => id));
  }

  /** The session must be a transaction. Every write of a mail's delivery takes the same lock, so none is missed. */
  async eraseAnswersOfEmails(emails: EmailKey[], session: Session): Promise<void> {
    const emailIds = emails.map(({ id }) => id);
    await lockHistoryOf(emails, session);
    await session.query(OLD_ANSWERS.deleteOf(deliveriesOfEmails('$1')), [emailIds]);
    await session.query(eraseAnswers('email_id = ANY($1)'), [emailIds]);
  }

  /** The session must be a transaction. */
  async eraseAnswersOfEvents(events: EventKey[], session: Session): Promise<void> {
    await lockHistoryOf(events, session);
    await session.query(OLD_ANSWERS.deleteOf(DELIVERIES_OF_EVENTS), keyArrays(events));
    await session.query(
      eraseAnswers(`id = ANY(ARRAY(SELECT key FROM ${DELIVERIES_OF_EVENTS} AS sent))`),
      keyArrays(events),
    );
  }
}
