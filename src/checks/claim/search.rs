//! Finds the places of a claim's quote in one text, a tier at a time.

use std::{cell::OnceCell, ops::Range};

use super::{needle::Needle, typography::Pattern};
use crate::{
    api::proto::Claim,
    checks::text::{Text, chars, lines, sentence, slice, split},
};

/// The ways in which a quote can occur, best first. The first tier that has any place decides the verdict.
/// A place *fits* if it agrees with the claim's `line`, `start`, `prefix` and `suffix`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Byte for byte, fitting, in whole words.
    Exact,
    /// But for typography, fitting, in whole words.
    Retyped,
    /// Either way, fitting, but cutting a word or its meaning.
    Cut,
    /// Either way, in whole words, with only `line` or `start` wrong.
    Moved,
    /// Byte for byte anywhere, or but for typography in whole words.
    Elsewhere,
}

/// An occurrence of the quote.
pub struct Occurrence {
    pub range: Range<usize>,
    /// Where the reading has its first letter or digit, which is the same however the occurrence was found.
    identity: usize,
    /// The punctuation mark with which the quote ends and the occurrence does not.
    stop: Option<char>,
}

impl Occurrence {
    pub fn new(text: &Text, range: Range<usize>, stop: Option<char>) -> Self {
        let read = text.reading().range_of(range.clone());
        let lead = slice(text.reading().as_str(), read.clone()).find(chars::is_letter_or_digit);
        Self { range, identity: read.start + lead.unwrap_or(0), stop }
    }

    /// The occurrence up to the end of its sentence, if that asks what the quote states.
    fn question(&self, text: &Text) -> Option<Range<usize>> {
        let (stop, reading) = (self.stop?, text.reading());
        let read = reading.range_of(self.range.clone());
        let near = reading.as_str().as_bytes()[read.end..].chunks(sentence::REACH_BYTES).next()?;
        // Most texts have no question mark near. The other two both end in this byte.
        memchr::memchr2(b'?', 0x9F, near)?;
        let rest = sentence::after(reading.as_str(), &read);
        let (words, _) = rest.split_once(['?', '？', '؟'])?;
        // A comma or an ellipsis leaves open how the sentence goes on.
        if words.contains(chars::is_letter_or_digit) && (stop != '.' || !ends_in_question(rest)) {
            return None;
        }
        Some(self.range.start..self.range.end.max(reading.source_range(read.start..read.end + rest.len()).end))
    }
}

fn ends_in_question(sentence: &str) -> bool {
    sentence.trim_end_matches('!').ends_with(['?', '？', '؟'])
}

pub type Occurrences<'a> = Box<dyn Iterator<Item = Occurrence> + 'a>;

/// Both ascending sequences as one. Of two places with one identity, that of `preferred` is kept.
pub fn merge<'a>(preferred: Occurrences<'a>, other: Occurrences<'a>) -> Occurrences<'a> {
    let (mut preferred, mut other) = (preferred.peekable(), other.peekable());
    Box::new(std::iter::from_fn(move || {
        let Some(next) = preferred.peek() else { return other.next() };
        other.next_if(|place| place.identity == next.identity);
        other.next_if(|place| place.identity < next.identity).or_else(|| preferred.next())
    }))
}

/// One claim, prepared for searching any number of texts.
pub struct Search<'a> {
    claim: &'a Claim,
    needle: Needle,
    /// Most quotes are exact and never need this.
    pattern: OnceCell<Pattern>,
    /// What an answer has before and after the quote.
    surroundings: (&'a str, &'a str),
}

impl<'a> Search<'a> {
    pub fn new(claim: &'a Claim) -> Self {
        Self { claim, needle: Needle::new(claim.quote.as_bytes()), pattern: OnceCell::new(), surroundings: ("", "") }
    }

    pub fn between(self, before: &'a str, after: &'a str) -> Self {
        Self { surroundings: (before, after), ..self }
    }

    pub fn pattern(&self) -> &Pattern {
        self.pattern.get_or_init(|| Pattern::new(&self.claim.quote))
    }

    /// False if a text was so repetitive that some places in it went unexamined.
    pub fn is_complete(&self) -> bool {
        self.pattern.get().is_none_or(Pattern::is_complete)
    }

    /// The tiers in order, less those that can have no place once the earlier ones have none.
    pub fn tiers(&self) -> impl Iterator<Item = Tier> + use<> {
        let has_position = self.claim.line.is_some() || self.claim.start.is_some();
        let has_context = !self.claim.prefix.is_empty() || !self.claim.suffix.is_empty();
        [Tier::Exact, Tier::Retyped, Tier::Cut]
            .into_iter()
            .chain(has_position.then_some(Tier::Moved))
            .chain((has_position || has_context).then_some(Tier::Elsewhere))
    }

    /// Calls `visitor` with the first `limit` places that `text` has in `tier`.
    pub fn visit(&self, tier: Tier, text: &Text, limit: usize, mut visitor: impl FnMut(Range<usize>)) {
        let starts = match tier {
            Tier::Exact | Tier::Retyped | Tier::Cut => self.claimed_starts(text),
            Tier::Moved | Tier::Elsewhere => Some(0..text.body().len()),
        };
        let Some(starts) = starts.filter(|starts| !starts.is_empty()) else { return };
        let fits = |range: &Range<usize>| self.has_context(text, range);
        let is_whole = |range: &Range<usize>| text.flaw(range, self.surroundings).is_none();
        let stands = |place: &Occurrence| is_whole(&place.range) && place.question(text).is_none();
        let is_sound = |place: &Occurrence| fits(&place.range) && stands(place);
        let is_fitting = |place: &Occurrence| fits(&place.range);
        let exact = self
            .needle
            .occurrences(text.body().as_bytes(), starts.clone())
            .map(|start| start..start + self.claim.quote.len());
        let place = |range| Occurrence::new(text, range, None);
        let places = match tier {
            Tier::Exact => return exact.filter(|range| fits(range) && is_whole(range)).take(limit).for_each(visitor),
            Tier::Retyped => self.pattern().places(text, starts, &is_sound),
            // A fitting place that cut nothing would have been in an earlier tier.
            Tier::Cut if !self.pattern().has_occurred() => return exact.filter(fits).take(limit).for_each(visitor),
            Tier::Cut => {
                merge(Box::new(exact.filter(fits).map(place)), self.pattern().places(text, starts, &is_fitting))
            }
            Tier::Moved => {
                merge(Box::new(exact.map(place).filter(is_sound)), self.pattern().places(text, starts, &is_sound))
            }
            Tier::Elsewhere => merge(Box::new(exact.map(place)), self.pattern().places(text, starts, &stands)),
        };
        places.take(limit).for_each(|place| visitor(place.question(text).unwrap_or(place.range)));
    }

    /// Whether the claim's `prefix` and `suffix` stand around `range`, as they are written or as they read.
    fn has_context(&self, text: &Text, range: &Range<usize>) -> bool {
        let (prefix, suffix) = (self.claim.prefix.trim_end(), self.claim.suffix.trim_start());
        let surround = |text: &str, range: Range<usize>| {
            (prefix.is_empty() || split(text, range.start).0.trim_end().ends_with(prefix))
                && (suffix.is_empty() || split(text, range.end).1.trim_start().starts_with(suffix))
        };
        surround(text.body(), range.clone())
            || surround(text.reading().as_str(), text.reading().range_of(range.clone()))
    }

    /// The offsets at which `line` and `start` let the quote start.
    pub fn claimed_starts(&self, text: &Text) -> Option<Range<usize>> {
        match (self.claim.start, self.claim.line) {
            (Some(start), line) => {
                let offset = text.offset(start, self.claim.unit())?;
                line.is_none_or(|line| text.line_at(offset) == line).then_some(offset..offset + 1)
            }
            (None, Some(line)) => {
                let start = text.line_start(line)?;
                Some(start..lines::next_start(text.body(), start))
            }
            (None, None) => Some(0..text.body().len()),
        }
    }
}
