//! Makes the plain form of a text.

use std::ops::Range;

use super::Plain;
use crate::checks::text::{
    ascii,
    chars::{self, SOFT_HYPHEN, WORD_JOINER, is_digit, is_invisible, is_vowel_mark, narrow},
    marks::{self, Function, Mark, Symbol},
    spelling::{self, sequence},
    split, words,
};

/// Bytes from here up are not UTF-8. One goes before punctuation that is part of a number, so that `1,500` and
/// `1, 500` stay apart once the space is gone.
const NUMBER_TAG: u8 = 0xF8;

pub fn build(text: &str, is_code: &dyn Fn(usize) -> bool) -> Plain {
    let plain = Plain {
        bytes: Vec::with_capacity(text.len()),
        anchors: Vec::with_capacity(text.len() / 32),
        marks: Vec::new(),
    };
    let mut builder = Builder { text, is_code, plain, last: None, previous: None, space: None };
    let mut offset = 0;
    while let Some(c) = split(text, offset).1.chars().next() {
        offset += builder.take(offset, c);
    }
    builder.plain.anchors.shrink_to_fit();
    builder.plain.marks.shrink_to_fit();
    builder.plain
}

struct Builder<'a> {
    text: &'a str,
    is_code: &'a dyn Fn(usize) -> bool,
    plain: Plain,
    /// The last character written, or the dash after it.
    last: Option<char>,
    /// The same, or the white space after it.
    previous: Option<char>,
    /// Where white space starts that is written only if the next character needs it.
    space: Option<usize>,
}

impl Builder<'_> {
    /// Writes what starts with `c` at `offset`, and returns its length.
    fn take(&mut self, offset: usize, c: char) -> usize {
        let (before, rest) = split(self.text, offset);
        let words = if c.is_ascii_alphanumeric() { &rest.as_bytes()[..ascii_words(rest.as_bytes())] } else { &[] };
        if let Some(&last) = words.last() {
            self.advance_to(c);
            // Most words end in a stop that is no part of a number and takes the place of the space after it.
            if let [stop @ (b',' | b'.'), b' ', ..] = rest.as_bytes()[words.len()..] {
                self.plain.copy(&rest.as_bytes()[..=words.len()], offset);
                (self.last, self.previous) = (Some(stop.into()), Some(' '));
                return words.len() + 2;
            }
            self.plain.copy(words, offset);
            (self.last, self.previous) = (Some(last.into()), Some(last.into()));
            return words.len();
        }
        if c.is_whitespace() {
            self.space.get_or_insert(offset);
            self.previous = Some(' ');
            return c.len_utf8();
        }
        // Other punctuation of ASCII is its own plain form, unless a combining mark follows.
        if let [byte, 0..0x80, ..] = *rest.as_bytes()
            && !matches!(byte, b'-' | b'.' | b',' | b':' | b'[')
        {
            self.advance_to(c);
            self.plain.copy(&[byte], offset);
            return 1;
        }
        let (range, after) = (offset..offset + c.len_utf8(), split(rest, c.len_utf8()).1);
        let parts_digits = !c.is_ascii() && self.previous.is_some_and(is_digit) && after.starts_with(is_digit);
        let narrowed = match c {
            '·' if parts_digits => '.',
            SOFT_HYPHEN if parts_digits => '-',
            _ => narrow(c),
        };
        let following = after.chars().filter(|&c| !is_invisible(c)).map(narrow);
        if hyphenates(before, c, after) {
            self.set_aside_dash(range, Function::Hyphenation);
        } else if c == '['
            && let Some((end, symbol, function)) = marks::citation(self.text, offset)
        {
            self.set_aside(symbol, offset..end, if (self.is_code)(offset) { Function::Literal } else { function });
            return end - offset;
        } else if matches!(narrowed, '-' | '.' | ',' | ':')
            && c != '。'
            && let Some(part) = words::number_part(self.previous, narrowed, following)
        {
            self.advance_to(narrowed);
            self.plain.replace(&[NUMBER_TAG + part as u8, narrowed as u8], offset);
        } else if narrowed == '-' {
            self.set_aside_dash(range, Function::Literal);
        } else if !is_invisible(c) || (parts_digits && rest.starts_with(WORD_JOINER)) {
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
        } else {
            let spelled = spelling::usual(sequence, c);
            let letters = if spelled.contains(is_vowel_mark) { &spelled.replace(is_vowel_mark, "") } else { &*spelled };
            if sequence.starts_with(letters) {
                self.plain.copy(letters.as_bytes(), offset);
            } else {
                self.plain.replace(letters.as_bytes(), offset);
            }
            for vowel in spelled.chars().filter(|&c| is_vowel_mark(c)) {
                self.set_aside(Symbol::Vowel(vowel), offset..offset + sequence.len(), Function::Optional);
            }
        }
        sequence.len()
    }

    /// Settles the white space before `next`.
    #[inline]
    fn advance_to(&mut self, next: char) {
        if let Some(space) = self.space.take()
            && self.last.is_some_and(|last| space_matters(last, next))
        {
            self.plain.copy(b" ", space);
        }
        (self.last, self.previous) = (Some(next), Some(next));
    }

    fn set_aside_dash(&mut self, range: Range<usize>, function: Function) {
        self.advance_to('-');
        match self.plain.marks.last_mut() {
            Some(Mark { symbol: Symbol::Dashes(count), end, .. }) if *end as usize == range.start => {
                (*count, *end) = (*count + 1, range.end as u32);
            }
            _ => self.set_aside(Symbol::Dashes(1), range, function),
        }
    }

    fn set_aside(&mut self, symbol: Symbol, range: Range<usize>, function: Function) {
        let (plain, start, end) = (self.plain.bytes.len() as u32, range.start as u32, range.end as u32);
        self.plain.marks.push(Mark { plain, start, end, symbol, function });
    }
}

/// Whether `c` is a hyphen that the word may or may not have when it is not broken.
fn hyphenates(before: &str, c: char, after: &str) -> bool {
    if c == SOFT_HYPHEN && before.ends_with(chars::is_spaced_letter) && after.starts_with(chars::is_spaced_letter) {
        return true;
    }
    (chars::is_hyphen(c) || c == SOFT_HYPHEN) && words::hyphenates(before, after)
}

/// The length of the ASCII words, one space apart, at the start of `bytes`. They are their own plain form.
fn ascii_words(bytes: &[u8]) -> usize {
    // A space is allowed only after a word.
    let (mut length, mut follows_space) = (0, 0x80);
    loop {
        let chunk = ascii::chunk(&bytes[length..]);
        let spaces = ascii::within(chunk, b' ', b' ');
        let stops = ascii::TOPS & !(ascii::letters_and_digits(chunk) | (spaces & !(spaces << 8 | follows_space)));
        if stops != 0 {
            length += stops.trailing_zeros() as usize / 8;
            break;
        }
        (length, follows_space) = (length + 8, spaces >> 56);
    }
    // The last letter may have a combining mark.
    let length = if bytes.get(length).is_some_and(|byte| !byte.is_ascii()) { length.saturating_sub(1) } else { length };
    bytes[..length].trim_ascii_end().len()
}

fn space_matters(left: char, right: char) -> bool {
    let absorbs_space = |c: char| {
        matches!(c, ',' | '.' | ';' | ':' | '!' | '?' | '-' | '%' | '=' | '|' | '、')
            || (!c.is_ascii_alphanumeric()
                && (chars::is_quote_mark(c) || chars::is_opening_bracket(c) || chars::is_closing_bracket(c)))
    };
    let is_numeral = |c| is_digit(c) || chars::is_han_numeral(c);
    let is_unspaced =
        || chars::is_unspaced(left) && chars::is_unspaced(right) && !(is_numeral(left) && is_numeral(right));
    !(absorbs_space(left) || absorbs_space(right) || is_unspaced())
}
