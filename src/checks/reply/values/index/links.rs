//! The targets of links. They are markup, and so not in a text's reading, but the model has seen them.

use std::ops::Range;

use memchr::memmem;

use crate::checks::text::{Reading, slice, split};

const TARGET_CHARS: usize = 4096;
const LABEL_BYTES: usize = 64;

/// Each target as it is written, with the place in the reading of the word next to it.
pub fn targets<'a>(reading: &'a Reading) -> Vec<(&'a str, Range<usize>)> {
    if reading.is_verbatim() {
        return Vec::new();
    }
    let (source, mut targets) = (reading.source(), Vec::new());
    for opening in ["](", "]: ", "href=", "src="] {
        let mut done = 0;
        for start in memmem::find_iter(source.as_bytes(), opening).map(|at| at + opening.len()) {
            if start < done {
                continue;
            }
            let rest = split(source, start).1.trim_start_matches(['\\', '"', '\'', '<']);
            let length = rest
                .bytes()
                .take(TARGET_CHARS)
                .take_while(|byte| byte.is_ascii_graphic() && !b"\"'<>".contains(byte))
                .count();
            done = start + length;
            let hidden = reading.range_of(start..start);
            targets.push((slice(rest, 0..length), word_near(reading.as_str(), hidden.start)));
        }
    }
    targets
}

fn word_near(text: &str, offset: usize) -> Range<usize> {
    let window = text.floor_char_boundary(offset.saturating_sub(LABEL_BYTES))..text.floor_char_boundary(offset);
    let before = slice(text, window.clone()).trim_end_matches(|c: char| !c.is_alphanumeric());
    let start = window.start + before.trim_end_matches(char::is_alphanumeric).len();
    if before.is_empty() {
        window.end..text.ceil_char_boundary(window.end + 1)
    } else {
        start..window.start + before.len()
    }
}
