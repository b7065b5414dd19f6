//! What says where a block quote comes from, and is no part of it.
//!
//! Whatever is taken for an attribution goes unchecked, so it must look like a name and not like a statement.

use super::marks::is_among;
use crate::checks::{
    language::Words,
    text::{
        chars::{self, is_letter_or_digit},
        slice, split,
    },
};

const LONGEST_BYTES: usize = 256;
const MOST_WORDS: usize = 16;
const DASHES: [&str; 5] = ["—", "–", "―", "--", "~ "];
static LABELS: Words = Words::new("quotations", "source_labels");
static VERBS: Words = Words::new("quotations", "verbs");

static BEFORE_VALUES: Words = Words::new("quotations", "before_values");

/// Whether `line`, the last of its paragraph, names the source of the `passage` before it.
pub fn is_line(passage: &str, line: &str) -> bool {
    let line = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '*' | '_'));
    if line.len() > LONGEST_BYTES {
        return false;
    }
    let is_finished = is_finished(passage);
    // After anything else, a hyphen starts a list item of the quote.
    let after_hyphen = line.strip_prefix("- ").filter(|_| passage.ends_with(chars::is_quote_mark));
    if let Some(name) = DASHES.iter().find_map(|dash| line.strip_prefix(dash)).or(after_hyphen) {
        let name = name.trim_start_matches(|c| !is_letter_or_digit(c));
        let goes_on =
            !is_finished && name.contains(' ') && name.starts_with(|c: char| c.is_lowercase() || c.is_numeric());
        return !goes_on && is_name(name);
    }
    let labelled = line.trim_start_matches(['(', '（', '[']).split_once([':', '：']);
    line.starts_with("<cite>")
        || labelled.is_some_and(|(label, name)| is_among(label.trim_end_matches('*'), &LABELS) && is_name(name))
}

/// Whether a line is blank but for markers such as `[1]`.
pub fn is_only_markers(line: &str) -> bool {
    without_markers(line).is_empty()
}

/// `passage` without the markers or the name of a source that it ends with.
pub fn strip(passage: &str) -> &str {
    let passage = without_markers(passage);
    let tail_start = passage.ceil_char_boundary(passage.len().saturating_sub(LONGEST_BYTES));
    let cuts =
        split(passage, tail_start).1.char_indices().filter(|(_, c)| matches!(c, '—' | '–' | '―' | '-' | '(' | '（'));
    for (index, _) in cuts {
        let (head, tail) = split(passage, tail_start + index);
        let head = without_markers(head);
        if is_finished(head)
            && !tail.contains(chars::is_line_end)
            && !tail.contains(chars::is_quote_mark)
            && is_line(head, tail)
        {
            return head;
        }
    }
    passage
}

fn is_finished(passage: &str) -> bool {
    let last = passage.chars().rev().take(LONGEST_BYTES).find(|&c| !c.is_whitespace() && !chars::is_markup(c));
    last.is_some_and(|c| matches!(chars::narrow(c), '.' | '!' | '?' | '…' | ']') || chars::is_quote_mark(c))
}

fn is_name(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    let ends_in_word = words.last().is_some_and(|word| word.starts_with(char::is_lowercase));
    let is_sentence = (words.len() > 2 && ends_in_word && text.ends_with(['.', '!', '?'])) || text.ends_with('。');
    let has_verb = words.iter().any(|word| VERBS.contains(word));
    let has_amount = text.contains(|c| c == '%' || chars::is_currency(c)) && !text.contains("://")
        || words.windows(2).any(|pair| pair[0].parse::<u8>().is_ok() && pair[1].starts_with(char::is_lowercase));
    (1..=MOST_WORDS).contains(&words.len()) && !is_sentence && !has_verb && !has_amount
}

fn without_markers(text: &str) -> &str {
    let mut rest = text.trim_end();
    while let Some(head) = before_marker(rest.strip_suffix(['.', '。', ',']).unwrap_or(rest)) {
        rest = head.trim_end();
    }
    rest
}

/// What precedes the `[1]`, `[^a]`, `[1, 2]`, `[Source 3]`, `[1](url)`, `【1】` or `[!NOTE]` that `text` ends with.
fn before_marker(text: &str) -> Option<&str> {
    let start = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_BYTES));
    let tail = split(text, start).1;
    let unlinked = match tail.strip_suffix(')') {
        Some(link) => link.rsplit_once("](").filter(|(_, url)| !url.contains(char::is_whitespace))?.0,
        None => tail.strip_suffix([']', '】'])?,
    };
    let (head, label) = unlinked.rsplit_once(['[', '【'])?;
    let head = if label.ends_with(']') { head.strip_suffix('[')? } else { head };
    let numbers = ["Source", "source", "Doc", "doc"].iter().find_map(|word| label.strip_prefix(word)).unwrap_or(label);
    let is_number = |part: &str| part.trim_matches([' ', ']']).parse::<u8>().is_ok();
    let is_note = label.starts_with(['^', '!']) && !label.contains(' ');
    let is_marker = is_note || label.contains('†') || numbers.split([',', '-', '–']).all(is_number);
    let previous = head.split_whitespace().next_back().unwrap_or_default();
    (is_marker && !is_among(previous, &BEFORE_VALUES)).then(|| slice(text, 0..start + head.len()))
}
