//! What a failed call's result gives as its error.

use std::borrow::Cow;

use super::{
    Ending, Layer, MAX_DEPTH, Reader, literal,
    members::{Members, flag},
    text,
};
use crate::checks::reply::{
    Settings,
    evidence::{arguments::Arguments, tool::Effect},
    lexicon::{Class, Lexicon},
};

/// Where an object says what went wrong, best first.
pub(super) const CAUSES: [Class; 5] =
    [Class::ErrorKey, Class::MessageKey, Class::PayloadKey, Class::ErrorCodeKey, Class::CodeKey];

/// Of JSON or an MCP result, that is the text of its error or message, or nothing, and never its other members.
/// Of a traceback it is the exception. Any other text is itself the error.
pub fn error_of(result: &str) -> String {
    error_at(Settings::default().lexicon(), result, 0).into_owned()
}

fn error_at<'a>(lexicon: &'a Lexicon, result: &'a str, depth: usize) -> Cow<'a, str> {
    match Layer::of(lexicon, result) {
        _ if depth > MAX_DEPTH => Cow::Borrowed(""),
        Layer::Object(members) => object_error(lexicon, &members, depth),
        Layer::Wrapped(inner) => Cow::Owned(error_at(lexicon, &inner, depth + 1).into_owned()),
        Layer::List(list) => error_at(lexicon, literal::items(list).next().unwrap_or_default(), depth + 1),
        Layer::Text(text) => Cow::Borrowed(text::exception(text).unwrap_or(text)),
    }
}

fn object_error<'a>(lexicon: &'a Lexicon, members: &Members<'a>, depth: usize) -> Cow<'a, str> {
    // A payload is what the caller sent or asked for, unless the result is flagged or the payload reports the failure.
    let is_flagged = members.flag(Class::ErrorFlagKey) == Some(true);
    let reader = Reader { lexicon, effect: &Effect::Anything, arguments: &Arguments::default() };
    for key in CAUSES {
        for value in members.all(key).filter(|value| members.is_set(value) && flag(value).is_none()) {
            if key == Class::PayloadKey && !is_flagged && reader.read(value, depth + 1) == Ending::Succeeded {
                continue;
            }
            let error = error_at(lexicon, value, depth + 1);
            if !error.is_empty() {
                return error;
            }
        }
    }
    match (members.error_status(), members.number(Class::ExitCodeKey)) {
        (Some(status), _) => Cow::Owned(format!("HTTP {status}")),
        (None, Some(code)) if code != 0 => Cow::Owned(format!("exit code {code}")),
        _ => Cow::Borrowed(""),
    }
}
