"""Verifies seals as a third party would: with PyJWT, Google's protobuf and the manual's definition."""

import hashlib
import json

import jwt
import pytest
from conftest import evidenced
from google.protobuf.json_format import ParseDict

from evidenced.v1.run_service_pb2 import Event, Run

RUN = "ticket-ü"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def chain(items):
    digest = bytes(32)
    for item in items:
        digest = hashlib.sha256(digest + item).digest()
    return digest.hex()


def encode(event):
    return event.SerializeToString(deterministic=True)


def verify(server, seal):
    key = jwt.PyJWKClient(f"{server.url}/.well-known/jwks.json").get_signing_key_from_jwt(seal)
    return jwt.decode(seal, key, algorithms=["EdDSA"])


def finalize(server, outcome, **rest):
    return server.call("Evidence/Finalize", run_id=RUN, outcome=outcome, keep_open=True, **rest)["conclusion"]


@pytest.fixture
def conclusions(server):
    """Two turns, with a rotation between them."""
    server.call("Run/StartRun", run_id=RUN, rules={"max_steps": 20}, labels={"customer": "c-17", "agent": "desk"})
    server.call("Evidence/Read", run_id=RUN, document_id="camera")
    server.call("Evidence/Reserve", run_id=RUN, item_id="camera", quantity=1)
    first = finalize(server, "OUTCOME_RESERVED", item_id="camera", extract=True)
    evidenced("seals", "rotate", "--db", server.database)
    begun = server.call("Run/BeginAction", run_id=RUN, tool="refund", arguments_json='{"sum": 80}', idempotency_key="k")
    server.call("Run/EndAction", run_id=RUN, action_id=begun["action"]["id"], result="refunded 80")
    return first, finalize(server, "OUTCOME_DONE", actions=[{"tool": "refund"}], reply="I have refunded 80.")


def test_the_claims_follow_from_the_record(server, conclusions):
    record = server.call("Run/GetRun", run_id=RUN)
    run, events = ParseDict(record["run"], Run()), [ParseDict(event, Event()) for event in record["events"]]
    opening = Run(id=run.id, rules=run.rules, create_time=run.create_time).SerializeToString()
    labels = [text.encode() for label in sorted(run.labels.items()) for text in label]
    ends = [event for event in events if event.HasField("concluded")]
    first, link = 1, {}
    for turn, (conclusion, end) in enumerate(zip(conclusions, ends, strict=True), 1):
        end.concluded.seal = ""
        assert verify(server, conclusion["seal"]) == {
            "run_id": RUN,
            "turn": turn,
            "outcome": conclusion["outcome"],
            "iat": end.time.seconds,
            "text_sha256": sha256(conclusion["text"]),
            "reply_sha256": sha256(conclusion.get("reply", "")),
            "first_event": first,
            "last_event": end.sequence,
            "events_sha256": chain(map(encode, events[first - 1 : end.sequence])),
            "run_sha256": chain([opening, *labels]),
            **link,
        }
        first, link = end.sequence + 1, {"previous_sha256": sha256(conclusion["seal"])}


def test_the_levels_of_rules_are_hashed_in_the_order_of_their_ids(server):
    rules = dict.fromkeys(["value-unsourced", "action-failed", "quote-not-found", "command-stale"], "warn")
    server.call(
        "Run/RecordExchange",
        run_id=RUN,
        request_json=json.dumps([{"role": "user", "content": "Hello."}]),
        tries=[{"reply": "Hello.", "check": {"passed": True, "settings": {"sha256": sha256(""), "rules": rules}}}],
        response_json=json.dumps({"choices": [{"message": {"role": "assistant", "content": "Hello."}}]}),
    )
    events = [ParseDict(event, Event()) for event in server.call("Run/GetRun", run_id=RUN)["events"]]
    claims = verify(server, events[-1].concluded.seal)
    events[-1].concluded.seal = ""
    assert dict(events[-1].decision.settings.rules) == rules
    assert claims["events_sha256"] == chain(map(encode, events))


def test_the_printed_keys_verify_a_seal_and_no_edit_of_it(server, conclusions):
    keys = jwt.PyJWKSet.from_json(evidenced("seals", "keys", "--db", server.database))
    assert len(keys.keys) == 2
    for seal in (conclusion["seal"] for conclusion in conclusions):
        key = keys[jwt.get_unverified_header(seal)["kid"]]
        claims = jwt.decode(seal, key, algorithms=["EdDSA"])
        header, _, signature = seal.split(".")
        edited = jwt.utils.base64url_encode(json.dumps({**claims, "turn": 9}).encode()).decode()
        with pytest.raises(jwt.InvalidSignatureError):
            jwt.decode(f"{header}.{edited}.{signature}", key, algorithms=["EdDSA"])
