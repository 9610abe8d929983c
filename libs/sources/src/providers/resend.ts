import { HOUR, SECOND } from '@postern/domain';
import { createHmac } from 'node:crypto';
import { checkAge, isSame, requiredHeader, secretOf, wrongSignature } from '../checks';
import type { LifecycleType, Provider } from '../provider';
import { itemOf, listOf, lookUp, objectOf, textOf } from '../values';

/** Resend retries for about 28 hours. */
const MAX_AGE_MS = 36 * HOUR;
/** There is one for each secret that still signs. */
const MAX_SIGNATURES = 20;

const TYPES: Record<string, LifecycleType> = {
  'email.delivered': 'delivered',
  'email.delivery_delayed': 'deferred',
  'email.bounced': 'bounced',
  'email.complained': 'spam',
  'email.opened': 'opened',
  'email.clicked': 'clicked',
};

const BOUNCE_TYPES = { Permanent: 'hard', Transient: 'soft', Temporary: 'soft', Undetermined: 'soft' } as const;

export const resend: Provider = {
  settings: ['secret'],
  objectToSecret: (secret) =>
    /^whsec_[A-Za-z0-9+/]{16,}={0,2}$/.test(secret)
      ? undefined
      : "must be the webhook's signing secret: whsec_ and base64",
  async check(request, settings) {
    const key = Buffer.from(secretOf(settings).slice('whsec_'.length), 'base64');
    const [id, timestamp] = [requiredHeader(request, 'svix-id'), requiredHeader(request, 'svix-timestamp')];
    const signatures = requiredHeader(request, 'svix-signature').split(' ', MAX_SIGNATURES);
    const body = await request.body();
    const expected = createHmac('sha256', key).update(`${id}.${timestamp}.`).update(body).digest('base64');
    if (!signatures.some((signature) => isSame(signature, `v1,${expected}`))) throw wrongSignature();
    checkAge(Number(timestamp) * SECOND, MAX_AGE_MS);
    return { items: [itemOf(body.toString(), id)] };
  },
  map(item) {
    const data = objectOf(item.data);
    const bounce = objectOf(data.bounce);
    const diagnostic = textOf(listOf(bounce.diagnosticCode)[0]) ?? bounce.message;
    const pairs = listOf(data.tags).map(objectOf);
    return {
      ownType: item.type,
      type: lookUp(TYPES, item.type),
      time: item.created_at,
      messageId: textOf(data.message_id) ?? data.email_id,
      recipients: [data.to ?? []].flat().map((address: unknown) => ({ address, diagnostic })),
      isAboutAny: lookUp(TYPES, item.type) !== undefined,
      bounceType: lookUp(BOUNCE_TYPES, bounce.type),
      custom: pairs.length > 0 ? Object.fromEntries(pairs.map(({ name, value }) => [String(name), value])) : data.tags,
    };
  },
};
