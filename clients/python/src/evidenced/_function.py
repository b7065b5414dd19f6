"""What a decorator needs to know of a tool, whichever framework made it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

Show = Callable[[Any], str]


def _same(value: object) -> object:
    return value


@dataclass(frozen=True)
class Function:
    call: Callable[..., Any]
    name: str
    # The arguments in the tool's schema, which the function may take as `**kwargs`.
    schema: Collection[str] = ()
    # The arguments that the framework injects, where the function's own annotations do not say so.
    hidden: Collection[str] = ()
    # How the framework shows the model a result, if that is known before the call.
    show: Show | None = None
    # The part of a result that is meant for the model, and a result that is made of that part alone.
    content: Callable[[Any], object] = _same
    result: Callable[[Any], object] = _same


Wrap = Callable[[Function], Callable[..., Any]]
