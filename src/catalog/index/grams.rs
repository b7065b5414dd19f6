//! The short substrings by which the index narrows an ALL_TERMS search.
//!
//! A gram is stored as a hash of few bits, which bounds the dictionary whatever the text. Two grams that
//! collide only add candidates, and every candidate is checked against its text.

use fixedbitset::FixedBitSet;

const HASH_BITS: u32 = 21;
const CHAR_BITS: usize = 21;
/// In characters. Five tell a rare word from the common ones whose trigrams it is made of.
const LENGTHS: [usize; 4] = [1, 2, 3, 5];
/// In a script of wider characters, which has more of them, shorter grams are as rare.
const LONGEST_BYTES: usize = 10;
/// More grams of one term narrow no further in practice, and each costs a lookup.
const GRAMS_PER_TERM: usize = 12;

/// Calls `visit` with the length and the hash of each gram of a word. What a gram is depends on its characters
/// alone, so a term's grams are among those of any word that holds it.
fn each(word: &str, mut visit: impl FnMut(usize, u32)) {
    let (mut window, mut starts) = (0_u128, [0; 8]);
    for (index, (start, character)) in word.char_indices().enumerate() {
        window = window << CHAR_BITS | (u128::from(character) + 1);
        starts[index % starts.len()] = start;
        for length in LENGTHS {
            if length > index + 1
                || start + character.len_utf8() - starts[(index + 1 - length) % starts.len()] > LONGEST_BYTES
            {
                break;
            }
            let gram = window & ((1 << (length * CHAR_BITS)) - 1);
            let mix = |bits: u64| bits.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            visit(length, (mix(gram as u64 ^ mix((gram >> u64::BITS) as u64)) >> (u64::BITS - HASH_BITS)) as u32);
        }
    }
}

/// Grams that every text with this folded term has.
pub fn of_term(term: &str) -> Vec<u32> {
    let mut grams = Vec::new();
    each(term, |length, gram| grams.push((length, gram)));
    let longest = grams.iter().map(|&(length, _)| length).max();
    grams.retain(|&(length, _)| Some(length) == longest);
    grams.iter().step_by(grams.len().div_ceil(GRAMS_PER_TERM).max(1)).map(|&(_, gram)| gram).collect()
}

/// Finds the distinct grams of one document after another.
pub struct Collector(FixedBitSet);

impl Collector {
    pub fn new() -> Self {
        Self(FixedBitSet::with_capacity(1 << HASH_BITS))
    }

    /// No term has white space, so no gram does.
    pub fn distinct(&mut self, folded: [&str; 2]) -> Vec<u32> {
        let mut grams = Vec::new();
        for word in folded.into_iter().flat_map(str::split_whitespace) {
            each(word, |_, gram| grams.extend((!self.0.put(gram as usize)).then_some(gram)));
        }
        grams.iter().for_each(|&gram| self.0.remove(gram as usize));
        grams
    }
}
