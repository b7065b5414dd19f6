//! What labels a value in a text: its key, and the unit that the key or a member beside it names.

use std::ops::Range;

use super::Setting;
use crate::checks::{
    reply::{
        lexicon::{Class, Lexicon, Unit},
        values::Number,
    },
    text::{reading::BREAK, slice, split},
};

const KEY_BYTES: usize = 48;
/// How far from a number the member that names its unit may stand.
const UNIT_BYTES: usize = 48;
/// One currency usually holds for all the amounts of a record.
const CURRENCY_BYTES: usize = 400;

/// What stands around the value at `range`, and where its key is.
pub fn setting(text: &str, range: &Range<usize>) -> (Setting, Range<usize>) {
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
        return (Setting::Field, end - key.len()..end);
    }
    let starts = before.is_empty() || before.ends_with(is_edge) || split(text, range.start).0.ends_with(',');
    (if starts && ends { Setting::Cell } else { Setting::Prose }, 0..0)
}

/// Whether the unit at `range` is the value of a key such as `currency`.
pub fn is_unit_field(lexicon: &Lexicon, text: &str, range: &Range<usize>) -> bool {
    let (setting, key) = setting(text, range);
    setting == Setting::Field && lexicon.meaning_of_name(slice(text, key)).is(Class::UnitKey)
}

/// Gives a field at `offset` the unit of its key, as in `weight_kg`, or else the nearest of the text's `units`.
pub fn add_unit(lexicon: &Lexicon, number: &mut Number, key: &str, offset: usize, units: &[(usize, Unit)]) {
    if number.unit != Unit::NONE {
        return;
    }
    let words = Lexicon::name_words(key);
    let (mut is_money, mut is_rate, mut leads, mut named) = (false, false, false, None);
    for word in lexicon.tokens(&words) {
        // A `price_per_night` is no number of nights.
        is_rate |= word.is(Class::Per);
        is_money |= word.is(Class::MoneyKey);
        let unit = word.meaning.unit.filter(|_| !is_rate && !word.is_any(&[Class::AmbiguousUnit, Class::Label]));
        // A unit ends its key, unless it is a currency or leads, as in `days_left`.
        named = unit.or(named.filter(|unit: &Unit| unit.dimension.is_money() || leads));
        leads |= word.start == 0 && unit.is_some();
    }
    let next = units.partition_point(|&(at, _)| at < offset);
    let around = units[next.saturating_sub(1)..units.len().min(next + 1)].iter();
    let beside =
        around.min_by_key(|(at, _)| at.abs_diff(offset)).filter(|(at, unit)| match unit.dimension.is_money() {
            true => is_money && at.abs_diff(offset) <= CURRENCY_BYTES,
            false => at.abs_diff(offset) <= UNIT_BYTES && lexicon.classes(&words).has(Class::QuantityKey),
        });
    // A `price_3_months` is no time.
    let named = named.filter(|unit| !is_money || unit.dimension.is_money() || !key.contains(char::is_numeric));
    number.unit = named.or(beside.map(|&(_, unit)| unit)).unwrap_or(Unit::NONE);
}
