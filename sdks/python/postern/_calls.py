# Written by `npm run generate` from docs/openapi.json. Do not edit.
import builtins
from collections.abc import Iterator
from typing import Literal, cast

import httpx

from . import models
from ._transport import Call, Group, Transport


class Operations(Group):
    def live(self) -> models.Health:
        """Whether the process runs: GET /healthz"""
        return cast(models.Health, self._transport.json(Call("GET /healthz")))

    def ready(self) -> models.Readiness:
        """Whether its consumers and dependencies are up: GET /readyz"""
        return cast(models.Readiness, self._transport.json(Call("GET /readyz")))

    def metrics(self) -> httpx.Response:
        """Prometheus metrics: GET /metrics"""
        return self._transport.send(Call("GET /metrics"), stream=True)


class Events(Group):
    def publish(self, body: models.EventInput, *, idempotency_key: str | None = None) -> models.Published:
        """Publish an event: POST /v1/events"""
        return cast(models.Published, self._transport.json(Call("POST /v1/events", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def publish_batch(self, body: models.BatchInput, *, idempotency_key: str | None = None) -> models.PublishedBatch:
        """Publish up to 1,000 events: POST /v1/events/batch"""
        return cast(models.PublishedBatch, self._transport.json(Call("POST /v1/events/batch", headers={"Idempotency-Key": idempotency_key}, body=body)))


class StoredEvents(Group):
    def list(self, *, cursor: str | None = None, limit: int | None = None, event_type: str | None = None, status: Literal["routed", "unrouted", "conflict"] | None = None, idempotency_key: str | None = None, since: str | None = None, until: str | None = None) -> Iterator[models.EventSummary]:
        """List events: GET /v1/events"""
        return self._transport.items(Call("GET /v1/events", query={"cursor": cursor, "limit": limit, "event_type": event_type, "status": status, "idempotency_key": idempotency_key, "since": since, "until": until}))

    def get(self, id: str) -> models.EventDetail:
        """Read one event, with its data and deliveries: GET /v1/events/{id}"""
        return cast(models.EventDetail, self._transport.json(Call("GET /v1/events/{id}", params={"id": id})))


class Inbound(Group):
    def submit(self, body: bytes | str, *, from_: str | None = None, to: builtins.list[str] | str | None = None, ip: str | None = None, helo: str | None = None, idempotency_key: str | None = None) -> models.AcceptedEmail:
        """Hand in a raw message: POST /v1/transactional/inbound/emails"""
        return cast(models.AcceptedEmail, self._transport.json(Call("POST /v1/transactional/inbound/emails", query={"from": from_, "to": to, "ip": ip, "helo": helo}, headers={"Idempotency-Key": idempotency_key}, body=body)))


class Emails(Group):
    def list(self, *, cursor: str | None = None, limit: int | None = None, from_: str | None = None, to: str | None = None, subject: str | None = None, message_id: str | None = None, q: str | None = None, since: str | None = None, until: str | None = None) -> Iterator[models.EmailSummary]:
        """List or search emails: GET /v1/transactional/inbound/emails"""
        return self._transport.items(Call("GET /v1/transactional/inbound/emails", query={"cursor": cursor, "limit": limit, "from": from_, "to": to, "subject": subject, "message_id": message_id, "q": q, "since": since, "until": until}))

    def get(self, id: str) -> models.EmailDetail:
        """Read one email, with its full text: GET /v1/transactional/inbound/emails/{id}"""
        return cast(models.EmailDetail, self._transport.json(Call("GET /v1/transactional/inbound/emails/{id}", params={"id": id})))

    def delete(self, id: str) -> None:
        """Erase its content, and cancel its deliveries that wait: DELETE /v1/transactional/inbound/emails/{id}"""
        self._transport.send(Call("DELETE /v1/transactional/inbound/emails/{id}", params={"id": id}))

    def raw(self, id: str) -> httpx.Response:
        """The message's bytes, as received: GET /v1/transactional/inbound/emails/{id}/raw"""
        return self._transport.send(Call("GET /v1/transactional/inbound/emails/{id}/raw", params={"id": id}), stream=True)

    def attachment(self, id: str, attachment_id: str) -> httpx.Response:
        """Redirect to a fresh download URL: GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}"""
        return self._transport.send(Call("GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}", params={"id": id, "attachment_id": attachment_id}), stream=True)

    def content(self, id: str, attachment_id: str) -> httpx.Response:
        """An attachment's bytes: GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}/content"""
        return self._transport.send(Call("GET /v1/transactional/inbound/emails/{id}/attachments/{attachment_id}/content", params={"id": id, "attachment_id": attachment_id}), stream=True)

    def replay(self, id: str, body: models.EmailReplayInput | None = None, *, idempotency_key: str | None = None) -> models.EmailReplay:
        """Deliver an email again: POST /v1/transactional/inbound/emails/{id}/replay-webhook"""
        return cast(models.EmailReplay, self._transport.json(Call("POST /v1/transactional/inbound/emails/{id}/replay-webhook", params={"id": id}, headers={"Idempotency-Key": idempotency_key}, body=body)))


class ProviderRequests(Group):
    def receive(self, id: str) -> models.ProviderReceipt:
        """Take a provider's request, at its source's url: POST /v1/intake/{id}"""
        return cast(models.ProviderReceipt, self._transport.json(Call("POST /v1/intake/{id}", params={"id": id})))

    def receive_mail(self, id: str) -> models.ProviderReceipt:
        """Take a provider's mail, at its source's mail_url: POST /v1/intake/{id}/mime"""
        return cast(models.ProviderReceipt, self._transport.json(Call("POST /v1/intake/{id}/mime", params={"id": id})))


class Me(Group):
    def get(self) -> models.Me:
        """Say whose key this is, and what it may do: GET /v1/me"""
        return cast(models.Me, self._transport.json(Call("GET /v1/me")))


class Audit(Group):
    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.AuditEntry]:
        """List changes and replays: GET /v1/audit"""
        return self._transport.items(Call("GET /v1/audit", query={"cursor": cursor, "limit": limit}))


class Tenants(Group):
    def create(self, body: models.TenantInput, *, idempotency_key: str | None = None) -> models.Tenant:
        """Create a tenant: POST /v1/tenants"""
        return cast(models.Tenant, self._transport.json(Call("POST /v1/tenants", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.Tenant]:
        """List tenants: GET /v1/tenants"""
        return self._transport.items(Call("GET /v1/tenants", query={"cursor": cursor, "limit": limit}))

    def put(self, id: str, body: models.TenantInput, *, if_match: str | None = None) -> models.Tenant:
        """Create (201) or change a tenant under your own id: PUT /v1/tenants/{id}"""
        return cast(models.Tenant, self._transport.json(Call("PUT /v1/tenants/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def get(self, id: str) -> models.Tenant:
        """Read one tenant: GET /v1/tenants/{id}"""
        return cast(models.Tenant, self._transport.json(Call("GET /v1/tenants/{id}", params={"id": id})))

    def update(self, id: str, body: models.TenantChange | None = None, *, if_match: str | None = None) -> models.Tenant:
        """Change a tenant's name, quota or metadata: PATCH /v1/tenants/{id}"""
        return cast(models.Tenant, self._transport.json(Call("PATCH /v1/tenants/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def delete(self, id: str) -> None:
        """Delete a tenant and its configuration: DELETE /v1/tenants/{id}"""
        self._transport.send(Call("DELETE /v1/tenants/{id}", params={"id": id}))


class ApiKeys(Group):
    def create(self, body: models.ApiKeyInput, *, idempotency_key: str | None = None) -> models.ApiKeyWithSecret:
        """Create a key, shown this once: POST /v1/api-keys"""
        return cast(models.ApiKeyWithSecret, self._transport.json(Call("POST /v1/api-keys", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.ApiKey]:
        """List API keys: GET /v1/api-keys"""
        return self._transport.items(Call("GET /v1/api-keys", query={"cursor": cursor, "limit": limit}))

    def update(self, id: str, body: models.ApiKeyChange | None = None, *, if_match: str | None = None) -> models.ApiKey:
        """Change a key: PATCH /v1/api-keys/{id}"""
        return cast(models.ApiKey, self._transport.json(Call("PATCH /v1/api-keys/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def get(self, id: str) -> models.ApiKey:
        """Read one API key: GET /v1/api-keys/{id}"""
        return cast(models.ApiKey, self._transport.json(Call("GET /v1/api-keys/{id}", params={"id": id})))

    def delete(self, id: str) -> None:
        """Delete one API key: DELETE /v1/api-keys/{id}"""
        self._transport.send(Call("DELETE /v1/api-keys/{id}", params={"id": id}))

    def rotate(self, id: str, *, idempotency_key: str | None = None) -> models.ApiKeyWithSecret:
        """Replace its secret at once, and keep the keys that it made: POST /v1/api-keys/{id}/rotate"""
        return cast(models.ApiKeyWithSecret, self._transport.json(Call("POST /v1/api-keys/{id}/rotate", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))


class PortalSessions(Group):
    def create(self, body: models.PortalSessionInput | None = None, *, idempotency_key: str | None = None) -> models.PortalSession:
        """Make an expiring link to the tenant's portal. The key needs the read scope too: POST /v1/portal-sessions"""
        return cast(models.PortalSession, self._transport.json(Call("POST /v1/portal-sessions", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.PortalSessionSummary]:
        """List the portal sessions that have not ended: GET /v1/portal-sessions"""
        return self._transport.items(Call("GET /v1/portal-sessions", query={"cursor": cursor, "limit": limit}))

    def end(self, id: str) -> None:
        """End one portal session: DELETE /v1/portal-sessions/{id}"""
        self._transport.send(Call("DELETE /v1/portal-sessions/{id}", params={"id": id}))


class Domains(Group):
    def create(self, body: models.DomainInput, *, idempotency_key: str | None = None) -> models.Domain:
        """Add a domain: POST /v1/domains"""
        return cast(models.Domain, self._transport.json(Call("POST /v1/domains", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.Domain]:
        """List domains: GET /v1/domains"""
        return self._transport.items(Call("GET /v1/domains", query={"cursor": cursor, "limit": limit}))

    def update(self, id: str, body: models.DomainInput, *, if_match: str | None = None) -> models.Domain:
        """Change a domain's name: PATCH /v1/domains/{id}"""
        return cast(models.Domain, self._transport.json(Call("PATCH /v1/domains/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def get(self, id: str) -> models.Domain:
        """Read one domain: GET /v1/domains/{id}"""
        return cast(models.Domain, self._transport.json(Call("GET /v1/domains/{id}", params={"id": id})))

    def delete(self, id: str) -> None:
        """Delete one domain: DELETE /v1/domains/{id}"""
        self._transport.send(Call("DELETE /v1/domains/{id}", params={"id": id}))

    def verify(self, id: str, *, idempotency_key: str | None = None) -> models.Domain:
        """Look for the TXT proof: POST /v1/domains/{id}/verify"""
        return cast(models.Domain, self._transport.json(Call("POST /v1/domains/{id}/verify", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))

    def dns(self, id: str, *, dkim_selector: str | None = None) -> models.DnsHealth:
        """Check MX, SPF, DKIM and DMARC: GET /v1/domains/{id}/dns"""
        return cast(models.DnsHealth, self._transport.json(Call("GET /v1/domains/{id}/dns", params={"id": id}, query={"dkim_selector": dkim_selector})))


class EventTypes(Group):
    def put(self, name: str, body: models.EventTypeInput, *, if_match: str | None = None) -> models.EventType:
        """Add (201) or replace a type in the catalogue: PUT /v1/event-types/{name}"""
        return cast(models.EventType, self._transport.json(Call("PUT /v1/event-types/{name}", params={"name": name}, headers={"If-Match": if_match}, body=body)))

    def get(self, name: str) -> models.EventType:
        """Read one event type: GET /v1/event-types/{name}"""
        return cast(models.EventType, self._transport.json(Call("GET /v1/event-types/{name}", params={"name": name})))

    def delete(self, name: str) -> None:
        """Take a type out of the catalogue: DELETE /v1/event-types/{name}"""
        self._transport.send(Call("DELETE /v1/event-types/{name}", params={"name": name}))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.EventType]:
        """List the catalogue: GET /v1/event-types"""
        return self._transport.items(Call("GET /v1/event-types", query={"cursor": cursor, "limit": limit}))


class DryRun(Group):
    def run(self, body: models.WebhookDryRunInput) -> models.WebhookDryRun:
        """Try a filter and a transform on an event: POST /v1/webhooks/dry-run"""
        return cast(models.WebhookDryRun, self._transport.json(Call("POST /v1/webhooks/dry-run", body=body)))


class Webhooks(Group):
    def create(self, body: models.WebhookInput | None = None, *, idempotency_key: str | None = None) -> models.CreatedWebhook:
        """Create a webhook: POST /v1/webhooks"""
        return cast(models.CreatedWebhook, self._transport.json(Call("POST /v1/webhooks", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.Webhook]:
        """List webhooks: GET /v1/webhooks"""
        return self._transport.items(Call("GET /v1/webhooks", query={"cursor": cursor, "limit": limit}))

    def update(self, id: str, body: models.WebhookChange | None = None, *, if_match: str | None = None) -> models.ChangedWebhook:
        """Change a webhook, also for what is waiting: PATCH /v1/webhooks/{id}"""
        return cast(models.ChangedWebhook, self._transport.json(Call("PATCH /v1/webhooks/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def get(self, id: str) -> models.Webhook:
        """Read one webhook: GET /v1/webhooks/{id}"""
        return cast(models.Webhook, self._transport.json(Call("GET /v1/webhooks/{id}", params={"id": id})))

    def delete(self, id: str) -> None:
        """Delete one webhook: DELETE /v1/webhooks/{id}"""
        self._transport.send(Call("DELETE /v1/webhooks/{id}", params={"id": id}))

    def pause(self, id: str, *, idempotency_key: str | None = None) -> models.Webhook:
        """Hold its deliveries: POST /v1/webhooks/{id}/pause"""
        return cast(models.Webhook, self._transport.json(Call("POST /v1/webhooks/{id}/pause", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))

    def resume(self, id: str, *, idempotency_key: str | None = None) -> models.Webhook:
        """Send what was held, and go on: POST /v1/webhooks/{id}/resume"""
        return cast(models.Webhook, self._transport.json(Call("POST /v1/webhooks/{id}/resume", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))

    def rotate_poll_token(self, id: str, *, idempotency_key: str | None = None) -> models.PollToken:
        """Replace the poll token at once: POST /v1/webhooks/{id}/rotate-poll-token"""
        return cast(models.PollToken, self._transport.json(Call("POST /v1/webhooks/{id}/rotate-poll-token", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))

    def rotate_secret(self, id: str, body: models.SecretRotation | None = None, *, idempotency_key: str | None = None) -> models.WebhookSecret:
        """Change the secret: POST /v1/webhooks/{id}/rotate-secret"""
        return cast(models.WebhookSecret, self._transport.json(Call("POST /v1/webhooks/{id}/rotate-secret", params={"id": id}, headers={"Idempotency-Key": idempotency_key}, body=body)))

    def test(self, id: str, body: models.TestEventInput | None = None, *, idempotency_key: str | None = None) -> models.QueuedDelivery:
        """Send it a webhook.test event, or the example of a type: POST /v1/webhooks/{id}/test"""
        return cast(models.QueuedDelivery, self._transport.json(Call("POST /v1/webhooks/{id}/test", params={"id": id}, headers={"Idempotency-Key": idempotency_key}, body=body)))

    def backfill(self, id: str, body: models.BackfillInput, *, idempotency_key: str | None = None) -> models.ReplayJob:
        """Send it the stored events and mail that it would take now and has no delivery of: POST /v1/webhooks/{id}/backfill"""
        return cast(models.ReplayJob, self._transport.json(Call("POST /v1/webhooks/{id}/backfill", params={"id": id}, headers={"Idempotency-Key": idempotency_key}, body=body)))


class Polling(Group):
    def poll(self, id: str, body: models.PollRequest | None = None) -> models.Polled:
        """Take deliveries that wait: POST /v1/webhooks/{id}/poll"""
        return cast(models.Polled, self._transport.json(Call("POST /v1/webhooks/{id}/poll", params={"id": id}, body=body)))

    def acknowledge(self, id: str, body: models.Acknowledgement) -> models.Acknowledged:
        """Acknowledge polled deliveries: POST /v1/webhooks/{id}/ack"""
        return cast(models.Acknowledged, self._transport.json(Call("POST /v1/webhooks/{id}/ack", params={"id": id}, body=body)))


class Routes(Group):
    def create(self, body: models.RouteInput, *, idempotency_key: str | None = None) -> models.Route:
        """Create a route: POST /v1/transactional/inbound/routes"""
        return cast(models.Route, self._transport.json(Call("POST /v1/transactional/inbound/routes", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.Route]:
        """List routes: GET /v1/transactional/inbound/routes"""
        return self._transport.items(Call("GET /v1/transactional/inbound/routes", query={"cursor": cursor, "limit": limit}))

    def update(self, id: str, body: models.RouteChange | None = None, *, if_match: str | None = None) -> models.Route:
        """Change a route: PATCH /v1/transactional/inbound/routes/{id}"""
        return cast(models.Route, self._transport.json(Call("PATCH /v1/transactional/inbound/routes/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def get(self, id: str) -> models.Route:
        """Read one route: GET /v1/transactional/inbound/routes/{id}"""
        return cast(models.Route, self._transport.json(Call("GET /v1/transactional/inbound/routes/{id}", params={"id": id})))

    def delete(self, id: str) -> None:
        """Delete one route: DELETE /v1/transactional/inbound/routes/{id}"""
        self._transport.send(Call("DELETE /v1/transactional/inbound/routes/{id}", params={"id": id}))

    def dry_run(self, body: models.RouteDryRunInput) -> models.RouteDryRun:
        """Say which routes a message would match, and why: POST /v1/transactional/inbound/routes/dry-run"""
        return cast(models.RouteDryRun, self._transport.json(Call("POST /v1/transactional/inbound/routes/dry-run", body=body)))


class Sources(Group):
    def create(self, body: models.SourceInput, *, idempotency_key: str | None = None) -> models.CreatedSource:
        """Create a source: POST /v1/sources"""
        return cast(models.CreatedSource, self._transport.json(Call("POST /v1/sources", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.Source]:
        """List sources: GET /v1/sources"""
        return self._transport.items(Call("GET /v1/sources", query={"cursor": cursor, "limit": limit}))

    def update(self, id: str, body: models.SourceChange | None = None, *, if_match: str | None = None) -> models.Source:
        """Change a source: PATCH /v1/sources/{id}"""
        return cast(models.Source, self._transport.json(Call("PATCH /v1/sources/{id}", params={"id": id}, headers={"If-Match": if_match}, body=body)))

    def get(self, id: str) -> models.Source:
        """Read one source: GET /v1/sources/{id}"""
        return cast(models.Source, self._transport.json(Call("GET /v1/sources/{id}", params={"id": id})))

    def delete(self, id: str) -> None:
        """Delete one source: DELETE /v1/sources/{id}"""
        self._transport.send(Call("DELETE /v1/sources/{id}", params={"id": id}))

    def requests(self, id: str) -> Iterator[models.SourceRequest]:
        """List a source's last 50 accepted and last 50 refused requests: GET /v1/sources/{id}/requests"""
        return self._transport.items(Call("GET /v1/sources/{id}/requests", params={"id": id}))


class Deliveries(Group):
    def list(self, *, cursor: str | None = None, limit: int | None = None, webhook_id: str | None = None, event_id: str | None = None, event_type: str | None = None, email_id: str | None = None, status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"] | None = None, since: str | None = None, until: str | None = None) -> Iterator[models.DeliverySummary]:
        """List deliveries: GET /v1/deliveries"""
        return self._transport.items(Call("GET /v1/deliveries", query={"cursor": cursor, "limit": limit, "webhook_id": webhook_id, "event_id": event_id, "event_type": event_type, "email_id": email_id, "status": status, "since": since, "until": until}))

    def count(self, *, webhook_id: str | None = None, event_id: str | None = None, event_type: str | None = None, email_id: str | None = None, status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"] | None = None, since: str | None = None, until: str | None = None) -> models.DeliveryCount:
        """Count deliveries: GET /v1/deliveries/count"""
        return cast(models.DeliveryCount, self._transport.json(Call("GET /v1/deliveries/count", query={"webhook_id": webhook_id, "event_id": event_id, "event_type": event_type, "email_id": email_id, "status": status, "since": since, "until": until})))

    def get(self, id: str) -> models.Delivery:
        """Read one delivery, with its attempts: GET /v1/deliveries/{id}"""
        return cast(models.Delivery, self._transport.json(Call("GET /v1/deliveries/{id}", params={"id": id})))

    def payload(self, id: str, *, mail_content: Literal["preview", "full"] | None = None) -> models.DeliveryPayload:
        """Read what it carries: GET /v1/deliveries/{id}/payload"""
        return cast(models.DeliveryPayload, self._transport.json(Call("GET /v1/deliveries/{id}/payload", params={"id": id}, query={"mail_content": mail_content})))

    def replay(self, id: str, *, idempotency_key: str | None = None) -> models.QueuedDelivery:
        """Deliver its event again, unless it is held or retrying: POST /v1/deliveries/{id}/replay"""
        return cast(models.QueuedDelivery, self._transport.json(Call("POST /v1/deliveries/{id}/replay", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))


class Approvals(Group):
    def count(self) -> models.HeldCounts:
        """Count what the loop guard holds: GET /v1/held"""
        return cast(models.HeldCounts, self._transport.json(Call("GET /v1/held")))

    def release(self, id: str, *, idempotency_key: str | None = None) -> models.Count:
        """Send a delivery that the loop guard holds: POST /v1/deliveries/{id}/release"""
        return cast(models.Count, self._transport.json(Call("POST /v1/deliveries/{id}/release", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))

    def cancel(self, id: str, *, idempotency_key: str | None = None) -> models.Count:
        """Cancel a delivery that the loop guard holds: POST /v1/deliveries/{id}/cancel"""
        return cast(models.Count, self._transport.json(Call("POST /v1/deliveries/{id}/cancel", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))

    def release_all(self, id: str, body: models.HeldSelection | None = None, *, idempotency_key: str | None = None) -> models.Count:
        """Send all that the loop guard holds: POST /v1/webhooks/{id}/held/release"""
        return cast(models.Count, self._transport.json(Call("POST /v1/webhooks/{id}/held/release", params={"id": id}, headers={"Idempotency-Key": idempotency_key}, body=body)))

    def cancel_all(self, id: str, body: models.HeldSelection | None = None, *, idempotency_key: str | None = None) -> models.Count:
        """Cancel all that the loop guard holds: POST /v1/webhooks/{id}/held/cancel"""
        return cast(models.Count, self._transport.json(Call("POST /v1/webhooks/{id}/held/cancel", params={"id": id}, headers={"Idempotency-Key": idempotency_key}, body=body)))


class Stream(Group):
    def watch(self, *, webhook_id: str | None = None, status: Literal["pending", "retrying", "held", "delivered", "failed", "cancelled"] | None = None) -> httpx.Response:
        """Follow the log, as server-sent events: GET /v1/deliveries/stream"""
        return self._transport.send(Call("GET /v1/deliveries/stream", query={"webhook_id": webhook_id, "status": status}), stream=True)


class ReplayJobs(Group):
    def start(self, body: models.DeliveryFilter, *, idempotency_key: str | None = None) -> models.ReplayJob:
        """Replay every finished delivery that fits a filter: POST /v1/replays"""
        return cast(models.ReplayJob, self._transport.json(Call("POST /v1/replays", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def list(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.ReplayJob]:
        """List bulk replays: GET /v1/replays"""
        return self._transport.items(Call("GET /v1/replays", query={"cursor": cursor, "limit": limit}))

    def get(self, id: str) -> models.ReplayJob:
        """Read how far a bulk replay has come: GET /v1/replays/{id}"""
        return cast(models.ReplayJob, self._transport.json(Call("GET /v1/replays/{id}", params={"id": id})))

    def cancel(self, id: str, *, idempotency_key: str | None = None) -> models.ReplayJob:
        """Stop it. What it has queued is still sent: POST /v1/replays/{id}/cancel"""
        return cast(models.ReplayJob, self._transport.json(Call("POST /v1/replays/{id}/cancel", params={"id": id}, headers={"Idempotency-Key": idempotency_key})))


class Stats(Group):
    def get(self, *, since: str | None = None, until: str | None = None, interval: Literal["minute", "hour", "day"] | None = None, webhook_id: str | None = None) -> models.Stats:
        """Counts, failure rate and latency over time: GET /v1/stats"""
        return cast(models.Stats, self._transport.json(Call("GET /v1/stats", query={"since": since, "until": until, "interval": interval, "webhook_id": webhook_id})))


class System(Group):
    def get(self) -> models.SystemStatus:
        """Lag, retry tiers, backlog and dead letters: GET /v1/system"""
        return cast(models.SystemStatus, self._transport.json(Call("GET /v1/system")))

    def list_dead_letters(self, *, cursor: str | None = None, limit: int | None = None) -> Iterator[models.DeadLetter]:
        """List dead letters: GET /v1/dead-letters"""
        return self._transport.items(Call("GET /v1/dead-letters", query={"cursor": cursor, "limit": limit}))

    def get_dead_letter(self, id: str) -> models.WholeDeadLetter:
        """Read all of one dead letter: GET /v1/dead-letters/{id}"""
        return cast(models.WholeDeadLetter, self._transport.json(Call("GET /v1/dead-letters/{id}", params={"id": id})))

    def redrive(self, body: models.DeadLetterChoice | None = None, *, idempotency_key: str | None = None) -> models.Count:
        """Send dead letters back to be handled again: POST /v1/dead-letters/redrive"""
        return cast(models.Count, self._transport.json(Call("POST /v1/dead-letters/redrive", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def discard(self, body: models.DeadLetterChoice | None = None, *, idempotency_key: str | None = None) -> models.Count:
        """Give dead letters up for good: POST /v1/dead-letters/discard"""
        return cast(models.Count, self._transport.json(Call("POST /v1/dead-letters/discard", headers={"Idempotency-Key": idempotency_key}, body=body)))

    def rebuild(self, *, idempotency_key: str | None = None) -> models.Rebuild:
        """Rebuild the delivery history from Kafka: POST /v1/projection/rebuild"""
        return cast(models.Rebuild, self._transport.json(Call("POST /v1/projection/rebuild", headers={"Idempotency-Key": idempotency_key})))

    def get_rebuild(self) -> models.Rebuild:
        """Read how far the rebuild has come: GET /v1/projection/rebuild"""
        return cast(models.Rebuild, self._transport.json(Call("GET /v1/projection/rebuild")))


class Calls(Group):
    def __init__(self, transport: Transport) -> None:
        super().__init__(transport)
        self.operations = Operations(transport)
        self.events = Events(transport)
        self.stored_events = StoredEvents(transport)
        self.inbound = Inbound(transport)
        self.emails = Emails(transport)
        self.provider_requests = ProviderRequests(transport)
        self.me = Me(transport)
        self.audit = Audit(transport)
        self.tenants = Tenants(transport)
        self.api_keys = ApiKeys(transport)
        self.portal_sessions = PortalSessions(transport)
        self.domains = Domains(transport)
        self.event_types = EventTypes(transport)
        self.dry_run = DryRun(transport)
        self.webhooks = Webhooks(transport)
        self.polling = Polling(transport)
        self.routes = Routes(transport)
        self.sources = Sources(transport)
        self.deliveries = Deliveries(transport)
        self.approvals = Approvals(transport)
        self.stream = Stream(transport)
        self.replay_jobs = ReplayJobs(transport)
        self.stats = Stats(transport)
        self.system = System(transport)
