import { until } from '../../harness/until';
import { drive } from '../drive';
import { inTurn } from '../senders';
import { createTenants } from '../tenants';
import { BATCH, httpBatches } from '../workloads';
import { expectCount, type Operation, type Subject } from './subject';

const POLLED = 500;
const FILL_MS = 120_000;

/** One poller, with the webhook's default limits. */
const POLL: Operation = {
  name: `Poll and acknowledge ${POLLED} of those that wait`,
  isLong: true,
  async run(rig, tenantId) {
    const client = rig.operator.actingOn(tenantId);
    const path = `/v1/webhooks/${inTurn(await client.list<{ id: string }>('/v1/webhooks'), 0).id}`;
    const start = performance.now();
    for (let left = POLLED; left > 0;) {
      const input = { limit: left, wait_seconds: 20 };
      const { data } = await client.post<{ data: { delivery_id: string }[] }>(`${path}/poll`, input);
      if (data.length === 0) throw new Error('A poll got nothing, though deliveries wait.');
      const delivery_ids = data.map(({ delivery_id }) => delivery_id);
      const { acknowledged } = await client.post<{ acknowledged: string[] }>(`${path}/ack`, { delivery_ids });
      expectCount('Acknowledged deliveries', acknowledged.length, data.length);
      left -= data.length;
    }
    return performance.now() - start;
  },
};

export const POLLING: Subject = {
  usual: 10_000,
  unit: 'waiting deliveries',
  async fill(rig, inputs) {
    const tenants = await createTenants(rig, { count: 1, options: { url: undefined, destination: { type: 'poll' } } });
    const load = { open: httpBatches(tenants), connections: 8, inputs, batch: BATCH, counts: () => false };
    expectCount('Refused events', (await drive(load, rig.receiver)).missing, 0);
    const { id } = inTurn(tenants, 0);
    const lastRow = `SELECT FROM backlog WHERE tenant_id = $1 OFFSET $2`;
    await until(async () => (await rig.sql(lastRow, [id, inputs - 1])).length > 0, FILL_MS, 250);
    await rig.projected();
    return id;
  },
  operations: [POLL],
};
