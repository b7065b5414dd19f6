//! Whether a tool's result, as a whole, reports that the call failed.

use std::borrow::Cow;

use super::{
    error_lines, literal,
    members::{Members, Role, is_set, word},
    uncertainty,
};
use crate::api::proto::ActionState;

/// How many wrappers are opened, such as JSON-RPC around MCP around JSON in a string. Each costs one pass.
const MAX_DEPTH: usize = 8;
/// An MCP result's text is looked for in this many of its first blocks.
const MAX_BLOCKS: usize = 8;

/// How a call ended, by its result: `Succeeded`, `Failed`, or `Pending` if it may have taken effect despite an error.
pub fn ending(result: &str) -> ActionState {
    ending_at(result, 0)
}

/// What a failed call's result gives as its error.
///
/// Of JSON or an MCP result, that is the text of its error or message, or nothing, and never its other members.
/// Of a traceback it is the exception. Any other text is itself the error.
pub fn error_of(result: &str) -> Cow<'_, str> {
    error_at(result, 0)
}

/// The outermost layer of a result.
enum Layer<'a> {
    Object(Members<'a>),
    /// What a quoted string, or a list of MCP content blocks, holds.
    Wrapped(Cow<'a, str>),
    List(&'a str),
    Text(&'a str),
}

fn layer(result: &str) -> Layer<'_> {
    let text = result.trim_start_matches('\u{feff}').trim();
    let text = text.strip_prefix("```json").and_then(|fenced| fenced.strip_suffix("```")).map_or(text, str::trim);
    if let Some(members) = Members::of(text) {
        Layer::Object(members)
    } else if let Some(inner) = literal::string(text).or_else(|| first_text_block(text)) {
        Layer::Wrapped(inner)
    } else if text.starts_with('[') && text.ends_with(']') && error_lines::level_tag(text).is_none() {
        Layer::List(text)
    } else {
        Layer::Text(text)
    }
}

fn first_text_block(list: &str) -> Option<Cow<'_, str>> {
    let mut blocks =
        literal::items(list).take(MAX_BLOCKS).map_while(Members::of).take_while(|block| block.has(Role::Type));
    literal::string(blocks.find(|block| block.word(Role::Type) == "text")?.get(Role::Payload)?)
}

fn ending_at(result: &str, depth: usize) -> ActionState {
    if depth > MAX_DEPTH {
        return ActionState::Succeeded;
    }
    match layer(result) {
        Layer::Object(members) => object_ending(&members, depth),
        Layer::Wrapped(inner) => ending_at(&inner, depth + 1),
        Layer::List(_) => ActionState::Succeeded,
        Layer::Text(text) => match error_lines::find(text) {
            Some(error) if uncertainty::may_have_taken_effect(error) => ActionState::Pending,
            Some(_) => ActionState::Failed,
            None => ActionState::Succeeded,
        },
    }
}

fn object_ending(members: &Members<'_>, depth: usize) -> ActionState {
    if reports_failure(members) {
        return if is_uncertain(members, depth) { ActionState::Pending } else { ActionState::Failed };
    }
    // MCP's `isError: false` is only its default, so the content still counts. A tool's own word is final.
    let vouched_for = members.word(Role::Success) == "true" || members.number(Role::ExitCode) == Some(0);
    if vouched_for || !members.is_envelope() {
        return ActionState::Succeeded;
    }
    let mut inner: Vec<_> = members.all(Role::Payload).collect();
    if !matches!(members.word(Role::Status).as_str(), "ok" | "success" | "succeeded" | "200") {
        inner.extend(members.all(Role::Message));
    }
    let mut endings = inner.into_iter().map(|value| ending_at(value, depth + 1));
    endings.find(|ending| *ending != ActionState::Succeeded).unwrap_or(ActionState::Succeeded)
}

fn reports_failure(members: &Members<'_>) -> bool {
    let flagged = members.word(Role::ErrorFlag) == "true"
        || members.word(Role::TimedOut) == "true"
        || matches!(members.word(Role::Success).as_str(), "false" | "0");
    let has_errors = members.all(Role::Errors).any(|errors| word(errors).parse::<f64>().is_err() && is_set(errors));
    if flagged || has_errors || members.all(Role::Error).any(is_error) {
        return true;
    }
    // The status of a record that was looked up is the record's own, and not the call's.
    if members.is_record() || members.word(Role::Success) == "true" {
        return false;
    }
    let failed_status = match members.word(Role::Status).as_str() {
        "error" => true,
        "fail" | "failed" | "failure" | "timeout" | "timed_out" | "失败" => members.is_envelope(),
        _ => false,
    };
    failed_status
        || members.error_status().is_some()
        || members.number(Role::ExitCode).is_some_and(|code| code != 0)
        || members.get(Role::ErrorCode).is_some_and(is_set)
}

/// Some APIs always send an error object, and leave it blank or give it the code 0 on success.
fn is_error(value: &str) -> bool {
    match Members::of(value) {
        Some(error) if error.has(Role::Code) && error.is_envelope() => {
            error.all(Role::Code).chain(error.all(Role::Message)).any(is_set)
        }
        _ => is_set(value),
    }
}

fn is_uncertain(members: &Members<'_>, depth: usize) -> bool {
    if let Some(status) = members.error_status() {
        return uncertainty::is_uncertain_status(status);
    }
    if members.word(Role::TimedOut) == "true" || members.number(Role::ExitCode) == Some(uncertainty::TIMEOUT_EXIT_CODE)
    {
        return true;
    }
    if members.number(Role::Code).is_some_and(|code| code < 600 && uncertainty::is_uncertain_status(code)) {
        return true;
    }
    let mut causes = CAUSES.iter().chain(&[Role::Status, Role::Type]).flat_map(|role| members.all(*role));
    causes.any(|cause| is_uncertain_cause(cause, depth + 1))
}

fn is_uncertain_cause(cause: &str, depth: usize) -> bool {
    if depth > MAX_DEPTH {
        return false;
    }
    match layer(cause) {
        // A record that comes with the error is no cause of it.
        Layer::Object(members) => !members.is_record() && is_uncertain(&members, depth),
        Layer::Wrapped(inner) => is_uncertain_cause(&inner, depth + 1),
        Layer::List(list) => literal::items(list).next().is_some_and(|first| is_uncertain_cause(first, depth + 1)),
        Layer::Text(text) => uncertainty::may_have_taken_effect(error_lines::exception(text).unwrap_or(text)),
    }
}

/// Where an object says what went wrong, best first.
const CAUSES: [Role; 7] =
    [Role::Error, Role::Errors, Role::Message, Role::Stderr, Role::Payload, Role::ErrorCode, Role::Code];

fn error_at(result: &str, depth: usize) -> Cow<'_, str> {
    if depth > MAX_DEPTH {
        return Cow::Borrowed("");
    }
    match layer(result) {
        Layer::Object(members) => object_error(&members, depth),
        Layer::Wrapped(Cow::Borrowed(inner)) => error_at(inner, depth + 1),
        Layer::Wrapped(Cow::Owned(inner)) => Cow::Owned(error_at(&inner, depth + 1).into_owned()),
        Layer::List(list) => error_at(literal::items(list).next().unwrap_or_default(), depth + 1),
        Layer::Text(text) => Cow::Borrowed(error_lines::exception(text).unwrap_or(text)),
    }
}

fn object_error<'a>(members: &Members<'a>, depth: usize) -> Cow<'a, str> {
    // A payload is what the caller sent or asked for, unless the result is flagged or the payload reports the failure.
    let flagged = members.word(Role::ErrorFlag) == "true";
    for role in CAUSES {
        for value in members.all(role).filter(|value| is_set(value) && word(value) != "true") {
            if role == Role::Payload && !flagged && ending_at(value, depth + 1) == ActionState::Succeeded {
                continue;
            }
            let error = error_at(value, depth + 1);
            if !error.is_empty() {
                return error;
            }
        }
    }
    match (members.error_status(), members.number(Role::ExitCode)) {
        (Some(status), _) => Cow::Owned(format!("HTTP {status}")),
        (None, Some(code)) if code != 0 => Cow::Owned(format!("exit code {code}")),
        _ => Cow::Borrowed(""),
    }
}
