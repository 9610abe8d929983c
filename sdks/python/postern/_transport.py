import random
import re
import secrets
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx

from ._json import to_json

_PASSING_STATUSES = {408, 500, 502, 503, 504}
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 8


class ApiError(Exception):
    """An answer other than a success. The message is the problem's `detail`, which names the field and the fix."""

    def __init__(self, status: int, detail: str, retry_after_seconds: int | None = None) -> None:
        super().__init__(status, detail, retry_after_seconds)
        self.status = status
        self.detail = detail
        self.retry_after_seconds = retry_after_seconds

    def __str__(self) -> str:
        return self.detail


@dataclass(frozen=True)
class Call:
    """One request. `name` is as in the reference, such as `GET /v1/webhooks/{id}`. What is None is left out."""

    name: str
    params: Mapping[str, str] | None = None
    query: Mapping[str, Any] | None = None
    headers: Mapping[str, str | None] | None = None
    body: object = None


@dataclass(frozen=True)
class Transport:
    http: httpx.Client
    tenant_id: str | None
    timeout: float
    retries: int

    def json(self, call: Call) -> Any:
        response = self.send(call)
        if not response.content:
            return None
        if "json" not in response.headers.get("content-type", ""):
            raise ApiError(response.status_code, f"{response.url} did not answer with JSON.")
        return response.json()

    def items(self, call: Call) -> Iterator[Any]:
        query = {"limit": 250, **_given(call.query)}
        while True:
            page = self.json(Call(call.name, call.params, query, call.headers))
            yield from page["data"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def send(self, call: Call, *, stream: bool = False) -> httpx.Response:
        request, is_repeatable = self._request_of(call)
        deadline = time.monotonic() + self.timeout
        tries = 0
        while True:
            tries += 1
            left = deadline - time.monotonic()
            request.extensions["timeout"] = httpx.Timeout(max(left, 0.001), read=None if stream else left).as_dict()
            try:
                return self._send_once(request, stream)
            except (ApiError, httpx.TransportError) as error:
                wait = _wait_after(error, tries, is_repeatable) if tries <= self.retries else None
                if wait is None or time.monotonic() + wait >= deadline:
                    raise
                time.sleep(wait)

    def _send_once(self, request: httpx.Request, stream: bool) -> httpx.Response:
        # Only a download is redirected. Any other method would arrive as a GET, and seem to have succeeded.
        response = self.http.send(request, stream=stream, follow_redirects=request.method == "GET")
        if response.is_success:
            return response
        response.read()
        try:
            detail = str(response.json()["detail"])
        except (ValueError, LookupError, TypeError):
            detail = f"{request.url.host} answered {response.status_code} to {request.method} {request.url.path}."
        asked = response.headers.get("retry-after", "")
        raise ApiError(response.status_code, detail, int(asked) if asked.isdecimal() else None)

    def _request_of(self, call: Call) -> tuple[httpx.Request, bool]:
        """Also says whether the request does no harm if it arrives twice."""
        method, template = call.name.split(" ")
        path = re.sub(r"\{(\w+)\}", lambda name: _segment(call.params or {}, name[1]), template)
        headers = _given({"X-Tenant-Id": self.tenant_id, **(call.headers or {})})
        is_keyed = "Idempotency-Key" in (call.headers or {})
        # Postern refuses an event whose own key differs from the header.
        has_own_key = isinstance(call.body, Mapping) and call.body.get("idempotency_key")
        if is_keyed and self.retries > 0 and not has_own_key and not headers.get("Idempotency-Key"):
            headers["Idempotency-Key"] = secrets.token_hex(16)

        content: bytes | str | None = None
        if isinstance(call.body, bytes | str):
            content, headers["Content-Type"] = call.body, "message/rfc822"
        elif call.body is not None:
            content, headers["Content-Type"] = to_json(call.body), "application/json"
        request = self.http.build_request(method, path, params=_given(call.query), headers=headers, content=content)
        return request, is_keyed or method == "GET"


class Group:
    """The calls of one subject, such as webhooks."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport


def _wait_after(error: Exception, tries: int, is_repeatable: bool) -> float | None:
    refusal = error if isinstance(error, ApiError) else None
    may_pass = refusal is None or refusal.status in _PASSING_STATUSES
    # A 429 says that nothing was done. After any other failure, the call may have been carried out.
    if not (refusal and refusal.status == 429) and not (may_pass and is_repeatable):
        return None
    backoff = min(_FIRST_WAIT_SECONDS * 2.0 ** (tries - 1), _LONGEST_BACKOFF_SECONDS) * random.uniform(0.5, 1)
    return max(backoff, (refusal and refusal.retry_after_seconds) or 0)


def _given(values: Mapping[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (values or {}).items() if value is not None}


def _segment(params: Mapping[str, str], name: str) -> str:
    """An empty id, or one of dots, would turn the call into another."""
    value = params.get(name) or ""
    if not value.strip("."):
        raise ValueError(f"{name}: is not an id.")
    return quote(value, safe="")
