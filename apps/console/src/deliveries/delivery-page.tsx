import { Link, useNavigate, useParams, useSearchParams } from 'react-router';
import { call, isMissing } from '../api/client';
import { REFRESH_MS, useGet, WATCH_MS } from '../api/queries';
import type { Delivery } from '../api/types';
import { useEventLink } from '../events/event-link';
import { isPortal } from '../portal/is-portal';
import { Action, Confirm } from '../ui/actions';
import { Json } from '../ui/json';
import { Found, Loaded } from '../ui/loaded';
import { Facts, Page, Section } from '../ui/page';
import { Table } from '../ui/table';
import { toast } from '../ui/toasts';
import { Copyable, Time } from '../ui/values';
import { addressTextOf, nameOf } from '../webhooks/names';
import { usePayload } from './payload';
import { StatusBadge, TONES, StatusText } from './status';
import { Timeline } from './timeline';
import { isOver, splitError } from './status-text';

/** The history follows the log by a moment, so a delivery that is known to be new is waited for. */
const WAIT_FOR_NEW = { retry: (failures: number, error: Error) => isMissing(error) && failures < 100, retryDelay: 300 };

/** Goes to a delivery that was just started. */
export function useOpenNewDelivery() {
  const navigate = useNavigate();
  return ({ delivery_id }: { delivery_id: string }) => void navigate(`/deliveries/${delivery_id}?new`);
}

export function DeliveryPage() {
  const { id } = useParams();
  const [params] = useSearchParams();
  const delivery = useGet(
    'GET /v1/deliveries/{id}',
    { id },
    {
      refetchInterval: ({ state: { data } }) => (data && !isOver(data) ? WATCH_MS : REFRESH_MS),
      ...(params.has('new') && WAIT_FOR_NEW),
    },
  );
  return <Found query={delivery}>{(found) => <DeliveryView delivery={found} />}</Found>;
}

function DeliveryView({ delivery }: { delivery: Delivery }) {
  const {
    id,
    event_id,
    event_type,
    email_id,
    webhook_id,
    replay_of,
    replay_status,
    status,
    attempts,
    replays,
    created_at,
  } = delivery;
  const { data: webhook, error } = useGet('GET /v1/webhooks/{id}', { id: webhook_id });
  const payload = usePayload(id);
  const isErased = email_id !== null && isMissing(payload.error);
  const eventLink = useEventLink(event_id, 'Its data and all its deliveries');
  const lastError = attempts.at(-1)?.error;
  return (
    <Page
      title={event_type}
      parent="Deliveries"
      badge={<StatusBadge status={status} />}
      actions={webhook && !isErased && <Actions delivery={delivery} />}
    >
      <div className={`notice ${TONES[replay_status ?? status]}`} role="status">
        <p>
          <StatusText delivery={delivery} cause={lastError ? splitError(lastError).detail : undefined} />
          {isErased && ' Its email has been deleted.'}
        </p>
      </div>
      <div className="columns">
        <div className="stack">
          {replays.length > 0 && <Replays replays={replays} />}
          <Section title="Timeline">
            <Timeline delivery={delivery} />
          </Section>
          <Section title="Payload">
            {isErased ? (
              <p className="card padded muted">It was deleted with its email.</p>
            ) : (
              <Loaded query={payload}>{(json) => <Json json={json} />}</Loaded>
            )}
          </Section>
        </div>
        <Section title="Details">
          <Facts
            facts={{
              Webhook: webhook ? (
                <Link to={`/webhooks/${webhook_id}`}>
                  <bdi>{nameOf(webhook)}</bdi>
                </Link>
              ) : (
                isMissing(error) && `${webhook_id} (deleted)`
              ),
              'Current URL': webhook?.name && <code>{addressTextOf(webhook)}</code>,
              Email:
                email_id && (isErased ? `${email_id} (deleted)` : <Link to={`/emails/${email_id}`}>{email_id}</Link>),
              Correspondent: delivery.correspondent,
              Event: eventLink,
              'Event id': <Copyable>{event_id}</Copyable>,
              'Delivery id': <Copyable>{id}</Copyable>,
              'Replay of': replay_of && (
                <Link to={isPortal ? `/deliveries?event_id=${replay_of}` : `/search?q=${replay_of}`}>
                  <code>{replay_of}</code>
                </Link>
              ),
              Created: <Time at={created_at} />,
            }}
          />
        </Section>
      </div>
    </Page>
  );
}

function Replays({ replays }: Pick<Delivery, 'replays'>) {
  return (
    <Section title="Replays">
      <Table
        rows={replays}
        linkOf={({ id }) => `/deliveries/${id}`}
        columns={[
          { head: 'Status', cell: ({ status }) => <StatusBadge status={status} /> },
          { head: 'Event id', look: 'grow', cell: ({ event_id }) => <code>{event_id}</code> },
          { head: 'Created', look: 'end muted', cell: ({ created_at }) => <Time at={created_at} /> },
        ]}
      />
    </Section>
  );
}

function Actions({ delivery }: { delivery: Delivery }) {
  const { id, reason } = delivery;
  if (reason !== 'loop_guard') return isOver(delivery) && <Replay delivery={delivery} />;
  return (
    <>
      <Confirm
        label="Cancel delivery"
        title="Cancel this delivery?"
        run={() => call('POST /v1/deliveries/{id}/cancel', { id })}
      >
        It will not be sent. You can still replay it later.
      </Confirm>
      <Action
        label="Release"
        look="primary"
        run={() => call('POST /v1/deliveries/{id}/release', { id })}
        done={() => toast('Released.')}
      />
    </>
  );
}

function Replay({ delivery: { id, status, replay_status } }: { delivery: Delivery }) {
  const replay = { run: () => call('POST /v1/deliveries/{id}/replay', { id }), done: useOpenNewDelivery() };
  if (!replay_status || replay_status === 'failed' || replay_status === 'cancelled') {
    return <Action label="Replay" look={status === 'failed' ? 'primary' : undefined} {...replay} />;
  }
  return (
    <Confirm label="Send once more" title="Send it once more?" {...replay}>
      It has been replayed already, so the endpoint will get it twice.
    </Confirm>
  );
}
