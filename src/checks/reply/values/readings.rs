//! What else a value can mean where it stands: the `18` of `5/18` is a date, and the `3` of `at 3` a time.

use super::{
    cursor::Cursor,
    date, identifier, number,
    scan::Parsed,
    value::{Date, Form, Number, SECONDS_PER_HOUR, Sign, Time, Value},
};
use crate::checks::{
    reply::lexicon::{Class, Lexicon, Unit},
    text::{slice, split},
};

/// The other readings of `parsed`, which was found in `text`.
pub fn other_readings(lexicon: &Lexicon, text: &str, parsed: &Parsed) -> Vec<Value> {
    let written = slice(text, parsed.range.clone());
    let mut others = Vec::new();
    match &parsed.value {
        Value::Number(_) if is_digits(written) => {
            of_digits(Cursor { lexicon, text, at: parsed.range.start }, parsed, &mut others)
        }
        // In `bolt,12,500,steel`, the commas part cells.
        Value::Number(_) if written.contains(',') && is_in_row(text, parsed) => {
            let cells =
                written.split(',').filter_map(|cell| number::ungrouped(&mut Cursor { lexicon, text: cell, at: 0 }));
            others.extend(cells.map(Value::Number));
        }
        // `1.250` may be 1250, and `1,250` may be 1.25, where the marks are the other way round.
        Value::Number(number) if number.step == 0.001 && number.figure >= 1.0 && number.figure < 1000.0 => {
            others.push(Value::Number(Number { figure: (number.figure * 1000.0).round(), step: 1.0, ..*number }));
        }
        Value::Date(date) if date.month == 0 => others.push(Value::Number(Number::new(date.day.into(), Unit::NONE))),
        Value::Identifier(code) if code.form == Form::Code => {
            // A duration as ISO 8601 writes it: `PT1H30M`.
            if let Some(duration) = code.key.strip_prefix("pt") {
                let mut cursor = Cursor { lexicon, text: duration, at: 0 };
                others.extend(number::parse(&mut cursor, Unit::NONE).map(Value::Number));
            }
            // A version such as `v2.1`, or a unit that we do not know, as in `100Mbit`.
            let mut cursor = Cursor { lexicon, text: &code.key, at: 0 };
            let number = number::ungrouped(&mut cursor);
            if cursor.rest().bytes().all(|byte| byte.is_ascii_alphabetic()) && cursor.at < 8 {
                others.extend(number.map(Value::Number));
            }
        }
        _ => {}
    }
    // As in `report_20240518.csv`.
    if matches!(parsed.value, Value::Identifier(_)) && written.len() >= "20240518".len() {
        for (at, _) in written.match_indices("20").filter(|&(at, _)| !split(written, at).0.ends_with(char::is_numeric))
        {
            let mut cursor = Cursor { lexicon, text: written, at };
            let packed = date::packed({ cursor }.take(usize::MAX, |c| c.is_ascii_digit())).map(|(date, _)| date);
            others.extend(packed.or_else(|| date::parse(&mut cursor)).map(Value::Date));
        }
    }
    others
}

fn is_in_row(text: &str, parsed: &Parsed) -> bool {
    split(text, parsed.range.start).0.ends_with(',')
        || split(text, parsed.range.end).1.strip_prefix(',').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn of_digits(cursor: Cursor, parsed: &Parsed, others: &mut Vec<Value>) {
    let (before, digits) = (cursor.before(), slice(cursor.text, parsed.range.clone()));
    if (digits.len() > 3 || digits.starts_with('0'))
        && !matches!(parsed.value, Value::Number(Number { sign: Sign::Minus, .. }))
    {
        others.push(Value::Identifier(identifier::code(digits)));
    }
    if let Some((date, time)) = date::packed(digits).or_else(|| date::constructor(&mut { cursor })) {
        others.push(Value::Date(date));
        others.extend(time.map(Value::Time));
    }
    if parsed.lead.has(Class::YearPrefix)
        && let Ok(year @ 0..100) = digits.parse::<u8>()
    {
        others.push(Value::Number(Number::new(2000.0 + f64::from(year), Unit::NONE)));
    }
    // As in `Saturday 22`.
    if let Ok(day @ 1..=31) = digits.parse()
        && before
            .strip_suffix(' ')
            .and_then(|rest| rest.rsplit(|c: char| !c.is_alphabetic()).next())
            .is_some_and(|word| cursor.lexicon.meaning(word).weekday.is_some())
    {
        others.push(Value::Date(Date::new(0, 0, day)));
    }
    if parsed.lead.has(Class::At)
        && let Ok(hour @ 0..=24) = digits.parse::<i32>()
    {
        others.push(Value::Time(Time { is_ambiguous: hour <= 12, ..Time::new(hour * SECONDS_PER_HOUR) }));
    }
    let start = before.strip_suffix('/').map_or(before, |month| month.trim_end_matches(|c: char| c.is_ascii_digit()));
    others.extend(date::month_and_day(&mut Cursor { at: start.len(), ..cursor }).map(Value::Date));
    // A code with a space in it, as in `UA 123`.
    if let Some(word) = before.strip_suffix(' ') {
        let capitals = word.bytes().rev().take(5).take_while(u8::is_ascii_uppercase).count();
        if (2..5).contains(&capitals) {
            others
                .push(Value::Identifier(identifier::code(slice(cursor.text, word.len() - capitals..parsed.range.end))));
        }
    }
}
