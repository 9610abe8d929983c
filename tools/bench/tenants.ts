import { EVENT_TYPE } from './inputs';
import type { Behaviour } from './receiver';
import type { Rig } from './rig';

export const BODY = `{"event_type":"${EVENT_TYPE}","data":$DATA}`;
export const range = (count: number) => Array.from({ length: count }, (_, index) => index);

interface Created {
  id: string;
  poll_token: string;
}

export interface Tenants {
  count?: number;
  webhooksEach?: number;
  behaviour?: (tenant: number) => Behaviour;
  secure?: boolean;
  /** Each webhook is ordered, and all events have the same ordering key. */
  ordered?: boolean;
  /** Each request has an `Idempotency-Key` of its own. */
  keyed?: boolean;
  /** More options for each webhook. */
  options?: object;
  onWebhook?: (webhook: Created) => void;
}

/** Each webhook takes the benchmark's event type, and `bench.<its number>`. */
export async function createTenants(
  rig: Rig,
  { count = 100, webhooksEach = 1, behaviour = () => 'hook', secure, ordered, keyed, options, onWebhook }: Tenants = {},
) {
  const tenants = [];
  for (const index of range(count)) {
    const { id } = await rig.operator.post('/v1/tenants', { name: 'Benchmark' });
    const operator = rig.operator.actingOn(id);
    const { key } = await operator.post<{ key: string }>('/v1/api-keys', { name: 'Benchmark' });
    const url = `${rig.origins[secure ? 'https' : 'http']}/${behaviour(index)}`;
    await Promise.all(
      range(webhooksEach).map((n) =>
        operator
          .post<Created>('/v1/webhooks', { url, event_types: [EVENT_TYPE, `bench.${n}`], ordered, ...options })
          .then(onWebhook),
      ),
    );
    tenants.push({
      id,
      url: rig.urlOf('POST', '/v1/events'),
      headers: {
        authorization: `Bearer ${key}`,
        'content-type': 'application/json',
        ...(keyed && { 'idempotency-key': '$KEY' }),
      },
      body: ordered ? BODY.replace('{', '{"ordering_key":"one",') : BODY,
    });
  }
  return tenants;
}

/** Gives its id. It takes all mail for `<id>.test`. */
export async function createMailTenant(rig: Rig): Promise<string> {
  const { id } = await rig.operator.post('/v1/tenants', { name: 'Benchmark' });
  await rig.operator.actingOn(id).post('/v1/domains', { name: `${id}.test` });
  await rig.operator.actingOn(id).post('/v1/webhooks', { url: rig.origins.http, event_types: ['inbound.received'] });
  return id;
}

/** So that no workload pays for what an earlier one left waiting. */
export async function removeTenants(rig: Rig): Promise<void> {
  for (const { id } of await rig.operator.list<{ id: string }>('/v1/tenants'))
    if (id !== 'default') await rig.operator.ok('DELETE', `/v1/tenants/${id}`);
  rig.receiver.hangUp();
}
