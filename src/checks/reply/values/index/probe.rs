//! Looks for a mention's usual spellings in the texts that are still unread, and parses only around a hit.
//!
//! It is a short cut and never a verdict: what it does not find is looked up in the whole tables.

use std::ops::Range;

use memchr::memmem::Finder;

use super::{Index, Tables, reader};
use crate::checks::{
    reply::{
        evidence::Evidence,
        finding::Location,
        values::value::{Time, Value},
    },
    text::{reading::BREAK, split},
};

/// So many of the user's latest texts are probed, and as many of the others.
const LATEST: usize = 12;
const MOST_HITS: usize = 4;
/// Parsing starts at least this far before a hit, so that it sees what leads the value.
const LEAD_BYTES: usize = 40;
/// A search through so many bytes costs as much as parsing one.
const SEARCH_SPEEDUP: usize = 64;

/// What `look` finds among the values that stand where `value`, or the text that it was `written` as, is spelled out.
pub fn find(
    evidence: &Evidence,
    value: &Value,
    written: &str,
    look: impl Fn(&Tables) -> Option<Location>,
) -> Option<Location> {
    let mut spellings = machine_spellings(value);
    if !spellings.iter().any(|spelling| spelling == written) {
        spellings.push(written.to_owned());
    }
    let unread = evidence.values.unread.borrow();
    spellings.iter().map(Finder::new).find_map(|finder| {
        let mut texts = unread.iter().flat_map(|texts| texts.iter().rev().take(LATEST));
        texts.find_map(|&text| find_in(evidence, text, &finder, &look))
    })
}

fn machine_spellings(value: &Value) -> Vec<String> {
    match value {
        Value::Number(number) => vec![number.amount.to_string()],
        Value::Date(date) => vec![format!("-{:02}-{:02}", date.month, date.day)],
        Value::Time(time) => time.readings().map(|seconds| Time::new(seconds).to_string()).collect(),
        Value::Identifier(_) => Vec::new(),
    }
}

fn find_in(
    evidence: &Evidence,
    number: usize,
    finder: &Finder,
    look: impl Fn(&Tables) -> Option<Location>,
) -> Option<Location> {
    let text = &evidence.texts()[number];
    let length = text.body().len();
    // Once probing a text has cost as much as reading it would, it is left to be read.
    let spend = |bytes: usize| Index::charge(evidence, number, bytes) <= length + 4 * LEAD_BYTES;
    if !spend(length / SEARCH_SPEEDUP) {
        return None;
    }
    finder.find(text.body().as_bytes())?;
    let reading = text.reading();
    let hits = finder.find_iter(reading.as_bytes()).map(|start| start..start + finder.needle().len());
    hits.filter(|hit| !is_within_digits(reading, hit)).take(MOST_HITS).find_map(|hit| {
        let start = word_start(reading, hit.start.saturating_sub(LEAD_BYTES));
        if !spend(hit.end - start) {
            return None;
        }
        look(&reader::read_hit(number, text.role, reading, start, hit))
    })
}

fn is_within_digits(text: &str, hit: &Range<usize>) -> bool {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    is_digit(hit.end) || (hit.start > 0 && is_digit(hit.start - 1) && is_digit(hit.start))
}

fn word_start(text: &str, offset: usize) -> usize {
    split(text, text.floor_char_boundary(offset)).0.rfind([' ', '\n', BREAK]).unwrap_or(0)
}
