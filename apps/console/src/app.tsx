import { QueryClientProvider } from '@tanstack/react-query';
import { useState } from 'react';
import { BrowserRouter, Link, Route, Routes } from 'react-router';
import { newCache } from './api/queries';
import { AuditPage } from './audit/audit-page';
import { DeliveriesPage } from './deliveries/deliveries-page';
import { DeliveryPage } from './deliveries/delivery-page';
import { DomainPage } from './domains/domain-page';
import { DomainsPage } from './domains/domains-page';
import { EmailPage } from './emails/email-page';
import { EmailsPage } from './emails/emails-page';
import { EventTypesPage } from './event-types/event-types-page';
import { EventPage } from './events/event-page';
import { EventsPage } from './events/events-page';
import { KeysPage } from './keys/keys-page';
import { SystemPage } from './operator/system-page';
import { TenantsPage } from './operator/tenants-page';
import { OverviewPage } from './overview/overview-page';
import { ReplaysPage } from './replays/replays-page';
import { RoutesPage } from './routes/routes-page';
import { SearchPage } from './search/search-page';
import { MeProvider, useCan, useMe } from './session/me';
import { useSession } from './session/session';
import { SignIn } from './session/sign-in';
import { pathOfTenant } from './session/tenant-path';
import { WithoutRead } from './session/without-read';
import { Shell } from './shell/shell';
import { SourcePage } from './sources/source-page';
import { SourcesPage } from './sources/sources-page';
import { Empty, Page } from './ui/page';
import { WebhookPage } from './webhooks/webhook-page';
import { WebhooksPage } from './webhooks/webhooks-page';

export function App() {
  const { key, tenantId = '' } = useSession();
  return key ? <SignedIn key={`${key} ${tenantId}`} tenantId={tenantId} /> : <SignIn />;
}

/** Each key and tenant gets a cache of its own, so nothing of one shows under another. */
function SignedIn({ tenantId }: { tenantId: string }) {
  const [cache] = useState(newCache);
  return (
    <QueryClientProvider client={cache}>
      <BrowserRouter basename={pathOfTenant(tenantId)} useTransitions={false}>
        <MeProvider>
          <Shell>
            <Pages />
          </Shell>
        </MeProvider>
      </BrowserRouter>
    </QueryClientProvider>
  );
}

function Pages() {
  const { operator } = useMe();
  if (!useCan('read')) return <WithoutRead />;
  return (
    <Routes>
      <Route index element={<OverviewPage />} />
      <Route path="search" element={<SearchPage />} />
      <Route path="events" element={<EventsPage />} />
      <Route path="events/:id" element={<EventPage />} />
      <Route path="deliveries" element={<DeliveriesPage />} />
      <Route path="deliveries/:id" element={<DeliveryPage />} />
      <Route path="replays" element={<ReplaysPage />} />
      <Route path="emails" element={<EmailsPage />} />
      <Route path="emails/:id" element={<EmailPage />} />
      <Route path="webhooks" element={<WebhooksPage />} />
      <Route path="webhooks/:id" element={<WebhookPage />} />
      <Route path="event-types" element={<EventTypesPage />} />
      <Route path="sources" element={<SourcesPage />} />
      <Route path="sources/:id" element={<SourcePage />} />
      <Route path="routes" element={<RoutesPage />} />
      <Route path="domains" element={<DomainsPage />} />
      <Route path="domains/:id" element={<DomainPage />} />
      <Route path="keys" element={<KeysPage />} />
      <Route path="audit" element={<AuditPage />} />
      {operator && <Route path="tenants" element={<TenantsPage />} />}
      {operator && <Route path="system" element={<SystemPage />} />}
      <Route path="*" element={<NotFound />} />
    </Routes>
  );
}

function NotFound() {
  return (
    <Page title="Not found">
      <Empty title="This key has no page at this address">
        Go to the <Link to="/">overview</Link>, or search above.
      </Empty>
    </Page>
  );
}
