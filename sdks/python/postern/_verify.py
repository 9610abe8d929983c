import base64
import hmac
import json
import re
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

Profile = Literal["mailland", "sendhq", "standard"]

# The receiver's own mistakes are a 500, which every profile retries.
_STATUSES = {
    "bad_secret": 500,
    "parsed_body": 500,
    "missing_header": 400,
    "malformed_header": 400,
    "malformed_body": 400,
    "mismatch": 401,
    "stale": 401,
}


class VerificationError(Exception):
    """A request that must not be trusted. The message quotes no secret and nothing of the request."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.status_code = _STATUSES[code]

    def __str__(self) -> str:
        return str(self.args[1])


class Headers(Protocol):
    """A dict, or the headers of any common web framework."""

    def items(self) -> Iterable[tuple[str, str]]: ...


class _Signed(NamedTuple):
    prefix: str
    seconds: int | None
    signatures: list[str]


class _Scheme(NamedTuple):
    header: str
    shape: str
    read: Callable[[str, Callable[[str], str]], _Signed]
    key_of: Callable[[str], bytes] = str.encode
    encode: Callable[[bytes], str] = bytes.hex


def _tagged(value: str, separator: str, tag: str) -> list[str]:
    return [part.strip().removeprefix(tag) for part in value.split(separator) if part.strip().startswith(tag)]


def _seconds(text: str) -> int:
    if not re.fullmatch("[0-9]{1,12}", text):
        raise VerificationError("malformed_header", "The signed time must be given once, in Unix seconds.")
    return int(text)


def _read_mailland(value: str, _: object) -> _Signed:
    signed_at = ",".join(_tagged(value, ",", "t="))
    return _Signed(f"{signed_at}.", _seconds(signed_at), _tagged(value, ",", "v1="))


def _read_standard(value: str, header: Callable[[str], str]) -> _Signed:
    signed_at = header("webhook-timestamp")
    return _Signed(f"{header('webhook-id')}.{signed_at}.", _seconds(signed_at), _tagged(value, " ", "v1,"))


def _decoded_key(secret: str) -> bytes:
    """Reads base64 as Postern does, whatever its padding. A last character that completes no byte is dropped."""
    bare = secret.removeprefix("whsec_").rstrip("=")
    return base64.b64decode((bare[:-1] if len(bare) % 4 == 1 else bare) + "==")


_SCHEMES: dict[str, _Scheme] = {
    "mailland": _Scheme("X-MLND-Signature", "[0-9a-f]{64}", _read_mailland),
    "sendhq": _Scheme("X-SendHQ-Signature", "[0-9a-f]{64}", lambda value, _: _Signed("", None, [value])),
    "standard": _Scheme(
        "webhook-signature", "[A-Za-z0-9+/]{43}=", _read_standard, _decoded_key, lambda d: base64.b64encode(d).decode()
    ),
}


def verify(
    body: bytes | bytearray | str,
    headers: Headers,
    *,
    secret: str | None | Sequence[str | None],
    profile: Profile = "mailland",
    tolerance_seconds: float = 300,
    now: float | None = None,
) -> dict[str, Any]:
    """Checks that Postern sent this request, and gives its event. Otherwise it raises a VerificationError.

    `secret` may be a list during a rotation, whose unset entries are ignored. `now` is in Unix seconds.
    """
    if profile not in _SCHEMES:
        raise ValueError(f"profile must be one of {', '.join(_SCHEMES)}.")
    scheme, secrets, raw = _SCHEMES[profile], _secrets_of(secret), _bytes_of(body)
    signed = _read(scheme, headers)

    text = signed.prefix.encode(errors="replace") + raw
    expected = [scheme.encode(hmac.digest(scheme.key_of(one), text, "sha256")) for one in secrets]
    if not any(hmac.compare_digest(given, right) for given in signed.signatures for right in expected):
        advice = "Check that the secret is this webhook's, and that the body is the bytes received."
        raise VerificationError("mismatch", f"The signature does not match. {advice}")

    drift = 0 if signed.seconds is None else abs(int(time.time() if now is None else now) - signed.seconds)
    # The comparison is negated, so that a tolerance of NaN refuses the request.
    if not drift <= tolerance_seconds:
        message = f"The signed time is {drift} seconds from this clock, and {tolerance_seconds} are allowed."
        raise VerificationError("stale", message)
    try:
        event: dict[str, Any] = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise VerificationError("malformed_body", "The body is signed, but cannot be read as JSON.") from error
    return event


def _secrets_of(given: str | None | Sequence[str | None]) -> list[str]:
    listed = [given] if given is None or isinstance(given, str) else given
    secrets = [secret.strip() for secret in listed if secret and secret.strip()]
    if secrets and all(re.fullmatch("whsec_[A-Za-z0-9+/]{16,}={0,2}", secret) for secret in secrets):
        return secrets
    fault = "A secret is malformed" if secrets else "No secret is set"
    raise VerificationError("bad_secret", f"{fault}. Give the webhook's whole secret: whsec_ and base64.")


def _bytes_of(body: object) -> bytes:
    if isinstance(body, str):
        return body.encode(errors="replace")
    if isinstance(body, bytes | bytearray):
        return bytes(body)
    raise VerificationError("parsed_body", "The signature covers the raw bytes, but the body is missing or parsed.")


def _read(scheme: _Scheme, headers: Headers) -> _Signed:
    values = {name.lower(): value.strip() for name, value in headers.items()}

    def header(name: str) -> str:
        if value := values.get(name.lower()):
            return value
        others = [key for key, other in _SCHEMES.items() if other is not scheme and values.get(other.header.lower())]
        hint = f" The request is signed for the {others[0]} profile: pass that as profile." if others else ""
        raise VerificationError("missing_header", f"The {name} header is missing.{hint}")

    signed = scheme.read(header(scheme.header), header)
    if signatures := [signature for signature in signed.signatures if re.fullmatch(scheme.shape, signature)]:
        return signed._replace(signatures=signatures)
    raise VerificationError("malformed_header", f"{scheme.header} holds no signature of the right length and alphabet.")
