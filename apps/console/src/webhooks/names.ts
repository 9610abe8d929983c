import { useAll } from '../api/queries';
import type { Webhook } from '../api/types';

export const addressTextOf = ({ id, url, destination }: Webhook): string =>
  destination?.type === 'poll' ? `Poller ${id}` : url;

export const nameOf = (webhook: Webhook): string => webhook.name ?? addressTextOf(webhook);

/** Gives a webhook's name, or its id while that is not known. */
export function useWebhookName(): (id: string) => string {
  const webhooks = useAll('GET /v1/webhooks').data;
  return (id) => {
    const webhook = webhooks?.find((candidate) => candidate.id === id);
    return webhook ? nameOf(webhook) : `${id}${webhooks ? ' (deleted)' : ''}`;
  };
}
