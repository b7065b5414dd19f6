//! The values that stand within a value of the evidence: the file name in a path, the id in a URL, the cells in
//! `12,500,3`. A part ends at punctuation, so `12` is never in `120`.

use crate::checks::{
    reply::values::{
        parse::{Cursor, Parsed, date, identifier, number},
        readings::is_digits,
        value::{Dimension, Form, Identifier, Number, Unit, Value},
    },
    text::{slice, split},
};

/// A path is also known by up to so many of its last segments.
const SEGMENTS: usize = 8;

pub fn each(text: &str, parsed: &Parsed, emit: &mut impl FnMut(Value)) {
    let written = slice(text, parsed.range.clone());
    let (before, after) = (split(text, parsed.range.start).0, split(text, parsed.range.end).1);
    match &parsed.value {
        Value::Number(number) => {
            let is_in_row =
                before.ends_with(',') || after.strip_prefix(',').is_some_and(|next| !next.starts_with([' ', '\n']));
            let is_compound = matches!(number.unit, Unit::Measure(Dimension::Duration, _)) && written.len() > 4;
            if (is_in_row && number.unit == Unit::None && written.contains(',')) || is_compound {
                numbers(written, if is_compound { number.unit } else { Unit::None }, emit);
            }
        }
        // A line and a column, as in `main.rs:12:15`.
        Value::Time(_) if before.ends_with(':') => numbers(written, Unit::None, emit),
        Value::Identifier(Identifier { form: Form::Phone, .. }) => numbers(written, Unit::None, emit),
        Value::Identifier(Identifier { form: Form::Code, .. }) => code(written, emit),
        Value::Identifier(Identifier { key, .. }) => address(key, emit),
        _ => {}
    }
}

fn numbers(written: &str, unit: Unit, emit: &mut impl FnMut(Value)) {
    let unit = if unit == Unit::None { unit } else { Unit::OTHER };
    for part in written.split(|c: char| !c.is_ascii_digit() && c != '.').filter(|part| !part.is_empty()) {
        if let Some(number) = number::ungrouped(&mut Cursor { text: part, at: 0 }) {
            emit(Value::Number(Number { unit, ..number }));
        }
    }
}

fn address(key: &str, emit: &mut impl FnMut(Value)) {
    let path = key.split(['?', '#']).next().unwrap_or(key);
    let tails = path.rmatch_indices(['/', '@']).take(SEGMENTS).map(|(at, _)| split(path, at + 1).1);
    let heads = path.match_indices('/').take(SEGMENTS).map(|(at, _)| split(path, at).0);
    for part in tails.chain(heads).chain(Some(path).filter(|path| path.len() < key.len())) {
        emit(Value::Identifier(Identifier { key: part.to_owned(), form: Form::Path }));
    }
    let segments = key.split(['/', '?', '#', '&', '=', '@', ':']);
    for segment in segments.filter(|segment| segment.contains(|c: char| c.is_ascii_digit())) {
        let stem = segment.rsplit_once('.').filter(|(_, extension)| extension.starts_with(char::is_alphabetic));
        let stem = stem.map_or(segment, |(stem, _)| stem);
        emit(Value::Identifier(identifier::code(stem)));
        code(stem, emit);
    }
}

fn code(written: &str, emit: &mut impl FnMut(Value)) {
    let mut cursor = Cursor { text: written, at: 0 };
    while !cursor.rest().is_empty() {
        if cursor.sees_digit()
            && let Some(date) = date::parse(&mut { cursor })
        {
            emit(Value::Date(date));
        }
        let part = cursor.take(usize::MAX, |c| c != '-' && c != '_');
        cursor.take(1, |_| true);
        if part.len() < written.len() && part.contains(|c: char| c.is_ascii_digit()) {
            emit(Value::Identifier(identifier::code(part)));
        }
        if is_digits(part) {
            numbers(part, Unit::None, emit);
            if let Some((date, _)) = date::packed(part) {
                emit(Value::Date(date));
            }
        } else if part.contains('.') {
            // Version 3.11.4 is also "3.11".
            let version = part.trim_start_matches(char::is_alphabetic);
            if let Some(number) = number::ungrouped(&mut Cursor { text: version, at: 0 }) {
                emit(Value::Number(number));
            }
        }
    }
}
