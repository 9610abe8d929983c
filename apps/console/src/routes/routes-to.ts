import { useAll } from '../api/queries';
import { isPortal } from '../portal/is-portal';

/** The routes that lead to a webhook. */
export const useRoutesTo = (webhookId: string) =>
  useAll('GET /v1/transactional/inbound/routes', {
    enabled: !isPortal,
    select: (routes) =>
      routes.filter(({ actions }) =>
        actions.some((action) => action.type === 'webhook' && action.webhook_id === webhookId),
      ),
  });
