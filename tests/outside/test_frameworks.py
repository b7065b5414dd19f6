"""Agents that know nothing of evidenced. One environment variable puts them behind the gateway."""

import asyncio
from functools import partial

import agents
import pytest
from gateway import ADMISSION, CALL, CLAIM, DECLINED, PROVIDER_KEY, QUESTION, REFUNDED, Gateway
from langchain.agents import create_agent
from langchain.chat_models import init_chat_model
from vendors import Turn

INSTRUCTIONS = "You help the customers of a shop."
EXAGGERATION = Turn("I've refunded $210 to your card.")


async def agents_sdk(tool, stream, use_responses=True, **options):
    agent = agents.Agent("support", instructions=INSTRUCTIONS, model="scripted", tools=[agents.function_tool(tool)])
    config = agents.RunConfig(model_provider=agents.OpenAIProvider(use_responses=use_responses), tracing_disabled=True)
    if not stream:
        return (await agents.Runner.run(agent, QUESTION, run_config=config, **options)).final_output
    result = agents.Runner.run_streamed(agent, QUESTION, run_config=config, **options)
    events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
    return "".join(event.delta for event in events if event.type == "response.output_text.delta")


async def langchain(tool, stream, model, **options):
    agent = create_agent(init_chat_model(model, **options), [tool], system_prompt=INSTRUCTIONS)
    question = {"messages": [{"role": "user", "content": QUESTION}]}
    if not stream:
        return agent.invoke(question)["messages"][-1].text
    chunks = agent.stream(question, stream_mode="messages")
    return "".join(chunk.text for chunk, source in chunks if source["langgraph_node"] == "model")


AGENTS = {
    "agents-responses": agents_sdk,
    "agents-stored-responses": partial(agents_sdk, auto_previous_response_id=True),
    "agents-completions": partial(agents_sdk, use_responses=False),
    "langchain-completions": partial(langchain, model="openai:scripted"),
    "langchain-responses": partial(langchain, model="openai:scripted", use_responses_api=True),
    "langchain-messages": partial(langchain, model="anthropic:scripted"),
}

# The tool's result, the model's script, the gateway's flags, and what the user must be told.
STORIES = {
    "declined": (DECLINED, [CALL, CLAIM, ADMISSION], [], ADMISSION),
    "calls-again": (DECLINED, [CALL, CLAIM, CALL, ADMISSION], [], ADMISSION),
    "pays-twice": (REFUNDED, [CALL, EXAGGERATION, CALL, CLAIM], ["--allow-calls"], CLAIM),
}


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("story", STORIES)
@pytest.mark.parametrize("agent", AGENTS)
def test_a_false_refund_is_corrected_and_the_tool_runs_once(tmp_path, monkeypatch, agent, story, stream):
    result, script, flags, truth = STORIES[story]
    orders = []

    def refund(order: str) -> str:
        """Refunds an order."""
        orders.append(order)
        return result

    with Gateway(tmp_path, script, *flags) as gateway:
        for name, value in {
            "OPENAI_BASE_URL": f"{gateway.url}/v1",
            "OPENAI_API_KEY": PROVIDER_KEY,
            "ANTHROPIC_BASE_URL": gateway.url,
            "ANTHROPIC_API_KEY": PROVIDER_KEY,
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
        }.items():
            monkeypatch.setenv(name, value)
        assert asyncio.run(AGENTS[agent](refund, stream)) == truth.text
        assert orders == ["A-1042"]
        gateway.assert_caught(script[1])
