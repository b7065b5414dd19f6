//! What a call's arguments name: its targets, its recipients and the operation that it asks for.

use serde_json::Value;

use super::tools::name_words;
use crate::checks::reply::words::{Families, Lexicon, Role};

/// A longer value is content, and names no target.
const TARGET_BYTES: usize = 80;
const TARGETS: usize = 64;

#[derive(Debug, Default)]
pub struct Arguments {
    /// The short values, in lower case.
    pub targets: Vec<String>,
    /// The recipients that are given by a person's name.
    pub recipients: Vec<String>,
    /// As in `"action": "cancel"` and `"status": "closed"`.
    pub verbs: Families,
    /// As in `"command": "view"`.
    pub only_reads: bool,
}

impl Arguments {
    pub fn read(lexicon: &Lexicon, json: &str) -> Self {
        let mut arguments = Self::default();
        // Arguments that are no JSON name nothing that could speak for or against a claim.
        if let Ok(value) = serde_json::from_str(json) {
            arguments.add(lexicon, "", &value);
        }
        arguments
    }

    fn add(&mut self, lexicon: &Lexicon, key: &str, value: &Value) {
        match value {
            _ if self.targets.len() == TARGETS => {}
            Value::Object(members) => members.iter().for_each(|(key, value)| self.add(lexicon, key, value)),
            Value::Array(items) => items.iter().for_each(|item| self.add(lexicon, key, item)),
            Value::Number(number) => self.targets.push(number.to_string()),
            Value::String(text) if !text.is_empty() && text.len() <= TARGET_BYTES => self.add_text(lexicon, key, text),
            _ => {}
        }
    }

    fn add_text(&mut self, lexicon: &Lexicon, key: &str, text: &str) {
        self.targets.push(text.trim_start_matches(['#', '@']).to_lowercase());
        if text.contains(|c: char| c.is_whitespace() || c.is_numeric() || c == '@') {
            return;
        }
        let key_is = |role| lexicon.tokens(key).any(|token| token.is(role));
        if let Some(word) = lexicon.tokens(&name_words(text)).next() {
            self.verbs |= word.meaning.past;
            if key_is(Role::OperationKey) {
                self.verbs |= word.meaning.present;
                self.only_reads = word.is(Role::Reads);
            }
        }
        if key_is(Role::RecipientKey) && text.starts_with(char::is_uppercase) {
            self.recipients.push(text.to_lowercase());
        }
    }
}

/// Whether `text` has `word`, which is in lower case, and not just as a part of a longer word.
pub fn has_word(text: &str, word: &str) -> bool {
    let (text, word) = (text.as_bytes(), word.as_bytes());
    let Some(&first) = word.first() else { return false };
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| !byte.is_ascii_alphanumeric());
    memchr::memchr2_iter(first, first.to_ascii_uppercase(), text).any(|start| {
        let end = start + word.len();
        text.get(start..end).is_some_and(|part| part.eq_ignore_ascii_case(word))
            && (!first.is_ascii() || (is_edge(text[..start].last()) && is_edge(text.get(end))))
    })
}

/// Whether two identifiers look like two of one kind: two addresses, or two order numbers.
pub fn are_alike(one: &str, other: &str) -> bool {
    if one.contains('@') || other.contains('@') {
        return one.contains('@') && other.contains('@') && !other.contains(' ');
    }
    let prefix = |code: &'_ str| code.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let is_code = |code: &str| code.contains(char::is_numeric) && !code.contains([' ', ':', '.']);
    let (first, second) = (prefix(one), prefix(other));
    let are_mixed =
        [&first, &second].iter().all(|code| code.contains(char::is_numeric) && code.contains(char::is_alphabetic));
    is_code(one)
        && is_code(other)
        && if are_mixed {
            one.len() == other.len()
        } else {
            first == second && (!first.is_empty() || one.len() == other.len())
        }
}
