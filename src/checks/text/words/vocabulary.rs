//! The lists under `[quote_edges]` in the language files, where each is explained.

use super::phrases::Phrases;
use crate::checks::language::Words;

const fn words(key: &'static str) -> Words {
    Words::new("quote_edges", key)
}

pub static NEGATIONS: Phrases = Phrases::new(words("negations"));
pub static LEADING_NEGATIONS: Phrases = Phrases::new(words("leading_negations"));
pub static AFTER_NEGATION: Phrases = Phrases::new(words("after_negation"));
pub static LOOK_ALIKES: Phrases = Phrases::new(words("look_alikes"));
pub static BEFORE_NUMBER: Phrases = Phrases::new(words("before_number"));
pub static BEFORE_CURRENCY: Phrases = Phrases::new(words("before_currency"));
pub static AFTER_NUMBER: Phrases = Phrases::new(words("after_number"));
pub static NUMBER_SUFFIXES: Phrases = Phrases::new(words("number_suffixes"));
pub static NUMBER_WORDS: Phrases = Phrases::new(words("number_words"));
pub static BEFORE_ORIGIN: Phrases = Phrases::new(words("before_origin"));
pub static RANGE_WORDS: Words = words("range_words");
pub static NUMERAL_LINKS: Words = words("numeral_links");
