//! What labels a value in a text: its key, and the unit that the key or a member beside it names.

use std::ops::Range;

use super::Position;
use crate::checks::{
    reply::lexicon::{Class, Classes, Lexicon, Unit},
    text::{reading::BREAK, slice, split},
};

const KEY_BYTES: usize = 48;
/// How far from a number the member that names its unit may stand.
const UNIT_BYTES: usize = 48;
/// One currency usually holds for all the amounts of a record.
const CURRENCY_BYTES: usize = 400;

/// What stands around the value at `range`, and where its key is.
pub fn position(text: &str, range: &Range<usize>) -> (Position, Range<usize>) {
    let is_margin = |c: char| matches!(c, ' ' | '$' | '(' | ')' | '-' | '−' | '+' | '*' | '"' | '\'' | '\u{A0}');
    let start = text.ceil_char_boundary(range.start.saturating_sub(2 * KEY_BYTES));
    let before = slice(text, start..range.start).trim_end_matches(is_margin);
    let after = slice(text, range.end..text.floor_char_boundary(range.end + KEY_BYTES)).trim_start_matches(is_margin);
    let is_edge = |c: char| matches!(c, '\n' | '\r' | '\t' | '|' | ';' | BREAK) || c.is_ascii_digit();
    let named = before.trim_end_matches(|c: char| matches!(c, ':' | '：' | '=' | BREAK) || is_margin(c));
    let key = named
        .rsplit(|c| matches!(c, '\n' | ',' | '|' | '{' | '"' | '\'' | BREAK))
        .next()
        .unwrap_or_default()
        .trim_start();
    let ends = after.is_empty() || after.starts_with(is_edge) || after.starts_with([',', '}']);
    // In data, a single break before it is the opening of a string.
    let is_assigned = named.len() < before.len() && (ends || !before.ends_with(BREAK));
    if is_assigned && key.len() <= KEY_BYTES && key.contains(char::is_alphabetic) {
        let end = start + named.len();
        return (Position::Field, end - key.len()..end);
    }
    let starts = before.is_empty() || before.ends_with(is_edge) || split(text, range.start).0.ends_with(',');
    (if starts && ends { Position::Cell } else { Position::Prose }, 0..0)
}

/// Whether the unit at `range` is the value of a key such as `currency`.
pub fn is_unit_field(lexicon: &Lexicon, text: &str, range: &Range<usize>) -> bool {
    let (position, key) = position(text, range);
    position == Position::Field && lexicon.meaning_of_name(slice(text, key)).is(Class::UnitKey)
}

/// What a key says of its number.
pub struct Key {
    /// As in `weight_kg`.
    named: Option<Unit>,
    classes: Classes,
}

impl Key {
    pub fn of(lexicon: &Lexicon, key: &str) -> Self {
        let (words, mut classes, mut named, mut leads) = (Lexicon::name_words(key), Classes::default(), None, false);
        for word in lexicon.tokens(&words) {
            classes = classes.union(word.meaning.classes);
            // A `price_per_night` is no number of nights.
            let unit = word
                .meaning
                .unit
                .filter(|_| !classes.has(Class::Per) && !word.is_any(&[Class::AmbiguousUnit, Class::Label]));
            // A unit ends its key, unless it is a currency or leads, as in `days_left`.
            named = unit.or(named.filter(|unit: &Unit| unit.dimension.is_money() || leads));
            leads |= word.start == 0 && unit.is_some();
        }
        // A `price_3_months` is no time.
        let is_price = classes.has(Class::MoneyKey) && key.contains(char::is_numeric);
        Self { named: named.filter(|unit| unit.dimension.is_money() || !is_price), classes }
    }

    /// The unit that it names, or else the nearest of the text's `units` to its field at `offset`.
    pub fn unit(&self, offset: usize, units: &[(usize, Unit)]) -> Unit {
        let next = units.partition_point(|&(at, _)| at < offset);
        let around = units[next.saturating_sub(1)..units.len().min(next + 1)].iter();
        let beside =
            around.min_by_key(|(at, _)| at.abs_diff(offset)).filter(|(at, unit)| match unit.dimension.is_money() {
                true => self.classes.has(Class::MoneyKey) && at.abs_diff(offset) <= CURRENCY_BYTES,
                false => self.classes.has(Class::QuantityKey) && at.abs_diff(offset) <= UNIT_BYTES,
            });
        self.named.or(beside.map(|&(_, unit)| unit)).unwrap_or(Unit::NONE)
    }
}
