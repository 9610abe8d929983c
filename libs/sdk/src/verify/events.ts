import type { StoredEmail } from '../client/api.generated';

export type Profile = 'mailland' | 'sendhq' | 'standard';

export type Attachment = StoredEmail['attachments'][number] & {
  /** Good for 900 seconds from this attempt. */
  download_url: string;
};

/** Only a webhook with `mail_content: "full"` gets these. */
interface FullContent {
  body: {
    text?: string;
    html?: string;
    stripped_reply?: string;
    /** Those three came to over 1 MiB, and the longest were cut. */
    truncated?: true;
  };
  header_list?: { name: string; value: string }[];
  thread_id?: string;
}

export type Email = Omit<StoredEmail, 'attachments'> & { attachments: Attachment[] } & FullContent;

interface Envelope<Type, Data> {
  event: Type;
  /** The same at every attempt, and new for a replay. */
  event_id: string;
  /** When this attempt was made. Under the `standard` profile, the same as `occurred_at`. */
  timestamp: string;
  occurred_at: string;
  schema_version: 1;
  data: Data;
}

export interface InboundData {
  /** The same for an email and its replays. */
  idempotency_key: string;
  email: Email;
  matched_route?: { id: string; name: string };
  replay_of?: string;
}

/** Mail has this shape under every profile. */
export type InboundEvent = Envelope<'inbound.received', InboundData>;

export interface LifecycleData {
  message_id?: string;
  /** Absent only from a source's event that has `possible_recipients`. */
  recipient?: string;
  /** The provider did not say which of these the event is about. */
  possible_recipients?: string[];
  metadata?: {
    email_id?: string;
    status?: string;
    diagnostic?: string;
    bounce_type?: 'hard' | 'soft';
    /** Of the report that the event was read from. Anyone can send a report, so check this before acting on it. */
    authentication?: StoredEmail['authentication'];
    /** The plus tag of the address that the report was sent to. */
    tag?: string;
    /** For an event from a source. The sender's custom fields are here too. */
    provider?: string;
    [custom: string]: unknown;
  };
  /** For an event from a source: the provider's own event, unchanged. */
  provider_event?: Record<string, unknown>;
}

/** The `data` of each event type. Add your own with `declare module 'postern/sdk' { interface Events { ... } }`. */
export interface Events {
  delivered: LifecycleData;
  deferred: LifecycleData;
  bounced: LifecycleData;
  spam: LifecycleData;
  opened: LifecycleData;
  clicked: LifecycleData;
  unsubscribed: LifecycleData;
  'webhook.test': { webhook_id: string };
  'webhook.unhealthy': { webhook_id: string; name?: string; error?: string };
  'webhook.recovered': { webhook_id: string; name?: string };
  'delivery.exhausted': { webhook_id: string; delivery_id: string; event_id: string; event_type: string };
}

export type PublishedEvent = {
  [Type in keyof Events]: Envelope<Type, Events[Type]> & { replay_of?: string };
}[keyof Events];

/** An event other than mail under the `sendhq` profile. */
export interface SendhqEvent extends Partial<LifecycleData> {
  event?: undefined;
  event_id: string;
  event_type: string;
  /** When it occurred. */
  timestamp: string;
  replay_of?: string;
  data?: Record<string, unknown>;
}

export type WebhookEvent<P extends Profile = 'mailland'> =
  InboundEvent | (P extends 'sendhq' ? SendhqEvent : PublishedEvent);

export const eventTypeOf = (event: WebhookEvent<Profile>): string => event.event ?? event.event_type;

/** The id of the event that this one replays, if it is a replay. */
export const replayOf = (event: WebhookEvent<Profile>): string | undefined =>
  event.event === 'inbound.received' ? event.data.replay_of : event.replay_of;
