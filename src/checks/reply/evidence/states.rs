//! Where a text shows that something is so already: `"status": "cancelled"`, `"paid": true`, "was refunded".

use std::ops::Range;

use crate::checks::{
    reply::lexicon::{Class, Classes, Families, Lexicon, Meaning},
    text::{first_chars, reading::BREAK, split},
};

/// How far after a key its value is looked for.
const VALUE_CHARS: usize = 24;
const FIRST_SIGNS: usize = 64;

#[derive(Clone, Debug)]
pub struct StateSign {
    pub verbs: Families,
    pub range: Range<usize>,
    /// Whether it is only a field's name or a noun, as in `shared_with` or "refund".
    pub is_indirect: bool,
    /// Whether it stands in running text, where it may be said of anything.
    pub is_in_prose: bool,
}

/// The first signs, and after them only those of a new kind.
pub fn find(lexicon: &Lexicon, text: &str) -> Vec<StateSign> {
    let mut signs = Vec::new();
    let mut seen = [[Families::NONE; 2]; 2];
    let (mut is_denied, mut is_passive) = (false, false);
    for token in lexicon.tokens_for(text, 0..text.len(), Meaning::is_of_grammar, &mut Classes::default()) {
        let was_denied = is_denied;
        is_denied = token.is_any(&[Class::Negation, Class::Denial, Class::Plan])
            || (is_denied && token.is_any(&[Class::Be, Class::Filler, Class::PerfectPassive]));
        let is_compound = !token.is_listed() && token.text.contains('_');
        let (mut past, mut action) = (token.meaning.past, token.meaning.action);
        // "Put it in the pan" is an order, while "it was put there" and "alarm set for noon" are states.
        let has_object = token.text.is_ascii() && split(text, token.end()).1.starts_with(' ');
        if !is_passive && has_object && !token.meaning.present.is_empty() {
            past = Families::NONE;
        }
        is_passive = token.is_any(&[Class::Perfect, Class::PerfectPassive, Class::PastPassive, Class::PresentPassive])
            || token.meaning.is_noun()
            || (is_passive && token.is(Class::Filler));
        if is_compound {
            for part in token.text.split('_').flat_map(|part| lexicon.tokens(part)) {
                past |= part.meaning.past;
                action |= part.meaning.action;
            }
        }
        if was_denied || (past | action).is_empty() {
            continue;
        }
        let value = value_after(split(text, token.end()).1);
        if value.is_some_and(|value| {
            matches!(value, "0" | "{}" | "[]") || lexicon.meaning(value).classes.has_any(&[Class::Blank, Class::Denial])
        }) {
            continue;
        }
        let is_field = is_compound && value.is_some_and(|value| !value.eq_ignore_ascii_case("true"));
        let kinds = if is_field { [Families::NONE, past | action] } else { [past, action] };
        let is_in_prose = is_in_prose(text, token.range());
        let seen = &mut seen[usize::from(is_in_prose)];
        for (kind, verbs) in kinds.into_iter().enumerate() {
            if !(verbs - seen[kind]).is_empty() || (!verbs.is_empty() && signs.len() < FIRST_SIGNS) {
                seen[kind] |= verbs;
                signs.push(StateSign { verbs, range: token.range(), is_indirect: kind == 1, is_in_prose });
            }
        }
    }
    signs
}

fn is_in_prose(text: &str, word: Range<usize>) -> bool {
    let before = split(text, word.start).0.strip_suffix(' ');
    before.is_some_and(|before| before.ends_with(|c: char| c.is_alphanumeric() || c == ','))
}

/// The start of the value, if the word before `rest` may be a key.
fn value_after(rest: &str) -> Option<&str> {
    let is_syntax = |c: char| matches!(c, '"' | '\'' | ':' | '=' | ' ' | BREAK);
    let value = first_chars(rest, VALUE_CHARS).trim_start_matches(is_syntax);
    if rest.starts_with(' ') && !rest.starts_with(" =") {
        return None;
    }
    value
        .split(|c: char| is_syntax(c) || c == ',' || c.is_whitespace())
        .next()
        .map(|word| if word == "{}" { word } else { word.trim_end_matches('}') })
}
