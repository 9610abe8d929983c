import { usePages } from '../api/queries';
import { isPortal } from '../portal/is-portal';
import type { Options } from '../ui/fields';
import { sentence } from '../ui/format';
import { Paged } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { Segments } from '../ui/segments';
import { TextFilters } from '../ui/text-filters';
import { useUrlState } from '../ui/url-state';
import { EVENT_TONES } from './event-status';
import { EventTable } from './event-table';
import { PublishEvent } from './publish-event';

const TEXTS = { event_type: 'Type', idempotency_key: 'Idempotency key', since: 'Since', until: 'Until' };
const STATUSES: Options = ['', ...Object.keys(EVENT_TONES)].map((status) => [status, sentence(status || 'all')]);

const MEANINGS: Record<string, string | undefined> = {
  routed: 'At least one webhook wanted each of these when it came.',
  unrouted: 'No webhook wanted these when they came. A backfill can still send them.',
  conflict: 'These were not sent, because an earlier event has the same idempotency key and other content.',
};

export function EventsPage() {
  const [filter, set] = useUrlState('status', ...Object.keys(TEXTS));
  const { status = '' } = filter;
  const empty =
    Object.keys(filter).length > 0 ? (
      <Empty title="No event matches these filters" />
    ) : (
      <Empty title="No events yet">
        {!isPortal && 'Each event that is published, or that a source brings, is kept here. Mail is under Emails.'}
      </Empty>
    );
  return (
    <Page title="Events" about="All that was published, whether or not a webhook wanted it." actions={<PublishEvent />}>
      <div className="stack">
        <div className="row">
          <Segments label="Status" options={STATUSES} value={status} choose={(chosen) => set({ status: chosen })} />
          <span className="muted">{MEANINGS[status]}</span>
        </div>
        <TextFilters labels={TEXTS} filter={filter} set={set} />
      </div>
      <Paged query={usePages('GET /v1/events', filter)} empty={empty}>
        {(events) => <EventTable events={events} />}
      </Paged>
    </Page>
  );
}
