import copy
import dataclasses
from collections.abc import Mapping
from datetime import datetime
from typing import Any, Self

import httpx

from ._calls import Calls
from ._json import time_text
from ._transport import Call, Transport
from .models import EventInput


def _check_tenant(tenant_id: str) -> None:
    """Without an id, the operator's key would act on the default tenant."""
    if not tenant_id or not tenant_id.strip():
        raise ValueError("tenant_id: is not an id.")


class Client(Calls):
    """Calls Postern's HTTP API. Threads may share one client.

    `tenant_id` is for the operator's key or a key for all tenants. No try starts, and none waits for the next byte,
    past `timeout` seconds from the start of its call.
    """

    def __init__(
        self, url: str, key: str | None = None, *, tenant_id: str | None = None, timeout: float = 30, retries: int = 4
    ) -> None:
        if not url.strip().lower().startswith(("http://", "https://")):
            raise ValueError("url must start with http:// or https://.")
        if tenant_id is not None:
            _check_tenant(tenant_id)
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        http = httpx.Client(base_url=url.strip(), headers=headers)
        super().__init__(Transport(http, tenant_id, timeout, retries))

    def for_tenant(self, tenant_id: str) -> Self:
        """Gives a client that acts on this tenant, and shares this one's connections."""
        _check_tenant(tenant_id)
        client = copy.copy(self)
        Calls.__init__(client, dataclasses.replace(self._transport, tenant_id=tenant_id))
        return client

    def publish(
        self,
        event_type: str,
        data: Mapping[str, Any],
        *,
        ordering_key: str | None = None,
        idempotency_key: str | None = None,
        occurred_at: datetime | None = None,
    ) -> str:
        """Publishes an event, and gives its id."""
        event: EventInput = {
            "event_type": event_type,
            "data": dict(data),
            "ordering_key": ordering_key,
            "idempotency_key": idempotency_key,
            "occurred_at": time_text(occurred_at) if occurred_at else None,
        }
        return self.events.publish(event)["event_id"]

    def send(self, call: str, **params: str) -> httpx.Response:
        """Gives the whole response to a call such as `GET /v1/webhooks/{id}`, for example to read its ETag."""
        return self._transport.send(Call(call, params))

    def close(self) -> None:
        self._transport.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
