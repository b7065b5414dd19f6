//! Finds a quote that differs from the text only in typography, markup and escapes.
//!
//! Most differences vanish in the plain forms of the two readings. A quote that keeps markup which it does not close,
//! or whose own characters look like markup, is also tried as it is written. So is one that may keep a running header.

use std::{cell::Cell, ops::Range};

use super::{
    habits::{self, Extent},
    needle::Needle,
    search::{Occurrence, Occurrences, merge},
};
use crate::{
    api::limits,
    checks::text::{
        Reading, Text, chars,
        marks::{align, is_optional},
        plain::Plain,
        reading,
    },
};

/// Marks must be compared place by place. Allowing this many comparisons for each byte of the text, and a fixed
/// number more, keeps the search linear when a long quote and its text are both periodic and full of marks.
const COMPARISONS_PER_BYTE: usize = 2;
const SPARE_COMPARISONS: usize = 1 << 22;

/// A quote, prepared for searching plain forms.
pub struct Pattern {
    written: Vec<Spelling>,
    /// Those of its reading, if that differs.
    read: Vec<Spelling>,
    may_have_markup: bool,
    has_occurred: Cell<bool>,
    gave_up: Cell<bool>,
}

impl Pattern {
    pub fn new(quote: &str) -> Self {
        let mut read = Vec::new();
        let as_read = Some(Reading::of_quote(quote)).filter(|reading| !reading.is_verbatim());
        for reading in as_read.into_iter().chain(reading::unescaped(quote).map(Reading::of_quote)) {
            let unseen = reading.unseen(0..reading.as_str().len()).map(|markup| wording(markup).collect::<String>());
            let unseen: Vec<String> = unseen.filter(|wording| !wording.is_empty()).collect();
            read.extend(Spelling::all(&reading.with_syntax(), &unseen));
        }
        let may_have_markup = quote.contains("''")
            || quote
                .bytes()
                .any(|byte| matches!(byte, b'*' | b'_' | b'`' | b'~' | b'['..=b']' | b'<' | b'>' | b'&' | b'/'));
        Self {
            written: Spelling::all(quote, &[]),
            read,
            may_have_markup,
            has_occurred: Cell::new(false),
            gave_up: Cell::new(false),
        }
    }

    /// The plain form of the quote's reading.
    pub fn bytes(&self) -> &[u8] {
        self.read.first().or(self.written.first()).map_or(&[], |spelling| spelling.plain.bytes())
    }

    /// Whether any search so far has come upon its words, be it at a place that was not admitted.
    pub fn has_occurred(&self) -> bool {
        self.has_occurred.get()
    }

    pub fn is_complete(&self) -> bool {
        !self.gave_up.get()
    }

    /// The places that start within `starts` and that `admits`, ascending.
    pub fn places<'a>(
        &'a self,
        text: &'a Text,
        starts: Range<usize>,
        admits: &'a impl Fn(&Occurrence) -> bool,
    ) -> Occurrences<'a> {
        let may_keep_markup = self.may_have_markup && !text.reading().is_verbatim();
        let in_body =
            if may_keep_markup || !text.reading().running_lines().is_empty() { &self.written[..] } else { &[] };
        let in_body = in_body.iter().map(|spelling| (spelling, View::Written(text)));
        let in_reading = self.written.iter().chain(&self.read).map(|spelling| (spelling, View::Read(text)));
        let places =
            in_body.chain(in_reading).map(|(spelling, view)| spelling.places(view, starts.clone(), admits, self));
        places.reduce(merge).unwrap_or_else(|| Box::new(std::iter::empty()))
    }
}

fn wording(markup: &str) -> impl Iterator<Item = char> {
    markup.chars().filter(|&c| chars::is_letter_or_digit(c))
}

/// One of the two forms of a text that are searched.
#[derive(Clone, Copy)]
enum View<'a> {
    Written(&'a Text),
    Read(&'a Text),
}

/// An extent of the quote that a text has, if the marks within both agree.
struct Match<'a> {
    extent: &'a Extent,
    /// In the plain form of the text.
    found: Range<usize>,
    /// In what the plain form was made from.
    range: Range<usize>,
}

/// One way to spell the quote.
struct Spelling {
    plain: Plain,
    /// What may be matched of the plain form, longest first. Each holds the next, and the last is searched for.
    extents: Vec<Extent>,
    core: Range<usize>,
    needle: Needle,
    /// The letters and digits of each link target, tag or struck-out passage that was taken out of the quote. The
    /// source must have them too, or a quote could say anything there.
    unseen: Vec<String>,
}

impl Spelling {
    fn all(quote: &str, unseen: &[String]) -> Vec<Self> {
        if !quote.contains(|c| chars::is_letter_or_digit(c) && !chars::is_invisible(c)) {
            return Vec::new();
        }
        let spelling = |quote: &String| {
            let plain = Plain::of(quote, &|_| false);
            let extents = habits::extents(&plain);
            let core = extents.last().map(|extent| extent.range.clone()).filter(|core| !core.is_empty())?;
            let needle = Needle::new(&plain.bytes()[core.clone()]);
            Some(Self { plain, extents, core, needle, unseen: unseen.to_vec() })
        };
        habits::respellings(quote).iter().filter_map(spelling).collect()
    }

    fn places<'a>(
        &'a self,
        view: View<'a>,
        starts: Range<usize>,
        admits: &'a impl Fn(&Occurrence) -> bool,
        Pattern { has_occurred, gave_up, .. }: &'a Pattern,
    ) -> Occurrences<'a> {
        let (text, plain, original, near) = match view {
            View::Written(text) => (text, text.plain_as_written(), text.body(), starts.clone()),
            View::Read(text) => (text, text.plain(), text.reading().as_str(), text.reading().range_of(starts.clone())),
        };
        let core_starts = plain.plain_offset(near.start)..plain.plain_offset(near.end) + self.core.start + 1;
        let mut comparisons = SPARE_COMPARISONS + COMPARISONS_PER_BYTE * text.body().len();
        let occurrences = self.needle.occurrences(plain.bytes(), core_starts).take_while(|_| !gave_up.get());
        Box::new(occurrences.filter_map(move |core_start| {
            has_occurred.set(true);
            let Match { extent, found, range } =
                self.extents.iter().find_map(|extent| self.extend(plain, original, extent, core_start))?;
            let source = match view {
                View::Written(_) => range.clone(),
                View::Read(_) => text.reading().source_range(range.clone()),
            };
            if !starts.contains(&source.start) || source.len() > limits::QUOTE_BYTES {
                return None;
            }
            let place = Some(Occurrence::new(text, source, extent.stop)).filter(admits)?;
            let mut quoted = self.plain.marks(extent.range.start + 1..extent.range.end).iter();
            let mut actual = plain.marks(found.start + 1..found.end).iter();
            let available = quoted.len() + actual.len();
            let mut agrees =
                align(&mut quoted, extent.range.start, &mut actual, found.start).is_some() && actual.all(is_optional);
            let mut work = available - quoted.len() - actual.len();
            if agrees && !self.unseen.is_empty() {
                let mut markup = text.reading().unseen(range);
                agrees = self.unseen.iter().all(|wanted| markup.any(|markup| wording(markup).eq(wanted.chars())));
                work += place.range.len();
            }
            comparisons = comparisons.saturating_sub(work);
            gave_up.set(comparisons == 0);
            agrees.then_some(place)
        }))
    }

    /// Matches `extent`, with the marks at its ends, around an occurrence of the core.
    fn extend<'a>(&self, plain: &Plain, original: &str, extent: &'a Extent, core_start: usize) -> Option<Match<'a>> {
        let (bytes, Range { start, end }) = (self.plain.bytes(), extent.range.clone());
        let (head, tail) = (&bytes[start..self.core.start], &bytes[self.core.end..end]);
        let (before, rest) = plain.bytes().split_at(core_start);
        if (!head.is_empty() && !before.ends_with(head))
            || (!tail.is_empty() && !rest[self.core.len()..].starts_with(tail))
        {
            return None;
        }
        let found = core_start - head.len()..core_start + self.core.len() + tail.len();
        let mut range = plain.original_range(original, found.clone())?;
        let at = |offset: usize| offset..offset + 1;
        let (leading, trailing) = (self.plain.marks(at(start)), self.plain.marks(at(end)));
        if !leading.is_empty() {
            let mut actual = plain.marks(at(found.start)).iter().rev();
            range.start = align(leading.iter().rev(), start, &mut actual, found.start)??.range().start;
        }
        if !trailing.is_empty() {
            let mut actual = plain.marks(at(found.end)).iter();
            range.end = align(trailing.iter(), end, &mut actual, found.end)??.range().end;
        }
        Some(Match { extent, found, range })
    }
}
