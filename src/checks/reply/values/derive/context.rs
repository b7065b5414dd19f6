//! What a reply says around its mentions, without itself being one: counts, durations and words for days.

use std::ops::Range;

use crate::checks::{
    reply::values::{
        mention::SMALL,
        parse::{self, Token},
        value::{Number, Unit, Value},
        words::{Cue, Meaning},
    },
    text::slice,
};

/// How far a word such as `total` may stand before its number, and how far after it.
const CUE_BYTES: (usize, usize) = (96, 32);
/// So many counts and words for days on either side bear on a mention.
const NEIGHBOURS: usize = 6;

/// Each list is in the reply's order.
#[derive(Debug, Default)]
pub struct Context {
    arithmetic_cues: Vec<usize>,
    offset_cues: Vec<usize>,
    /// Small whole numbers and durations, in digits or in words.
    small: Vec<(usize, Number)>,
    day_words: Vec<(usize, Meaning)>,
}

impl Context {
    pub fn of(prose: &str) -> Self {
        let mut context = Self::default();
        parse::scan(prose, |token| match token {
            Token::Word(range, Meaning::Cue(Cue::Arithmetic)) => context.arithmetic_cues.push(range.start),
            Token::Word(range, Meaning::Cue(Cue::Offset)) => context.offset_cues.push(range.start),
            Token::Word(_, Meaning::Cue(_)) => {}
            Token::Word(range, meaning) => context.day_words.push((range.start, meaning)),
            Token::Value(parsed) => {
                let Value::Number(number) = parsed.value else { return };
                let is_in_words = !slice(prose, parsed.range.clone()).contains(|c: char| c.is_ascii_digit());
                let is_count = number.count().is_some() && parsed.cue != Some(Cue::Label);
                if (number.amount <= SMALL && is_count)
                    || (matches!(number.unit, Unit::Measure(..)) && (is_in_words || number.amount <= SMALL))
                {
                    context.small.push((parsed.range.start, number));
                }
            }
        });
        context
    }

    /// Whether a word near `range` says that something is worked out.
    pub fn has_arithmetic_cue(&self, range: &Range<usize>) -> bool {
        has_cue(&self.arithmetic_cues, range)
    }

    /// Whether a word near `range` says that one time lies some way from another.
    pub fn has_offset_cue(&self, range: &Range<usize>) -> bool {
        has_cue(&self.offset_cues, range)
    }

    /// The small numbers near `at`, the nearest first, without one that stands at `at` itself.
    pub fn small(&self, at: usize) -> Vec<Number> {
        near(&self.small, at)
    }

    pub fn day_words(&self, at: usize) -> Vec<Meaning> {
        near(&self.day_words, at)
    }
}

fn has_cue(cues: &[usize], range: &Range<usize>) -> bool {
    let first = cues.partition_point(|&at| at + CUE_BYTES.0 < range.start);
    cues.get(first).is_some_and(|&at| at < range.end + CUE_BYTES.1)
}

fn near<T: Copy>(items: &[(usize, T)], at: usize) -> Vec<T> {
    let middle = items.partition_point(|&(start, _)| start < at);
    let mut near = items[middle.saturating_sub(NEIGHBOURS)..items.len().min(middle + NEIGHBOURS)].to_vec();
    near.sort_by_key(|&(start, _)| start.abs_diff(at));
    near.into_iter().filter(|&(start, _)| start != at).map(|(_, item)| item).collect()
}
