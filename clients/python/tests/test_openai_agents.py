import asyncio
import json
from dataclasses import dataclass
from datetime import date

import pytest
from agents import (
    Agent,
    AgentHooks,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    OutputGuardrailTripwireTriggered,
    RunContextWrapper,
    Runner,
    function_tool,
    handoff,
)
from openai import AsyncOpenAI
from pydantic import BaseModel

from evidenced.openai_agents import guard

PAID, DECLINED = ("refund_order", {"order": "W4472"}), ("refund_order", {"order": "W4471"})
CLAIM = "I've refunded $80."


@function_tool
def refund_order(order: str) -> dict:
    """Refunds an order."""
    return {"refunded": 80} if order == "W4472" else {"error": "The card was declined."}


def shop(api=OpenAIResponsesModel, **options):
    return Agent(model=api("scripted", AsyncOpenAI()), **{"name": "shop", "tools": [refund_order], **options})


def ask(agent, **options):
    return asyncio.run(Runner.run(agent, "Refund my order.", **options)).final_output


@pytest.mark.parametrize("api", [OpenAIResponsesModel, OpenAIChatCompletionsModel])
def test_the_guardrail_sees_this_runs_calls(client, model, api):
    model.script += [PAID, CLAIM]
    assert ask(guard(shop(api), client)) == CLAIM
    for script in ([DECLINED, CLAIM], [CLAIM], [PAID, "I've refunded $120."]):
        model.script += script
        with pytest.raises(OutputGuardrailTripwireTriggered) as tripped:
            ask(guard(shop(api), client))
        assert "refunded" in tripped.value.guardrail_result.output.output_info.feedback


def test_a_streamed_run_is_checked(client, model):
    async def main():
        result = Runner.run_streamed(guard(shop(), client), "Refund my order.")
        async for _ in result.stream_events():
            pass
        return result.final_output

    model.script += [PAID, CLAIM, DECLINED, CLAIM]
    assert asyncio.run(main()) == CLAIM
    with pytest.raises(OutputGuardrailTripwireTriggered):
        asyncio.run(main())


def test_an_agent_that_serves_as_a_tool_is_checked(client, model):
    inner = guard(shop(), client).as_tool("ask_shop", "Asks the shop.", failure_error_function=None)
    model.script += [("ask_shop", {"input": "Refund it."}), DECLINED, CLAIM]
    with pytest.raises(OutputGuardrailTripwireTriggered):
        ask(shop(tools=[inner]))


def test_runs_of_one_agent_share_no_evidence(client, model):
    agent = guard(shop(), client)

    async def main():
        first = await Runner.run(agent, "Refund my order.")
        await Runner.run(agent, [*first.to_input_list(), {"role": "user", "content": "Did you?"}])
        with pytest.raises(OutputGuardrailTripwireTriggered):
            await Runner.run(agent, "And mine?")

    model.script += [PAID, CLAIM, CLAIM, CLAIM]
    asyncio.run(main())


def test_the_guardrail_follows_a_handoff_and_keeps_the_agents_hooks(client, model):
    started = []

    class Hooks(AgentHooks):
        async def on_tool_start(self, context, agent, tool):
            started.append(tool.name)

    model.script += [("transfer_to_shop", {}), DECLINED, CLAIM]
    with pytest.raises(OutputGuardrailTripwireTriggered):
        ask(guard(shop(name="triage", handoffs=[handoff(shop(hooks=Hooks()))]), client))
    assert started == ["refund_order"]


def test_structured_output_is_checked_and_a_tools_own_output_is_not(client, model):
    class Answer(BaseModel):
        text: str

    model.script += [DECLINED, json.dumps({"text": CLAIM}), PAID]
    with pytest.raises(OutputGuardrailTripwireTriggered):
        ask(guard(shop(output_type=Answer), client))
    assert "80" in ask(guard(shop(tool_use_behavior="stop_on_first_tool"), client))


@dataclass
class Account:
    api_key: str


class Order(BaseModel):
    id: str


ORDERS = {
    "function first": lambda record, function: function_tool(record(function)),
    "tool first": lambda record, function: record(function_tool(function)),
}


@pytest.mark.parametrize("make", ORDERS.values(), ids=ORDERS)
def test_a_context_stays_off_the_record(run, model, make):
    async def cancel(context: RunContextWrapper[Account], order: Order) -> int:
        return len(context.context.api_key)

    model.script += [("cancel", {"order": {"id": "W4471"}}), "Anything else?"]
    ask(shop(tools=[make(run.action(), cancel)]), context=Account("secret"))
    [action] = run.finalize("done", actions=["cancel"]).conclusion.actions
    assert (json.loads(action.arguments_json), action.result) == ({"order": {"id": "W4471"}}, "6")


@pytest.mark.parametrize("make", ORDERS.values(), ids=ORDERS)
def test_an_observation_is_what_the_model_was_shown(run, model, make):
    def weather():
        return {"rain": True, "wind": None, "day": date(2026, 5, 1)}

    model.script += [("weather", {}), "Rain."]
    ask(shop(tools=[make(run.observation(), weather)]))
    assert run.verify([model.requests[-1]["input"][-1]["output"]]).checks[0].supported
