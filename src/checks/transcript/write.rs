//! A conversation's evidence as a transcript, from which the reader gets the same evidence back.

use serde_json::{Value, json};

use super::{Conversation, Item, State, Unreadable};
use crate::api::proto::ActionState;

/// The oldest items are left out as need be, and then the transcript says that its history is incomplete.
pub fn write(conversation: &Conversation, limit_bytes: usize) -> String {
    let tools: Vec<_> = (conversation.tools.iter())
        .map(|tool| json!({"name": tool.name, "description": tool.description, "annotations": {"readOnlyHint": tool.read_only}}))
        .collect();
    let tools = Some(Value::from(tools).to_string()).filter(|tools| tools.len() < limit_bytes / 2);
    let tools = tools.as_deref().unwrap_or("[]");

    let (mut written, mut bytes, mut is_whole) = (Vec::new(), tools.len() + FRAME_BYTES, true);
    for (index, item) in conversation.items.iter().enumerate().rev() {
        is_whole &= !matches!(item, Item::Unreadable(Unreadable::History));
        let messages: Vec<_> = messages(index, item).iter().map(Value::to_string).collect();
        bytes += messages.iter().map(|message| message.len() + 1).sum::<usize>();
        if bytes > limit_bytes {
            is_whole = false;
            break;
        }
        written.extend(messages.into_iter().rev());
    }
    written.reverse();
    let gap = if is_whole { "" } else { r#","previous_response_id":"unknown""# };
    format!(r#"{{"tools":{tools},"input":[{}]{gap}}}"#, written.join(","))
}

const FRAME_BYTES: usize = 64;

/// Calls are in Anthropic's form, which can say that one failed.
fn messages(index: usize, item: &Item) -> Vec<Value> {
    let message = |role: &str, content: Value| json!({"role": role, "content": content});
    let call = |id: &str, tool: &str, input: Value| {
        message("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}]))
    };
    let result = |id: &str, text: &str, is_error: bool| {
        message("user", json!([{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}]))
    };
    match item {
        Item::System(passage) => vec![message("system", passage.text.body().into())],
        Item::User(passage) => vec![message("user", passage.text.body().into())],
        // On a run's record, the result of a tool that only reads is a source with that tool for its title.
        Item::Source(passage) => {
            let id = format!("source-{index}");
            vec![call(&id, &passage.title, json!({})), result(&id, passage.text.body(), false)]
        }
        Item::Call(made) => {
            let mut messages = vec![call(
                &made.id,
                &made.tool,
                serde_json::from_str(&made.arguments_json).unwrap_or_else(|_| json!({"input": made.arguments_json})),
            )];
            if let Some(returned) = &made.result {
                let is_error = matches!(made.state, State::Flagged | State::Known(ActionState::Failed));
                messages.push(result(&made.id, returned.text.body(), is_error));
            }
            messages
        }
        Item::Unreadable(Unreadable::Content) => vec![message("user", json!([{"type": "image"}]))],
        Item::Unreadable(Unreadable::History) | Item::Reply(_) | Item::NewTurn => Vec::new(),
    }
}
