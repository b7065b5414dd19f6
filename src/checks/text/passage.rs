//! A range of a body as it reads: what it cuts, and the sentences that it stands in.

use std::{borrow::Cow, ops::Range};

use super::{
    Text, chars,
    reading::Kind,
    sentence, slice,
    words::{self, Cut},
};

/// Why a range of a body cannot be quoted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Cut(Cut),
    /// It starts or ends inside an escape or an entity.
    Escape,
    /// It starts or ends inside struck-out text, a script or a style.
    Withdrawn,
}

impl Text {
    /// What is wrong with quoting `range`, given the words that an answer has on either side of the quote.
    /// A fact stands alone, whatever the line before it ends in.
    pub fn flaw(&self, range: &Range<usize>, (before, after): (&str, &str)) -> Option<Flaw> {
        let in_reading = || {
            let read = Some(self.reading.range_of(range.clone())).filter(|read| !read.is_empty())?;
            words::cuts_in_context(self.reading.as_str(), read, before, after).map(Flaw::Cut)
        };
        let flaw = self.flaw_in_edit(range).map(|(flaw, _)| flaw).or_else(in_reading);
        flaw.filter(|_| self.fact_at(range).is_none())
    }

    /// The smallest range around `range` that has no flaw, unless that is longer than `limit`.
    pub fn widen(&self, mut range: Range<usize>, limit: usize) -> Option<Range<usize>> {
        while range.len() <= limit {
            if self.flaw(&range, ("", "")).is_none() {
                return Some(range);
            }
            let more = match self.flaw_in_edit(&range) {
                Some((_, edit)) => edit,
                None => {
                    let read = self.reading.range_of(range.clone());
                    self.reading.source_range(words::widen(self.reading.as_str(), read, limit)?)
                }
            };
            range = range.start.min(more.start)..range.end.max(more.end);
        }
        None
    }

    /// What `range` leaves out of its first sentence, the range itself, and what it leaves out of its last
    /// sentence, all as they read. What lies in markup alone, such as a link's target, is shown as it is written.
    pub fn in_sentences(&self, range: &Range<usize>) -> (&str, Cow<'_, str>, &str) {
        let (reading, read) = (self.reading.as_str(), self.reading.range_of(range.clone()));
        if let Some((_, edit)) = self.reading.around(range.start).filter(|(_, edit)| range.end <= edit.end) {
            let (markup, part) = self.part_of(&edit, range);
            return (sentence::before(markup, &part), self.slice(range.clone()).into(), sentence::after(markup, &part));
        }
        let shown = self.reading.show(read.clone());
        if !self.reading.is_verbatim() && !shown.contains(chars::is_letter_or_digit) {
            return ("", self.slice(range.clone()).into(), "");
        }
        (sentence::before(reading, &read), shown, sentence::after(reading, &read))
    }

    /// The flaw of an end of `range` that lies inside something that the reading replaced, and where that is.
    fn flaw_in_edit(&self, range: &Range<usize>) -> Option<(Flaw, Range<usize>)> {
        [range.start, range.end].into_iter().find_map(|edge| {
            let (kind, edit) = self.reading.around(edge)?;
            let flaw = match kind {
                Kind::Escape => Flaw::Escape,
                Kind::Withdrawn => Flaw::Withdrawn,
                Kind::Markup => {
                    let (markup, part) = self.part_of(&edit, range);
                    Flaw::Cut(words::cuts(markup, part)?)
                }
            };
            Some((flaw, edit))
        })
    }

    /// The text of `whole`, and the part of that text which `range` covers.
    fn part_of(&self, whole: &Range<usize>, range: &Range<usize>) -> (&str, Range<usize>) {
        let within = |offset: usize| offset.clamp(whole.start, whole.end) - whole.start;
        (slice(self.body(), whole.clone()), within(range.start)..within(range.end))
    }
}
