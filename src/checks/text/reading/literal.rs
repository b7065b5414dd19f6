//! Data as programs print it: JSON, and Python's or JavaScript's printing of a dict, a list or an object.
//!
//! It is read one level at a time and without copying. What lies below that level is only skipped.

use std::{borrow::Cow, iter};

use super::escape;

/// The members of `{"a": 1}`, `{'a': 1}`, `{ a: 1 }` or `Name(a=1)`, each with its value still unread.
///
/// Returns whether all of `text` was such an object.
pub fn visit_members<'a>(text: &'a str, mut visit: impl FnMut(&'a str, &'a str)) -> bool {
    let (inner, separator) = match enclosed(text, '{', '}') {
        Some(inner) => (inner, b':'),
        None => match enclosed(text.trim_start_matches(|c: char| c.is_ascii_alphanumeric()), '(', ')') {
            Some(inner) => (inner, b'='),
            None => return false,
        },
    };
    let mut rest = inner.trim_start();
    while !rest.is_empty() {
        let Some((key, after_key)) = split_at(rest, separator) else { return false };
        let Some((value, after_value)) = split_at(after_key, b',') else { return false };
        let key = key.trim_matches(['"', '\'']);
        if value.is_empty() || (separator == b'=' && key.contains(' ')) {
            return false;
        }
        visit(key, value);
        rest = after_value;
    }
    true
}

/// The items of a list, each found only when it is asked for. Anything else has none.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = enclosed(text, '[', ']').unwrap_or_default();
    iter::from_fn(move || {
        let (item, after) = split_at(rest, b',').filter(|(item, _)| !item.is_empty())?;
        rest = after;
        Some(item)
    })
}

/// The first list among members that spaces part, as in `a=None b=[1, 2] c=3`.
pub fn first_list(text: &str) -> Option<&str> {
    Some(split_at(text.get(text.find('[')?..)?, b' ')?.0)
}

/// The value of a quoted string.
pub fn string(text: &str) -> Option<Cow<'_, str>> {
    if !text.starts_with(['"', '\'']) || string_end(text.as_bytes(), 0)? != text.len() {
        return None;
    }
    let inner = text.get(1..text.len() - 1)?;
    if !inner.contains('\\') {
        return Some(Cow::Borrowed(inner));
    }
    // Python leaves printable characters as they are, so a numeric escape is rare and stays as it is written.
    let is_simple = |rest: &[u8]| matches!(rest, [_, b'n' | b'r' | b't' | b'\\' | b'\'' | b'"', ..]);
    let as_python = || escape::replace(inner, |rest| escape::decode(rest).filter(|_| is_simple(rest)));
    Some(Cow::Owned(serde_json::from_str(text).unwrap_or_else(|_| as_python())))
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// Splits at the first `separator` outside strings and brackets, or else at the end. `None` if those do not balance.
fn split_at(text: &str, separator: u8) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let (mut at, mut depth) = (0, 0_usize);
    while let Some(&byte) = bytes.get(at) {
        at += 1;
        match byte {
            b'"' | b'\'' => at = string_end(bytes, at - 1)?,
            b'{' | b'[' | b'(' => depth += 1,
            b'}' | b']' | b')' => depth = depth.checked_sub(1)?,
            _ if byte == separator && depth == 0 => {
                return Some((text.get(..at - 1)?.trim(), text.get(at..)?.trim_start()));
            }
            _ => {}
        }
    }
    if depth == 0 { Some((text.trim(), "")) } else { None }
}

/// The offset just past the closing quote of the string that opens at `opening`.
fn string_end(bytes: &[u8], opening: usize) -> Option<usize> {
    let (end, _) = escape::string(bytes, opening, bytes[opening]);
    (end < bytes.len()).then_some(end + 1)
}
