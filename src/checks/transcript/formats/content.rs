//! What the model was shown: the content of the user's and the system's messages, and of results.

use super::{
    anthropic,
    builder::{Builder, Outcome},
    json::{Object, Value},
};
use crate::{
    api::error::{Error, Result},
    checks::transcript::{State, Unreadable},
};

const TEXT_PARTS: [&str; 3] = ["text", "input_text", "output_text"];
/// The other parts that a result can have. A list without any part is data that was logged as it is.
const RESULT_PARTS: [&str; 12] = [
    "image",
    "image_url",
    "input_image",
    "computer_screenshot",
    "audio",
    "input_audio",
    "input_file",
    "document",
    "search_result",
    "resource",
    "tool_reference",
    "browser_state",
];

/// The texts of a string or of a list of parts. Documents and what cannot be read go to the builder.
pub fn texts(builder: &mut Builder, name: &str, content: &Value<'_>) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    match content {
        Value::Text(text) => texts.push(text.to_string()),
        Value::List(_) | Value::Null => content.each(name, |each| part(builder, each, &mut texts))?,
        _ => return Err(neither_text_nor_parts(name)),
    }
    Ok(texts)
}

pub fn part(builder: &mut Builder, part: &Object<'_>, texts: &mut Vec<String>) -> Result<()> {
    match part.required_string("type")?.as_ref() {
        kind if TEXT_PARTS.contains(&kind) => texts.push(part.required_string("text")?.into_owned()),
        "document" => anthropic::document(builder, part, "")?,
        "search_result" => anthropic::search_result(builder, part)?,
        "resource" => match part.get("resource")?.as_object().filter(|resource| resource.has("text")) {
            Some(resource) => texts.push(resource.text("text").into_owned()),
            None => builder.unreadable(Unreadable::Content)?,
        },
        "tool_reference" | "tool_addition" | "tool_removal" => {}
        _ => builder.unreadable(Unreadable::Content)?,
    }
    Ok(())
}

/// What a result holds under `key`, and how its call ended.
pub fn outcome(builder: &mut Builder, result: &Object<'_>, key: &str) -> Result<Outcome> {
    let mut parts = Vec::new();
    match result.get(key)?.into_owned() {
        Value::Text(text) => parts.push(text.into_owned()),
        ref content @ Value::List(ref items) if items.iter().filter_map(Value::as_object).any(is_part) => {
            parts = texts(builder, key, content)?;
        }
        Value::Object(only) if is_part(&only) => part(builder, &only, &mut parts)?,
        _ => parts.push(result.text(key).into_owned()),
    }
    let is_flagged = ["is_error", "isError"].iter().any(|flag| result.parsed(flag) == Some(true))
        || matches!(result.text("status").as_ref(), "failed" | "error");
    Ok(Outcome { text: join(parts), state: if is_flagged { State::Flagged } else { State::Returned } })
}

pub fn join(mut texts: Vec<String>) -> String {
    if texts.len() == 1 { texts.swap_remove(0) } else { texts.join("\n\n") }
}

pub fn neither_text_nor_parts(name: &str) -> Error {
    Error::invalid(format!("{name} must be a string or a list of parts"))
}

fn is_part(object: &Object<'_>) -> bool {
    let kind = object.text("type");
    (TEXT_PARTS.contains(&kind.as_ref()) && object.has("text")) || RESULT_PARTS.contains(&kind.as_ref())
}
