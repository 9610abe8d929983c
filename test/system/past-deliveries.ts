import { changeOf } from '@postern/domain';
import { pack } from '@postern/messages';
import { randomBytes } from 'node:crypto';
import type { Postern } from './postern';

const DETAILS = 'postern.delivery-details';

/** Gives a tenant one pending delivery for each of these times, as if it had been queued then. */
export async function addDeliveriesAt(postern: Postern, tenantId: string, times: number[]) {
  const changes = times.map((at) => {
    const digits = randomBytes(16).toString('hex');
    const change = changeOf({
      id: `dlv_${digits}.queued`,
      type: 'delivery.queued',
      schema_version: 1,
      at: new Date(at).toISOString(),
      tenant_id: tenantId,
      webhook_id: 'main',
      delivery_id: `dlv_${digits}`,
      event_id: `evt_${digits}`,
      event_type: 'order.paid',
    });
    return { ...change, body: Buffer.alloc(0) };
  });
  await postern.produce(DETAILS, [{ value: Buffer.concat(pack('change', changes)) }]);
  await postern.caughtUp('postern.projector', DETAILS);
}
