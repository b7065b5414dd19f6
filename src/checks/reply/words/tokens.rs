//! Cuts a text into the longest phrases that the tables list, other words, and punctuation.

use std::{iter, ops::Range};

use super::{Lexicon, Meaning, Role};
use crate::checks::text::{
    chars::{self, Class},
    slice, split,
};

/// No table lists a longer word, so a longer one is not looked up.
const WORD_BYTES: usize = 64;
const GAP: &str = "…";

static UNLISTED: Meaning = Meaning::NONE;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub meaning: &'a Meaning,
}

impl Token<'_> {
    pub fn is(&self, role: Role) -> bool {
        self.meaning.is(role)
    }

    pub fn is_any(&self, roles: &[Role]) -> bool {
        roles.iter().any(|&role| self.is(role))
    }

    pub fn is_listed(&self) -> bool {
        self.meaning.is_listed
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    /// The ASCII form of a punctuation mark.
    pub fn mark(&self) -> Option<char> {
        self.text.chars().next().filter(|&c| !chars::is_letter_or_digit(c)).map(chars::narrow)
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_capitalized(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    /// Takes its meaning away, as for a word in quote marks.
    pub fn mute(&mut self) {
        self.meaning = &UNLISTED;
    }
}

/// Words and marks, without white space and emphasis. A letter of a script without spaces is a word of its own.
pub(super) fn words(text: &str) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut offset = 0;
    iter::from_fn(move || {
        let rest = split(text, offset).1.trim_start_matches(|c: char| c.is_whitespace() || chars::is_markup(c));
        let first = rest.chars().next()?;
        let start = text.len() - rest.len();
        offset = start + if is_in_word(first) { word_bytes(rest) } else { first.len_utf8() };
        Some(Token { text: slice(text, start..offset), start, meaning: &UNLISTED })
    })
}

fn is_in_word(c: char) -> bool {
    matches!(chars::class(c), Class::Letter | Class::Digit | Class::Combining)
}

/// An address, a path, a number and a contraction are each one word.
fn word_bytes(text: &str) -> usize {
    let plain = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    if text.as_bytes().get(plain) == Some(&b' ') {
        return plain;
    }
    let mut characters = text.char_indices().peekable();
    while let Some((offset, c)) = characters.next() {
        if is_in_word(c) {
            continue;
        }
        let goes_on = characters.peek().is_some_and(|&(_, next)| match c {
            ',' | ':' => next.is_ascii_digit(),
            '.' | '@' | '_' | '/' | '-' | '\'' | '’' => is_in_word(next),
            _ => false,
        });
        if !goes_on {
            return offset;
        }
    }
    text.len()
}

pub(super) fn extend_key(key: &mut String, word: &str) {
    if !key.is_empty() {
        key.push(' ');
    }
    if word.is_ascii() {
        key.push_str(word);
        key.make_ascii_lowercase();
    } else {
        key.extend(word.chars().map(chars::narrow).flat_map(char::to_lowercase));
    }
}

impl Lexicon {
    /// Adds a word to the key of a phrase, or else the gap that stands for any word.
    fn extend_phrase(&self, key: &mut String, word: &str) -> Option<&Meaning> {
        let length = key.len();
        extend_key(key, word);
        let meaning = self.meanings.get(key);
        if meaning.is_some() || length == 0 {
            return meaning;
        }
        key.truncate(length);
        extend_key(key, GAP);
        self.meanings.get(key)
    }

    pub fn tokens<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Token<'a>> {
        let mut rest = words(text);
        let mut key = String::new();
        iter::from_fn(move || {
            let mut token = rest.next()?;
            let (mut word, mut ahead) = (token, rest.clone());
            key.clear();
            while word.text.len() <= WORD_BYTES {
                let Some(meaning) = self.extend_phrase(&mut key, word.text) else { break };
                if meaning.is_listed {
                    token = Token { text: slice(text, token.start..word.end()), start: token.start, meaning };
                    rest = ahead.clone();
                }
                if !meaning.starts_phrase {
                    break;
                }
                let Some(next) = ahead.next() else { break };
                word = next;
            }
            Some(token)
        })
    }
}
