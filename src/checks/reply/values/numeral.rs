//! Numbers in words: `two hundred and fifty`, `half an hour`, `一千二百五十`.

use super::cursor::Cursor;
use crate::checks::reply::lexicon::Class;

const MOST_WORDS: usize = 24;

/// A whole number in words.
pub fn whole(cursor: &mut Cursor) -> Option<u64> {
    let (mut total, mut digit) = (0_u64, None::<u64>);
    // What the last word multiplied by, which is how `一千二` comes to mean 1200.
    let (mut power, mut is_abridged) = (1, false);
    let start = cursor.at;
    for _ in 0..MOST_WORDS {
        let mut ahead = *cursor;
        if ahead.at > start && ahead.before().ends_with(|c: char| c.is_ascii()) {
            if power >= 100 && digit.is_none() {
                ahead.skip(Class::And);
            }
            ahead.eat(&[' ', '-']);
        }
        let is_han = ahead.sees(|c| !c.is_ascii());
        match ahead.word(|word| Some((word.numeral, word.magnitude.filter(|_| !word.is(Class::MagnitudeLetter))))) {
            Some((Some(next), _)) => {
                is_abridged = is_han && digit.is_none();
                digit = match digit {
                    None | Some(0) => Some(next.into()),
                    Some(tens) if tens >= 20 && tens % 10 == 0 && next < 10 => Some(tens + u64::from(next)),
                    Some(_) => break,
                };
            }
            Some((_, Some(exponent @ ..=18))) if cursor.at > start || exponent == 1 => {
                power = 10_u64.pow(exponent.into());
                let lower = total % power + digit.take().unwrap_or(0);
                total = (total - total % power).checked_add(lower.max(1).checked_mul(power)?)?;
            }
            _ => break,
        }
        *cursor = ahead;
    }
    if cursor.at == start {
        return None;
    }
    let scale = if is_abridged { (power / 10).max(1) } else { 1 };
    total.checked_add(digit.unwrap_or(0) * scale)
}

/// A number in words, and whether it is one only if a unit follows, as `a` and `half` are.
pub fn parse(cursor: &mut Cursor) -> Option<(f64, bool)> {
    if let Some(whole) = cursor.attempt(whole) {
        return Some((whole as f64, false));
    }
    let figure = cursor.word(|word| word.is(Class::Half).then_some(0.5).or(word.is(Class::Article).then_some(1.0)))?;
    Some((figure, true))
}

/// A part of a date or a time, in up to two digits or in Han numerals.
pub fn small(cursor: &mut Cursor) -> Option<i32> {
    if cursor.sees(|c| c.is_ascii()) {
        return cursor.digits(1, 2);
    }
    cursor.attempt(|cursor| whole(cursor)?.try_into().ok().filter(|&small| small < 100))
}
