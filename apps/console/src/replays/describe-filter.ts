import type { Filter } from '../deliveries/filters';
import { writeTime } from '../ui/typed-time';

/** The deliveries that a filter takes, in words. */
export function describeFilter(
  filter: Filter & { event_type?: string },
  webhookName: (id: string) => string,
  kind = 'replay',
): string {
  const { status, webhook_id, event_id, event_type, email_id, since, until } = filter;
  return [
    kind === 'backfill' ? 'Backfill' : `All ${status ? `${status} ` : ''}deliveries`,
    event_id && `of event ${event_id}`,
    event_type && `of type ${event_type}`,
    email_id && `of email ${email_id}`,
    // Unicode isolation marks keep a right-to-left name from reordering the words around it.
    webhook_id && `to \u2068${webhookName(webhook_id)}\u2069`,
    since && `since ${writeTime(since)}`,
    until && `until ${writeTime(until)}`,
  ]
    .filter(Boolean)
    .join(' ');
}
