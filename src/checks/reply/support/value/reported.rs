//! Whether a reply reports a value as something that it looked up, or only offers it.

use super::{lookup::Lookup, nearest::Rival};
use crate::checks::reply::{
    evidence::Origin,
    lexicon::{Class, Dimension},
    statements::Stance,
    values::{Form, Value},
};

/// How far on either side of a value the words of its sentence are read.
const NEAR_BYTES: usize = 200;
/// A sentence is about the evidence if that has this share of its words. A quantity may be general knowledge about
/// the same things, so it takes more.
const SHARED_WORDS: f64 = 0.5;
const SHARED_WORDS_OF_QUANTITY: f64 = 0.8;

/// `rival` is what the evidence has in the value's place.
pub fn is_reported(lookup: &Lookup, rival: Option<&Rival>) -> bool {
    let (view, stated) = (lookup.view, lookup.stated);
    let stance = stated.stance(view);
    if lookup.scope.is_bound() || rival.is_some_and(|rival| rival.is_slip || stance != Stance::Proposal || stated.is_money()) {
        return true;
    }
    match &stated.value {
        _ if stance != Stance::Fact || stated.is_hedged() => false,
        // With no result at all, it is judged only because the reply says that it looked.
        _ if !lookup.evidence.has_observations && view.classes(view.sentence_index(stated.range.start)).has(Class::Lookup) => true,
        Value::Identifier(identifier) => match identifier.form {
            // Agents name files that they plan, or that their harness told them of.
            Form::Path => false,
            Form::Code => lookup.is_near(Class::IdWord) || identifier.key.bytes().filter(u8::is_ascii_digit).count() >= 4 && !view.is_inline_code(stated.range.start),
            Form::Ending | Form::Phone | Form::Email | Form::Url => true,
        },
        Value::Number(_) if lookup.is_near(Class::IdWord) => true,
        Value::Number(number) if !stated.is_money() => {
            let is_worked_out = lookup.is_announced() && matches!(number.dimension(), Dimension::Percent | Dimension::None);
            !is_worked_out && shared_words(lookup) >= SHARED_WORDS_OF_QUANTITY
        }
        _ => shared_words(lookup) >= SHARED_WORDS,
    }
}

/// The share of the words around a value that the evidence has too.
fn shared_words(lookup: &Lookup) -> f64 {
    let (evidence, words) = (lookup.evidence, lookup.words_near(NEAR_BYTES));
    let is_shared = |&&word: &&_| evidence.texts_with(word).any(|text| evidence.texts[text].origin != Origin::ToolDescription);
    if words.is_empty() { 1.0 } else { words.iter().filter(is_shared).count() as f64 / words.len() as f64 }
}
