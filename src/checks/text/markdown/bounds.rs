//! Keeps the parser's time and memory in proportion to a piece of Markdown, whatever is in it.

use std::borrow::Cow;

use super::{PIECE_BYTES, after_list_marker};
use crate::{
    api::limits,
    checks::text::{lines, slice, split},
};

/// In a longer piece, inline markup is read in the first [`PIECE_BYTES`] only.
pub const LONG_PIECE_BYTES: usize = 8 * PIECE_BYTES;
/// The parser visits every open list and block quote at every line. So that its time stays linear, they nest only
/// as far into a line as this many times the average length of a line.
const NESTING_PER_BYTE: usize = 128;
const FENCE_LINE_BYTES: usize = 256;

/// What the parser gets in place of `piece`, offset for offset.
pub fn simplified(piece: &str) -> Cow<'_, str> {
    without_late_marks(without_deepest_markers(without_lone_returns(piece)))
}

/// The parser takes a lone CR for a line end in some places only. An LF in its stead keeps all offsets.
fn without_lone_returns(text: &str) -> Cow<'_, str> {
    if memchr::memchr_iter(b'\r', text.as_bytes()).all(|offset| text.as_bytes().get(offset + 1) == Some(&b'\n')) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.split("\r\n").map(|run| run.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n"))
}

/// Makes text of the first marker on each line that nests too deep, keeping all offsets.
fn without_deepest_markers(mut text: Cow<'_, str>) -> Cow<'_, str> {
    let line_count = 1 + memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let reach = limits::FACT_BYTES.min(NESTING_PER_BYTE * text.len().div_ceil(line_count));
    if reach >= text.len() {
        return text;
    }
    let too_deep: Vec<usize> = lines::of(&text)
        .filter(|(_, line)| line.len() > reach)
        .filter_map(|(offset, line)| Some(offset + marker_ends(line).find(|&end| end > reach)?))
        .collect();
    for end in too_deep {
        text.to_mut().replace_range(end - 1..end, "%");
    }
    text
}

/// Makes text of the inline marks past the start of a long piece, and joins its lines of text. That keeps all offsets
/// and what shapes its blocks. The parser would take dozens of bytes for each mark and each line.
fn without_late_marks(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.len() <= LONG_PIECE_BYTES {
        return text;
    }
    let mut plain = String::with_capacity(text.len());
    // Where the line before ends, if it can only be text.
    let mut text_end = None;
    for (offset, line) in lines::of(&text) {
        let content = split(line, marker_ends(line).last().unwrap_or(0)).1.trim_start();
        let is_fence = content.starts_with("```") && content.len() <= FENCE_LINE_BYTES;
        let is_rule = ['*', '_'].iter().any(|&mark| content.trim_start_matches([mark, ' ', '\t']).is_empty());
        let previous_end = text_end.take();
        if is_fence || is_rule {
            continue;
        }
        let starts_text = line.starts_with(|c: char| c.is_alphabetic() || matches!(c, '*' | '_' | '`' | '&'));
        if offset >= PIECE_BYTES && starts_text && content.len() == line.len() && !line.contains('>') {
            if let Some(end) = previous_end {
                plain.extend([slice(&text, plain.len()..end), slice("  ", 0..offset - end)]);
            }
            text_end = Some(offset + line.len());
        }
        let first = offset + line.len() - content.len();
        for (index, _) in content.match_indices(['*', '_', '`', '[', ']', '<', '&', '\\', '!']) {
            let rest = split(content, index).1;
            let opens_block = index <= 1 && content.starts_with(['[', '<']);
            if first + index >= PIECE_BYTES && !opens_block && !rest.starts_with("]:") && !rest.starts_with("</") {
                plain.extend([slice(&text, plain.len()..first + index), "%"]);
            }
        }
    }
    plain.push_str(split(&text, plain.len()).1);
    Cow::Owned(plain)
}

/// Where each of the list and block quote markers ends with which a line starts.
fn marker_ends(line: &str) -> impl Iterator<Item = usize> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let marker = rest.trim_start_matches([' ', '\t']);
        rest = marker.strip_prefix('>').or_else(|| after_list_marker(marker))?;
        Some(line.len() - rest.len())
    })
}
