import re
from collections.abc import Mapping
from contextlib import closing
from datetime import datetime
from typing import Any, Protocol

from ._json import time_text, to_json


class Connection(Protocol):
    """A DB-API connection to Postgres whose placeholder is %s, such as psycopg's or Django's."""

    def cursor(self) -> Any: ...


class Outbox:
    """Keeps events in your own database, so that each commits or rolls back with the change that it reports."""

    def __init__(self, table: str = "postern_outbox") -> None:
        if not re.fullmatch("[a-z_][a-z0-9_]{0,49}", table):
            raise ValueError("table must be up to 50 of a-z, 0-9 and _.")
        self._insert = f"""
            INSERT INTO "{table}"
              (event_type, data, tenant_id, ordering_key, idempotency_key, occurred_at, traceparent, tracestate)
            VALUES (%s, %s, %s, %s, %s, %s, %s, %s)"""

    def add(
        self,
        connection: Connection,
        event_type: str,
        data: Mapping[str, Any] | str,
        *,
        tenant_id: str | None = None,
        ordering_key: str | None = None,
        idempotency_key: str | None = None,
        occurred_at: datetime | None = None,
        traceparent: str | None = None,
        tracestate: str | None = None,
    ) -> None:
        """Adds an event in the connection's transaction, and commits nothing. `data` may be JSON text."""
        text = data if isinstance(data, str) else to_json(dict(data))
        time = time_text(occurred_at) if occurred_at else None
        with closing(connection.cursor()) as cursor:
            values = (event_type, text, tenant_id, ordering_key, idempotency_key, time, traceparent, tracestate)
            inserting = cursor.execute(self._insert, values)
            # The event would be lost without a word, because nothing awaits the insert.
            if hasattr(inserting, "__await__"):
                inserting.close()
                raise TypeError("Outbox.add needs a synchronous connection.")
