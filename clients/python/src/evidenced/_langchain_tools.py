"""Records LangChain's tools."""

import dataclasses
import json
from collections.abc import Callable, Mapping

from langchain_core.messages import ToolMessage
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool, StructuredTool, Tool

from ._contexts import injected_parameters, is_instance
from ._function import Function, Wrap


def wrap_tool(tool: BaseTool, wrap: Wrap) -> BaseTool:
    """A copy whose functions are wrapped, so that validation, injection and callbacks stay LangChain's."""
    has_artifact = tool.response_format == "content_and_artifact"
    hidden = injected_parameters(tool.args_schema) if isinstance(tool.args_schema, type) else set()

    def wrapped(call: Callable[..., object]) -> Callable[..., object]:
        function = Function(call, tool.name, schema=set(tool.args), hidden=hidden, show=show)
        if has_artifact:
            # An artifact is for the application: the model never sees it.
            function = dataclasses.replace(function, content=lambda pair: pair[0], result=lambda text: (text, None))
        return wrap(function)

    if isinstance(tool, StructuredTool | Tool):
        functions = {"func": tool.func, "coroutine": tool.coroutine}
    elif type(tool)._arun is BaseTool._arun:
        # The inherited `_arun` calls `_run`, and would record the call twice.
        functions = {"_run": tool._run}
    else:
        functions = {"_run": tool._run, "_arun": tool._arun}
    copy = tool.model_copy()
    for name, call in functions.items():
        if call is not None:
            object.__setattr__(copy, name, wrapped(call))
    return copy


def is_calling() -> bool:
    return var_child_runnable_config.get() is not None


def show(result: object) -> str:
    """LangChain shows a model JSON where `json.dumps` can write it, and Python's printing otherwise."""
    if isinstance(result, str):
        return result
    if isinstance(result, ToolMessage) or is_instance(result, "langgraph", "Command"):
        return "\n".join(message.text for message in _messages(result))
    if isinstance(result, list) and result and all(_is_text_block(block) for block in result):
        return "\n".join(block["text"] for block in result)
    try:
        return json.dumps(result, ensure_ascii=False)
    except (TypeError, ValueError):
        return str(result)


def outcome(result: object) -> object:
    """What a ToolMessage or a Command reports, without its artifact or the state that it updates."""
    failed = any(message.status == "error" for message in _messages(result))
    return {"error": show(result) or "The tool failed."} if failed else show(result)


def _messages(result: object) -> list[ToolMessage]:
    update = getattr(result, "update", None)
    messages = update.get("messages", []) if isinstance(update, Mapping) else result
    listed = messages if isinstance(messages, list) else [messages]
    return [message for message in listed if isinstance(message, ToolMessage)]


def _is_text_block(block: object) -> bool:
    return isinstance(block, dict) and block.get("type") == "text" and isinstance(block.get("text"), str)
