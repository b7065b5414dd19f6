//! A place in a text, from which the parsers read on. A copy of it is a way back.

use crate::checks::{
    reply::lexicon::{Class, Lexicon, Meaning},
    text::chars,
};

/// The most white space within a value, which is enough for a wrapped and indented line.
const GAP_CHARS: usize = 16;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub lexicon: &'a Lexicon,
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn before(self) -> &'a str {
        self.text.get(..self.at).unwrap_or_default()
    }

    #[inline]
    pub fn rest(self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    #[inline]
    pub fn byte(self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    pub fn sees(self, test: impl Fn(char) -> bool) -> bool {
        self.rest().chars().next().is_some_and(test)
    }

    pub fn sees_digit(self) -> bool {
        self.byte().is_some_and(|byte| byte.is_ascii_digit())
    }

    /// Whether a word or a number ends here.
    pub fn is_at_edge(self) -> bool {
        let is_in_word = |c: char| c.is_ascii_digit() || chars::is_spaced_letter(c);
        !self.sees(is_in_word) || !self.before().ends_with(is_in_word)
    }

    /// Takes the next character if it is one of `choices`.
    #[inline]
    pub fn eat(&mut self, choices: &[char]) -> Option<char> {
        let c = self.rest().chars().next().filter(|c| choices.contains(c))?;
        self.at += c.len_utf8();
        Some(c)
    }

    /// Takes up to `most` characters that pass the test.
    #[inline]
    pub fn take(&mut self, most: usize, test: impl Fn(char) -> bool) -> &'a str {
        let start = self.at;
        for c in self.rest().chars().take(most) {
            if !test(c) {
                break;
            }
            self.at += c.len_utf8();
        }
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// The place after any spaces. An indented line goes on with the one before it, as in YAML.
    #[inline]
    pub fn spaced(self) -> Self {
        match self.text.as_bytes().get(self.at..).unwrap_or_default() {
            [b' ', b'!'..=b'~', ..] => Self { at: self.at + 1, ..self },
            [b' ' | b'\n' | 0x80.., ..] => self.past_spaces(),
            _ => self,
        }
    }

    fn past_spaces(mut self) -> Self {
        self.take(GAP_CHARS, |c| matches!(c, ' ' | '\u{A0}' | '\u{202F}' | '\u{2009}'));
        let mut wrapped = self;
        let is_indented = wrapped.eat(&['\n']).is_some() && !wrapped.take(GAP_CHARS, |c| c == ' ').is_empty();
        if is_indented && !wrapped.starts_entry() { wrapped } else { self }
    }

    /// Whether a key or a list's item starts here.
    fn starts_entry(mut self) -> bool {
        let word = self.take(GAP_CHARS * 2, |c| c.is_ascii_alphanumeric() || c == '_');
        let marks: &[&str] = if word.len() <= 2 { &[": ", "- ", ". "] } else { &[":"] };
        marks.iter().any(|mark| self.rest().starts_with(mark))
    }

    /// Takes a whole run of so many digits.
    #[inline]
    pub fn digits(&mut self, fewest: usize, most: usize) -> Option<i32> {
        let rest = self.text.as_bytes().get(self.at..)?;
        let length = rest.iter().take(most + 1).take_while(|byte| byte.is_ascii_digit()).count();
        if !(fewest..=most).contains(&length) {
            return None;
        }
        let value = rest[..length].iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
        let value = value.try_into().ok()?;
        self.at += length;
        Some(value)
    }

    /// Takes the longest phrase that `pick` makes something of.
    pub fn word<T>(&mut self, pick: impl Fn(&'a Meaning) -> Option<T>) -> Option<T> {
        let (length, picked) = self.lexicon.longest(self.rest(), pick)?;
        self.at += length;
        Some(picked)
    }

    /// The same, after any spaces.
    pub fn next_word<T>(&mut self, pick: impl Fn(&'a Meaning) -> Option<T>) -> Option<T> {
        self.attempt(|cursor| {
            *cursor = cursor.spaced();
            cursor.word(pick)
        })
    }

    /// Takes a phrase of this class, after any spaces.
    pub fn skip(&mut self, class: Class) -> bool {
        self.next_word(|word| word.is(class).then_some(())).is_some()
    }

    /// Like [`Self::skip`], for a parser that cannot go on without it.
    pub fn expect(&mut self, class: Class) -> Option<()> {
        self.skip(class).then_some(())
    }

    /// Moves only if `parse` succeeds.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let parsed = parse(&mut ahead)?;
        *self = ahead;
        Some(parsed)
    }
}
