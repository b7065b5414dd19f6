//! What the model has seen, although it is not in a text's reading: the targets of links, and the headers of pages.

use std::ops::Range;

use memchr::memmem;

use crate::checks::text::{Reading, slice, split};

const TARGET_BYTES: usize = 4096;

/// Each part as it is written, with its place in the reading.
pub fn parts<'a>(reading: &'a Reading) -> impl Iterator<Item = (&'a str, Range<usize>)> {
    let headers = reading.running_lines().iter().map(|lines| {
        let at = reading.range_of(lines.clone()).start;
        (slice(reading.source(), lines.clone()), at..at)
    });
    headers.chain(targets(reading))
}

/// Each stands at the character before it.
fn targets<'a>(reading: &'a Reading) -> Vec<(&'a str, Range<usize>)> {
    let (source, mut targets) = (if reading.is_verbatim() { "" } else { reading.source() }, Vec::new());
    for opening in ["](", "]: ", "href=", "src="] {
        let mut done = 0;
        for start in memmem::find_iter(source.as_bytes(), opening).map(|at| at + opening.len()) {
            if start < done {
                continue;
            }
            let rest = split(source, start).1.trim_start_matches(['\\', '"', '\'', '<']);
            let is_in_target = |byte: &u8| byte.is_ascii_graphic() && !b"\"'<>".contains(byte);
            let length = rest.bytes().take(TARGET_BYTES).take_while(is_in_target).count();
            done = start + length;
            let end = reading.range_of(start..start).start;
            targets.push((slice(rest, 0..length), reading.as_str().floor_char_boundary(end.saturating_sub(1))..end));
        }
    }
    targets
}
