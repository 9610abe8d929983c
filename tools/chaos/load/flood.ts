import { SECOND } from '@postern/domain';
import type { Client } from '../../harness/client';
import { FLOOD } from './behaviours';
import type { Endpoints } from './endpoints';

/** More than the router and the dispatcher keep in memory of one partition, so that both can hold the tenant back. */
export const BURST = { batches: 12, events: 1000 };
/** Over time, the flooding tenant sends this many times as much as all the other traffic. */
const FACTOR = 3;

export const burstIntervalMs = (rate: number): number => (BURST.batches * BURST.events * SECOND) / (FACTOR * rate);

/** Makes the tenant that sends bursts, with one webhook. */
export async function createFloodingTenant(operator: Client, endpoints: Endpoints) {
  const { id } = await operator.post('/v1/tenants', { name: 'Flooding' });
  const own = operator.actingOn(id);
  const { key } = await own.post<{ key: string }>('/v1/api-keys', { name: 'Chaos' });
  const url = await endpoints.listen(FLOOD);
  await own.post('/v1/webhooks', { url, event_types: [`chaos.${FLOOD.name}`], retry_schedule: FLOOD.schedule });
  return { id, key };
}
