//! Dashes and Markdown marks. Whether one must appear in a quote depends on its surroundings, so the plain form
//! of a text lists them apart.

use std::ops::Range;

use super::{
    chars::{self, is_digit, is_letter_or_digit, is_spaced_letter, is_unspaced},
    lines, slice, split,
};

/// The most marks that can be waiting for their partner. Older ones are taken to have none.
const NESTING: usize = 8;
/// A run of this many backticks is a fence, whose code may hold blank lines.
const FENCE_LENGTH: u32 = 3;

/// A run of dashes, or of one of `*`, `_` and `` ` ``.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// The offset in the plain form at which it stood.
    pub(super) plain: u32,
    pub(super) start: u32,
    pub(super) end: u32,
    pub(super) length: u32,
    pub(super) symbol: u8,
    pub(super) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Part of the wording.
    Literal,
    /// Has white space on both sides, as in `2 * 3`.
    Spaced,
    /// Opens or closes emphasis or code.
    Paired,
    /// Carries a word over to the next line.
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

    pub fn role(&self) -> Role {
        self.role
    }

    pub fn reads_as(&self, other: &Self) -> bool {
        let key = |mark: &Self| (mark.symbol, mark.length, mark.role == Role::Spaced);
        key(self) == key(other)
    }

    fn neighbours(&self, text: &str) -> (char, char) {
        let previous = split(text, self.range().start).0.chars().next_back();
        (previous.unwrap_or(' '), split(text, self.range().end).1.chars().next().unwrap_or(' '))
    }

    /// Whether it can open and whether it can close emphasis. Unlike CommonMark, this finds none in `2*3*4` or
    /// `a*b*c`, and finds some in `**注意：**内容`: what counts is how a reader takes it.
    fn flanks(&self, text: &str) -> (bool, bool) {
        let (previous, next) = self.neighbours(text);
        let is_word = |c| is_spaced_letter(c) || is_digit(c);
        let (may_open, may_close) = match (self.symbol, self.length) {
            (b'_', _) => (!is_letter_or_digit(previous), !is_letter_or_digit(next)),
            // A lone asterisk after an operand multiplies.
            (_, 1) => (!is_word(previous) && !chars::is_closing_bracket(previous), true),
            _ => (!is_word(previous) || is_unspaced(next) || [previous, next].into_iter().all(is_spaced_letter), true),
        };
        let (opens, closes) = (may_open && !next.is_whitespace(), may_close && !previous.is_whitespace());
        let is_live = previous != '\\' && !self.parts_number(text);
        (opens && is_live, closes && is_live)
    }

    fn parts_number(&self, text: &str) -> bool {
        let (previous, next) = self.neighbours(text);
        [previous, next].into_iter().all(|c| is_digit(c) || chars::is_han_numeral(c))
    }
}

/// Works out the role of each Markdown mark in `text`.
pub(super) fn assign_roles(text: &str, marks: &mut [Mark]) {
    let mut open: Vec<usize> = Vec::new();
    let mut scanned = 0;
    for index in 0..marks.len() {
        let mark = marks[index];
        if mark.symbol == b'-' {
            continue;
        }
        if !open.is_empty() && has_blank_line(slice(text, scanned..mark.range().start)) {
            open.retain(|&opener| marks[opener].symbol == b'`' && marks[opener].length >= FENCE_LENGTH);
        }
        scanned = mark.range().end;
        let (previous, next) = mark.neighbours(text);
        if previous.is_whitespace() && next.is_whitespace() {
            marks[index].role = Role::Spaced;
        }
        let is_code = mark.symbol == b'`';
        let (opens, closes) = if is_code { (previous != '\\', true) } else { mark.flanks(text) };
        // Inside code, every other mark is literal.
        let in_code = open.last().is_some_and(|&opener| marks[opener].symbol == b'`');
        let depth = if in_code { open.len() - 1 } else { 0 };
        let is_partner = |&opener: &usize| (marks[opener].symbol, marks[opener].length) == (mark.symbol, mark.length);
        if let Some(found) = open[depth..].iter().rposition(is_partner).filter(|_| closes) {
            let opener = open[depth + found];
            open.truncate(depth + found);
            if !marks[opener].parts_number(text) && !mark.parts_number(text) {
                (marks[opener].role, marks[index].role) = (Role::Paired, Role::Paired);
            }
        } else if opens && !in_code {
            if open.len() == NESTING {
                open.remove(0);
            }
            open.push(index);
        }
    }
}

fn has_blank_line(text: &str) -> bool {
    // The first and the last line each hold a mark.
    lines::of(text).any(|(offset, line)| offset > 0 && offset + line.len() < text.len() && line.trim_start().is_empty())
}
