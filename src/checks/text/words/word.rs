//! Whether an edge falls inside a word.

use unicode_segmentation::GraphemeCursor;

use super::cursor::{Cursor, RUN_CHARS, is_hyphenation_mark};
use crate::checks::text::{
    chars::{self, Class, class, is_hyphen, is_spaced_letter},
    slice, split,
};

/// Whether `offset` falls inside a grapheme cluster, a word or a `snake_case` name.
pub fn is_inside(text: &str, offset: usize) -> bool {
    let (before, after) = split(text, offset);
    let (Some(left), Some(right)) = (before.chars().next_back(), after.chars().next()) else { return false };
    if left.is_ascii_alphanumeric() && right.is_ascii_alphanumeric() {
        return true;
    }
    let splits_cluster =
        if left.is_ascii() && right.is_ascii() { (left, right) == ('\r', '\n') } else { splits_cluster(text, offset) };
    // The few marks that Unicode leaves out of clusters all belong to scripts in which a word may end anywhere.
    if splits_cluster || class(right) == Class::Combining {
        return splits_cluster;
    }
    (!left.is_whitespace() && !right.is_whitespace() && joins_neighbours(text, offset))
        || is_in_hyphenation(text, offset)
}

/// Whether the hyphen between `before` and `after` carries a word over a gap: a line end, or what a PDF extractor
/// made of one, which is a space or a blank line before a small letter.
pub fn hyphenates(before: &str, after: &str) -> bool {
    let (gap, rest) = split(after, gap_bytes(after.chars()));
    if gap.is_empty() || !Cursor::leftward(before, before.len()).sees(is_spaced_letter) {
        return false;
    }
    let line_ends = gap.matches(chars::is_line_end).count() - gap.matches("\r\n").count();
    Cursor::rightward(rest, 0).sees(|next| match line_ends {
        1 => is_spaced_letter(next),
        2 => next.is_lowercase(),
        _ => next.is_lowercase() && gap.chars().count() == 1 && gap != "\t",
    })
}

fn splits_cluster(text: &str, offset: usize) -> bool {
    // Unbounded, the cursor would count a whole run of flags at each edge within it.
    let start = text.floor_char_boundary(offset.saturating_sub(RUN_CHARS * char::MAX_LEN_UTF8));
    let sight = slice(text, start..text.len());
    GraphemeCursor::new(offset - start, sight.len(), true).is_boundary(sight, 0) != Ok(true)
}

fn joins_neighbours(text: &str, offset: usize) -> bool {
    let (mut leftward, mut rightward) = (Cursor::leftward(text, offset), Cursor::rightward(text, offset));
    leftward.skip(|c| c == '_');
    rightward.skip(|c| c == '_');
    let has_underscore = leftward.offset < rightward.offset;
    let (Some(left), Some(right)) = (leftward.step(), rightward.step()) else { return false };
    let is_word_part = |c| chars::is_letter_or_digit(c) && !chars::is_unspaced(c);
    if is_word_part(left) && is_word_part(right) {
        return true;
    }
    !has_underscore && (binds(leftward.peek(), left, Some(right)) || binds(Some(left), right, rightward.peek()))
}

/// Whether `c` is a hyphen between letters or the apostrophe of `n't`.
fn binds(previous: Option<char>, c: char, next: Option<char>) -> bool {
    match c {
        '\'' | '’' => matches!((previous, next), (Some('n' | 'N'), Some('t' | 'T'))),
        _ => is_hyphen(c) && previous.is_some_and(is_spaced_letter) && next.is_some_and(is_spaced_letter),
    }
}

/// Whether this is anywhere between the halves of a word that is hyphenated across a gap.
fn is_in_hyphenation(text: &str, offset: usize) -> bool {
    let is_break = |c| is_hyphen(c) || is_hyphenation_mark(c);
    let (before, after) = split(text, offset);
    if let Some(rest) = after.strip_prefix(is_break) {
        return hyphenates(before, rest);
    }
    let (head, rest) = split(text, offset - gap_bytes(before.chars().rev()));
    head.strip_suffix(is_break).is_some_and(|word| hyphenates(word, rest))
}

fn gap_bytes(chars: impl Iterator<Item = char>) -> usize {
    chars.take(RUN_CHARS).take_while(|c| c.is_whitespace()).map(char::len_utf8).sum()
}
