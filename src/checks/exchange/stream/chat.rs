//! The chunks of OpenAI's Chat Completions API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Accumulator, Events, Flaw};
use crate::checks::exchange::json::{append, list, member, remove, set, text, update, with};

/// Members that some servers repeat in each delta, where all others come in pieces.
const WHOLE: [&str; 3] = ["role", "type", "id"];

#[derive(Default)]
pub struct Completion {
    head: Value,
    choices: BTreeMap<u64, Choice>,
}

#[derive(Default)]
struct Choice {
    head: Value,
    message: Value,
    calls: BTreeMap<u64, Value>,
}

impl Accumulator for Completion {
    fn push(&mut self, mut chunk: Value) -> Result<(), Flaw> {
        if let Some(Value::Array(choices)) = remove(&mut chunk, "choices") {
            for choice in choices {
                self.choices.entry(choice["index"].as_u64().unwrap_or_default()).or_default().push(choice);
            }
        }
        update(&mut self.head, chunk);
        Ok(())
    }

    fn finish(mut self, is_done: bool) -> Result<Value, Flaw> {
        let has_finished = |choice: &Choice| !text(&choice.head, "finish_reason").is_empty();
        if !is_done && (self.choices.is_empty() || !self.choices.values().all(has_finished)) {
            return Err(Flaw::BrokeOff);
        }
        remove(&mut self.head, "obfuscation");
        remove(&mut self.head, "type");
        set(&mut self.head, "object", "chat.completion");
        set(&mut self.head, "choices", self.choices.into_values().map(Choice::finish).collect::<Value>());
        Ok(self.head)
    }
}

impl Choice {
    fn push(&mut self, mut choice: Value) {
        let mut delta = remove(&mut choice, "delta").unwrap_or_default();
        if let Some(Value::Array(calls)) = remove(&mut delta, "tool_calls") {
            calls.into_iter().for_each(|call| self.push_call(call));
        }
        merge(&mut self.message, delta);
        if let Some(logprobs) = remove(&mut choice, "logprobs") {
            merge(member(&mut self.head, "logprobs"), logprobs);
        }
        update(&mut self.head, choice);
    }

    fn push_call(&mut self, mut piece: Value) {
        // Some servers leave the index out, and then a new id starts a new call.
        let implied = self.calls.last_key_value().map_or(0, |(index, last)| {
            let is_new = !text(&piece, "id").is_empty() && piece["id"] != last["id"];
            index.saturating_add(is_new.into())
        });
        let index = remove(&mut piece, "index").and_then(|index| index.as_u64()).unwrap_or(implied);
        merge(self.calls.entry(index).or_default(), piece);
    }

    fn finish(mut self) -> Value {
        let mut message = json!({"role": "assistant", "content": null});
        update(&mut message, self.message);
        // Words under another role would not be read as a reply.
        set(&mut message, "role", "assistant");
        if !self.calls.is_empty() {
            set(&mut message, "tool_calls", self.calls.into_values().collect::<Value>());
        }
        set(&mut self.head, "message", message);
        self.head
    }
}

fn merge(target: &mut Value, delta: Value) {
    let Value::Object(delta) = delta else { return append(target, delta) };
    for (key, piece) in delta {
        let old = member(target, &key);
        let is_known = WHOLE.contains(&key.as_str()) && old.as_str().is_some_and(|old| !old.is_empty());
        if !is_known {
            merge(old, piece);
        }
    }
}

pub fn write(completion: &Value, events: &mut Events) {
    let mut head = with(completion, "object", "chat.completion.chunk");
    remove(&mut head, "choices");
    let usage = remove(&mut head, "usage").unwrap_or_default();
    for (index, choice) in list(completion, "choices").iter().enumerate() {
        let mut push = |choice: Value| events.push(&with(&head, "choices", [choice]));
        let piece = |delta: Value| json!({"index": index, "delta": delta, "finish_reason": null});
        let mut last = with(choice, "delta", json!({}));
        let mut message = remove(&mut last, "message").unwrap_or_default();
        let calls = remove(&mut message, "tool_calls").unwrap_or_default();
        remove(&mut message, "role");
        push(piece(json!({"role": "assistant"})));
        push(piece(message));
        for (index, call) in calls.as_array().into_iter().flatten().enumerate() {
            push(piece(json!({"tool_calls": [with(call, "index", index)]})));
        }
        set(&mut last, "index", index);
        push(last);
    }
    if !usage.is_null() {
        update(&mut head, json!({"choices": [], "usage": usage}));
        events.push(&head);
    }
    events.push_data("[DONE]");
}
