//! The request that asks a model to correct its reply: the caller's own, with the failed replies and their feedback.

use serde_json::{Result, Value, json};

use super::{
    Api,
    body::{Body, Entry},
    json::{list, remove, text},
    parts::{Choice, Kind, Part},
};

/// A reply that failed, and what the model is told about it.
pub struct Round {
    pub choice: Choice,
    pub feedback: String,
    /// A try that answered this feedback, and was set aside.
    pub refused: Option<Choice>,
}

/// `rounds` begins with the first response. Calls are never shown, since each API wants a result after a call.
pub fn append(api: Api, body: &mut Body, rounds: &[Round]) -> Result<()> {
    if api == Api::Responses {
        return append_items(body, rounds);
    }
    let mut messages = Entry::all(body, "messages");
    let prefill = messages.last().map(Entry::value).filter(|last| api == Api::Messages && is_prefill(last));
    for round in rounds {
        let reply = if api == Api::Messages { blocks(&round.choice) } else { chat_message(&round.choice) };
        messages.extend([reply, user(&round.feedback)].map(Entry::New));
    }
    // The caller expects the reply to go on from its own opening.
    messages.extend(prefill.map(Entry::New));
    body.set("messages", messages)
}

fn user(content: &str) -> Value {
    json!({"role": "user", "content": content})
}

fn is_prefill(message: &Value) -> bool {
    message["role"] == "assistant" && list(message, "content").iter().all(|block| block["type"] == "text")
}

/// A response's message has members that a request may not have.
fn chat_message(choice: &Choice) -> Value {
    let message = choice.parts.first().map_or(&Value::Null, |part| &part.value);
    let forms = [&message["content"], &message["refusal"], &message["audio"]["transcript"]];
    json!({"role": "assistant", "content": forms.into_iter().find(|words| !words.is_null() && *words != "")})
}

fn blocks(choice: &Choice) -> Value {
    let is_blank = |part: &Part| part.kind == Kind::Words && text(&part.value, "text").trim().is_empty();
    let parts = choice.select(|part| part.kind != Kind::Call && !is_blank(part));
    json!({"role": "assistant", "content": parts.into_iter().map(|part| part.value).collect::<Value>()})
}

fn append_items(body: &mut Body, rounds: &[Round]) -> Result<()> {
    let (Some(first), Some(last)) = (rounds.first(), rounds.last()) else { return Ok(()) };
    // A history that ends in a call takes nothing but its result, so no correction can go on from there.
    let can_go_on = first.choice.count(Kind::Call) == 0;
    let is_stored = body.value("store") != false;
    body.remove(&["background", "background_options"]);
    if body.has("conversation") && can_go_on {
        // The vendor has added the input and each try to the conversation.
        let refused = last.refused.iter().flat_map(|choice| &choice.parts);
        let mut input: Vec<Value> = refused.filter_map(refusal_of_call).collect();
        input.push(user(&last.feedback));
        return body.set("input", input);
    }
    body.remove(&["conversation"]);

    let mut input = match body.get::<String>("input") {
        Some(text) => vec![Entry::New(user(&text))],
        None => Entry::all(body, "input"),
    };
    // An approval that is sent again would have the vendor make its call again.
    let count = input.len();
    input.retain(|item| !text(&item.value(), "type").starts_with("mcp_approval_"));
    let mut shown = rounds;
    if input.len() < count && body.has("previous_response_id") && is_stored && can_go_on {
        body.set("previous_response_id", first.choice.id())?;
        input = vec![Entry::New(user(&first.feedback))];
        shown = &rounds[1..];
    }
    for round in shown {
        input.extend(items(&round.choice, is_stored).into_iter().map(Entry::New));
        input.push(Entry::New(user(&round.feedback)));
    }
    body.set("input", input)
}

fn refusal_of_call(part: &Part) -> Option<Value> {
    let kind = text(&part.value, "type");
    if !matches!(kind, "function_call" | "custom_tool_call") {
        return None;
    }
    let output = "Error: this call was refused, and nothing was done.";
    Some(json!({"type": format!("{kind}_output"), "call_id": part.value["call_id"], "output": output}))
}

fn items(choice: &Choice, is_stored: bool) -> Vec<Value> {
    let mut parts = choice.select(|part| part.kind != Kind::Call);
    // Reasoning that is neither stored nor sent along cannot be looked up, and a message's id would ask for it.
    parts.retain(|part| part.kind != Kind::Reasoning || is_stored || part.value["encrypted_content"].is_string());
    let has_all_reasoning =
        parts.iter().filter(|part| part.kind == Kind::Reasoning).count() == choice.count(Kind::Reasoning);
    for part in &mut parts {
        remove(&mut part.value, "approval_request_id");
        if part.kind == Kind::Words && !has_all_reasoning {
            remove(&mut part.value, "id");
        }
    }
    parts.into_iter().map(|part| part.value).collect()
}
