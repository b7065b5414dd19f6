//! Cuts from a window what it took in of the value, line or sentence next to the passage that was meant.

use std::ops::Range;

use super::sketch::Sketch;
use crate::checks::text::{Text, chars, reading::BREAK, slice, split};

/// How many lines or sentences an end may move by.
const STEPS: usize = 4;

/// The range of the reading that a window of the plain form stands for, and how like the quote it is.
pub fn settle(text: &Text, window: Range<usize>, sketch: &Sketch) -> (f32, Range<usize>) {
    let (reading, plain) = (text.reading().as_str(), text.plain());
    let scored = |range: Range<usize>| {
        let rest = slice(reading, range.clone()).trim_start();
        let range = range.end - rest.len()..range.end - rest.len() + rest.trim_end().len();
        (sketch.similarity(&plain.bytes()[plain.plain_offset(range.start)..plain.plain_offset(range.end)]), range)
    };
    let start = reading.floor_char_boundary(plain.original_offset(window.start));
    let end = reading.ceil_char_boundary(plain.original_offset(window.end - 1) + 1);

    let mut best = (f32::MIN, start..start);
    let mut value_start = start;
    for value in slice(reading, start..end).split(BREAK) {
        let next = scored(value_start..value_start + value.len());
        if next.0 > best.0 {
            best = next;
        }
        value_start += value.len() + BREAK.len_utf8();
    }

    let (start, end) = (best.1.start, best.1.end);
    let may_end = |c| matches!(c, '.' | '!' | '?' | '。' | '！' | '？' | '\n' | '\r');
    let offsets = slice(reading, start..end).match_indices(may_end).map(|(index, mark)| start + index + mark.len());
    let boundaries: Vec<usize> = offsets.filter(|&offset| offset < end && is_boundary(reading, offset)).collect();
    for &boundary in boundaries.iter().take(STEPS) {
        let next = scored(boundary..end);
        if next.0 >= best.0 {
            best = next;
        }
    }
    let start = best.1.start;
    for &boundary in boundaries.iter().rev().take(STEPS).filter(|&&boundary| boundary > start) {
        let next = scored(start..boundary);
        if next.0 >= best.0 {
            best = next;
        }
    }
    best
}

/// Whether a sentence ends at `offset`, or a line that is not merely wrapped.
fn is_boundary(reading: &str, offset: usize) -> bool {
    let (before, after) = split(reading, offset);
    match before.chars().next_back() {
        Some('。' | '！' | '？') => true,
        Some('.' | '!' | '?') => after.starts_with(char::is_whitespace),
        Some(c) if chars::is_line_end(c) => !after.trim_start_matches([' ', '\t']).starts_with(char::is_lowercase),
        _ => false,
    }
}
