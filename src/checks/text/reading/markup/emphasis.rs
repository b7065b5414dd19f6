//! Markdown's paired marks: emphasis, code and struck-out text.

use std::ops::Range;

use memchr::memmem;

use super::{BREAK, Kind, Markup, SIGHT_BYTES};
use crate::checks::text::{
    chars::{self, is_digit, is_letter_or_digit, is_spaced_letter, is_unspaced},
    slice, split,
};

/// The length of `***`, which is bold and italic at once and may be closed in two steps.
const BOTH: usize = 3;
const FENCE_LENGTH: Range<usize> = 3..9;

/// Each method takes a run of one character, and returns where to go on.
impl Markup<'_, '_> {
    pub(super) fn take_emphasis(&mut self, mut run: Range<usize>) -> usize {
        let (end, symbol) = (run.end, self.text.as_bytes()[run.start]);
        let (opens, closes) = self.flanks(&run);
        while closes && !run.is_empty() {
            let is_partner = |opener: &Range<usize>| {
                self.text.as_bytes()[opener.start] == symbol
                    && (opener.len() == run.len() || opener.len().max(run.len()) == BOTH)
            };
            let Some(index) = self.openers.iter().rposition(is_partner) else { break };
            let opener = self.openers[index].clone();
            let length = opener.len().min(run.len());
            self.openers.truncate(index);
            if opener.len() > length {
                self.openers.push(opener.start..opener.end - length);
            }
            self.remove(opener.end - length..opener.end);
            run.start = self.remove(run.start..run.start + length);
        }
        if opens && !run.is_empty() {
            self.open(run);
        }
        end
    }

    /// Whether a run can open and whether it can close emphasis. Unlike CommonMark, this finds none in `2*3*4`,
    /// `a*b*c` or `src/*/lib/*`, and finds some in `**注意：**内容`: what counts is how a reader takes it.
    fn flanks(&self, run: &Range<usize>) -> (bool, bool) {
        let (previous, next) = self.neighbours(run);
        let is_word = |c| is_spaced_letter(c) || is_digit(c);
        let (may_open, may_close) = match (self.text.as_bytes()[run.start], run.len()) {
            (b'_', _) if is_letter_or_digit(previous) && is_letter_or_digit(next) => return (false, false),
            (b'_', _) if self.is_in_name(run) => return (false, false),
            (b'_', _) => {
                (!is_letter_or_digit(previous) && (previous, run.len()) != ('.', 2), !is_letter_or_digit(next))
            }
            // A lone asterisk after an operand multiplies.
            (_, 1) => (!is_word(previous) && !chars::is_closing_bracket(previous), previous != '/'),
            _ => (!is_word(previous) || is_unspaced(next) || [previous, next].into_iter().all(is_spaced_letter), true),
        };
        let opens = may_open && !next.is_whitespace() && !(next == '/' && previous == '/');
        let closes = may_close && !previous.is_whitespace() && !chars::is_opening_bracket(previous);
        let is_live = run.len() <= BOTH && !self.parts_number(run);
        (opens && is_live, closes && is_live)
    }

    /// Whether these underscores belong to a name such as `__init__()` or `__main__.py`.
    fn is_in_name(&self, run: &Range<usize>) -> bool {
        let rest = &self.text.as_bytes()[run.start..];
        let length = rest.iter().take(SIGHT_BYTES).take_while(|&&c| c.is_ascii_alphanumeric() || c == b'_').count();
        matches!(rest[length - 1..], [b'_', b'(', ..] | [b'_', b'.', b'a'..=b'z', ..])
    }

    fn parts_number(&self, run: &Range<usize>) -> bool {
        let (previous, next) = self.neighbours(run);
        [previous, next].into_iter().all(|c| is_digit(c) || chars::is_han_numeral(c))
    }

    pub(super) fn take_backticks(&mut self, run: Range<usize>) -> usize {
        if let Some(end) = self.fence_end(&run) {
            return end;
        }
        let rest = split(self.text, run.end).1;
        let ending = split(rest, rest.bytes().take(3).take_while(u8::is_ascii_alphabetic).count()).0;
        let is_apostrophe =
            is_spaced_letter(self.neighbours(&run).0) && matches!(ending, "t" | "s" | "d" | "m" | "ll" | "re" | "ve");
        if is_apostrophe || run.len() >= FENCE_LENGTH.end || self.parts_number(&run) {
            return run.end;
        }
        let Some(closer) = self.partner(&run) else { return run.end };
        self.remove(run);
        self.remove(closer)
    }

    pub(super) fn take_tildes(&mut self, run: Range<usize>) -> usize {
        if run.len() != 2 || self.neighbours(&run).1.is_whitespace() {
            return self.fence_end(&run).unwrap_or(run.end);
        }
        match self.partner(&run).filter(|closer| !self.neighbours(closer).0.is_whitespace()) {
            Some(closer) => self.replace(run.start..closer.end, BREAK.to_string(), Kind::Withdrawn),
            None => run.end,
        }
    }

    /// The next run in the block that is the same as `run`.
    fn partner(&mut self, run: &Range<usize>) -> Option<Range<usize>> {
        let bytes = &self.text.as_bytes()[..self.block_end(run.start)];
        let mut found = run.clone();
        loop {
            found = self.run(found.end + memchr::memchr(bytes[run.start], bytes.get(found.end..)?)?);
            if found.len() == run.len() {
                return Some(found);
            }
        }
    }

    /// The end of the block of code that `run` opens. The block reads as it is written.
    fn fence_end(&self, run: &Range<usize>) -> Option<usize> {
        if !FENCE_LENGTH.contains(&run.len()) || self.line_start(run.start).is_none() {
            return None;
        }
        let (fence, rest) = (slice(self.text, run.clone()), split(self.text, run.end).1);
        if rest.chars().take_while(|&c| !chars::is_line_end(c) && c != BREAK).any(|c| c == '`') {
            return None;
        }
        let mut fences = memmem::find_iter(rest.as_bytes(), fence).map(|offset| run.end + offset);
        fences.find(|&offset| self.line_start(offset).is_some()).map(|offset| self.run(offset).end)
    }
}
