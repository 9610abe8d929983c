import { Injectable } from '@nestjs/common';
import { Database, EmailRow, eraseCopies, finishErasure } from '@postern/database';
import { keysOf, ObjectStore } from '@postern/storage';
import type { EntityManager } from 'typeorm';
import { notFound } from '../resources/resource';

const BLANK = `
  UPDATE emails SET erasure = 'begun', email = $3, arc = '', matches = '[]', reports = '[]',
    search_from = '', search_to = '', search_subject = '', search_message_id = ''
  WHERE tenant_id = $1 AND id = $2`;

/** Erases an email's content. Its row stays, blank, so that neither a repeat nor a re-read record brings it back. */
@Injectable()
export class Eraser {
  constructor(
    private readonly database: Database,
    private readonly store: ObjectStore,
  ) {}

  /** If S3 fails, the email is hidden all the same, and the next call or the projector deletes its objects. */
  async erase(tenantId: string, id: string): Promise<void> {
    const row = await this.database.transaction(async (manager) => {
      const where = { tenant_id: tenantId, id };
      const found = await manager.findOne(EmailRow, { where, lock: { mode: 'pessimistic_write' } });
      if (!found || found.erasure === 'done') throw notFound('email', id);
      if (!found.erasure) await this.blank(manager, found);
      return found;
    });
    await this.store.delete(keysOf(row, row.email.attachments));
    await finishErasure(this.database, tenantId, id);
  }

  private async blank(manager: EntityManager, { tenant_id, id, email }: EmailRow): Promise<void> {
    const names = { attachments: email.attachments.map((attachment) => ({ id: attachment.id })) };
    await manager.query(BLANK, [tenant_id, id, JSON.stringify(names)]);
    await manager.query('INSERT INTO deletions (tenant_id, email_id) VALUES ($1, $2)', [tenant_id, id]);
    await eraseCopies(manager, [id]);
  }
}
