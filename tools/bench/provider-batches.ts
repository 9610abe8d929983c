import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import type { Load } from './drive';
import { marker } from './receiver';
import type { Rig } from './rig';
import { overHttp, type Target } from './senders';
import { createTenants, range } from './tenants';

const BATCH = 1000;
const TENANTS = 10;

/** The fields that SendGrid gives a delivery. */
const sendgridEvent = (seq: number) => ({
  email: `user${seq}@example.test`,
  timestamp: Math.floor(Date.now() / 1000),
  'smtp-id': `<${marker(seq)}@sender.test>`,
  event: 'delivered',
  category: ['receipts'],
  ip: '192.0.2.1',
  tls: 1,
  response: `250 2.0.0 OK queued as ${randomUUID()}`,
  sg_event_id: randomUUID(),
  sg_message_id: `${randomUUID()}.filter0001.0`,
  order: String(seq),
});

const eventsFrom = (seq: number, count = BATCH) => range(count).map((index) => sendgridEvent(seq + index));
const tenantsOf = (rig: Rig) => createTenants(rig, { count: TENANTS, options: { event_types: ['delivered'] } });
const loadOf = (open: Load['open']): Load => ({ open, connections: 4, inputs: 100_000, batch: BATCH });

/** The same events through Postern's own batch call, each with a key, so that here too a repeat is dropped. */
export async function ownBatches(rig: Rig): Promise<Load> {
  const targets = (await tenantsOf(rig)).map((tenant) => ({ ...tenant, url: `${tenant.url}/batch` }));
  const wrap = (data: { sg_event_id: string }) => ({
    event_type: 'delivered',
    idempotency_key: data.sg_event_id,
    data,
  });
  return loadOf(overHttp(targets, (_, seq) => JSON.stringify({ events: eventsFrom(seq).map(wrap) }), BATCH));
}

/** Gives each tenant a source, and sends them signed requests of this many events. */
export async function sendgridSender(rig: Rig, tenantIds: string[], count: number): Promise<Load['open']> {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const input = {
    name: 'Benchmark',
    provider: 'sendgrid',
    secret: publicKey.export({ type: 'spki', format: 'der' }).toString('base64'),
  };
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = {
    'x-twilio-email-event-webhook-timestamp': timestamp,
    'x-twilio-email-event-webhook-signature': '$SIGNATURE',
  };
  const targets: Target[] = [];
  for (const id of tenantIds) {
    const { url } = await rig.operator.actingOn(id).post<{ url: string }>('/v1/sources', input);
    targets.push({ url, headers, body: '' });
  }
  const signatureOf = (body: string) => sign('sha256', Buffer.from(timestamp + body), privateKey).toString('base64');
  return overHttp(targets, (_, seq) => JSON.stringify(eventsFrom(seq, count)), count, signatureOf);
}

export async function sendgridBatches(rig: Rig): Promise<Load> {
  const tenantIds = (await tenantsOf(rig)).map(({ id }) => id);
  return loadOf(await sendgridSender(rig, tenantIds, BATCH));
}
