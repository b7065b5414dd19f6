//! Suggests what an absent quote may have meant, with bounded work.

mod edges;
mod ellipsis;
mod sketch;

use std::{ops::Range, sync::Arc};

use self::{ellipsis::Elided, sketch::Sketch};
use super::{CANDIDATES, cite::Passage};
use crate::{
    api::limits,
    checks::text::{Text, chars, words},
};

/// No further text is searched once this much has been.
const SEARCHED_BYTES: usize = 2 * limits::BODY_BYTES;
/// How far a passage grows to end in whole words before it is given up.
const WIDENING_BYTES: usize = 256;

/// The passages most like a quote, in the texts so far.
pub struct Similar<'a> {
    sketch: Sketch,
    elided: Option<Elided>,
    best: Vec<(f32, Passage<'a>)>,
    searched_bytes: usize,
}

impl<'a> Similar<'a> {
    /// Takes the plain form of the quote.
    pub fn new(quote: &[u8]) -> Self {
        Self { sketch: Sketch::new(quote), elided: Elided::new(quote), best: Vec::new(), searched_bytes: 0 }
    }

    pub fn wants_more(&self) -> bool {
        self.searched_bytes < SEARCHED_BYTES
    }

    pub fn add(&mut self, id: &'a str, text: &Arc<Text>) {
        self.searched_bytes += text.body().len();
        let mut found = self.elided.as_ref().map_or_else(Vec::new, |elided| elided.passages(text));
        if found.is_empty() {
            let windows = self.sketch.windows(text.plain().bytes());
            found.extend(windows.into_iter().map(|window| edges::settle(text, window, &self.sketch)));
        }
        let to_beat = self.best.get(CANDIDATES - 1).map_or(0.0, |(similarity, _)| *similarity);
        for (similarity, range) in found {
            if similarity > to_beat
                && let Some(range) = in_source(text, range)
            {
                self.best.push((similarity, Passage { id, text: Arc::clone(text), range }));
            }
        }
        self.best.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        self.best.truncate(CANDIDATES);
    }

    /// How like the quote the best passage is, up to 1, and where its text's reading has it.
    pub fn best(&self) -> Option<(f32, Range<usize>)> {
        let (similarity, passage) = self.best.first()?;
        Some((*similarity, passage.text.reading().range_of(passage.range.clone())))
    }

    /// Best first.
    pub fn passages(&self) -> Vec<Passage<'a>> {
        self.best.iter().map(|(_, passage)| passage.clone()).collect()
    }
}

/// The source of the whole words that a range of the reading touches.
fn in_source(text: &Text, range: Range<usize>) -> Option<Range<usize>> {
    let (reading, limit) = (text.reading(), range.len() + WIDENING_BYTES);
    let range = reading.source_range(words::widen(reading.as_str(), range, limit)?);
    Some(fact_meant(text, &range).unwrap_or(range))
}

/// The fact that `range` is, give or take a little.
fn fact_meant(text: &Text, range: &Range<usize>) -> Option<Range<usize>> {
    const MARKER_BYTES: usize = 8;
    // Only a passage that starts near the start of a line is worth parsing the body for.
    let near = text.body().floor_char_boundary(range.start.saturating_sub(MARKER_BYTES));
    if near > 0 && !text.slice(near..range.end).contains(chars::is_line_end) {
        return None;
    }
    let fact = text.fact_around(range.start.midpoint(range.end))?.quote();
    let shared = fact.end.min(range.end) - fact.start.max(range.start);
    (shared * 4 >= fact.len() * 3 && shared * 9 >= range.len() * 5).then_some(fact)
}
