import { useQuery } from '@tanstack/react-query';
import { open } from '../api/client';

export function usePayload(id: string) {
  return useQuery({
    queryKey: ['payload', id],
    // The payload is read as text, since parsing would round big integers.
    queryFn: async ({ signal }) => (await open('GET /v1/deliveries/{id}/payload', { id, signal })).text(),
    refetchInterval: false,
    // A payload can be projected a moment after its delivery.
    retry: 2,
  });
}
