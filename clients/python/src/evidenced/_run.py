"""One task given to an agent."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Literal, ParamSpec, TypeVar

from ._text import result_text, to_json
from ._tools import Actions, as_action, as_observation, is_pending
from .v1 import conclusion_pb2
from .v1 import evidence_service_pb2 as evidence
from .v1.claim_pb2 import Claim
from .v1.document_pb2 import Document
from .v1.effect_pb2 import Action, ActionClaim
from .v1.evidence_service_pb2_grpc import EvidenceServiceStub
from .v1.run_service_pb2 import AttachDocumentRequest, Event, GetRunRequest
from .v1.run_service_pb2_grpc import RunServiceStub

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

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
]
# A bare quote, or a claim that says more about its place.
ClaimLike = str | Claim
# A tool's name, alone or with arguments that its action must have.
ActionLike = str | tuple[str, Mapping[str, object]]


def listed(values: Iterable[T]) -> list[T]:
    if isinstance(values, str):
        raise TypeError(f"expected a list, not the string {values!r}")
    return list(values)


def to_claims(claims: Iterable[ClaimLike]) -> list[Claim]:
    return [Claim(quote=claim) if isinstance(claim, str) else claim for claim in listed(claims)]


def to_action_claims(actions: Iterable[ActionLike]) -> list[ActionClaim]:
    pairs = [(action, {}) if isinstance(action, str) else action for action in listed(actions)]
    return [ActionClaim(tool=tool, arguments_json=to_json(dict(arguments))) for tool, arguments in pairs]


class Run:
    """A started run, from `Client.run`. `token` is the credential for whatever the model can steer."""

    def __init__(self, run_id: str, token: str, agent: EvidenceServiceStub, harness: RunServiceStub) -> None:
        self.id = run_id
        self.token = token
        self._agent = agent
        self._harness = harness
        self._actions = Actions(harness, run_id)

    def search(
        self, query: str, *, ranked: bool = False, page_size: int = 0, page_token: str = ""
    ) -> evidence.SearchResponse:
        """Finds documents that have every term or, if `ranked`, that bear on a question."""
        mode = evidence.SEARCH_MODE_RANKED if ranked else evidence.SEARCH_MODE_ALL_TERMS
        return self._agent.Search(
            evidence.SearchRequest(run_id=self.id, query=query, mode=mode, page_size=page_size, page_token=page_token)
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
            )
        )

    def reserve(self, item_id: str, quantity: int, *, key: str = "") -> evidence.ReserveResponse:
        """Returns a receipt or a shortage. Without a key, the same item and quantity again is a replay."""
        return self._agent.Reserve(
            evidence.ReserveRequest(run_id=self.id, item_id=item_id, quantity=quantity, idempotency_key=key)
        )

    def verify(self, claims: Iterable[ClaimLike], *, repair: bool = False) -> evidence.VerifyClaimsResponse:
        """Checks claims against what this run has read."""
        return self._agent.VerifyClaims(
            evidence.VerifyClaimsRequest(run_id=self.id, claims=to_claims(claims), repair=repair)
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
        language: str = "",
        keep_open: bool = False,
    ) -> evidence.FinalizeResponse:
        """Proposes an outcome. A refusal is an ordinary response, so look at `accepted`."""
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
                language=language,
                keep_open=keep_open,
            )
        )

    def action(
        self, name: str | None = None, *, key: Callable[..., str] | None = None, omit: Collection[str] = ()
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Decorates a tool that changes something, so that each call is recorded.

        Returning is success, raising NoEffect is failure, and any other exception leaves the action pending.
        `key` makes an idempotency key from the tool's arguments; a call whose key was used raises Replayed.
        `omit` names the parameters to keep off the record.
        """
        ensure_name(name)
        return lambda tool: as_action(tool, self._actions, name or tool.__name__, key, listed(omit))

    def observation(self, title: str | None = None) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Decorates a read-only tool, so that the run can cite what it returns."""
        ensure_name(title)

        def decorate(tool: Callable[P, R]) -> Callable[P, R]:
            name = title or tool.__name__
            return as_observation(tool, lambda result: self.attach(name, result))

        return decorate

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
        latest = {event.action.id: event.action for event in self.events() if event.HasField("action")}
        return [action for action in latest.values() if is_pending(action)]

    def settle(self, action_id: str, *, succeeded: bool, result: object = None) -> Action:
        """Ends a pending action once you know what became of it. Not succeeding means that it had no effect."""
        return self._actions.end(action_id, succeeded, result)


def ensure_name(name: object) -> None:
    if callable(name):
        raise TypeError("this decorator needs parentheses, as in @run.action()")
