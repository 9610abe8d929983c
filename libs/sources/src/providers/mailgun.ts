import { HOUR, memberOf, Refusal, SECOND, type SourceSettings } from '@postern/domain';
import { createHash, createHmac } from 'node:crypto';
import { checkAge, isSame, secretOf, unauthorized, wrongSignature } from '../checks';
import { isForm, readForm } from '../form';
import type { Content, LifecycleType, Provider, ProviderRequest, Services, SignedToken } from '../provider';
import { addressOf, itemOf, lookUp, objectOf, spfOf, textOf } from '../values';

/** Mailgun retries for 8 hours, except that it sends a `delivered` event only once. */
const MAX_AGE_MS = 12 * HOUR;
const HEADER_BYTES = 256 * 1024;

const TYPES: Record<string, LifecycleType> = {
  delivered: 'delivered',
  failed: 'bounced',
  complained: 'spam',
  opened: 'opened',
  clicked: 'clicked',
  unsubscribed: 'unsubscribed',
};

/** Reasons for a permanent failure that say nothing against the address. */
const SOFT_REASONS = ['old', 'espblock', 'blacklisted', 'suppress-complaint', 'suppress-unsubscribe'];

export const mailgun: Provider = {
  settings: ['secret', 'password', 'trust_spf_header'],
  hasPasswordInUrl: true,
  hasMailUrl: true,
  async check(request, settings, services) {
    // The signature does not cover the address, so one that Mailgun sent to another endpoint would pass here.
    if (!settings.password || !isSame(request.urlPassword ?? '', settings.password))
      throw unauthorized("The URL lacks the source's password. Copy the URL again, with a key that has `manage`.");
    return (isForm(request.header('content-type')) ? checkMail : checkEvent)(request, settings, services);
  },
  map(item) {
    const status = objectOf(item['delivery-status']);
    const messageId = textOf(objectOf(objectOf(item.message).headers)['message-id']);
    const diagnostic = textOf(status.message) ?? status.description;
    return {
      ownType: item.event,
      type: item.event === 'failed' && item.severity === 'temporary' ? 'deferred' : lookUp(TYPES, item.event),
      time: item.timestamp,
      messageId: messageId && !messageId.startsWith('<') ? `<${messageId}>` : messageId,
      recipients: [{ address: item.recipient, status: status['enhanced-code'], diagnostic }],
      bounceType: SOFT_REASONS.includes(textOf(item.reason) ?? '') ? 'soft' : undefined,
      custom: item['user-variables'],
    };
  },
};

async function checkEvent(request: ProviderRequest, settings: SourceSettings, services: Services): Promise<Content> {
  const secret = secretOf(settings);
  const whole = itemOf((await request.body()).toString());
  const fields = objectOf(objectOf(whole.value).signature);
  const signed = checkSignature(secret, (name) => textOf(fields[name]));
  // The signature is left out of what is passed on, since whoever has it could send any body with it.
  const item = itemOf(memberOf(whole.text, 'event-data'));
  const { id, timestamp, event } = objectOf(item.value);
  await bindToken({ ...signed, isRetried: event !== 'delivered' }, [item.text], services);
  // An event's id is unique only within a day.
  return { items: [{ ...item, id: textOf(id) && JSON.stringify([textOf(id), textOf(timestamp)]) }] };
}

async function checkMail(request: ProviderRequest, settings: SourceSettings, services: Services): Promise<Content> {
  const secret = secretOf(settings);
  const form = await readForm(request);
  const field = (name: string) => form.text(name);
  const signed = checkSignature(secret, field);
  const [raw, sender = '', recipients = ''] = [await form.bytes('body-mime'), field('sender'), field('recipient')];
  await bindToken({ ...signed, isRetried: true }, [JSON.stringify([sender, recipients]), raw ?? ''], services);
  if (!raw)
    throw new Refusal('invalid', "body-mime: is missing. Forward mail to the source's mail_url, which ends in /mime.");
  const to = recipients.split(',').flatMap((address) => addressOf(address) ?? []);
  return { mail: { raw, from: addressOf(sender), to, spf: settings.trust_spf_header ? spfIn(raw) : undefined } };
}

/** A subaccount's requests are also signed with the key of its parent. */
function checkSignature(secret: string, field: (name: string) => string | undefined) {
  const [timestamp, token] = [field('timestamp'), field('token')];
  if (!timestamp || !token) throw unauthorized("The request has no signature of Mailgun's.");
  const expected = createHmac('sha256', secret).update(timestamp).update(token).digest('hex');
  if (!['signature', 'parent-signature'].some((name) => isSame(field(name) ?? '', expected))) throw wrongSignature();
  // The two are signed end to end, so a looser reading would let a token's start pass for a part of the time.
  const signedAt = /^\d{10}$/.test(timestamp) ? Number(timestamp) * SECOND : NaN;
  checkAge(signedAt, MAX_AGE_MS);
  return { token, signedAt };
}

/** The signature does not cover the body, so a token is good only for the first body that comes with it. */
async function bindToken(
  signed: Omit<SignedToken, 'digest' | 'expiresAt'>,
  parts: (string | Buffer)[],
  services: Services,
) {
  const digest = parts.reduce((sum, part) => sum.update(part), createHash('sha256')).digest('hex');
  if (!(await services.claimToken({ ...signed, digest, expiresAt: signed.signedAt + MAX_AGE_MS })))
    throw unauthorized('token: was used before, with another body.');
}

/** Mailgun's spam filter adds one such field. If there are two, the sender wrote one, and neither can be trusted. */
function spfIn(raw: Buffer): string | undefined {
  const start = raw.toString('latin1', 0, HEADER_BYTES);
  const end = start.search(/\n\r?\n/);
  const [first, second] = start.slice(0, Math.max(end, 0)).matchAll(/^X-Mailgun-Spf:(.*)/gim);
  return second ? undefined : spfOf(first?.[1]);
}
