//! Finds data in brackets: JSON, JSON Lines, and what Python and JavaScript print.
//!
//! Tools put such data after a label or cut it short, so it is recognised by its tokens and need not be valid.

use super::{data::Token, escape};
use crate::checks::text::{markdown::is_in_code_span, split};

/// The longest `<Name object at 0x…>` that Python is taken to print.
const OBJECT_BYTES: usize = 128;

/// Visits the tokens of all the data in `text` from `start` on.
pub fn find(text: &str, start: usize, mut visit: impl FnMut(Token)) {
    let bytes = text.as_bytes();
    if matches!(bytes.get(start), Some(b'"' | b'\'')) && string(bytes, start) == (bytes.len() - 1, true) {
        walk(bytes, start, visit);
        return;
    }
    let mut at = start;
    while let Some(skipped) = memchr::memchr3(b'{', b'[', b'(', &bytes[at..]) {
        at += skipped;
        let starts_line = at == start || bytes[at - 1] == b'\n';
        if starts_line && starts_object(&bytes[at..]) {
            at = walk(bytes, at, &mut visit).end;
        } else if bytes[at] == b'(' && !starts_fields(&bytes[at + 1..]) && at != start {
            at += 1;
        } else {
            let found = walk(bytes, at, |_| {});
            if is_data(text, start, at, &found) {
                walk(bytes, at, &mut visit);
            }
            at = found.end;
        }
    }
}

/// Whether this starts as `{"` or `[{"` does, which prose never does.
fn starts_object(bytes: &[u8]) -> bool {
    let object = bytes.strip_prefix(b"[").unwrap_or(bytes).trim_ascii_start();
    object.strip_prefix(b"{").is_some_and(|rest| matches!(rest.trim_ascii_start().first(), Some(b'"' | b'\'')))
}

/// Whether this starts as the inside of `Order(id=7)` does.
fn starts_fields(bytes: &[u8]) -> bool {
    let name = bytes.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    name > 0 && bytes.get(name) == Some(&b'=')
}

/// Whether the brackets at `at` are data. Those in the midst of a sentence stay part of it unless they have escapes.
fn is_data(text: &str, start: usize, at: usize, found: &Walk) -> bool {
    if found.strings == 0 {
        return found.is_closed && (at, found.end) == (start, text.len()) && text.as_bytes()[at] == b'[';
    }
    let ends_line = || {
        let rest = split(text, found.end).1.trim_start_matches([' ', ',', ']']);
        rest.is_empty() || rest.starts_with(['\n', '\r', '{']) || rest.starts_with("</")
    };
    let is_marked =
        if found.has_escapes { found.is_closed || found.strings > 1 } else { found.is_closed && ends_line() };
    is_marked && !is_in_code_span(split(text, start).1, at - start)
}

#[derive(Default)]
struct Walk {
    end: usize,
    is_closed: bool,
    strings: usize,
    has_escapes: bool,
}

/// Visits the tokens from the bracket at `at` to its partner, or to the first thing that data would not have.
fn walk(bytes: &[u8], mut at: usize, mut visit: impl FnMut(Token)) -> Walk {
    let (mut found, mut depth, mut has_value) = (Walk::default(), 0_usize, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b' ' | b'\t' | b'\n' | b'\r' => at += 1,
            _ if is_syntax(byte) => {
                visit(Token::Syntax(at));
                (at, has_value) = (at + 1, false);
                depth += usize::from(matches!(byte, b'{' | b'[' | b'('));
                depth = depth.saturating_sub(usize::from(matches!(byte, b'}' | b']' | b')')));
                if depth == 0 {
                    found.is_closed = true;
                    break;
                }
            }
            _ if has_value => break,
            b'"' | b'\'' => {
                let (end, has_escapes) = string(bytes, at);
                visit(Token::Syntax(at));
                visit(if has_escapes { Token::Escaped(at + 1..end) } else { Token::Verbatim(at + 1..end) });
                (at, has_value) = (end, true);
                found.strings += 1;
                found.has_escapes |= has_escapes;
                if bytes.get(end) != Some(&byte) {
                    break;
                }
                visit(Token::Syntax(end));
                at += 1;
            }
            _ => {
                let length = bare_value(&bytes[at..]);
                has_value = !matches!(bytes[at..], [b'b' | b'u', b'"' | b'\'', ..]);
                at += length;
            }
        }
    }
    Walk { end: at, ..found }
}

#[inline]
fn is_syntax(byte: u8) -> bool {
    matches!(byte, b'{' | b'}' | b'[' | b']' | b'(' | b')' | b',' | b':' | b'=')
}

/// The length of the number, name or Python object at the start of `bytes`.
fn bare_value(bytes: &[u8]) -> usize {
    if bytes.starts_with(b"<")
        && let Some(end) = memchr::memchr(b'>', &bytes[..bytes.len().min(OBJECT_BYTES)])
    {
        return end + 1;
    }
    let is_end = |&byte: &u8| is_syntax(byte) || matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b'"' | b'\'');
    bytes.iter().position(is_end).unwrap_or(bytes.len())
}

/// A string that was cut short ends with its line.
fn string(bytes: &[u8], opening: usize) -> (usize, bool) {
    escape::string(bytes, opening, b'\n')
}
