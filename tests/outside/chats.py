"""One conversation through each API's official SDK, behind one interface."""

from dataclasses import dataclass

import anthropic
import openai
from gateway import PROVIDER_KEY

SCHEMA = {
    "type": "object",
    "properties": {"order": {"type": "string"}},
    "required": ["order"],
    "additionalProperties": False,
}
REFUND = {"name": "refund", "description": "Refunds an order."}


@dataclass
class Reply:
    text: str
    call_ids: list[str]
    reasoning: str
    # Input and output.
    tokens: tuple[int, int]


class Chat:
    """`say` and `report` each make one request. `headers` are those of the latest response."""

    def __init__(self, url, stream, **options):
        self.stream, self.options, self.history = stream, options, []
        hooks = {"response": [lambda response: setattr(self, "headers", response.headers)]}
        self.client = self.connect(
            url, api_key=PROVIDER_KEY, http_client=self.sdk.DefaultHttpxClient(event_hooks=hooks)
        )

    def say(self, text):
        self.history.append({"role": "user", "content": text})
        return self.ask()

    def report(self, reply, result):
        """Gives the model the result of the one call that it made."""
        [call_id] = reply.call_ids
        self.history.append(self.result(call_id, result))
        return self.ask()

    @property
    def verdict(self):
        return self.headers["evidenced-verdict"]


class OpenAIChat(Chat):
    sdk = openai

    def connect(self, url, **options):
        return openai.OpenAI(base_url=f"{url}/v1", **options)


class Completions(OpenAIChat):
    format_option = "response_format"

    def result(self, call_id, result):
        return {"role": "tool", "tool_call_id": call_id, "content": result}

    def ask(self):
        tools = [{"type": "function", "function": {**REFUND, "parameters": SCHEMA, "strict": True}}]
        request = {"model": "scripted", "messages": self.history, "tools": tools, **self.options}
        if self.stream:
            with self.client.chat.completions.stream(**request, stream_options={"include_usage": True}) as events:
                completion = events.get_final_completion()
        else:
            completion = self.client.chat.completions.parse(**request)
        message, usage = completion.choices[0].message, completion.usage
        self.history.append(message.to_dict(warnings=False))
        call_ids = [call.id for call in message.tool_calls or []]
        reasoning = getattr(message, "reasoning_content", "")
        return Reply(message.content or "", call_ids, reasoning, (usage.prompt_tokens, usage.completion_tokens))


class Responses(OpenAIChat):
    format_option = "text_format"

    def result(self, call_id, result):
        return {"type": "function_call_output", "call_id": call_id, "output": result}

    def remember(self, response):
        self.history += [item.to_dict(warnings=False) for item in response.output]

    def ask(self):
        tools = [{"type": "function", **REFUND, "parameters": SCHEMA, "strict": True}]
        request = {"model": "scripted", "input": self.history, "tools": tools, **self.options}
        if self.stream:
            with self.client.responses.stream(**request) as events:
                shown = "".join(event.delta for event in events if event.type == "response.output_text.delta")
                response = events.get_final_response()
            # The last event repeats the text, and a user is shown the deltas.
            assert shown == response.output_text
        else:
            response = self.client.responses.parse(**request)
        self.remember(response)
        call_ids = [item.call_id for item in response.output if item.type == "function_call"]
        reasoning = "".join(part.text for item in response.output if item.type == "reasoning" for part in item.summary)
        tokens = response.usage.input_tokens, response.usage.output_tokens
        return Reply(response.output_text, call_ids, reasoning, tokens)


class StoredResponses(Responses):
    """Leaves the history to the vendor."""

    def remember(self, response):
        self.history = []
        self.options["previous_response_id"] = response.id


class Messages(Chat):
    sdk = anthropic
    format_option = "output_format"

    def connect(self, url, **options):
        return anthropic.Anthropic(base_url=url, **options)

    def result(self, call_id, result):
        return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call_id, "content": result}]}

    def ask(self):
        tools = [{**REFUND, "input_schema": SCHEMA}]
        request = {"model": "scripted", "max_tokens": 2048, "messages": self.history, "tools": tools, **self.options}
        if self.stream:
            with self.client.messages.stream(**request) as events:
                message = events.get_final_message()
        else:
            message = self.client.messages.parse(**request)
        self.history.append({"role": "assistant", "content": message.content})
        text = "".join(block.text for block in message.content if block.type == "text")
        call_ids = [block.id for block in message.content if block.type == "tool_use"]
        reasoning = "".join(block.thinking for block in message.content if block.type == "thinking" and block.signature)
        return Reply(text, call_ids, reasoning, (message.usage.input_tokens, message.usage.output_tokens))
