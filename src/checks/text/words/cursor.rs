//! Reads outward from an edge, in either direction, the characters that a reader sees.

use icu_properties::{CodePointSetData, props::DefaultIgnorableCodePoint};

use crate::checks::text::{
    chars::{self, Class},
    sentence, slice, split,
};

/// The longest run of one kind of character that is passed over, which bounds the work whatever the text.
pub const RUN_CHARS: usize = 256;

/// A place in a text and a direction. A copy looks ahead without moving the original.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub is_leftward: bool,
}

impl<'a> Cursor<'a> {
    pub fn leftward(text: &'a str, offset: usize) -> Self {
        Self { text, offset, is_leftward: true }
    }

    pub fn rightward(text: &'a str, offset: usize) -> Self {
        Self { text, offset, is_leftward: false }
    }

    /// Moves over one character. A letter stands for its combining marks.
    #[inline]
    pub fn step(&mut self) -> Option<char> {
        let index = if self.is_leftward { self.offset.checked_sub(1)? } else { self.offset };
        let byte = *self.text.as_bytes().get(index)?;
        if !(b' '..=b'~').contains(&byte) {
            return self.step_beyond_ascii();
        }
        self.offset = if self.is_leftward { index } else { index + 1 };
        Some(byte.into())
    }

    fn step_beyond_ascii(&mut self) -> Option<char> {
        let (before, after) = split(self.text, self.offset);
        let (mut before, mut after) = (before.chars(), after.chars());
        for _ in 0..RUN_CHARS {
            let c = if self.is_leftward { before.next_back() } else { after.next() }?;
            self.offset = if self.is_leftward { self.offset - c.len_utf8() } else { self.offset + c.len_utf8() };
            if is_seen(c) {
                return Some(c);
            }
        }
        None
    }

    #[inline]
    pub fn peek(mut self) -> Option<char> {
        self.step()
    }

    /// Whether the next character passes `test`.
    #[inline]
    pub fn sees(self, test: impl Fn(char) -> bool) -> bool {
        self.peek().is_some_and(test)
    }

    /// Moves over the next character if it passes `test`.
    #[inline]
    pub fn eat(&mut self, test: impl Fn(char) -> bool) -> bool {
        let mut ahead = *self;
        let passes = ahead.step().is_some_and(test);
        if passes {
            *self = ahead;
        }
        passes
    }

    /// Moves over the characters that pass `test`, and counts them.
    #[inline]
    pub fn skip(&mut self, test: impl Fn(char) -> bool) -> usize {
        let mut count = 0;
        while count < RUN_CHARS && self.eat(&test) {
            count += 1;
        }
        count
    }

    /// Moves over white space, but not out of the block.
    #[inline]
    pub fn skip_gap(&mut self) {
        let mut ahead = *self;
        ahead.eat(|c| c == ' ');
        let is_at_most_a_space = ahead.skip(char::is_whitespace) == 0;
        let gap = self.offset.min(ahead.offset)..self.offset.max(ahead.offset);
        if is_at_most_a_space || !sentence::ends_block_within(self.text, gap) {
            *self = ahead;
        }
    }

    /// The cursor at the first numeral, if at most `most` characters come before it.
    #[inline]
    pub fn find_numeral(mut self, most: usize) -> Option<Self> {
        for _ in 0..=most {
            let here = self;
            if is_numeral(self.step()?) {
                return Some(here);
            }
        }
        None
    }

    /// The text between this cursor and `other`.
    pub fn text_to(self, other: Self) -> &'a str {
        slice(self.text, self.offset.min(other.offset)..self.offset.max(other.offset))
    }
}

/// What PDF extractors put where a word was hyphenated.
pub fn is_hyphenation_mark(c: char) -> bool {
    matches!(c, chars::SOFT_HYPHEN | '\u{FFFE}' | '\u{2}')
}

fn is_seen(c: char) -> bool {
    // Most Chinese is in this block, and need not be looked up.
    matches!(c, '\n' | '一'..='鿿')
        || !(is_hyphenation_mark(c)
            || chars::class(c) == Class::Combining
            || CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c))
}

/// A digit of any script, or a Han numeral.
#[inline]
pub fn is_numeral(c: char) -> bool {
    if matches!(c, '一'..='鿿') { chars::is_han_numeral(c) } else { chars::is_digit(c) }
}

/// White space within a line, other than the tab that parts columns.
#[inline]
pub fn is_space(c: char) -> bool {
    c.is_whitespace() && !c.is_control()
}
