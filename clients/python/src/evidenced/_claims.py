"""The short ways to write claims."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from ._text import to_json
from .v1.claim_pb2 import Claim
from .v1.effect_pb2 import Action, ActionClaim

T = TypeVar("T")

# A bare quote, or a claim that says more about its place.
ClaimLike = str | Claim
# A tool's name, alone or with arguments that its action must have, or a claim from `action_claim`.
ActionLike = str | tuple[str, Mapping[str, object]] | ActionClaim


def action_claim(
    tool: str,
    arguments: Mapping[str, object] | None = None,
    *,
    result: Mapping[str, object] | None = None,
    replaces: Iterable[Action | str] = (),
) -> ActionClaim:
    """Says that `tool` succeeded, with these members among its arguments and in its result.

    `replaces` names the failed actions, or their ids, that it tried again with corrected arguments.
    """
    return ActionClaim(
        tool=tool,
        arguments_json=to_json(dict(arguments or {})),
        result_json=to_json(dict(result)) if result else "",
        replaces=[failed if isinstance(failed, str) else failed.id for failed in listed(replaces)],
    )


def listed(values: Iterable[T]) -> list[T]:
    if isinstance(values, str):
        raise TypeError(f"expected a list, not the string {values!r}")
    return list(values)


def to_claims(claims: Iterable[ClaimLike]) -> list[Claim]:
    return [Claim(quote=claim) if isinstance(claim, str) else claim for claim in listed(claims)]


def to_action_claims(actions: Iterable[ActionLike]) -> list[ActionClaim]:
    return [_to_action_claim(action) for action in listed(actions)]


def _to_action_claim(action: ActionLike) -> ActionClaim:
    if isinstance(action, ActionClaim):
        return action
    return action_claim(action) if isinstance(action, str) else action_claim(*action)
