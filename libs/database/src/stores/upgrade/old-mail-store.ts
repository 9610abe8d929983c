import { Injectable } from '@nestjs/common';
import { folded } from '@postern/domain';
import { Database, type Session } from '../../database';
import { Store } from '../store';
import { type UpgradeStep, UpgradeStore } from './upgrade-store';

const COLUMNS = ['search_from', 'search_to', 'search_subject', 'search_message_id'] as const;

type Row = Record<'tenant_id' | 'id' | (typeof COLUMNS)[number], string>;

const PAGE = `SELECT tenant_id, id, ${COLUMNS.join()} FROM emails WHERE (tenant_id, id) > ($1, $2) ORDER BY 1, 2 LIMIT 500`;

const UPDATE = `
  UPDATE emails SET ${COLUMNS.map((column) => `${column} = given.${column}`).join()}
  FROM json_populate_recordset(NULL::emails, $1) AS given
  WHERE emails.tenant_id = given.tenant_id AND emails.id = given.id AND emails.erasure IS NULL`;

const HAS_INDEX = `SELECT FROM pg_index WHERE indexrelid = to_regclass('emails_message_id') AND indisvalid`;

/** Brings the emails that release 0.2.0 stored up to date, while mail goes on. */
@Injectable()
export class OldMailStore extends Store {
  /** For each tenant that has searched, the respelling of its emails, which its searches share. */
  private readonly respellings = new Map<string, Promise<void>>();

  constructor(
    database: Database,
    private readonly upgrade: UpgradeStore,
  ) {
    super(database);
  }

  /** The index by which replies find their thread. A build that was cut short leaves one that is not valid. */
  async buildIndex(session: Session): Promise<void> {
    if ((await session.query(HAS_INDEX)).length > 0) return;
    await session.query('DROP INDEX CONCURRENTLY IF EXISTS emails_message_id');
    await session.query(
      'CREATE INDEX CONCURRENTLY emails_message_id ON emails (tenant_id, left(search_message_id, 200), received_at)',
    );
  }

  /** Respells one tenant's emails ahead of the upgrade, so that a search of them misses none. */
  async prepareSearch(tenantId: string): Promise<void> {
    if (!(await this.upgrade.isLeft('mail_search'))) return;
    if (!this.respellings.has(tenantId)) {
      const respelling = this.respellTenant(tenantId);
      this.respellings.set(tenantId, respelling);
      respelling.catch(() => this.respellings.delete(tenantId));
    }
    await this.respellings.get(tenantId);
  }

  /** Folds one page's search text again, so that old mail is found by the same spellings as new. Gives where it ended. */
  async respellPage(after: UpgradeStep['after'], session: Session): Promise<UpgradeStep['after'] | undefined> {
    const rows = await session.query<Row>(PAGE, after);
    const changed = rows.flatMap((row) => {
      const next = { ...row };
      for (const column of COLUMNS) next[column] = row[column].split('\n').map(folded).join('\n');
      return COLUMNS.some((column) => next[column] !== row[column]) ? next : [];
    });
    if (changed.length > 0) await session.query(UPDATE, [JSON.stringify(changed)]);
    const last = rows.at(-1);
    return last && [last.tenant_id, last.id];
  }

  private async respellTenant(tenantId: string): Promise<void> {
    let after: UpgradeStep['after'] | undefined = [tenantId, ''];
    while (after?.[0] === tenantId) after = await this.respellPage(after, this.database);
  }
}
