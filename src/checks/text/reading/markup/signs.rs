//! Marks that need no partner: backslash escapes, the markers of block quotes, and pdfium's hyphens.

use std::ops::Range;

use super::{BREAK, Kind, Markup, SIGHT_BYTES};
use crate::checks::text::{chars, reading::escape, slice, split};

impl Markup<'_, '_> {
    pub(super) fn take_pdf_hyphen(&mut self, range: Range<usize>) -> Option<usize> {
        if !self.neighbours(&range).0.is_alphanumeric() {
            return None;
        }
        Some(self.replace(range, chars::SOFT_HYPHEN.to_string(), Kind::Escape))
    }

    pub(super) fn take_escape(&mut self, at: usize) -> Option<usize> {
        let rest = &self.text.as_bytes()[at..];
        // A part of a JSON string may come without the rest.
        if let Some((c, length)) = escape::decode_utf16(rest).filter(|(c, _)| !c.is_control()) {
            return Some(self.replace(at..at + length, c.to_string(), Kind::Escape));
        }
        let next = *rest.get(1).filter(|&&next| next.is_ascii_punctuation() || matches!(next, b'\n' | b'\r'))?;
        if self.is_in_path(at) {
            return Some(at + 1 + usize::from(next.is_ascii_punctuation()));
        }
        self.remove(at..at + 1);
        Some(at + 2)
    }

    /// Whether the word around `at` has a backslash that escapes nothing, as `C:\*.txt` and `\d\.\d` do.
    fn is_in_path(&self, at: usize) -> bool {
        let (before, after) = self.text.as_bytes().split_at(at);
        let is_in_word = |byte: &&u8| byte.is_ascii_graphic();
        let start = at - before.iter().rev().take(SIGHT_BYTES).take_while(is_in_word).count();
        let word = &self.text.as_bytes()[start..at + after.iter().take(SIGHT_BYTES).take_while(is_in_word).count()];
        matches!(word, [_, b':', b'\\', ..])
            || word.array_windows().any(|&[first, second]| first == b'\\' && second.is_ascii_alphanumeric())
    }

    pub(super) fn take_quote_marker(&mut self, at: usize) -> Option<usize> {
        let line = self.line_start(at)?;
        let rest = split(self.text, at).1;
        let content = rest.trim_start_matches(['>', ' ']);
        let end = self.text.len() - content.len();
        let line_end = end + memchr::memchr3(b'\n', b'\r', BREAK as u8, content.as_bytes()).unwrap_or(content.len());
        let is_one_line_end = |gap: &str| matches!(gap, "\n" | "\r" | "\r\n");
        let goes_on = self.quote_line.is_some_and(|last| is_one_line_end(slice(self.text, last..line)));
        // A line on its own may mean "more than".
        let compares = content.starts_with(|c| c == '=' || chars::is_digit(c) || chars::is_currency(c))
            && !goes_on
            && !split(self.text, line_end).1.trim_start().starts_with('>');
        if compares || rest.starts_with(">>>") {
            return Some(end);
        }
        self.quote_line = Some(line_end);
        Some(self.replace(at..end, if goes_on || line == 0 { "" } else { "\n" }, Kind::Markup))
    }
}
