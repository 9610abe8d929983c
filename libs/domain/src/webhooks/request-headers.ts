import { createHmac } from 'node:crypto';
import type { Delivery } from '../deliveries/delivery';
import { SECOND } from '../time';
import { PROFILES } from './profiles';
import { activeSecrets, type Credentials, type Webhook } from './webhook';

/** The headers that stay the same until a webhook's credentials change. */
const fixedHeaders = new WeakMap<Credentials, Record<string, string>>();

/**
 * Proves a webhook's id to a receiver that several webhooks reach with one secret. The key is not the secret itself,
 * so the result is no profile's signature of any body.
 */
export const webhookIdSignature = (webhookId: string, secret: string): string =>
  createHmac('sha256', `webhook-id:${secret}`).update(webhookId).digest('base64');

function fixedHeadersOf(webhookId: string, credentials: Credentials, userAgent: string): Record<string, string> {
  let headers = fixedHeaders.get(credentials);
  if (headers) return headers;
  const signatures = [credentials, ...credentials.retired].map(({ secret }) => webhookIdSignature(webhookId, secret));
  const hasOwnAgent = Object.keys(credentials.headers).some((name) => name.toLowerCase() === 'user-agent');
  headers = {
    ...(!hasOwnAgent && { 'User-Agent': userAgent }),
    'X-MLND-Webhook-Id': webhookId,
    'X-MLND-Webhook-Id-Signature': signatures.join(' '),
    ...credentials.headers,
  };
  fixedHeaders.set(credentials, headers);
  return headers;
}

const setsOwnTrace = ({ headers }: Credentials) =>
  Object.keys(headers).some((name) => /^trace(parent|state)$/i.test(name));

/** All the headers of one attempt, with the signature of its body among them. */
export function requestHeaders(
  delivery: Delivery,
  webhook: Pick<Webhook, 'id' | 'profile' | 'header_prefix'>,
  credentials: Credentials,
  { body, now, userAgent }: { body: Buffer; now: number; userAgent: string },
): Record<string, string> {
  const headers: Record<string, string> = {
    'Content-Type': 'application/json',
    'X-MLND-Event-Id': delivery.event_id,
    'X-MLND-Event-Type': delivery.event_type,
    'X-MLND-Attempt': String(delivery.attempt),
    'X-MLND-Source': delivery.email_id ? 'inbound' : 'events',
  };
  if (delivery.email_id) headers['X-MLND-Inbound-Email-Id'] = delivery.email_id;
  const signature = PROFILES[webhook.profile].sign({
    eventId: delivery.event_id,
    seconds: Math.floor(now / SECOND),
    body,
    secrets: activeSecrets(credentials, now),
    headerPrefix: webhook.header_prefix,
  });
  const trace = delivery.trace && !setsOwnTrace(credentials) ? delivery.trace : undefined;
  return Object.assign(headers, signature, fixedHeadersOf(webhook.id, credentials, userAgent), trace);
}
