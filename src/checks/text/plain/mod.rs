//! The plain form of a text: what is left when typography is taken away, and the way back to the original.
//!
//! Two passages that differ only in typography have the same plain bytes, so one substring search finds them.
//! White space is one space, or nothing where its presence means nothing. Letters are in NFC without ligatures,
//! and punctuation is ASCII. Dashes, citation marks and vowel marks are moved to a list of their own.

mod builder;

use std::ops::Range;

use super::{marks::Mark, slice, spelling::sequence};

/// From this byte of the plain form until the next anchor, both texts advance in step.
#[derive(Clone, Copy, Debug, Default)]
struct Anchor {
    plain: u32,
    original: u32,
}

#[derive(Debug, Default)]
pub struct Plain {
    bytes: Vec<u8>,
    anchors: Vec<Anchor>,
    marks: Vec<Mark>,
}

impl Plain {
    /// Brackets at an offset that `is_code` are never a citation mark that a quote may leave out.
    pub fn of(text: &str, is_code: &dyn Fn(usize) -> bool) -> Self {
        builder::build(text, is_code)
    }

    pub fn heap_bytes(&self) -> usize {
        self.bytes.capacity() + size_of_val(&*self.anchors) + size_of_val(&*self.marks)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The marks that stood at the plain offsets in `range`.
    pub fn marks(&self, range: Range<usize>) -> &[Mark] {
        let rest = &self.marks[self.marks.partition_point(|mark| mark.plain_offset() < range.start)..];
        match rest.first() {
            Some(first) if first.plain_offset() < range.end => {
                &rest[..rest.partition_point(|mark| mark.plain_offset() < range.end)]
            }
            _ => &[],
        }
    }

    /// The offset in the original text of the character that gave the plain byte at `offset`.
    pub fn original_offset(&self, offset: usize) -> usize {
        let anchor = self.anchor_before(self.anchors.partition_point(|anchor| anchor.plain as usize <= offset));
        anchor.original as usize + (offset - anchor.plain as usize)
    }

    /// The first plain offset that comes from `original` or later.
    pub fn plain_offset(&self, original: usize) -> usize {
        let next = self.anchors.partition_point(|anchor| (anchor.original as usize) < original);
        let anchor = self.anchor_before(next);
        let limit = self.anchors.get(next).map_or(self.bytes.len(), |anchor| anchor.plain as usize);
        limit.min(anchor.plain as usize + (original - anchor.original as usize))
    }

    /// The part of `text` that gave `range`, unless that takes only some of what one character became.
    pub fn original_range(&self, text: &str, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.original_offset(range.start);
        let last = text.floor_char_boundary(self.original_offset(range.end.checked_sub(1)?));
        let next = if range.end == self.bytes.len() { text.len() } else { self.original_offset(range.end) };
        // A sequence can be as long as the text, and one character past `next` shows that it goes on.
        let end = last + sequence(slice(text, last..text.ceil_char_boundary(next + 1))).len();
        let is_whole = (range.start == 0 || self.original_offset(range.start - 1) < start) && next >= end;
        is_whole.then_some(start..end)
    }

    fn anchor_before(&self, index: usize) -> Anchor {
        self.anchors[..index].last().copied().unwrap_or_default()
    }

    /// Appends bytes that stand one for one for those at `original`.
    #[inline]
    fn copy(&mut self, bytes: &[u8], original: usize) {
        let anchor = self.anchor_before(self.anchors.len());
        if anchor.original as usize + self.bytes.len() != original + anchor.plain as usize {
            self.anchors.push(Anchor { plain: self.bytes.len() as u32, original: original as u32 });
        }
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends bytes that together stand for what is at `original`.
    fn replace(&mut self, bytes: &[u8], original: usize) {
        for &byte in bytes {
            self.copy(&[byte], original);
        }
    }
}
