"""Wrappers that put a tool's calls on a run's record."""

import asyncio
import functools
import inspect
import secrets
from collections.abc import Callable, Collection
from concurrent.futures import Future
from typing import Any

from ._abridge import send_fitting
from ._errors import ActionFailed, Error, NoEffect, Replayed, Unrecorded
from ._text import result_text, to_json
from .v1.effect_pb2 import ACTION_STATE_FAILED, ACTION_STATE_SUCCEEDED, ACTION_STATE_UNSPECIFIED, Action
from .v1.run_service_pb2 import BeginActionRequest, EndActionRequest
from .v1.run_service_pb2_grpc import RunServiceStub

Tool = Callable[..., Any]

MAX_ARGUMENTS_BYTES = 1 << 20


class Actions:
    """Begins and ends the actions of one run."""

    def __init__(self, runs: RunServiceStub, run_id: str) -> None:
        self._runs = runs
        self._run_id = run_id

    def begin(self, tool: str, arguments_json: str, key: str | None) -> str:
        """Returns the action's id to the one caller that may run the tool."""
        # After a lost reply, `replayed` does not say whether the first request was ours or another process's.
        attempt_id = secrets.token_hex(16)
        begun = self._runs.BeginAction(
            BeginActionRequest(
                run_id=self._run_id,
                tool=tool,
                # The server records its refusal only of a request that it can read. What is cut here is still
                # over the limit, and is no longer JSON, so it is never accepted.
                arguments_json=arguments_json[: MAX_ARGUMENTS_BYTES + 1],
                idempotency_key=attempt_id if key is None else key,
                attempt_id=attempt_id,
            )
        )
        if begun.replayed and (begun.action.attempt_id != attempt_id or not is_pending(begun.action)):
            raise Replayed(begun.action)
        return begun.action.id

    def end(self, action_id: str, succeeded: bool | None, result: object) -> Action:
        state = ACTION_STATE_UNSPECIFIED
        if succeeded is not None:
            state = ACTION_STATE_SUCCEEDED if succeeded else ACTION_STATE_FAILED

        def send(text: str) -> Action:
            request = EndActionRequest(run_id=self._run_id, action_id=action_id, state=state, result=text)
            return self._runs.EndAction(request).action

        return send_fitting(send, result_text(result))


def is_pending(action: Action) -> bool:
    return action.state not in (ACTION_STATE_SUCCEEDED, ACTION_STATE_FAILED)


def as_action(tool: Tool, actions: Actions, name: str, key: Callable[..., str] | None, omit: Collection[str]) -> Tool:
    signature = inspect.signature(tool)
    if unknown := set(omit) - signature.parameters.keys():
        raise ValueError(f"omit names {sorted(unknown)}, which {name} does not take")
    extras = [each.name for each in signature.parameters.values() if each.kind is each.VAR_KEYWORD]

    def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        arguments = {parameter: value for parameter, value in bound.arguments.items() if parameter not in omit}
        for parameter in extras:
            arguments.update(arguments.pop(parameter, {}))
        chosen = None if key is None else key(*bound.args, **bound.kwargs)
        if key is not None and not isinstance(chosen, str):
            raise TypeError(f"the key of {name} must be a str, not {type(chosen).__name__}")
        return actions.begin(name, to_json(arguments), chosen)

    def end(action_id: str, succeeded: bool | None, result: object) -> Action:
        try:
            return actions.end(action_id, succeeded, result)
        except Error as error:
            raise Unrecorded(action_id, succeeded, result) from error

    # Any exception but NoEffect passes through, and leaves the action pending.
    def plain(*args: Any, **kwargs: Any) -> Any:
        action_id = begin(args, kwargs)
        try:
            result = tool(*args, **kwargs)
        except NoEffect as failure:
            raise ActionFailed(end(action_id, False, str(failure))) from failure
        end(action_id, None, finished(result))
        return result

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        action_id = await asyncio.to_thread(begin, args, kwargs)
        try:
            result = await tool(*args, **kwargs)
        except NoEffect as failure:
            raise ActionFailed(await uncancelled(end, action_id, False, str(failure))) from failure
        await uncancelled(end, action_id, None, finished(result))
        return result

    return wrapper(tool, plain, awaited)


def as_observation(tool: Tool, attach: Callable[[object], object]) -> Tool:
    def plain(*args: Any, **kwargs: Any) -> Any:
        result = tool(*args, **kwargs)
        attach(finished(result))
        return result

    async def awaited(*args: Any, **kwargs: Any) -> Any:
        result = await tool(*args, **kwargs)
        await asyncio.to_thread(attach, finished(result))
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


async def uncancelled(end: Callable[..., Action], *args: object) -> Action:
    """What a tool is known to have done is recorded, even if its task is cancelled meanwhile."""
    return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, end, *args))
