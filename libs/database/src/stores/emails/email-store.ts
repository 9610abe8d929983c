import { reportEventId, type Match, searchTextOf, type StoredEmail } from '@postern/domain';
import type { Session } from '../../database';
import { BATCH, type IndexPosition, type RetentionRun } from '../retention/retention-run';
import { isEmailHeld } from '../backlog-store';
import { deliveriesOfEmails } from '../history/finders';
import type { SizedPage } from '../paging';
import { Store } from '../store';
import { type EmailQuery, type FoundEmail, searchEmails } from './search';
import { threadIdOf } from './threads';

export interface EmailRow extends StoredEmail {
  /** An erased email keeps its row, with no content, so that it is not taken in again. `begun` until its objects are gone. */
  erasure: 'begun' | 'done' | null;
  /** Saved for a reply, once it has been asked for. */
  thread_id: string | null;
}

export type EmailKey = Pick<StoredEmail, 'tenant_id' | 'id'>;

/** What the keys of an email's objects are made from. */
type ObjectNames = EmailKey & { nonce: string; attachments: { id: string }[] };

const FIND = `SELECT emails.* FROM json_to_recordset($1) AS wanted (tenant_id text, id text) JOIN emails USING (tenant_id, id)`;

const INSERT = `
  INSERT INTO emails SELECT * FROM json_populate_recordset(NULL::emails, $1) ORDER BY id
  ON CONFLICT DO NOTHING RETURNING tenant_id, id, nonce`;

const ERASED = `
  SELECT id FROM json_to_recordset($1) AS given (tenant_id text, id text) JOIN emails USING (tenant_id, id)
  WHERE erasure IS NOT NULL`;

const TOUCH = `
  UPDATE emails SET touched_at = now() WHERE tenant_id = $1 AND id = ANY($2) AND touched_at < now() - interval '1 hour'`;

const BLANK = `
  UPDATE emails SET erasure = 'begun', email = $3, arc = '', matches = '[]', routes = NULL, reports = '[]',
    search_from = '', search_to = '', search_subject = '', search_message_id = '', thread_id = NULL
  WHERE tenant_id = $1 AND id = $2`;

const NAMES = `tenant_id, id, nonce, email->'attachments' AS attachments`;

const OLD = `
  SELECT received_at::text AS at, id FROM emails
  WHERE tenant_id = $1 AND (received_at, id) > ($3, $4) AND received_at < $2 ORDER BY received_at, id LIMIT ${BATCH}`;

/** An email that was just routed or replayed may have a delivery that is not projected yet, so it stays for now. */
const DELETE = `
  DELETE FROM emails WHERE tenant_id = $1 AND id = ANY($2) AND ($3 OR (
    touched_at < $4::timestamptz - interval '2 hours'
    AND NOT EXISTS (SELECT FROM ${deliveriesOfEmails('ARRAY[emails.id]')} AS sent)
    AND NOT ${isEmailHeld('emails.id')}
  )) RETURNING ${NAMES}`;

const OWNERS = `SELECT tenant_id, nonce FROM emails WHERE nonce = ANY($1) AND erasure IS DISTINCT FROM 'done'`;

export async function findErased(keys: EmailKey[], session: Session): Promise<Set<string>> {
  const rows = await session.query<{ id: string }>(ERASED, [JSON.stringify(keys, ['tenant_id', 'id'])]);
  return new Set(rows.map(({ id }) => id));
}

/** Emails are primary data. Inserting one is also the claim that drops repeats of its message. */
export class EmailStore extends Store {
  /** Gives those that were new. */
  insert(emails: StoredEmail[]): Promise<Pick<StoredEmail, 'id' | 'nonce'>[]> {
    const rows = emails.map((row) => ({ ...row, ...searchTextOf(row.email), touched_at: new Date() }));
    return this.database.query(INSERT, [JSON.stringify(rows)]);
  }

  /** Erased emails are given too. */
  findClaims(keys: EmailKey[]): Promise<EmailRow[]> {
    return this.database.query(FIND, [JSON.stringify(keys)]);
  }

  /** Erased emails are left out. */
  async findMany(tenantId: string, ids: string[], session: Session = this.database): Promise<EmailRow[]> {
    const sql = 'SELECT * FROM emails WHERE tenant_id = $1 AND id = ANY($2) AND erasure IS NULL';
    return ids.length > 0 ? session.query(sql, [tenantId, ids]) : [];
  }

  /** The ids of those among the given emails that have been erased. */
  findErased(keys: EmailKey[]): Promise<Set<string>> {
    return findErased(keys, this.database);
  }

  /** The lifecycle events that were derived from these erased emails. */
  erasedEventsOf(keys: EmailKey[], session: Session = this.database): Promise<EmailKey[]> {
    const sql = `SELECT tenant_id, json_array_elements_text(email->'event_ids') AS id FROM (${FIND}) AS found`;
    return session.query(sql, [JSON.stringify(keys, ['tenant_id', 'id'])]);
  }

  search(tenantId: string, query: EmailQuery): Promise<SizedPage<FoundEmail>> {
    return searchEmails(this.database, tenantId, query);
  }

  threadIdOf(row: EmailRow): Promise<string> {
    return threadIdOf(this.database, row);
  }

  /**
   * Call it before reading an email to replay it. Retention then keeps the email until the replay is projected. It is no
   * part of a transaction, since Kafka may have the replay although that fails.
   */
  async touch(tenantId: string, ids: string[]): Promise<void> {
    if (ids.length > 0) await this.database.query(TOUCH, [tenantId, ids]);
  }

  /** Records that the email has gone to one more webhook. */
  async addMatch({ tenant_id, id }: EmailKey, match: Match, session: Session): Promise<void> {
    const sql =
      'UPDATE emails SET matches = (matches::jsonb || $3)::json WHERE tenant_id = $1 AND id = $2 AND erasure IS NULL';
    await session.query(sql, [tenant_id, id, JSON.stringify([match])]);
  }

  async findAndLock(tenantId: string, id: string, session: Session): Promise<EmailRow | undefined> {
    const sql = 'SELECT * FROM emails WHERE tenant_id = $1 AND id = $2 FOR UPDATE';
    return (await session.query<EmailRow>(sql, [tenantId, id]))[0];
  }

  /** Removes all content but the attachments' ids, which name their objects, and the ids of its lifecycle events. */
  async beginErasure({ tenant_id, id, email, reports }: EmailRow, session: Session): Promise<void> {
    const names = {
      attachments: email.attachments.map((attachment) => ({ id: attachment.id })),
      event_ids: reports.map((report) => reportEventId(id, report)),
    };
    await session.query(BLANK, [tenant_id, id, JSON.stringify(names)]);
  }

  unfinishedErasures(session: Session): Promise<ObjectNames[]> {
    return session.query(`SELECT ${NAMES} FROM emails WHERE erasure = 'begun'`);
  }

  /** Records that the objects of an erased email are gone. */
  async finishErasure({ tenant_id, id }: EmailKey, session: Session = this.database): Promise<void> {
    await session.query(`UPDATE emails SET erasure = 'done' WHERE tenant_id = $1 AND id = $2`, [tenant_id, id]);
  }

  /** The emails with these nonces that still own objects. */
  findOwners(nonces: string[], session: Session): Promise<Pick<StoredEmail, 'tenant_id' | 'nonce'>[]> {
    return session.query(OWNERS, [nonces]);
  }

  /** Deletes the old emails that no delivery needs. `projectedTo` is a time up to which the projection is whole. */
  async expire(run: RetentionRun, projectedTo: Date, onDeleted: (rows: ObjectNames[]) => Promise<void>): Promise<void> {
    for (const { tenantId, horizon, isDeleted } of await run.tenantsIn('emails')) {
      await run.inBatches(async (after) => {
        const old = await run.session.query<IndexPosition>(OLD, [tenantId, horizon, ...after]);
        await onDeleted(await run.session.query(DELETE, [tenantId, old.map(({ id }) => id), isDeleted, projectedTo]));
        return old;
      });
    }
  }
}
