//! The backslash escapes of JSON, Python and YAML.

use crate::checks::text::{slice, split};

/// Where the content ends of the string that opens at `opening`, and whether it has escapes. It ends at its closing
/// quote mark, at `stop`, or with `bytes`.
#[inline]
pub fn string(bytes: &[u8], opening: usize, stop: u8) -> (usize, bool) {
    let (mut at, mut has_escapes) = (opening + 1, false);
    while let Some(skipped) = bytes.get(at..).and_then(|rest| memchr::memchr3(bytes[opening], b'\\', stop, rest)) {
        if bytes[at + skipped] != b'\\' {
            return (at + skipped, has_escapes);
        }
        (at, has_escapes) = (at + skipped + 2, true);
    }
    (bytes.len(), has_escapes)
}

/// `text` with a character for each escape that `decode` knows.
pub fn replace(text: &str, decode: impl Fn(&[u8]) -> Option<(char, usize)>) -> String {
    let (mut plain, mut done) = (String::with_capacity(text.len()), 0);
    for start in memchr::memchr_iter(b'\\', text.as_bytes()) {
        // The second backslash of an escape starts none.
        if start >= done
            && let Some((c, length)) = decode(&text.as_bytes()[start..])
        {
            plain.push_str(slice(text, done..start));
            plain.push(c);
            done = start + length;
        }
    }
    plain + split(text, done).1
}

/// The character that the escape at the start of `text` stands for, and the escape's length.
#[inline]
pub fn decode(text: &[u8]) -> Option<(char, usize)> {
    let plain = match text.strip_prefix(b"\\")?.first()? {
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'f' => '\x0C',
        b'b' => '\x08',
        b'_' => '\u{A0}',
        &itself @ (b'"' | b'\'' | b'\\' | b'/' | b' ') => itself.into(),
        b'x' => return Some((char::from_u32(hex(text, 2)?)?, 4)),
        b'U' => return Some((char::from_u32(hex(text, 8)?)?, 10)),
        _ => return decode_utf16(text),
    };
    Some((plain, 2))
}

/// Decodes `\u00e9`, or two such escapes that are a surrogate pair.
pub fn decode_utf16(text: &[u8]) -> Option<(char, usize)> {
    const LENGTH: usize = 6;
    let unit = |text: &[u8]| hex(text, 4).filter(|_| text.starts_with(b"\\u"));
    let first = unit(text)?;
    if let Some(c) = char::from_u32(first) {
        return Some((c, LENGTH));
    }
    let pair = [first as u16, unit(&text[LENGTH..])? as u16];
    Some((char::decode_utf16(pair).next()?.ok()?, 2 * LENGTH))
}

/// The number that follows a backslash and a letter.
fn hex(escape: &[u8], digits: usize) -> Option<u32> {
    escape.get(2..2 + digits)?.iter().try_fold(0, |number, &digit| Some(number << 4 | char::from(digit).to_digit(16)?))
}
