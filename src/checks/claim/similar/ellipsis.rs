//! Finds the whole passage of a quote that leaves words out.

use std::ops::Range;

use memchr::memmem;

use super::{edges, sketch::Sketch};
use crate::checks::text::{Text, reading::BREAK, slice};

/// The most that one ellipsis is taken to stand for.
const GAP_BYTES: usize = 2048;
const MOST_PARTS: usize = 8;

/// What stands between two ellipses, in its plain form.
struct Part {
    bytes: Vec<u8>,
    sketch: Sketch,
}

pub struct Elided {
    parts: Vec<Part>,
    /// The search starts with the longest part, as the rarest.
    longest: usize,
}

impl Elided {
    /// Takes the plain form of a quote, if it has an ellipsis in the middle.
    pub fn new(quote: &[u8]) -> Option<Self> {
        let mut pieces = Vec::new();
        let mut start = 0;
        for end in memmem::find_iter(quote, b"...").chain([quote.len()]) {
            let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii();
            let piece = &quote[start..end];
            if let (Some(first), Some(last)) = (piece.iter().position(is_word), piece.iter().rposition(is_word)) {
                // The quote keeps its own last punctuation mark.
                pieces.push(if end == quote.len() { &piece[first..] } else { &piece[first..=last] });
            }
            start = end + "...".len();
        }
        if !(2..=MOST_PARTS).contains(&pieces.len()) {
            return None;
        }
        let longest = (0..pieces.len()).max_by_key(|&index| pieces[index].len())?;
        let parts = pieces.into_iter().map(|bytes| Part { bytes: bytes.to_vec(), sketch: Sketch::new(bytes) });
        Some(Self { parts: parts.collect(), longest })
    }

    /// The ranges of the reading that have something like each part in order, with the parts' mean similarity.
    pub fn passages(&self, text: &Text) -> Vec<(f32, Range<usize>)> {
        let windows = self.parts[self.longest].sketch.windows(text.plain().bytes());
        windows.into_iter().filter_map(|window| self.around(text, window)).collect()
    }

    fn around(&self, text: &Text, mut span: Range<usize>) -> Option<(f32, Range<usize>)> {
        let plain = text.plain().bytes();
        let longest = &self.parts[self.longest];
        // A window may be wider than the part, and take in some of the next.
        if let Some(offset) = memmem::find(&plain[span.clone()], &longest.bytes) {
            span = span.start + offset..span.start + offset + longest.bytes.len();
        }
        let (mut total, mut whole) = edges::settle(text, span.clone(), &longest.sketch);
        for part in self.parts[..self.longest].iter().rev() {
            let region = span.start.saturating_sub(GAP_BYTES + part.bytes.len())..span.start;
            let window = part.find(plain, region, memmem::rfind)?;
            let (similarity, range) = edges::settle(text, window.clone(), &part.sketch);
            (total, span.start, whole.start) = (total + similarity, window.start, range.start.min(whole.start));
        }
        for part in &self.parts[self.longest + 1..] {
            let region = span.end..plain.len().min(span.end + GAP_BYTES + part.bytes.len());
            let window = part.find(plain, region, memmem::find)?;
            let (similarity, range) = edges::settle(text, window.clone(), &part.sketch);
            (total, span.end, whole.end) = (total + similarity, window.end, range.end.max(whole.end));
        }
        let is_one_value = !slice(text.reading().as_str(), whole.clone()).contains(BREAK);
        is_one_value.then_some((total / self.parts.len() as f32, whole))
    }
}

impl Part {
    /// The `nearest` occurrence in `region`, or else what is most like one.
    fn find(
        &self,
        plain: &[u8],
        region: Range<usize>,
        nearest: fn(&[u8], &[u8]) -> Option<usize>,
    ) -> Option<Range<usize>> {
        let bytes = &plain[region.clone()];
        let found = match nearest(bytes, &self.bytes) {
            Some(start) => start..start + self.bytes.len(),
            None => self.sketch.windows(bytes).into_iter().next()?,
        };
        Some(region.start + found.start..region.start + found.end)
    }
}
