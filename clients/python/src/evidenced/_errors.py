"""What a call or a recorded tool can raise."""

import grpc

from .v1.effect_pb2 import Action, ActionState
from .v1.reply_pb2 import CheckReplyResponse


class Error(Exception):
    """A call failed. `reason` is the name of an ErrorReason, or None if the server did not give one."""

    def __init__(self, code: grpc.StatusCode, reason: str | None, message: str) -> None:
        super().__init__(code, reason, message)
        self.code = code
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return f"{self.reason or self.code.name}: {self.message}"


class NoEffect(Exception):
    """Raise this from a tool that is known to have changed nothing. Its message becomes the action's result."""


class ActionFailed(Exception):
    """The tool raised NoEffect, or an earlier call with this key failed. The action is recorded as failed.

    It is not itself a NoEffect: a tool that called this one may already have changed something.
    """

    def __init__(self, action: Action) -> None:
        super().__init__(action)
        self.action = action

    def __str__(self) -> str:
        return f"{self.action.tool} failed: {self.action.result}"


class Replayed(Exception):
    """An earlier call used this key, so the tool did not run. `action` is that call's, and has not succeeded."""

    def __init__(self, action: Action) -> None:
        super().__init__(action)
        self.action = action

    def __str__(self) -> str:
        return f"{self.action.tool} was already called with this key, and is {ActionState.Name(self.action.state)}"


class ReplayedFailure(ActionFailed, Replayed):
    """An earlier call used this key, and failed."""


class UnsupportedReply(Exception):
    """A model's reply says what the agent did not observe, and was not corrected. `check` tells what."""

    def __init__(self, check: CheckReplyResponse) -> None:
        super().__init__(check)
        self.check = check

    def __str__(self) -> str:
        return self.check.feedback


class Unrecorded(Exception):
    """The tool ended, but the server did not confirm it. Do not run it again: give these fields to `Run.settle`.

    `succeeded` is False after NoEffect, and None when the tool returned, so that the server decides from `result`.
    """

    def __init__(self, action_id: str, succeeded: bool | None, result: object) -> None:
        super().__init__(action_id, succeeded, result)
        self.action_id = action_id
        self.succeeded = succeeded
        self.result = result

    def __str__(self) -> str:
        return f"action {self.action_id} has ended, but that may not be recorded"
