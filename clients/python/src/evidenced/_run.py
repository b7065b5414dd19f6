"""One task given to an agent."""

import logging
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Literal, TypeVar

from ._abridge import is_too_large, send_fitting
from ._actions import Actions, is_pending
from ._claims import ActionLike, ClaimLike, listed, to_action_claims, to_claims
from ._errors import Error
from ._frameworks import wrap_tool
from ._function import Function, Show
from ._text import result_text
from ._tools import Tool, as_action, as_observation
from ._transcript import Transcript, transcript_json
from .v1 import conclusion_pb2
from .v1 import evidence_service_pb2 as evidence
from .v1.document_pb2 import Document
from .v1.effect_pb2 import ACTION_STATE_FAILED, Action
from .v1.evidence_service_pb2_grpc import EvidenceServiceStub
from .v1.run_service_pb2 import AppendMessagesRequest, AttachDocumentRequest, Event, GetRunRequest
from .v1.run_service_pb2_grpc import RunServiceStub

# A function, a LangChain tool, or a function tool of the OpenAI Agents SDK.
ToolT = TypeVar("ToolT")

logger = logging.getLogger("evidenced")

Outcome = Literal[
    "info",
    "reserved",
    "insufficient",
    "not_found",
    "denied",
    "abstain",
    "answered",
    "done",
    "failed",
    "partial",
    "unconfirmed",
    "replied",
]


class Run:
    """A started run, from `Client.run`. `token` is the credential for whatever the model can steer."""

    def __init__(self, run_id: str, token: str, agent: EvidenceServiceStub, harness: RunServiceStub) -> None:
        self.id = run_id
        self.token = token
        # With the key, a call would open this run anew, without its rules, if a restore had removed it.
        self._as_agent = (("authorization", f"Bearer {token}"),)
        self._agent = agent
        self._harness = harness
        self._actions = Actions(harness, run_id)
        self._omitted: frozenset[str] = frozenset()

    def search(
        self, query: str, *, ranked: bool = False, page_size: int = 0, page_token: str = ""
    ) -> evidence.SearchResponse:
        """Finds documents that have every term or, if `ranked`, that bear on a question."""
        mode = evidence.SEARCH_MODE_RANKED if ranked else evidence.SEARCH_MODE_ALL_TERMS
        return self._agent.Search(
            evidence.SearchRequest(run_id=self.id, query=query, mode=mode, page_size=page_size, page_token=page_token),
            metadata=self._as_agent,
        )

    def read(
        self, document_id: str, *, start_line: int = 0, page_size: int = 0, page_token: str = ""
    ) -> evidence.ReadResponse:
        """Returns a page of a document, which the run may then cite."""
        return self._agent.Read(
            evidence.ReadRequest(
                run_id=self.id,
                document_id=document_id,
                start_line=start_line,
                page_size=page_size,
                page_token=page_token,
            ),
            metadata=self._as_agent,
        )

    def reserve(self, item_id: str, quantity: int, *, key: str = "") -> evidence.ReserveResponse:
        """Returns a receipt or a shortage. Without a key, the same item and quantity is a replay until released."""
        return self._agent.Reserve(
            evidence.ReserveRequest(run_id=self.id, item_id=item_id, quantity=quantity, idempotency_key=key),
            metadata=self._as_agent,
        )

    def verify(self, claims: Iterable[ClaimLike], *, repair: bool = False) -> evidence.VerifyClaimsResponse:
        """Checks claims against what this run has read."""
        return self._agent.VerifyClaims(
            evidence.VerifyClaimsRequest(run_id=self.id, claims=to_claims(claims), repair=repair),
            metadata=self._as_agent,
        )

    def finalize(
        self,
        outcome: Outcome,
        *,
        item_id: str = "",
        claims: Iterable[ClaimLike] = (),
        extract: bool = False,
        repair: bool = False,
        actions: Iterable[ActionLike] = (),
        findings: Iterable[conclusion_pb2.Finding] = (),
        answers: Iterable[conclusion_pb2.Answer] = (),
        reply: str = "",
        language: str = "",
        keep_open: bool = False,
        key: str = "",
    ) -> evidence.FinalizeResponse:
        """Proposes an outcome. A refusal is an ordinary response, so look at `accepted`.

        An accepted proposal with `keep_open` ends the turn and renews the budget. `key` is the turn's idempotency
        key: by default each call has a new one, which its retries share.
        """
        return self._agent.Finalize(
            evidence.FinalizeRequest(
                run_id=self.id,
                outcome=conclusion_pb2.Outcome.Value(f"OUTCOME_{outcome.upper()}"),
                item_id=item_id,
                claims=to_claims(claims),
                extract=extract,
                repair=repair,
                actions=to_action_claims(actions),
                findings=findings,
                answers=answers,
                reply=reply,
                language=language,
                keep_open=keep_open,
                idempotency_key=key or secrets.token_hex(16),
            )
        )

    def reply(self, text: str, *, keep_open: bool = True, key: str = "") -> evidence.FinalizeResponse:
        """Proposes the model's own words, which are checked against the record. If accepted, they end the turn."""
        return self.finalize("replied", reply=text, keep_open=keep_open, key=key)

    def append(self, messages: Transcript, *, tools: Iterable[object] | None = None, key: str = "") -> int:
        """Records a conversation, given as to `Client.check`, and returns how many events that added.

        What the run has under the same `key` is passed over, so a growing conversation can be sent whole.
        """
        request = AppendMessagesRequest(
            run_id=self.id,
            transcript_json=transcript_json(messages, tools),
            idempotency_key=key,
            omitted_arguments=self._omitted,
        )
        return self._harness.AppendMessages(request).appended

    def action(
        self, name: str | None = None, *, key: Callable[..., str] | None = None, omit: Collection[str] = ()
    ) -> Callable[[ToolT], ToolT]:
        """Decorates a tool that changes something, so that each call is recorded.

        When the tool returns, the server decides from the result how it ended, and the caller gets that result.
        Raising NoEffect is failure, and any other exception leaves the action pending.
        `key` makes an idempotency key from the tool's arguments; a call whose key was used gets the recorded outcome.
        `omit` names the parameters to keep off the record, which `append` then leaves out of every call.
        """
        ensure_name(name)
        omitted = listed(omit)
        self._omitted |= frozenset(omitted)

        def wrap(function: Function) -> Tool:
            return as_action(function, self._actions, name or function.name, key, omitted)

        return lambda tool: wrap_tool(tool, wrap)

    def observation(self, title: str | None = None, *, show: Show | None = None) -> Callable[[ToolT], ToolT]:
        """Decorates a read-only tool, so that the run can cite what it returns.

        `show` turns a result into the text that the model sees. By default that is what LangChain or the OpenAI
        Agents SDK shows, if one of them calls the tool, and otherwise a string as it is and anything else as JSON.
        """
        ensure_name(title)

        def wrap(function: Function) -> Tool:
            return as_observation(function, show, lambda text: self._observe(title or function.name, text))

        return lambda tool: wrap_tool(tool, wrap)

    def _observe(self, title: str, result: object) -> None:
        try:
            send_fitting(lambda text: self.attach(title, text), result_text(result))
        except Error as error:
            if not is_too_large(error):
                raise
            logger.warning("Run %r cannot cite what %r returned: %s", self.id, title, error)

    def attach(self, title: str, content: object) -> Document:
        """Freezes what the agent was shown: a string as it is, and anything else as JSON."""
        request = AttachDocumentRequest(run_id=self.id, title=title, body=result_text(content))
        return self._harness.AttachDocument(request).document

    def events(self) -> Iterator[Event]:
        """The run's record, oldest first."""
        request = GetRunRequest(run_id=self.id)
        while True:
            page = self._harness.GetRun(request)
            yield from page.events
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def pending(self) -> list[Action]:
        """The actions that may or may not have taken effect."""
        return [action for action in self._latest_actions() if is_pending(action)]

    def failed(self) -> list[Action]:
        """The actions of all turns that failed or were refused, oldest first. A claim's `replaces` takes them."""
        return [action for action in self._latest_actions() if action.state == ACTION_STATE_FAILED]

    def _latest_actions(self) -> Iterable[Action]:
        return {event.action.id: event.action for event in self.events() if event.HasField("action")}.values()

    def settle(self, action_id: str, *, succeeded: bool | None, result: object = None) -> Action:
        """Ends a pending action once you know what became of it.

        Not succeeding means that it had no effect. With None, the server decides from `result`.
        """
        return self._actions.end(action_id, succeeded, result)


def ensure_name(name: object) -> None:
    if not isinstance(name, str | None):
        raise TypeError("this decorator needs parentheses, as in @run.action()")
