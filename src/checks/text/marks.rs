//! Dashes, citation marks and vowel marks. Whether one must appear in a quote depends on its surroundings, so the
//! plain form of a text lists them apart.

use std::{
    hash::{DefaultHasher, Hasher},
    ops::Range,
};

use super::{
    chars::{self, is_digit},
    split,
};

const CITATION_BYTES: usize = 48;
/// A longer number in brackets is a year or an amount.
const CITATION_DIGITS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The offset in the plain form at which it stood.
    pub(super) plain: u32,
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) symbol: Symbol,
    pub(super) function: Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Symbol {
    /// With the length of the run.
    Dashes(u32),
    /// With a hash of what is in its brackets.
    Citation(u32),
    Vowel(char),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// Part of the wording.
    Literal,
    /// A quote may leave it out, but may not add it.
    Optional,
    /// Carries a word over to the next line, in the text or in the quote.
    Hyphenation,
}

impl Mark {
    pub fn plain_offset(&self) -> usize {
        self.plain as usize
    }

    /// Where it is in the original text.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The end, symbol and function of what has the form of a citation mark at `start`: `[7]`, `[3, 5]` or `[^note]`.
pub(super) fn citation(text: &str, start: usize) -> Option<(usize, Symbol, Function)> {
    let (before, rest) = split(text, start);
    let rest = rest.strip_prefix('[')?;
    let (inside, after) = split(rest, rest.bytes().take(CITATION_BYTES).position(|byte| byte == b']')?);
    let is_number = |number: &str| {
        (1..=CITATION_DIGITS).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit())
    };
    let numbers = inside.strip_prefix("note ").unwrap_or(inside);
    let is_mark = numbers.split([',', '-', '–']).map(str::trim).all(is_number)
        || inside.strip_prefix('^').is_some_and(|name| !name.is_empty() && name.chars().all(char::is_alphanumeric))
        || inside == "citation needed";
    // A mark follows words on its line. After these signs, brackets hold a value.
    let previous = before.trim_end_matches(' ').chars().next_back()?;
    if !is_mark || chars::is_line_end(previous) || matches!(previous, '=' | ':' | '(' | '[' | '{') {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    inside.chars().filter(|c| !c.is_whitespace()).for_each(|c| hasher.write_u32(chars::narrow(c).into()));
    let after = split(after, 1).1;
    let function = if is_index(before, inside, after) { Function::Literal } else { Function::Optional };
    Some((text.len() - after.len(), Symbol::Citation(hasher.finish() as u32), function))
}

/// Whether the brackets belong to code, as in `a[1]`, `row_ids[2]` and `rows[0]`, or part two numbers.
fn is_index(before: &str, inside: &str, after: &str) -> bool {
    let name = || before.bytes().rev().take(CITATION_BYTES).take_while(|&c| c.is_ascii_alphanumeric() || c == b'_');
    inside.trim_start().starts_with('0')
        || (name().count() == 1 && before.ends_with(char::is_alphabetic))
        || name().any(|byte| byte == b'_')
        || after.starts_with(|c| is_digit(c) || c == '(')
        || after.trim_start_matches(' ').starts_with('=')
        || after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_lowercase() || is_digit(c)))
}

pub fn is_optional(mark: &Mark) -> bool {
    mark.function != Function::Literal
}

/// Finds each of the `quoted` marks among the `actual` ones, at the same distance from their origins and passing
/// over only optional ones. If none is missing, returns the last that was found; the quote's own hyphenation
/// need not be.
pub fn align<'a, 'b>(
    quoted: impl Iterator<Item = &'b Mark>,
    quoted_origin: usize,
    actual: &mut (impl Iterator<Item = &'a Mark> + Clone),
    actual_origin: usize,
) -> Option<Option<&'a Mark>> {
    let mut last = None;
    for wanted in quoted {
        let offset = wanted.plain_offset() + actual_origin - quoted_origin;
        loop {
            match actual.clone().next().filter(|mark| mark.plain_offset() <= offset) {
                Some(mark) if mark.plain_offset() == offset && mark.symbol == wanted.symbol => {
                    last = actual.next();
                    break;
                }
                Some(mark) if is_optional(mark) => _ = actual.next(),
                None if wanted.function == Function::Hyphenation => break,
                _ => return None,
            }
        }
    }
    Some(last)
}
