//! One spelling for a letter that Unicode can write in several ways.

use std::{borrow::Cow, iter::once};

use unicode_normalization::{
    IsNormalized, UnicodeNormalization,
    char::{canonical_combining_class, decompose_compatible},
    is_nfc_quick,
};

use super::slice;

/// The first half of Thai's sara am, which is typed before or after a tone mark.
const NIKHAHIT: char = '\u{E4D}';

/// The first character of `text`, with those after it that normalisation may reorder or merge into it.
pub fn sequence(text: &str) -> &str {
    let attaches =
        |c: char| !c.is_ascii() && (canonical_combining_class(c) != 0 || is_nfc_quick(once(c)) == IsNormalized::Maybe);
    text.char_indices().skip(1).find(|&(_, c)| !attaches(c)).map_or(text, |(end, _)| slice(text, 0..end))
}

/// The usual spelling of a sequence that starts with `first`.
pub fn usual(sequence: &str, first: char) -> Cow<'_, str> {
    let marks = sequence.chars().skip(1);
    if first == NIKHAHIT {
        return marks.chain(once(first)).collect();
    }
    if is_variant(first) {
        let mut letters = String::new();
        decompose_compatible(first, |letter| letters.push(letter));
        return letters.chars().chain(marks).nfc().collect();
    }
    if is_nfc_quick(sequence.chars()) == IsNormalized::Yes { sequence.into() } else { sequence.nfc().collect() }
}

/// A ligature, a presentation form or the like. Superscripts and wide digits are not, since they can mean more.
fn is_variant(c: char) -> bool {
    const SARA_AM: [char; 2] = ['\u{E33}', '\u{EB3}'];
    matches!(c, '\u{FB00}'..='\u{FDFB}' | '\u{FE70}'..='\u{FEFC}' | 'Ĳ' | 'ĳ' | 'ſ' | 'µ' | '…') || SARA_AM.contains(&c)
}
