"""What the wrappers and `finalize` leave on the record."""

import asyncio
import dataclasses
import json

import pytest
from pydantic import BaseModel, Field

from evidenced import Client, Error, action_claim
from evidenced.v1.effect_pb2 import ActionState

LARGE = "x" * (17 << 20)


class ToolResult(BaseModel):
    """Has the shape of MCP's CallToolResult."""

    content: list[dict[str, str]]
    flagged: bool = Field(alias="isError")


@dataclasses.dataclass
class Reply:
    success: bool
    extra: object


def mcp(text, flagged):
    return ToolResult(content=[{"type": "text", "text": text}], isError=flagged)


def states(run):
    actions = run.finalize("abstain", keep_open=True).conclusion.actions
    return [ActionState.Name(action.state).removeprefix("ACTION_STATE_") for action in actions]


RESULTS = {
    "plain": (lambda: {"success": True, "error": None}, "SUCCEEDED"),
    "success false": (lambda: {"success": False}, "FAILED"),
    "bytes": (lambda: b'{"success": false}', "FAILED"),
    "a returned exception": (lambda: ValueError("no such order"), "FAILED"),
    "mcp": (lambda: mcp("Sent.", False), "SUCCEEDED"),
    "mcp error": (lambda: mcp("No such order.", True), "FAILED"),
    "time-out": (lambda: {"error": "the request timed out"}, "PENDING"),
    "beside an object": (lambda: {"success": False, "raw": object(), "rate": float("nan")}, "FAILED"),
    "dataclass": (lambda: Reply(False, object()), "FAILED"),
    "large": (lambda: {"log": LARGE, "success": True}, "SUCCEEDED"),
    "large failure": (lambda: {"log": LARGE * 2, "success": False, "more": "y"}, "FAILED"),
    "large list": (lambda: json.dumps({"rows": [{"cell": "x" * 999}] * 18_000, "ok": False}), "FAILED"),
    "large mcp error": (lambda: mcp(LARGE, True), "FAILED"),
    "large error line": (lambda: f"Error: no such order\n{LARGE}", "FAILED"),
    "large time-out": (lambda: {"log": LARGE, "error": "the request timed out"}, "PENDING"),
}


@pytest.mark.parametrize(("make", "state"), RESULTS.values(), ids=RESULTS)
def test_the_server_decides_how_a_tool_ended(run, make, state):
    result = make()
    assert run.action("refund")(lambda: result)() is result
    assert states(run) == [state]


def test_the_server_decides_for_an_async_tool(run):
    @run.action()
    async def refund():
        return {"success": False}

    assert asyncio.run(refund()) == {"success": False}
    assert states(run) == ["FAILED"]


def test_a_large_result_keeps_its_short_members(run):
    run.action("export")(lambda: {"log": LARGE, "rows": 80})()
    assert not run.finalize("done", actions=[action_claim("export", result={"rows": 81})]).accepted
    assert run.finalize("done", actions=[action_claim("export", result={"rows": 80})]).accepted


def test_a_corrected_retry_replaces_the_failure(run):
    refund = run.action("refund")(lambda order: {"refunded": 80} if order == 7 else {"error": "no such order"})
    refund(77)
    refund(7)
    assert not run.finalize("done", actions=["refund"]).accepted
    claim = action_claim("refund", {"order": 7}, result={"refunded": 80}, replaces=run.failed())
    assert "no such order" in run.finalize("done", actions=[claim]).conclusion.text


@pytest.mark.parametrize(("character", "mebibytes"), [("x", 2), ("x", 33), ("📷", 9)])
def test_arguments_that_are_too_large_leave_a_failure(run, character, mebibytes):
    calls = []
    write = run.action("write")(lambda content: calls.append(len(content)))
    write("a")
    with pytest.raises(Error, match="LIMIT_EXCEEDED"):
        write(character * (mebibytes << 20))
    [failure] = run.failed()
    assert (calls, failure.refused) == ([1], True)
    assert not run.finalize("done", actions=["write"]).accepted


@pytest.mark.parametrize("copies", [1, 2])
def test_a_large_observation_is_returned_and_its_ends_can_be_cited(run, copies):
    page = f"Rain at dawn. {LARGE * copies} Sun at noon."
    assert run.observation("weather")(lambda: page)() is page
    assert run.finalize("answered", claims=["Rain at dawn", "Sun at noon"]).accepted


def test_an_observation_outlives_the_limit_on_attachments(run, caplog):
    for number in range(1000):
        run.attach("page", number)
    assert run.observation("weather")(lambda: "Rain.")() == "Rain."
    assert "cannot cite what 'weather' returned" in caplog.text


def test_each_finalize_is_a_turn_unless_its_key_was_used(run):
    run.action("refund")(lambda: None)()
    done = {"actions": ["refund"], "keep_open": True}
    first = run.finalize("done", key="turn-1", **done)
    assert (first.accepted, first.replayed, first.closed) == (True, False, False)
    assert not run.finalize("done", **done).accepted
    assert [run.finalize("abstain", keep_open=True).replayed for _ in range(2)] == [False, False]
    assert run.finalize("abstain").closed
    again = run.finalize("done", key="turn-1", **done)
    assert (again.conclusion, again.replayed, again.closed) == (first.conclusion, True, True)


def test_a_lost_reply_ends_one_turn_whatever_lands_meanwhile(run, proxy):
    run.action("refund")(lambda: None)()
    proxy.lose["reply"] = b"succeeded"
    proxy.on_cut = lambda: run.search("tripod")
    with Client(proxy.address) as client, client.run(run.id) as same:
        verdict = same.finalize("done", actions=["refund"], keep_open=True)
    assert (verdict.accepted, verdict.replayed) == (True, True)


def test_finalize_renews_the_budget(client):
    with client.run(max_steps=2) as run:
        for _ in range(5):
            run.search("tripod")
            assert not run.finalize("abstain", keep_open=True).closed


def test_a_run_that_a_restore_removed_is_not_opened_without_its_rules(server, client, tmp_path):
    server.cli("backup", tmp_path / "copy.db")
    with client.run(documents=["public/"]) as run:
        server.kill()
        server.cli("restore", tmp_path / "copy.db", "--force")
        server.start()
        for call in (lambda: run.search("tripod"), lambda: run.read("tripod"), lambda: run.reserve("tripod", 1)):
            with pytest.raises(Error, match="UNKNOWN_RUN"):
                call()
