//! The short substrings by which the index narrows an ALL_TERMS search.
//!
//! A gram is stored as a hash of few bits, which bounds the dictionary whatever the text. Two grams that
//! collide only add candidates, and every candidate is checked against its text.

use fixedbitset::FixedBitSet;

const HASH_BITS: u32 = 21;
const CHAR_BITS: u32 = 21;
/// More grams of one term narrow no further in practice, and each costs a lookup.
const GRAMS_PER_TERM: usize = 12;

/// For each character of a word, the hashes of the grams of one, two and three characters that end with it.
/// Near the word's start, the longer ones repeat the shorter.
fn endings(word: &str) -> impl Iterator<Item = [u32; 3]> {
    word.chars().scan(0_u64, |window, character| {
        *window = *window << CHAR_BITS | (u64::from(character) + 1);
        Some([1, 2, 3].map(|length| {
            let gram = *window & ((1 << (length * CHAR_BITS)) - 1);
            (gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - HASH_BITS)) as u32
        }))
    })
}

/// Grams that every text with this folded term has.
pub fn of_term(term: &str) -> Vec<u32> {
    let length = term.chars().count();
    let longest = endings(term).skip(length.clamp(1, 3) - 1).map(|[_, _, longest]| longest);
    longest.step_by(length.div_ceil(GRAMS_PER_TERM).max(1)).collect()
}

/// Finds the distinct grams of one document after another.
pub struct Collector(FixedBitSet);

impl Collector {
    pub fn new() -> Self {
        Self(FixedBitSet::with_capacity(1 << HASH_BITS))
    }

    /// No term has white space, so no gram does.
    pub fn distinct(&mut self, folded: [&str; 2]) -> Vec<u32> {
        let all = folded.into_iter().flat_map(str::split_whitespace).flat_map(endings).flatten();
        let grams: Vec<_> = all.filter(|&gram| !self.0.put(gram as usize)).collect();
        grams.iter().for_each(|&gram| self.0.remove(gram as usize));
        grams
    }
}
