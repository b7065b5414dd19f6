//! Takes the quoted passages out of an answer in prose.

use std::{borrow::Cow, ops::Range};

use crate::{
    api::{limits, proto::Claim},
    checks::text::{
        chars::{self, is_digit, is_letter_or_digit, is_spaced_letter},
        lines,
        markdown::{self, Part},
        slice, split,
    },
};

/// One more than a request may have, so that the caller can tell that there are too many.
const PASSAGES: usize = limits::LIST_ITEMS + 1;
/// The most quote marks that can be waiting for their partner. Older ones are taken to have none.
const NESTING: usize = 16;
/// Words that start with an apostrophe.
const ELISIONS: [&str; 7] = ["bout", "cause", "em", "n", "til", "tis", "twas"];

/// A claim for each passage in quote marks and each paragraph of a block quote, in order. A quotation inside
/// another is part of that one, and marks in code are not quote marks.
pub fn quoted_passages(answer: &str) -> impl Iterator<Item = Claim> + '_ {
    let mut code =
        markdown::parts(answer, 0).filter(|(part, _)| *part == Part::Code).map(|(_, range)| range).peekable();
    let mut is_code = |offset: usize| {
        while code.next_if(|range| range.end <= offset).is_some() {}
        code.peek().is_some_and(|range| range.start <= offset)
    };
    let mut passages: Vec<Cow<str>> = Vec::new();
    let mut prose = Quotations::default();
    let mut lines = lines::of(answer).peekable();
    while let Some((offset, line)) = lines.next().filter(|_| passages.len() < PASSAGES) {
        let Some(first) = block_quoted(line).filter(|_| !is_code(offset)) else {
            prose.scan(answer, offset..offset + line.len(), &mut is_code);
            continue;
        };
        passages.extend(prose.finish(answer).map(Cow::from));
        let mut paragraph = first.to_owned();
        while let Some(next) = lines.peek().and_then(|(_, line)| block_quoted(line)).filter(|next| !next.is_empty()) {
            paragraph.extend(["\n", next]);
            lines.next();
        }
        if paragraph.contains(is_letter_or_digit) {
            passages.push(without_enclosing_marks(paragraph.trim()).to_owned().into());
        }
    }
    passages.extend(prose.finish(answer).map(Cow::from));
    passages.into_iter().take(PASSAGES).map(|quote| Claim {
        quote: quote.into(),
        occurrence: Some(1),
        ..Claim::default()
    })
}

/// What a line of a block quote says.
fn block_quoted(line: &str) -> Option<&str> {
    Some(line.trim_start().strip_prefix('>')?.trim_start_matches(['>', ' ', '\t']))
}

fn without_enclosing_marks(paragraph: &str) -> &str {
    let mut quotations = Quotations::default();
    quotations.scan(paragraph, 0..paragraph.len(), &mut |_| false);
    match quotations.closed.as_slice() {
        [only] if paragraph.chars().count() == slice(paragraph, only.clone()).chars().count() + 2 => {
            slice(paragraph, only.clone()).trim()
        }
        _ => paragraph,
    }
}

/// The kinds of quote mark that pair up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Double,
    /// „German“, which closes with the mark that opens the others.
    Low,
    Single,
    Guillemet,
    Corner,
    WhiteCorner,
}

enum Turn {
    Open(Style),
    Close(Style),
}

#[derive(Default)]
struct Quotations {
    /// Where the text of each open quotation starts.
    open: Vec<(Style, usize)>,
    /// The outermost quotations so far, without their marks.
    closed: Vec<Range<usize>>,
}

impl Quotations {
    fn scan(&mut self, text: &str, line: Range<usize>, is_code: &mut impl FnMut(usize) -> bool) {
        for (index, c) in slice(text, line.clone()).char_indices().filter(|&(_, c)| chars::is_quote_mark(c)) {
            let (offset, end) = (line.start + index, line.start + index + c.len_utf8());
            if self.open.is_empty() && self.closed.len() >= PASSAGES {
                return;
            }
            match self.turn(split(text, offset).0, c, split(text, end).1).filter(|_| !is_code(offset)) {
                Some(Turn::Open(style)) => {
                    if self.open.len() == NESTING {
                        self.open.remove(0);
                    }
                    self.open.push((style, end));
                }
                Some(Turn::Close(style)) => self.close(text, style, offset),
                None => {}
            }
        }
        // A single mark that is still open was more likely an apostrophe.
        self.open.retain(|&(style, _)| style != Style::Single);
    }

    fn close(&mut self, text: &str, style: Style, end: usize) {
        let Some(depth) = self.open.iter().rposition(|&(open, _)| open == style) else { return };
        let start = self.open[depth].1;
        self.open.truncate(depth);
        if slice(text, start..end).contains(is_letter_or_digit) {
            self.closed.truncate(self.closed.partition_point(|inner| inner.start < start));
            self.closed.push(start..end);
        }
    }

    /// The passages so far. A mark that is still open has no partner.
    fn finish<'a>(&mut self, text: &'a str) -> impl Iterator<Item = &'a str> {
        self.open.clear();
        self.closed.drain(..).take(PASSAGES).map(|range| slice(text, range).trim())
    }

    fn is_open(&self, style: Style) -> bool {
        self.open.iter().any(|&(open, _)| open == style)
    }

    fn turn(&self, before: &str, mark: char, after: &str) -> Option<Turn> {
        match mark {
            '“' | '”' if self.is_open(Style::Low) => Some(Turn::Close(Style::Low)),
            '„' => Some(Turn::Open(Style::Low)),
            '“' => Some(Turn::Open(Style::Double)),
            '”' => (!is_inch_mark(before, mark, after)).then_some(Turn::Close(Style::Double)),
            '«' => Some(Turn::Open(Style::Guillemet)),
            '»' => Some(Turn::Close(Style::Guillemet)),
            '「' => Some(Turn::Open(Style::Corner)),
            '」' => Some(Turn::Close(Style::Corner)),
            '『' => Some(Turn::Open(Style::WhiteCorner)),
            '』' => Some(Turn::Close(Style::WhiteCorner)),
            '"' | '＂' => self.straight_turn(before, mark, after),
            '\'' | '‘' | '’' => single_turn(before, mark, after),
            _ => None,
        }
    }

    fn straight_turn(&self, before: &str, mark: char, after: &str) -> Option<Turn> {
        if self.is_open(Style::Double) && !leads_word(before, after) {
            return (!is_inch_mark(before, mark, after)).then_some(Turn::Close(Style::Double));
        }
        let ends_word = before.ends_with(is_digit)
            || (before.ends_with(|c| is_spaced_letter(c) || c == '.') && !after.starts_with(is_letter_or_digit));
        (!ends_word).then_some(Turn::Open(Style::Double))
    }
}

/// Whether a mark stands apart from what precedes it and against what follows, as an opening one does.
fn leads_word(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches(chars::is_markup);
    before.chars().next_back().is_none_or(|c| c.is_whitespace() || chars::is_opening_bracket(c))
        && after.starts_with(|c: char| !c.is_whitespace() && !matches!(c, '.' | ',' | ';' | ':' | '!' | '?' | ')'))
}

/// Whether a mark after a digit leaves the quotation open, because the next one can only be closing it.
fn is_inch_mark(before: &str, mark: char, after: &str) -> bool {
    before.ends_with(is_digit)
        && after.split_once(['"', '＂', '“', '”', '\n']).is_some_and(|(between, rest)| {
            split(after, between.len()).1.starts_with(mark)
                && between.ends_with(|c| is_spaced_letter(c) || matches!(c, '.' | '!' | '?'))
                && !rest.starts_with(is_letter_or_digit)
        })
}

fn single_turn(before: &str, mark: char, after: &str) -> Option<Turn> {
    let word = after.split(|c| !is_letter_or_digit(c)).next().unwrap_or_default();
    let is_decade = word.strip_suffix('s').is_some_and(|year| year.parse::<u8>().is_ok());
    let is_elision = is_decade || ELISIONS.iter().any(|elision| elision.eq_ignore_ascii_case(word));
    let opens = match mark {
        '‘' => !before.ends_with(is_spaced_letter),
        '\'' => leads_word(before, after),
        _ => false,
    };
    if opens {
        return (!is_elision).then_some(Turn::Open(Style::Single));
    }
    let closes = mark != '‘' && !before.ends_with(char::is_whitespace) && !after.starts_with(is_spaced_letter);
    closes.then_some(Turn::Close(Style::Single))
}
