"""Shortens a result that is too large to record.

The server tells from a result how its action ended. So JSON stays JSON with its short members, such as `success`, and
a text keeps its first and last lines.
"""

import json
from collections.abc import Callable
from typing import TypeVar

import grpc

from ._errors import Error

T = TypeVar("T")

KEPT_CHARS = 200_000
CHARS_PER_ENTRY = 200
GAP = "[left out: too large to record]"
PROXY_CODES = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.OUT_OF_RANGE)


def is_too_large(error: Error) -> bool:
    return error.reason == "ERROR_REASON_LIMIT_EXCEEDED" or (error.reason is None and error.code in PROXY_CODES)


def send_fitting(send: Callable[[str], T], text: str) -> T:
    """Sends the whole text or, if that is refused for its size, an abridged one."""
    try:
        return send(text)
    except Error as error:
        if not is_too_large(error) or len(text) <= KEPT_CHARS:
            raise
    return send(abridge(text, KEPT_CHARS))


def abridge(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    try:
        value = json.loads(text)
        if isinstance(value, dict | list):
            return json.dumps(_shrink(value, room), ensure_ascii=False).encode(errors="backslashreplace").decode()
    except (ValueError, RecursionError):
        pass
    return f"{text[: room // 2]}\n{GAP}\n{text[len(text) - room // 2 :]}"


def _shrink(value: object, room: int) -> object:
    if isinstance(value, str):
        # An MCP result holds JSON in a string.
        return abridge(value, room)
    if isinstance(value, list):
        items, share = _ends(value, room, GAP)
        return [_shrink(item, share) for item in items]
    if isinstance(value, dict):
        members, share = _ends(list(value.items()), room, (GAP, None))
        return {abridge(name, share): _shrink(member, share) for name, member in members}
    return value


def _ends(entries: list[T], room: int, gap: T) -> tuple[list[T], int]:
    """The first and last entries that fit in `room`, and the room for each."""
    half = room // CHARS_PER_ENTRY // 2
    if len(entries) > 2 * half:
        entries = [*entries[:half], gap, *entries[len(entries) - half :]]
    return entries, max(room // (len(entries) + 1), CHARS_PER_ENTRY)
