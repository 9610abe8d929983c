import type { Caller } from '@postern/api';
import type { DeliveryStore, WebhookRow } from '@postern/database';
import { ALL_TENANTS, INBOUND, isNotice, NOTICES, Refusal } from '@postern/domain';
import { isDeepStrictEqual } from 'node:util';
import { keepsCredentials } from './access-rules';

type Target = Pick<WebhookRow, 'url' | 'destination'>;

/** Refuses the subscriptions that this caller, acting on the webhook's owner, may not make. */
export function checkMaySubscribe({ portal, tenantId }: Caller, eventTypes: string[] = []): void {
  if (portal && eventTypes.includes(INBOUND))
    throw new Refusal('forbidden', `event_types: a portal token cannot subscribe to ${INBOUND}.`);
  if (tenantId === ALL_TENANTS && !eventTypes.every(isNotice))
    throw new Refusal('invalid', `event_types: a webhook for all tenants gets only ${NOTICES.join(', ')}.`);
}

/** Headers may hold a credential of the platform's, which a customer must not be able to send to an address of their own. */
export function checkKeptHeaders(caller: Caller, from: Target, to: Target, keptHeaders: object): void {
  if (!caller.portal || Object.keys(keptHeaders).length === 0) return;
  if (!isDeepStrictEqual(from.destination, to.destination) || !keepsCredentials(caller, from.url, to.url))
    throw new Refusal('invalid', 'headers: must be given again, or removed, when the address changes.');
}

/** A change also applies to what is waiting, so a portal token could turn mail from an earlier route to itself. */
export async function checkNoMailWaits({ portal, tenantId }: Caller, id: string, store: DeliveryStore): Promise<void> {
  if (!portal) return;
  for (const status of ['pending', 'held', 'retrying'] as const) {
    if ((await store.list(tenantId, { webhook_id: id, event_type: INBOUND, status, limit: 1 })).length > 0)
      throw new Refusal('conflict', 'id: this webhook cannot be changed here until its earlier deliveries have ended.');
  }
}
