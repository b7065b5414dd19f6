//! The words by which a RANKED search scores: English stems, and pairs of characters in scripts without spaces.

use std::{iter::Peekable, ops::Range, str::CharIndices};

use tantivy::tokenizer::{Language, RemoveLongFilter, Stemmer, TextAnalyzer, Token, TokenStream, Tokenizer};

use crate::checks::text::{
    chars::{self, Class},
    slice,
};

/// Enough for 64 characters of any script, and for any hash.
const LONGEST_WORD_BYTES: usize = 256;

/// For folded documents. It also yields each single character of a script without spaces, for queries of one.
pub fn for_documents() -> TextAnalyzer {
    analyzer(Words { all_singles: true })
}

/// The distinct words of a folded query, each with the part of it that shows in a text that has it.
pub fn of_query(folded: &str) -> Vec<(String, &str)> {
    let mut words = Vec::new();
    analyzer(Words { all_singles: false }).token_stream(folded).process(&mut |token| {
        let written = slice(folded, token.offset_from..token.offset_to);
        let shared = written.chars().zip(token.text.chars()).take_while(|(left, right)| left == right);
        words.push((token.text.clone(), slice(written, 0..shared.map(|(same, _)| same.len_utf8()).sum())));
    });
    words.sort_unstable();
    words.dedup_by(|left, right| left.0 == right.0);
    words
}

fn analyzer(words: Words) -> TextAnalyzer {
    TextAnalyzer::builder(words)
        .filter(RemoveLongFilter::limit(LONGEST_WORD_BYTES + 1))
        .filter(Stemmer::new(Language::English))
        .build()
}

#[derive(Clone)]
struct Words {
    all_singles: bool,
}

struct Stream<'a> {
    text: &'a str,
    rest: Peekable<CharIndices<'a>>,
    all_singles: bool,
    /// Where the character before starts, if it is of a script without spaces.
    previous: Option<usize>,
    queued: Option<Range<usize>>,
    token: Token,
}

impl Tokenizer for Words {
    type TokenStream<'a> = Stream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> Stream<'a> {
        let rest = text.char_indices().peekable();
        Stream { text, rest, all_singles: self.all_singles, previous: None, queued: None, token: Token::default() }
    }
}

fn is_unspaced(character: char) -> bool {
    chars::class(character) == Class::UnspacedLetter
}

fn is_in_spaced_word(character: char) -> bool {
    matches!(chars::class(character), Class::Letter | Class::Digit)
}

impl Stream<'_> {
    fn next_word(&mut self) -> Option<Range<usize>> {
        while self.queued.is_none() {
            let (start, first) = self.rest.next()?;
            let mut end = start + first.len_utf8();
            while let Some((offset, next)) = self.rest.next_if(|&(_, next)| {
                chars::class(next) == Class::Combining || (is_in_spaced_word(first) && is_in_spaced_word(next))
            }) {
                end = offset + next.len_utf8();
            }
            let previous = std::mem::replace(&mut self.previous, is_unspaced(first).then_some(start));
            if is_in_spaced_word(first) {
                return Some(start..end);
            }
            if is_unspaced(first) {
                let is_alone = previous.is_none() && self.rest.peek().is_none_or(|&(_, next)| !is_unspaced(next));
                self.queued = previous.map(|previous| previous..end);
                if self.all_singles || is_alone {
                    return Some(start..end);
                }
            }
        }
        self.queued.take()
    }
}

impl TokenStream for Stream<'_> {
    fn advance(&mut self) -> bool {
        let Some(word) = self.next_word() else { return false };
        (self.token.offset_from, self.token.offset_to) = (word.start, word.end);
        self.token.position = self.token.position.wrapping_add(1);
        slice(self.text, word).clone_into(&mut self.token.text);
        true
    }

    fn token(&self) -> &Token {
        &self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        &mut self.token
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_gives_stems_and_pairs() {
        let words = of_query("repositories, 猫 ai退款期 किराया?");
        let expected = [
            ("ai", "ai"),
            ("repositori", "repositori"),
            ("किराया", "किराया"),
            ("款期", "款期"),
            ("猫", "猫"),
            ("退款", "退款"),
        ];
        assert_eq!(words.iter().map(|(word, shown)| (word.as_str(), *shown)).collect::<Vec<_>>(), expected);
    }
}
