//! Finds one of a list of phrases beside an edge.

use std::sync::OnceLock;

use super::{cursor::Cursor, word};
use crate::checks::{language::Words, text::chars::narrow};

/// Characters fall into this many buckets by their last bits, in which the two cases of the phrases' letters agree.
const BUCKETS: usize = 32;

/// For each bucket, a bit for each phrase that has one of the bucket's characters at some place.
type Sieve = [u128; BUCKETS];

/// Up to 128 phrases, each in lower case. A space stands for any white space.
pub struct Phrases {
    phrases: Words,
    /// By the first two characters, and by the last two. They rule out nearly every edge without a comparison.
    sieves: OnceLock<[[Sieve; 2]; 2]>,
}

fn bucket(c: char) -> usize {
    narrow(c) as usize % BUCKETS
}

/// Enters a phrase by the first two of these characters. One that has no second fits any.
fn enter(sieves: &mut [Sieve; 2], bit: u128, mut characters: impl Iterator<Item = char>) {
    for sieve in sieves {
        match characters.next() {
            Some(c) => sieve[bucket(c)] |= bit,
            None => sieve.iter_mut().for_each(|bits| *bits |= bit),
        }
    }
}

impl Phrases {
    pub const fn new(phrases: Words) -> Self {
        Self { phrases, sieves: OnceLock::new() }
    }

    fn sieves(&self) -> &[[Sieve; 2]; 2] {
        self.sieves.get_or_init(|| {
            let [mut rightward, mut leftward] = [[[0; BUCKETS]; 2]; 2];
            for (index, phrase) in self.phrases.iter().enumerate() {
                enter(&mut rightward, 1 << index, phrase.chars());
                enter(&mut leftward, 1 << index, phrase.chars().rev());
            }
            [rightward, leftward]
        })
    }

    /// The cursor past the longest phrase that `from` faces in whole words.
    #[inline]
    pub fn find<'a>(&self, from: Cursor<'a>) -> Option<Cursor<'a>> {
        let sieves = &self.sieves()[usize::from(from.is_leftward)];
        let mut ahead = from;
        let mut candidates = sieves[0][bucket(ahead.step()?)] & sieves[1][ahead.step().map_or(0, bucket)];
        let mut longest: Option<Cursor> = None;
        while candidates != 0 {
            let phrase = self.phrases[candidates.trailing_zeros() as usize];
            candidates &= candidates - 1;
            if let Some(end) = past(from, phrase)
                && longest.is_none_or(|longest| from.text_to(longest).len() < from.text_to(end).len())
            {
                longest = Some(end);
            }
        }
        longest
    }
}

/// The cursor past `phrase`, if `from` faces it in whole words.
fn past<'a>(from: Cursor<'a>, phrase: &str) -> Option<Cursor<'a>> {
    let (mut cursor, mut rest) = (from, phrase.chars());
    while let Some(wanted) = if from.is_leftward { rest.next_back() } else { rest.next() } {
        let is_there = match wanted {
            ' ' => cursor.skip(char::is_whitespace) > 0,
            '!'..='~' => cursor.eat(|c| narrow(c).to_ascii_lowercase() == wanted),
            _ => cursor.eat(|c| c == wanted || c.to_lowercase().eq([wanted])),
        };
        if !is_there {
            return None;
        }
    }
    (!word::is_inside(from.text, from.offset) && !word::is_inside(from.text, cursor.offset)).then_some(cursor)
}
