import { EVENT_TYPE } from './inputs';
import type { Behaviour } from './receiver';
import type { Rig } from './rig';

export const BODY = `{"event_type":"${EVENT_TYPE}","data":$DATA}`;
export const range = (count: number) => Array.from({ length: count }, (_, index) => index);

export interface Tenants {
  count?: number;
  webhooksEach?: number;
  behaviour?: (tenant: number) => Behaviour;
  secure?: boolean;
}

/** Each webhook takes the benchmark's event type, and `bench.<its number>`. */
export async function createTenants(
  rig: Rig,
  { count = 100, webhooksEach = 1, behaviour = () => 'hook', secure }: Tenants = {},
) {
  const tenants = [];
  for (const index of range(count)) {
    const { id } = await rig.call<{ id: string }>('POST', '/v1/tenants', { name: 'Benchmark' });
    const { key } = await rig.call<{ key: string }>('POST', '/v1/api-keys', { name: 'Benchmark' }, id);
    const url = `${rig.origins[secure ? 'https' : 'http']}/${behaviour(index)}`;
    await Promise.all(
      range(webhooksEach).map((n) =>
        rig.call('POST', '/v1/webhooks', { url, event_types: [EVENT_TYPE, `bench.${n}`] }, id),
      ),
    );
    tenants.push({
      id,
      url: `${rig.ingestUrl}/v1/events`,
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: BODY,
    });
  }
  return tenants;
}

/** Gives its id. It takes all mail for `<id>.test`. */
export async function createMailTenant(rig: Rig): Promise<string> {
  const { id } = await rig.call<{ id: string }>('POST', '/v1/tenants', { name: 'Benchmark' });
  await rig.call('POST', '/v1/domains', { name: `${id}.test` }, id);
  await rig.call('POST', '/v1/webhooks', { url: rig.origins.http, event_types: ['inbound.received'] }, id);
  return id;
}

/** So that no workload pays for what an earlier one left waiting. */
export async function removeTenants(rig: Rig): Promise<void> {
  const { data } = await rig.call<{ data: { id: string }[] }>('GET', '/v1/tenants?limit=250');
  for (const { id } of data) if (id !== 'default') await rig.call('DELETE', `/v1/tenants/${id}`);
  rig.receiver.hangUp();
}
