import type { Item } from '@postern/sdk';
import type { GlobalOptions } from '../connection';

export interface FilterOptions extends GlobalOptions {
  webhook?: string;
  event?: string;
  email?: string;
  status?: Item<'GET /v1/deliveries'>['status'];
  since?: string;
  until?: string;
}

export function filterOf({ webhook, event, email, status, since, until }: FilterOptions) {
  return { webhook_id: webhook, event_id: event, email_id: email, status, since, until };
}
