//! Facts: the list items of a body, as units that can be required and cited.

use std::ops::Range;

use super::{
    Text, chars, lines,
    markdown::{self, Part},
};
use crate::api::limits;

/// The first paragraph directly inside a list item.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    line: u32,
    quote_start: u32,
    text_start: u32,
    end: u32,
}

impl Fact {
    /// The line on which it starts, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Its whole lines, without the last line end.
    pub fn quote(&self) -> Range<usize> {
        self.quote_start as usize..self.end as usize
    }

    /// The quote from the paragraph's first character on.
    pub fn text(&self) -> Range<usize> {
        self.text_start as usize..self.end as usize
    }
}

pub fn find(text: &Text) -> Box<[Fact]> {
    let body = text.body();
    let start = markdown::front_matter(body).1;
    // Most texts that are not Markdown need no parsing.
    if !lines::of(text.slice(start..body.len())).any(|(_, line)| may_start_list(line)) {
        return Box::default();
    }
    markdown::parts(body, start)
        .filter(|(part, range)| {
            *part == Part::ItemParagraph && text.slice(range.clone()).contains(chars::is_letter_or_digit)
        })
        .map(|(_, paragraph)| Fact {
            line: text.line_at(paragraph.start),
            quote_start: lines::start(body, paragraph.start) as u32,
            text_start: paragraph.start as u32,
            end: lines::end(body, paragraph.start + text.slice(paragraph).trim_end_matches(chars::is_line_end).len())
                as u32,
        })
        .filter(|fact| fact.quote().len() <= limits::FACT_BYTES)
        .collect()
}

fn may_start_list(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', '>']).starts_with(|c| matches!(c, '-' | '*' | '+' | '0'..='9'))
}
