//! The rest of the sentence on either side of a quote.
//!
//! Unicode's sentence breaks end a sentence at every line end and at `Dr.`, and so would hide the `not` that a
//! reader must see. In doubt, these rules let the sentence go on, but never into another value.

use std::ops::Range;

use icu_properties::{CodePointSetData, props::SentenceTerminal};

use super::{
    BYTE_ORDER_MARK, ascii::ByteSet, chars, first_chars, markdown::after_list_marker, reading::BREAK, slice, split,
};
use crate::checks::language::Words;

const REACH_CHARS: usize = 200;
pub const REACH_BYTES: usize = REACH_CHARS * char::MAX_LEN_UTF8;
/// How far to look on either side of a possible end, which bounds the work whatever the text.
const SIGHT_BYTES: usize = 256;

/// The bytes that can be part of a character that ends a sentence or a value.
static STOP_BYTES: ByteSet = ByteSet::of(&[b'.', b'!', b'?', b'\n', b'\r', BREAK as u8]).and_all_beyond_ascii();

static ABBREVIATIONS: Words = Words::new("quote_edges", "abbreviations");

pub fn before<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    let words = slice(text, range.clone()).trim_start();
    if words.starts_with(BREAK) {
        return "";
    }
    let first = range.end - words.len();
    let reach = REACH_CHARS + (first - range.start);
    // Plain words end nothing, and have one byte a character.
    let plain =
        text.as_bytes()[..first].iter().rev().take(reach).take_while(|&&byte| !STOP_BYTES.contains(byte)).count();
    let mut start = first - plain;
    for (offset, c) in slice(text, 0..start).char_indices().rev().take(reach - plain) {
        if c == BREAK {
            break;
        }
        if may_end(c)
            && let Some(end) = end_at(text, offset, c).filter(|&end| end <= first)
        {
            start = end;
            break;
        }
        start = offset;
    }
    // The sentence may start within the white space that the quote starts with.
    let rest = slice(text, start.min(range.start)..range.start).trim_start_matches(BYTE_ORDER_MARK).trim_start();
    // White space at the start of the quote is no part of the reach, and is not always one byte a character.
    let excess = if first == range.start { 0 } else { rest.chars().count().saturating_sub(REACH_CHARS) };
    split(rest, first_chars(rest, excess).len()).1
}

pub fn after<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    // The quote may hold its own full stop, so the search starts at its last character of substance.
    let substance = slice(text, range.clone()).trim_end_matches(|c: char| c.is_whitespace() || is_closer(c));
    let last = text.floor_char_boundary(range.start + substance.len().saturating_sub(1));
    let reach = text.floor_char_boundary(range.end + REACH_BYTES);
    let ends_at = |(offset, c)| if c == BREAK { Some(offset) } else { end_at(text, offset, c) };
    let end = stops(text, last..reach).find_map(ends_at).unwrap_or(reach).max(range.end);
    first_chars(slice(text, range.end..end), REACH_CHARS).trim_end()
}

/// Where the sentences of `text` end, in order. The last may end with the text, which is not given.
pub fn ends(text: &str) -> impl Iterator<Item = usize> {
    let mut last = 0;
    stops(text, 0..text.len()).filter(|&(_, c)| c != BREAK).filter_map(move |(offset, c)| {
        last = if offset < last { None } else { end_at(text, offset, c) }?;
        Some(last)
    })
}

/// The characters in `range` that may end a sentence or that end a value, with their offsets.
fn stops(text: &str, mut range: Range<usize>) -> impl Iterator<Item = (usize, char)> {
    std::iter::from_fn(move || {
        loop {
            range.start += STOP_BYTES.find(&text.as_bytes()[range.clone()])?;
            for c in slice(text, range.clone()).chars() {
                let offset = range.start;
                range.start += c.len_utf8();
                if may_end(c) || c == BREAK {
                    return Some((offset, c));
                }
                if c.is_ascii() {
                    break;
                }
            }
        }
    })
}

/// Whether the white space at `gap` holds the end of a block, and not just of a wrapped line.
pub fn ends_block_within(text: &str, gap: Range<usize>) -> bool {
    let mut line_ends = slice(text, gap.clone()).char_indices().filter(|&(_, c)| chars::is_line_end(c));
    line_ends.any(|(index, c)| end_at(text, gap.start + index, c).is_some())
}

#[inline]
fn may_end(c: char) -> bool {
    if c.is_ascii() {
        matches!(c, '.' | '!' | '?' | '\n' | '\r')
    } else {
        CodePointSetData::new::<SentenceTerminal>().contains(c)
    }
}

fn is_closer(c: char) -> bool {
    !c.is_ascii_alphanumeric()
        && !matches!(c, '“' | '‘' | '「' | '『' | '«')
        && (chars::is_quote_mark(c) || chars::is_closing_bracket(c) || chars::is_markup(c))
}

/// Where the sentence ends, if the full stop or line end `c` at `offset` ends one.
fn end_at(text: &str, offset: usize, c: char) -> Option<usize> {
    let sight =
        text.floor_char_boundary(offset.saturating_sub(SIGHT_BYTES))..text.ceil_char_boundary(offset + SIGHT_BYTES);
    let (before, after) = (slice(text, sight.start..offset), slice(text, offset + c.len_utf8()..sight.end));
    if chars::is_line_end(c) {
        let is_half_of_crlf = c == '\r' && after.starts_with('\n');
        return (!is_half_of_crlf && ends_block(before, after)).then_some(offset);
    }
    let rest = after.trim_start_matches(|c| is_closer(c) || (may_end(c) && !chars::is_line_end(c)));
    let is_spaced = rest.chars().next().is_none_or(|c| c.is_whitespace() || c == BREAK);
    let ends = match c {
        '.' | '．' => is_spaced && !rest.trim_start().starts_with(char::is_lowercase) && !is_abbreviation(before),
        '!' | '?' => is_spaced || rest.starts_with(chars::is_cjk),
        _ => true,
    };
    ends.then_some(sight.end - rest.len())
}

/// Whether a full stop after `before` closes an initial, a form like `e.g.`, a title or the number of a list item.
fn is_abbreviation(before: &str) -> bool {
    let (head, word) = split(before, before.trim_end_matches(char::is_alphanumeric).len());
    let mut letters = word.chars();
    match (letters.next(), letters.next()) {
        (Some(letter), None) if letter.is_alphabetic() => letter.is_uppercase() || head.ends_with('.'),
        (Some('0'..='9'), _) => {
            head.trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| chars::is_line_end(c) || c == BREAK)
        }
        _ => ABBREVIATIONS.contains(&word),
    }
}

/// Whether a line end is more than a wrapped line: it follows a heading or a table row, or precedes a blank line
/// or the start of a Markdown block.
fn ends_block(before: &str, after: &str) -> bool {
    let before = before.strip_suffix('\r').unwrap_or(before);
    let line = before.rsplit(|c| chars::is_line_end(c) || c == BREAK).next().unwrap_or_default();
    let line = line.trim_start_matches(BYTE_ORDER_MARK).trim_start();
    let next = after.trim_start_matches([' ', '\t']);
    // In a block quote, the marker that repeats on every line starts nothing.
    let next = if line.starts_with('>') { next.trim_start_matches(['>', ' ']) } else { next };
    stands_alone(line)
        || stands_alone(next)
        || after_list_marker(next).is_some_and(|rest| !rest.is_empty())
        || next.chars().next().is_none_or(|c| c == '>' || c == BREAK || chars::is_line_end(c))
}

fn stands_alone(line: &str) -> bool {
    let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with([' ', '\t']);
    is_heading || ["|", "```", "~~~", "---", "==="].iter().any(|mark| line.starts_with(mark))
}
