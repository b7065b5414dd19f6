"""A conversation as its harness holds it, as the JSON that the server reads."""

import inspect
import json
from collections.abc import Iterable, Mapping
from typing import Any

from ._claims import listed
from ._contexts import is_instance

# A list of messages or a request body, of OpenAI's or Anthropic's APIs, or a list of LangChain's messages.
Transcript = Iterable[object] | Mapping[str, object]

# What a request shows the model. Its other members, such as `extra_headers`, may hold keys.
SHOWN = (
    "messages",
    "input",
    "system",
    "instructions",
    "tools",
    "functions",
    "previous_response_id",
    "conversation",
    "prompt",
    "web_search_options",
)
# The members by which the server knows a tool. Those of a hosted MCP server include its credentials.
TOOL_MEMBERS = ("type", "name", "description", "annotations", "function", "custom", "tools")


def transcript_json(transcript: Transcript, tools: Iterable[object] | None) -> str:
    body: dict[str, Any]
    if isinstance(transcript, Mapping):
        body = {name: transcript[name] for name in SHOWN if _is_given(transcript.get(name))}
    elif hasattr(transcript, "model_dump"):
        raise TypeError(f"expected a list of messages or a request body, not one {type(transcript).__name__}")
    else:
        body = {"messages": listed(transcript)}
    if _is_given(tools):
        body["tools"] = tools
    if "tools" in body:
        body["tools"] = [_tool(tool) for tool in listed(body["tools"])]
    # Protobuf refuses lone surrogates, which Python's strings can hold.
    return json.dumps(body, ensure_ascii=False, default=_plain).encode(errors="replace").decode()


def _is_given(value: object) -> bool:
    return value is not None and not any(is_instance(value, sdk, "NotGiven", "Omit") for sdk in ("openai", "anthropic"))


def _plain(value: Any) -> object:
    if is_instance(value, "langchain_core", "BaseMessage"):
        from ._langchain_messages import to_message

        return to_message(value)
    if not _is_given(value):
        return None
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True, warnings=False)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"a conversation cannot hold a {type(value).__name__}")


def _tool(tool: object) -> dict[str, object]:
    if inspect.isroutine(tool):
        return {"name": tool.__name__, "description": inspect.getdoc(tool)}
    if isinstance(tool, Mapping):
        members = {name: tool.get(name) for name in TOOL_MEMBERS}
    else:
        members = {name: getattr(tool, name, None) for name in TOOL_MEMBERS}
        # The Agents SDK and LangChain's MCP adapter each keep MCP's `readOnlyHint` in a place of their own.
        if hints := getattr(tool, "mcp_annotations", None):
            members["annotations"] = hints
        elif is_instance(tool, "langchain_core", "BaseTool"):
            members["annotations"] = {"readOnlyHint": (getattr(tool, "metadata", None) or {}).get("readOnlyHint")}
    return {name: value for name, value in members.items() if value is not None}
