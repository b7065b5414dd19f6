//! Where a quote may start and end: not inside a word or a number.

use std::ops::Range;

use unicode_segmentation::GraphemeCursor;

use super::{
    chars::{self, Class, SOFT_HYPHEN, class, is_digit, is_hyphen, is_invisible, is_spaced_letter},
    split,
};

/// The most white space or invisible characters that a word is taken to continue across.
const GAP_CHARS: usize = 256;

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
    let may_lead = || !previous.is_some_and(|c| c == '.' || is_digit(c) || is_spaced_letter(c));
    let part = match c {
        '.' | ',' | '/' | ':' if previous.is_some_and(is_digit) => NumberPart::Separator,
        '.' if may_lead() => NumberPart::LeadingPoint,
        '-' | '−' | '–' | '+' | '±' if may_lead() => {
            following.next_if(|&c| chars::is_currency(c));
            following.next_if_eq(&'.');
            NumberPart::Sign
        }
        _ => return None,
    };
    following.next().is_some_and(is_digit).then_some(part)
}

/// Whether `offset` falls inside a grapheme cluster, a word or a number.
pub fn is_inside(text: &str, offset: usize) -> bool {
    let (before, after) = split(text, offset);
    let (Some(left), Some(right)) = (before.chars().next_back(), after.chars().next()) else { return false };
    if left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric() {
        return true;
    }
    let splits_cluster = if left.is_ascii() && right.is_ascii() {
        (left, right) == ('\r', '\n')
    } else {
        GraphemeCursor::new(offset, text.len(), true).is_boundary(text, 0) != Ok(true)
    };
    // The few marks that Unicode leaves out of clusters all belong to scripts in which a word may end anywhere.
    if splits_cluster || class(right) == Class::Combining {
        return splits_cluster;
    }
    joins_neighbours(before, after) || is_in_line_break(text, offset)
}

/// The smallest range around `range` that cuts no word, unless that is longer than `limit`.
pub fn widen(text: &str, range: Range<usize>, limit: usize) -> Option<Range<usize>> {
    let Range { mut start, mut end } = range;
    while end - start <= limit && is_inside(text, start) {
        start = text.floor_char_boundary(start - 1);
    }
    while end - start <= limit && is_inside(text, end) {
        end = text.ceil_char_boundary(end + 1);
    }
    (end - start <= limit).then_some(start..end)
}

/// Whether the hyphen between `before` and `after` carries a word over to the next line.
pub fn hyphenates(before: &str, after: &str) -> bool {
    let (gap, rest) = split(after, gap_bytes(after.chars()));
    is_one_line_end(gap)
        && backward(before).next().is_some_and(is_spaced_letter)
        && forward(rest).next().is_some_and(is_spaced_letter)
}

/// The characters that a reader sees, going left. A letter stands for its combining marks.
fn backward(before: &str) -> impl Iterator<Item = char> {
    visible(before.chars().rev())
}

fn forward(after: &str) -> impl Iterator<Item = char> {
    visible(after.chars())
}

fn visible(chars: impl Iterator<Item = char>) -> impl Iterator<Item = char> {
    let mut skipped = 0;
    chars.filter(move |&c| {
        if is_invisible(c) {
            skipped += 1;
            return skipped > GAP_CHARS;
        }
        c.is_ascii() || (class(c) != Class::Combining && !matches!(c, '\u{200C}' | '\u{200D}'))
    })
}

fn joins_neighbours(before: &str, after: &str) -> bool {
    let (mut leftward, mut rightward) = (backward(before), forward(after));
    let Some(left) = leftward.next().filter(|c| !c.is_whitespace()) else { return false };
    let Some(right) = rightward.next().filter(|c| !c.is_whitespace()) else { return false };
    if chars::is_letter_or_digit(left) && chars::is_letter_or_digit(right) {
        let is_numeral = |c| is_digit(c) || chars::is_han_numeral(c);
        return (is_numeral(left) && is_numeral(right)) || !(chars::is_unspaced(left) || chars::is_unspaced(right));
    }
    let (second_left, third_left, second_right) = (leftward.next(), leftward.next(), rightward.next());
    let amount = std::iter::once(left).chain(forward(after));
    binds(second_left, left, Some(right))
        || binds(Some(left), right, second_right)
        || number_part(second_left, left, forward(after)).is_some()
        || number_part(Some(left), right, second_right.into_iter()) == Some(NumberPart::Separator)
        || (is_digit(left) && matches!(right, '%' | '％'))
        || (chars::is_currency(left) && second_left.and_then(|sign| number_part(third_left, sign, amount)).is_some())
}

/// Whether `c` is a hyphen between letters or the apostrophe of `n't`.
fn binds(previous: Option<char>, c: char, next: Option<char>) -> bool {
    match c {
        '\'' | '’' => matches!((previous, next), (Some('n' | 'N'), Some('t' | 'T'))),
        _ => is_hyphen(c) && previous.is_some_and(is_spaced_letter) && next.is_some_and(is_spaced_letter),
    }
}

/// Whether this is anywhere between the halves of a word that is hyphenated across a line end.
fn is_in_line_break(text: &str, offset: usize) -> bool {
    let is_break = |c| is_hyphen(c) || c == SOFT_HYPHEN;
    let (before, after) = split(text, offset);
    if let Some(rest) = after.strip_prefix(is_break) {
        return hyphenates(before, rest);
    }
    let (head, rest) = split(text, offset - gap_bytes(before.chars().rev()));
    head.strip_suffix(is_break).is_some_and(|word| hyphenates(word, rest))
}

fn gap_bytes(chars: impl Iterator<Item = char>) -> usize {
    chars.take(GAP_CHARS).take_while(|c| c.is_whitespace()).map(char::len_utf8).sum()
}

fn is_one_line_end(gap: &str) -> bool {
    matches!(gap.trim_matches(|c| !chars::is_line_end(c)), "\n" | "\r" | "\r\n")
}
