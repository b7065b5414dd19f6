//! What the key of a number in printed data says about it, as `deposit_cents` and `durationMinutes` do.

use std::ops::Range;

use crate::checks::{
    reply::values::{
        value::Unit,
        words::{self, Meaning},
    },
    text::{reading::BREAK, split},
};

const KEY_CHARS: usize = 48;
const SYNTAX_BYTES: usize = 8;

/// The key of the value that starts at `offset`. It is empty if there is none.
pub fn before(text: &str, offset: usize) -> Range<usize> {
    let before = split(text, offset).0;
    let before = before.strip_suffix('-').unwrap_or(before);
    let is_syntax = |c: &char| matches!(*c, BREAK | ':' | '：' | '=' | ' ' | '"' | '\'');
    let syntax: usize = before.chars().rev().take(SYNTAX_BYTES).take_while(is_syntax).map(char::len_utf8).sum();
    let (before, syntax) = split(before, before.len() - syntax);
    if !syntax.contains([BREAK, ':', '：', '=']) || !before.ends_with(char::is_alphabetic) {
        return offset..offset;
    }
    let name = before.chars().rev().take(KEY_CHARS).take_while(|&c| c.is_alphanumeric() || c == '_');
    before.len() - name.map(char::len_utf8).sum::<usize>()..before.len()
}

/// The meanings of the words of a key in snake case or camel case, from its last word on.
fn meanings(key: &str) -> impl Iterator<Item = Meaning> {
    let starts = key.char_indices().rev().filter(move |&(at, c)| {
        let before = split(key, at).0;
        at == 0 || !c.is_ascii() || before.ends_with('_') || (c.is_uppercase() && before.ends_with(char::is_lowercase))
    });
    starts.flat_map(move |(at, _)| {
        let rest = split(key, at).1;
        let hump = rest.bytes().skip(1).position(|byte| byte.is_ascii_uppercase()).filter(|&hump| hump > 0);
        let word = hump.map_or(rest, |hump| split(rest, hump + 1).0);
        words::starting(word).filter(|(phrase, _)| phrase.len() > 1).map(|(_, meaning)| meaning)
    })
}

/// The unit that a key names. A percentage is left plain, for `percent: 0.25` is as common as `percent: 25`.
pub fn unit(key: &str) -> Option<Unit> {
    let unit = meanings(key).find_map(|meaning| match meaning {
        Meaning::Unit(unit @ Unit::Measure(..)) => Some(unit),
        _ => None,
    })?;
    // `price_per_night: 120` is no duration.
    let is_rate = key.contains("per_") || key.contains("Per") || names_money(key);
    (unit == Unit::CENT || !is_rate).then_some(unit)
}

pub fn names_money(key: &str) -> bool {
    meanings(key).any(|meaning| matches!(meaning, Meaning::MoneyKey | Meaning::Currency))
}

/// Payment APIs count in cents without saying so, and give themselves away by a currency in lower case.
pub fn counts_cents(text: &str) -> bool {
    text.match_indices("currency").any(|(at, key)| {
        let value = split(text, at + key.len()).1.trim_start_matches([BREAK, ':', ' ', '"', '\'']);
        value.get(..3).is_some_and(|code| code.starts_with(char::is_lowercase) && words::means(code, Meaning::Currency))
    })
}
