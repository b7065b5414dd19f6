"""A tool's arguments and results, as the text that is recorded."""

import contextlib
import dataclasses
import json
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

# How far down a result keeps its shape around a value that JSON cannot hold. It also ends a cycle.
KEPT_DEPTH = 3


def _plain(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        # A Pydantic model, such as an MCP result, whose aliases are its names on the wire.
        return value.model_dump(mode="json", by_alias=True)  # type: ignore[attr-defined]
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
    try:
        text = _written(result)
    except Exception:
        text = _printed(result)
    # Protobuf refuses lone surrogates, which Python's strings can hold.
    return text.encode(errors="backslashreplace").decode()


def _written(result: object) -> str:
    if result is None:
        return ""
    if isinstance(result, str):
        return str(result)
    if isinstance(result, bytes):
        return result.decode(errors="backslashreplace")
    try:
        return to_json(result)
    except Exception:
        salvaged = _salvage(result, KEPT_DEPTH)
        return salvaged if isinstance(salvaged, str) else to_json(salvaged)


def _salvage(value: object, depth: int) -> object:
    """Prints only the parts that JSON cannot hold, so that the server still sees a member such as `success`."""
    with contextlib.suppress(Exception):
        to_json(value)
        return value
    with contextlib.suppress(Exception):
        value = _plain(value)
    if depth and isinstance(value, Mapping):
        return {str(name): _salvage(member, depth - 1) for name, member in value.items()}
    if depth and isinstance(value, list | tuple):
        return [_salvage(item, depth - 1) for item in value]
    return _printed(value)


def _printed(value: object) -> str:
    try:
        return f"{type(value).__name__}: {value}" if isinstance(value, BaseException) else repr(value)
    except Exception:
        return f"<{type(value).__name__}>"
