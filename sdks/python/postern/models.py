# Written by `npm run generate` from docs/openapi.json. Do not edit.
from typing import Any, Literal, NotRequired, TypedDict


class AcceptedEmail(TypedDict):
    id: str


class Acknowledged(TypedDict):
    acknowledged: list[str]
    """The others were not held by a poller, or their time had run out."""


class Acknowledgement(TypedDict):
    delivery_ids: list[str]


class ApiKey(TypedDict):
    id: str
    name: str
    scopes: list[Literal["publish", "read", "manage"]]
    all_tenants: bool
    """Its scopes hold in whichever tenant a call names. Only the operator makes these."""
    hint: str
    made_by: str | None
    """The key that made it. Revoking or narrowing that key reaches this one."""
    created_at: str


class ApiKeyChange(TypedDict):
    name: NotRequired[str]
    scopes: NotRequired[list[Literal["publish", "read", "manage"]]]


class ApiKeyInput(TypedDict):
    name: str
    scopes: NotRequired[list[Literal["publish", "read", "manage"]]]
    all_tenants: NotRequired[bool]
    """Its scopes hold in whichever tenant a call names. Only the operator makes these."""


class ApiKeyPage(TypedDict):
    data: list[ApiKey]
    next_cursor: str | None


class ApiKeyWithSecret(TypedDict):
    id: str
    name: str
    scopes: list[Literal["publish", "read", "manage"]]
    all_tenants: bool
    """Its scopes hold in whichever tenant a call names. Only the operator makes these."""
    hint: str
    made_by: str | None
    """The key that made it. Revoking or narrowing that key reaches this one."""
    created_at: str
    key: str
    """Shown this once."""


class Mailbox(TypedDict):
    address: str
    name: NotRequired[str]


AttachedMessage = TypedDict("AttachedMessage", {
    "from": NotRequired[Mailbox],
    "subject": NotRequired[str],
})


class Attempt(TypedDict):
    number: int
    started_at: str
    duration_ms: int
    status_code: int | None
    error: str | None
    """dns, refused, tls, timeout, blocked, connection, status, login or broker; a colon; a sentence."""
    response_body: str | None
    """The first 4 KB of the answer."""


class AuditEntry(TypedDict):
    id: str
    created_at: str
    tenant_id: str | None
    """Null for a call that needs the operator's key."""
    actor: str
    """The id of the API key, or `operator`. A portal token is `portal:` and its maker."""
    via: Literal["http", "grpc"]
    action: str
    """Such as `webhooks.create` or `deliveries.replay`."""
    target_id: str | None
    """What was made or acted on."""
    fields: list[str]
    """The names of the fields that were sent. Their values are not kept."""
    outcome: Literal["done", "unknown"]
    """`unknown` while the call runs, and if a fault cut it short."""


class AuditEntryPage(TypedDict):
    data: list[AuditEntry]
    next_cursor: str | None


class AuthenticationResult(TypedDict):
    result: str


class Authentication(TypedDict):
    spf: AuthenticationResult
    dkim: AuthenticationResult
    dmarc: AuthenticationResult


class BackfillInput(TypedDict):
    since: str
    """Accepted at or after this time."""
    until: NotRequired[str | None]
    """Accepted before this time. Now by default."""


class BatchEvent(TypedDict):
    event_type: str
    data: dict[str, Any]
    """Reaches the receiver exactly as published."""
    occurred_at: NotRequired[str | None]
    ordering_key: NotRequired[str | None]
    """An ordered webhook gets events with the same key one at a time."""
    idempotency_key: NotRequired[str | None]
    """The same key gives the same event, delivered once."""
    traceparent: NotRequired[str | None]
    """W3C trace context, in place of the header of that name."""
    tracestate: NotRequired[str | None]
    tenant_id: NotRequired[str | None]
    """Its tenant, in place of the one that the call acts on."""


class BatchInput(TypedDict):
    events: list[BatchEvent]


class Bucket(TypedDict):
    name: str
    region: NotRequired[str]
    endpoint: NotRequired[str]


class BucketInput(TypedDict):
    name: str
    region: NotRequired[str]
    """The topic's by default."""
    endpoint: NotRequired[str]
    """Amazon's by default."""
    access_key_id: str
    secret_access_key: str


class LoopGuard(TypedDict):
    max_events: int
    window_seconds: int


class KafkaDestination(TypedDict):
    type: Literal["kafka"]
    brokers: list[str]
    topic: str
    tls: bool
    sasl_mechanism: NotRequired[Literal["plain", "scram-sha-256", "scram-sha-512"]]
    """The default is plain."""


class RabbitmqDestination(TypedDict):
    type: Literal["rabbitmq"]
    url: str
    """A user name and password in it are moved to their own fields."""
    exchange: str
    """The empty name is the default exchange, where the routing key names a queue."""
    routing_key: NotRequired[str]
    """The default is the event's type."""


class SqsDestination(TypedDict):
    type: Literal["sqs"]
    queue_url: str
    region: NotRequired[str]
    """Needed only where queue_url does not name it."""


class PollDestination(TypedDict):
    type: Literal["poll"]


Destination = KafkaDestination | RabbitmqDestination | SqsDestination | PollDestination


class OAuth(TypedDict):
    type: Literal["oauth2"]
    token_url: str
    client_id: str
    scope: str | None


class Tls(TypedDict):
    cert_expires_at: str | None
    has_ca: bool


class ChangedWebhook(TypedDict):
    id: str
    url: str
    name: str | None
    event_types: list[str]
    """Exact names, prefix.* or *."""
    profile: Literal["mailland", "sendhq", "standard"]
    body: Literal["envelope", "data"]
    """`data` sends the published bytes alone."""
    mail_content: Literal["preview", "full"]
    """`full` adds an email's text, header and thread."""
    header_prefix: str
    """For the standard profile. svix gives svix-id, svix-timestamp and svix-signature."""
    filter: str | None
    transform: str | None
    retry_schedule: list[float] | None
    """Seconds to wait after each failure, in place of the profile's."""
    timeout_seconds: float
    max_concurrency: int
    rate_limit: float | None
    """Requests a second."""
    ordered: bool
    """Events with the same ordering_key go one at a time, in the order accepted."""
    circuit_breaker: bool
    loop_guard: LoopGuard | None
    """Holds deliveries past this many for one correspondent, until a person releases or cancels them."""
    destination: Destination | None
    """Where it is set, url only describes it."""
    auth: OAuth | None
    tls: Tls | None
    all_tenants: bool
    """It gets every tenant's notices. Only the operator makes these."""
    header_names: list[str]
    paused: bool
    old_secret_expires_at: str | None
    """Set while a secret from before a rotation still signs."""
    unhealthy_since: str | None
    """Set while the circuit breaker is open."""
    created_at: str
    updated_at: str
    poll_token: NotRequired[str]
    """Shown once, when the destination becomes poll."""


class Count(TypedDict):
    count: int


class CreatedSource(TypedDict):
    id: str
    name: str
    provider: Literal["ses", "sendgrid", "mailgun", "postmark", "resend"]
    url: str
    """Where the provider posts. Mailgun's has the password, which only a key with `manage` sees."""
    mail_url: NotRequired[str]
    """Where SendGrid and Mailgun post mail."""
    has_secret: bool
    topic_arn: NotRequired[str]
    bucket: NotRequired[Bucket | None]
    trust_spf_header: NotRequired[bool]
    created_at: str
    password: NotRequired[str]
    """Shown this once."""


class CreatedWebhook(TypedDict):
    id: str
    url: str
    name: str | None
    event_types: list[str]
    """Exact names, prefix.* or *."""
    profile: Literal["mailland", "sendhq", "standard"]
    body: Literal["envelope", "data"]
    """`data` sends the published bytes alone."""
    mail_content: Literal["preview", "full"]
    """`full` adds an email's text, header and thread."""
    header_prefix: str
    """For the standard profile. svix gives svix-id, svix-timestamp and svix-signature."""
    filter: str | None
    transform: str | None
    retry_schedule: list[float] | None
    """Seconds to wait after each failure, in place of the profile's."""
    timeout_seconds: float
    max_concurrency: int
    rate_limit: float | None
    """Requests a second."""
    ordered: bool
    """Events with the same ordering_key go one at a time, in the order accepted."""
    circuit_breaker: bool
    loop_guard: LoopGuard | None
    """Holds deliveries past this many for one correspondent, until a person releases or cancels them."""
    destination: Destination | None
    """Where it is set, url only describes it."""
    auth: OAuth | None
    tls: Tls | None
    all_tenants: bool
    """It gets every tenant's notices. Only the operator makes these."""
    header_names: list[str]
    paused: bool
    old_secret_expires_at: str | None
    """Set while a secret from before a rotation still signs."""
    unhealthy_since: str | None
    """Set while the circuit breaker is open."""
    created_at: str
    updated_at: str
    secret: str
    """Shown this once."""
    poll_token: NotRequired[str]
    """Shown once, when the destination becomes poll."""


class DeadLetter(TypedDict):
    id: str
    topic: str
    """Where it came from."""
    cause: str
    at: str
    size_bytes: int
    preview: str
    """The start of the record."""


class DeadLetterChoice(TypedDict):
    ids: NotRequired[list[str]]
    """Without it, all that wait. One that no longer waits is passed over."""
    until: NotRequired[str]
    """Only those whose `at` is this time or earlier, so that later ones stay."""


class DeadLetterPage(TypedDict):
    data: list[DeadLetter]
    next_cursor: str | None


class ReplaySummary(TypedDict):
    id: str
    event_id: str
    status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]
    reason: str | None
    """Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back."""
    created_at: str


class Delivery(TypedDict):
    id: str
    event_id: str
    event_type: str
    webhook_id: str
    email_id: str | None
    replay_of: str | None
    status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]
    reason: str | None
    """Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back."""
    correspondent: NotRequired[str]
    """Only while the loop guard holds it."""
    replay_status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"] | None
    """The status of its latest replay."""
    attempt_count: int
    next_attempt_at: str | None
    created_at: str
    updated_at: str
    replays: list[ReplaySummary]
    """The newest 100 that have sent its event to its webhook since."""
    attempts: list[Attempt]


class DeliveryCountGroupsItem(TypedDict):
    webhook_id: str
    replay_status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"] | None
    """The status of its latest replay."""
    count: int


class DeliveryCount(TypedDict):
    count: int
    is_partial: bool
    """Counting stops at 100,000, so there may be more."""
    groups: list[DeliveryCountGroupsItem]


class DeliveryFilter(TypedDict):
    webhook_id: NotRequired[str]
    event_id: NotRequired[str]
    event_type: NotRequired[str]
    email_id: NotRequired[str]
    status: NotRequired[Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]]
    since: NotRequired[str]
    """Created at or after this time."""
    until: NotRequired[str]
    """Created before this time."""


class DeliveryPayload(TypedDict):
    event_type: str
    occurred_at: str
    data: dict[str, Any]
    """Exactly as published. For mail, with new download URLs."""


class DeliverySummary(TypedDict):
    id: str
    event_id: str
    event_type: str
    webhook_id: str
    email_id: str | None
    replay_of: str | None
    status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"]
    reason: str | None
    """Why it is held, failed or cancelled. A pending one has `fair_share` while its tenant is held back."""
    correspondent: NotRequired[str]
    """Only while the loop guard holds it."""
    replay_status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"] | None
    """The status of its latest replay."""
    attempt_count: int
    next_attempt_at: str | None
    created_at: str
    updated_at: str


class DeliverySummaryPage(TypedDict):
    data: list[DeliverySummary]
    next_cursor: str | None


class KafkaDestinationInput(TypedDict):
    type: Literal["kafka"]
    brokers: list[str]
    topic: str
    tls: NotRequired[bool]
    sasl_mechanism: NotRequired[Literal["plain", "scram-sha-256", "scram-sha-512"]]
    """The default is plain."""
    username: NotRequired[str | None]
    """Encrypted at rest, and never shown again."""
    password: NotRequired[str | None]
    """Encrypted at rest, and never shown again."""


class RabbitmqDestinationInput(TypedDict):
    type: Literal["rabbitmq"]
    url: str
    """A user name and password in it are moved to their own fields."""
    exchange: str
    """The empty name is the default exchange, where the routing key names a queue."""
    routing_key: NotRequired[str]
    """The default is the event's type."""
    username: NotRequired[str | None]
    """Encrypted at rest, and never shown again."""
    password: NotRequired[str | None]
    """Encrypted at rest, and never shown again."""


class SqsDestinationInput(TypedDict):
    type: Literal["sqs"]
    queue_url: str
    region: NotRequired[str]
    """Needed only where queue_url does not name it."""
    access_key_id: NotRequired[str]
    """Encrypted at rest, and never shown again."""
    secret_access_key: NotRequired[str]
    """Encrypted at rest, and never shown again."""


DestinationInput = KafkaDestinationInput | RabbitmqDestinationInput | SqsDestinationInput | PollDestination


class DnsRecord(TypedDict):
    type: Literal["MX", "TXT"]
    name: str
    value: str
    priority: NotRequired[int]
    """MX only."""


class DnsCheck(TypedDict):
    status: Literal["ok", "warning", "wrong", "missing", "unchecked", "dns_error"]
    """`dns_error` means that DNS gave no answer, so the record may well be there."""
    found: list[str]
    """What DNS holds now."""
    detail: str
    """What that means, and what to do."""
    record: DnsRecord
    """The record to add, or the one to keep."""


class DnsHealth(TypedDict):
    mx: DnsCheck
    """Whether mail for the domain comes to Postern. Only this one affects receiving."""
    spf: DnsCheck
    """Which servers may send mail as the domain. Postern sends none."""
    dkim: DnsCheck
    """The key of a service that sends mail as the domain. Postern signs none."""
    dmarc: DnsCheck
    """What others should do with mail that forges the domain."""


class Domain(TypedDict):
    id: str
    name: str
    verified: bool
    verification: DnsRecord
    """The record that proves the domain to be yours."""
    created_at: str


class DomainInput(TypedDict):
    name: str


class DomainPage(TypedDict):
    data: list[Domain]
    next_cursor: str | None


EmailEnvelope = TypedDict("EmailEnvelope", {
    "from": NotRequired[str],
    "to": list[str],
    "tag": NotRequired[str],
})


EmailHeaders = TypedDict("EmailHeaders", {
    "from": NotRequired[Mailbox],
    "to": list[Mailbox],
    "cc": list[Mailbox],
    "subject": NotRequired[str],
    "message_id": NotRequired[str],
    "in_reply_to": NotRequired[str],
    "references": NotRequired[list[str]],
    "reply_to": NotRequired[str],
    "date": NotRequired[str],
})


class EmailDetailBody(TypedDict):
    text_preview: NotRequired[str]
    has_text: bool
    has_html: bool
    text: NotRequired[str]
    html: NotRequired[str]
    stripped_reply: NotRequired[str]


class EmailDetailAttachmentsItem(TypedDict):
    id: str
    file_name: str
    content_type: str
    size_bytes: int
    is_inline: bool
    content_id: NotRequired[str]
    message: NotRequired[AttachedMessage]
    """The sender and subject of an attached message. Webhooks do not carry it."""
    download_url: str


class Spam(TypedDict):
    score: float
    is_spam: bool
    reason: NotRequired[str]


class EmailSource(TypedDict):
    ip: NotRequired[str]
    hostname: NotRequired[str]


class EmailDetailArc(TypedDict):
    result: str


class EmailMatchRoute(TypedDict):
    id: str
    name: str


class EmailMatch(TypedDict):
    webhook_id: str
    route: NotRequired[EmailMatchRoute]


class EmailDetailRoutesItem(TypedDict):
    id: str
    name: str


class EmailDetail(TypedDict):
    id: str
    received_at: str
    size_bytes: int
    envelope: EmailEnvelope
    headers: EmailHeaders
    body: EmailDetailBody
    attachments: list[EmailDetailAttachmentsItem]
    authentication: Authentication
    spam: Spam
    source: EmailSource
    automatic: NotRequired[Literal["auto_reply", "bounce", "complaint", "list", "generated"]]
    parse_error: NotRequired[str]
    arc: EmailDetailArc
    matches: list[EmailMatch]
    """The webhooks that it went to, each with the first route that led there."""
    blocked: NotRequired[Literal[True]]
    """Routes blocked it for all its recipients."""
    routes: NotRequired[list[EmailDetailRoutesItem]]
    """The first 100 routes that ran, with a webhook or not. Mail from before 0.3.0 has none."""
    thread_id: str
    """The same for every email of a conversation."""


class EmailPreview(TypedDict):
    text_preview: NotRequired[str]
    has_text: bool
    has_html: bool


class QueuedDelivery(TypedDict):
    event_id: str
    delivery_id: str


class EmailReplay(TypedDict):
    emailId: str
    queued: Literal[True]
    webhookUrl: str
    message: str
    deliveries: list[QueuedDelivery]


class EmailReplayInput(TypedDict):
    webhook_id: NotRequired[str | None]
    """Without it, every webhook that the email went to."""


class StoredAttachment(TypedDict):
    id: str
    file_name: str
    content_type: str
    size_bytes: int
    is_inline: bool
    content_id: NotRequired[str]
    message: NotRequired[AttachedMessage]
    """The sender and subject of an attached message. Webhooks do not carry it."""


class EmailSummaryArc(TypedDict):
    result: str


class EmailSummary(TypedDict):
    id: str
    received_at: str
    size_bytes: int
    envelope: EmailEnvelope
    headers: EmailHeaders
    body: EmailPreview
    attachments: list[StoredAttachment]
    authentication: Authentication
    spam: Spam
    source: EmailSource
    automatic: NotRequired[Literal["auto_reply", "bounce", "complaint", "list", "generated"]]
    parse_error: NotRequired[str]
    arc: EmailSummaryArc
    matches: list[EmailMatch]
    """The webhooks that it went to, each with the first route that led there."""
    blocked: NotRequired[Literal[True]]
    """Routes blocked it for all its recipients."""


class EmailSummaryPage(TypedDict):
    data: list[EmailSummary]
    next_cursor: str | None


class EventDetail(TypedDict):
    event_id: str
    event_type: str
    status: Literal["routed", "unrouted", "conflict"]
    """What became of it when it was accepted."""
    conflict_of: str | None
    """For a conflict, the event that had its idempotency key first."""
    idempotency_key: str | None
    ordering_key: str | None
    size_bytes: int
    """The size of `data`."""
    occurred_at: str
    created_at: str
    deliveries: list[DeliverySummary]
    """The newest 250."""
    data: dict[str, Any]
    """Exactly as published."""


class EventInput(TypedDict):
    event_type: str
    data: dict[str, Any]
    """Reaches the receiver exactly as published."""
    occurred_at: NotRequired[str | None]
    ordering_key: NotRequired[str | None]
    """An ordered webhook gets events with the same key one at a time."""
    idempotency_key: NotRequired[str | None]
    """The same key gives the same event, delivered once."""
    traceparent: NotRequired[str | None]
    """W3C trace context, in place of the header of that name."""
    tracestate: NotRequired[str | None]


class EventSummary(TypedDict):
    event_id: str
    event_type: str
    status: Literal["routed", "unrouted", "conflict"]
    """What became of it when it was accepted."""
    conflict_of: str | None
    """For a conflict, the event that had its idempotency key first."""
    idempotency_key: str | None
    ordering_key: str | None
    size_bytes: int
    """The size of `data`."""
    occurred_at: str
    created_at: str


class EventSummaryPage(TypedDict):
    data: list[EventSummary]
    next_cursor: str | None


class EventType(TypedDict):
    name: str
    description: str
    schema: dict[str, Any] | None
    """A JSON Schema for the event's `data`."""
    example: dict[str, Any] | None
    """An example of the event's `data`. It must fit the schema."""
    created_at: str


class EventTypeInput(TypedDict):
    description: str
    schema: NotRequired[dict[str, Any] | None]
    """A JSON Schema for the event's `data`."""
    example: NotRequired[dict[str, Any] | None]
    """An example of the event's `data`. It must fit the schema."""


class EventTypePage(TypedDict):
    data: list[EventType]
    next_cursor: str | None


class Health(TypedDict):
    status: Literal["ok"]


class HeldCountsWebhooksItem(TypedDict):
    webhook_id: str
    count: int


class HeldCounts(TypedDict):
    webhooks: list[HeldCountsWebhooksItem]
    """Those for which it holds any."""


class HeldSelection(TypedDict):
    correspondent: NotRequired[str]
    """Only the deliveries for this correspondent."""
    delivery_ids: NotRequired[list[str]]
    """Only these deliveries."""


class Latency(TypedDict):
    p50: int
    p95: int
    p99: int


class MeTenant(TypedDict):
    id: str
    name: str


class MePortal(TypedDict):
    name: str
    color: NotRequired[str]


class Me(TypedDict):
    tenant: MeTenant
    """The tenant that calls with this key act on."""
    scopes: list[Literal["publish", "read", "manage"]]
    operator: bool
    portal: NotRequired[MePortal]
    """Only for a portal token."""


class Metrics(TypedDict):
    deliveries: int
    """Created in this time."""
    delivered: int
    """Those of them that have been delivered since."""
    failed: int
    """Those of them that have failed for good."""
    attempts: int
    """Started in this time."""
    failed_attempts: int
    failure_rate: float
    """failed_attempts over attempts, or 0."""
    latency_ms: Latency | None
    """How long attempts took, to within 5% or 1 ms."""


class OAuthInput(TypedDict):
    type: Literal["oauth2"]
    token_url: str
    client_id: str
    client_secret: NotRequired[str]
    """May be left out of a change that keeps both hosts."""
    scope: NotRequired[str | None]


class PollRequest(TypedDict):
    limit: NotRequired[int]
    """The webhook's max_concurrency bounds what all its pollers hold."""
    wait_seconds: NotRequired[float]
    """How long to wait while there is nothing."""


class PollToken(TypedDict):
    poll_token: str
    """Shown this once."""


class PolledDelivery(TypedDict):
    delivery_id: str
    headers: dict[str, str]
    body: str
    """The signed text. Verify it before you parse it."""


class Polled(TypedDict):
    data: list[PolledDelivery]


class PortalSession(TypedDict):
    id: str
    """Keep it to end the session early. It is no secret."""
    url: str
    """Open or frame it. The token is in its fragment, which browsers send to no server."""
    token: str
    expires_at: str


class PortalSessionInput(TypedDict):
    ttl_seconds: NotRequired[int]
    """An hour by default, and a week at most."""
    read_only: NotRequired[bool]


class PortalSessionSummary(TypedDict):
    id: str
    read_only: bool
    created_at: str
    expires_at: str


class PortalSessionSummaryPage(TypedDict):
    data: list[PortalSessionSummary]
    next_cursor: str | None


class Problem(TypedDict):
    type: str
    title: str
    status: int
    detail: str


class ProviderReceipt(TypedDict):
    detail: str | None
    event_count: int
    email_id: str | None
    problems: list[str]


class Published(TypedDict):
    event_id: str


class PublishedBatch(TypedDict):
    event_ids: list[str]


class Readiness(TypedDict):
    status: Literal["ok"]
    failing: list[str]


class Rebuild(TypedDict):
    status: Literal["idle", "running", "done"]
    read: int
    """Kafka records read so far."""
    total: int
    """0 until a projector has taken the rebuild up."""


class RegexPattern(TypedDict):
    regex: str


class ReplayJob(TypedDict):
    id: str
    kind: Literal["replay", "backfill"]
    status: Literal["running", "done", "cancelled"]
    total: int
    """The deliveries that fitted the filter when the job started. For a backfill, it is 0 until the job has selected."""
    queued: int
    skipped: int
    """Still on its way, delivered by a replay since, selected twice, or with a deleted webhook or email."""
    filter: dict[str, str]
    created_at: str
    finished_at: str | None


class ReplayJobPage(TypedDict):
    data: list[ReplayJob]
    next_cursor: str | None


class RouteMatch(TypedDict):
    recipient: str | RegexPattern
    """On the envelope. support@ covers support+tag@ too."""
    sender: NotRequired[str | RegexPattern]
    """The envelope's sender or the From header."""
    subject: NotRequired[str | RegexPattern]
    headers: NotRequired[dict[str, str | RegexPattern]]
    has_attachments: NotRequired[bool]
    is_spam: NotRequired[bool]
    dmarc: NotRequired[Literal["pass", "fail", "none", "temperror", "permerror"]]
    """The result of DMARC. Only pass shows that the From header is true."""
    automatic: NotRequired[bool | str | RegexPattern]
    """true or false, or a pattern on the kind: auto_reply, bounce, complaint, list or generated."""


class RouteActionWebhook(TypedDict):
    type: Literal["webhook"]
    webhook_id: str


class RouteActionLifecycle(TypedDict):
    type: Literal["lifecycle"]


class RouteActionStore(TypedDict):
    type: Literal["store"]


class RouteActionStop(TypedDict):
    type: Literal["stop"]


class RouteActionBlock(TypedDict):
    type: Literal["block"]


RouteAction = RouteActionWebhook | RouteActionLifecycle | RouteActionStore | RouteActionStop | RouteActionBlock


class Route(TypedDict):
    id: str
    name: str
    priority: int
    """Lower runs first. 100 by default."""
    match: RouteMatch
    actions: list[RouteAction]
    created_at: str


class RouteMatchInput(TypedDict):
    recipient: str | RegexPattern
    """On the envelope. support@ covers support+tag@ too."""
    sender: NotRequired[str | RegexPattern]
    """The envelope's sender or the From header."""
    subject: NotRequired[str | RegexPattern]
    headers: NotRequired[dict[str, str | RegexPattern]]
    has_attachments: NotRequired[bool]
    is_spam: NotRequired[bool]
    dmarc: NotRequired[Literal["pass", "fail", "none", "temperror", "permerror"]]
    """The result of DMARC. Only pass shows that the From header is true."""
    automatic: NotRequired[bool | str | RegexPattern]
    """true or false, or a pattern on the kind: auto_reply, bounce, complaint, list or generated."""


class RouteChange(TypedDict):
    name: NotRequired[str]
    priority: NotRequired[int]
    """Lower runs first. 100 by default."""
    match: NotRequired[RouteMatchInput]
    actions: NotRequired[list[RouteAction]]


class RouteDryRunRecipientsItem(TypedDict):
    address: str
    accepted: bool
    detail: str


class RouteDryRunRoutesItem(TypedDict):
    id: str
    name: str
    result: Literal["matched", "not_matched", "stopped"]
    failed: list[str]
    """The fields of match that do not hold."""
    detail: str


class RouteDryRun(TypedDict):
    recipients: list[RouteDryRunRecipientsItem]
    routes: list[RouteDryRunRoutesItem]
    webhooks: list[EmailMatch]
    lifecycle: bool
    blocked: list[str]
    """The recipients for whom a route blocks the message."""


RouteDryRunInput = TypedDict("RouteDryRunInput", {
    "to": list[str] | str,
    "from": NotRequired[str],
    "raw": NotRequired[str],
    "subject": NotRequired[str],
    "headers": NotRequired[dict[str, str]],
    "has_attachments": NotRequired[bool],
    "is_spam": NotRequired[bool],
    "dmarc": NotRequired[Literal["pass", "fail", "none", "temperror", "permerror"]],
    "automatic": NotRequired[Literal["auto_reply", "bounce", "complaint", "list", "generated"]],
})


class RouteInput(TypedDict):
    name: str
    priority: NotRequired[int]
    """Lower runs first. 100 by default."""
    match: RouteMatchInput
    actions: list[RouteAction]


class RoutePage(TypedDict):
    data: list[Route]
    next_cursor: str | None


class SecretRotation(TypedDict):
    secret: NotRequired[str]
    """Your own secret, so that a receiver keeps the one that it has. Otherwise Postern makes one."""
    overlap_seconds: NotRequired[int]
    """How long the old secret still signs."""


class Source(TypedDict):
    id: str
    name: str
    provider: Literal["ses", "sendgrid", "mailgun", "postmark", "resend"]
    url: str
    """Where the provider posts. Mailgun's has the password, which only a key with `manage` sees."""
    mail_url: NotRequired[str]
    """Where SendGrid and Mailgun post mail."""
    has_secret: bool
    topic_arn: NotRequired[str]
    bucket: NotRequired[Bucket | None]
    trust_spf_header: NotRequired[bool]
    created_at: str


class SourceChange(TypedDict):
    secret: NotRequired[str]
    """SendGrid's verification key, Mailgun's signing key or Resend's signing secret."""
    password: NotRequired[str]
    """For Postmark, Mailgun, and mail from SendGrid. Generated by default."""
    topic_arn: NotRequired[str]
    """For SES, which requires it."""
    bucket: NotRequired[BucketInput | None]
    """For SES: where a receipt rule stores mail, and a key that may read it."""
    trust_spf_header: NotRequired[bool]
    """For Mailgun. Set it only if the domain's spam filter adds X-Mailgun-Spf. Otherwise a sender can forge it."""
    name: NotRequired[str]


class SourceInput(TypedDict):
    secret: NotRequired[str]
    """SendGrid's verification key, Mailgun's signing key or Resend's signing secret."""
    password: NotRequired[str]
    """For Postmark, Mailgun, and mail from SendGrid. Generated by default."""
    topic_arn: NotRequired[str]
    """For SES, which requires it."""
    bucket: NotRequired[BucketInput | None]
    """For SES: where a receipt rule stores mail, and a key that may read it."""
    trust_spf_header: NotRequired[bool]
    """For Mailgun. Set it only if the domain's spam filter adds X-Mailgun-Spf. Otherwise a sender can forge it."""
    name: str
    provider: Literal["ses", "sendgrid", "mailgun", "postmark", "resend"]


class SourcePage(TypedDict):
    data: list[Source]
    next_cursor: str | None


class SourceRequest(TypedDict):
    received_at: str
    accepted: bool
    detail: str | None
    """Why it was refused, or what was done with one that brought nothing."""
    event_count: int
    """Repeats are counted too."""
    email_id: str | None
    problems: list[str]
    """The parts of an accepted request that could not be read or taken."""


class SourceRequestPage(TypedDict):
    data: list[SourceRequest]
    next_cursor: str | None


class StatsSeriesItem(TypedDict):
    at: str
    deliveries: int
    """Created in this time."""
    delivered: int
    """Those of them that have been delivered since."""
    failed: int
    """Those of them that have failed for good."""
    attempts: int
    """Started in this time."""
    failed_attempts: int
    failure_rate: float
    """failed_attempts over attempts, or 0."""
    latency_ms: Latency | None
    """How long attempts took, to within 5% or 1 ms."""


class StatsWebhooksItem(TypedDict):
    webhook_id: str
    deliveries: int
    """Created in this time."""
    delivered: int
    """Those of them that have been delivered since."""
    failed: int
    """Those of them that have failed for good."""
    attempts: int
    """Started in this time."""
    failed_attempts: int
    failure_rate: float
    """failed_attempts over attempts, or 0."""
    latency_ms: Latency | None
    """How long attempts took, to within 5% or 1 ms."""


class Stats(TypedDict):
    since: str
    until: str
    interval: Literal["minute", "hour", "day"]
    totals: Metrics
    series: list[StatsSeriesItem]
    """Oldest first, in UTC, with none left out."""
    webhooks: list[StatsWebhooksItem]
    """Busiest first."""


class SystemStatusConsumersItem(TypedDict):
    group: str
    topic: str
    lag: int
    """In records."""


class SystemStatusHeldBackItem(TypedDict):
    tenant_id: str
    group: str
    topic: str
    lag: int
    """In records."""


class SystemStatusTiersItem(TypedDict):
    tier: str
    waiting: int
    """In records, each of one or more retries."""


class SystemStatusBacklog(TypedDict):
    deliveries: int
    webhooks: int
    oldest_held_at: str | None


class SystemStatus(TypedDict):
    consumers: list[SystemStatusConsumersItem]
    held_back: list[SystemStatusHeldBackItem]
    """Tenants that have more work than their share, and how far each is behind the other tenants."""
    tiers: list[SystemStatusTiersItem]
    backlog: SystemStatusBacklog
    dead_letters: int


class Tenant(TypedDict):
    id: str
    name: str
    rate_quota: float | None
    """Events and messages a second that each ingest replica takes from the tenant. None by default."""
    metadata: dict[str, Any]
    """Your own notes. Only the operator sees them."""
    created_at: str


class TenantChange(TypedDict):
    name: NotRequired[str]
    rate_quota: NotRequired[float | None]
    """Events and messages a second that each ingest replica takes from the tenant. None by default."""
    metadata: NotRequired[dict[str, Any]]
    """Your own notes. Only the operator sees them."""


class TenantInput(TypedDict):
    name: str
    rate_quota: NotRequired[float | None]
    """Events and messages a second that each ingest replica takes from the tenant. None by default."""
    metadata: NotRequired[dict[str, Any]]
    """Your own notes. Only the operator sees them."""


class TenantPage(TypedDict):
    data: list[Tenant]
    next_cursor: str | None


class TestEventInput(TypedDict):
    event_type: NotRequired[str | None]
    """A type of the catalogue, whose example is sent."""


class TlsInput(TypedDict):
    cert: NotRequired[str]
    key: NotRequired[str]
    ca: NotRequired[str]
    cert_expires_at: NotRequired[str | None]
    has_ca: NotRequired[bool]


class Webhook(TypedDict):
    id: str
    url: str
    name: str | None
    event_types: list[str]
    """Exact names, prefix.* or *."""
    profile: Literal["mailland", "sendhq", "standard"]
    body: Literal["envelope", "data"]
    """`data` sends the published bytes alone."""
    mail_content: Literal["preview", "full"]
    """`full` adds an email's text, header and thread."""
    header_prefix: str
    """For the standard profile. svix gives svix-id, svix-timestamp and svix-signature."""
    filter: str | None
    transform: str | None
    retry_schedule: list[float] | None
    """Seconds to wait after each failure, in place of the profile's."""
    timeout_seconds: float
    max_concurrency: int
    rate_limit: float | None
    """Requests a second."""
    ordered: bool
    """Events with the same ordering_key go one at a time, in the order accepted."""
    circuit_breaker: bool
    loop_guard: LoopGuard | None
    """Holds deliveries past this many for one correspondent, until a person releases or cancels them."""
    destination: Destination | None
    """Where it is set, url only describes it."""
    auth: OAuth | None
    tls: Tls | None
    all_tenants: bool
    """It gets every tenant's notices. Only the operator makes these."""
    header_names: list[str]
    paused: bool
    old_secret_expires_at: str | None
    """Set while a secret from before a rotation still signs."""
    unhealthy_since: str | None
    """Set while the circuit breaker is open."""
    created_at: str
    updated_at: str


class WebhookChange(TypedDict):
    url: NotRequired[str]
    name: NotRequired[str | None]
    event_types: NotRequired[list[str]]
    """Exact names, prefix.* or *."""
    profile: NotRequired[Literal["mailland", "sendhq", "standard"]]
    body: NotRequired[Literal["envelope", "data"]]
    """`data` sends the published bytes alone."""
    mail_content: NotRequired[Literal["preview", "full"]]
    """`full` adds an email's text, header and thread."""
    header_prefix: NotRequired[str]
    """For the standard profile. svix gives svix-id, svix-timestamp and svix-signature."""
    filter: NotRequired[str | None]
    """CEL over event_type and data. False, or a missing field, means no delivery."""
    transform: NotRequired[str | None]
    """CEL over event_type, event_id, occurred_at and data. Its value is the body."""
    retry_schedule: NotRequired[list[float] | None]
    """Seconds to wait after each failure, in place of the profile's."""
    timeout_seconds: NotRequired[float]
    max_concurrency: NotRequired[int]
    rate_limit: NotRequired[float | None]
    """Requests a second."""
    ordered: NotRequired[bool]
    """Events with the same ordering_key go one at a time, in the order accepted."""
    circuit_breaker: NotRequired[bool]
    loop_guard: NotRequired[LoopGuard | None]
    """Holds deliveries past this many for one correspondent, until a person releases or cancels them."""
    headers: NotRequired[dict[str, str] | None]
    """Sent with every request. They are encrypted at rest, and only their names are shown again."""
    destination: NotRequired[DestinationInput | None]
    """In place of url."""
    auth: NotRequired[OAuthInput | None]
    """OAuth2 client credentials. The secret is encrypted at rest, and never shown again."""
    tls: NotRequired[TlsInput | None]
    """A client certificate, and an authority to trust. They are encrypted at rest, and never shown again."""


class WebhookDryRun(TypedDict):
    matches: bool
    body: Any
    """The transform's value, or `data` without one. Null if the filter does not match."""


class WebhookDryRunInput(TypedDict):
    filter: NotRequired[str | None]
    transform: NotRequired[str | None]
    event_type: str
    event_id: NotRequired[str]
    """The default is an id of zeros."""
    occurred_at: NotRequired[str | None]
    """The default is now."""
    data: dict[str, Any]
    """Reaches the receiver exactly as published."""


class WebhookInput(TypedDict):
    url: NotRequired[str]
    name: NotRequired[str | None]
    event_types: NotRequired[list[str]]
    """Exact names, prefix.* or *."""
    profile: NotRequired[Literal["mailland", "sendhq", "standard"]]
    body: NotRequired[Literal["envelope", "data"]]
    """`data` sends the published bytes alone."""
    mail_content: NotRequired[Literal["preview", "full"]]
    """`full` adds an email's text, header and thread."""
    header_prefix: NotRequired[str]
    """For the standard profile. svix gives svix-id, svix-timestamp and svix-signature."""
    filter: NotRequired[str | None]
    """CEL over event_type and data. False, or a missing field, means no delivery."""
    transform: NotRequired[str | None]
    """CEL over event_type, event_id, occurred_at and data. Its value is the body."""
    retry_schedule: NotRequired[list[float] | None]
    """Seconds to wait after each failure, in place of the profile's."""
    timeout_seconds: NotRequired[float]
    max_concurrency: NotRequired[int]
    rate_limit: NotRequired[float | None]
    """Requests a second."""
    ordered: NotRequired[bool]
    """Events with the same ordering_key go one at a time, in the order accepted."""
    circuit_breaker: NotRequired[bool]
    loop_guard: NotRequired[LoopGuard | None]
    """Holds deliveries past this many for one correspondent, until a person releases or cancels them."""
    headers: NotRequired[dict[str, str] | None]
    """Sent with every request. They are encrypted at rest, and only their names are shown again."""
    destination: NotRequired[DestinationInput | None]
    """In place of url."""
    auth: NotRequired[OAuthInput | None]
    """OAuth2 client credentials. The secret is encrypted at rest, and never shown again."""
    tls: NotRequired[TlsInput | None]
    """A client certificate, and an authority to trust. They are encrypted at rest, and never shown again."""
    secret: NotRequired[str]
    """Your own secret, so that a receiver keeps the one that it has. Otherwise Postern makes one."""
    all_tenants: NotRequired[bool]
    """It gets every tenant's notices. Only the operator makes these."""


class WebhookPage(TypedDict):
    data: list[Webhook]
    next_cursor: str | None


class WebhookSecret(TypedDict):
    secret: str
    """Shown this once."""


class WholeDeadLetter(TypedDict):
    id: str
    topic: str
    """Where it came from."""
    cause: str
    at: str
    size_bytes: int
    preview: str
    """The start of the record."""
    text: str
    """The whole record, read as UTF-8."""


class StoredEmailAttachmentsItem(TypedDict):
    id: str
    file_name: str
    content_type: str
    size_bytes: int
    is_inline: bool
    content_id: NotRequired[str]


class StoredEmail(TypedDict):
    id: str
    received_at: str
    size_bytes: int
    envelope: EmailEnvelope
    headers: EmailHeaders
    body: EmailPreview
    attachments: list[StoredEmailAttachmentsItem]
    authentication: Authentication
    spam: Spam
    source: EmailSource
    automatic: NotRequired[Literal["auto_reply", "bounce", "complaint", "list", "generated"]]
    parse_error: NotRequired[str]


class LogRecord(TypedDict):
    id: str
    type: Literal["delivery.queued", "delivery.held", "delivery.attempt_failed", "delivery.succeeded", "delivery.failed", "delivery.cancelled"]
    schema_version: Literal[1]
    at: str
    tenant_id: str
    webhook_id: str
    delivery_id: str
    event_id: str
    event_type: str
    email_id: NotRequired[str]
    replay_of: NotRequired[str]
    attempt: NotRequired[int]
    status_code: NotRequired[int]
    duration_ms: NotRequired[int]
    error: NotRequired[str]
    next_attempt_at: NotRequired[str]
    reason: NotRequired[str]
