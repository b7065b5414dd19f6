"""Records the function tools of the OpenAI Agents SDK."""

import dataclasses

from agents import FunctionSpanData, FunctionTool, ItemHelpers, function_tool, get_current_span
from openai.types.responses import ResponseFunctionToolCall

from ._function import Function, Wrap
from ._text import result_text

ANY_CALL = ResponseFunctionToolCall(type="function_call", call_id="", name="", arguments="")


def wrap_tool(tool: FunctionTool, wrap: Wrap) -> FunctionTool:
    """A copy whose function is wrapped. Outside that, the SDK has turned an exception into a text that hides it."""
    call = getattr(tool, "__wrapped__", None)
    if call is None:
        raise TypeError(f"{tool.name} was not made by function_tool: decorate the function that it calls")
    # With a declared output, the SDK shows the model JSON.
    function = Function(call, tool.name, show=show if tool.output_json_schema is None else result_text)
    rebuilt = function_tool(wrap(function), name_override=tool.name, strict_mode=tool.strict_json_schema)
    return dataclasses.replace(tool, on_invoke_tool=rebuilt.on_invoke_tool)


def is_calling() -> bool:
    """The SDK opens a span around each function tool, also when tracing is off."""
    span = get_current_span()
    return span is not None and isinstance(span.span_data, FunctionSpanData)


def show(result: object) -> str:
    output = ItemHelpers.tool_call_output_item(ANY_CALL, result)["output"]
    if isinstance(output, str):
        return output
    return "\n".join(part["text"] for part in output if part["type"] == "input_text")
