"""Checking a model's own words, with a run and without one."""

import openai
import pytest
from anthropic.types import TextBlock, ToolUseBlock
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall

from evidenced._transcript import transcript_json
from evidenced.v1.run_service_pb2 import GetRunRequest

ASK = {"role": "user", "content": "Please refund order W4471."}
CLAIM = "I've refunded $120."
SAID = {"role": "assistant", "content": CLAIM}
CALL = {"id": "1", "type": "function", "function": {"name": "refund_order", "arguments": "{}"}}


def dicts(result):
    return [ASK, {"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "tool_call_id": "1", "content": result}]


def chat_objects(result):
    call = ChatCompletionMessage(role="assistant", tool_calls=[CALL])
    return iter([ASK, call, dicts(result)[-1], ChatCompletionMessage(**SAID)])


def responses_body(result):
    call = ResponseFunctionToolCall(type="function_call", call_id="1", name="refund_order", arguments="{}")
    items = [ASK, call, {"type": "function_call_output", "call_id": "1", "output": result}, SAID]
    return {"input": items, "tools": openai.omit, "previous_response_id": openai.NOT_GIVEN, "timeout": object()}


def anthropic_objects(result):
    return [
        ASK,
        {"role": "assistant", "content": [ToolUseBlock(type="tool_use", id="1", name="refund_order", input={})]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": result}]},
        {"role": "assistant", "content": [TextBlock(type="text", text=CLAIM)]},
    ]


def langchain_objects(result):
    call = AIMessage("", tool_calls=[{"id": "1", "name": "refund_order", "args": {}}])
    return [HumanMessage(ASK["content"]), call, ToolMessage(result, tool_call_id="1"), AIMessage(CLAIM)]


@pytest.mark.parametrize(
    "form", [lambda result: [*dicts(result), SAID], chat_objects, responses_body, anthropic_objects, langchain_objects]
)
def test_every_form_of_conversation_is_checked(client, form):
    assert client.check(form('{"refunded": 120}')).passed
    assert not client.check(form('{"refunded": 80}')).passed
    declined = client.check(form("Error: card declined \ud800"))
    assert (declined.passed, declined.reply) == (False, CLAIM)
    assert declined.feedback.startswith("[evidenced]")


def test_tools_and_sources_are_evidence(client):
    def shipping():
        """Quotes shipping, which starts at $45."""

    reply, facts = "Shipping starts at $45.", dicts("Done.")
    assert not client.check(facts, reply=reply).passed
    assert client.check(facts, reply=reply, tools=[shipping]).passed
    assert client.check(facts, reply=reply, tools=[{"name": "shipping", "description": shipping.__doc__}]).passed
    assert client.check(reply=reply, sources={"rates": "Shipping: $45"}).passed
    assert not client.check(reply=reply, sources={"rates": "Shipping: $54"}).passed


def test_what_a_vendor_ran_for_langchain_counts(client):
    call = {"type": "server_tool_call", "id": "1", "name": "refund_order", "args": {}}
    for status, passed in (("success", True), ("error", False)):
        result = {"type": "server_tool_result", "tool_call_id": "1", "status": status, "output": "W4471"}
        reply = AIMessage(content_blocks=[call, result, {"type": "text", "text": "I've refunded it."}])
        assert client.check([ASK, reply]).passed == passed


def test_the_keys_in_a_request_are_not_sent():
    server = {"type": "mcp", "server_label": "shop", "authorization": "secret", "headers": {"key": "secret"}}
    assert "secret" not in transcript_json({"input": "Hello", "tools": [server], "api_key": "secret"}, None)


@pytest.mark.parametrize("messages", [CLAIM, [object()], ChatCompletionMessage(**SAID)])
def test_what_is_no_conversation_is_refused(client, messages):
    with pytest.raises(TypeError):
        client.check(messages)


def test_a_reply_is_checked_against_what_was_appended(client):
    with client.run(labels={"customer": "c-17"}) as run:
        assert not run.reply(CLAIM).accepted
        assert run.append(dicts('{"refunded": 120}')) > 0
        assert run.append(dicts('{"refunded": 120}')) == 0
        verdict = run.reply(CLAIM)
        assert (verdict.accepted, verdict.conclusion.reply, verdict.closed) == (True, CLAIM, False)
        assert not run.finalize("abstain", reply="I've refunded $130.").accepted
        assert run.reply("Goodbye.", keep_open=False).closed
    assert client.runs.GetRun(GetRunRequest(run_id=run.id)).run.labels == {"customer": "c-17"}
