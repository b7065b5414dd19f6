//! Which texts have each word. It is made when a reply first says something that the evidence lacks.

use rustc_hash::FxHashMap;

use super::Evidence;
use crate::checks::reply::lexicon::Stem;

/// A conversation with no more texts is searched whole.
const FEW_TEXTS: usize = 64;
/// How many of the texts that have a word are weighed.
const WEIGHED_TEXTS: usize = 2048;
/// How many of a passage's rarest words a text must have.
const RAREST_WORDS: usize = 4;

#[derive(Default)]
pub struct Vocabulary {
    texts_seen: usize,
    /// In ascending order.
    texts_with: FxHashMap<Stem, Vec<u32>>,
}

/// The texts that are worth a search, the latest first.
pub struct Candidates {
    pub texts: Vec<usize>,
    /// Whether no other text can have the passage.
    pub are_all: bool,
}

impl Evidence {
    pub fn read_vocabulary(&mut self) {
        for index in self.vocabulary.texts_seen..self.texts.len() {
            for (stem, _) in self.settings.lexicon().stems(self.texts[index].reading()) {
                let texts = self.vocabulary.texts_with.entry(stem).or_default();
                if texts.last() != Some(&(index as u32)) {
                    texts.push(index as u32);
                }
            }
        }
        self.vocabulary.texts_seen = self.texts.len();
    }

    /// The latest texts that have the word, among those that have been read.
    pub fn texts_with(&self, word: Stem) -> impl Iterator<Item = usize> {
        let texts = self.vocabulary.texts_with.get(&word).into_iter().flatten();
        texts.rev().take(FEW_TEXTS).map(|&text| text as usize)
    }

    /// Where a text has the word.
    pub fn places_of(&self, word: Stem, text: usize) -> impl Iterator<Item = usize> {
        let words = self.texts[text].words.get_or_init(|| {
            let stems = self.lexicon().stems(self.texts[text].reading());
            let mut words: Vec<_> = stems.map(|(stem, range)| (stem, range.start as u32)).collect();
            words.sort_unstable();
            words
        });
        let from = &words[words.partition_point(|&(stem, _)| stem < word)..];
        from.iter().take_while(move |&&(stem, _)| stem == word).map(|&(_, offset)| offset as usize)
    }

    /// The texts that may hold `passage`. Their number is bounded, so that a search costs the same however long the
    /// conversation is.
    pub fn candidates(&mut self, passage: &str) -> Candidates {
        let latest = (0..self.texts.len()).rev();
        if self.texts.len() <= FEW_TEXTS {
            return Candidates { texts: latest.filter(|&text| self.counts(text)).collect(), are_all: true };
        }
        self.read_vocabulary();
        let stems: Vec<Stem> = self.lexicon().stems(passage).map(|(stem, _)| stem).collect();
        // A word that no text has may be miscopied or cut, and the others still lead to what was meant.
        let mut lists: Vec<&Vec<u32>> = stems.iter().filter_map(|stem| self.vocabulary.texts_with.get(stem)).collect();
        let has_unknown_word = lists.len() < stems.len();
        lists.sort_by_key(|texts| texts.len());
        lists.truncate(RAREST_WORDS);
        let rarest = lists.first().map_or(&[][..], |texts| texts);
        let has_all = |text: &&u32| lists.iter().all(|texts| texts.binary_search(text).is_ok());
        let found = rarest.iter().rev().take(WEIGHED_TEXTS).filter(has_all).map(|&text| text as usize);
        let mut texts: Vec<usize> = found.take(FEW_TEXTS).collect();
        let are_all =
            has_unknown_word || (!stems.is_empty() && rarest.len() <= WEIGHED_TEXTS && texts.len() < FEW_TEXTS);
        texts.extend(latest.take(FEW_TEXTS / 8));
        texts.sort_unstable_by(|one, other| other.cmp(one));
        texts.dedup();
        texts.retain(|&text| self.counts(text));
        Candidates { texts, are_all }
    }
}
