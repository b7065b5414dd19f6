//! The short substrings by which the index narrows an ALL_TERMS search.
//!
//! A gram is stored as a hash of few bits, which bounds the dictionary whatever the text. Two grams that
//! collide only add candidates, and every candidate is checked against its text.

use fixedbitset::FixedBitSet;

const CHAR_BITS: usize = 21;
/// Up to three characters. A term that short has just one gram, so these rarely collide.
const SHORT_BITS: u32 = 21;
/// Five characters tell a rare word from the common ones whose trigrams it is made of. There are many such
/// grams, and they never narrow alone, so they share few hashes.
const LONG: usize = 5;
const LONG_BITS: u32 = 16;
/// More grams of one length narrow a term no further in practice, and each costs a lookup.
const GRAMS_PER_LENGTH: usize = 4;

/// Calls `visit` with the last character's index, the length and the hash of each gram of a word. What a gram
/// is depends on its characters alone, so a term's grams are among those of any word that holds it.
fn each(word: &str, mut visit: impl FnMut(usize, usize, u32)) {
    let (mut window, mut narrow_run) = (0_u128, 0);
    for (index, character) in word.chars().enumerate() {
        window = window << CHAR_BITS | (u128::from(character) + 1);
        // A script of wider characters has so many that pairs are rare enough.
        narrow_run = if character.len_utf8() <= 2 { narrow_run + 1 } else { 0 };
        for length in [1, 2, 3, LONG].into_iter().take_while(|&length| length <= narrow_run.max(2).min(index + 1)) {
            let gram = window & ((1 << (length * CHAR_BITS)) - 1);
            let mix = |bits: u64| bits.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let (first, bits) = if length == LONG { (1 << SHORT_BITS, LONG_BITS) } else { (0, SHORT_BITS) };
            visit(
                index,
                length,
                first + (mix(gram as u64 ^ mix((gram >> u64::BITS) as u64)) >> (u64::BITS - bits)) as u32,
            );
        }
    }
}

/// Grams that every text with this folded term has.
pub fn of_term(term: &str) -> Vec<u32> {
    let (mut long, mut short) = (Vec::new(), Vec::<(usize, u32)>::new());
    each(term, |last, length, gram| match length {
        LONG => long.push(gram),
        _ => {
            let first = last + 1 - length;
            while short.pop_if(|(within, _)| *within >= first).is_some() {}
            short.push((first, gram));
        }
    });
    let spread = |grams: Vec<u32>| {
        let step = grams.len().div_ceil(GRAMS_PER_LENGTH).max(1);
        grams.into_iter().step_by(step)
    };
    spread(long).chain(spread(short.into_iter().map(|(_, gram)| gram).collect())).collect()
}

/// Finds the distinct grams of one document after another.
pub struct Collector(FixedBitSet);

impl Collector {
    pub fn new() -> Self {
        Self(FixedBitSet::with_capacity((1 << SHORT_BITS) + (1 << LONG_BITS)))
    }

    /// No term has white space, so no gram does.
    pub fn distinct(&mut self, folded: [&str; 2]) -> Vec<u32> {
        let mut grams = Vec::new();
        for word in folded.into_iter().flat_map(str::split_whitespace) {
            each(word, |_, _, gram| {
                let was_seen = self.0.put(gram as usize);
                if !was_seen {
                    grams.push(gram);
                }
            });
        }
        grams.iter().for_each(|&gram| self.0.remove(gram as usize));
        grams
    }
}
