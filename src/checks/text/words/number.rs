//! Whether an edge falls inside a number, a range or a date.

use super::{
    cursor::{Cursor, is_numeral, is_space},
    vocabulary::{BEFORE_ORIGIN, NUMERAL_LINKS, RANGE_WORDS},
};
use crate::checks::text::chars::{self, is_currency, is_digit, is_line_end, is_spaced_letter};

/// The most characters between two parts of a number, as in `5 mg – $`, or between its sign and its digits.
pub const LINK_CHARS: usize = 7;

/// Marks that make one number of the digits directly on either side. The last five are spaces that do not break.
const JOINING_MARKS: &str = ".,:/'’_^·⋅٫٬،．：／⁄∕⁻⁺\u{A0}\u{2007}\u{2009}\u{200A}\u{202F}";

/// The part that a punctuation mark plays in a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberPart {
    /// As in `1,500` and `10:30`.
    Separator,
    /// As in `.5`.
    LeadingPoint,
    /// As in `-20` and `-$20`.
    Sign,
}

/// The part that `c` plays in a number, if any, given what precedes and follows it.
pub fn number_part(previous: Option<char>, c: char, following: impl Iterator<Item = char>) -> Option<NumberPart> {
    let mut following = following.peekable();
    let part = match c {
        '.' | ',' | '/' | ':' if previous.is_some_and(is_digit) => NumberPart::Separator,
        '.' if may_lead(previous) => NumberPart::LeadingPoint,
        _ if is_sign(c) && may_lead(previous) => {
            following.next_if(|&c| is_currency(c));
            following.next_if_eq(&'.');
            NumberPart::Sign
        }
        _ => return None,
    };
    following.next().is_some_and(is_digit).then_some(part)
}

/// Whether `offset` falls between the parts of a number, or between it and its sign or its `%`.
pub fn is_inside(text: &str, offset: usize) -> bool {
    let is_prose = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'0'..=b'9' | b'%');
    if text.as_bytes()[offset..].iter().take(LINK_CHARS + 1).all(is_prose) {
        return false;
    }
    let last = Cursor::leftward(text, offset).find_numeral(LINK_CHARS);
    let rightward = Cursor::rightward(text, offset);
    if last.is_some_and(|last| last.offset == offset) && rightward.sees(is_percent_sign) {
        return true;
    }
    let Some(next) = rightward.find_numeral(LINK_CHARS) else { return false };
    Lead::of(text, next.offset).sign.is_some_and(|sign| sign < offset)
        || last.is_some_and(|last| are_linked(last, next))
}

pub fn is_percent_sign(c: char) -> bool {
    matches!(c, '%' | '％' | '٪' | '﹪' | '‰' | '‱')
}

/// What stands before the digits of an amount, as in `-HK$.5`.
pub struct Lead {
    /// Where its sign starts, or else its leading point.
    pub sign: Option<usize>,
    /// Where its currency symbol starts.
    pub currency: Option<usize>,
    /// Where all of it starts.
    pub start: usize,
}

impl Lead {
    pub fn of(text: &str, digits: usize) -> Self {
        let mut lead = Self { sign: None, currency: None, start: digits };
        if Cursor::rightward(text, digits).sees(is_digit) {
            lead.take_mark(text, |c| matches!(c, '.' | '·' | '٫'));
            lead.take_currency(text);
            lead.take_mark(text, is_sign);
        }
        lead
    }

    fn take_mark(&mut self, text: &str, test: impl Fn(char) -> bool) {
        let mut left = Cursor::leftward(text, self.start);
        if left.eat(test) && may_lead(left.peek()) {
            (self.sign, self.start) = (Some(left.offset), left.offset);
        }
    }

    fn take_currency(&mut self, text: &str) {
        let mut left = Cursor::leftward(text, self.start);
        left.eat(is_space);
        if left.eat(is_currency) {
            self.currency = Some(left.offset);
            left.skip(|c| c.is_ascii_alphabetic());
            self.start = left.offset;
        }
    }
}

fn is_sign(c: char) -> bool {
    matches!(c, '+' | '＋' | '±' | '∓' | '−' | '－' | '﹣' | '‒' | '–') || chars::is_hyphen(c)
}

/// Whether a point or a dash after `previous` can start a number.
fn may_lead(previous: Option<char>) -> bool {
    !previous.is_some_and(|c| c == '.' || is_digit(c) || is_spaced_letter(c))
}

/// Whether the numerals that `last` and `next` face, leftward and rightward, belong to one number.
fn are_linked(last: Cursor, next: Cursor) -> bool {
    let mut link = String::new();
    let mut between = Cursor::rightward(last.text, last.offset);
    while let Some(c) = between.step().filter(|&c| !is_numeral(c)) {
        link.push(c);
    }
    if link.is_empty() || NUMERAL_LINKS.contains(&link.as_str()) || is_range(last, &link, next) {
        return true;
    }
    if !last.sees(is_digit) || !next.sees(is_digit) {
        return false;
    }
    match *link.chars().collect::<Vec<char>>() {
        [mark] if JOINING_MARKS.contains(mark) => true,
        [space] if is_space(space) => are_groups(last, next) || is_fraction(next),
        ['，'] => are_groups(last, next),
        ['\n'] | ['\r', '\n'] => are_groups(last, next) && is_in_running_text(last, next),
        ['e' | 'E' | '^', sign] => is_sign(sign),
        // A month, as in `05-Jan-2024`.
        [mark @ ('-' | '/'), a, b, c, again] if mark == again => [a, b, c].into_iter().all(is_spaced_letter),
        [' ', '×' | 'x', ' '] | ['×'] => true,
        _ => false,
    }
}

/// Whether up to three digits precede three more, as in `12 500` and `3.141 592`, and unlike in `2019 500`.
fn are_groups(mut last: Cursor, mut next: Cursor) -> bool {
    let digits = last.skip(is_digit);
    let fits = match last.step() {
        Some('.') if last.sees(is_digit) => digits == 3,
        Some(',' | ':' | '/') if last.sees(is_digit) => false,
        previous => digits <= 3 && !previous.is_some_and(is_spaced_letter),
    };
    fits && next.skip(is_digit) == 3
}

/// Whether there are words on both sides, so that a line end wraps a number and does not part a column of them.
fn is_in_running_text(last: Cursor, next: Cursor) -> bool {
    [last, next].into_iter().all(|mut side| {
        side.skip(|c| is_digit(c) || is_space(c) || is_currency(c));
        side.sees(char::is_lowercase)
    })
}

/// Whether `next` faces a fraction like `½` or `3/4`, and no date like `3/4/2024`.
fn is_fraction(mut next: Cursor) -> bool {
    let is_slash = |c| matches!(c, '/' | '⁄' | '∕');
    if next.sees(|c| matches!(c, '¼'..='¾' | '⅐'..='⅞')) {
        return true;
    }
    next.skip(is_digit) <= 2 && next.eat(is_slash) && matches!(next.skip(is_digit), 1 | 2) && !next.sees(is_slash)
}

/// Whether `link` makes a range or a date. Only a bare dash does so whatever the numbers: in `1938 – 12 May` and
/// in `won 9 to 4`, the second is not the upper bound of the first.
fn is_range(last: Cursor, link: &str, next: Cursor) -> bool {
    let is_dash = |c| chars::narrow(c) == '-' || matches!(c, '~' | '～' | '〜');
    // A dash that starts a line is a bullet, and one with a space only before it is a sign.
    let at_dash =
        link.split_once(is_dash).filter(|&(unit, lead)| !unit.contains(is_line_end) && (unit, lead) != (" ", ""));
    let at_word = || RANGE_WORDS.iter().find_map(|word| link.split_once(word)).filter(|_| !is_origin(last));
    let Some((unit, lead)) = at_dash.or_else(at_word) else {
        return false;
    };
    if at_dash == Some(("", "")) && link != "—" {
        return true;
    }
    let is_unit = |c| chars::is_letter_or_digit(c) || is_percent_sign(c) || is_currency(c) || c == '°';
    unit.trim().len() <= 3
        && unit.trim().chars().all(is_unit)
        && lead.trim().chars().all(|c| is_currency(c) || is_dash(c) || c == '.')
        && link.matches('\n').count() <= 1
        && value(last).zip(value(next)).is_none_or(|(low, high)| low < high)
}

/// Whether `last` faces the first number of `from 3 to 10`, in which each is a fact of its own.
fn is_origin(mut last: Cursor) -> bool {
    last.skip(|c| is_numeral(c) || is_currency(c) || matches!(c, '.' | ','));
    last.skip_gap();
    BEFORE_ORIGIN.find(last).is_some()
}

/// The size of the number or the time of day that `from` faces, if it is in ASCII digits.
fn value(from: Cursor) -> Option<f64> {
    let is_mark = |c| matches!(c, '.' | ',' | ':');
    let mut to = from;
    to.skip(|c| c.is_ascii_digit() || is_mark(c));
    from.text_to(to).trim_matches(is_mark).replace(',', "").replace(':', ".").parse().ok()
}
