//! Markdown's links and images, which read as their text.

use std::collections::BTreeSet;

use memchr::memmem;

use super::{BREAK, Markup};
use crate::checks::text::{slice, split};

const LABEL_BYTES: usize = 128;
/// How deep the parentheses of a target may nest, which keeps failed attempts from overlapping.
const TARGET_NESTING: usize = 3;

impl Markup<'_, '_> {
    /// Takes the link whose text ends with the bracket at `at`.
    pub(super) fn take_link(&mut self, at: usize) -> Option<usize> {
        let index = self.openers.iter().rposition(|opener| self.text.as_bytes()[opener.start] == b'[')?;
        let mut opener = self.openers.remove(index);
        let (previous, text) = (self.neighbours(&opener).0, slice(self.text, opener.end..at));
        let rest = split(self.text, at + 1).1;
        let end = match rest.strip_prefix('(') {
            Some(inside) => {
                let target = split(inside, target_length(inside.as_bytes())?).0;
                // As in `handlers[0](event)`.
                let is_call = previous.is_ascii_alphanumeric() && !target.contains(['/', '#', ':']);
                (!is_call).then_some(at + 1 + target.len() + 2)?
            }
            None if previous.is_ascii_alphanumeric() || previous == ']' => return None,
            // A definition reads as it is written.
            None if rest.starts_with(':') && self.line_start(opener.start).is_some() => return None,
            None => at + 1 + self.reference_length(text, rest)?,
        };
        self.openers.truncate(index);
        // A number that hangs on a word is a citation mark, and is known by its brackets.
        if !previous.is_whitespace() && previous != '[' && !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit())
        {
            return Some(if end > at + 1 { self.remove(at + 1..end) } else { end });
        }
        if previous == '!' && !split(self.text, opener.start).0.ends_with("\\!") {
            opener.start -= 1;
        }
        self.remove(opener);
        Some(self.remove(at..end))
    }

    /// How much of `rest` belongs to the link, if `[text]` and `rest` refer to a target that is defined elsewhere.
    fn reference_length(&self, text: &str, rest: &str) -> Option<usize> {
        let is_defined = |label: &str| {
            label.len() <= LABEL_BYTES && {
                let labels = self.labels.get_or_init(|| labels(self.text));
                !labels.is_empty() && labels.contains(&normalized(label))
            }
        };
        let is_number = |label: &str| label.bytes().all(|byte| byte.is_ascii_digit());
        // `[7]` and `[^note]` are citation marks.
        if is_number(text) || text.starts_with('^') {
            return None;
        }
        let Some(inside) = rest.strip_prefix('[') else { return is_defined(text).then_some(0) };
        let label = split(inside, inside.bytes().take(LABEL_BYTES).position(|byte| byte == b']')?).0;
        // An extract of a page may lack the definitions.
        let is_link =
            is_defined(label) || (is_number(label) && text.contains(' ')) || (label.is_empty() && is_defined(text));
        is_link.then_some(label.len() + 2)
    }

    /// Takes `<https://example.com>` or `<ek@example.com>`.
    pub(super) fn take_autolink(&mut self, at: usize) -> Option<usize> {
        let inside = split(self.text, at + 1).1;
        let (address, rest) = split(inside, inside.find(|c: char| matches!(c, '<' | '>' | '\0'..=' '))?);
        let is_mail = address.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'));
        if !rest.starts_with('>') || !(is_mail || address.contains("://")) {
            return None;
        }
        let closer = at + 1 + address.len()..at + 2 + address.len();
        self.remove(at..at + 1);
        Some(self.remove(closer))
    }
}

/// The length of the target and the title that follow a link's `(`, if a `)` follows them.
fn target_length(bytes: &[u8]) -> Option<usize> {
    let closed_by = |closer: u8, from: usize| {
        let end = from + memchr::memchr3(closer, b'[', BREAK as u8, bytes.get(from..)?)?;
        (bytes[end] == closer).then_some(end + 1)
    };
    let mut at = if bytes.starts_with(b"<") { closed_by(b'>', 1)? } else { 0 };
    let mut depth = 0;
    loop {
        match *bytes.get(at)? {
            b')' if depth == 0 => return Some(at),
            b')' => depth -= 1,
            b'(' if depth == TARGET_NESTING => return None,
            b'(' => depth += 1,
            b'\\' => at += 1,
            b' ' | b'\n' => break,
            0..b' ' => return None,
            _ => {}
        }
        at += 1;
    }
    let quote = *bytes.get(at + 1).filter(|quote| matches!(quote, b'"' | b'\''))?;
    closed_by(quote, at + 2).filter(|&end| bytes.get(end) == Some(&b')'))
}

/// The labels of the lines such as `[terms]: https://example.com/terms`.
fn labels(text: &str) -> BTreeSet<String> {
    let label_before = |end: usize| {
        let before = split(text, end).0;
        let start = end - before.bytes().rev().take(LABEL_BYTES).position(|byte| matches!(byte, b'[' | b']'))?;
        let starts_line =
            split(before, start).0.strip_suffix('[')?.trim_end_matches(' ').chars().next_back().is_none_or(|c| c < ' ');
        let target = split(text, end + 2).1.trim_start().bytes().take(LABEL_BYTES);
        let is_address = target.take_while(u8::is_ascii_graphic).any(|byte| matches!(byte, b'/' | b'#' | b'.' | b':'));
        (starts_line && is_address).then(|| normalized(split(before, start).1))
    };
    memmem::find_iter(text.as_bytes(), "]:").filter_map(label_before).collect()
}

fn normalized(label: &str) -> String {
    label.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
