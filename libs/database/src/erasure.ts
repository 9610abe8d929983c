import type { Session } from './database';

/** Records that the objects of an erased email are gone. Until then, its row keeps the ids that name them. */
export async function finishErasure(session: Session, tenantId: string, emailId: string): Promise<void> {
  await session.query(`UPDATE emails SET erasure = 'done' WHERE tenant_id = $1 AND id = $2`, [tenantId, emailId]);
}
