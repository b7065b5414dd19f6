import asyncio
import json
import threading
from datetime import date

import pytest
from pydantic import BaseModel, HttpUrl, SecretStr

from evidenced import ActionFailed, Client, Error, NoEffect, Replayed, Unrecorded


def refunder(run, calls, **options):
    @run.action(**options)
    def refund(order, reason="late"):
        calls.append(order)
        return {"refunded": order}

    return refund


def test_two_calls_are_two_actions(run):
    calls = []
    refund = refunder(run, calls)
    assert refund(7) == refund(7) == {"refunded": 7}
    assert calls == [7, 7]
    assert run.finalize("done", actions=[("refund", {"order": 7, "reason": "late"}), "refund"]).accepted


def test_a_used_key_does_not_run_the_tool(run):
    calls = []
    refund = refunder(run, calls, key=lambda order, reason: f"refund-{order}")
    refund(7)
    assert refund(order=7) == {"refunded": 7}
    assert calls == [7]
    assert "\t" not in run.finalize("done", actions=["refund"]).conclusion.text


class Order(BaseModel):
    due: date
    pin: SecretStr | None = None


@pytest.mark.parametrize(
    ("declared", "result"),
    [(None, None), (None, "Paid."), (None, [1, "ü" * (1 << 20)]), (str, "80"), (Order, Order(due=date(2026, 5, 1)))],
    ids=["nothing", "text", "large", "declared text", "declared model"],
)
def test_a_replay_returns_the_recorded_result(run, declared, result):
    results = [result]

    @run.action(key=lambda: "once")
    async def refund() -> declared:
        return results.pop()

    assert asyncio.run(refund()) == asyncio.run(refund()) == result


def test_a_replayed_failure_is_raised_again(run):
    causes = [NoEffect("No seats are left")]

    @run.action(key=lambda: "once")
    def book():
        raise causes.pop()

    for kind in (ActionFailed, ActionFailed, Replayed):
        with pytest.raises(kind, match="No seats"):
            book()


def test_pydantic_arguments_are_recorded_without_their_secrets(run):
    send = run.action("send")(lambda order, token, hook, tags: None)
    send(Order(due="2026-05-01", pin="1234"), SecretStr("5678"), HttpUrl("https://example.com/a"), {"b", "a"})
    [action] = run.finalize("abstain").conclusion.actions
    assert json.loads(action.arguments_json) == {
        "order": {"due": "2026-05-01", "pin": "**********"},
        "token": "**********",
        "hook": "https://example.com/a",
        "tags": ["a", "b"],
    }


@pytest.mark.parametrize("direction", ["request", "reply"])
def test_a_task_that_is_cancelled_as_its_action_begins_leaves_nothing_pending(proxy, direction):
    calls = []

    async def main(run):
        @run.action()
        async def book(seat):
            calls.append(seat)

        loop, task = asyncio.get_running_loop(), asyncio.create_task(book(1))
        proxy.lose[direction] = b"seat"
        proxy.on_cut = lambda: loop.call_soon_threadsafe(task.cancel)
        with pytest.raises(asyncio.CancelledError):
            await task

    with Client(proxy.address) as client, client.run() as run:
        asyncio.run(main(run))
        [action] = run.failed()
        assert (calls, run.pending()) == ([], [])
        assert "cancelled" in action.result


def test_a_passed_deadline_is_retried_and_the_tool_runs_once(proxy):
    calls = []
    with Client(proxy.address, timeout=1) as client, client.run() as run:
        proxy.delay[b"order"] = 1.2
        refunder(run, calls)(7)
        assert (calls, proxy.delay) == ([7], {})
        assert len(run.finalize("done", actions=["refund"]).conclusion.actions) == 1


@pytest.mark.parametrize("key", [None, lambda *_: "once"])
@pytest.mark.parametrize("marker", [b"order", b"refunded"], ids=["begin", "end"])
def test_a_lost_reply_runs_the_tool_once(proxy, key, marker):
    calls = []
    proxy.lose["reply"] = marker
    with Client(proxy.address) as client, client.run() as run:
        refunder(run, calls, key=key)(7)
        assert (calls, proxy.lose) == ([7], {})
        assert len(run.finalize("done", actions=["refund"]).conclusion.actions) == 1


def test_a_retry_does_not_take_over_an_action_that_another_client_began(run, proxy):
    calls = []

    @run.action("refund", key=lambda *_: "once")
    def rival(order, reason="late"):
        calls.append("rival")
        raise TimeoutError

    def overtake():
        with pytest.raises(TimeoutError):
            rival(7)

    proxy.lose["request"] = b"order"
    proxy.on_cut = overtake
    with Client(proxy.address) as client, client.run(run.id) as same, pytest.raises(Replayed):
        refunder(same, calls, key=lambda *_: "once")(7)
    assert calls == ["rival"]


@pytest.mark.parametrize("exception", [TimeoutError, ConnectionError, KeyError, KeyboardInterrupt])
def test_an_exception_leaves_the_action_pending(run, exception):
    @run.action()
    def refund():
        raise exception

    with pytest.raises(exception):
        refund()
    assert not run.finalize("failed").accepted
    [action] = run.pending()
    run.settle(action.id, succeeded=True)
    assert run.finalize("done", actions=["refund"]).accepted


def test_no_effect_speaks_only_for_the_tool_that_raised_it(run):
    @run.action()
    def book():
        raise NoEffect("No seats are left")

    with pytest.raises(ActionFailed, match="No seats"):
        run.action("rebook")(lambda: book())()
    assert [action.tool for action in run.pending()] == ["rebook"]


class Unprintable:
    def __repr__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    "make", [object, Unprintable, lambda: "\ud800", lambda: "a\0b", lambda: "x" * (17 << 20), lambda: "x" * (33 << 20)]
)
def test_an_awkward_result_keeps_its_receipt(run, make):
    result = make()
    assert run.action("export")(lambda: result)() is result
    assert run.finalize("done", actions=["export"]).accepted


def test_a_result_survives_the_loss_of_the_server(server):
    with Client(server.url, retries=0) as client, client.run() as run, pytest.raises(Unrecorded) as caught:
        run.action("refund")(lambda: server.kill() or "paid")()
    server.start()
    lost = caught.value
    with Client(server.url) as client, client.run(run.id) as run:
        assert run.settle(lost.action_id, succeeded=lost.succeeded, result=lost.result).result == "paid"


def test_a_tool_that_cannot_be_recorded_does_not_run(client):
    calls = []
    with client.run(tools=[]) as run:
        with pytest.raises(Error, match="TOOL_DENIED"):
            refunder(run, calls)(7)
        with pytest.raises(TypeError, match="JSON"):
            refunder(run, calls)(object())
    assert not calls


def test_omitted_arguments_stay_off_the_record(run):
    run.action("send", omit=["password"])(lambda password, **fields: None)("secret", to="desk")
    [action] = run.finalize("abstain").conclusion.actions
    assert json.loads(action.arguments_json) == {"to": "desk"}


@pytest.mark.parametrize("arguments", ['{"to": "desk", "password": "hunter2"}', '{"password": "hunter2", "to'])
def test_omitted_arguments_stay_out_of_an_appended_conversation(run, arguments):
    @run.action(omit=["password"])
    def send(to, password):
        return "sent"

    call = {"id": "c1", "type": "function", "function": {"name": "send", "arguments": arguments}}
    messages = [{"role": "assistant", "tool_calls": [call]}]
    run.append(messages)
    send("desk", "hunter2")
    run.append([*messages, {"role": "tool", "tool_call_id": "c1", "content": "sent"}])
    assert "hunter2" not in str(list(run.events()))
    assert len(run.finalize("done", actions=["send"]).conclusion.actions) == 1


def test_an_omitted_argument_is_masked_in_an_error_under_any_name_of_the_tool(run):
    run.action("send", omit=["password"])(lambda **fields: None)
    function = {"name": "mail.send", "arguments": '{"password": "hunter2"}'}
    error = "Error invoking tool with kwargs {'password': 'hunter2'}"
    run.append(
        [
            {"role": "assistant", "tool_calls": [{"id": "c1", "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": "c1", "content": error},
        ]
    )
    [action] = run.finalize("abstain").conclusion.actions
    assert (action.arguments_json, action.result) == ("{}", error.replace("hunter2", "****"))


def test_unfinished_work_is_not_a_success(run):
    with pytest.raises(TypeError, match="unfinished"):
        run.action("lazy")(lambda: (n for n in range(3)))()
    assert len(run.pending()) == 1


def test_an_observation_can_be_cited(run):
    assert run.observation("weather")(lambda: "Rain until noon.")() == "Rain until noon."
    assert run.finalize("answered", claims=["Rain until noon"]).conclusion.citations[0].document_id == "@1"


def test_an_observation_is_recorded_as_it_is_shown(run):
    run.observation("weather", show=str)(lambda: {"rain": True, "wind": None})()
    assert run.verify(["{'rain': True, 'wind': None}"]).checks[0].supported


def test_async_tools(client):
    async def main():
        async with client.run() as run:
            started = asyncio.Event()

            @run.observation()
            async def weather():
                return "Rain until noon."

            @run.action()
            async def book(seat):
                if seat == "taken":
                    raise NoEffect("It is taken")
                if seat == "slow":
                    started.set()
                    await asyncio.Event().wait()
                return seat

            await weather()
            assert await book("free") == "free"
            with pytest.raises(ActionFailed):
                await book("taken")
            task = asyncio.create_task(book("slow"))
            await started.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            return run

    run = asyncio.run(main())
    assert [json.loads(action.arguments_json) for action in run.pending()] == [{"seat": "slow"}]
    assert run.verify(["Rain until noon"]).checks[0].supported


@pytest.mark.parametrize("marker", [b"seat", b"booked"], ids=["begin", "end"])
def test_the_loop_runs_while_a_call_waits(proxy, marker):
    async def main(run):
        loop, served = asyncio.get_running_loop(), threading.Event()
        waits = []
        proxy.lose["reply"] = marker
        proxy.on_cut = lambda: (loop.call_soon_threadsafe(served.set), waits.append(served.wait(10)))

        @run.action()
        async def book(seat):
            return "booked"

        await book(1)
        return waits

    with Client(proxy.address) as client, client.run() as run:
        assert asyncio.run(main(run)) == [True]
