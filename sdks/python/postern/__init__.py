"""Verifies Postern's webhooks, keeps events in an outbox, and calls the API."""

from . import models
from ._client import Client
from ._outbox import Outbox
from ._transport import ApiError
from ._verify import Profile, VerificationError, verify

__all__ = ["ApiError", "Client", "Outbox", "Profile", "VerificationError", "models", "verify"]
