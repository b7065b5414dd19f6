"""Wrappers that put a tool's calls on a run's record."""

import asyncio
import functools
import inspect
import logging
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any

from . import _frameworks
from ._actions import Actions, is_pending
from ._contexts import injected_parameters, is_context
from ._errors import Error, NoEffect, Replayed, Unrecorded
from ._function import Function, Show
from ._text import restored, to_json
from .v1.effect_pb2 import ACTION_STATE_FAILED, Action

Tool = Callable[..., Any]

# How long a cancelled task waits for its action to be ended. After that, a thread goes on alone.
CANCELLATION_SECONDS = 1

logger = logging.getLogger("evidenced")


class Attempt:
    """One call of a tool that changes something."""

    def __init__(self, actions: Actions, function: Function, name: str, arguments_json: str, key: str | None) -> None:
        self._actions = actions
        self._function = function
        self._request = (name, arguments_json, key)
        self._action = Action()
        self._may_run = False
        self._abandoned = False
        self._beginning = threading.Lock()

    def begin(self) -> bool:
        """Whether the tool is to run."""
        with self._beginning:
            if not self._abandoned:
                self._action, self._may_run = self._actions.begin(*self._request)
            return self._may_run

    def abandon(self) -> None:
        """Ends the action of a tool that will not run, once `begin` has returned in its own thread."""
        with self._beginning:
            self._abandoned = True
        if self._may_run:
            try:
                self._actions.end(self._action.id, False, "The call was cancelled before the tool ran.")
            except Error as error:
                logger.warning("Action %r may stay pending, though its tool never ran: %s", self._action.id, error)

    def replay(self) -> object:
        """The outcome of the earlier call that used this key."""
        if is_pending(self._action):
            raise Replayed(self._action)
        if self._action.state == ACTION_STATE_FAILED:
            raise _frameworks.failure(self._action, replayed=True)
        return self._function.result(restored(self._actions.whole_result(self._action), self._function.call))

    def returned(self, result: object) -> None:
        self._end(None, self._function.content(finished(result)))

    def failed(self, cause: NoEffect) -> Exception:
        return _frameworks.failure(self._end(False, str(cause)), replayed=False)

    def _end(self, succeeded: bool | None, result: object) -> Action:
        try:
            return self._actions.end(self._action.id, succeeded, result)
        except Error as error:
            raise Unrecorded(self._action.id, succeeded, result) from error


def as_action(
    function: Function, actions: Actions, name: str, key: Callable[..., str] | None, omit: Collection[str]
) -> Tool:
    tool = function.call
    signature = inspect.signature(tool)
    extras = [each.name for each in signature.parameters.values() if each.kind is each.VAR_KEYWORD]
    takes_any = extras and not function.schema
    if not takes_any and (unknown := set(omit) - {*signature.parameters, *function.schema}):
        raise ValueError(f"omit names {sorted(unknown)}, which {name} does not take")
    hidden = {*omit, *function.hidden, *injected_parameters(tool)}

    def prepare(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Attempt:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        given = {parameter: value for parameter, value in bound.arguments.items() if parameter not in hidden}
        for parameter in extras:
            given.update(given.pop(parameter, {}))
        arguments = {each: value for each, value in given.items() if each not in hidden and not is_context(value)}
        chosen = None if key is None else key(*bound.args, **bound.kwargs)
        if key is not None and not isinstance(chosen, str):
            raise TypeError(f"the key of {name} must be a str, not {type(chosen).__name__}")
        return Attempt(actions, function, name, to_json(arguments), chosen)

    # Any exception but NoEffect passes through, and leaves the action pending.
    def plain(*args: Any, **kwargs: Any) -> Any:
        attempt = prepare(args, kwargs)
        if not attempt.begin():
            return attempt.replay()
        try:
            result = tool(*args, **kwargs)
        except NoEffect as cause:
            raise attempt.failed(cause) from cause
        attempt.returned(result)
        return result

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        attempt = prepare(args, kwargs)
        try:
            may_run = await asyncio.to_thread(attempt.begin)
        except asyncio.CancelledError:
            await asyncio.wait([uncancelled(attempt.abandon)], timeout=CANCELLATION_SECONDS)
            raise
        if not may_run:
            return await asyncio.to_thread(attempt.replay)
        try:
            result = await tool(*args, **kwargs)
        except NoEffect as cause:
            raise await uncancelled(attempt.failed, cause) from cause
        await uncancelled(attempt.returned, result)
        return result

    return wrapper(tool, plain, awaited)


def as_observation(function: Function, show: Show | None, attach: Callable[[str], None]) -> Tool:
    tool = function.call
    shown = show or function.show or _frameworks.show

    def record(result: object) -> None:
        attach(shown(function.content(finished(result))))

    def plain(*args: Any, **kwargs: Any) -> Any:
        result = tool(*args, **kwargs)
        record(result)
        return result

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        result = await tool(*args, **kwargs)
        await asyncio.to_thread(record, result)
        return result

    return wrapper(tool, plain, awaited)


def wrapper(tool: Tool, plain: Tool, awaited: Tool) -> Tool:
    if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
        raise TypeError("a generator cannot be recorded, since it returns before it has done anything")
    return functools.wraps(tool)(awaited if inspect.iscoroutinefunction(tool) else plain)


def finished(result: object) -> object:
    """A promise of work is no evidence that it was done."""
    lazy = inspect.isawaitable(result) or inspect.isgenerator(result) or inspect.isasyncgen(result)
    if lazy or isinstance(result, Future):
        raise TypeError(f"the tool returned an unfinished {type(result).__name__}: wait for it inside the tool")
    return result


def uncancelled(record: Callable[..., Any], *args: object) -> "asyncio.Future[Any]":
    """What is known of a tool is recorded, even if its task is cancelled meanwhile."""
    return asyncio.shield(asyncio.get_running_loop().run_in_executor(None, record, *args))
