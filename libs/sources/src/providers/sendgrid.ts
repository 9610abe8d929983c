import { elementsOf, HOUR, Refusal, SECOND, type SourceSettings } from '@postern/domain';
import { createPublicKey, createVerify, type KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import { checkAge, checkPassword, requiredHeader, secretOf, wrongSignature } from '../checks';
import { isForm, readForm } from '../form';
import type { Content, LifecycleType, Provider, ProviderRequest } from '../provider';
import { addressOf, itemOf, listOf, lookUp, objectOf, spfOf, textOf } from '../values';

/** SendGrid retries events for 24 hours. */
const MAX_AGE_MS = 36 * HOUR;

const TYPES: Record<string, LifecycleType> = {
  delivered: 'delivered',
  deferred: 'deferred',
  bounce: 'bounced',
  spamreport: 'spam',
  open: 'opened',
  click: 'clicked',
  unsubscribe: 'unsubscribed',
  group_unsubscribe: 'unsubscribed',
};

/** SendGrid puts the sender's custom arguments among its own fields, which are these. */
const OWN_FIELDS = new Set(
  `asm_group_id attempt bounce_classification category cert_err domain email event from ip marketing_campaign_id
  marketing_campaign_name marketing_campaign_split_id marketing_campaign_version mc_stats newsletter phase_id pool post_type
  reason response send_at sg_content_type sg_event_id sg_machine_open sg_message_id sg_template_id sg_template_name
  singlesend_id singlesend_name smtp-id status timestamp tls type url url_offset useragent`.split(/\s+/),
);

export const sendgrid: Provider = {
  settings: ['secret', 'password'],
  hasMailUrl: true,
  objectToSecret(secret) {
    try {
      if (publicKeyOf(secret).asymmetricKeyType === 'ec') return undefined;
    } catch {
      // Text that is no key gets the same answer as a key of another kind.
    }
    return 'must be the verification key of a Signed Event Webhook';
  },
  check: (request, settings) => (isForm(request.header('content-type')) ? checkMail : checkEvents)(request, settings),
  map(item) {
    const custom: Record<string, unknown> = {};
    for (const name in item) if (!OWN_FIELDS.has(name)) custom[name] = item[name];
    return {
      ownType: item.event,
      type: lookUp(TYPES, item.event),
      time: item.timestamp,
      messageId: item['smtp-id'] ?? item.sg_message_id,
      recipients: [{ address: item.email, status: item.status, diagnostic: item.response ?? item.reason }],
      bounceType: lookUp({ bounce: 'hard', blocked: 'soft', expired: 'soft' } as const, item.type),
      custom,
    };
  },
};

/** SendGrid shows the key as base64. Its libraries also take it as PEM. */
function publicKeyOf(secret: string): KeyObject {
  const key = Buffer.from(secret.replace(/-----[A-Z ]+-----/g, ''), 'base64');
  return createPublicKey({ key, format: 'der', type: 'spki' });
}

async function checkEvents(request: ProviderRequest, settings: SourceSettings): Promise<Content> {
  const key = publicKeyOf(secretOf(settings));
  const signature = requiredHeader(request, 'X-Twilio-Email-Event-Webhook-Signature');
  const timestamp = requiredHeader(request, 'X-Twilio-Email-Event-Webhook-Timestamp');
  const body = await request.body();
  if (!createVerify('sha256').update(timestamp).update(body).verify(key, signature, 'base64')) throw wrongSignature();
  checkAge(Number(timestamp) * SECOND, MAX_AGE_MS);

  const whole = itemOf(body.toString());
  if (!Array.isArray(whole.value)) return { items: [whole] };
  const values = listOf(whole.value);
  const items = elementsOf(whole.text).map((text, index) => {
    const value = values[index];
    return { text, value, id: textOf(objectOf(value).sg_event_id) };
  });
  return { items };
}

async function checkMail(request: ProviderRequest, settings: SourceSettings): Promise<Content> {
  checkPassword(request, settings);
  const form = await readForm(request);
  const raw = await form.bytes('email');
  if (!raw)
    throw new Refusal('invalid', 'email: is missing. In Inbound Parse, choose "POST the raw, full MIME message".');
  const envelope = objectOf(itemOf(form.text('envelope') ?? '').value);
  const ip = form.text('sender_ip') ?? '';
  const to = listOf(envelope.to).flatMap((address) => addressOf(address) ?? []);
  const spf = spfOf(form.text('SPF'));
  return { mail: { raw, from: addressOf(envelope.from), to, ip: isIP(ip) ? ip : undefined, spf } };
}
