import { useFreshLookup } from '../api/queries';
import type { Route } from '../api/types';
import { isPortal } from '../portal/is-portal';

export const webhooksOf = ({ actions }: Route): string[] =>
  actions.flatMap((action) => (action.type === 'webhook' ? action.webhook_id : []));

/** The routes that lead to a webhook. */
export const useRoutesTo = (webhookId: string) =>
  useFreshLookup('GET /v1/transactional/inbound/routes', {
    enabled: !isPortal,
    select: (routes) => routes.filter((route) => webhooksOf(route).includes(webhookId)),
  });
