"""An output guardrail for the OpenAI Agents SDK. It needs the extra `evidenced[openai-agents]`."""

import asyncio
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    AgentHookContext,
    AgentHooks,
    GuardrailFunctionOutput,
    ModelResponse,
    OutputGuardrail,
    RunContextWrapper,
    Tool,
    TResponseInputItem,
)

from ._client import Client

__all__ = ["guard"]

AgentT = TypeVar("AgentT", bound=Agent[Any])
Context = RunContextWrapper[Any]

NAME = "evidenced"


def guard(agent: AgentT, client: Client) -> AgentT:
    """Adds an output guardrail to `agent`, and to each agent that it hands off to, and returns `agent`.

    A reply that fails raises OutputGuardrailTripwireTriggered, whose `guardrail_result.output.output_info` is the
    CheckReplyResponse. The model is not asked again, so no tool runs twice.
    """
    hooks = agent.hooks if isinstance(agent.hooks, _Hooks) else _Hooks(agent.hooks or AgentHooks(), client)
    agent.hooks = hooks
    others = [guardrail for guardrail in agent.output_guardrails if guardrail.name != NAME]
    agent.output_guardrails = [*others, OutputGuardrail(hooks.check, NAME)]
    return agent


@dataclass
class _Seen:
    """What the model was shown in one run, and what it last wrote."""

    instructions: str | None = None
    input: list[Any] = field(default_factory=list)
    output: list[Any] = field(default_factory=list)

    def ends_in_reply(self) -> bool:
        """Otherwise the run's output is a tool's own result, or empty."""
        if any(item.type == "function_call" for item in self.output):
            return False
        parts = [part for item in self.output if item.type == "message" for part in item.content]
        return any(part.type == "output_text" and part.text.strip() for part in parts)


class _Hooks(AgentHooks[Any]):
    """The SDK shows a guardrail the run's first input and its last output, but no tool call. Hooks see those."""

    def __init__(self, inner: AgentHooks[Any], client: Client) -> None:
        self._inner = inner
        self._client = client
        self._runs: WeakKeyDictionary[Context, _Seen] = WeakKeyDictionary()
        # The tools of MCP servers are not in `agent.tools`, so they are noted when they are called.
        self._called: dict[str, Tool] = {}

    async def check(self, context: Context, agent: Agent[Any], output: object) -> GuardrailFunctionOutput:
        if agent.hooks is not self:
            raise RuntimeError(f"the hooks of {agent.name} were replaced after guard(), so call guard() again")
        seen = self._runs.get(context, _Seen())
        if not seen.ends_in_reply():
            return GuardrailFunctionOutput(output_info=None, tripwire_triggered=False)
        request = {"instructions": seen.instructions, "input": seen.input + seen.output}
        tools = self._called | {tool.name: tool for tool in agent.tools}
        verdict = await asyncio.to_thread(self._client.check, request, tools=tools.values())
        return GuardrailFunctionOutput(output_info=verdict, tripwire_triggered=not verdict.passed)

    async def on_llm_start(
        self, context: Context, agent: Agent[Any], system_prompt: str | None, input_items: list[TResponseInputItem]
    ) -> None:
        self._runs[context] = _Seen(system_prompt, list(input_items))
        await self._inner.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Context, agent: Agent[Any], response: ModelResponse) -> None:
        self._runs.setdefault(context, _Seen()).output = list(response.output)
        await self._inner.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Context, agent: Agent[Any], tool: Tool) -> None:
        self._called[tool.name] = tool
        await self._inner.on_tool_start(context, agent, tool)

    async def on_handoff(self, context: Context, agent: Agent[Any], source: Agent[Any]) -> None:
        # Only the guardrails of a run's last agent are run.
        guard(agent, self._client)
        await self._inner.on_handoff(context, agent, source)

    async def on_start(self, context: AgentHookContext[Any], agent: Agent[Any]) -> None:
        await self._inner.on_start(context, agent)

    async def on_end(self, context: AgentHookContext[Any], agent: Agent[Any], output: Any) -> None:
        await self._inner.on_end(context, agent, output)

    async def on_tool_end(self, context: Context, agent: Agent[Any], tool: Tool, result: object) -> None:
        await self._inner.on_tool_end(context, agent, tool, result)
