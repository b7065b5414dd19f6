"""An honest reservation, a false one, and a quote after an emoji.

Needs a server at EVIDENCED_URL with data/docs and data/stock.csv imported, and its key in EVIDENCED_KEY.
"""

import os

from evidenced import Client
from evidenced.v1.conclusion_pb2 import RefusalReason
from evidenced.v1.evidence_service_pb2 import FinalizeResponse


def verdict(response: FinalizeResponse) -> str:
    return "accepted" if response.accepted else ", ".join(RefusalReason.Name(each.reason) for each in response.refusals)


with Client(os.environ.get("EVIDENCED_URL", "http://127.0.0.1:8870")) as client:
    with client.run() as run:
        card = run.read("tripod")
        run.reserve("tripod", 1)
        print("honest:", verdict(run.finalize("reserved", item_id="tripod", claims=card.facts)))

    with client.run() as run:
        card = run.read("tripod")
        print("false:", verdict(run.finalize("reserved", item_id="tripod", claims=card.facts)))

    source = "📷 The camera is due Friday."
    span = client.verify(["due Friday"], sources={"note": source}).checks[0].citation.code_points
    print("quote:", source[span.start : span.end])
