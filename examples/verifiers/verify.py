"""Checks Postern's signatures. Keep the function for your webhook's profile. `body` is the raw bytes."""

import base64
import hmac
import re
import time


def verify_mailland(secret, body, signature, now=None):
    """`signature` is X-MLND-Signature."""
    first, *rest = (signature or "").split(",")
    if not first.startswith("t=") or not _is_fresh(first[2:], now):
        return False
    return _any_equal(rest, "v1=" + _sign(secret.encode(), f"{first[2:]}.", body).hex())


def verify_sendhq(secret, body, signature):
    """`signature` is X-SendHQ-Signature."""
    return _any_equal([signature or ""], _sign(secret.encode(), "", body).hex())


def verify_standard(secret, body, webhook_id, timestamp, signature, now=None):
    """The three headers are webhook-id, webhook-timestamp and webhook-signature."""
    key = base64.b64decode(secret.removeprefix("whsec_"))
    expected = "v1," + base64.b64encode(_sign(key, f"{webhook_id}.{timestamp}.", body)).decode()
    return _is_fresh(timestamp or "", now) and _any_equal((signature or "").split(" "), expected)


def _sign(key, prefix, body):
    if not key:
        raise ValueError("The webhook secret is not set")
    return hmac.digest(key, prefix.encode() + body, "sha256")


def _is_fresh(timestamp, now):
    return bool(re.fullmatch("[0-9]{1,12}", timestamp)) and abs((now or time.time()) - int(timestamp)) <= 300


def _any_equal(candidates, expected):
    return any(hmac.compare_digest(candidate.encode(), expected.encode()) for candidate in candidates)
