import { useQuery } from '@tanstack/react-query';
import { open } from '../api/client';
import { Json } from '../ui/json';
import { Loaded } from '../ui/loaded';

export function Payload({ deliveryId: id }: { deliveryId: string }) {
  const payload = useQuery({
    queryKey: ['payload', id],
    // The payload is read as text, since parsing would round big integers.
    queryFn: async ({ signal }) => (await open('GET /v1/deliveries/{id}/payload', { id, signal })).text(),
    staleTime: Infinity,
    refetchInterval: false,
    // A payload can be projected a moment after its delivery.
    retry: 2,
  });
  return <Loaded query={payload}>{(json) => <Json json={json} />}</Loaded>;
}
