"""A tool's arguments and results, as the text that is recorded."""

import contextlib
import dataclasses
import json
import typing
from collections.abc import Callable, Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID

from ._contexts import is_context, is_instance

# How far down a result keeps its shape around a value that JSON cannot hold. It also ends a cycle.
KEPT_DEPTH = 3


def _plain(value: object) -> object:
    if is_context(value):
        return f"<{type(value).__name__}>"
    # Pydantic's URLs and secrets, which print as asterisks.
    if type(value).__module__ in ("pydantic.networks", "pydantic.types"):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(type(value), "model_dump"):
        # A Pydantic model, such as an MCP result, whose aliases are its names on the wire.
        return value.model_dump(mode="json", by_alias=True)  # type: ignore[attr-defined]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | PurePath | timedelta):
        return str(value)
    if isinstance(value, Set):
        # A replay must have the same arguments, and a set's order differs between processes.
        return sorted(value, key=repr)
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


def restored(text: str, tool: Callable[..., object]) -> object:
    """A recorded result, as near as its text allows to what `tool` returned."""
    declared = None
    with contextlib.suppress(Exception):
        declared = typing.get_type_hints(tool).get("return")
    if declared is str:
        return text
    try:
        value = json.loads(text) if text else None
        if declared is not None and hasattr(declared, "model_validate_json"):
            return declared.model_validate_json(text)
    except ValueError:
        return text
    return value


def _written(result: object) -> str:
    if is_instance(result, "langgraph", "Command") or is_instance(result, "langchain_core", "ToolMessage"):
        from ._langchain_tools import outcome

        result = outcome(result)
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
