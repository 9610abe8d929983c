import { useQueries } from '@tanstack/react-query';
import { call, isMissing } from '../api/client';
import { READ_ONCE, useLookup } from '../api/queries';
import type { Webhook } from '../api/types';

export const addressTextOf = ({ id, url, destination }: Webhook): string =>
  destination?.type === 'poll' ? `Poller ${id}` : url;

export const nameOf = (webhook: Webhook): string => webhook.name ?? addressTextOf(webhook);

/** Gives the name of each of these webhooks, or its id while that is not known. */
export function useWebhookName(ids: (string | undefined)[]): (id: string) => string {
  const listed = useLookup('GET /v1/webhooks').data;
  const names = new Map(listed?.map((webhook) => [webhook.id, nameOf(webhook)]));
  // One that the list lacks was either deleted, or made after the list was read.
  const unlisted = [...new Set(ids)].flatMap((id) => (listed && id && !names.has(id) ? id : []));
  const found = useQueries({
    queries: unlisted.map((id) => ({ queryKey: ['name', id], queryFn: () => readName(id), ...READ_ONCE })),
  });
  return (id) => names.get(id) ?? found[unlisted.indexOf(id)]?.data ?? id;
}

async function readName(id: string): Promise<string> {
  try {
    return nameOf(await call('GET /v1/webhooks/{id}', { id }));
  } catch (error) {
    if (isMissing(error)) return `${id} (deleted)`;
    throw error;
  }
}
