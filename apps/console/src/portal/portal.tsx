import { QueryClientProvider } from '@tanstack/react-query';
import { useState } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { newCache } from '../api/queries';
import { DeliveriesPage } from '../deliveries/deliveries-page';
import { DeliveryPage } from '../deliveries/delivery-page';
import { EventTypesPage } from '../event-types/event-types-page';
import { EventPage } from '../events/event-page';
import { EventsPage } from '../events/events-page';
import { ReplaysPage } from '../replays/replays-page';
import { MeProvider } from '../session/me';
import { useSession } from '../session/session';
import { Empty } from '../ui/page';
import { WebhookPage } from '../webhooks/webhook-page';
import { WebhooksPage } from '../webhooks/webhooks-page';
import { PortalShell } from './portal-shell';

export function Portal() {
  const [cache] = useState(newCache);
  if (!useSession().key) return <Expired />;
  return (
    <QueryClientProvider client={cache}>
      <MeProvider>
        <PortalShell>
          <Routes>
            <Route path="webhooks" element={<WebhooksPage />} />
            <Route path="webhooks/:id" element={<WebhookPage />} />
            <Route path="events" element={<EventsPage />} />
            <Route path="events/:id" element={<EventPage />} />
            <Route path="deliveries" element={<DeliveriesPage />} />
            <Route path="deliveries/:id" element={<DeliveryPage />} />
            <Route path="replays" element={<ReplaysPage />} />
            <Route path="event-types" element={<EventTypesPage />} />
            <Route path="*" element={<Navigate to="/webhooks" replace />} />
          </Routes>
        </PortalShell>
      </MeProvider>
    </QueryClientProvider>
  );
}

function Expired() {
  return (
    <main className="sign-in-page">
      <title>This link has expired</title>
      <Empty title="This link has expired">Reload the page that brought you here, and you will get a new one.</Empty>
    </main>
  );
}
