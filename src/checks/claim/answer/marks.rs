//! Quote marks, and what their shape and their neighbours say about each.

use std::ops::Range;

use crate::checks::{
    language::Words,
    text::{
        ascii::ByteSet,
        chars::{self, is_digit, is_letter_or_digit, is_spaced_letter},
        slice, split,
    },
};

/// How far a mark's neighbours are looked at, which keeps the search linear.
const SIGHT_BYTES: usize = 64;

/// Marks as HTML and escaped strings spell them.
const SPELLED: [(&str, char); 8] = [
    ("\\\"", '"'),
    ("&quot;", '"'),
    ("&ldquo;", '“'),
    ("&rdquo;", '”'),
    ("<q>", '“'),
    ("</q>", '”'),
    ("<blockquote>", '“'),
    ("</blockquote>", '”'),
];
static CLITICS: Words = Words::new("quotations", "clitics");
static ELISIONS: Words = Words::new("quotations", "elisions");
static CONNECTIVES: Words = Words::new("quotations", "connectives");

/// Marks that pair with each other. Languages disagree on which of them opens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Family {
    Double,
    Single,
    Guillemet,
    SingleGuillemet,
    Corner,
    WhiteCorner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Opening,
    Closing,
    Either,
}

/// How likely a mark that ends a word is to be part of it, as an apostrophe or a sign for inches or feet.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum InWord {
    No,
    Possibly,
    Likely,
}

pub struct Mark<'a> {
    pub range: Range<usize>,
    pub family: Family,
    /// Its direction in English and French.
    pub shape: Direction,
    /// The `„` of German, which is closed by the mark that opens in English.
    pub is_low: bool,
    /// Its neighbours, past any marks for emphasis.
    before: &'a str,
    after: &'a str,
}

/// The marks in `range` of `text`, less the apostrophes inside words.
pub fn find(text: &str, range: Range<usize>) -> impl Iterator<Item = Mark<'_>> {
    let mut offset = range.start;
    // Every mark beyond ASCII starts with one of the last four.
    static STARTS: ByteSet = ByteSet::of(b"\"'\\&<\xC2\xE2\xE3\xEF");
    std::iter::from_fn(move || {
        loop {
            let start = offset + STARTS.find(&text.as_bytes()[offset..range.end])?;
            let rest = slice(text, start..range.end);
            let (length, c) = match spelled(rest) {
                Some((spelling, c)) => (spelling.len(), c),
                None => rest.chars().next().map(|c| (c.len_utf8(), c))?,
            };
            offset = start + length;
            if let Some(mark) = Mark::new(text, start..offset, c).filter(|mark| !mark.is_inside_word()) {
                return Some(mark);
            }
        }
    })
}

/// The one of the [`SPELLED`] marks that `text` starts with.
fn spelled(text: &str) -> Option<(&'static str, char)> {
    if !text.starts_with(['\\', '&', '<']) {
        return None;
    }
    SPELLED.into_iter().find(|(spelling, _)| text.starts_with(spelling))
}

impl<'a> Mark<'a> {
    fn new(text: &'a str, range: Range<usize>, c: char) -> Option<Self> {
        use Direction::{Closing, Either, Opening};
        let (family, shape) = match c {
            '"' | '＂' => (Family::Double, Either),
            '“' | '„' | '‟' | '〝' | '❝' => (Family::Double, Opening),
            '”' | '〞' | '〟' | '❞' => (Family::Double, Closing),
            '\'' | '＇' => (Family::Single, Either),
            '‘' | '‚' | '‛' => (Family::Single, Opening),
            '’' => (Family::Single, Closing),
            '«' => (Family::Guillemet, Opening),
            '»' => (Family::Guillemet, Closing),
            '‹' => (Family::SingleGuillemet, Opening),
            '›' => (Family::SingleGuillemet, Closing),
            '「' | '｢' | '﹁' => (Family::Corner, Opening),
            '」' | '｣' | '﹂' => (Family::Corner, Closing),
            '『' | '﹃' => (Family::WhiteCorner, Opening),
            '』' | '﹄' => (Family::WhiteCorner, Closing),
            _ => return None,
        };
        let before = slice(text, text.floor_char_boundary(range.start.saturating_sub(SIGHT_BYTES))..range.start);
        let after = slice(text, range.end..text.ceil_char_boundary(range.end + SIGHT_BYTES));
        let (before, after) = (before.trim_end_matches(chars::is_markup), after.trim_start_matches(chars::is_markup));
        Some(Self { range, family, shape, is_low: matches!(c, '„' | '‚'), before, after })
    }

    /// The direction that its place suggests: an opening mark stands against what follows, a closing one against
    /// what precedes.
    pub fn lean(&self) -> Direction {
        let follows_gap = self.before.chars().next_back().is_none_or(|c| {
            let introduces = matches!(c, ':' | '：' | '—' | '–') && self.after.starts_with(is_letter_or_digit);
            c.is_whitespace() || chars::is_opening_bracket(c) || introduces
        });
        match (follows_gap, self.precedes_gap()) {
            (true, false) => Direction::Opening,
            (false, true) => Direction::Closing,
            _ => Direction::Either,
        }
    }

    pub fn precedes_gap(&self) -> bool {
        let mut following = self.after.chars();
        match following.next().map(chars::narrow) {
            // Not an ellipsis, a decimal point or a sign.
            Some('.') => !following.next().is_some_and(|c| c == '.' || is_digit(c)),
            Some('-') => !following.next().is_some_and(is_digit),
            // A marker such as `[1]`.
            Some('[' | '【') => following.next().is_some_and(|c| c == '^' || is_digit(c)),
            Some(c) => c.is_whitespace() || matches!(c, ',' | ';' | ':' | '!' | '?' | ')' | ']' | '|' | '、'),
            None => true,
        }
    }

    /// Whether it may well be no quote mark, and so opens a quotation only if another mark closes that.
    pub fn is_doubtful(&self) -> bool {
        let word = first_word(self.after);
        let is_year = word.len() == 2 && word.parse::<u8>().is_ok() && self.shape != Direction::Opening;
        if self.family == Family::Single && (is_year || self.starts_decade() || is_among(word, &ELISIONS)) {
            return true;
        }
        match (self.shape, self.lean()) {
            (Direction::Opening, _) | (_, Direction::Opening) => false,
            _ if self.family != Family::Double || self.precedes_gap() => true,
            _ => self.before.ends_with(is_digit) && !self.after.starts_with(is_spaced_letter),
        }
    }

    /// As in `'80s`.
    pub fn starts_decade(&self) -> bool {
        first_word(self.after).strip_suffix('s').is_some_and(|year| year.parse::<u8>().is_ok())
    }

    /// As in `don't`, `Inc.'s`, `rock 'n' roll`, `5'10"` and `9"x12"`.
    fn is_inside_word(&self) -> bool {
        if self.shape == Direction::Opening && !self.before.ends_with(is_spaced_letter) {
            return false;
        }
        let is_measure =
            self.before.ends_with(is_digit) && self.after.trim_start_matches(['x', '×']).starts_with(is_digit);
        match self.family {
            Family::Double => is_measure && !self.after.starts_with(is_digit),
            Family::Single => {
                is_measure
                    || (self.before.ends_with(is_spaced_letter) && self.after.starts_with(is_spaced_letter))
                    || (self.lean() != Direction::Opening && is_among(first_word(self.after), &CLITICS))
                    || ["n' ", "n’ "].iter().any(|rest| self.after.starts_with(rest))
                    || (["'n", "’n", "‘n"].iter().any(|head| self.before.ends_with(head))
                        && self.after.starts_with(' '))
            }
            _ => false,
        }
    }

    pub fn in_word(&self) -> InWord {
        let is_measure = matches!(self.family, Family::Single | Family::Double) && self.before.ends_with(is_digit);
        let ends_word = self.family == Family::Single && self.before.ends_with(is_spaced_letter);
        let is_usual = is_measure || (ends_word && (self.before.ends_with(['s', 'S']) || self.before.ends_with("in")));
        if is_usual && self.precedes_noun() {
            InWord::Likely
        } else if is_measure || ends_word {
            InWord::Possibly
        } else {
            InWord::No
        }
    }

    fn precedes_noun(&self) -> bool {
        let rest = self.after.strip_prefix([' ', '\n', '-']).unwrap_or_default();
        // As in `tenants' and owners' deposits`.
        let second = rest.strip_prefix("and ").or_else(|| rest.strip_prefix("or ")).unwrap_or_default();
        let (owner, tail) = split(second, first_word(second).len());
        let is_shared = !owner.is_empty() && tail.starts_with(['\'', '’']);
        is_shared || (rest.starts_with(is_letter_or_digit) && !is_among(first_word(rest), &CONNECTIVES))
    }
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_letter_or_digit(c)).next().unwrap_or_default()
}

pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
