import { Injectable } from '@nestjs/common';
import { type Caller, isEventHiddenFrom } from '@postern/api';
import { EventStore, type EventSummaryRow } from '@postern/database';
import { Deliveries } from '../deliveries/deliveries';
import { MailNotices } from '../deliveries/mail-notices';
import { type Page, pageFrom } from '../resources/paging';
import { notFound } from '../resources/resource';
import { type EventQuery, type EventSummary, eventSummary, type EventView } from './event-schemas';

const MAX_DELIVERIES = 250;

const summaryOf = (row: EventSummaryRow) => eventSummary.parse({ ...row, event_id: row.id, event_type: row.type });

/** Reads the events in the projection, which follows their acceptance by a moment. */
@Injectable()
export class StoredEvents {
  constructor(
    private readonly store: EventStore,
    private readonly deliveries: Deliveries,
    private readonly mailNotices: MailNotices,
  ) {}

  async list(caller: Caller, query: EventQuery): Promise<Page<EventSummary>> {
    const page = pageFrom(await this.store.list(caller.tenantId, query), 'created_at', query.limit, summaryOf);
    return { ...page, data: await this.mailNotices.leaveOut(caller, page.data) };
  }

  async get(caller: Caller, id: string): Promise<EventView> {
    const row = await this.store.find(caller.tenantId, id);
    if (!row || isEventHiddenFrom(caller, row)) throw notFound('event', id);
    const { data: deliveries } = await this.deliveries.list(caller, { event_id: id, limit: MAX_DELIVERIES });
    return { ...summaryOf(row), deliveries, data_json: row.body.toString() };
  }
}
