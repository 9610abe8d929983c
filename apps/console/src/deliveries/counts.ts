import { type QueryOptions, REFRESH_MS, useGet } from '../api/queries';
import type { Answer, Status } from '../api/types';
import { count, counted } from '../ui/format';
import type { Filter } from './filters';

export type Count = Answer<'GET /v1/deliveries/count'>;

/** Counting takes more than listing, so it is repeated less often. */
export const useDeliveryCount = (filter: Filter, options?: QueryOptions<Count>) =>
  useGet('GET /v1/deliveries/count', { query: filter }, { refetchInterval: 2 * REFRESH_MS, ...options });

/** How many have a latest replay with one of these statuses. */
export function countReplayed(groups: Count['groups'] | undefined, ...statuses: Status[]): number {
  const chosen = groups?.filter(({ replay_status }) => replay_status && statuses.includes(replay_status)) ?? [];
  return chosen.reduce((sum, group) => sum + group.count, 0);
}

export const countedDeliveries = (value: number): string => counted(value, 'delivery', 'deliveries');

export const describeCount = (found: Count): string =>
  found.is_partial ? `At least ${count(found.count)} deliveries` : countedDeliveries(found.count);
