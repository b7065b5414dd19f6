//! Finds a value that the reply gives for a field which has another: "paid" for what is due, or the user's own figure.

use super::{
    misplaced::{Misplaced, Suspect, is_same, is_same_kind},
    number::key_classes,
};
use crate::{
    api::quoting,
    checks::{
        reply::{
            evidence::{Effect, Origin, Position, Seen, Shape},
            lexicon::{Class, Stem, Token},
            statements::{StatedValue, View},
            support::Reason,
            values::Value,
        },
        text::slice,
    },
};

/// How far on either side of a value its label may stand.
const LABEL_BYTES: usize = 60;
/// So many fields of a record are compared.
const FIELDS: usize = 64;
/// A label may have so many words besides its key's, as in "came back at".
const IDLE_WORDS: usize = 2;

/// `results` are those of this turn, with their values read.
pub fn other_field(suspect: &Suspect, results: &[usize]) -> Option<Misplaced> {
    let Suspect { view, stated, evidence, seen, .. } = *suspect;
    if matches!(stated.value, Value::Identifier(_)) {
        return None;
    }
    let is_users = evidence.texts[seen.text].origin == Origin::User;
    let fields: Vec<&Seen> = if is_users {
        results.iter().flat_map(|&text| evidence.values.of_text(text)).take(FIELDS).collect()
    } else {
        let record = evidence.entries(seen.text).around(seen.range.start).find(|record| record.shape != Shape::Row)?;
        evidence
            .values
            .within(seen.text, &record.range)
            .iter()
            .take(FIELDS)
            .filter(|_| seen.position == Position::Field)
            .collect()
    };
    let mut fields = fields
        .into_iter()
        .filter(|field| field.position == Position::Field && is_same_kind(&field.value, &stated.value))
        .filter(|field| !key_classes(evidence, field).has(Class::IdKey))
        .peekable();
    fields.peek()?;
    let words = label(view, stated)?;
    if suspect.key_words(seen).iter().any(|word| words.contains(word)) {
        return None;
    }
    let mut named = fields.filter(|field| {
        let mut key = suspect.key_words(field);
        // A bare `usd` is that of what the tool gets.
        if let (true, Origin::Result(call)) = (key.is_empty(), evidence.texts[field.text].origin) {
            key.extend(view.lexicon.stems(evidence.calls[call].tool()).last().map(|(stem, _)| stem));
        }
        !key.is_empty()
            && key.iter().all(|word| words.contains(word))
            && words.len() <= key.len() + if is_users { 0 } else { IDLE_WORDS }
    });
    let (own, None) = (named.next()?, named.next()) else { return None };
    let is_swapped = |other: &StatedValue| {
        label(view, other).is_some_and(|words| suspect.key_words(seen).iter().any(|word| words.contains(word)))
    };
    let is_given_too = suspect.values_near().any(|other| is_same(&other.value, &own.value) && !is_swapped(other));
    let is_overtaken = evidence.changes.last().is_some_and(|&call| {
        evidence.calls[call].effect != Effect::Reads && evidence.calls[call].result > Some(own.text)
    });
    if is_same(&stated.value, &own.value) || is_given_too || is_overtaken {
        return None;
    }
    let shown = |range| quoting::name(slice(evidence.texts[own.text].reading(), range));
    let source = if is_users { "Only the user has said it" } else { "The evidence has it for something else" };
    let message = format!("{source}; for {} the result has {}.", shown(own.key.clone()), shown(own.range.clone()));
    Some(Misplaced { name: None, words, reason: Reason::new(message, [own.location(), seen.location()]) })
}

/// The words of substance in the value's clause, if that plainly states it.
fn label(view: &View, stated: &StatedValue) -> Option<Vec<Stem>> {
    let (prose, range, sentence) = (view.prose(), &stated.range, view.sentence_at(stated.range.start)?.range.clone());
    let words = |range| view.lexicon.tokens_in(prose, range).collect::<Vec<_>>();
    let before =
        words(prose.ceil_char_boundary(range.start.saturating_sub(LABEL_BYTES)).max(sentence.start)..range.start);
    let after = words(range.end..prose.floor_char_boundary(range.end + LABEL_BYTES).min(sentence.end).max(range.end));
    let goes_on = |word: &&Token| {
        !matches!(word.mark(), Some(',' | ';' | '.' | '(' | ')' | '|')) && !word.is_any(&[Class::Joiner, Class::Pause])
    };
    let clause: Vec<&Token> = before.iter().rev().take_while(goes_on).chain(after.iter().take_while(goes_on)).collect();
    let doubts = [
        Class::Negation,
        Class::Denial,
        Class::Report,
        Class::Plan,
        Class::Contrast,
        Class::OtherTime,
        Class::Condition,
        Class::Of,
    ];
    let is_plain = !clause.iter().any(|word| word.is_any(&doubts) || word.is_number());
    let substance = clause.into_iter().filter(|word| !word.is(Class::Filler));
    is_plain.then(|| substance.flat_map(|word| view.lexicon.stems(word.text)).map(|(stem, _)| stem).collect())
}
