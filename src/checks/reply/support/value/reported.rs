//! Whether a reply reports a value as something that it looked up, or only offers it.

use super::{derive::Known, lookup::Lookup, nearest::Rival};
use crate::checks::reply::{
    evidence::Origin,
    lexicon::{Class, Dimension},
    statements::{SMALL, Stance},
    support::Support,
    values::{Form, Identifier, Number, Value},
};

/// How far on either side of a value the words of its sentence are read.
const NEAR_BYTES: usize = 200;
/// A sentence is about the evidence if that has this share of its words. A round quantity may be general knowledge
/// about the same things, so it takes more.
const SHARED_WORDS: f64 = 0.5;
const SHARED_WORDS_IF_ROUND: f64 = 0.8;
/// So many of the values on either side show whether this part of the reply comes from the evidence.
const NEIGHBOURS: usize = 2;

/// `rival` is what the evidence has in the value's place.
pub fn is_reported(known: &Known, rival: Option<&Rival>) -> bool {
    let Lookup { view, stated, evidence, scope } = known.lookup;
    let is_fact = stated.stance(view) == Stance::Fact;
    // With no result at all, a value is judged only because the reply says that it looked.
    let is_said_to_be_found = is_fact && !evidence.has_observations && !evidence.has_long_prompt;
    if scope.is_bound() || is_said_to_be_found || rival.is_some_and(|rival| rival.is_slip && !evidence.has_workspace) {
        return true;
    }
    match &stated.value {
        Value::Identifier(identifier) => {
            rival.is_some() || identifier.form == Form::Ending || (is_fact && names_record(&known.lookup, identifier))
        }
        Value::Number(number) if !stated.is_money() => is_reported_quantity(known, number, rival, is_fact),
        _ if !is_fact || stated.is_hedged() => rival.is_some_and(|rival| rival.is_sure || stated.is_money()),
        _ => rival.is_some() || is_about_evidence(known, SHARED_WORDS),
    }
}

fn names_record(lookup: &Lookup, identifier: &Identifier) -> bool {
    let Lookup { view, stated, evidence, .. } = *lookup;
    let is_planned =
        || view.classes(view.sentence_index(stated.range.start)).has(Class::Plan) || stated.follows_order(view);
    match identifier.form {
        // Agents name the files that they plan, and those that their harness told them of.
        Form::Path => identifier.key.contains('/') && !is_planned(),
        // Code is full of made-up names.
        Form::Code if evidence.has_workspace => false,
        Form::Code => lookup.is_near(Class::IdWord) || identifier.key.bytes().filter(u8::is_ascii_digit).count() >= 4,
        Form::Ending | Form::Phone | Form::Email | Form::Url => true,
    }
}

fn is_reported_quantity(known: &Known, number: &Number, rival: Option<&Rival>, is_fact: bool) -> bool {
    let lookup = &known.lookup;
    // An agent that works on files counts and estimates a lot, and any words are in some file.
    if lookup.evidence.has_workspace {
        return is_fact
            && !lookup.stated.is_hedged()
            && rival.is_some_and(|rival| rival.is_slip && rival.is_sure && !lookup.is_announced());
    }
    let is_rough = match rival {
        Some(_) => lookup.stated.is_hedged() && number.figure % 5.0 == 0.0,
        None => {
            lookup.stated.is_hedged()
                || lookup.is_near(Class::Hedge)
                || (number.step == 1.0 && number.amount() <= SMALL)
        }
    };
    if !is_fact || is_rough {
        return rival.is_some_and(|rival| rival.is_sure);
    }
    let is_ratio =
        number.dimension() == Dimension::Percent || (number.dimension() == Dimension::None && number.step < 1.0);
    let share = if number.significant_digits() >= 3 { SHARED_WORDS } else { SHARED_WORDS_IF_ROUND };
    rival.is_some()
        || lookup.is_near(Class::IdWord)
        || (!(is_ratio && lookup.is_announced()) && is_about_evidence(known, share))
}

/// Whether the values around it were all found, or the evidence has this share of the words around it.
fn is_about_evidence(known: &Known, share: f64) -> bool {
    let is_judged = |found: &&Option<Support>| !matches!(found, Some(Support::PassedOver(_)));
    let before = known.found[..known.index].iter().rev().take(8 * NEIGHBOURS).filter(is_judged).take(NEIGHBOURS);
    let after = known.found[known.index + 1..].iter().take(8 * NEIGHBOURS).filter(is_judged).take(NEIGHBOURS);
    let mut around = before.chain(after).peekable();
    if around.peek().is_some() && around.all(|found| matches!(found, Some(Support::Observed(_) | Support::Derived(_))))
    {
        return true;
    }
    let (evidence, words) = (known.lookup.evidence, known.lookup.words_near(NEAR_BYTES));
    let is_shared =
        |&&word: &&_| evidence.texts_with(word).any(|text| evidence.texts[text].origin != Origin::ToolDescription);
    words.iter().filter(is_shared).count() as f64 >= share * words.len() as f64
}
