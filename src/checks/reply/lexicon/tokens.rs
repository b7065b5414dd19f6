//! Cuts a text into the longest phrases that are listed, other words, and punctuation.

use std::{iter, ops::Range};

use heck::ToSnakeCase;

use super::{Class, Classes, Families, Lexicon, Meaning, phrases};
use crate::checks::text::{ascii, chars, first_chars, slice, split};

const NAME_CHARS: usize = 200;
/// Longer words are compared by their start.
const STEM_BYTES: usize = 7;

/// What the forms of one word share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stem(u64);

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    pub meaning: &'a Meaning,
}

impl Token<'_> {
    pub fn is(&self, class: Class) -> bool {
        self.meaning.is(class)
    }

    pub fn is_any(&self, classes: &[Class]) -> bool {
        self.meaning.classes.has_any(classes)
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
    #[inline]
    pub fn mark(&self) -> Option<char> {
        self.text.chars().next().filter(|&c| !chars::is_letter_or_digit(c)).map(chars::narrow)
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Whether it may be the name of a person or a thing.
    pub fn is_name(&self) -> bool {
        self.text.starts_with(char::is_uppercase) && !self.is_listed()
    }
}

/// The kinds of thing that these words name.
pub fn objects<'a>(tokens: impl IntoIterator<Item = Token<'a>>) -> Families {
    tokens.into_iter().fold(Families::NONE, |objects, token| objects | token.meaning.object)
}

impl Lexicon {
    /// An address, a path, a number, a contraction and a name with underscores are each one word.
    pub fn tokens<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Token<'a>> {
        self.tokens_in(text, 0..text.len())
    }

    pub fn tokens_in<'a>(&'a self, text: &'a str, range: Range<usize>) -> impl Iterator<Item = Token<'a>> {
        let (text, mut offset) = (split(text, range.end).0, range.start);
        let is_wanted = |word: &Meaning| !(word.is_phrase && word.is_for_reports);
        iter::from_fn(move || self.token_at(text, offset, is_wanted).inspect(|token| offset = token.end()))
    }

    /// The same, where a phrase of several words is one token only if it `is_wanted`. So "I've added", which matters
    /// before a quotation, stays two words for the grammar. `classes` gets those of all the words and phrases.
    pub fn tokens_for<'a>(
        &'a self,
        text: &'a str,
        range: Range<usize>,
        is_wanted: impl Fn(&Meaning) -> bool + Copy,
        classes: &mut Classes,
    ) -> impl Iterator<Item = Token<'a>> {
        let (text, mut offset) = (split(text, range.end).0, range.start);
        iter::from_fn(move || {
            let mut token = self.token_at(text, offset, |_| true)?;
            *classes = classes.union(token.meaning.classes);
            if token.meaning.is_phrase && !is_wanted(token.meaning) {
                token = self.token_at(text, offset, |word| !word.is_phrase || is_wanted(word))?;
                *classes = classes.union(token.meaning.classes);
            }
            offset = token.end();
            Some(token)
        })
    }

    #[inline]
    fn token_at<'a>(&'a self, text: &'a str, offset: usize, is_wanted: impl Fn(&Meaning) -> bool) -> Option<Token<'a>> {
        let word = next_word(text, offset)?;
        let phrase = self.longest(split(text, word.start).1, |meaning| is_wanted(meaning).then_some(meaning)).filter(
            |&(length, _)| {
                let is_cut = |end: usize| end > word.end && text.as_bytes().get(end).is_some_and(|&byte| byte == b'_');
                length >= word.len() && !is_cut(word.start + length)
            },
        );
        let (length, meaning) = phrase.unwrap_or((word.len(), &self.unlisted));
        Some(Token { text: slice(text, word.start..word.start + length), start: word.start, meaning })
    }

    /// A token without its meaning, as for a word in quote marks.
    pub fn muted<'a>(&'a self, token: Token<'a>) -> Token<'a> {
        Token { meaning: &self.unlisted, ..token }
    }

    /// `sendEmail`, `send-email` and `Send.Email` all give "send email".
    pub fn name_words(name: &str) -> String {
        let name = first_chars(name, NAME_CHARS);
        // Most names have no hump, and heck's search for one costs more than all else that is done with a name.
        let is_hump = |pair: &[u8]| pair[0].is_ascii_alphanumeric() && pair[1].is_ascii_uppercase();
        if !name.is_ascii() || name.as_bytes().windows(2).any(is_hump) {
            return name.to_snake_case().replace('_', " ");
        }
        let mut words = String::with_capacity(name.len() + 1);
        for word in name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
            words.extend([word, " "]);
        }
        words.pop();
        words.make_ascii_lowercase();
        words
    }

    pub fn stem(&self, word: &str) -> Stem {
        if word.starts_with(chars::is_unspaced) {
            return Stem(phrases::hash(word.as_bytes(), word.len()));
        }
        if !word.is_ascii() {
            let lower = word.to_lowercase();
            return Stem(phrases::hash(lower.as_bytes(), first_chars(&lower, STEM_BYTES).len()));
        }
        let bytes = word.as_bytes();
        if bytes.first().is_some_and(u8::is_ascii_digit) {
            return Stem(phrases::hash(bytes, bytes.len()));
        }
        let mut length = bytes.len();
        if length < STEM_BYTES + 4 {
            // The stems of a reply must be those of the evidence, whatever its language.
            let suffixes = self
                .suffixes
                .iter()
                .filter(|(_, kind)| *kind != Class::SpeakerSuffix)
                .map(|(suffix, _)| suffix.as_bytes());
            let ends_in = |suffix: &&[u8]| length >= suffix.len() + 3 && bytes[length - suffix.len()..] == **suffix;
            length -= suffixes.filter(ends_in).map(<[u8]>::len).max().unwrap_or(0);
            length -= usize::from(length > 3 && bytes[length - 1] == bytes[length - 2]);
        }
        Stem(phrases::hash(bytes, length.min(STEM_BYTES)))
    }

    /// The stems of the words of substance, each with its place. Digits are a word, and so is each two neighbouring
    /// letters of a script without spaces. Names such as `itemPrice` and `item_price` give their parts.
    pub fn stems<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (Stem, Range<usize>)> {
        let mut offset = 0;
        iter::from_fn(move || {
            loop {
                let start = offset + split(text, offset).1.find(chars::is_letter_or_digit)?;
                let (step, length) = part(split(text, start).1);
                offset = start + step;
                let word = slice(text, start..start + length);
                let is_digits = word.starts_with(|c: char| c.is_ascii_digit());
                if is_digits || (length > 2 && !self.meaning(word).is(Class::Stop)) {
                    return Some((self.stem(word), start..start + length));
                }
            }
        })
    }
}

/// How far the part at the start of `text` lies from the next one, and its length.
#[inline]
fn part(text: &str) -> (usize, usize) {
    let bytes = text.as_bytes();
    let letters = ascii::run(bytes, ascii::letters);
    let length = match bytes.get(letters) {
        Some(0x80..) if letters == 0 && text.starts_with(chars::is_unspaced) => {
            let pair = first_chars(text, 2);
            let step = text.ceil_char_boundary(1);
            return (step, if pair.ends_with(chars::is_unspaced) { pair.len() } else { step });
        }
        Some(0x80..) => text.len() - text.trim_start_matches(chars::is_spaced_letter).len(),
        _ if letters > 0 => {
            let hump = bytes[..letters].windows(2).position(|pair| pair[0].is_ascii_lowercase() && pair[1] <= b'Z');
            hump.map_or(letters, |hump| hump + 1)
        }
        _ => bytes.iter().take_while(|byte| byte.is_ascii_digit()).count(),
    };
    let length = length.max(text.ceil_char_boundary(1));
    (length, length)
}

/// The next word or mark, past white space and emphasis. A letter of a script without spaces is a word of its own.
#[inline]
fn next_word(text: &str, offset: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    // Most words are ASCII, and stand between two spaces.
    let start = offset + usize::from(bytes.get(offset) == Some(&b' '));
    let end = start + ascii::run(&bytes[start..], ascii::letters_and_digits);
    if start < end && bytes.get(end) == Some(&b' ') {
        return Some(start..end);
    }
    let rest = split(text, start).1.trim_start_matches(|c: char| c.is_whitespace() || chars::is_markup(c));
    let (first, start) = (rest.chars().next()?, text.len() - rest.len());
    Some(start..start + if is_in_word(first) { word_bytes(rest) } else { first.len_utf8() })
}

fn is_in_word(c: char) -> bool {
    matches!(chars::class(c), chars::Class::Letter | chars::Class::Digit | chars::Class::Combining)
}

fn word_bytes(text: &str) -> usize {
    let plain = ascii::run(text.as_bytes(), ascii::letters_and_digits);
    let mut characters = split(text, plain).1.char_indices().peekable();
    while let Some((offset, c)) = characters.next() {
        let goes_on = is_in_word(c)
            || characters.peek().is_some_and(|&(_, next)| match c {
                ',' | ':' => next.is_ascii_digit(),
                '.' | '@' | '_' | '/' | '-' | '\'' | '’' => is_in_word(next),
                _ => false,
            });
        if !goes_on {
            return plain + offset;
        }
    }
    text.len()
}
