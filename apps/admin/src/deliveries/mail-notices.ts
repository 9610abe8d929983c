import { Injectable } from '@nestjs/common';
import { type Caller, isEventHiddenFrom } from '@postern/api';
import { EventStore } from '@postern/database';
import { isNotice } from '@postern/domain';

/** An event, or a delivery of one. */
interface Row {
  event_id: string;
  event_type: string;
  replay_of?: string | null;
}

const storedIdOf = ({ event_id, replay_of }: Row) => replay_of ?? event_id;

/** What a count or a bulk replay leaves out for a portal token, since neither reads each notice. */
export const bulkLimitsOf = ({ portal }: Caller) => portal && { withoutMail: portal, withoutOthersNotices: true };

/** Keeps notices about mail from portal tokens. Only a notice's `data` says what it is about. */
@Injectable()
export class MailNotices {
  constructor(private readonly events: EventStore) {}

  /** A notice whose event is not stored yet is left out too. */
  async leaveOut<T extends Row>(caller: Caller, rows: T[]): Promise<T[]> {
    if (!caller.portal) return rows;
    const ids = rows.filter(({ event_type }) => isNotice(event_type)).map(storedIdOf);
    const notices = await this.events.findMany(caller.tenantId, ids);
    const shown = new Set(notices.filter((notice) => !isEventHiddenFrom(caller, notice)).map(({ id }) => id));
    return rows.filter((row) => !isNotice(row.event_type) || shown.has(storedIdOf(row)));
  }
}
