import { Injectable } from '@nestjs/common';
import { Database, type Session } from '../database';
import { BacklogStore } from './backlog-store';
import { DeliveryStore } from './deliveries/delivery-store';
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
  ) {
    super(database);
  }

  async addEmail(tenantId: string, emailId: string, session: Session): Promise<void> {
    await session.query('INSERT INTO deletions (tenant_id, email_id) VALUES ($1, $2)', [tenantId, emailId]);
    await this.eraseCopies([emailId], session);
  }

  /** Removes what deliveries hold of erased emails: their bodies in the backlog, and answers, which may quote them. */
  async eraseCopies(emailIds: string[], session?: Session): Promise<void> {
    if (!session) return this.database.transaction((session) => this.eraseCopies(emailIds, session));
    await this.deliveries.eraseAnswersOfEmails(emailIds, session);
    await this.backlog.eraseEmails(emailIds, session);
  }

  claimDue(): Promise<Deletion[]> {
    return this.database.query(CLAIM);
  }

  /** A deletion is kept for longer than the longest wait in a retry tier. */
  expire(run: RetentionRun): Promise<void> {
    return run.deleteWhere('deletions', `deleted_at < now() - interval '7 days'`, 'id', []);
  }
}
