"""Failures that a LangGraph agent survives.

By default its tool node shows the model a ToolInvocationError, and ends the whole run on any other exception.
"""

from langgraph.prebuilt.tool_node import ToolInvocationError

from ._errors import ActionFailed, ReplayedFailure
from .v1.effect_pb2 import Action


class ShownFailure(ActionFailed, ToolInvocationError):
    def __init__(self, action: Action) -> None:
        self.action = action
        self.message = f"Error: {self}"
        # A tool with `handle_tool_error` shows the first argument.
        Exception.__init__(self, self.message)

    def __reduce__(self) -> tuple[type["ShownFailure"], tuple[Action]]:
        return type(self), (self.action,)


class ShownReplayedFailure(ShownFailure, ReplayedFailure):
    pass
