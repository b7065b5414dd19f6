//! A choice as a list of parts, whichever API it is of, so that one response can be made of two.
//!
//! The parts are Anthropic's blocks, the Responses API's items, or a Chat Completions message followed by its calls.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{
    Api,
    json::{append, list, member, remove, set, text},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Words,
    Reasoning,
    /// A call that is made only if the caller gets it.
    Call,
    /// A call that the vendor has made, or its result.
    VendorsCall,
    Other,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: Kind,
    pub value: Value,
}

/// One answer of a model.
#[derive(Clone, Debug)]
pub struct Choice {
    api: Api,
    /// What holds the parts: a choice of Chat Completions, or else the whole response.
    holder: Value,
    pub parts: Vec<Part>,
}

impl Choice {
    pub fn all(api: Api, response: &Value) -> Vec<Self> {
        match api {
            Api::ChatCompletions => list(response, "choices").iter().map(Self::of_chat).collect(),
            Api::Responses => vec![Self::of_list(api, response, "output")],
            Api::Messages => vec![Self::of_list(api, response, "content")],
        }
    }

    fn of_chat(choice: &Value) -> Self {
        let mut holder = choice.clone();
        let mut message = member(&mut holder, "message").take();
        let mut calls = list(&message, "tool_calls").to_vec();
        remove(&mut message, "tool_calls");
        if let Some(call) = remove(&mut message, "function_call").filter(|call| !call.is_null()) {
            calls.push(json!({"function_call": call}));
        }
        let mut parts = vec![Part { kind: Kind::Words, value: message }];
        parts.extend(calls.into_iter().map(|value| Part { kind: Kind::Call, value }));
        Self { api: Api::ChatCompletions, holder, parts }
    }

    fn of_list(api: Api, response: &Value, key: &str) -> Self {
        let values = list(response, key);
        let answered: HashSet<&str> = values.iter().filter_map(answered_call).collect();
        let parts = values.iter().map(|value| Part { kind: kind(value, &answered), value: value.clone() }).collect();
        let mut holder = response.clone();
        member(&mut holder, key).take();
        Self { api, holder, parts }
    }

    pub fn id(&self) -> &str {
        text(&self.holder, "id")
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.parts.iter().filter(|part| part.kind == kind).count()
    }

    /// The parts that are wanted, each with the reasoning that led to it. The APIs refuse reasoning that leads nowhere.
    pub fn select(&self, is_wanted: impl Fn(&Part) -> bool) -> Vec<Part> {
        let runs = self.parts.split_inclusive(|part| part.kind != Kind::Reasoning);
        let wanted = runs.filter(|run| run.last().is_some_and(|last| last.kind != Kind::Reasoning && is_wanted(last)));
        wanted.flatten().cloned().collect()
    }

    /// What is delivered when `newer` corrects this choice. Each call of either is in it once.
    pub fn corrected_by(&self, newer: &Self) -> Self {
        if self.count(Kind::Call) == 0 {
            let mut parts = self.select(|part| part.kind != Kind::Words);
            parts.extend_from_slice(&newer.parts);
            return Self { api: self.api, holder: newer.holder.clone(), parts };
        }
        // The calls are tied to this choice's id and reasoning, so only its words change.
        let mut words: Vec<Part> = newer.parts.iter().filter(|part| part.kind == Kind::Words).cloned().collect();
        let last = self.parts.iter().rposition(|part| part.kind == Kind::Words);
        let mut corrected = Self { api: self.api, holder: self.holder.clone(), parts: Vec::new() };
        for (index, part) in self.parts.iter().enumerate() {
            if Some(index) == last {
                corrected.parts.extend(self.reworded(part, std::mem::take(&mut words)));
            } else if part.kind != Kind::Words {
                corrected.parts.push(part.clone());
            } else if self.api == Api::Responses {
                corrected.parts.pop_if(|before| before.kind == Kind::Reasoning);
            }
        }
        if self.api == Api::ChatCompletions {
            set(&mut corrected.holder, "logprobs", newer.holder["logprobs"].clone());
        }
        corrected
    }

    fn reworded(&self, old: &Part, words: Vec<Part>) -> Vec<Part> {
        let mut part = old.clone();
        match self.api {
            Api::Messages => return words,
            Api::Responses => {
                let content = words.iter().flat_map(|message| list(&message.value, "content")).cloned();
                set(&mut part.value, "content", content.collect::<Value>());
            }
            Api::ChatCompletions => {
                for key in ["content", "refusal", "annotations", "audio"] {
                    remove(&mut part.value, key);
                    if let Some(value) = words.first().and_then(|message| message.value.get(key)) {
                        set(&mut part.value, key, value.clone());
                    }
                }
            }
        }
        vec![part]
    }

    /// Adds to the last text, which leaves the offsets of citations true. Returns false if there is none to carry it.
    pub fn append(&mut self, more: &str) -> bool {
        let words = self.parts.iter_mut().rfind(|part| part.kind == Kind::Words);
        let Some(mut holder) = words.map(|part| &mut part.value) else { return false };
        if !holder["audio"].is_null() {
            return false;
        }
        if let Some(last) = list(holder, "content").len().checked_sub(1) {
            holder = &mut holder["content"][last];
        }
        let has_text = |key: &&str| !text(holder, key).is_empty() || (*key == "text" && holder["text"].is_string());
        let Some(key) = ["content", "refusal", "text"].into_iter().find(has_text) else { return false };
        append(member(holder, key), more.into());
        true
    }

    /// The inverse of [`Self::all`]. `first` is the response that a completion takes its other members from.
    pub fn join(choices: Vec<Self>, mut first: Value) -> Value {
        let mut of_chat = Vec::new();
        for Self { api, mut holder, parts } in choices {
            let values = parts.into_iter().map(|part| part.value);
            if api != Api::ChatCompletions {
                set(&mut holder, if api == Api::Messages { "content" } else { "output" }, values.collect::<Value>());
                // Some servers repeat the text here.
                remove(&mut holder, "output_text");
                return holder;
            }
            set(&mut holder, "message", values.reduce(with_call).unwrap_or_default());
            set(&mut holder, "index", of_chat.len());
            of_chat.push(holder);
        }
        set(&mut first, "choices", of_chat);
        first
    }
}

fn with_call(mut message: Value, mut call: Value) -> Value {
    match remove(&mut call, "function_call") {
        Some(call) => set(&mut message, "function_call", call),
        None => append(member(&mut message, "tool_calls"), json!([call])),
    }
    message
}

/// The id of the call that this part is the result of.
fn answered_call(part: &Value) -> Option<&str> {
    if text(part, "type").ends_with("_output") { part["call_id"].as_str() } else { part["tool_use_id"].as_str() }
}

fn kind(part: &Value, answered: &HashSet<&str>) -> Kind {
    let call = |id: &str| if answered.contains(id) { Kind::VendorsCall } else { Kind::Call };
    match text(part, "type") {
        "text" | "message" => Kind::Words,
        "reasoning" | "thinking" | "redacted_thinking" => Kind::Reasoning,
        "function_call" | "custom_tool_call" | "mcp_approval_request" => Kind::Call,
        kind if kind.ends_with("tool_use") => call(text(part, "id")),
        _ if answered_call(part).is_some() => Kind::VendorsCall,
        _ if part["call_id"].is_string() => call(text(part, "call_id")),
        kind if kind.ends_with("_call") => Kind::VendorsCall,
        _ if part["role"] == "assistant" => Kind::Words,
        _ => Kind::Other,
    }
}
