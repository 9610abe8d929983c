import { Link } from 'react-router';
import { useAll, useGet } from '../api/queries';
import { DeliveryTable } from '../deliveries/delivery-table';
import { Loaded } from '../ui/loaded';
import { Page, Section } from '../ui/page';
import { Activity, RangePicker, useActivity, useRange } from './activity';
import { Attention } from './attention';
import { FirstSteps } from './first-steps';

export function OverviewPage() {
  const [range] = useRange();
  // This is requested now, so that it does not wait for the latest deliveries.
  useActivity(range);
  const webhooks = useAll('GET /v1/webhooks').data;
  const latest = useGet('GET /v1/deliveries', { query: { limit: 6 } });
  return (
    <Page title="Overview" actions={Boolean(latest.data?.data.length) && <RangePicker />}>
      <Loaded query={latest}>
        {({ data }) =>
          data.length === 0 ? (
            <FirstSteps hasWebhook={Boolean(webhooks?.length)} />
          ) : (
            <>
              <Activity range={range} />
              {webhooks && <Attention webhooks={webhooks} range={range} />}
              <Section title="Latest deliveries" actions={<Link to="/deliveries">See all</Link>}>
                <DeliveryTable deliveries={data} />
              </Section>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
