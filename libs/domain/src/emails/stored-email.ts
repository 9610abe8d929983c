import { correspondentOf, type Event } from '../events/event';
import { INBOUND } from '../events/event-types';
import { emailEventId } from '../ids';
import type { Match } from '../routes/routing';
import type { Email, Report } from './email';

/** A message as ingest accepted it for one tenant. */
export interface AcceptedEmail {
  id: string;
  tenant_id: string;
  /** Tells this acceptance from a repeat of the same message, and names its objects. */
  nonce: string;
  accepted_at: number;
  from?: string;
  to: string[];
  ip?: string;
  helo?: string;
  /** The result of SPF at the provider that received the message. */
  spf?: string;
  size_bytes: number;
  /** True where the message is in the object store already. Otherwise `body` is the message. */
  stored: boolean;
  body: Buffer;
}

/** All that the router decided about an email. Its deliveries follow from this alone. */
export interface StoredEmail {
  id: string;
  tenant_id: string;
  nonce: string;
  received_at: Date;
  email: Email;
  arc: string;
  matches: Match[];
  /** The routes that ran, with a webhook or not. Null in rows from before they were kept. */
  routes?: { id: string; name: string }[] | null;
  reports: Report[];
  /** True where routes blocked it for all its recipients. Null in rows from before blocking existed. */
  blocked?: boolean | null;
}

/** What a delivery of mail carries: the payload's `data`, less the download URLs, and where the files are. */
export interface InboundData {
  idempotency_key: string;
  email: Email;
  matched_route?: Match['route'];
  nonce: string;
}

export function inboundEvent(
  { id, tenant_id, nonce, received_at, email }: StoredEmail,
  match: Match,
): Event & { email_id: string } {
  const data: InboundData = {
    idempotency_key: `${id}_${match.route?.id ?? match.webhook_id}`,
    email: { ...email, attachments: email.attachments.map(({ message, ...attachment }) => attachment) },
    matched_route: match.route,
    nonce,
  };
  return {
    id: emailEventId(id, match.webhook_id),
    tenant_id,
    type: INBOUND,
    occurred_at: email.received_at,
    accepted_at: received_at.getTime(),
    // The From header comes first because bulk senders vary the envelope with each message.
    correspondent: correspondentOf(email.headers.from?.address ?? email.envelope.from),
    email_id: id,
    body: Buffer.from(JSON.stringify(data)),
  };
}
