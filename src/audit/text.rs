//! A text with its hash, its positions and its facts, each worked out once.

use std::{ops::Range, sync::OnceLock};

use sha2::{Digest, Sha256};

use super::facts::FactIndex;
use crate::api::proto::Span;

/// A position is counted on from the last one that is remembered, which is at most about this far back.
const STRIDE_BYTES: usize = 4096;

pub struct HashedText {
    body: String,
    sha256: String,
    positions: OnceLock<Vec<TextPosition>>,
    form_feeds: OnceLock<Vec<u32>>,
    facts: OnceLock<FactIndex>,
}

/// One point in a text, counted in each way.
#[derive(Clone, Copy)]
pub(super) struct TextPosition {
    utf8: usize,
    pub line: usize,
    pub utf16: usize,
    pub code_points: usize,
}

pub(super) fn sha256(text: &str) -> String {
    const_hex::encode(Sha256::digest(text))
}

impl HashedText {
    pub fn new(body: String) -> Self {
        Self {
            sha256: sha256(&body),
            body,
            positions: OnceLock::new(),
            form_feeds: OnceLock::new(),
            facts: OnceLock::new(),
        }
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    /// The bytes and the line of `words`, if they stand at these spans: in UTF-8, in UTF-16 and in code points.
    pub(super) fn locate(&self, words: &str, spans: [Option<Span>; 3]) -> Result<(Range<usize>, usize), &'static str> {
        let ensure = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
        let [bytes, utf16, code_points] =
            spans.map(|span| span.map_or(0..0, |span| span.start as usize..span.end as usize));
        let is_there = !words.is_empty() && self.body.get(bytes.clone()) == Some(words);
        ensure(is_there, "the words are not the bytes at their span")?;
        let start = self.position(bytes.start).ok_or("the span starts inside a character")?;
        ensure(utf16 == (start.utf16..start.utf16 + words.encode_utf16().count()), "the UTF-16 offsets are wrong")?;
        let expected = start.code_points..start.code_points + words.chars().count();
        ensure(code_points == expected, "the code point offsets are wrong")?;
        Ok((bytes, start.line))
    }

    /// The page that holds `offset`, or 0 if no form feed ends one.
    pub(super) fn page(&self, offset: usize) -> usize {
        let find = || memchr::memchr_iter(b'\x0C', self.body.as_bytes()).map(|found| found as u32).collect();
        let form_feeds = self.form_feeds.get_or_init(find);
        if form_feeds.is_empty() { 0 } else { 1 + form_feeds.partition_point(|&found| (found as usize) < offset) }
    }

    /// `None` unless a character starts or the text ends at `offset`.
    pub(super) fn position(&self, offset: usize) -> Option<TextPosition> {
        let remembered = self.positions.get_or_init(|| {
            let start = TextPosition { utf8: 0, line: 1, utf16: 0, code_points: 0 };
            let next = |last: &TextPosition| {
                if last.utf8 == self.body.len() {
                    return None;
                }
                self.advance(*last, self.body.floor_char_boundary(last.utf8 + STRIDE_BYTES))
            };
            std::iter::successors(Some(start), next).collect()
        });
        let after = remembered.partition_point(|position| position.utf8 <= offset);
        self.advance(remembered[after - 1], offset)
    }

    fn advance(&self, from: TextPosition, offset: usize) -> Option<TextPosition> {
        let between = self.body.get(from.utf8..offset)?;
        let ends_line = |index: &usize| {
            let through = &self.body.as_bytes()[..=from.utf8 + index];
            !through.ends_with(b"\r\n")
        };
        let code_points = between.chars().count();
        let utf16 = if between.is_ascii() { code_points } else { between.encode_utf16().count() };
        Some(TextPosition {
            utf8: offset,
            line: from.line + memchr::memchr2_iter(b'\r', b'\n', between.as_bytes()).filter(ends_line).count(),
            utf16: from.utf16 + utf16,
            code_points: from.code_points + code_points,
        })
    }

    pub(super) fn fact_index(&self) -> &FactIndex {
        self.facts.get_or_init(|| FactIndex::of(&self.body))
    }
}
