"""The calls that begin and end actions."""

import secrets

from ._abridge import send_fitting
from ._text import result_text
from .v1.effect_pb2 import ACTION_STATE_FAILED, ACTION_STATE_SUCCEEDED, ACTION_STATE_UNSPECIFIED, Action
from .v1.evidence_service_pb2 import ReadRequest
from .v1.run_service_pb2 import BeginActionRequest, EndActionRequest, ReadAttachmentRequest
from .v1.run_service_pb2_grpc import RunServiceStub

MAX_ARGUMENTS_BYTES = 1 << 20
PAGE_BYTES = 1 << 20


class Actions:
    """Begins and ends the actions of one run."""

    def __init__(self, runs: RunServiceStub, run_id: str) -> None:
        self._runs = runs
        self._run_id = run_id

    def begin(self, tool: str, arguments_json: str, key: str | None) -> tuple[Action, bool]:
        """Returns the action, and whether this is the one caller that may run the tool."""
        # After a lost reply, `replayed` does not say whether the first request was ours or another process's.
        attempt_id = secrets.token_hex(16)
        action = self._runs.BeginAction(
            BeginActionRequest(
                run_id=self._run_id,
                tool=tool,
                # The server records its refusal only of a request that it can read. What is cut here is still
                # over the limit, and is no longer JSON, so it is never accepted.
                arguments_json=arguments_json[: MAX_ARGUMENTS_BYTES + 1],
                idempotency_key=attempt_id if key is None else key,
                attempt_id=attempt_id,
            )
        ).action
        return action, action.attempt_id == attempt_id and is_pending(action)

    def end(self, action_id: str, succeeded: bool | None, result: object) -> Action:
        state = ACTION_STATE_UNSPECIFIED
        if succeeded is not None:
            state = ACTION_STATE_SUCCEEDED if succeeded else ACTION_STATE_FAILED

        def send(text: str) -> Action:
            request = EndActionRequest(run_id=self._run_id, action_id=action_id, state=state, result=text)
            return self._runs.EndAction(request).action

        return send_fitting(send, result_text(result))

    def whole_result(self, action: Action) -> str:
        """The action itself holds only the start of it."""
        if not action.result_document_id:
            return action.result
        read = ReadRequest(run_id=self._run_id, document_id=action.result_document_id, page_size=PAGE_BYTES)
        bodies = []
        while True:
            page = self._runs.ReadAttachment(ReadAttachmentRequest(read=read)).page
            bodies.append(page.body)
            if not page.next_page_token:
                return "".join(bodies)
            read.page_token = page.next_page_token


def is_pending(action: Action) -> bool:
    return action.state not in (ACTION_STATE_SUCCEEDED, ACTION_STATE_FAILED)
