import { Link, useParams } from 'react-router';
import { useGet } from '../api/queries';
import type { Webhook } from '../api/types';
import { DeliveryTable } from '../deliveries/delivery-table';
import { destinationFacts } from '../destinations/destination-facts';
import { Polling } from '../destinations/polling';
import { Backfill } from '../events/backfill';
import { Activity, RangePicker, useRange } from '../overview/activity';
import { isPortal } from '../portal/is-portal';
import { ReplayMatching } from '../replays/replay-matching';
import { useRoutesTo } from '../routes/routes-to';
import { counted } from '../ui/format';
import { Found, Loaded } from '../ui/loaded';
import { Empty, Facts, Page, Section } from '../ui/page';
import { Copyable, Time } from '../ui/values';
import { BacklogNotice } from './backlog-notice';
import { nameOf } from './names';
import { Overlap } from './rotate-secret';
import { writeSchedule } from './schedule';
import { accessFacts, contentFacts, expressionFacts } from './setting-facts';
import { StateBadge } from './state';
import { WebhookActions } from './webhook-actions';

export function WebhookPage() {
  const { id } = useParams();
  const webhook = useGet('GET /v1/webhooks/{id}', { id });
  return <Found query={webhook}>{(found) => <WebhookView webhook={found} />}</Found>;
}

function WebhookView({ webhook }: { webhook: Webhook }) {
  const { id } = webhook;
  const [range] = useRange();
  const recent = useGet('GET /v1/deliveries', { query: { webhook_id: id, limit: 10 } });
  const hasDeliveries = Boolean(recent.data?.data.length);
  return (
    <Page
      title={nameOf(webhook)}
      parent="Webhooks"
      badge={<StateBadge webhook={webhook} />}
      actions={<WebhookActions webhook={webhook} />}
    >
      <BacklogNotice webhook={webhook} />
      {webhook.old_secret_expires_at && (
        <div className="notice info">
          <p>
            The secret was rotated. <Overlap webhook={webhook} until={webhook.old_secret_expires_at} />
          </p>
        </div>
      )}
      <div className="columns">
        <Section
          title="Latest deliveries"
          actions={
            <>
              {!webhook.all_tenants && <Backfill webhook={webhook} />}
              {hasDeliveries && (
                <>
                  <ReplayMatching label="Replay the failed" filter={{ webhook_id: id, status: 'failed' }} />
                  <Link className="button" to={`/deliveries?webhook_id=${id}`}>
                    See all
                  </Link>
                </>
              )}
            </>
          }
        >
          <Loaded query={recent}>
            {({ data }) =>
              hasDeliveries ? (
                <DeliveryTable deliveries={data} without="Webhook" />
              ) : (
                <Empty title="Nothing has been sent to it yet">
                  {isPortal ? (
                    'Send it a test, or wait for an event of one of its types.'
                  ) : (
                    <>
                      Send it a test, publish an event of one of its types, or lead mail to it with a{' '}
                      <Link to="/routes">route</Link>.
                    </>
                  )}
                </Empty>
              )
            }
          </Loaded>
        </Section>
        <Settings webhook={webhook} />
      </div>
      {webhook.destination?.type === 'poll' && <Polling webhook={webhook} />}
      {hasDeliveries && !isPortal && (
        <Section title="Activity" actions={<RangePicker />}>
          <Activity range={range} webhookId={id} />
        </Section>
      )}
    </Page>
  );
}

function Settings({ webhook }: { webhook: Webhook }) {
  const { id, event_types, rate_limit, loop_guard } = webhook;
  const routes = useRoutesTo(id).data;
  return (
    <Section title="Settings">
      <Facts
        facts={{
          ...destinationFacts(webhook),
          'Event types': event_types.length > 0 ? <code>{event_types.join(', ')}</code> : 'None',
          Routes: routes?.map(({ name }) => name).join(', '),
          Profile: webhook.profile,
          ...expressionFacts(webhook),
          ...contentFacts(webhook),
          ...accessFacts(webhook),
          Retries: writeSchedule(webhook.retry_schedule) || "The profile's",
          Timeout: `${webhook.timeout_seconds} s`,
          Pace: `${webhook.max_concurrency} at once${rate_limit ? `, ${rate_limit} a second` : ''}`,
          Order: webhook.ordered && 'Kept for each ordering key',
          Breaker: webhook.circuit_breaker ? 'On' : 'Off',
          'Loop guard': loop_guard && `${counted(loop_guard.max_events, 'event')} in ${loop_guard.window_seconds} s`,
          Headers: webhook.header_names.join(', '),
          'Webhook id': <Copyable>{id}</Copyable>,
          Created: <Time at={webhook.created_at} />,
        }}
      />
    </Section>
  );
}
