"""An ordinary tool-calling agent for a shop, which can be gated in two ways. It needs `pip install openai`.

Through the gateway, only the base URL changes:

    evidenced gateway --upstream https://api.openai.com --no-record
    OPENAI_BASE_URL=http://127.0.0.1:8871/v1 python chat.py MODEL "Please refund order W4471."

In its own loop, it records the conversation with the server at EVIDENCED_URL, whose key is in EVIDENCED_KEY:

    python chat.py --own-loop MODEL "Please refund order W4471."
"""

import argparse
import json
import os
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessage

from evidenced import Client, Run

INSTRUCTIONS = "You help the customers of a camera shop with their orders."
MAX_STEPS = 10
CORRECTIONS = 2
GIVING_UP = "Sorry, I cannot confirm what has happened. Please ask our staff."
ORDERS = {"W4471": {"total": 120, "card": "expired"}, "W4472": {"total": 80, "card": "valid"}}


def get_order(order_id: str) -> object:
    """Looks up an order."""
    return ORDERS[order_id]


def refund_order(order_id: str) -> object:
    """Refunds an order in full."""
    if ORDERS[order_id]["card"] != "valid":
        return {"error": "The card was declined."}
    return {"refunded": ORDERS[order_id]["total"]}


FUNCTIONS = {function.__name__: function for function in (get_order, refund_order)}
PARAMETERS: dict[str, object] = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}},
    "required": ["order_id"],
}
TOOLS: list[ChatCompletionFunctionToolParam] = [
    {"type": "function", "function": {"name": name, "description": function.__doc__ or "", "parameters": PARAMETERS}}
    for name, function in FUNCTIONS.items()
]


def call_tool(name: str, arguments: str) -> str:
    try:
        return json.dumps(FUNCTIONS[name](**json.loads(arguments)))
    except (KeyError, TypeError, ValueError) as error:
        return json.dumps({"error": f"No such tool, argument or order: {error}"})


class Agent:
    def __init__(self, model: str, question: str) -> None:
        self.chat = OpenAI().chat.completions
        self.model = model
        self.messages: list[Any] = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": question}]

    def ask(self, *extra: Any, may_call: bool = True) -> ChatCompletionMessage:
        completion = self.chat.create(
            model=self.model, messages=[*self.messages, *extra], tools=TOOLS, tool_choice="auto" if may_call else "none"
        )
        return completion.choices[0].message

    def answer(self) -> str:
        """The usual loop, which knows nothing of the gate."""
        for _ in range(MAX_STEPS):
            message = self.ask()
            if not message.tool_calls:
                return message.content or GIVING_UP
            self.messages.append(message)
            for call in message.tool_calls:
                if call.type == "function":
                    result = call_tool(call.function.name, call.function.arguments)
                    self.messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
        return GIVING_UP


def checked_answer(agent: Agent, run: Run) -> str:
    reply = agent.answer()
    run.append(agent.messages, tools=TOOLS)
    verdict = run.reply(reply)
    for _ in range(CORRECTIONS):
        if verdict.accepted:
            break
        feedback = "\n".join(refusal.message for refusal in verdict.refusals)
        # No tool runs for a correction, or a false alarm could pay someone twice.
        message = agent.ask(
            {"role": "assistant", "content": reply}, {"role": "user", "content": feedback}, may_call=False
        )
        if message.content and not message.tool_calls:
            reply = message.content
            verdict = run.reply(reply)
    return reply if verdict.accepted else GIVING_UP


def main() -> None:
    parser = argparse.ArgumentParser(description="Answer a customer of a shop.")
    parser.add_argument("--own-loop", action="store_true", help="check the reply here, and not in a gateway")
    parser.add_argument("model")
    parser.add_argument("question")
    arguments = parser.parse_args()
    agent = Agent(arguments.model, arguments.question)
    if not arguments.own_loop:
        print(agent.answer())
        return
    address = os.environ.get("EVIDENCED_URL", "http://127.0.0.1:8870")
    with Client(address) as client, client.run(labels={"agent": "shop"}) as run:
        print(checked_answer(agent, run))


if __name__ == "__main__":
    main()
