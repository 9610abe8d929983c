import { useQuery } from '@tanstack/react-query';
import { isRefusal } from '../api/client';
import { readText } from '../api/json-text';
import { REFRESH_MS } from '../api/queries';

export function usePayload(id: string) {
  return useQuery({
    queryKey: ['payload', id],
    queryFn: ({ signal }) => readText('GET /v1/deliveries/{id}/payload', { id, signal }),
    // A payload can be projected after its delivery. Until then, the answer is 503.
    refetchInterval: ({ state: { data, error } }) => data === undefined && !isRefusal(error) && REFRESH_MS,
    retry: 2,
  });
}
