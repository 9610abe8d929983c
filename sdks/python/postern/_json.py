import json
from datetime import datetime


def time_text(time: datetime) -> str:
    if time.utcoffset() is None:
        raise ValueError("A datetime needs a time zone. Use datetime.now(UTC), for example.")
    return time.isoformat()


def to_json(value: object) -> str:
    """NaN is refused, because JSON has no such number."""
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
