import base64
import hmac
import json
import re
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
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


class _SecretShape(NamedTuple):
    pattern: str
    words: str


_TEXT_SECRET = _SecretShape("[!-~]{16,200}", "16 to 200 printable ASCII characters, with no space")
_BASE64_SECRET = _SecretShape("(whsec_)?[A-Za-z0-9+/]{16,}={0,2}", "base64, with or without whsec_")


class _Scheme(NamedTuple):
    header: str
    shape: str
    read: Callable[[str, Callable[[str], str]], _Signed]
    key_of: Callable[[str], bytes] = str.encode
    encode: Callable[[bytes], str] = bytes.hex
    secret: _SecretShape = _TEXT_SECRET


def _tagged(value: str, separator: str, tag: str) -> list[str]:
    return [part.strip().removeprefix(tag) for part in value.split(separator) if part.strip().startswith(tag)]


def _seconds(text: str) -> int:
    if not re.fullmatch("[0-9]{1,12}", text):
        raise VerificationError("malformed_header", "The signed time must be given once, in Unix seconds.")
    return int(text)


def _read_mailland(value: str, _: object) -> _Signed:
    signed_at = ",".join(_tagged(value, ",", "t="))
    return _Signed(f"{signed_at}.", _seconds(signed_at), _tagged(value, ",", "v1="))


def _read_standard(prefix: str, value: str, header: Callable[[str], str]) -> _Signed:
    signed_at = header(f"{prefix}-timestamp")
    event_id = header(f"{prefix}-id")
    return _Signed(f"{event_id}.{signed_at}.", _seconds(signed_at), _tagged(value, " ", "v1,"))


def _decoded_key(secret: str) -> bytes:
    """Reads base64 as Postern does, whatever its padding. A last character that completes no byte is dropped."""
    bare = secret.removeprefix("whsec_").rstrip("=")
    return base64.b64decode((bare[:-1] if len(bare) % 4 == 1 else bare) + "==")


def _schemes_of(header_prefix: str) -> dict[str, _Scheme]:
    return {
        "mailland": _Scheme("X-MLND-Signature", "[0-9a-f]{64}", _read_mailland),
        "sendhq": _Scheme("X-SendHQ-Signature", "[0-9a-f]{64}", lambda value, _: _Signed("", None, [value])),
        "standard": _Scheme(
            f"{header_prefix}-signature",
            "[A-Za-z0-9+/]{43}=",
            partial(_read_standard, header_prefix),
            _decoded_key,
            lambda digest: base64.b64encode(digest).decode(),
            _BASE64_SECRET,
        ),
    }


def verify(
    body: bytes | bytearray | str,
    headers: Headers,
    *,
    secret: str | None | Sequence[str | None],
    profile: Profile = "mailland",
    header_prefix: str = "webhook",
    tolerance_seconds: float = 300,
    now: float | None = None,
) -> dict[str, Any]:
    """Checks that Postern sent this request, and gives its event. Otherwise it raises a VerificationError.

    `secret` may be a list during a rotation, whose unset entries are ignored. `now` is in Unix seconds.
    `header_prefix` is the webhook's, for the standard profile.
    """
    schemes = _schemes_of(header_prefix.strip().removesuffix("-"))
    if profile not in schemes:
        raise ValueError(f"profile must be one of {', '.join(schemes)}.")
    scheme = schemes[profile]
    secrets, raw = _secrets_of(secret, scheme.secret), _bytes_of(body)
    signed = _read(scheme, schemes, headers)

    text = signed.prefix.encode(errors="replace") + raw
    expected = [scheme.encode(hmac.digest(scheme.key_of(one), text, "sha256")) for one in secrets]
    if not any(hmac.compare_digest(given, right) for given in signed.signatures for right in expected):
        advice = "Check that the secret is this webhook's, whole, and that the body is the bytes received."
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


def _secrets_of(given: str | None | Sequence[str | None], shape: _SecretShape) -> list[str]:
    listed = [given] if given is None or isinstance(given, str) else given
    secrets = [secret.strip() for secret in listed if secret and secret.strip()]
    if secrets and all(re.fullmatch(shape.pattern, secret) for secret in secrets):
        return secrets
    fault = "A secret is malformed" if secrets else "No secret is set"
    raise VerificationError("bad_secret", f"{fault}. Give the webhook's whole secret: {shape.words}.")


def _bytes_of(body: object) -> bytes:
    if isinstance(body, str):
        return body.encode(errors="replace")
    if isinstance(body, bytes | bytearray):
        return bytes(body)
    raise VerificationError("parsed_body", "The signature covers the raw bytes, but the body is missing or parsed.")


def _read(scheme: _Scheme, schemes: dict[str, _Scheme], headers: Headers) -> _Signed:
    values = {name.lower(): value.strip() for name, value in headers.items()}

    def header(name: str) -> str:
        if value := values.get(name.lower()):
            return value
        others = [key for key, other in schemes.items() if other is not scheme and values.get(other.header.lower())]
        hint = f" The request is signed for the {others[0]} profile: pass that as profile." if others else ""
        raise VerificationError("missing_header", f"The {name} header is missing.{hint}")

    signed = scheme.read(header(scheme.header), header)
    if signatures := [signature for signature in signed.signatures if re.fullmatch(scheme.shape, signature)]:
        return signed._replace(signatures=signatures)
    raise VerificationError("malformed_header", f"{scheme.header} holds no signature of the right length and alphabet.")
