//! What writers do to a passage when they quote it, and how to undo that.

use std::ops::Range;

use icu_casemap::CaseMapper;

use crate::checks::text::{chars, plain::Plain, slice, split, words};

const ELLIPSES: [&str; 3] = ["[...]", "......", "..."];

/// The quote, and then the other ways in which the source may have it.
pub fn respellings(quote: &str) -> Vec<String> {
    let mut spellings = vec![quote.to_owned()];
    spellings.extend(unbracketed(quote));
    spellings.extend(spellings.iter().filter_map(|quote| with_double_marks(quote)).collect::<Vec<_>>());
    spellings.extend(spellings.iter().flat_map(|quote| recased(quote)).collect::<Vec<_>>());
    spellings
}

/// The quote with `the` for a `[t]he` at its start.
fn unbracketed(quote: &str) -> Option<String> {
    let (start, first) = first_letter(quote)?;
    let before = slice(quote, 0..start).strip_suffix('[')?;
    let after = split(quote, start + first.len_utf8()).1.strip_prefix(']')?;
    chars::is_spaced_letter(first).then(|| format!("{before}{first}{after}"))
}

/// The quote with double marks around each inner quotation that has single ones.
fn with_double_marks(quote: &str) -> Option<String> {
    if !quote.contains('\'') && !quote.contains('‘') {
        return None;
    }
    let is_word = |c: Option<char>| c.is_some_and(|c| chars::is_spaced_letter(c) || chars::is_digit(c));
    let (mut respelled, mut done, mut opening) = (String::new(), 0, None);
    for (offset, mark) in quote.match_indices(['\'', '‘', '’']) {
        let range = offset..offset + mark.len();
        let (previous, next) = (split(quote, offset).0.chars().next_back(), split(quote, range.end).1.chars().next());
        match opening.take() {
            Some(Range { start, end }) if !is_word(next) => {
                respelled.extend([slice(quote, done..start), "\"", slice(quote, end..offset), "\""]);
                done = range.end;
            }
            None if !is_word(previous) => opening = Some(range),
            waiting => opening = waiting,
        }
    }
    (done > 0).then(|| respelled + split(quote, done).1)
}

/// The quote with its first letter in the other case, if it has several words and the first has no other capital.
fn recased(quote: &str) -> Vec<String> {
    let Some((start, first)) = first_letter(quote) else { return Vec::new() };
    let end = start + first.len_utf8();
    let mut edges = split(quote, end).1.char_indices().map(|(offset, _)| end + offset);
    let word_end = edges.find(|&edge| !words::is_inside(quote, edge)).unwrap_or(quote.len());
    let has_more_words = split(quote, word_end)
        .1
        .split_once(char::is_whitespace)
        .is_some_and(|(_, rest)| rest.contains(chars::is_letter_or_digit));
    if !chars::is_spaced_letter(first) || !has_more_words || slice(quote, end..word_end).contains(char::is_uppercase) {
        return Vec::new();
    }
    let mapper = CaseMapper::new();
    let usual = if first.is_lowercase() { mapper.simple_uppercase(first) } else { mapper.simple_lowercase(first) };
    let turkic = match first {
        'i' => 'İ',
        'I' => 'ı',
        _ => first,
    };
    let respell = |letter| format!("{}{letter}{}", slice(quote, 0..start), split(quote, end).1);
    [usual, turkic].into_iter().filter(|&letter| letter != first).map(respell).collect()
}

fn first_letter(quote: &str) -> Option<(usize, char)> {
    quote.char_indices().find(|&(_, c)| chars::is_letter_or_digit(c))
}

/// A part of the plain form of a quote that may be all that the source has.
#[derive(Clone)]
pub struct Extent {
    pub range: Range<usize>,
    /// The final punctuation mark that it leaves out.
    pub stop: Option<char>,
}

/// The whole plain form of a quote, then what is left as it sheds an ellipsis at either end, its final punctuation
/// mark and the quote marks around it, in whichever order they come.
pub fn extents(plain: &Plain) -> Vec<Extent> {
    let steps = [without_lead, without_trail, without_stop, without_marks, without_lead, without_trail, without_stop];
    let mut last = Extent { range: 0..plain.bytes().len(), stop: None };
    let mut extents = vec![last.clone()];
    // A dash further out means that this is not the end of the quote.
    let is_bare = |outer: usize, inner: usize| outer == inner || plain.marks(outer..outer + 1).is_empty();
    for step in steps {
        if let Some(inner) = step(&plain.bytes()[last.range.clone()], &last)
            && !inner.range.is_empty()
            && is_bare(last.range.start, inner.range.start)
            && is_bare(last.range.end, inner.range.end)
        {
            last = inner;
            extents.push(last.clone());
        }
    }
    extents
}

impl Extent {
    fn less(&self, head: usize, tail: usize) -> Self {
        Self { range: self.range.start + head..self.range.end - tail, stop: self.stop }
    }
}

fn without_lead(bytes: &[u8], extent: &Extent) -> Option<Extent> {
    let ellipsis = ELLIPSES.iter().find(|ellipsis| bytes.starts_with(ellipsis.as_bytes()))?;
    Some(extent.less(ellipsis.len(), 0))
}

fn without_trail(bytes: &[u8], extent: &Extent) -> Option<Extent> {
    let ellipsis = ELLIPSES.iter().find(|ellipsis| bytes.ends_with(ellipsis.as_bytes()))?;
    Some(Extent { stop: Some('…'), ..extent.less(0, ellipsis.len()) })
}

fn without_stop(bytes: &[u8], extent: &Extent) -> Option<Extent> {
    let stop = char::from(*bytes.last().filter(|last| matches!(last, b'.' | b',' | b';' | b':'))?);
    matches!(extent.stop, None | Some('…')).then(|| Extent { stop: Some(stop), ..extent.less(0, 1) })
}

fn without_marks(bytes: &[u8], extent: &Extent) -> Option<Extent> {
    let (head, tail) = (bytes.len().min(char::MAX_LEN_UTF8), bytes.len().saturating_sub(char::MAX_LEN_UTF8));
    let opening = bytes[..head].utf8_chunks().next()?.valid().chars().next().filter(|&c| chars::is_quote_mark(c))?;
    let closing = bytes[tail..].utf8_chunks().last()?.valid().chars().next_back()?;
    chars::is_quote_mark(closing).then(|| extent.less(opening.len_utf8(), closing.len_utf8()))
}
