//! A reply in JSON, which is checked as its values. Between its quote marks, its words would read as someone else's.

use serde::de::IgnoredAny;

use crate::checks::text::{
    reading::{BREAK, Reading},
    split,
};

pub fn is_json(reply: &str) -> bool {
    reply.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(reply).is_ok()
}

/// The reading at the same offsets, with line ends in place of its syntax and its keys. A number keeps its key as a
/// label, and is left out if that says that it is the model's own opinion. Each object starts a paragraph, so that its
/// values belong together: the other line ends are carriage returns.
pub fn values_of_json(reading: &Reading<'_>, mut is_opinion: impl FnMut(&str) -> bool) -> String {
    let (mut values, mut last_key) = (String::with_capacity(reading.as_str().len()), None);
    let mut braces = Vec::new();
    for piece in reading.as_str().split(BREAK) {
        let (mut is_kept, at) = (false, values.len() + piece.len());
        let after = split(reading.source(), reading.source_range(values.len()..at).end).1;
        if !piece.trim().is_empty() {
            let is_key = after.strip_prefix('"').is_some_and(|rest| rest.trim_start().starts_with(':'));
            is_kept = !is_key;
            if let Some((start, key)) = last_key.filter(|_| !is_key && piece.trim().parse::<f64>().is_ok()) {
                is_kept = !is_opinion(key);
                let (label, length) = (key.replace(|c: char| !c.is_alphabetic(), " ") + ":", values.len() - start);
                values.truncate(start);
                values.extend([label.as_str(), &" ".repeat(length - label.len())]);
            }
            last_key = is_key.then_some((values.len(), piece));
        }
        if is_kept {
            values.push_str(piece);
        } else {
            values.extend(std::iter::repeat_n('\r', piece.len()));
        }
        values.push('\r');
        braces.extend(after.starts_with(['{', '}']).then_some(at..at + 2));
    }
    values.pop();
    for brace in braces {
        if values.get(brace.clone()) == Some("\r\r") {
            values.replace_range(brace, "\n\n");
        }
    }
    values
}
