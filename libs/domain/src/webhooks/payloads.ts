import type { Delivery } from '../deliveries/delivery';
import type { FullMail } from '../emails/email';
import type { InboundData } from '../emails/stored-email';
import { membersOf } from '../events/raw-json';

/** The bodies of webhooks. `data` is spliced in as bytes, so that it arrives as it was published. */

const CLOSE_OBJECT = 0x7d;
const LIFTED = ['message_id', 'recipient', 'metadata'];

function envelopeOf({ event_type, event_id, occurred_at }: Delivery, timestamp: string, replay_of?: string) {
  return { event: event_type, event_id, timestamp, occurred_at, schema_version: 1, replay_of };
}

function withData(fields: object, data: Buffer): Buffer {
  const head = `${JSON.stringify(fields).slice(0, -1)},"data":`;
  const size = Buffer.byteLength(head);
  const body = Buffer.allocUnsafe(size + data.length + 1);
  body.write(head);
  body.set(data, size);
  body[size + data.length] = CLOSE_OBJECT;
  return body;
}

type Attachments = InboundData['email']['attachments'];

/** The `data` of an email's webhook, with new download URLs for its attachments. */
export async function mailData(
  { tenant_id, replay_of, body }: Pick<Delivery, 'tenant_id' | 'replay_of' | 'body'>,
  downloads: { sign(owner: { tenant_id: string; nonce: string }, attachments: Attachments): Promise<Attachments> },
  full?: FullMail,
): Promise<string> {
  const { nonce, ...data } = JSON.parse(body.toString()) as InboundData;
  data.email.attachments = await downloads.sign({ tenant_id, nonce }, data.email.attachments);
  if (full) data.email = { ...data.email, ...full, body: { ...data.email.body, ...full.body } };
  return JSON.stringify({ ...data, replay_of });
}

export function mailPayload(delivery: Delivery, timestamp: string, data: string): Buffer {
  return withData(envelopeOf(delivery, timestamp), Buffer.from(data));
}

export function maillandPayload(delivery: Delivery, timestamp: string): Buffer {
  return withData(envelopeOf(delivery, timestamp, delivery.replay_of), delivery.body);
}

export function standardPayload(delivery: Delivery, timestamp: string): Buffer {
  const { event_type, replay_of, body } = delivery;
  return withData({ type: event_type, ...envelopeOf(delivery, timestamp, replay_of) }, body);
}

export function sendhqPayload({ event_id, event_type, occurred_at, replay_of, body }: Delivery): Buffer {
  const members = membersOf(body.toString());
  const lifted = LIFTED.flatMap((name) => members.findLast((member) => member.name === name)?.text ?? []);
  const rest = members.filter(({ name }) => !LIFTED.includes(name)).map(({ text }) => text);
  const head = JSON.stringify({ event_id, event_type, timestamp: occurred_at, replay_of }).slice(0, -1);
  const data = rest.length > 0 ? [`"data":{${rest.join(',')}}`] : [];
  return Buffer.from(`${[head, ...lifted, ...data].join(',')}}`);
}
