"""What a model says, in the three APIs' own forms: as one body, and as a stream of events."""

import json
import uuid
from dataclasses import dataclass

ARGUMENTS = {"order": "A-1042"}
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
SIGNATURE = "c2lnbmVk"


@dataclass(frozen=True)
class Turn:
    text: str = ""
    # The tool that it calls, with ARGUMENTS.
    call: str = ""
    reasoning: str = ""


def new_id(prefix):
    return prefix + uuid.uuid4().hex


def pieces(text):
    """Short enough to cut words and numbers apart, as tokens do."""
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def chat_body(turn):
    message = {"role": "assistant", "content": turn.text or None, "refusal": None}
    if turn.reasoning:
        message["reasoning_content"] = turn.reasoning
    if turn.call:
        function = {"name": turn.call, "arguments": json.dumps(ARGUMENTS)}
        message["tool_calls"] = [{"id": new_id("call_"), "type": "function", "function": function}]
    return {
        "id": new_id("chatcmpl-"),
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if turn.call else "stop"}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def chat_events(body):
    [choice] = body["choices"]
    message = choice["message"]
    deltas = [{"role": "assistant", "content": ""}]
    for field in ("reasoning_content", "content"):
        deltas += [{field: piece} for piece in pieces(message.get(field) or "")]
    for index, call in enumerate(message.get("tool_calls", [])):
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]})
        for piece in pieces(call["function"]["arguments"]):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    chunk = {**body, "object": "chat.completion.chunk", "usage": None}
    for delta in deltas:
        yield {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    yield {**chunk, "choices": [], "usage": body["usage"]}


def chat_stream(body):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in chat_events(body)) + "data: [DONE]\n\n"


def responses_body(turn):
    output = []
    if turn.reasoning:
        summary = [{"type": "summary_text", "text": turn.reasoning}]
        output.append({"type": "reasoning", "id": new_id("rs_"), "summary": summary, "encrypted_content": SIGNATURE})
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        message = {"id": new_id("msg_"), "role": "assistant", "content": content}
        output.append({"type": "message", "status": "completed", **message})
    if turn.call:
        call = {"id": new_id("fc_"), "call_id": new_id("call_"), "name": turn.call, "arguments": json.dumps(ARGUMENTS)}
        output.append({"type": "function_call", "status": "completed", **call})
    return {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": "completed",
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def item_events(item):
    if item["type"] == "function_call":
        yield "output_item.added", {"item": {**item, "arguments": "", "status": "in_progress"}}
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", {"delta": piece}
        yield "function_call_arguments.done", {"name": item["name"], "arguments": item["arguments"]}
    else:
        field, part_event, text_event = {
            "message": ("content", "content_part", "output_text"),
            "reasoning": ("summary", "reasoning_summary_part", "reasoning_summary_text"),
        }[item["type"]]
        [part] = item[field]
        place = {f"{field}_index": 0}
        yield "output_item.added", {"item": {**item, field: []}}
        yield f"{part_event}.added", {**place, "part": {**part, "text": ""}}
        for piece in pieces(part["text"]):
            yield f"{text_event}.delta", {**place, "delta": piece, "logprobs": []}
        yield f"{text_event}.done", {**place, "text": part["text"], "logprobs": []}
        yield f"{part_event}.done", {**place, "part": part}
    yield "output_item.done", {"item": item}


def responses_stream(body):
    begun = {"response": {**body, "status": "in_progress", "output": [], "usage": None}}
    events = [("created", begun), ("in_progress", begun)]
    for index, item in enumerate(body["output"]):
        events += [(kind, {"output_index": index, "item_id": item["id"], **data}) for kind, data in item_events(item)]
    events.append(("completed", {"response": body}))
    return "".join(
        named_event(f"response.{kind}", sequence_number=number, **data) for number, (kind, data) in enumerate(events)
    )


def messages_body(turn):
    content = []
    if turn.reasoning:
        content.append({"type": "thinking", "thinking": turn.reasoning, "signature": SIGNATURE})
    if turn.text:
        content.append({"type": "text", "text": turn.text})
    if turn.call:
        content.append({"type": "tool_use", "id": new_id("toolu_"), "name": turn.call, "input": ARGUMENTS})
    return {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": content,
        "stop_reason": "tool_use" if turn.call else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def block_deltas(block):
    """The block as it starts, and the deltas that complete it."""
    kind = block["type"]
    if kind == "tool_use":
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(json.dumps(block["input"]))]
        return {**block, "input": {}}, deltas
    deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
    if kind == "thinking":
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return {**dict.fromkeys(block, ""), "type": kind}, deltas


def messages_stream(body):
    begun = {**body, "content": [], "stop_reason": None, "usage": {**body["usage"], "output_tokens": 1}}
    events = [named_event("message_start", message=begun), named_event("ping")]
    for index, block in enumerate(body["content"]):
        start, deltas = block_deltas(block)
        events.append(named_event("content_block_start", index=index, content_block=start))
        events += [named_event("content_block_delta", index=index, delta=delta) for delta in deltas]
        events.append(named_event("content_block_stop", index=index))
    stop = {"stop_reason": body["stop_reason"], "stop_sequence": None}
    events.append(named_event("message_delta", delta=stop, usage={"output_tokens": OUTPUT_TOKENS}))
    return "".join(events) + named_event("message_stop")


def named_event(kind, **data):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n"


APIS = {
    "/v1/chat/completions": (chat_body, chat_stream),
    "/v1/responses": (responses_body, responses_stream),
    "/v1/messages": (messages_body, messages_stream),
}
