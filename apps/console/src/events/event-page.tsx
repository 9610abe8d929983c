import { Link, useParams } from 'react-router';
import { memberOf, useText } from '../api/json-text';
import { useGet } from '../api/queries';
import type { Answer } from '../api/types';
import { DeliveryTable } from '../deliveries/delivery-table';
import { size } from '../ui/format';
import { Json } from '../ui/json';
import { Found } from '../ui/loaded';
import { Empty, Facts, Page, Section } from '../ui/page';
import { Copyable, Time } from '../ui/values';
import { EventBadge } from './event-status';
import { EventTable } from './event-table';

type FullEvent = Answer<'GET /v1/events/{id}'>;

/** An event lists no more deliveries than this. */
const LISTED_DELIVERIES = 250;

export function EventPage() {
  const { id = '' } = useParams();
  return (
    <Found query={useText('GET /v1/events/{id}', id)}>
      {(text) => <EventView event={JSON.parse(text) as FullEvent} data={memberOf(text, 'data')} />}
    </Found>
  );
}

function EventView({ event, data }: { event: FullEvent; data: string }) {
  const { event_id, status, conflict_of, idempotency_key, ordering_key } = event;
  return (
    <Page title={event.event_type} parent="Events" badge={<EventBadge status={status} />}>
      {conflict_of && (
        <div className="notice warn">
          <p>
            It was not sent, because <Link to={`/events/${conflict_of}`}>an earlier event</Link> has the same
            idempotency key and another type or other data. To send it, publish it again under a new key.
          </p>
        </div>
      )}
      <div className="columns">
        <div className="stack">
          {status !== 'conflict' && <Deliveries event={event} />}
          {status !== 'conflict' && idempotency_key && <Conflicts idempotencyKey={idempotency_key} />}
          <Section title="Data">
            <Json json={data} />
          </Section>
        </div>
        <Section title="Details">
          <Facts
            facts={{
              'Event id': <Copyable>{event_id}</Copyable>,
              'Idempotency key': idempotency_key && <Copyable>{idempotency_key}</Copyable>,
              'Ordering key': ordering_key && <Copyable>{ordering_key}</Copyable>,
              Occurred: <Time at={event.occurred_at} />,
              Accepted: <Time at={event.created_at} />,
              Size: size(event.size_bytes),
            }}
          />
        </Section>
      </div>
    </Page>
  );
}

function Deliveries({ event: { event_id, status, deliveries } }: { event: FullEvent }) {
  const all = deliveries.length === LISTED_DELIVERIES && (
    <Link className="button" to={`/deliveries?event_id=${event_id}`}>
      See all
    </Link>
  );
  return (
    <Section title="Deliveries" actions={all}>
      {deliveries.length > 0 ? (
        <DeliveryTable deliveries={deliveries} without="Event" />
      ) : status === 'unrouted' ? (
        <Empty title="No webhook wanted it">
          None had a subscription and a filter that took it when it came. A <Link to="/webhooks">webhook</Link> that
          wants it now can get it by a backfill.
        </Empty>
      ) : (
        <Empty title="No delivery of it is listed here" />
      )}
    </Section>
  );
}

function Conflicts({ idempotencyKey }: { idempotencyKey: string }) {
  const query = { idempotency_key: idempotencyKey, status: 'conflict' };
  const conflicts = useGet('GET /v1/events', { query }).data?.data ?? [];
  if (conflicts.length === 0) return null;
  return (
    <Section title="Later events with its key, which were not sent">
      <EventTable events={conflicts} />
    </Section>
  );
}
