//! A text with its hash, its positions and its facts.

use std::{ops::Range, sync::OnceLock};

use icu_properties::{
    CodePointMapData,
    props::{GeneralCategory, GeneralCategoryGroup},
};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use sha2::{Digest, Sha256};

const FACT_BYTES: usize = 16 * 1024;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A body, hashed once and parsed at most once.
pub struct Frozen {
    body: String,
    sha256: String,
    facts: OnceLock<Vec<Fact>>,
}

/// Byte ranges of a list item's first paragraph.
pub(super) struct Fact {
    /// Its whole lines.
    pub quote: Range<usize>,
    /// From its first character, less trailing white space: what a citation must contain.
    pub core: Range<usize>,
}

/// One point in a text, counted in each way.
pub(super) struct Position {
    pub line: usize,
    pub utf16: usize,
    pub code_points: usize,
}

pub(super) fn sha256(text: &str) -> String {
    const_hex::encode(Sha256::digest(text))
}

impl Frozen {
    pub fn new(body: String) -> Self {
        Self { sha256: sha256(&body), body, facts: OnceLock::new() }
    }

    pub fn body(&self) -> &str {
        &self.body
    }

    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    pub(super) fn position(&self, offset: usize) -> Option<Position> {
        let before = self.body.get(..offset)?;
        let line_ends = before.matches(['\r', '\n']).count() - before.matches("\r\n").count();
        Some(Position {
            line: line_ends + 1,
            utf16: before.encode_utf16().count(),
            code_points: before.chars().count(),
        })
    }

    pub(super) fn facts(&self) -> &[Fact] {
        self.facts.get_or_init(|| {
            let start = content_start(&self.body);
            let content = self.body.get(start..).unwrap_or_default();
            let paragraphs = first_paragraphs(&with_plain_line_ends(content));
            paragraphs.into_iter().filter_map(|found| fact(content, found, start)).collect()
        })
    }

    /// The fact whose quote is exactly this span.
    pub(super) fn fact_at(&self, span: &Range<usize>) -> Option<&Fact> {
        let first = self.facts().partition_point(|fact| fact.quote.start < span.start);
        self.facts().get(first).filter(|fact| fact.quote == *span)
    }
}

/// The text at the same offsets, with LF for each lone CR, which the parser does not always take for a line end.
fn with_plain_line_ends(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}

/// The offset after any byte order mark and front matter.
fn content_start(body: &str) -> usize {
    let text = body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body);
    let start = body.len() - text.len();
    let mut fences = text.split_inclusive(['\r', '\n']).scan(start, |end, line| {
        *end += line.len();
        Some((line.trim_end_matches([' ', '\t', '\r', '\n']) == "---").then_some(*end))
    });
    fences.next().flatten().and_then(|_| fences.flatten().next()).unwrap_or(start)
}

/// The first direct paragraph of each list item, in order.
fn first_paragraphs(markdown: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    // For each open block, whether it is an item that still lacks its paragraph.
    let mut waiting: Vec<bool> = Vec::new();
    // A tight item has no paragraph tag, so its paragraph is the stretch of inline events directly in it.
    let mut in_tight_paragraph = false;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let inline = is_inline(&event);
        let starts_paragraph = inline || matches!(event, Event::Start(Tag::Paragraph));
        in_tight_paragraph &= inline;
        if starts_paragraph && waiting.last_mut().is_some_and(std::mem::take) {
            // The range of an escaped character leaves out its backslash.
            let escaped = markdown.get(..range.start).is_some_and(|before| before.ends_with('\\'));
            found.push(range.start - usize::from(escaped)..range.end);
            in_tight_paragraph = inline;
        } else if let Some(paragraph) = found.last_mut().filter(|_| in_tight_paragraph) {
            paragraph.end = paragraph.end.max(range.end);
        }
        match event {
            Event::Start(tag) if !inline => waiting.push(tag == Tag::Item),
            Event::End(_) if !inline => drop(waiting.pop()),
            _ => {}
        }
    }
    found
}

fn is_inline(event: &Event<'_>) -> bool {
    let is_span = |tag| matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image);
    match event {
        Event::Start(tag) => is_span(tag.to_end()),
        Event::End(tag) => is_span(*tag),
        Event::Rule | Event::Html(_) => false,
        _ => true,
    }
}

fn is_letter_or_digit(character: char) -> bool {
    let category = CodePointMapData::<GeneralCategory>::new().get(character);
    GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).contains(category)
}

/// The paragraph as a fact of the body in which `content` starts at `shift`, if it is one.
fn fact(content: &str, paragraph: Range<usize>, shift: usize) -> Option<Fact> {
    let words = content.get(paragraph.clone())?.trim_end_matches(['\r', '\n']);
    let words_end = paragraph.start + words.len();
    let start = content.get(..paragraph.start)?.rfind(['\r', '\n']).map_or(0, |line_end| line_end + 1);
    let end = content.get(words_end..)?.find(['\r', '\n']).map_or(content.len(), |rest| words_end + rest);
    let core_end = paragraph.start + content.get(paragraph.start..end)?.trim_end().len();
    (end - start <= FACT_BYTES && words.contains(is_letter_or_digit))
        .then(|| Fact { quote: shift + start..shift + end, core: shift + paragraph.start..shift + core_end })
}
