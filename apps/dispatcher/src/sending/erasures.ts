import { Injectable } from '@nestjs/common';
import { Database } from '@postern/database';
import { type Delivery, SECOND } from '@postern/domain';
import { Batcher, within } from '@postern/runtime';

const ERASED = `
  SELECT id FROM json_to_recordset($1) AS given (tenant_id text, id text) JOIN emails USING (tenant_id, id)
  WHERE erasure IS NOT NULL`;

/** A delivery carries its own copy of the email, which must not go out once the email has been erased. */
@Injectable()
export class Erasures {
  private readonly lookups = new Batcher<{ tenant_id: string; id: string; isErased?: boolean }>({
    write: async (emails) => {
      const rows = await within(
        SECOND,
        'Postgres',
        this.database.query<{ id: string }>(ERASED, [JSON.stringify(emails)]),
      );
      for (const email of emails) email.isErased = rows.some(({ id }) => id === email.id);
    },
  });

  constructor(private readonly database: Database) {}

  /** Mail that goes at once costs no look-up, and mail goes on while Postgres is down. */
  async covers({ tenant_id, email_id, attempt, queued_at }: Delivery): Promise<boolean> {
    if (!email_id || (attempt === 1 && Date.now() - queued_at < SECOND)) return false;
    const email = { tenant_id, id: email_id, isErased: false };
    await this.lookups.add(email).catch(() => undefined);
    return email.isErased;
  }
}
