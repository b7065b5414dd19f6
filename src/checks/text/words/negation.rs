//! The negation directly before or after a passage, in the same sentence.

use std::ops::Range;

use super::{
    cursor::{Cursor, RUN_CHARS, is_space},
    number::is_percent_sign,
    vocabulary::{AFTER_NEGATION, LEADING_NEGATIONS, LOOK_ALIKES, NEGATIONS},
};
use crate::checks::text::{
    chars::{self, is_letter_or_digit, is_line_end, is_markup, is_quote_mark},
    first_chars, split,
};

/// The most words that carry a negation on to a passage, as in `not yet been`.
const CARRYING_WORDS: usize = 3;
/// The most characters of a look-alike that precede the negation in it, as in `whether or not`.
const LOOK_ALIKE_LEAD_CHARS: usize = 11;

/// Where the negation starts that stands before the passage and bears on it.
pub fn before(text: &str, range: &Range<usize>) -> Option<usize> {
    let mut first = Cursor::rightward(text, range.start);
    first.skip(is_margin);
    if first.offset >= range.end || !first.sees(|c| is_letter_or_digit(c) || chars::is_currency(c)) {
        return None;
    }
    let mut left = Cursor::leftward(text, first.offset);
    left.skip(|c| is_markup(c) || (is_quote_mark(c) && !matches!(c, '”' | '’' | '」' | '』')));
    for _ in 0..=CARRYING_WORDS {
        left.skip_gap();
        left.skip(is_markup);
        if let Some(start) = NEGATIONS.find(left).or_else(|| LEADING_NEGATIONS.find(left)) {
            let word = start.offset..left.offset;
            // `just safe` says the opposite of `not just safe`.
            let is_cut = look_alike_end(text, &word).is_some_and(|end| end > first.offset);
            return ((is_cut || negates(text, word)) && !ends_chinese_phrase(start, first)).then_some(start.offset);
        }
        left = AFTER_NEGATION.find(left)?;
    }
    None
}

/// Where the negation ends that follows the passage and bears on it.
pub fn after(text: &str, range: &Range<usize>) -> Option<usize> {
    let mut last = Cursor::leftward(text, range.end);
    last.skip(is_margin);
    if last.offset <= range.start || !last.sees(|c| is_letter_or_digit(c) || is_percent_sign(c)) {
        return None;
    }
    let mut right = Cursor::rightward(text, last.offset);
    right.skip(|c| is_markup(c) || (is_quote_mark(c) && !matches!(c, '“' | '‘' | '「' | '『')));
    let gap = right;
    right.skip_gap();
    right.skip(is_markup);
    let end = NEGATIONS.find(right)?;
    // A capital starts a sentence or a title, and a space between Han characters starts a clause.
    let mut letters = right;
    let is_capitalised = letters.eat(char::is_uppercase) && letters.sees(char::is_lowercase);
    let starts_clause =
        last.sees(chars::is_cjk) && right.sees(chars::is_cjk) && gap.text_to(right).contains(char::is_whitespace);
    let is_left_out = end.offset > range.end && !is_capitalised && !starts_clause;
    (is_left_out && negates(text, right.offset..end.offset)).then_some(end.offset)
}

/// Whether the text before a quote in an answer ends in a negation, which no second one undoes.
pub fn ends(context: &str) -> bool {
    let context = split(context, context.floor_char_boundary(context.len().saturating_sub(RUN_CHARS))).1;
    let text = format!("{context}\"x");
    before(&text, &(text.len() - 1..text.len())).is_some_and(|start| before(&text, &(start..text.len())).is_none())
}

/// Whether the text after a quote in an answer starts with a negation.
pub fn starts(context: &str) -> bool {
    after(&format!("x\"{}", first_chars(context, RUN_CHARS)), &(0..1)).is_some()
}

/// What a passage may have around its words.
#[inline]
fn is_margin(c: char) -> bool {
    !c.is_ascii_alphanumeric() && (c.is_whitespace() || is_markup(c) || is_quote_mark(c))
}

/// Whether a space parts the Han characters from `start` on from those at `passage`. Chinese puts one only between
/// phrases, and a single character such as `不` is no phrase.
fn ends_chinese_phrase(start: Cursor, passage: Cursor) -> bool {
    let words = start.text_to(passage).split_once(is_space).map_or("", |(words, _)| words);
    passage.sees(chars::is_cjk) && words.chars().nth(1).is_some_and(chars::is_cjk)
}

/// Whether the word of negation at `word` negates its neighbours here.
fn negates(text: &str, word: Range<usize>) -> bool {
    let (left, right) = (Cursor::leftward(text, word.start), Cursor::rightward(text, word.end));
    look_alike_end(text, &word).is_none() && !is_numero(left, right) && !is_value(left, right)
}

/// The end of a phrase like `not only` that `word` is part of. A longer negation outranks that, as `不同意` does `不同`.
fn look_alike_end(text: &str, word: &Range<usize>) -> Option<usize> {
    let end = NEGATIONS.find(Cursor::rightward(text, word.start)).map_or(word.end, |longest| longest.offset);
    let mut start = Cursor::leftward(text, word.start);
    for _ in 0..=LOOK_ALIKE_LEAD_CHARS {
        if let Some(found) = LOOK_ALIKES.find(Cursor::rightward(text, start.offset)).filter(|found| found.offset >= end)
        {
            return Some(found.offset);
        }
        start.step();
    }
    None
}

/// Whether the word between the cursors means "number", as in `no. 5` and `No 10`.
fn is_numero(left: Cursor, mut right: Cursor) -> bool {
    let word = left.text_to(right);
    let is_abbreviated = word.eq_ignore_ascii_case("no") && (right.eat(|c| c == '.') || word == "No");
    right.eat(is_space);
    is_abbreviated && right.sees(chars::is_digit)
}

/// Whether the word between the cursors is all of a field's value, as in the line `Pets: no`.
fn is_value(mut left: Cursor, mut right: Cursor) -> bool {
    let is_han = left.text_to(right).starts_with(chars::is_cjk);
    left.skip(is_space);
    let is_spaced = right.skip(is_space) > 0;
    left.sees(|c| matches!(chars::narrow(c), ':' | '=' | '?' | '|' | '\t'))
        && (right.sees(|c| is_line_end(c) || c == '\t') || (is_han && is_spaced))
}
