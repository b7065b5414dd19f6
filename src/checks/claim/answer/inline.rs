//! Pairs quote marks.

use std::ops::Range;

use super::{
    marks::{self, Direction, Family, InWord, Mark},
    trimmed,
};

/// The most marks that can be waiting for their partner. Older ones are taken to have none.
const NESTING: usize = 16;

/// A mark that is waiting for its partner.
struct Open<'a> {
    mark: Mark<'a>,
    is_doubtful: bool,
    /// Where its quotation ends if no mark closes it.
    paragraph_end: usize,
}

/// A quotation that goes on after all, should a closing mark turn up that has no other partner.
struct Closed {
    family: Family,
    start: usize,
    /// Of the mark that closed it.
    in_word: InWord,
}

pub struct Pairing<'a> {
    text: &'a str,
    open: Vec<Open<'a>>,
    /// At most one of each family.
    closed: Vec<Closed>,
    /// In no order, and some inside others.
    passages: Vec<Range<usize>>,
}

impl<'a> Pairing<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, open: Vec::new(), closed: Vec::new(), passages: Vec::new() }
    }

    /// Takes in the next paragraph.
    pub fn scan(&mut self, paragraph: Range<usize>, is_code: &mut impl FnMut(usize) -> bool) {
        for mark in marks::find(self.text, paragraph.clone()).filter(|mark| !is_code(mark.range.start)) {
            match self.open.iter().rposition(|open| open.mark.family == mark.family) {
                // An elision, as in `’80s`.
                Some(depth)
                    if !self.open[depth].is_doubtful && mark.lean() == Direction::Opening && mark.is_doubtful() => {}
                Some(depth) if closes(&self.open[depth].mark, &mark) => self.close(depth, &mark),
                None if mark.shape != Direction::Opening && mark.lean() == Direction::Closing => self.extend(&mark),
                None if mark.shape != Direction::Opening && mark.lean() == Direction::Either => {
                    // Spaces do not say which way it faces, as is usual in Chinese.
                    let ends_word = mark.family == Family::Single && mark.in_word() != InWord::No;
                    if mark.shape == Direction::Closing || ends_word || self.follows_apostrophe(mark.family) {
                        self.extend(&mark);
                    }
                    self.push(mark, paragraph.end);
                }
                _ => self.push(mark, paragraph.end),
            }
        }
        self.open.retain(|open| !open.is_doubtful);
        if !paragraph.is_empty() {
            // The next paragraph needs a plainer closing mark to carry a quotation on.
            self.closed.retain(|closed| closed.in_word == InWord::Likely);
            self.closed.iter_mut().for_each(|closed| closed.in_word = InWord::Possibly);
        }
    }

    /// The outermost passages since the last call, in order and without their marks.
    pub fn finish(&mut self) -> impl Iterator<Item = Range<usize>> {
        self.closed.clear();
        self.passages.extend(self.open.drain(..).map(|open| open.mark.range.end..open.paragraph_end));
        self.passages.sort_by_key(|passage| passage.start);
        self.passages.dedup_by(|later, earlier| {
            let overlaps = later.start <= earlier.end;
            if overlaps {
                earlier.end = earlier.end.max(later.end);
            }
            overlaps
        });
        self.passages.drain(..).map(|passage| trimmed(self.text, passage, char::is_whitespace))
    }

    fn push(&mut self, mark: Mark<'a>, paragraph_end: usize) {
        if self.open.len() == NESTING {
            let oldest = self.open.remove(0);
            if !oldest.is_doubtful {
                self.passages.push(oldest.mark.range.end..oldest.paragraph_end);
            }
        }
        self.open.push(Open { is_doubtful: mark.is_doubtful(), mark, paragraph_end });
    }

    fn close(&mut self, depth: usize, mark: &Mark) {
        let opening = &self.open[depth].mark;
        let start = opening.range.end;
        let is_apostrophe = mark.family == Family::Single
            && (self.is_open_after(start) || (opening.starts_decade() && mark.in_word() == InWord::Likely));
        if is_apostrophe {
            return;
        }
        self.open.truncate(depth);
        self.passages.push(start..mark.range.start);
        self.closed.retain(|closed| closed.start < start);
        let latest = Closed { family: mark.family, start, in_word: mark.in_word() };
        match self.closed.iter_mut().find(|closed| closed.family == mark.family) {
            // The earlier one is likelier to have been cut short.
            Some(earlier) if earlier.in_word == InWord::Likely => {}
            Some(earlier) => *earlier = latest,
            None => self.closed.push(latest),
        }
    }

    /// Carries the last quotation on to `mark`, unless that is likelier to be part of a word than the mark at which
    /// the quotation seemed to end.
    fn extend(&mut self, mark: &Mark) {
        let Some(index) = self.closed.iter().position(|closed| closed.family == mark.family) else { return };
        let Closed { start, in_word, .. } = self.closed[index];
        if in_word >= mark.in_word() && !self.is_open_after(start) {
            self.passages.push(start..mark.range.start);
            self.closed[index].in_word = mark.in_word();
        }
    }

    fn follows_apostrophe(&self, family: Family) -> bool {
        self.closed.iter().any(|closed| closed.family == family && closed.in_word == InWord::Likely)
    }

    fn is_open_after(&self, offset: usize) -> bool {
        self.open.iter().any(|open| !open.is_doubtful && open.mark.range.start >= offset)
    }
}

/// Whether `mark` closes the quotation that `opening`, of the same family, began, or begins another inside it.
fn closes(opening: &Mark, mark: &Mark) -> bool {
    use Direction::{Closing, Either, Opening};
    match (opening.shape, mark.shape) {
        _ if mark.is_low => false,
        (Opening, Closing) => true,
        // As in `Home » Docs » Fees`.
        (Closing, _) if opening.precedes_gap() => mark.lean() == Closing,
        (Opening, Opening) if opening.is_low => true,
        (Opening | Either, Opening) => mark.lean() == Closing && matches!(mark.family, Family::Double | Family::Single),
        _ => mark.lean() != Opening,
    }
}
