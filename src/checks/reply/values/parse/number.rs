//! Amounts with their grouping, magnitude and unit: `1,250.00`, `1.250,00 €`, `1.2k`, `3万元`, `2 hours 30 minutes`.

use super::{cursor::Cursor, numeral};
use crate::checks::reply::values::{
    decimal::Decimal,
    value::{Dimension, Number, Unit},
    words::Meaning,
};

/// More digits than this make a code, not an amount.
const MOST_DIGITS: usize = 28;
const GROUP_MARKS: [char; 8] = [',', '.', '\'', '’', ' ', '\u{A0}', '\u{202F}', '\u{2009}'];

/// A number and what follows it. `unit` is the one that stood before it.
pub fn parse(cursor: &mut Cursor, unit: Unit) -> Option<Number> {
    let mut number = simple(cursor, unit)?;
    while let Some(longer) = cursor.attempt(|cursor| with_lesser_unit(cursor, number)) {
        number = longer;
    }
    cursor.is_at_edge().then_some(number)
}

/// A number with one unit at most.
pub fn simple(cursor: &mut Cursor, unit: Unit) -> Option<Number> {
    let (mut number, mut needs_unit) = if cursor.sees(|c| c.is_ascii_digit() || c == '.') {
        (digits(cursor, unit)?, false)
    } else {
        numeral::parse(cursor).map(|(amount, needs_unit)| (Number::new(amount, unit), needs_unit))?
    };
    // Most numbers of printed data end in its syntax.
    if cursor.spaced().byte().is_none_or(|byte| byte.is_ascii_control() || b",.:;)".contains(&byte)) {
        return Some(number).filter(|_| !needs_unit);
    }
    if let Some(exponent) = cursor.attempt(|cursor| magnitude(cursor, unit)) {
        let power = Decimal::from(10_u64.pow(exponent.into()));
        // A lone `5M` may as well be metres or minutes.
        let alternative = Some(number.amount).filter(|_| unit == Unit::None && cursor.before().ends_with(['M', 'B']));
        number = Number {
            amount: number.amount.checked_mul(power)?,
            step: number.step.checked_mul(power)?,
            unit,
            alternative,
        };
        needs_unit = false;
    }
    if let Some(suffix) = cursor.attempt(suffix).filter(|_| unit == Unit::None) {
        number.unit = suffix;
    }
    if needs_unit && !matches!(number.unit, Unit::Measure(Dimension::Duration | Dimension::Months, _)) {
        return None;
    }
    Some(number)
}

/// Digits as they are, without grouping, magnitude or unit.
pub fn ungrouped(cursor: &mut Cursor) -> Option<Number> {
    let whole = cursor.take(MOST_DIGITS, |c| c.is_ascii_digit());
    let decimals = fraction(cursor, '.').unwrap_or("");
    Number::from_digits(whole, decimals, Unit::None).filter(|_| !whole.is_empty() || !decimals.is_empty())
}

/// As in `14,50`, and not in the list `3,14,15`.
fn with_decimal_comma(cursor: &mut Cursor) -> Option<Number> {
    let is_in_list = cursor.before().ends_with(',');
    let whole = cursor.take(MOST_DIGITS, |c| c.is_ascii_digit());
    let decimals = fraction(cursor, ',').filter(|digits| digits.len() <= 2)?;
    let mut after = *cursor;
    if is_in_list || (after.eat(&[',', '.', ':']).is_some() && after.sees_digit()) {
        return None;
    }
    Number::from_digits(whole, decimals, Unit::None)
}

fn digits(cursor: &mut Cursor, unit: Unit) -> Option<Number> {
    let number = cursor.attempt(|cursor| grouped(cursor, unit)).or_else(|| cursor.attempt(with_decimal_comma));
    let mut number = Number { unit, ..number.or_else(|| ungrouped(cursor))? };
    if let Some(scaled) = cursor.attempt(|cursor| with_exponent(cursor, number.amount)) {
        number = Number::new(scaled, unit);
    }
    Some(number)
}

/// Digits in groups of three, or of two before the last as in India, and any fraction.
fn grouped(cursor: &mut Cursor, unit: Unit) -> Option<Number> {
    let first = cursor.take(3, |c| c.is_ascii_digit());
    let mark = cursor.rest().chars().next().filter(|mark| GROUP_MARKS.contains(mark))?;
    if first.is_empty() || first.starts_with('0') {
        return None;
    }
    let (mut written, mut groups, mut last_length) = (first.to_owned(), 0, 0);
    while let Some(group) = cursor.attempt(|cursor| fraction(cursor, mark).filter(|_| written.len() < MOST_DIGITS)) {
        if group.len() != 3 && (group.len() != 2 || mark != ',' || last_length == 3) {
            return None;
        }
        written.push_str(group);
        (groups, last_length) = (groups + 1, group.len());
    }
    let decimals = [',', '.'].into_iter().filter(|&point| point != mark).find_map(|point| fraction(cursor, point));
    let is_money = unit == Unit::Money || { *cursor }.skip(Meaning::Currency);
    if last_length != 3 || (mark == ' ' && !is_money) {
        return None;
    }
    let number = Number::from_digits(&written, decimals.unwrap_or(""), unit)?;
    if mark == '.' && decimals.is_none() {
        match groups {
            1 => {
                let alternative = Some(number.amount).filter(|_| is_money);
                return Some(Number { alternative, ..Number::from_digits(first, written.strip_prefix(first)?, unit)? });
            }
            // Four groups are an IP address.
            3 if !is_money => return None,
            _ => {}
        }
    }
    Some(number)
}

/// The digits after `point`.
fn fraction<'a>(cursor: &mut Cursor<'a>, point: char) -> Option<&'a str> {
    cursor.attempt(|cursor| {
        cursor.eat(&[point])?;
        Some(cursor.take(MOST_DIGITS, |c| c.is_ascii_digit())).filter(|digits| !digits.is_empty())
    })
}

/// As in `1.5e-3`. Without a point or a sign, it is more likely a hash.
fn with_exponent(cursor: &mut Cursor, amount: Decimal) -> Option<Decimal> {
    cursor.eat(&['e', 'E'])?;
    let sign = cursor.eat(&['-', '+']);
    let exponent = cursor.digits(1, 2).filter(|&exponent| exponent <= 18 && (sign.is_some() || amount.places() > 0))?;
    let power = Decimal::from(10_u64.pow(exponent.unsigned_abs()));
    if sign == Some('-') { amount.checked_div(power) } else { amount.checked_mul(power) }
}

fn magnitude(cursor: &mut Cursor, unit: Unit) -> Option<u8> {
    let is_attached = cursor.spaced().at == cursor.at;
    let may_be_letter = is_attached && (unit == Unit::Money || cursor.sees(|c| c == 'k' || c.is_ascii_uppercase()));
    // The longest phrase decides, so that `千克` is a unit.
    cursor.next_word(|meaning| match meaning {
        Meaning::Magnitude(exponent) => Some(Some(exponent)),
        Meaning::MagnitudeLetter(exponent) if may_be_letter => Some(Some(exponent)),
        Meaning::Unit(_) => Some(None),
        _ => None,
    })?
}

fn suffix(cursor: &mut Cursor) -> Option<Unit> {
    let is_hyphenated = cursor.eat(&['-']).is_some();
    cursor.skip(Meaning::UnitQualifier);
    let start = cursor.spaced();
    let unit = cursor.next_word(|meaning| match meaning {
        Meaning::Unit(unit) => Some(unit),
        Meaning::Currency => Some(Unit::Money),
        Meaning::Classifier => Some(Unit::None),
        _ => None,
    })?;
    // `14D` is a seat, and in `2 $50 cards` the symbol belongs to the next number.
    let is_letter = cursor.at - start.at == 1 && start.sees(|c| c.is_ascii_alphabetic());
    if (is_letter && (is_hyphenated || start.sees(char::is_uppercase))) || (unit == Unit::Money && cursor.sees_digit())
    {
        return None;
    }
    Some(unit)
}

/// A duration that goes on in a lesser unit, as `2 hours` does with `and 30 minutes`.
fn with_lesser_unit(cursor: &mut Cursor, number: Number) -> Option<Number> {
    let Unit::Measure(Dimension::Duration, size) = number.unit else { return None };
    if cursor.sees(|c| c == ' ') && cursor.spaced().rest().starts_with("and ") {
        cursor.skip(Meaning::And);
    }
    *cursor = cursor.spaced();
    let mut lesser = simple(cursor, Unit::None)?;
    if number.unit == Unit::HOUR && cursor.before().ends_with('m') {
        lesser.unit = Unit::MINUTE;
    }
    let Unit::Measure(Dimension::Duration, lesser_size) = lesser.unit else { return None };
    if lesser_size >= size || lesser.measure(Dimension::Duration)? >= size.into() {
        return None;
    }
    let amount = number.amount.checked_mul((size / lesser_size).into())?.checked_add(lesser.amount)?;
    Some(Number { amount, ..lesser })
}
