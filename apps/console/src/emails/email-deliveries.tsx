import type { EmailSummary } from '../api/types';
import { DeliveryResults } from '../deliveries/delivery-results';

export function EmailDeliveries({ email, refreshMs }: { email: EmailSummary; refreshMs?: number }) {
  const none = email.blocked
    ? 'A route blocked it, so it went to no webhook.'
    : email.matches.length > 0
      ? 'It was routed to a webhook, but no delivery is on record yet.'
      : 'It was stored, but no route sent it to a webhook.';
  return <DeliveryResults of={{ email_id: email.id }} none={none} refreshMs={refreshMs} />;
}
