//! A reply in JSON, which is checked as its values. Between its quote marks, its words would read as someone else's.

use serde::de::IgnoredAny;

use crate::checks::text::{
    reading::{BREAK, Reading},
    split,
};

pub fn is_json(reply: &str) -> bool {
    reply.trim_start().starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(reply).is_ok()
}

/// The reading at the same offsets, with line ends in place of its syntax, its keys, and the numbers whose key says
/// that they are the model's own opinion.
pub fn values_of_json(reading: &Reading<'_>, mut is_opinion: impl FnMut(&str) -> bool) -> String {
    let (mut values, mut follows_opinion) = (String::with_capacity(reading.as_str().len()), false);
    for piece in reading.as_str().split(BREAK) {
        let mut is_kept = true;
        if !piece.trim().is_empty() {
            let end = reading.source_range(values.len()..values.len() + piece.len()).end;
            let is_key =
                split(reading.source(), end).1.strip_prefix('"').is_some_and(|rest| rest.trim_start().starts_with(':'));
            is_kept = !(is_key || follows_opinion && piece.trim().parse::<f64>().is_ok());
            follows_opinion = is_key && is_opinion(piece);
        }
        if is_kept {
            values.push_str(piece);
        } else {
            values.extend(std::iter::repeat_n('\n', piece.len()));
        }
        values.push('\n');
    }
    values.pop();
    values
}
