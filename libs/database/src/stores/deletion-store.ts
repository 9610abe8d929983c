import { Injectable } from '@nestjs/common';
import { Database, type Session } from '../database';
import { BacklogStore } from './backlog-store';
import { DeliveryStore } from './deliveries/delivery-store';
import { type EmailKey, EmailStore } from './emails/email-store';
import { eraseEvents } from './events/event-erasure';
import { PollStore } from './poll-store';
import type { RetentionRun } from './retention/retention-run';
import { Store } from './store';

/**
 * A deletion is looked at again and again, ever less often, since an attempt may have been under way or the projection
 * behind. Moving its time is also what keeps other projectors off it.
 */
const CLAIM = `
  WITH due AS (
    UPDATE deletions SET due_at = now() + greatest(interval '1 second', (now() - deleted_at) / 4)
    WHERE id = ANY(ARRAY(SELECT id FROM deletions WHERE due_at <= now() ORDER BY due_at LIMIT 200 FOR UPDATE SKIP LOCKED))
    RETURNING tenant_id, webhook_id, email_id
  )
  SELECT * FROM due`;

type Deletion = { tenant_id: string } & Record<'webhook_id' | 'email_id', string | null>;

/** Deleted webhooks, which a trigger adds, and erased emails. The projector cancels their waiting deliveries. */
@Injectable()
export class DeletionStore extends Store {
  constructor(
    database: Database,
    private readonly deliveries: DeliveryStore,
    private readonly backlog: BacklogStore,
    private readonly emails: EmailStore,
    private readonly polls: PollStore,
  ) {
    super(database);
  }

  async addEmail(tenantId: string, emailId: string, session: Session): Promise<void> {
    await session.query('INSERT INTO deletions (tenant_id, email_id) VALUES ($1, $2)', [tenantId, emailId]);
    await this.eraseCopies([{ tenant_id: tenantId, id: emailId }], session);
  }

  /** A rebuild cannot tell that an answer was to an erased lifecycle event, so those erasures are done again after it. */
  async repeatErasuresOfEvents(session: Session): Promise<void> {
    await session.query(`
      INSERT INTO deletions (tenant_id, email_id) SELECT tenant_id, id FROM emails
      WHERE CASE WHEN erasure IS NOT NULL THEN json_array_length(email->'event_ids') > 0 END`);
  }

  /** Removes erased emails' lifecycle events, and of both the waiting bodies and the answers, which may quote them. */
  async eraseCopies(emails: EmailKey[], session?: Session): Promise<void> {
    if (!session) return this.database.transaction((session) => this.eraseCopies(emails, session));
    const emailIds = emails.map(({ id }) => id);
    await this.deliveries.eraseAnswersOfEmails(emails, session);
    await this.backlog.eraseEmails(emailIds, session);
    await this.polls.eraseEmails(emailIds, session);
    const events = await this.emails.erasedEventsOf(emails, session);
    if (events.length === 0) return;
    await eraseEvents(events, session);
    await this.deliveries.eraseAnswersOfEvents(events, session);
    await this.backlog.eraseEvents(events, session);
  }

  claimDue(): Promise<Deletion[]> {
    return this.database.query(CLAIM);
  }

  /** A deletion is kept for longer than the longest wait in a retry tier. */
  expire(run: RetentionRun): Promise<void> {
    return run.deleteWhere('deletions', `deleted_at < now() - interval '7 days'`, 'id', []);
  }
}
