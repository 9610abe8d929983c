import type { Answer } from '@postern/domain';
import type { Session } from '../../database';
import { DeliveryWriter } from '../deliveries/delivery-writer';
import { insertEvents } from '../events/event-writer';
import { type EventRow, eventOfRow } from '../events/event-store';
import { lockHistoryOf, unlessInUse, writeHistory } from '../history/periods';
import { Store } from '../store';
import { keyArrays, OLD_ANSWERS, OLD_DELIVERIES, OLD_EVENTS, OLD_KEYS, OLD_TABLES } from './old-tables';
import type { UpgradeStep } from './upgrade-store';

/** Bounds the payloads that one page holds in memory. */
const MAX_PAGE_BYTES = 8 * 1024 * 1024;

const NEXT = {
  keys: OLD_KEYS.next,
  events: OLD_EVENTS.next,
  deliveries: OLD_DELIVERIES.next,
  answers: OLD_ANSWERS.next,
};

type Position = UpgradeStep['after'];

interface Key {
  tenant_id: string;
  id: string;
}

/** Moves what release 0.2.0 stored to the new tables. A row leaves one and enters the other in one transaction. */
export class OldHistoryStore extends Store {
  /** Moves one page. Gives where that ended, or nothing if there were no more rows. */
  async movePage(step: keyof typeof NEXT, after: Position): Promise<Position | undefined> {
    const next = await this.database.query<Key & { bytes: number }>(NEXT[step], after);
    let bytes = 0;
    const page = next.filter((row, index) => (bytes += row.bytes) <= MAX_PAGE_BYTES || index === 0);
    const last = page.at(-1);
    if (!last) return undefined;
    await writeHistory(this.database, (session) => this.move(step, page, session));
    return [last.tenant_id, last.id];
  }

  /** Deleted rows keep their space until this. Gives false if the old tables are being read. */
  async freeSpace(): Promise<boolean> {
    const truncate = (session: Session) => session.query(`TRUNCATE ${OLD_TABLES.join()}`).then(() => true);
    return (await unlessInUse(this.database, OLD_TABLES, truncate)) ?? false;
  }

  private async move(step: keyof typeof NEXT, page: Key[], session: Session): Promise<void> {
    if (step === 'keys') {
      await session.query(OLD_KEYS.move, keyArrays(page));
      return;
    }
    await lockHistoryOf(page, session);
    if (step === 'events') {
      const rows = await session.query<EventRow & { body: Buffer }>(OLD_EVENTS.take, keyArrays(page));
      return insertEvents(rows.map(eventOfRow), session);
    }
    const writer = new DeliveryWriter(session, step === 'deliveries');
    if (step === 'deliveries') return writer.rewrite(page, (stored) => stored);
    // What is left are answers whose attempt was not projected when its delivery was moved.
    return writer.addAnswers(await session.query<Answer>(OLD_ANSWERS.take, keyArrays(page)));
  }
}
