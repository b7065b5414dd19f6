"""Put an agent behind evidenced. The generated messages and stubs are in `evidenced.v1`."""

from ._claims import action_claim
from ._client import Client
from ._errors import ActionFailed, Error, NoEffect, Replayed, Unrecorded, UnsupportedReply
from ._run import Outcome, Run
from .v1.claim_pb2 import Claim
from .v1.conclusion_pb2 import Answer, Finding

__all__ = [
    "ActionFailed",
    "Answer",
    "Claim",
    "Client",
    "Error",
    "Finding",
    "NoEffect",
    "Outcome",
    "Replayed",
    "Run",
    "Unrecorded",
    "UnsupportedReply",
    "action_claim",
]
