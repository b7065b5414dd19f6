//! The plain form of a text: what is left when typography is taken away, and the way back to the original.
//!
//! Two passages that differ only in typography have the same plain bytes, so one substring search finds them.
//! White space is one space, or nothing where its presence means nothing. Letters are in NFC without ligatures,
//! and punctuation is ASCII. Dashes and Markdown marks are moved to a list of their own.

use std::{iter::once, ops::Range};

use unicode_normalization::{
    IsNormalized, UnicodeNormalization,
    char::{canonical_combining_class, decompose_compatible},
    is_nfc_quick,
};

use super::{
    chars::{self, SOFT_HYPHEN, is_invisible, is_markup, narrow},
    marks::{self, Mark, Role},
    slice, split, words,
};

/// Bytes from here up are not UTF-8. One goes before punctuation that is part of a number, so that `1,500` and
/// `1, 500` stay apart once the space is gone.
const NUMBER_TAG: u8 = 0xF8;

/// From this byte of the plain form until the next anchor, both texts advance in step.
#[derive(Clone, Copy, Debug, Default)]
struct Anchor {
    plain: u32,
    original: u32,
}

#[derive(Debug, Default)]
pub struct Plain {
    bytes: Vec<u8>,
    anchors: Vec<Anchor>,
    marks: Vec<Mark>,
}

impl Plain {
    pub fn of(text: &str) -> Self {
        let plain = Self {
            bytes: Vec::with_capacity(text.len()),
            anchors: Vec::with_capacity(text.len() / 32),
            marks: Vec::new(),
        };
        let mut builder = Builder { text, plain, last: None, previous: None, space: None };
        let mut offset = 0;
        while let Some(c) = split(text, offset).1.chars().next() {
            offset += builder.take(offset, c);
        }
        marks::assign_roles(text, &mut builder.plain.marks);
        builder.plain.anchors.shrink_to_fit();
        builder.plain.marks.shrink_to_fit();
        builder.plain
    }

    pub fn heap_bytes(&self) -> usize {
        self.bytes.capacity() + size_of_val(&*self.anchors) + size_of_val(&*self.marks)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The marks that stood at the plain offsets in `range`.
    pub fn marks(&self, range: Range<usize>) -> &[Mark] {
        let rest = &self.marks[self.marks.partition_point(|mark| mark.plain_offset() < range.start)..];
        match rest.first() {
            Some(first) if first.plain_offset() < range.end => {
                &rest[..rest.partition_point(|mark| mark.plain_offset() < range.end)]
            }
            _ => &[],
        }
    }

    /// The offset in the original text of the character that gave the plain byte at `offset`.
    pub fn original_offset(&self, offset: usize) -> usize {
        let anchor = self.anchor_before(self.anchors.partition_point(|anchor| anchor.plain as usize <= offset));
        anchor.original as usize + (offset - anchor.plain as usize)
    }

    /// The first plain offset that comes from `original` or later.
    pub fn plain_offset(&self, original: usize) -> usize {
        let next = self.anchors.partition_point(|anchor| (anchor.original as usize) < original);
        let anchor = self.anchor_before(next);
        let limit = self.anchors.get(next).map_or(self.bytes.len(), |anchor| anchor.plain as usize);
        limit.min(anchor.plain as usize + (original - anchor.original as usize))
    }

    /// The part of `text` that gave `range`, unless that takes only some of what one character became.
    pub fn original_range(&self, text: &str, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.original_offset(range.start);
        let last = text.floor_char_boundary(self.original_offset(range.end.checked_sub(1)?));
        let next = if range.end == self.bytes.len() { text.len() } else { self.original_offset(range.end) };
        // A sequence can be as long as the text, and one character past `next` shows that it goes on.
        let end = last + sequence(slice(text, last..text.ceil_char_boundary(next + 1))).len();
        let is_whole = (range.start == 0 || self.original_offset(range.start - 1) < start) && next >= end;
        is_whole.then_some(start..end)
    }

    fn anchor_before(&self, index: usize) -> Anchor {
        self.anchors[..index].last().copied().unwrap_or_default()
    }

    /// Appends bytes that stand one for one for those at `original`.
    fn copy(&mut self, bytes: &[u8], original: usize) {
        let anchor = self.anchor_before(self.anchors.len());
        if anchor.original as usize + self.bytes.len() != original + anchor.plain as usize {
            self.anchors.push(Anchor { plain: self.bytes.len() as u32, original: original as u32 });
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends bytes that together stand for what is at `original`.
    fn replace(&mut self, bytes: &[u8], original: usize) {
        for &byte in bytes {
            self.copy(&[byte], original);
        }
    }
}

/// White space that is written only if the next character needs it.
struct Space {
    offset: usize,
    marks_before: usize,
}

struct Builder<'a> {
    text: &'a str,
    plain: Plain,
    /// The last character written, or the dash after it.
    last: Option<char>,
    /// The same, or the white space after it.
    previous: Option<char>,
    space: Option<Space>,
}

impl Builder<'_> {
    /// Writes what starts with `c` at `offset`, and returns its length.
    fn take(&mut self, offset: usize, c: char) -> usize {
        let (before, rest) = split(self.text, offset);
        let words = &rest.as_bytes()[..ascii_words(rest.as_bytes())];
        if let Some(&last) = words.last() {
            self.advance_to(c);
            self.plain.copy(words, offset);
            (self.last, self.previous) = (Some(last.into()), Some(last.into()));
            return words.len();
        }
        let (range, after) = (offset..offset + c.len_utf8(), split(rest, c.len_utf8()).1);
        let narrowed = narrow(c);
        let following = after.chars().filter(|&c| !is_invisible(c) && !is_markup(c)).map(narrow);
        if c.is_whitespace() {
            self.space.get_or_insert(Space { offset, marks_before: self.plain.marks.len() });
            self.previous = Some(' ');
        } else if (chars::is_hyphen(c) || c == SOFT_HYPHEN) && words::hyphenates(before, after) {
            self.advance_to('-');
            self.set_aside(b'-', range, Role::Hyphenation);
        } else if is_markup(narrowed) {
            self.set_aside(narrowed as u8, range, Role::Literal);
        } else if matches!(narrowed, '-' | '.' | ',' | ':')
            && c != '。'
            && let Some(part) = words::number_part(self.previous, narrowed, following)
        {
            self.advance_to(narrowed);
            self.plain.replace(&[NUMBER_TAG + part as u8, narrowed as u8], offset);
        } else if narrowed == '-' {
            self.advance_to('-');
            self.set_aside(b'-', range, Role::Literal);
        } else if !is_invisible(c) {
            return self.take_sequence(sequence(rest), offset, c);
        }
        c.len_utf8()
    }

    /// Writes the character `c` and its combining marks.
    fn take_sequence(&mut self, sequence: &str, offset: usize, c: char) -> usize {
        let narrowed = narrow(c);
        self.advance_to(if c == '…' { '.' } else { narrowed });
        if sequence.is_ascii() {
            self.plain.copy(sequence.as_bytes(), offset);
        } else if narrowed != c && sequence.len() == c.len_utf8() {
            self.plain.replace(&[narrowed as u8], offset);
        } else if !is_compound(c) && is_nfc_quick(sequence.chars()) == IsNormalized::Yes {
            self.plain.copy(sequence.as_bytes(), offset);
        } else {
            let mut spelled = String::new();
            if is_compound(c) {
                decompose_compatible(c, |part| spelled.push(part));
            } else {
                spelled.push(c);
            }
            let composed: String = spelled.chars().chain(sequence.chars().skip(1)).nfc().collect();
            if composed == sequence {
                self.plain.copy(sequence.as_bytes(), offset);
            } else {
                self.plain.replace(composed.as_bytes(), offset);
            }
        }
        sequence.len()
    }

    /// Settles the white space before `next`.
    fn advance_to(&mut self, next: char) {
        if let Some(space) = self.space.take()
            && self.last.is_some_and(|last| space_matters(last, next))
        {
            self.plain.copy(b" ", space.offset);
            for mark in &mut self.plain.marks[space.marks_before..] {
                mark.plain += 1;
            }
        }
        (self.last, self.previous) = (Some(next), Some(next));
    }

    fn set_aside(&mut self, symbol: u8, range: Range<usize>, role: Role) {
        let (plain, start, end) = (self.plain.bytes.len() as u32, range.start as u32, range.end as u32);
        match self.plain.marks.last_mut() {
            Some(run) if run.symbol == symbol && run.end == start => (run.end, run.length) = (end, run.length + 1),
            _ => self.plain.marks.push(Mark { plain, start, end, length: 1, symbol, role }),
        }
    }
}

/// The length of the ASCII words, one space apart, at the start of `bytes`. They are their own plain form.
fn ascii_words(bytes: &[u8]) -> usize {
    const WORD: u8 = 1;
    const SPACE: u8 = 2;
    static KINDS: [u8; 256] = {
        let mut kinds = [0; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            kinds[byte as usize] = if byte == b' ' { SPACE } else { WORD * byte.is_ascii_alphanumeric() as u8 };
            byte += 1;
        }
        kinds
    };
    let mut allowed = WORD;
    let continues = |&&byte: &&u8| {
        let kind = KINDS[byte as usize] & allowed;
        // A space is allowed only after a word. A branch here would be mispredicted at every word.
        allowed = WORD | (kind << 1);
        kind != 0
    };
    let length = bytes.iter().take_while(continues).count();
    // The last letter may have a combining mark.
    let length = if bytes.get(length).is_some_and(|byte| !byte.is_ascii()) { length.saturating_sub(1) } else { length };
    bytes[..length].trim_ascii_end().len()
}

/// The first character of `text`, with those after it that normalisation may reorder or merge into it.
fn sequence(text: &str) -> &str {
    let attaches =
        |c: char| !c.is_ascii() && (canonical_combining_class(c) != 0 || is_nfc_quick(once(c)) == IsNormalized::Maybe);
    text.char_indices().skip(1).find(|&(_, c)| !attaches(c)).map_or(text, |(end, _)| slice(text, 0..end))
}

/// A Latin ligature or an ellipsis.
fn is_compound(c: char) -> bool {
    matches!(c, '\u{FB00}'..='\u{FB06}' | 'Ĳ' | 'ĳ' | '…')
}

fn space_matters(left: char, right: char) -> bool {
    let absorbs_space = |c: char| {
        matches!(c, ',' | '.' | ';' | ':' | '!' | '?' | '-' | '、')
            || (!c.is_ascii_alphanumeric()
                && (chars::is_quote_mark(c) || chars::is_opening_bracket(c) || chars::is_closing_bracket(c)))
    };
    let is_between_cjk = || {
        chars::is_cjk(left) && chars::is_cjk(right) && !(chars::is_han_numeral(left) && chars::is_han_numeral(right))
    };
    !(absorbs_space(left) || absorbs_space(right) || is_between_cjk())
}
