import { ENCODINGS } from '../runtime/bytes';
import { hmac, isEqual } from '../runtime/node';

/** What a verified request tells about the webhook that it came from. A published event's body does not say. */
export interface Sender {
  /** Set only if it is signed with the same secret as the body. */
  webhookId?: string;
  /** The secret that the request was signed with. */
  secret: string;
  /** All the secrets that the receiver takes. */
  secrets: string[];
}

/** Kept beside each verified event, so that the inbox finds it however the application passes the event on. */
export const senders = new WeakMap<object, Sender>();

/** The id of the webhook that sent a request, if the request proves it. */
export function signedWebhookId(headers: Map<string, string | undefined>, secret: string): string | undefined {
  const id = headers.get('x-mlnd-webhook-id');
  if (!id) return undefined;
  const expected = ENCODINGS.base64(hmac(`webhook-id:${secret}`, '', id));
  const signatures = (headers.get('x-mlnd-webhook-id-signature') ?? '').split(' ');
  return signatures.some((signature) => isEqual(signature, expected)) ? id : undefined;
}
