//! What else a value can mean where it stands: the `18` of `5/18` is a date, and the `3` of `at 3` a time.

use super::{
    parse::{Cursor, Parsed, date, identifier, number},
    value::{Form, Number, SECONDS_PER_HOUR, Time, Unit, Value},
    words::Cue,
};
use crate::checks::text::{slice, split};

/// The other readings of `parsed`, which was found in `text`.
pub fn others(text: &str, parsed: &Parsed) -> Vec<Value> {
    let written = slice(text, parsed.range.clone());
    let mut others = Vec::new();
    match &parsed.value {
        Value::Number(number) => {
            if let Some(amount) = number.alternative {
                others.push(Value::Number(Number::new(amount, number.unit)));
            }
            if is_digits(written) {
                of_digits(text, parsed, &mut others);
            } else if written.len() > 2 && written.starts_with(|c: char| c.is_ascii_digit()) && !written.contains(' ') {
                others.push(Value::Identifier(identifier::code(written)));
            }
        }
        Value::Date(date) if date.month == 0 => others.push(Value::Number(Number::new(date.day.into(), Unit::None))),
        Value::Identifier(code) if code.form == Form::Code => {
            // A duration as ISO 8601 writes it: `PT1H30M`.
            if let Some(duration) = code.key.strip_prefix("pt") {
                others.extend(number::parse(&mut Cursor { text: duration, at: 0 }, Unit::None).map(Value::Number));
            }
            // A version such as `v2.1`, or a unit that we do not know, as in `100Mbit`.
            let mut cursor = Cursor { text: &code.key, at: 0 };
            let number = number::ungrouped(&mut cursor);
            let unit = cursor.rest();
            if unit.len() != 1 && unit.bytes().all(|byte| byte.is_ascii_alphabetic()) && cursor.at < 8 {
                others.extend(number.map(Value::Number));
            }
        }
        _ => {}
    }
    others
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn of_digits(text: &str, parsed: &Parsed, others: &mut Vec<Value>) {
    let (before, digits) = (split(text, parsed.range.start).0, slice(text, parsed.range.clone()));
    if digits.len() > 3 || digits.starts_with('0') {
        others.push(Value::Identifier(identifier::code(digits)));
    }
    if let Some((date, time)) = date::packed(digits) {
        others.push(Value::Date(date));
        others.extend(time.map(Value::Time));
    }
    if parsed.cue == Some(Cue::At)
        && let Ok(hour @ 0..=24) = digits.parse::<i32>()
    {
        others.push(Value::Time(Time { is_ambiguous: hour <= 12, ..Time::new(hour * SECONDS_PER_HOUR) }));
    }
    let start = before.strip_suffix('/').map_or(before, |month| month.trim_end_matches(|c: char| c.is_ascii_digit()));
    others.extend(date::month_and_day(&mut Cursor { text, at: start.len() }).map(Value::Date));
    // A code with a space in it, as in `UA 123`.
    if let Some(word) = before.strip_suffix(' ') {
        let capitals = word.bytes().rev().take(5).take_while(u8::is_ascii_uppercase).count();
        if (2..5).contains(&capitals) {
            let code = slice(text, word.len() - capitals..parsed.range.end);
            others.push(Value::Identifier(identifier::code(code)));
        }
    }
}
