"""LangChain's messages, in the shapes that the server reads.

LangChain's own `convert_to_openai_messages` loses that a tool failed, and leaves each vendor's blocks as they are.
"""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ChatMessage, FunctionMessage, SystemMessage, ToolMessage

# The server takes a part of any type that it does not know for something that the model saw and it cannot.
UNREADABLE = {"type": "image"}


def to_message(message: BaseMessage) -> dict[str, object]:
    content = [part for block in message.content_blocks for part in _parts(block)]
    if isinstance(message, AIMessage):
        calls = [
            {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}
            for call in message.tool_calls
        ]
        return {"role": "assistant", "content": content + calls}
    if isinstance(message, ToolMessage):
        failed = message.status == "error"
        return {"role": "tool", "tool_call_id": message.tool_call_id, "content": content or "", "is_error": failed}
    if isinstance(message, FunctionMessage):
        return {"role": "function", "name": message.name, "content": content or ""}
    if isinstance(message, ChatMessage):
        return {"role": message.role, "content": content}
    return {"role": "system" if isinstance(message, SystemMessage) else "user", "content": content}


def _parts(block: Mapping[str, Any]) -> list[Mapping[str, object]]:
    match block["type"]:
        case "text" | "text-plain" if "text" in block:
            return [{"type": "text", "text": block["text"]}]
        case "reasoning" | "tool_call" | "tool_call_chunk" | "invalid_tool_call":
            return []
        case "server_tool_call":
            return [{"type": "server_tool_use", "id": block["id"], "name": block["name"], "input": block.get("args")}]
        case "server_tool_result":
            result = {"tool_use_id": block["tool_call_id"], "is_error": block.get("status") == "error"}
            # A vendor's search shows the model more than its result holds.
            return [{"type": "mcp_tool_result", "content": block.get("output"), **result}, UNREADABLE]
        case _:
            return [UNREADABLE]
