//! Members of an action's arguments or result, on one line. They are shortened value by value, so that a long one hides no other.

use super::phrase::{Language, Phrase};
use crate::api::{
    json::{Json, Members},
    quoting,
};

/// How much of each value is shown.
#[derive(Clone, Copy)]
struct Detail {
    text_bytes: usize,
    /// Of each nested list or object.
    items: usize,
    depth: usize,
}

const DETAILS: [Detail; 3] = [
    Detail { text_bytes: 120, items: 6, depth: 3 },
    Detail { text_bytes: 48, items: 2, depth: 2 },
    Detail { text_bytes: 16, items: 0, depth: 0 },
];

/// The members in the greatest detail that fits. If none does, the last members are only counted.
pub(super) fn show(members: &Members, language: Language, limit_bytes: usize) -> String {
    let mut shown = Vec::new();
    for detail in DETAILS {
        let mut bytes = 0;
        let texts = members.iter().map(|member| show_member(member, language, detail));
        shown = texts
            .take_while(|text| {
                bytes += text.len() + ", ".len();
                bytes <= limit_bytes
            })
            .collect();
        if shown.len() == members.len() {
            break;
        }
    }
    list(shown, members.len(), language)
}

fn list(mut shown: Vec<String>, count: usize, language: Language) -> String {
    if count > shown.len() {
        shown.push(language.say(&Phrase::MoreValues { count: count - shown.len() }));
    }
    shown.join(", ")
}

fn show_member((key, value): &(String, Json), language: Language, detail: Detail) -> String {
    format!("{}: {}", language.quote(key, detail.text_bytes), show_value(value, language, detail))
}

fn show_value(value: &Json, language: Language, detail: Detail) -> String {
    let inner = Detail { depth: detail.depth.saturating_sub(1), ..detail };
    let items = if detail.depth == 0 { 0 } else { detail.items };
    match value {
        Json::Object(members) => {
            let shown = members.iter().take(items).map(|member| show_member(member, language, inner));
            format!("{{{}}}", list(shown.collect(), members.len(), language))
        }
        Json::Array(values) => {
            let shown = values.iter().take(items).map(|value| show_value(value, language, inner));
            format!("[{}]", list(shown.collect(), values.len(), language))
        }
        Json::String(text) => language.quote(text, detail.text_bytes),
        Json::Number(digits) => quoting::escape(digits, detail.text_bytes),
        Json::Bool(_) | Json::Null => value.canonical(),
    }
}
