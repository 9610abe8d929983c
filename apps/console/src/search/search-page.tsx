import { Link, Navigate } from 'react-router';
import { isMissing, isRefusal, type Query } from '../api/client';
import { READ_ONCE, REFRESH_MS, useGet, usePages } from '../api/queries';
import type { EmailSummary } from '../api/types';
import { DeliveryResult } from '../deliveries/delivery-results';
import { EmailDeliveries } from '../emails/email-deliveries';
import { senderOf, subjectOf } from '../emails/wording';
import { useEventLink } from '../events/event-link';
import { Alert, Loaded, Loading, Paged } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { Line, Time } from '../ui/values';
import { asIdempotencyKey, type SearchTerm, parseSearchTerm } from './search-term';

/** Each email that is found costs one more call, for its deliveries. */
const EMAILS_AT_A_TIME = 10;

export function SearchPage() {
  const [{ q = '' }] = useUrlState('q');
  const term = parseSearchTerm(q);
  return (
    <Page
      title="Search"
      about={
        <>
          What became of “<bdi>{term.value}</bdi>”
        </>
      }
    >
      <Results term={term} asKey={asIdempotencyKey(q)} />
    </Page>
  );
}

function Results({ term, asKey }: { term: SearchTerm; asKey: string }) {
  const mayBeKey = asKey !== '' && term.kind !== 'delivery';
  const keyed = useGet('GET /v1/events', { query: { idempotency_key: asKey } }, { enabled: mayBeKey });
  const event = keyed.data?.data.find(({ conflict_of }) => !conflict_of);
  if (keyed.isLoading && !keyed.isFetched) return <Loading />;
  return (
    <>
      {event && <ByEvent id={event.event_id} />}
      {keyed.error && !isRefusal(keyed.error) && (
        <Alert>Idempotency keys were not searched. {keyed.error.message}</Alert>
      )}
      {event ? term.kind === 'text' && <ByMail query={{ q: term.value }} isSecond /> : <ByTerm term={term} />}
    </>
  );
}

function ByTerm({ term: { kind, value } }: { term: SearchTerm }) {
  if (kind === 'digits') return <ByDigits digits={value} />;
  if (kind === 'delivery') return <Navigate replace to={`/deliveries/${value}`} />;
  if (kind === 'event') return <ByEvent id={value} />;
  if (kind === 'id') return <ById id={value} />;
  return <ByMail query={kind === 'text' ? { q: value } : { message_id: value }} />;
}

function ByEvent({ id }: { id: string }) {
  const link = useEventLink(id, 'Open the event');
  const empty = link ? (
    <Empty title="This event has no delivery">It is stored, and its page says why. {link}</Empty>
  ) : (
    <Empty title="This event has no delivery">
      Either no <Link to="/webhooks">webhook</Link> subscribed to its type when it was published, or it belongs to
      another tenant, or its history has been deleted with age. One that is only seconds old will show here by itself.
    </Empty>
  );
  return (
    <Paged query={usePages('GET /v1/deliveries', { event_id: id })} empty={empty}>
      {(deliveries) => (
        <div className="card result">
          <header>
            Event <code>{deliveries[0]?.event_type}</code> {link}
          </header>
          {deliveries.map((delivery) => (
            <DeliveryResult key={delivery.id} delivery={delivery} />
          ))}
        </div>
      )}
    </Paged>
  );
}

function ByDigits({ digits }: { digits: string }) {
  const delivery = useGet('GET /v1/deliveries/{id}', { id: `dlv_${digits}` }, READ_ONCE);
  if (isMissing(delivery.error)) return <ByEvent id={`evt_${digits}`} />;
  return <Loaded query={delivery}>{({ id }) => <Navigate replace to={`/deliveries/${id}`} />}</Loaded>;
}

function ById({ id }: { id: string }) {
  const email = useGet('GET /v1/transactional/inbound/emails/{id}', { id });
  const webhook = useGet('GET /v1/webhooks/{id}', { id }, { enabled: isMissing(email.error) });
  if (!isMissing(email.error)) return <Loaded query={email}>{(found) => <EmailResult email={found} />}</Loaded>;
  if (webhook.data) return <Navigate replace to={`/webhooks/${id}`} />;
  return webhook.error ? <ByMail query={{ q: id }} /> : <Loading />;
}

/** Below other results, it does not say that nothing matches. */
function ByMail({ query, isSecond }: { query: Query; isSecond?: boolean }) {
  const emails = usePages('GET /v1/transactional/inbound/emails', { ...query, limit: EMAILS_AT_A_TIME });
  const empty = (
    <Empty title="No email matches">
      Mail for an address that no route covers is refused, and leaves no trace here. The{' '}
      <Link to="/routes">dry run</Link> says whether an address is taken. To find a published event, search for its id
      or its idempotency key.
    </Empty>
  );
  return (
    <Paged query={emails} empty={!isSecond && empty}>
      {(found) => found.map((email) => <EmailResult key={email.id} email={email} />)}
    </Paged>
  );
}

function EmailResult({ email }: { email: EmailSummary }) {
  return (
    <article className="card result">
      <header>
        <Link to={`/emails/${email.id}`} data-row>
          <Line>{subjectOf(email)}</Line>
        </Link>
        <p className="muted">
          <bdi>{senderOf(email)}</bdi> to <bdi>{email.envelope.to[0]}</bdi>
          {email.envelope.to.length > 1 && ` and ${email.envelope.to.length - 1} more`} ·{' '}
          <Time at={email.received_at} />
        </p>
      </header>
      <EmailDeliveries email={email} refreshMs={REFRESH_MS} />
    </article>
  );
}
