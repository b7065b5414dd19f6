"""A tool's arguments and results, as the text that is recorded."""

import dataclasses
import json
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | PurePath):
        return str(value)
    raise TypeError(f"a {type(value).__name__} cannot be recorded as JSON")


to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_plain).encode


def result_text(result: object) -> str:
    """Never fails, since the tool has already run."""
    if result is None:
        return ""
    for write in (str,) if isinstance(result, str) else (to_json, repr):
        try:
            # Protobuf refuses lone surrogates, which Python's strings can hold.
            return write(result).encode(errors="backslashreplace").decode()
        except Exception:
            continue
    return f"<{type(result).__name__}>"
