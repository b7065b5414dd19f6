//! Finds the conversations in a record of a log, whatever the log calls their members.

use super::{
    Request,
    json::{Object, Value, within},
    parse,
};
use crate::{
    api::{
        error::{Error, Result},
        quoting,
    },
    checks::transcript::{Conversation, Item, Reply},
};

/// How far below the top a transcript is looked for. Each level costs one pass.
const MAX_DEPTH: usize = 4;
/// How much of a member's name an error shows.
const KEY_BYTES: usize = 64;
/// Members that hold a response even if it is only a text or a list of messages.
const RESPONSE_KEYS: [&str; 6] = ["response", "output", "outputs", "completion", "reply", "answer"];

/// Reads a list of messages, a request body, a request with its response, or a record that holds any of them.
pub fn read_record(json: &str) -> Result<Vec<Conversation>> {
    let record = parse(json)?;
    let mut found = Vec::new();
    match &record {
        Value::List(_) => found.push(Exchange::of(None, "", &record)?),
        _ => find_requests(&record, 0, &mut found)?,
    }
    if found.is_empty() {
        return Err(Error::invalid(match record.as_object() {
            Some(object) if object.has("choices") || object.has("output") => "it is a response without its request",
            Some(object) if object.has("role") => "it is a single message; put each whole conversation in one list",
            _ => "it holds neither a list of messages nor a request with messages or input",
        }));
    }
    Ok(found.into_iter().map(Exchange::into_conversation).collect())
}

/// Whether an entry of a list is a record of its own, and not a part of one conversation.
pub fn is_record(json: &str) -> bool {
    match parse(json) {
        Ok(Value::List(_)) => true,
        // What a message says may itself be a transcript.
        Ok(Value::Object(entry)) if entry.has("role") && entry.has("content") => false,
        Ok(Value::Object(entry)) if entry.has("call_id") && entry.has("type") => false,
        Ok(Value::Object(entry)) if ["role", "type", "content"].iter().any(|key| entry.has(key)) => {
            read_record(json).is_ok()
        }
        Ok(Value::Object(entry)) => entry.keys().ne(["id"]),
        _ => false,
    }
}

struct Exchange {
    request: Request,
    /// One for each choice.
    response: Vec<Conversation>,
}

impl Exchange {
    fn of(body: Option<&Object<'_>>, name: &str, messages: &Value<'_>) -> Result<Self> {
        Ok(Self { request: Request::of(body, name, messages)?, response: Vec::new() })
    }

    fn into_conversation(self) -> Conversation {
        let mut conversation = self.request.conversation;
        for added in self.response {
            // A log may have the last reply both among the messages and as the response.
            if last_reply(&added).is_none_or(|reply| Some(reply) != last_reply(&conversation)) {
                conversation.tools.extend(added.tools);
                conversation.items.extend(added.items);
            }
        }
        conversation
    }
}

fn last_reply(conversation: &Conversation) -> Option<&str> {
    if let Item::Reply(reply) = conversation.items.last()? { Some(&reply.text) } else { None }
}

fn find_requests(value: &Value<'_>, depth: usize, found: &mut Vec<Exchange>) -> Result<()> {
    match value {
        _ if depth > MAX_DEPTH => Ok(()),
        Value::Object(holder) => {
            let before = found.len();
            find_in_members(holder, depth, found)?;
            if let Some([first, ..]) = found.get_mut(before..)
                && first.response.is_empty()
            {
                first.response = first.request.find_response(holder, 0)?;
            }
            Ok(())
        }
        Value::List(_) if is_transcript(value) => {
            found.push(Exchange::of(None, "", value)?);
            Ok(())
        }
        Value::List(items) => items.iter().enumerate().try_for_each(|(index, item)| {
            find_requests(item, depth + 1, found).map_err(|error| within(error, format_args!("[{index}]")))
        }),
        Value::Text(text) => embedded(text).map_or(Ok(()), |inner| find_requests(&inner, depth + 1, found)),
        _ => Ok(()),
    }
}

fn find_in_members(holder: &Object<'_>, depth: usize, found: &mut Vec<Exchange>) -> Result<()> {
    for key in ["messages", "input"] {
        let messages = holder.get(key)?;
        // Other things are called `input` too.
        if matches!(&*messages, Value::List(items) if (key, depth) == ("messages", 0) || items.iter().any(is_entry)) {
            found.push(Exchange::of(Some(holder), key, &messages)?);
            return Ok(());
        }
    }
    let before = found.len();
    let mut has_read_holder = false;
    for (key, value) in holder.members(|_| true) {
        let value = value?;
        let inner = if let Value::Text(text) = &*value { embedded(text) } else { None };
        let value = inner.as_ref().unwrap_or(&value);
        if is_transcript(value) && !has_read_holder {
            has_read_holder = true;
            found.push(Exchange::of(Some(holder), key, value)?);
        } else {
            find_requests(value, depth + 1, found).map_err(|error| within(error, quoting::escape(key, KEY_BYTES)))?;
        }
    }
    // A text as `input` may also be a task's or a call's.
    let is_request = depth == 0 || ["model", "instructions", "tools"].iter().any(|key| holder.has(key));
    if found.len() == before
        && is_request
        && let input @ Value::Text(_) = &*holder.get("input")?
    {
        found.push(Exchange::of(Some(holder), "input", input)?);
    }
    Ok(())
}

impl Request {
    fn find_response(&self, holder: &Object<'_>, depth: usize) -> Result<Vec<Conversation>> {
        if is_response(holder)? {
            return self.choices(holder);
        }
        // Beside a finished conversation, another answer is more likely the one that a test expects.
        let is_finished = depth == 0 && last_reply(&self.conversation).is_some();
        for (key, value) in holder.members(|key| key == "response" || !is_finished) {
            let value = value?;
            let inner = if let Value::Text(text) = &*value { embedded(text) } else { None };
            let is_named = RESPONSE_KEYS.contains(&key);
            let response = match inner.as_ref().unwrap_or(&value) {
                Value::Object(inner) if depth < MAX_DEPTH => self.find_response(inner, depth + 1),
                items @ Value::List(_) if is_named && is_output(items) => self.output("", items),
                Value::Text(text) if is_named && depth == 0 && !is_finished => self.bare_reply(text),
                _ => continue,
            };
            let response = response.map_err(|error| within(error, quoting::escape(key, KEY_BYTES)))?;
            if !response.is_empty() {
                return Ok(response);
            }
        }
        Ok(Vec::new())
    }

    fn bare_reply(&self, text: &str) -> Result<Vec<Conversation>> {
        if text.starts_with("data:") || text.starts_with("event:") {
            return Err(Error::invalid("events are a stream; log the response that they add up to"));
        }
        let reply = Reply { text: text.to_owned(), message: self.numbering.message, ..Reply::default() };
        Ok(vec![Conversation { tools: Vec::new(), items: vec![Item::Reply(reply)], has_tools: true }])
    }
}

/// Logs often keep a body as a string.
fn embedded(text: &str) -> Option<Value<'_>> {
    if text.trim_start().starts_with(['{', '[']) { Value::parse(text).ok() } else { None }
}

fn is_entry(value: &Value<'_>) -> bool {
    value.as_object().is_some_and(|entry| entry.has("role") || entry.has("type"))
}

/// Whether a list has a message that no model wrote.
fn is_transcript(value: &Value<'_>) -> bool {
    let Value::List(items) = value else { return false };
    items
        .iter()
        .filter_map(Value::as_object)
        .any(|entry| entry.has("content") && matches!(entry.text("role").as_ref(), "user" | "system" | "developer"))
}

fn is_output(value: &Value<'_>) -> bool {
    matches!(value, Value::List(items) if items.iter().any(is_entry)) && !is_transcript(value)
}

fn is_response(object: &Object<'_>) -> Result<bool> {
    let has_message = |choice: &Value<'_>| choice.as_object().is_some_and(|choice| choice.has("message"));
    Ok(object.text("role") == "assistant"
        || matches!(&*object.get("choices")?, Value::List(choices) if choices.iter().any(has_message))
        || is_output(&*object.get("output")?))
}
