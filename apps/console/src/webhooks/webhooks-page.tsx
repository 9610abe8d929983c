import { useAll } from '../api/queries';
import type { Webhook } from '../api/types';
import { useStats } from '../overview/stats';
import { isPortal } from '../portal/is-portal';
import { PortalLink } from '../portal/portal-link';
import { PortalLinks } from '../portal/portal-links';
import { DialogButton } from '../ui/actions';
import { count, percent } from '../ui/format';
import { Loaded } from '../ui/loaded';
import { Empty, Page } from '../ui/page';
import { type Column, FilteredTable } from '../ui/table';
import { Line } from '../ui/values';
import { addressTextOf, nameOf } from './names';
import { StateBadge } from './state';
import { CreateWebhook } from './webhook-dialogs';

export function WebhooksPage() {
  const webhooks = useAll('GET /v1/webhooks');
  const create = (
    <DialogButton label="New webhook" look="primary">
      {(close) => <CreateWebhook close={close} />}
    </DialogButton>
  );
  return (
    <Page
      title="Webhooks"
      about={`The endpoints that get your events${isPortal ? '' : ' and mail'}.`}
      actions={
        <>
          {!isPortal && <PortalLink />}
          {create}
        </>
      }
    >
      <Loaded query={webhooks}>
        {(rows) =>
          rows.length > 0 ? (
            <WebhookTable webhooks={rows} />
          ) : (
            <Empty title="No webhooks yet">
              A webhook is a URL of yours. Each event is posted to it with a signature, and retried until it answers
              2xx.
            </Empty>
          )
        }
      </Loaded>
      {!isPortal && <PortalLinks />}
    </Page>
  );
}

function WebhookTable({ webhooks }: { webhooks: Webhook[] }) {
  const { data: stats } = useStats('24h');
  const measuresOf = (id: string) => stats?.webhooks.find(({ webhook_id }) => webhook_id === id);
  const columns: Column<Webhook>[] = [
    {
      head: 'Webhook',
      look: 'grow',
      cell: (webhook) => (
        <>
          <Line>{nameOf(webhook)}</Line>
          {webhook.name && <small className="line">{addressTextOf(webhook)}</small>}
        </>
      ),
    },
    { head: 'State', cell: (webhook) => <StateBadge webhook={webhook} /> },
    {
      head: 'Event types',
      look: 'grow wide',
      cell: ({ event_types }) =>
        event_types.length > 0 ? (
          <code>{event_types.join(', ')}</code>
        ) : (
          <span className="muted">{isPortal ? 'None' : 'Routed mail only'}</span>
        ),
    },
  ];
  const measures: Column<Webhook>[] = [
    {
      head: 'Deliveries, 24 h',
      look: 'end wide',
      // The statistics are this tenant's, and a webhook for all tenants belongs to none.
      cell: ({ id, all_tenants }) => (all_tenants ? '–' : stats && count(measuresOf(id)?.deliveries ?? 0)),
    },
    {
      head: 'Failure rate',
      look: 'end wide',
      cell: ({ id }) => (measuresOf(id)?.attempts ? percent(measuresOf(id)?.failure_rate ?? 0) : '–'),
    },
  ];
  return (
    <FilteredTable
      rows={webhooks}
      columns={isPortal ? columns : [...columns, ...measures]}
      linkOf={({ id }) => `/webhooks/${id}`}
      wordsOf={({ name, url, event_types }) => [name, url, ...event_types].join(' ')}
    />
  );
}
