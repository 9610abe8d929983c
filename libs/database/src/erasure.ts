import type { Session } from './database';

const DROP_ANSWERS = `
  DELETE FROM answers USING deliveries
  WHERE email_id = ANY($1) AND (answers.tenant_id, delivery_id) = (deliveries.tenant_id, deliveries.id)`;

/** The dispatcher cancels these as it does for the loop guard. A change to the webhook is what makes it look. */
const CANCEL_HELD = `
  WITH cancelled AS (
    UPDATE backlog SET approval = 'cancelled', ready_at = NULL, body = '', correspondent = NULL,
      delivery = (delivery::jsonb - 'correspondent')::json
    WHERE delivery->>'email_id' = ANY($1) AND body <> '' RETURNING webhook_id
  )
  SELECT DISTINCT webhook_id FROM cancelled`;

/** Removes what deliveries hold of erased emails: their bodies in the backlog, and answers, which may quote them. */
export async function eraseCopies(session: Session, emailIds: string[]): Promise<void> {
  await session.query(DROP_ANSWERS, [emailIds]);
  for (const { webhook_id } of await session.query<{ webhook_id: string }>(CANCEL_HELD, [emailIds])) {
    await session.query('UPDATE webhooks SET updated_at = now() WHERE id = $1', [webhook_id]);
  }
}

/** Records that the objects of an erased email are gone. */
export async function finishErasure(session: Session, tenantId: string, emailId: string): Promise<void> {
  await session.query(`UPDATE emails SET erasure = 'done' WHERE tenant_id = $1 AND id = $2`, [tenantId, emailId]);
}
