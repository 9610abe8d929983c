// Written by `npm run generate` from docs/openapi.json and the schemas of the email and the log. Do not edit.

export interface Calls {
  /** Whether the process runs */
  'GET /healthz': { answer: Health };
  /** Whether its consumers and dependencies are up */
  'GET /readyz': { answer: Readiness };
  /** Prometheus metrics */
  'GET /metrics': { answer: unknown };
  /** Publish an event */
  'POST /v1/events': { headers?: { 'Idempotency-Key'?: string }; body: EventInput; answer: Published };
  /** List events */
  'GET /v1/events': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
      event_type?: string;
      status?: 'routed' | 'unrouted' | 'conflict';
      /** The event that has this key, and its conflicts. */
      idempotency_key?: string;
      /** Accepted at or after this time. */
      since?: string;
      /** Accepted before this time. */
      until?: string;
    };
    answer: EventSummaryPage;
  };
  /** Publish up to 1,000 events */
  'POST /v1/events/batch': { headers?: { 'Idempotency-Key'?: string }; body: BatchInput; answer: PublishedBatch };
  /** Hand in a raw message */
  'POST /v1/transactional/inbound/emails': {
    query?: {
      /** The envelope's sender. Leave it out for the null sender. */
      from?: string;
      /** A recipient; repeat it for more. Without it, the header's recipients. */
      to?: string[] | string;
      /** The sending server's address, for SPF. */
      ip?: string;
      /** The name that the sending server gave. */
      helo?: string;
    };
    headers?: { 'Idempotency-Key'?: string };
    body: string | Uint8Array;
    answer: AcceptedEmail;
  };
  /** List or search emails */
  'GET /v1/transactional/inbound/emails': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
      /** Part of the envelope's sender, or of the From header. */
      from?: string;
      /** Part of one of the envelope's recipients, or of the To or Cc header. */
      to?: string;
      /** Part of the subject. */
      subject?: string;
      /** The whole Message-ID, with or without its angle brackets. */
      message_id?: string;
      /** Part of any of these. */
      q?: string;
      /** Received at or after this time. */
      since?: string;
      /** Received before this time. */
      until?: string;
    };
    answer: EmailSummaryPage;
  };
  /** Take a provider's request, at its source's url */
  'POST /v1/intake/{id}': { params: { id: string }; answer: ProviderReceipt };
  /** Take a provider's mail, at its source's mail_url */
  'POST /v1/intake/{id}/mime': { params: { id: string }; answer: ProviderReceipt };
  /** Say whose key this is, and what it may do */
  'GET /v1/me': { answer: Me };
  /** List changes and replays */
  'GET /v1/audit': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: AuditEntryPage;
  };
  /** Create a tenant */
  'POST /v1/tenants': { headers?: { 'Idempotency-Key'?: string }; body: TenantInput; answer: Tenant };
  /** List tenants */
  'GET /v1/tenants': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: TenantPage;
  };
  /** Create (201) or change a tenant under your own id */
  'PUT /v1/tenants/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body: TenantInput;
    answer: Tenant;
  };
  /** Read one tenant */
  'GET /v1/tenants/{id}': { params: { id: string }; answer: Tenant };
  /** Change a tenant's name, quota or metadata */
  'PATCH /v1/tenants/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body?: TenantChange;
    answer: Tenant;
  };
  /** Delete a tenant and its configuration */
  'DELETE /v1/tenants/{id}': { params: { id: string }; answer: unknown };
  /** Create a key, shown this once */
  'POST /v1/api-keys': { headers?: { 'Idempotency-Key'?: string }; body: ApiKeyInput; answer: ApiKeyWithSecret };
  /** List API keys */
  'GET /v1/api-keys': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: ApiKeyPage;
  };
  /** Change a key */
  'PATCH /v1/api-keys/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body?: ApiKeyChange;
    answer: ApiKey;
  };
  /** Read one API key */
  'GET /v1/api-keys/{id}': { params: { id: string }; answer: ApiKey };
  /** Delete one API key */
  'DELETE /v1/api-keys/{id}': { params: { id: string }; answer: unknown };
  /** Replace its secret at once, and keep the keys that it made */
  'POST /v1/api-keys/{id}/rotate': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: ApiKeyWithSecret;
  };
  /** Make an expiring link to the tenant's portal. The key needs the read scope too */
  'POST /v1/portal-sessions': {
    headers?: { 'Idempotency-Key'?: string };
    body?: PortalSessionInput;
    answer: PortalSession;
  };
  /** List the portal sessions that have not ended */
  'GET /v1/portal-sessions': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: PortalSessionSummaryPage;
  };
  /** End one portal session */
  'DELETE /v1/portal-sessions/{id}': { params: { id: string }; answer: unknown };
  /** Add a domain */
  'POST /v1/domains': { headers?: { 'Idempotency-Key'?: string }; body: DomainInput; answer: Domain };
  /** List domains */
  'GET /v1/domains': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: DomainPage;
  };
  /** Change a domain's name */
  'PATCH /v1/domains/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body: DomainInput;
    answer: Domain;
  };
  /** Read one domain */
  'GET /v1/domains/{id}': { params: { id: string }; answer: Domain };
  /** Delete one domain */
  'DELETE /v1/domains/{id}': { params: { id: string }; answer: unknown };
  /** Look for the TXT proof */
  'POST /v1/domains/{id}/verify': { params: { id: string }; headers?: { 'Idempotency-Key'?: string }; answer: Domain };
  /** Check MX, SPF, DKIM and DMARC */
  'GET /v1/domains/{id}/dns': { params: { id: string }; query?: { dkim_selector?: string }; answer: DnsHealth };
  /** Add (201) or replace a type in the catalogue */
  'PUT /v1/event-types/{name}': {
    params: { name: string };
    headers?: { 'If-Match'?: string };
    body: EventTypeInput;
    answer: EventType;
  };
  /** Read one event type */
  'GET /v1/event-types/{name}': { params: { name: string }; answer: EventType };
  /** Take a type out of the catalogue */
  'DELETE /v1/event-types/{name}': { params: { name: string }; answer: unknown };
  /** List the catalogue */
  'GET /v1/event-types': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: EventTypePage;
  };
  /** Try a filter and a transform on an event */
  'POST /v1/webhooks/dry-run': { body: WebhookDryRunInput; answer: WebhookDryRun };
  /** Create a webhook */
  'POST /v1/webhooks': { headers?: { 'Idempotency-Key'?: string }; body?: WebhookInput; answer: CreatedWebhook };
  /** List webhooks */
  'GET /v1/webhooks': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: WebhookPage;
  };
  /** Change a webhook, also for what is waiting */
  'PATCH /v1/webhooks/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body?: WebhookChange;
    answer: ChangedWebhook;
  };
  /** Read one webhook */
  'GET /v1/webhooks/{id}': { params: { id: string }; answer: Webhook };
  /** Delete one webhook */
  'DELETE /v1/webhooks/{id}': { params: { id: string }; answer: unknown };
  /** Hold its deliveries */
  'POST /v1/webhooks/{id}/pause': { params: { id: string }; headers?: { 'Idempotency-Key'?: string }; answer: Webhook };
  /** Send what was held, and go on */
  'POST /v1/webhooks/{id}/resume': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: Webhook;
  };
  /** Replace the poll token at once */
  'POST /v1/webhooks/{id}/rotate-poll-token': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: PollToken;
  };
  /** Change the secret */
  'POST /v1/webhooks/{id}/rotate-secret': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    body?: SecretRotation;
    answer: WebhookSecret;
  };
  /** Take deliveries that wait */
  'POST /v1/webhooks/{id}/poll': { params: { id: string }; body?: PollRequest; answer: Polled };
  /** Acknowledge polled deliveries */
  'POST /v1/webhooks/{id}/ack': { params: { id: string }; body: Acknowledgement; answer: Acknowledged };
  /** Create a route */
  'POST /v1/transactional/inbound/routes': {
    headers?: { 'Idempotency-Key'?: string };
    body: RouteInput;
    answer: Route;
  };
  /** List routes */
  'GET /v1/transactional/inbound/routes': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: RoutePage;
  };
  /** Change a route */
  'PATCH /v1/transactional/inbound/routes/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body?: RouteChange;
    answer: Route;
  };
  /** Read one route */
  'GET /v1/transactional/inbound/routes/{id}': { params: { id: string }; answer: Route };
  /** Delete one route */
  'DELETE /v1/transactional/inbound/routes/{id}': { params: { id: string }; answer: unknown };
  /** Say which routes a message would match, and why */
  'POST /v1/transactional/inbound/routes/dry-run': { body: RouteDryRunInput; answer: RouteDryRun };
  /** Create a source */
  'POST /v1/sources': { headers?: { 'Idempotency-Key'?: string }; body: SourceInput; answer: CreatedSource };
  /** List sources */
  'GET /v1/sources': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: SourcePage;
  };
  /** Change a source */
  'PATCH /v1/sources/{id}': {
    params: { id: string };
    headers?: { 'If-Match'?: string };
    body?: SourceChange;
    answer: Source;
  };
  /** Read one source */
  'GET /v1/sources/{id}': { params: { id: string }; answer: Source };
  /** Delete one source */
  'DELETE /v1/sources/{id}': { params: { id: string }; answer: unknown };
  /** List a source's last 50 accepted and last 50 refused requests */
  'GET /v1/sources/{id}/requests': { params: { id: string }; answer: SourceRequestPage };
  /** Read one email, with its full text */
  'GET /v1/transactional/inbound/emails/{id}': { params: { id: string }; answer: EmailDetail };
  /** Erase its content, and cancel its deliveries that wait */
  'DELETE /v1/transactional/inbound/emails/{id}': { params: { id: string }; answer: unknown };
  /** The message's bytes, as received */
  'GET /v1/transactional/inbound/emails/{id}/raw': { params: { id: string }; answer: unknown };
  /** Redirect to a fresh download URL */
  'GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}': {
    params: { id: string; attachment_id: string };
    answer: unknown;
  };
  /** An attachment's bytes */
  'GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}/content': {
    params: { id: string; attachment_id: string };
    answer: unknown;
  };
  /** Read one event, with its data and deliveries */
  'GET /v1/events/{id}': { params: { id: string }; answer: EventDetail };
  /** List deliveries */
  'GET /v1/deliveries': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
      webhook_id?: string;
      event_id?: string;
      event_type?: string;
      email_id?: string;
      status?: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled';
      /** Created at or after this time. */
      since?: string;
      /** Created before this time. */
      until?: string;
    };
    answer: DeliverySummaryPage;
  };
  /** Count deliveries */
  'GET /v1/deliveries/count': {
    query?: {
      webhook_id?: string;
      event_id?: string;
      event_type?: string;
      email_id?: string;
      status?: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled';
      /** Created at or after this time. */
      since?: string;
      /** Created before this time. */
      until?: string;
    };
    answer: DeliveryCount;
  };
  /** Read one delivery, with its attempts */
  'GET /v1/deliveries/{id}': { params: { id: string }; answer: Delivery };
  /** Read what it carries */
  'GET /v1/deliveries/{id}/payload': {
    params: { id: string };
    query?: {
      /** With `full`, mail has what a webhook with that setting gets. */
      mail_content?: 'preview' | 'full';
    };
    answer: DeliveryPayload;
  };
  /** Count what the loop guard holds */
  'GET /v1/held': { answer: HeldCounts };
  /** Send a delivery that the loop guard holds */
  'POST /v1/deliveries/{id}/release': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: Count;
  };
  /** Cancel a delivery that the loop guard holds */
  'POST /v1/deliveries/{id}/cancel': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: Count;
  };
  /** Send all that the loop guard holds */
  'POST /v1/webhooks/{id}/held/release': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    body?: HeldSelection;
    answer: Count;
  };
  /** Cancel all that the loop guard holds */
  'POST /v1/webhooks/{id}/held/cancel': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    body?: HeldSelection;
    answer: Count;
  };
  /** Follow the log, as server-sent events */
  'GET /v1/deliveries/stream': {
    query?: { webhook_id?: string; status?: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled' };
    answer: unknown;
  };
  /** Deliver an email again */
  'POST /v1/transactional/inbound/emails/{id}/replay-webhook': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    body?: EmailReplayInput;
    answer: EmailReplay;
  };
  /** Deliver its event again, unless it is held or retrying */
  'POST /v1/deliveries/{id}/replay': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: QueuedDelivery;
  };
  /** Send it a webhook.test event, or the example of a type */
  'POST /v1/webhooks/{id}/test': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    body?: TestEventInput | null;
    answer: QueuedDelivery;
  };
  /** Replay every finished delivery that fits a filter */
  'POST /v1/replays': { headers?: { 'Idempotency-Key'?: string }; body: DeliveryFilter; answer: ReplayJob };
  /** List bulk replays */
  'GET /v1/replays': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: ReplayJobPage;
  };
  /** Read how far a bulk replay has come */
  'GET /v1/replays/{id}': { params: { id: string }; answer: ReplayJob };
  /** Stop it. What it has queued is still sent */
  'POST /v1/replays/{id}/cancel': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    answer: ReplayJob;
  };
  /** Send it the stored events and mail that it would take now and has no delivery of */
  'POST /v1/webhooks/{id}/backfill': {
    params: { id: string };
    headers?: { 'Idempotency-Key'?: string };
    body: BackfillInput;
    answer: ReplayJob;
  };
  /** Counts, failure rate and latency over time */
  'GET /v1/stats': {
    query?: {
      /** Rounded down to the minute. 24 hours before `until` by default. */
      since?: string;
      /** Rounded up to the minute. Now by default. */
      until?: string;
      /** By default minute up to 3 hours, hour up to 7 days, and day beyond. */
      interval?: 'minute' | 'hour' | 'day';
      webhook_id?: string;
    };
    answer: Stats;
  };
  /** Lag, retry tiers, backlog and dead letters */
  'GET /v1/system': { answer: SystemStatus };
  /** List dead letters */
  'GET /v1/dead-letters': {
    query?: {
      /** The next_cursor of the page before. */
      cursor?: string;
      limit?: number;
    };
    answer: DeadLetterPage;
  };
  /** Read all of one dead letter */
  'GET /v1/dead-letters/{id}': { params: { id: string }; answer: WholeDeadLetter };
  /** Send dead letters back to be handled again */
  'POST /v1/dead-letters/redrive': { headers?: { 'Idempotency-Key'?: string }; body?: DeadLetterChoice; answer: Count };
  /** Give dead letters up for good */
  'POST /v1/dead-letters/discard': { headers?: { 'Idempotency-Key'?: string }; body?: DeadLetterChoice; answer: Count };
  /** Rebuild the delivery history from Kafka */
  'POST /v1/projection/rebuild': { headers?: { 'Idempotency-Key'?: string }; answer: Rebuild };
  /** Read how far the rebuild has come */
  'GET /v1/projection/rebuild': { answer: Rebuild };
}

export type AcceptedEmail = { id: string };

export type Acknowledged = {
  /** The others were not held by a poller, or their time had run out. */
  acknowledged: string[];
};

export type Acknowledgement = { delivery_ids: string[] };

export type ApiKey = {
  id: string;
  name: string;
  scopes: ('publish' | 'read' | 'manage')[];
  /** Its scopes hold in whichever tenant a call names. Only the operator makes these. */
  all_tenants: boolean;
  hint: string;
  /** The key that made it. Revoking or narrowing that key reaches this one. */
  made_by: string | null;
  created_at: string;
};

export type ApiKeyChange = { name?: string; scopes?: ('publish' | 'read' | 'manage')[] };

export type ApiKeyInput = {
  name: string;
  scopes?: ('publish' | 'read' | 'manage')[];
  /** Its scopes hold in whichever tenant a call names. Only the operator makes these. */
  all_tenants?: boolean;
};

export type ApiKeyPage = { data: ApiKey[]; next_cursor: string | null };

export type ApiKeyWithSecret = {
  id: string;
  name: string;
  scopes: ('publish' | 'read' | 'manage')[];
  /** Its scopes hold in whichever tenant a call names. Only the operator makes these. */
  all_tenants: boolean;
  hint: string;
  /** The key that made it. Revoking or narrowing that key reaches this one. */
  made_by: string | null;
  created_at: string;
  /** Shown this once. */
  key: string;
};

export type AttachedMessage = { from?: Mailbox; subject?: string };

export type Attempt = {
  number: number;
  started_at: string;
  duration_ms: number;
  status_code: number | null;
  /** dns, refused, tls, timeout, blocked, connection, status, login or broker; a colon; a sentence. */
  error: string | null;
  /** The first 4 KB of the answer. */
  response_body: string | null;
};

export type AuditEntry = {
  id: string;
  created_at: string;
  /** Null for a call that needs the operator's key. */
  tenant_id: string | null;
  /** The id of the API key, or `operator`. A portal token is `portal:` and its maker. */
  actor: string;
  via: 'http' | 'grpc';
  /** Such as `webhooks.create` or `deliveries.replay`. */
  action: string;
  /** What was made or acted on. */
  target_id: string | null;
  /** The names of the fields that were sent. Their values are not kept. */
  fields: string[];
  /** `unknown` while the call runs, and if a fault cut it short. */
  outcome: 'done' | 'unknown';
};

export type AuditEntryPage = { data: AuditEntry[]; next_cursor: string | null };

export type Authentication = { spf: AuthenticationResult; dkim: AuthenticationResult; dmarc: AuthenticationResult };

export type AuthenticationResult = { result: string };

export type BackfillInput = {
  /** Accepted at or after this time. */
  since: string;
  /** Accepted before this time. Now by default. */
  until?: string | null;
};

export type BatchEvent = {
  event_type: string;
  /** Reaches the receiver exactly as published. */
  data: Record<string, unknown>;
  occurred_at?: string | null;
  /** An ordered webhook gets events with the same key one at a time. */
  ordering_key?: string | null;
  /** The same key gives the same event, delivered once. */
  idempotency_key?: string | null;
  /** W3C trace context, in place of the header of that name. */
  traceparent?: string | null;
  tracestate?: string | null;
  /** Its tenant, in place of the one that the call acts on. */
  tenant_id?: string | null;
};

export type BatchInput = { events: BatchEvent[] };

export type Bucket = { name: string; region?: string; endpoint?: string };

export type BucketInput = {
  name: string;
  /** The topic's by default. */
  region?: string;
  /** Amazon's by default. */
  endpoint?: string;
  access_key_id: string;
  secret_access_key: string;
};

export type ChangedWebhook = {
  id: string;
  url: string;
  name: string | null;
  /** Exact names, prefix.* or *. */
  event_types: string[];
  profile: 'mailland' | 'sendhq' | 'standard';
  /** `data` sends the published bytes alone. */
  body: 'envelope' | 'data';
  /** `full` adds an email's text, header and thread. */
  mail_content: 'preview' | 'full';
  /** For the standard profile. svix gives svix-id, svix-timestamp and svix-signature. */
  header_prefix: string;
  filter: string | null;
  transform: string | null;
  /** Seconds to wait after each failure, in place of the profile's. */
  retry_schedule: number[] | null;
  timeout_seconds: number;
  max_concurrency: number;
  /** Requests a second. */
  rate_limit: number | null;
  /** Events with the same ordering_key go one at a time, in the order accepted. */
  ordered: boolean;
  circuit_breaker: boolean;
  /** Holds deliveries past this many for one correspondent, until a person releases or cancels them. */
  loop_guard: LoopGuard | null;
  /** Where it is set, url only describes it. */
  destination: Destination | null;
  auth: OAuth | null;
  tls: Tls | null;
  /** It gets every tenant's notices. Only the operator makes these. */
  all_tenants: boolean;
  header_names: string[];
  paused: boolean;
  /** Set while a secret from before a rotation still signs. */
  old_secret_expires_at: string | null;
  /** Set while the circuit breaker is open. */
  unhealthy_since: string | null;
  created_at: string;
  updated_at: string;
  /** Shown once, when the destination becomes poll. */
  poll_token?: string;
};

export type Count = { count: number };

export type CreatedSource = {
  id: string;
  name: string;
  provider: 'ses' | 'sendgrid' | 'mailgun' | 'postmark' | 'resend';
  /** Where the provider posts. Mailgun's has the password, which only a key with `manage` sees. */
  url: string;
  /** Where SendGrid and Mailgun post mail. */
  mail_url?: string;
  has_secret: boolean;
  topic_arn?: string;
  bucket?: Bucket | null;
  trust_spf_header?: boolean;
  created_at: string;
  /** Shown this once. */
  password?: string;
};

export type CreatedWebhook = {
  id: string;
  url: string;
  name: string | null;
  /** Exact names, prefix.* or *. */
  event_types: string[];
  profile: 'mailland' | 'sendhq' | 'standard';
  /** `data` sends the published bytes alone. */
  body: 'envelope' | 'data';
  /** `full` adds an email's text, header and thread. */
  mail_content: 'preview' | 'full';
  /** For the standard profile. svix gives svix-id, svix-timestamp and svix-signature. */
  header_prefix: string;
  filter: string | null;
  transform: string | null;
  /** Seconds to wait after each failure, in place of the profile's. */
  retry_schedule: number[] | null;
  timeout_seconds: number;
  max_concurrency: number;
  /** Requests a second. */
  rate_limit: number | null;
  /** Events with the same ordering_key go one at a time, in the order accepted. */
  ordered: boolean;
  circuit_breaker: boolean;
  /** Holds deliveries past this many for one correspondent, until a person releases or cancels them. */
  loop_guard: LoopGuard | null;
  /** Where it is set, url only describes it. */
  destination: Destination | null;
  auth: OAuth | null;
  tls: Tls | null;
  /** It gets every tenant's notices. Only the operator makes these. */
  all_tenants: boolean;
  header_names: string[];
  paused: boolean;
  /** Set while a secret from before a rotation still signs. */
  old_secret_expires_at: string | null;
  /** Set while the circuit breaker is open. */
  unhealthy_since: string | null;
  created_at: string;
  updated_at: string;
  /** Shown this once. */
  secret: string;
  /** Shown once, when the destination becomes poll. */
  poll_token?: string;
};

export type DeadLetter = {
  id: string;
  /** Where it came from. */
  topic: string;
  cause: string;
  at: string;
  size_bytes: number;
  /** The start of the record. */
  preview: string;
};

export type DeadLetterChoice = {
  /** Without it, all that wait. One that no longer waits is passed over. */
  ids?: string[];
  /** Only those whose `at` is this time or earlier, so that later ones stay. */
  until?: string;
};

export type DeadLetterPage = { data: DeadLetter[]; next_cursor: string | null };

export type Delivery = {
  id: string;
  event_id: string;
  event_type: string;
  webhook_id: string;
  email_id: string | null;
  replay_of: string | null;
  status: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled';
  /** Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back. */
  reason: string | null;
  /** Only while the loop guard holds it. */
  correspondent?: string;
  /** The status of its latest replay. */
  replay_status: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled' | null;
  attempt_count: number;
  next_attempt_at: string | null;
  created_at: string;
  updated_at: string;
  /** The newest 100 that have sent its event to its webhook since. */
  replays: ReplaySummary[];
  attempts: Attempt[];
};

export type DeliveryCount = {
  count: number;
  /** Counting stops at 100,000, so there may be more. */
  is_partial: boolean;
  groups: {
    webhook_id: string;
    /** The status of its latest replay. */
    replay_status: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled' | null;
    count: number;
  }[];
};

export type DeliveryFilter = {
  webhook_id?: string;
  event_id?: string;
  event_type?: string;
  email_id?: string;
  status?: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled';
  /** Created at or after this time. */
  since?: string;
  /** Created before this time. */
  until?: string;
};

export type DeliveryPayload = {
  event_type: string;
  occurred_at: string;
  /** Exactly as published. For mail, with new download URLs. */
  data: Record<string, unknown>;
};

export type DeliverySummary = {
  id: string;
  event_id: string;
  event_type: string;
  webhook_id: string;
  email_id: string | null;
  replay_of: string | null;
  status: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled';
  /** Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back. */
  reason: string | null;
  /** Only while the loop guard holds it. */
  correspondent?: string;
  /** The status of its latest replay. */
  replay_status: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled' | null;
  attempt_count: number;
  next_attempt_at: string | null;
  created_at: string;
  updated_at: string;
};

export type DeliverySummaryPage = { data: DeliverySummary[]; next_cursor: string | null };

export type Destination = KafkaDestination | RabbitmqDestination | SqsDestination | PollDestination;

export type DestinationInput = KafkaDestinationInput | RabbitmqDestinationInput | SqsDestinationInput | PollDestination;

export type DnsCheck = {
  /** `dns_error` means that DNS gave no answer, so the record may well be there. */
  status: 'ok' | 'warning' | 'wrong' | 'missing' | 'unchecked' | 'dns_error';
  /** What DNS holds now. */
  found: string[];
  /** What that means, and what to do. */
  detail: string;
  /** The record to add, or the one to keep. */
  record: DnsRecord;
};

export type DnsHealth = {
  /** Whether mail for the domain comes to Postern. Only this one affects receiving. */
  mx: DnsCheck;
  /** Which servers may send mail as the domain. Postern sends none. */
  spf: DnsCheck;
  /** The key of a service that sends mail as the domain. Postern signs none. */
  dkim: DnsCheck;
  /** What others should do with mail that forges the domain. */
  dmarc: DnsCheck;
};

export type DnsRecord = {
  type: 'MX' | 'TXT';
  name: string;
  value: string;
  /** MX only. */
  priority?: number;
};

export type Domain = {
  id: string;
  name: string;
  verified: boolean;
  /** The record that proves the domain to be yours. */
  verification: DnsRecord;
  created_at: string;
};

export type DomainInput = { name: string };

export type DomainPage = { data: Domain[]; next_cursor: string | null };

export type EmailDetail = {
  id: string;
  received_at: string;
  size_bytes: number;
  envelope: EmailEnvelope;
  headers: EmailHeaders;
  body: {
    text_preview?: string;
    has_text: boolean;
    has_html: boolean;
    text?: string;
    html?: string;
    stripped_reply?: string;
  };
  attachments: {
    id: string;
    file_name: string;
    content_type: string;
    size_bytes: number;
    is_inline: boolean;
    content_id?: string;
    /** The sender and subject of an attached message. Webhooks do not carry it. */
    message?: AttachedMessage;
    download_url: string;
  }[];
  authentication: Authentication;
  spam: Spam;
  source: EmailSource;
  automatic?: 'auto_reply' | 'bounce' | 'complaint' | 'list' | 'generated';
  parse_error?: string;
  arc: { result: string };
  /** The webhooks that it went to, each with the first route that led there. */
  matches: EmailMatch[];
  /** Routes blocked it for all its recipients. */
  blocked?: true;
  /** The first 100 routes that ran, with a webhook or not. Mail from before 0.3.0 has none. */
  routes?: { id: string; name: string }[];
  /** The same for every email of a conversation. */
  thread_id: string;
};

export type EmailEnvelope = {
  /** Absent for the null sender. */
  from?: string;
  to: string[];
  tag?: string;
};

export type EmailHeaders = {
  from?: Mailbox;
  to: Mailbox[];
  cc: Mailbox[];
  subject?: string;
  message_id?: string;
  in_reply_to?: string;
  references?: string[];
  reply_to?: string;
  date?: string;
};

export type EmailMatch = { webhook_id: string; route?: { id: string; name: string } };

export type EmailPreview = { text_preview?: string; has_text: boolean; has_html: boolean };

export type EmailReplay = {
  emailId: string;
  queued: true;
  webhookUrl: string;
  message: string;
  deliveries: QueuedDelivery[];
};

export type EmailReplayInput = {
  /** Without it, every webhook that the email went to. */
  webhook_id?: string | null;
};

export type EmailSource = { ip?: string; hostname?: string };

export type EmailSummary = {
  id: string;
  received_at: string;
  size_bytes: number;
  envelope: EmailEnvelope;
  headers: EmailHeaders;
  body: EmailPreview;
  attachments: StoredAttachment[];
  authentication: Authentication;
  spam: Spam;
  source: EmailSource;
  automatic?: 'auto_reply' | 'bounce' | 'complaint' | 'list' | 'generated';
  parse_error?: string;
  arc: { result: string };
  /** The webhooks that it went to, each with the first route that led there. */
  matches: EmailMatch[];
  /** Routes blocked it for all its recipients. */
  blocked?: true;
};

export type EmailSummaryPage = { data: EmailSummary[]; next_cursor: string | null };

export type EventDetail = {
  event_id: string;
  event_type: string;
  /** What became of it when it was accepted. */
  status: 'routed' | 'unrouted' | 'conflict';
  /** For a conflict, the event that had its idempotency key first. */
  conflict_of: string | null;
  idempotency_key: string | null;
  ordering_key: string | null;
  /** The size of `data`. */
  size_bytes: number;
  occurred_at: string;
  created_at: string;
  /** The newest 250. */
  deliveries: DeliverySummary[];
  /** Exactly as published. */
  data: Record<string, unknown>;
};

export type EventInput = {
  event_type: string;
  /** Reaches the receiver exactly as published. */
  data: Record<string, unknown>;
  occurred_at?: string | null;
  /** An ordered webhook gets events with the same key one at a time. */
  ordering_key?: string | null;
  /** The same key gives the same event, delivered once. */
  idempotency_key?: string | null;
  /** W3C trace context, in place of the header of that name. */
  traceparent?: string | null;
  tracestate?: string | null;
};

export type EventSummary = {
  event_id: string;
  event_type: string;
  /** What became of it when it was accepted. */
  status: 'routed' | 'unrouted' | 'conflict';
  /** For a conflict, the event that had its idempotency key first. */
  conflict_of: string | null;
  idempotency_key: string | null;
  ordering_key: string | null;
  /** The size of `data`. */
  size_bytes: number;
  occurred_at: string;
  created_at: string;
};

export type EventSummaryPage = { data: EventSummary[]; next_cursor: string | null };

export type EventType = {
  name: string;
  description: string;
  /** A JSON Schema for the event's `data`. */
  schema: Record<string, unknown> | null;
  /** An example of the event's `data`. It must fit the schema. */
  example: Record<string, unknown> | null;
  created_at: string;
};

export type EventTypeInput = {
  description: string;
  /** A JSON Schema for the event's `data`. */
  schema?: Record<string, unknown> | null;
  /** An example of the event's `data`. It must fit the schema. */
  example?: Record<string, unknown> | null;
};

export type EventTypePage = { data: EventType[]; next_cursor: string | null };

export type Health = { status: 'ok' };

export type HeldCounts = {
  /** Those for which it holds any. */
  webhooks: { webhook_id: string; count: number }[];
};

export type HeldSelection = {
  /** Only the deliveries for this correspondent. */
  correspondent?: string;
  /** Only these deliveries. */
  delivery_ids?: string[];
};

export type KafkaDestination = {
  type: 'kafka';
  brokers: string[];
  topic: string;
  tls: boolean;
  /** The default is plain. */
  sasl_mechanism?: 'plain' | 'scram-sha-256' | 'scram-sha-512';
};

export type KafkaDestinationInput = {
  type: 'kafka';
  brokers: string[];
  topic: string;
  tls?: boolean;
  /** The default is plain. */
  sasl_mechanism?: 'plain' | 'scram-sha-256' | 'scram-sha-512';
  /** Encrypted at rest, and never shown again. */
  username?: string | null;
  /** Encrypted at rest, and never shown again. */
  password?: string | null;
};

export type Latency = { p50: number; p95: number; p99: number };

export type LoopGuard = { max_events: number; window_seconds: number };

export type Mailbox = { address: string; name?: string };

export type Me = {
  /** The tenant that calls with this key act on. */
  tenant: { id: string; name: string };
  scopes: ('publish' | 'read' | 'manage')[];
  operator: boolean;
  /** Only for a portal token. */
  portal?: { name: string; color?: string };
};

export type Metrics = {
  /** Created in this time. */
  deliveries: number;
  /** Those of them that have been delivered since. */
  delivered: number;
  /** Those of them that have failed for good. */
  failed: number;
  /** Started in this time. */
  attempts: number;
  failed_attempts: number;
  /** failed_attempts over attempts, or 0. */
  failure_rate: number;
  /** How long attempts took, to within 5% or 1 ms. */
  latency_ms: Latency | null;
};

export type OAuth = { type: 'oauth2'; token_url: string; client_id: string; scope: string | null };

export type OAuthInput = {
  type: 'oauth2';
  token_url: string;
  client_id: string;
  /** May be left out of a change that keeps both hosts. */
  client_secret?: string;
  scope?: string | null;
};

export type PollDestination = { type: 'poll' };

export type PollRequest = {
  /** The webhook's max_concurrency bounds what all its pollers hold. */
  limit?: number;
  /** How long to wait while there is nothing. */
  wait_seconds?: number;
};

export type PollToken = {
  /** Shown this once. */
  poll_token: string;
};

export type Polled = { data: PolledDelivery[] };

export type PolledDelivery = {
  delivery_id: string;
  headers: Record<string, string>;
  /** The signed text. Verify it before you parse it. */
  body: string;
};

export type PortalSession = {
  /** Keep it to end the session early. It is no secret. */
  id: string;
  /** Open or frame it. The token is in its fragment, which browsers send to no server. */
  url: string;
  token: string;
  expires_at: string;
};

export type PortalSessionInput = {
  /** An hour by default, and a week at most. */
  ttl_seconds?: number;
  read_only?: boolean;
};

export type PortalSessionSummary = { id: string; read_only: boolean; created_at: string; expires_at: string };

export type PortalSessionSummaryPage = { data: PortalSessionSummary[]; next_cursor: string | null };

export type Problem = { type: string; title: string; status: number; detail: string };

export type ProviderReceipt = {
  detail: string | null;
  event_count: number;
  email_id: string | null;
  problems: string[];
};

export type Published = { event_id: string };

export type PublishedBatch = { event_ids: string[] };

export type QueuedDelivery = { event_id: string; delivery_id: string };

export type RabbitmqDestination = {
  type: 'rabbitmq';
  /** A user name and password in it are moved to their own fields. */
  url: string;
  /** The empty name is the default exchange, where the routing key names a queue. */
  exchange: string;
  /** The default is the event's type. */
  routing_key?: string;
};

export type RabbitmqDestinationInput = {
  type: 'rabbitmq';
  /** A user name and password in it are moved to their own fields. */
  url: string;
  /** The empty name is the default exchange, where the routing key names a queue. */
  exchange: string;
  /** The default is the event's type. */
  routing_key?: string;
  /** Encrypted at rest, and never shown again. */
  username?: string | null;
  /** Encrypted at rest, and never shown again. */
  password?: string | null;
};

export type Readiness = { status: 'ok'; failing: string[] };

export type Rebuild = {
  status: 'idle' | 'running' | 'done';
  /** Kafka records read so far. */
  read: number;
  /** 0 until a projector has taken the rebuild up. */
  total: number;
};

export type RegexPattern = { regex: string };

export type ReplayJob = {
  id: string;
  kind: 'replay' | 'backfill';
  status: 'running' | 'done' | 'cancelled';
  /** The deliveries that fitted the filter when the job started. For a backfill, it is 0 until the job has selected. */
  total: number;
  queued: number;
  /** Still on its way, delivered by a replay since, selected twice, or with a deleted webhook or email. */
  skipped: number;
  filter: Record<string, string>;
  created_at: string;
  finished_at: string | null;
};

export type ReplayJobPage = { data: ReplayJob[]; next_cursor: string | null };

export type ReplaySummary = {
  id: string;
  event_id: string;
  status: 'pending' | 'retrying' | 'held' | 'delivered' | 'failed' | 'cancelled';
  /** Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back. */
  reason: string | null;
  created_at: string;
};

export type Route = {
  id: string;
  name: string;
  /** Lower runs first. 100 by default. */
  priority: number;
  match: RouteMatch;
  actions: RouteAction[];
  created_at: string;
};

export type RouteAction =
  | { type: 'webhook'; webhook_id: string }
  | { type: 'lifecycle' }
  | { type: 'store' }
  | { type: 'stop' }
  | { type: 'block' };

export type RouteChange = {
  name?: string;
  /** Lower runs first. 100 by default. */
  priority?: number;
  match?: RouteMatchInput;
  actions?: RouteAction[];
};

export type RouteDryRun = {
  recipients: { address: string; accepted: boolean; detail: string }[];
  routes: {
    id: string;
    name: string;
    result: 'matched' | 'not_matched' | 'stopped';
    /** The fields of match that do not hold. */
    failed: string[];
    detail: string;
  }[];
  webhooks: EmailMatch[];
  lifecycle: boolean;
  /** The recipients for whom a route blocks the message. */
  blocked: string[];
};

export type RouteDryRunInput = {
  /** The recipients, with or without names. */
  to: string[] | string;
  /** The sender, with or without a name. Leave it out for the null sender. */
  from?: string;
  /** A whole message, or some of its header. The fields below take precedence. */
  raw?: string;
  subject?: string;
  headers?: Record<string, string>;
  has_attachments?: boolean;
  is_spam?: boolean;
  dmarc?: 'pass' | 'fail' | 'none' | 'temperror' | 'permerror';
  automatic?: 'auto_reply' | 'bounce' | 'complaint' | 'list' | 'generated';
};

export type RouteInput = {
  name: string;
  /** Lower runs first. 100 by default. */
  priority?: number;
  match: RouteMatchInput;
  actions: RouteAction[];
};

export type RouteMatch = {
  /** On the envelope. support@ covers support+tag@ too. */
  recipient: string | RegexPattern;
  /** The envelope's sender or the From header. */
  sender?: string | RegexPattern;
  subject?: string | RegexPattern;
  headers?: Record<string, string | RegexPattern>;
  has_attachments?: boolean;
  is_spam?: boolean;
  /** The result of DMARC. Only pass shows that the From header is true. */
  dmarc?: 'pass' | 'fail' | 'none' | 'temperror' | 'permerror';
  /** true or false, or a pattern on the kind: auto_reply, bounce, complaint, list or generated. */
  automatic?: boolean | string | RegexPattern;
};

export type RouteMatchInput = {
  /** On the envelope. support@ covers support+tag@ too. */
  recipient: string | RegexPattern;
  /** The envelope's sender or the From header. */
  sender?: string | RegexPattern;
  subject?: string | RegexPattern;
  headers?: Record<string, string | RegexPattern>;
  has_attachments?: boolean;
  is_spam?: boolean;
  /** The result of DMARC. Only pass shows that the From header is true. */
  dmarc?: 'pass' | 'fail' | 'none' | 'temperror' | 'permerror';
  /** true or false, or a pattern on the kind: auto_reply, bounce, complaint, list or generated. */
  automatic?: boolean | string | RegexPattern;
};

export type RoutePage = { data: Route[]; next_cursor: string | null };

export type SecretRotation = {
  /** Your own secret, so that a receiver keeps the one that it has. Otherwise Postern makes one. */
  secret?: string;
  /** How long the old secret still signs. */
  overlap_seconds?: number;
};

export type Source = {
  id: string;
  name: string;
  provider: 'ses' | 'sendgrid' | 'mailgun' | 'postmark' | 'resend';
  /** Where the provider posts. Mailgun's has the password, which only a key with `manage` sees. */
  url: string;
  /** Where SendGrid and Mailgun post mail. */
  mail_url?: string;
  has_secret: boolean;
  topic_arn?: string;
  bucket?: Bucket | null;
  trust_spf_header?: boolean;
  created_at: string;
};

export type SourceChange = {
  /** SendGrid's verification key, Mailgun's signing key or Resend's signing secret. */
  secret?: string;
  /** For Postmark, Mailgun, and mail from SendGrid. Generated by default. */
  password?: string;
  /** For SES, which requires it. */
  topic_arn?: string;
  /** For SES: where a receipt rule stores mail, and a key that may read it. */
  bucket?: BucketInput | null;
  /** For Mailgun. Set it only if the domain's spam filter adds X-Mailgun-Spf. Otherwise a sender can forge it. */
  trust_spf_header?: boolean;
  name?: string;
};

export type SourceInput = {
  /** SendGrid's verification key, Mailgun's signing key or Resend's signing secret. */
  secret?: string;
  /** For Postmark, Mailgun, and mail from SendGrid. Generated by default. */
  password?: string;
  /** For SES, which requires it. */
  topic_arn?: string;
  /** For SES: where a receipt rule stores mail, and a key that may read it. */
  bucket?: BucketInput | null;
  /** For Mailgun. Set it only if the domain's spam filter adds X-Mailgun-Spf. Otherwise a sender can forge it. */
  trust_spf_header?: boolean;
  name: string;
  provider: 'ses' | 'sendgrid' | 'mailgun' | 'postmark' | 'resend';
};

export type SourcePage = { data: Source[]; next_cursor: string | null };

export type SourceRequest = {
  received_at: string;
  accepted: boolean;
  /** Why it was refused, or what was done with one that brought nothing. */
  detail: string | null;
  /** Repeats are counted too. */
  event_count: number;
  email_id: string | null;
  /** The parts of an accepted request that could not be read or taken. */
  problems: string[];
};

export type SourceRequestPage = { data: SourceRequest[]; next_cursor: string | null };

export type Spam = { score: number; is_spam: boolean; reason?: string };

export type SqsDestination = {
  type: 'sqs';
  queue_url: string;
  /** Needed only where queue_url does not name it. */
  region?: string;
};

export type SqsDestinationInput = {
  type: 'sqs';
  queue_url: string;
  /** Needed only where queue_url does not name it. */
  region?: string;
  /** Encrypted at rest, and never shown again. */
  access_key_id?: string;
  /** Encrypted at rest, and never shown again. */
  secret_access_key?: string;
};

export type Stats = {
  since: string;
  until: string;
  interval: 'minute' | 'hour' | 'day';
  totals: Metrics;
  /** Oldest first, in UTC, with none left out. */
  series: {
    at: string;
    /** Created in this time. */
    deliveries: number;
    /** Those of them that have been delivered since. */
    delivered: number;
    /** Those of them that have failed for good. */
    failed: number;
    /** Started in this time. */
    attempts: number;
    failed_attempts: number;
    /** failed_attempts over attempts, or 0. */
    failure_rate: number;
    /** How long attempts took, to within 5% or 1 ms. */
    latency_ms: Latency | null;
  }[];
  /** Busiest first. */
  webhooks: {
    webhook_id: string;
    /** Created in this time. */
    deliveries: number;
    /** Those of them that have been delivered since. */
    delivered: number;
    /** Those of them that have failed for good. */
    failed: number;
    /** Started in this time. */
    attempts: number;
    failed_attempts: number;
    /** failed_attempts over attempts, or 0. */
    failure_rate: number;
    /** How long attempts took, to within 5% or 1 ms. */
    latency_ms: Latency | null;
  }[];
};

export type StoredAttachment = {
  id: string;
  file_name: string;
  content_type: string;
  size_bytes: number;
  is_inline: boolean;
  content_id?: string;
  /** The sender and subject of an attached message. Webhooks do not carry it. */
  message?: AttachedMessage;
};

export type SystemStatus = {
  consumers: {
    group: string;
    topic: string;
    /** In records. */
    lag: number;
  }[];
  /** Tenants that have more work than their share, and how far each is behind the other tenants. */
  held_back: {
    tenant_id: string;
    group: string;
    topic: string;
    /** In records. */
    lag: number;
  }[];
  tiers: {
    tier: string;
    /** In records, each of one or more retries. */
    waiting: number;
  }[];
  backlog: { deliveries: number; webhooks: number; oldest_held_at: string | null };
  dead_letters: number;
};

export type Tenant = {
  id: string;
  name: string;
  /** Events and messages a second that each ingest replica takes from the tenant. None by default. */
  rate_quota: number | null;
  /** Your own notes. Only the operator sees them. */
  metadata: Record<string, unknown>;
  created_at: string;
};

export type TenantChange = {
  name?: string;
  /** Events and messages a second that each ingest replica takes from the tenant. None by default. */
  rate_quota?: number | null;
  /** Your own notes. Only the operator sees them. */
  metadata?: Record<string, unknown>;
};

export type TenantInput = {
  name: string;
  /** Events and messages a second that each ingest replica takes from the tenant. None by default. */
  rate_quota?: number | null;
  /** Your own notes. Only the operator sees them. */
  metadata?: Record<string, unknown>;
};

export type TenantPage = { data: Tenant[]; next_cursor: string | null };

export type TestEventInput = {
  /** A type of the catalogue, whose example is sent. */
  event_type?: string | null;
};

export type Tls = { cert_expires_at: string | null; has_ca: boolean };

export type TlsInput = { cert?: string; key?: string; ca?: string; cert_expires_at?: string | null; has_ca?: boolean };

export type Webhook = {
  id: string;
  url: string;
  name: string | null;
  /** Exact names, prefix.* or *. */
  event_types: string[];
  profile: 'mailland' | 'sendhq' | 'standard';
  /** `data` sends the published bytes alone. */
  body: 'envelope' | 'data';
  /** `full` adds an email's text, header and thread. */
  mail_content: 'preview' | 'full';
  /** For the standard profile. svix gives svix-id, svix-timestamp and svix-signature. */
  header_prefix: string;
  filter: string | null;
  transform: string | null;
  /** Seconds to wait after each failure, in place of the profile's. */
  retry_schedule: number[] | null;
  timeout_seconds: number;
  max_concurrency: number;
  /** Requests a second. */
  rate_limit: number | null;
  /** Events with the same ordering_key go one at a time, in the order accepted. */
  ordered: boolean;
  circuit_breaker: boolean;
  /** Holds deliveries past this many for one correspondent, until a person releases or cancels them. */
  loop_guard: LoopGuard | null;
  /** Where it is set, url only describes it. */
  destination: Destination | null;
  auth: OAuth | null;
  tls: Tls | null;
  /** It gets every tenant's notices. Only the operator makes these. */
  all_tenants: boolean;
  header_names: string[];
  paused: boolean;
  /** Set while a secret from before a rotation still signs. */
  old_secret_expires_at: string | null;
  /** Set while the circuit breaker is open. */
  unhealthy_since: string | null;
  created_at: string;
  updated_at: string;
};

export type WebhookChange = {
  url?: string;
  name?: string | null;
  /** Exact names, prefix.* or *. */
  event_types?: string[];
  profile?: 'mailland' | 'sendhq' | 'standard';
  /** `data` sends the published bytes alone. */
  body?: 'envelope' | 'data';
  /** `full` adds an email's text, header and thread. */
  mail_content?: 'preview' | 'full';
  /** For the standard profile. svix gives svix-id, svix-timestamp and svix-signature. */
  header_prefix?: string;
  /** CEL over event_type and data. False, or a missing field, means no delivery. */
  filter?: string | null;
  /** CEL over event_type, event_id, occurred_at and data. Its value is the body. */
  transform?: string | null;
  /** Seconds to wait after each failure, in place of the profile's. */
  retry_schedule?: number[] | null;
  timeout_seconds?: number;
  max_concurrency?: number;
  /** Requests a second. */
  rate_limit?: number | null;
  /** Events with the same ordering_key go one at a time, in the order accepted. */
  ordered?: boolean;
  circuit_breaker?: boolean;
  /** Holds deliveries past this many for one correspondent, until a person releases or cancels them. */
  loop_guard?: LoopGuard | null;
  /** Sent with every request. They are encrypted at rest, and only their names are shown again. */
  headers?: Record<string, string> | null;
  /** In place of url. */
  destination?: DestinationInput | null;
  /** OAuth2 client credentials. The secret is encrypted at rest, and never shown again. */
  auth?: OAuthInput | null;
  /** A client certificate, and an authority to trust. They are encrypted at rest, and never shown again. */
  tls?: TlsInput | null;
};

export type WebhookDryRun = {
  matches: boolean;
  /** The transform's value, or `data` without one. Null if the filter does not match. */
  body: unknown;
};

export type WebhookDryRunInput = {
  filter?: string | null;
  transform?: string | null;
  event_type: string;
  /** The default is an id of zeros. */
  event_id?: string;
  /** The default is now. */
  occurred_at?: string | null;
  /** Reaches the receiver exactly as published. */
  data: Record<string, unknown>;
};

export type WebhookInput = {
  url?: string;
  name?: string | null;
  /** Exact names, prefix.* or *. */
  event_types?: string[];
  profile?: 'mailland' | 'sendhq' | 'standard';
  /** `data` sends the published bytes alone. */
  body?: 'envelope' | 'data';
  /** `full` adds an email's text, header and thread. */
  mail_content?: 'preview' | 'full';
  /** For the standard profile. svix gives svix-id, svix-timestamp and svix-signature. */
  header_prefix?: string;
  /** CEL over event_type and data. False, or a missing field, means no delivery. */
  filter?: string | null;
  /** CEL over event_type, event_id, occurred_at and data. Its value is the body. */
  transform?: string | null;
  /** Seconds to wait after each failure, in place of the profile's. */
  retry_schedule?: number[] | null;
  timeout_seconds?: number;
  max_concurrency?: number;
  /** Requests a second. */
  rate_limit?: number | null;
  /** Events with the same ordering_key go one at a time, in the order accepted. */
  ordered?: boolean;
  circuit_breaker?: boolean;
  /** Holds deliveries past this many for one correspondent, until a person releases or cancels them. */
  loop_guard?: LoopGuard | null;
  /** Sent with every request. They are encrypted at rest, and only their names are shown again. */
  headers?: Record<string, string> | null;
  /** In place of url. */
  destination?: DestinationInput | null;
  /** OAuth2 client credentials. The secret is encrypted at rest, and never shown again. */
  auth?: OAuthInput | null;
  /** A client certificate, and an authority to trust. They are encrypted at rest, and never shown again. */
  tls?: TlsInput | null;
  /** Your own secret, so that a receiver keeps the one that it has. Otherwise Postern makes one. */
  secret?: string;
  /** It gets every tenant's notices. Only the operator makes these. */
  all_tenants?: boolean;
};

export type WebhookPage = { data: Webhook[]; next_cursor: string | null };

export type WebhookSecret = {
  /** Shown this once. */
  secret: string;
};

export type WholeDeadLetter = {
  id: string;
  /** Where it came from. */
  topic: string;
  cause: string;
  at: string;
  size_bytes: number;
  /** The start of the record. */
  preview: string;
  /** The whole record, read as UTF-8. */
  text: string;
};

export type StoredEmail = {
  id: string;
  received_at: string;
  size_bytes: number;
  envelope: EmailEnvelope;
  headers: EmailHeaders;
  body: EmailPreview;
  attachments: {
    id: string;
    file_name: string;
    content_type: string;
    size_bytes: number;
    is_inline: boolean;
    content_id?: string;
  }[];
  authentication: Authentication;
  spam: Spam;
  source: EmailSource;
  automatic?: 'auto_reply' | 'bounce' | 'complaint' | 'list' | 'generated';
  parse_error?: string;
};

export type LogRecord = {
  id: string;
  type:
    | 'delivery.queued'
    | 'delivery.held'
    | 'delivery.attempt_failed'
    | 'delivery.succeeded'
    | 'delivery.failed'
    | 'delivery.cancelled';
  schema_version: 1;
  at: string;
  tenant_id: string;
  webhook_id: string;
  delivery_id: string;
  event_id: string;
  event_type: string;
  email_id?: string;
  replay_of?: string;
  attempt?: number;
  status_code?: number;
  duration_ms?: number;
  error?: string;
  next_attempt_at?: string;
  reason?: string;
};
