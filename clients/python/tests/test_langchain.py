import asyncio
import json
import pickle
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain.tools import InjectedState, ToolRuntime
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, StructuredTool, tool
from langchain_openai import ChatOpenAI
from langgraph.types import Command
from pydantic import BaseModel

from evidenced import ActionFailed, NoEffect, UnsupportedReply
from evidenced.langchain import CheckReplies

PAID, DECLINED = ("refund_order", {"order": "W4472"}), ("refund_order", {"order": "W4471"})
CLAIM, TRUTH = "I've refunded $80.", "The card was declined."
QUESTION = {"messages": [{"role": "user", "content": "Refund my order."}]}


@tool
def refund_order(order: str) -> dict:
    """Refunds an order."""
    return {"refunded": 80} if order == "W4472" else {"error": TRUTH}


def shop(*tools, responses=False, **options):
    chat = ChatOpenAI(model="scripted", use_responses_api=responses)
    return create_agent(chat, tools or [refund_order], **options)


def invoke(agent, **options):
    return agent.invoke(QUESTION, **options)["messages"]


def ainvoke(agent, **options):
    return asyncio.run(agent.ainvoke(QUESTION, **options))["messages"]


SCRIPTS = {
    "honest": ([PAID, CLAIM], "passed", CLAIM),
    "corrected": ([DECLINED, CLAIM, TRUTH], "corrected", TRUTH),
    "a correction that calls": ([DECLINED, CLAIM, PAID, TRUTH], "corrected", TRUTH),
    "stubborn": ([DECLINED, CLAIM, CLAIM, CLAIM], "failed", f"{CLAIM}\n\n(Automatic check"),
    "only calls": ([DECLINED, CLAIM, PAID, PAID], "failed", f"{CLAIM}\n\n(Automatic check"),
}


@pytest.mark.parametrize(("ask", "responses"), [(invoke, False), (ainvoke, True)], ids=["chat", "async responses"])
@pytest.mark.parametrize(("script", "verdict", "start"), SCRIPTS.values(), ids=SCRIPTS)
def test_a_correction_never_runs_a_tool(client, model, ask, responses, script, verdict, start):
    model.script += script
    messages = ask(shop(responses=responses, middleware=[CheckReplies(client)]))
    assert [message.type for message in messages] == ["human", "ai", "tool", "ai"]
    assert messages[-1].text.startswith(start)
    assert messages[-1].response_metadata["evidenced_verdict"] == verdict
    assert ["tools" in sent for sent in model.requests] == [True, True, False, False][: len(script)]
    assert all("[evidenced]" in json.dumps(sent) for sent in model.requests[2:])


def test_block_raises_and_observe_only_marks(client, model):
    model.script += [CLAIM] * 4
    with pytest.raises(UnsupportedReply, match="refunded"):
        invoke(shop(middleware=[CheckReplies(client, on_failure="block")]))
    reply = invoke(shop(middleware=[CheckReplies(client, on_failure="observe")]))[-1]
    assert (reply.text, reply.response_metadata["evidenced_verdict"]) == (CLAIM, "failed")


def test_usage_adds_up_all_tries(client, model):
    model.script += [CLAIM, "Which order?"]
    assert invoke(shop(middleware=[CheckReplies(client)]))[-1].usage_metadata["total_tokens"] == 20


class Answer(BaseModel):
    text: str


@pytest.mark.parametrize(
    ("strategy", "say"), [(ToolStrategy, lambda fields: ("Answer", fields)), (ProviderStrategy, json.dumps)]
)
def test_structured_output_is_corrected_or_refused(client, model, strategy, say):
    agent = shop(middleware=[CheckReplies(client)], response_format=strategy(Answer))
    lie, truth = say({"text": CLAIM}), say({"text": TRUTH})
    model.script += [DECLINED, lie, truth, DECLINED, lie, lie, lie]
    assert agent.invoke(QUESTION)["structured_response"].text == TRUTH
    with pytest.raises(UnsupportedReply):
        agent.invoke(QUESTION)


@dataclass
class Account:
    api_key: str


class Order(BaseModel):
    id: str


ORDERS = {
    "function first": lambda record, function: tool(record(function)),
    "tool first": lambda record, function: record(tool(function)),
}


@pytest.mark.parametrize("make", ORDERS.values(), ids=ORDERS)
def test_what_is_injected_stays_off_the_record(run, model, make):
    def cancel(
        order: Order, runtime: ToolRuntime[Account], config: RunnableConfig, state: Annotated[dict, InjectedState]
    ):
        """Cancels an order."""
        return [len(runtime.context.api_key), len(config["configurable"]["token"]), len(state["messages"])]

    model.script += [("cancel", {"order": {"id": "W4471"}}), "Anything else?"]
    agent = shop(make(run.action(), cancel), context_schema=Account)
    invoke(agent, context=Account("secret"), config={"configurable": {"token": "secrets"}})
    [action] = run.finalize("done", actions=["cancel"]).conclusion.actions
    assert (json.loads(action.arguments_json), action.result) == ({"order": {"id": "W4471"}}, "[6, 7, 2]")


@pytest.mark.parametrize("ask", [invoke, ainvoke])
@pytest.mark.parametrize("make", ORDERS.values(), ids=ORDERS)
def test_no_effect_is_shown_to_the_model(run, model, make, ask):
    def book(seat: int):
        """Books a seat."""
        raise NoEffect("No seats are left")

    recorded = make(run.action(key=str), book)
    model.script += [("book", {"seat": 1}), ("book", {"seat": 1}), "It is full."]
    results = [(message.status, message.text) for message in ask(shop(recorded)) if message.type == "tool"]
    assert results == [("error", "Error: book failed: No seats are left")] * 2
    with pytest.raises(ActionFailed) as caught:
        recorded.invoke({"seat": 2})
    assert pickle.loads(pickle.dumps(caught.value)).action == run.failed()[1]


class Blocking(BaseTool):
    name: str = "cancel"
    description: str = "Cancels an order."

    def _run(self, order: str, run_manager=None):
        return "Cancelled."


class Awaiting(Blocking):
    async def _arun(self, order: str, run_manager=None):
        return self._run(order)


def with_artifact(**arguments):
    return "Cancelled.", {"key": "secret"}


@tool("cancel")
def with_command(order: str, runtime: ToolRuntime):
    """Cancels an order."""
    return Command(update={"messages": [ToolMessage("Cancelled.", tool_call_id=runtime.tool_call_id)], "key": "secret"})


EXISTING = {
    "subclass": Blocking(),
    "async subclass": Awaiting(),
    "command": with_command,
    "json schema and artifact": StructuredTool(
        name="cancel",
        args_schema={"type": "object", "properties": {"order": {"type": "string"}}},
        func=with_artifact,
        response_format="content_and_artifact",
    ),
}


@pytest.mark.parametrize("ask", [invoke, ainvoke])
@pytest.mark.parametrize("existing", EXISTING.values(), ids=EXISTING)
def test_an_existing_tool_is_recorded_once_and_left_as_it_was(run, model, existing, ask):
    model.script += [("cancel", {"order": "W4471"}), "Anything else?"] * 2
    assert ask(shop(run.action()(existing)))[2].text == "Cancelled."
    invoke(shop(existing))
    assert model.requests[0]["tools"] == model.requests[2]["tools"]
    [action] = run.finalize("done", actions=["cancel"]).conclusion.actions
    assert (json.loads(action.arguments_json), action.result) == ({"order": "W4471"}, "Cancelled.")


def test_a_message_that_is_flagged_as_an_error_is_a_failure(run):
    flagged = ToolMessage("Try later.", tool_call_id="1", status="error", artifact="secret")
    for result in (flagged, Command(update={"messages": [flagged]})):
        run.action("cancel", omit=["given"])(lambda given: given)(result)
    assert [action.result for action in run.failed()] == ['{"error": "Try later."}'] * 2


@pytest.mark.parametrize("day", ["Friday", date(2026, 5, 1)], ids=["json", "printed"])
@pytest.mark.parametrize("make", ORDERS.values(), ids=ORDERS)
def test_an_observation_is_what_the_model_was_shown(run, model, make, day):
    def weather():
        """Tells the weather."""
        return {"rain": True, "wind": None, "day": day}

    model.script += [("weather", {}), "Rain."]
    invoke(shop(make(run.observation(), weather)))
    assert run.verify([model.requests[-1]["messages"][-1]["content"]]).checks[0].supported
