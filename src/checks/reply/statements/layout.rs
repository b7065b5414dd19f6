//! The lines and sentences of a reply, and which sentence introduces which.
//!
//! Models seldom wrap a line, and often write lists that Markdown would run together. So a line stands alone unless
//! it plainly goes on.

use std::ops::Range;

use super::{prose::Prose, view::holding};
use crate::checks::{
    claim::{Quotation, QuotationKind},
    text::{self, chars, markdown::after_list_marker, sentence, slice},
};

/// A shorter line was ended on purpose.
const WRAPPED_BYTES: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    Paragraph,
    Heading,
    ListItem,
    TableRow,
    Quote,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sentence {
    pub range: Range<usize>,
    pub block: Block,
    /// The index of the sentence that introduces it: what stands before its list, table or block quote, its parent
    /// item, or a line just before its paragraph that ends in a colon.
    pub lead_in: Option<usize>,
}

pub struct Line {
    /// Without the marks that start it.
    pub range: Range<usize>,
    pub block: Block,
    /// That of a numbered item.
    pub number: Option<u32>,
    indent: usize,
}

/// The lines that are not blank, with wrapped ones joined. The marks that start them are blanked.
pub fn lines(prose: &mut Prose) -> Vec<Line> {
    let mut found: Vec<Line> = Vec::new();
    let mut marks = Vec::new();
    for (offset, written) in text::lines::of(prose.as_str()) {
        let marked = written.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        if marked.is_empty() {
            continue;
        }
        let (block, number, content) = take_marks(marked);
        let end = offset + written.len();
        let range = end - content.len()..end;
        if content.len() < marked.len() {
            marks.push(end - marked.len()..range.start);
        }
        let line = Line { range, block, number, indent: written.len() - marked.len() };
        match found.last_mut() {
            Some(last) if offset - last.range.end <= "\r\n".len() && goes_on(prose.as_str(), last, &line) => {
                last.range.end = end;
            }
            _ => found.push(line),
        }
    }
    marks.into_iter().for_each(|range| prose.blank(range));
    found
}

/// What kind of line it is, its number in a list, and what follows its marks.
fn take_marks(line: &str) -> (Block, Option<u32>, &str) {
    let (mut block, mut rest) = (Block::Paragraph, line);
    if line.starts_with('|') {
        return (Block::TableRow, None, line);
    } else if line.starts_with('>') {
        (block, rest) = (Block::Quote, line.trim_start_matches(['>', ' ']));
    } else if line.starts_with('#') && line.trim_start_matches('#').starts_with(' ') {
        (block, rest) = (Block::Heading, line.trim_start_matches(['#', ' ']));
    }
    let item = rest.strip_prefix("**").filter(|bold| bold.starts_with(chars::is_digit)).unwrap_or(rest);
    let Some(content) = after_item_marker(item).map(str::trim_start) else { return (block, None, rest) };
    let number = item.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
    let content =
        ["[ ] ", "[x] ", "[X] "].iter().find_map(|checkbox| content.strip_prefix(checkbox)).unwrap_or(content);
    (if block == Block::Paragraph { Block::ListItem } else { block }, number, content)
}

fn after_item_marker(line: &str) -> Option<&str> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    match line.len() - after_digits.len() {
        0 => after_list_marker(line).or_else(|| line.strip_prefix(['•', '◦', '·'])),
        // Chinese puts no space after the number.
        1..=3 => after_list_marker(line)
            .or_else(|| {
                after_digits.strip_prefix(['、', '）', '．', '.']).filter(|rest| rest.starts_with(chars::is_cjk))
            })
            .or_else(|| after_digits.strip_prefix(".**")),
        _ => None,
    }
}

fn goes_on(prose: &str, last: &Line, next: &Line) -> bool {
    let (before, after) = (slice(prose, last.range.clone()), slice(prose, next.range.clone()));
    let continues_block = matches!(
        (last.block, next.block),
        (Block::Paragraph | Block::ListItem, Block::Paragraph) | (Block::Quote, Block::Quote)
    );
    continues_block
        && before.len() >= WRAPPED_BYTES
        && before.ends_with(|c: char| c.is_alphanumeric() || c == ',')
        && after.starts_with(char::is_lowercase)
}

pub fn sentences(prose: &str, lines: &[Line], quotations: &[Quotation]) -> Vec<Sentence> {
    let mut sentences: Vec<Sentence> = Vec::with_capacity(lines.len());
    // The last sentence of the last paragraph or heading, and of each list item that is still open, with its indent.
    let mut opener: Option<usize> = None;
    let mut items: Vec<(usize, usize)> = Vec::new();
    for line in lines {
        let first = sentences.len();
        let is_outermost = line.block == Block::Heading || (line.block == Block::Paragraph && line.indent == 0);
        while items.pop_if(|(indent, _)| is_outermost || *indent >= line.indent).is_some() {}
        let lead_in = match line.block {
            Block::Heading => None,
            Block::Paragraph if items.is_empty() => {
                first.checked_sub(1).filter(|&last| slice(prose, sentences[last].range.clone()).ends_with([':', '：']))
            }
            _ => items.last().map(|&(_, parent)| parent).or(opener),
        };
        let ranges = split_line(prose, line, quotations);
        sentences.extend(ranges.map(|range| Sentence { range, block: line.block, lead_in }));
        if sentences.len() == first {
            continue;
        }
        match line.block {
            Block::ListItem => items.push((line.indent, sentences.len() - 1)),
            Block::Paragraph | Block::Heading if items.is_empty() => opener = Some(sentences.len() - 1),
            _ => {}
        }
    }
    sentences
}

/// A table row is one sentence, and so is a quotation with the words around it.
fn split_line(prose: &str, line: &Line, quotations: &[Quotation]) -> impl Iterator<Item = Range<usize>> {
    let is_quoted = |end: usize| {
        holding(quotations, end, |quotation| &quotation.range).is_some_and(|found| found.kind == QuotationKind::Inline)
    };
    let mut start = line.range.start;
    let ends = sentence::ends(slice(prose, line.range.clone())).map(|end| line.range.start + end);
    let ends = ends.filter(move |&end| line.block != Block::TableRow && !is_quoted(end));
    ends.chain([line.range.end]).filter_map(move |end| {
        let words = slice(prose, std::mem::replace(&mut start, end)..end).trim_start();
        let first = end - words.len();
        words.contains(chars::is_letter_or_digit).then(|| first..first + words.trim_end().len())
    })
}
