//! Finds a quote that differs from the text only in typography.
//!
//! Most differences vanish in the plain form of both. This file adds those that hold in one direction or at one
//! spot only: marks that the quote leaves out, punctuation that it adds at its ends, and its first letter's case.

use std::{cell::Cell, ops::Range};

use icu_casemap::CaseMapper;

use super::{
    needle::Needle,
    search::{Occurrence, Occurrences, merge},
};
use crate::{
    api::limits,
    checks::text::{
        Text, chars,
        marks::{Mark, Role},
        plain::Plain,
        slice, split, words,
    },
};

/// Marks must be compared place by place. Allowing this many comparisons for each byte of the text, and a fixed
/// number more, keeps the search linear when a long quote and its text are both periodic and full of marks.
const COMPARISONS_PER_BYTE: usize = 2;
const SPARE_COMPARISONS: usize = 1 << 22;

/// A quote, prepared for searching plain forms.
pub struct Pattern {
    as_given: Spelling,
    recased: Vec<Spelling>,
    gave_up: Cell<bool>,
}

impl Pattern {
    pub fn new(quote: &str) -> Self {
        let recased = recased(quote).iter().map(|quote| Spelling::new(quote)).collect();
        Self { as_given: Spelling::new(quote), recased, gave_up: Cell::new(false) }
    }

    /// The plain form of the quote.
    pub fn bytes(&self) -> &[u8] {
        self.as_given.plain.bytes()
    }

    pub fn is_complete(&self) -> bool {
        !self.gave_up.get()
    }

    /// The places that start within `starts` and that `admits`, ascending.
    pub fn places<'a>(
        &'a self,
        text: &'a Text,
        starts: Range<usize>,
        admits: &'a impl Fn(&Range<usize>) -> bool,
    ) -> Occurrences<'a> {
        let places_of = |spelling: &'a Spelling| spelling.places(text, starts.clone(), admits, &self.gave_up);
        self.recased.iter().map(places_of).fold(places_of(&self.as_given), merge)
    }
}

/// The quote with its first letter in the other case, if it has several words and the first has no other capital.
fn recased(quote: &str) -> Vec<String> {
    let Some((start, first)) = quote.char_indices().find(|&(_, c)| chars::is_letter_or_digit(c)) else {
        return Vec::new();
    };
    let end = start + first.len_utf8();
    let word_end = words::widen(quote, start..end, quote.len()).map_or(end, |word| word.end);
    let has_more_words = split(quote, word_end)
        .1
        .split_once(char::is_whitespace)
        .is_some_and(|(_, rest)| rest.contains(chars::is_letter_or_digit));
    if !chars::is_spaced_letter(first) || !has_more_words || slice(quote, end..word_end).contains(char::is_uppercase) {
        return Vec::new();
    }
    let mapper = CaseMapper::new();
    let usual = if first.is_lowercase() { mapper.simple_uppercase(first) } else { mapper.simple_lowercase(first) };
    let turkic = match first {
        'i' => 'İ',
        'I' => 'ı',
        _ => first,
    };
    let respell = |letter| format!("{}{letter}{}", slice(quote, 0..start), split(quote, end).1);
    [usual, turkic].into_iter().filter(|&letter| letter != first).map(respell).collect()
}

/// An extent of the quote that a text has, if the marks within both agree.
struct Match {
    /// In the plain form of the quote.
    extent: Range<usize>,
    /// In the plain form of the text.
    found: Range<usize>,
    /// In the text.
    range: Range<usize>,
}

/// One way to spell the quote.
struct Spelling {
    plain: Plain,
    /// What may be matched of the plain form, longest first. Each holds the next, and the last is searched for.
    extents: Vec<Range<usize>>,
    core: Range<usize>,
    needle: Needle,
    /// The plain offset of the first letter or digit.
    lead: usize,
}

impl Spelling {
    fn new(quote: &str) -> Self {
        let plain = Plain::of(quote);
        let extents = extents(quote, &plain);
        let core = extents.last().cloned().unwrap_or_default();
        let needle = Needle::new(&plain.bytes()[core.clone()]);
        let lead = plain.plain_offset(quote.find(chars::is_letter_or_digit).unwrap_or_default());
        Self { plain, extents, core, needle, lead }
    }

    fn places<'a>(
        &'a self,
        text: &'a Text,
        starts: Range<usize>,
        admits: &'a impl Fn(&Range<usize>) -> bool,
        gave_up: &'a Cell<bool>,
    ) -> Occurrences<'a> {
        let plain = text.plain();
        let core_starts = plain.plain_offset(starts.start)..plain.plain_offset(starts.end) + self.core.start + 1;
        let mut comparisons = SPARE_COMPARISONS + COMPARISONS_PER_BYTE * text.body().len();
        let occurrences = self.needle.occurrences(plain.bytes(), core_starts).take_while(|_| !gave_up.get());
        Box::new(occurrences.filter_map(move |core_start| {
            let Match { extent, found, range } =
                self.extents.iter().find_map(|extent| self.extend(text, extent.clone(), core_start))?;
            if !starts.contains(&range.start) || range.len() > limits::QUOTE_BYTES || !admits(&range) {
                return None;
            }
            let mut quoted = self.plain.marks(extent.start + 1..extent.end).iter();
            let mut actual = plain.marks(found.start + 1..found.end).iter();
            let available = quoted.len() + actual.len();
            let agrees =
                align(&mut quoted, extent.start, &mut actual, found.start).is_some() && actual.all(is_optional);
            comparisons = comparisons.saturating_sub(available - quoted.len() - actual.len());
            gave_up.set(comparisons == 0);
            let identity = plain.original_offset(core_start + self.lead.saturating_sub(self.core.start));
            agrees.then_some(Occurrence { range, identity })
        }))
    }

    /// Matches `extent`, with the marks at its ends, around an occurrence of the core.
    fn extend(&self, text: &Text, extent: Range<usize>, core_start: usize) -> Option<Match> {
        let (plain, bytes) = (text.plain(), self.plain.bytes());
        let (head, tail) = (&bytes[extent.start..self.core.start], &bytes[self.core.end..extent.end]);
        let (before, rest) = plain.bytes().split_at(core_start);
        if (!head.is_empty() && !before.ends_with(head))
            || (!tail.is_empty() && !rest[self.core.len()..].starts_with(tail))
        {
            return None;
        }
        let found = core_start - head.len()..core_start + self.core.len() + tail.len();
        let mut range = plain.original_range(text.body(), found.clone())?;
        let at = |offset: usize| offset..offset + 1;
        let (leading, trailing) = (self.plain.marks(at(extent.start)), self.plain.marks(at(extent.end)));
        if !leading.is_empty() {
            let mut actual = plain.marks(at(found.start)).iter().rev();
            range.start = align(leading.iter().rev(), extent.start, &mut actual, found.start)??.range().start;
        }
        if !trailing.is_empty() {
            let mut actual = plain.marks(at(found.end)).iter();
            range.end = align(trailing.iter(), extent.end, &mut actual, found.end)??.range().end;
        }
        Some(Match { extent, found, range })
    }
}

/// The whole plain form of the quote, then what is left as it sheds its final punctuation mark and the quote marks
/// around it, in whichever order they come.
fn extents(quote: &str, plain: &Plain) -> Vec<Range<usize>> {
    let char_at = |offset: usize| {
        let original = quote.floor_char_boundary(plain.original_offset(offset));
        split(quote, original).1.chars().next().map(chars::narrow).filter(|_| offset < plain.bytes().len())
    };
    // A dash or a Markdown mark further out means that this is not the end of the quote.
    let is_bare = |offset: usize| plain.marks(offset..offset + 1).is_empty();
    let is_char_at =
        |offset: usize, c: char| plain.bytes()[offset..].starts_with(c.encode_utf8(&mut [0; 4]).as_bytes());
    let without_stop = |Range { start, end }: Range<usize>| {
        let stop = char_at(end.checked_sub(1)?).filter(|c| matches!(c, '.' | ',' | ';' | ':'))?;
        (is_bare(end) && is_char_at(end - 1, stop)).then_some(start..end - 1)
    };
    let without_quote_marks = |Range { start, end }: Range<usize>| {
        let opening = char_at(start).filter(|&c| chars::is_quote_mark(c))?;
        let closing = char_at(end.checked_sub(1)?).filter(|&c| chars::is_quote_mark(c))?;
        let inner = start + opening.len_utf8()..end.checked_sub(closing.len_utf8())?;
        (is_bare(start) && is_bare(end) && !inner.is_empty() && is_char_at(inner.end, closing)).then_some(inner)
    };
    let whole = 0..plain.bytes().len();
    let unstopped = without_stop(whole.clone());
    let unquoted = without_quote_marks(unstopped.clone().unwrap_or(whole.clone()));
    let both = unquoted.clone().filter(|_| unstopped.is_none()).and_then(without_stop);
    [Some(whole), unstopped, unquoted, both].into_iter().flatten().collect()
}

fn is_optional(mark: &Mark) -> bool {
    matches!(mark.role(), Role::Paired | Role::Hyphenation)
}

/// Finds each of the `quoted` marks among the `actual` ones, at the same distance from their origins and passing
/// over only optional ones. If none is missing, returns the last that was found; the quote's own hyphenation
/// need not be.
fn align<'a, 'b>(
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
                Some(mark) if mark.plain_offset() == offset && mark.reads_as(wanted) => {
                    last = actual.next();
                    break;
                }
                Some(mark) if is_optional(mark) => _ = actual.next(),
                None if wanted.role() == Role::Hyphenation => break,
                _ => return None,
            }
        }
    }
    Some(last)
}
