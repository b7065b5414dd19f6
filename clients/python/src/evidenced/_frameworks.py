"""Adapts to the agent frameworks that the program has imported. None of them is a dependency."""

import sys
from typing import Any

from ._contexts import is_instance
from ._errors import ActionFailed, ReplayedFailure
from ._function import Function, Wrap
from ._text import result_text
from .v1.effect_pb2 import Action


def wrap_tool(tool: Any, wrap: Wrap) -> Any:
    """Wraps a function, or copies a framework's tool with its functions wrapped."""
    if is_instance(tool, "langchain_core", "BaseTool"):
        from . import _langchain_tools

        return _langchain_tools.wrap_tool(tool, wrap)
    if is_instance(tool, "agents", "FunctionTool"):
        from . import _agents_tools

        return _agents_tools.wrap_tool(tool, wrap)
    if not callable(tool):
        raise TypeError(f"a {type(tool).__name__} cannot be recorded: decorate the function that it calls")
    return wrap(Function(tool, getattr(tool, "__name__", type(tool).__name__)))


def show(result: object) -> str:
    """A result as the framework that is calling the tool will show it to the model."""
    if "agents.run_context" in sys.modules:
        from . import _agents_tools

        if _agents_tools.is_calling():
            return _agents_tools.show(result)
    if "langchain_core.tools" in sys.modules:
        from . import _langchain_tools

        if _langchain_tools.is_calling():
            return _langchain_tools.show(result)
    return result_text(result)


def failure(action: Action, *, replayed: bool) -> ActionFailed:
    # Before release 1.0, which added this class, LangGraph showed the model every exception.
    if hasattr(sys.modules.get("langgraph.prebuilt.tool_node"), "ToolInvocationError"):
        from ._langgraph import ShownFailure, ShownReplayedFailure

        return ShownReplayedFailure(action) if replayed else ShownFailure(action)
    return ReplayedFailure(action) if replayed else ActionFailed(action)
