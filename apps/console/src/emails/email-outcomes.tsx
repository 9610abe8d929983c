import type { EmailSummary } from '../api/types';
import { Outcomes } from '../deliveries/outcomes';

export function EmailOutcomes({ email, refreshMs }: { email: EmailSummary; refreshMs?: number }) {
  const none =
    email.matches.length > 0
      ? 'It was routed to a webhook, but no delivery is on record yet.'
      : 'It was stored, but no route sent it to a webhook.';
  return <Outcomes of={{ email_id: email.id }} none={none} refreshMs={refreshMs} />;
}
