//! Facts: the list items of a body, as units that can be required and cited.

use std::ops::Range;

use super::{
    Text, chars,
    markdown::{self, Part},
};
use crate::limits;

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
    markdown::parts(body, markdown::front_matter(body).1)
        .filter(|(part, range)| {
            *part == Part::ItemParagraph && text.slice(range.clone()).contains(chars::is_letter_or_digit)
        })
        .map(|(_, paragraph)| Fact {
            line: text.line_at(paragraph.start),
            quote_start: markdown::line_start(body, paragraph.start) as u32,
            text_start: paragraph.start as u32,
            end: markdown::line_end(body, paragraph.end) as u32,
        })
        .filter(|fact| fact.quote().len() <= limits::FACT_BYTES)
        .collect()
}
