//! A line at the edge of a page, and the page number in it.

use super::{BREAK, MARGIN_LINES, seam::ends_sentence};
use crate::checks::{
    language::Words,
    text::{chars, slice, split, words},
};

/// A longer line is no header, even with the padding of a layout.
const LINE_BYTES: usize = 300;

static PAGE_WORDS: Words = Words::new("pages", "before_number");
static FOLLOWING_WORDS: Words = Words::new("pages", "after_number");
const ROMAN_UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];

pub struct Line<'a> {
    /// Without white space at its ends.
    pub text: &'a str,
    /// In its page.
    pub start: usize,
    /// Whether a blank line parts it from the rest of the page.
    pub is_apart: bool,
}

impl<'a> Line<'a> {
    /// The first or last lines of a page that are not blank, from the outside in.
    pub fn outermost(page: &'a str, from_bottom: bool) -> Vec<Self> {
        let (mut found, mut rest) = (Vec::new(), page.trim());
        let mut rest_start = page.len() - page.trim_start().len();
        while !rest.is_empty() && found.len() <= MARGIN_LINES {
            let (text, start, gap);
            if from_bottom {
                let (above, line) = split(rest, rest.rfind(chars::is_line_end).map_or(0, |end| end + 1));
                text = line.trim_start();
                start = rest_start + rest.len() - text.len();
                (rest, gap) = split(above, above.trim_end().len());
            } else {
                let (line, below) = split(rest, rest.find(chars::is_line_end).unwrap_or(rest.len()));
                (text, start) = (line.trim_end(), rest_start);
                (gap, rest) = split(below, below.len() - below.trim_start().len());
                rest_start += line.len() + gap.len();
            }
            found.push(Self { text, start, is_apart: gap.matches('\n').nth(1).is_some() });
        }
        found
    }

    /// A header is short, and lies within one value of printed data.
    pub fn may_be_running(&self) -> bool {
        self.text.len() <= LINE_BYTES && !self.text.contains(BREAK)
    }

    /// Its number, if `other` is the same line `distance` pages later. A number that changes otherwise is data.
    pub fn page_number(&self, other: &Line, distance: isize) -> Option<usize> {
        if !other.may_be_running() {
            return None;
        }
        let (number, later) = match roman(self.text) {
            Some(number) => (number, roman(other.text)?),
            None => self.differing_numbers(other)?,
        };
        (number.checked_add_signed(distance) == Some(later)).then_some(number)
    }

    /// The numbers of two lines that differ in nothing else, if they stand as a page number does.
    fn differing_numbers(&self, other: &Line) -> Option<(usize, usize)> {
        let same = self.text.bytes().zip(other.text.bytes()).take_while(|(left, right)| left == right).count();
        let before = slice(self.text, 0..self.text.floor_char_boundary(same));
        let before = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let (number, after) = leading_number(split(self.text, before.len()).1)?;
        let (later, other_after) = leading_number(split(other.text, before.len()).1)?;
        (after.trim_start() == other_after.trim_start() && may_number_page(before, after)).then_some((number, later))
    }

    /// Whether it says no more than `3`, `- 3 -` or `Page 3 of 10` does.
    pub fn is_bare(&self, number: usize) -> bool {
        let Some((before, after)) = self.around(self.text.find(|c: char| c.is_ascii_digit()), number) else {
            return roman(self.text) == Some(number);
        };
        let is_frame = |c: char| c.is_whitespace() || matches!(chars::narrow(c), '-' | '|' | '/' | ':');
        let label = before.trim_matches(is_frame).trim_end_matches('.');
        // A sign, or a hyphen that is not one of a pair, makes it another number.
        let is_signed = label.is_empty() && !before.is_empty() && after.is_empty();
        let rest = after.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_total = rest.len() < after.len() && rest.trim() == "/";
        let is_ending = after.chars().all(is_frame) || is_total || FOLLOWING_WORDS.contains(&rest.trim());
        (label.is_empty() || is_page_word(label)) && !is_signed && is_ending
    }

    /// Whether it starts or ends with the number, and is set off from the text as a header is.
    pub fn is_heading_with(&self, number: usize) -> bool {
        let last = self.text.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let has_number = [0, last]
            .into_iter()
            .filter_map(|start| self.around(Some(start), number))
            .any(|(before, after)| (before.ends_with(' ') || after.starts_with(' ')) && may_number_page(before, after));
        let is_set_off = self.is_apart || !self.text.contains(|c: char| c.is_alphabetic() && !c.is_uppercase());
        has_number && is_set_off && !self.text.starts_with(char::is_lowercase)
    }

    /// Whether it reads as a part of the text next to it.
    pub fn is_mid_sentence(&self) -> bool {
        let first_word = self.text.split_whitespace().next().unwrap_or_default().trim_end_matches([',', '.']);
        let carries_on = first_word.chars().all(char::is_lowercase);
        let is_broken =
            self.text.strip_suffix(chars::is_hyphen).is_some_and(|rest| rest.ends_with(char::is_alphabetic));
        let is_number = self.text.contains(chars::is_digit) && !self.text.contains(char::is_alphabetic);
        let is_open = is_broken || is_number || words::ends_in_negation(&format!("{} ", self.text));
        self.text.ends_with([',', ':']) || (!self.is_apart && (carries_on || is_open))
    }

    /// Whether it is a sentence or denies something, where a header would only name something.
    pub fn is_statement(&self) -> bool {
        let follows_negation = |(at, _)| words::ends_in_negation(slice(self.text, 0..at));
        ends_sentence(self.text)
            || self.text.char_indices().filter(|&(_, c)| chars::is_cjk(c) || c == ' ').any(follows_negation)
    }

    /// What stands before and after `number`, if that is at `start`.
    fn around(&self, start: Option<usize>, number: usize) -> Option<(&'a str, &'a str)> {
        let (before, rest) = split(self.text, start?);
        let (found, after) = leading_number(rest)?;
        (found == number).then_some((before, after))
    }
}

/// False for a number in a sentence, one that counts something (`5 mg`), and one that names something (`Step 2`).
fn may_number_page(before: &str, after: &str) -> bool {
    let label = before.strip_suffix(' ').unwrap_or(before).trim_end_matches([':', '#', ' ']);
    let is_padded = before.ends_with("  ");
    let names = !is_padded && !label.is_empty() && label.chars().all(char::is_alphabetic) && !is_page_word(label);
    let next = after.strip_prefix(' ').unwrap_or(after);
    let is_unit = next.starts_with(|c: char| c.is_lowercase() || c == '%')
        || (before.trim_end().ends_with('第') && next.starts_with(chars::is_cjk));
    let word = next.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let counts = is_unit && !FOLLOWING_WORDS.contains(&word) && !word.starts_with(['页', '頁']);
    let is_amount = before.ends_with(chars::is_currency) || after.starts_with(['.', ',']);
    !(names || counts || is_amount || after.ends_with(['.', '。']))
}

fn is_page_word(word: &str) -> bool {
    PAGE_WORDS.contains(&word.to_lowercase().as_str())
}

/// The number at the start of `text`, after any padding, and what follows it.
fn leading_number(text: &str) -> Option<(usize, &str)> {
    let text = text.trim_start_matches(' ');
    let after = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let number: u32 = slice(text, 0..text.len() - after.len()).parse().ok()?;
    Some((number as usize, after))
}

/// The value of a numeral as the pages of a preface have them.
fn roman(text: &str) -> Option<usize> {
    let units = text.trim_start_matches('x');
    Some(10 * (text.len() - units.len()) + ROMAN_UNITS.iter().position(|numeral| *numeral == units)?)
}
