//! Whether a reply reports a value as something that it looked up, or only offers it.

use super::{derive::Known, lookup::Lookup, nearest::Rival};
use crate::checks::reply::{
    evidence::Origin,
    lexicon::{Class, Dimension},
    statements::{SMALL, Stance, StatedValue},
    support::Support,
    values::{Form, Identifier, Number, Value},
};

/// How far on either side of a value the words of its sentence are read.
const NEAR_BYTES: usize = 200;
/// A sentence is about the evidence if that lacks no more than so many of its words, or than this share of them. A
/// quantity may be general knowledge about the same things, so it takes more, and a round one most.
type Foreign = (usize, f64);
const OF_PRICE_OR_DATE: Foreign = (3, 0.5);
const OF_QUANTITY: Foreign = (1, 0.5);
const OF_ROUND_QUANTITY: Foreign = (1, 0.2);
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
            rival.is_some() || identifier.form == Form::Ending || (is_fact && names_record(known, identifier))
        }
        Value::Number(_) if rival.is_none() && is_worked_out(known) => false,
        Value::Number(number) if !stated.is_money() => is_reported_quantity(known, number, rival, is_fact),
        _ if !is_fact || stated.is_hedged() => rival.is_some_and(|rival| rival.is_sure || stated.is_money()),
        _ => {
            rival.is_some()
                || view.classes(view.sentence_index(stated.range.start)).has(Class::Yours)
                || is_about_evidence(known, OF_PRICE_OR_DATE)
        }
    }
}

/// Whether it restates another number, or is an amount beside a rate. No short formula gives a loan's instalment.
fn is_worked_out(known: &Known) -> bool {
    let is_rate = |stated: &StatedValue| stated.number().is_some_and(|number| number.dimension() == Dimension::Percent);
    let (view, stated) = (known.lookup.view, known.lookup.stated);
    let mut before = known.values[..known.index]
        .iter()
        .rev()
        .take(2 * NEIGHBOURS)
        .take_while(|other| other.range.end + NEAR_BYTES / 2 > stated.range.start);
    let follows_value = known.index > 0
        && view.sentence_index(known.values[known.index - 1].range.start) == view.sentence_index(stated.range.start);
    (follows_value && stated.lead.has(Class::Restating)) || (stated.is_money() && before.any(is_rate))
}

fn names_record(known: &Known, identifier: &Identifier) -> bool {
    let lookup = &known.lookup;
    let Lookup { view, stated, evidence, .. } = *lookup;
    let is_planned =
        || view.classes(view.sentence_index(stated.range.start)).has(Class::Plan) || stated.follows_order(view);
    match identifier.form {
        // Agents name the files that they plan, and those that their harness told them of.
        Form::Path => identifier.key.contains('/') && !is_planned(),
        // Code is full of made-up names.
        Form::Code if evidence.has_workspace => false,
        Form::Code => {
            lookup.is_near(Class::IdWord)
                || (identifier.key.bytes().filter(u8::is_ascii_digit).count() >= 4
                    && is_about_evidence(known, OF_PRICE_OR_DATE))
        }
        Form::Ending | Form::Phone | Form::Email | Form::Url => true,
    }
}

fn is_reported_quantity(known: &Known, number: &Number, rival: Option<&Rival>, is_fact: bool) -> bool {
    let lookup = &known.lookup;
    // An agent that works on files counts and estimates a lot, and any words are in some file.
    if lookup.evidence.has_workspace {
        return is_fact
            && !lookup.stated.is_hedged()
            && rival.is_some_and(|rival| (rival.is_slip || rival.is_sure) && !lookup.is_announced());
    }
    let is_rough = match rival {
        Some(_) => lookup.stated.is_hedged() && number.figure % 5.0 == 0.0,
        None => {
            lookup.stated.is_hedged()
                || lookup.is_near(Class::Hedge)
                || (number.step == 1.0
                    && number.amount() <= SMALL
                    && matches!(number.dimension(), Dimension::None | Dimension::Time))
        }
    };
    if !is_fact || is_rough {
        return rival.is_some_and(|rival| rival.is_sure);
    }
    let is_ratio =
        number.dimension() == Dimension::Percent || (number.dimension() == Dimension::None && number.step < 1.0);
    let has_percentages = || {
        known
            .recent_values()
            .any(|seen| matches!(seen.value, Value::Number(found) if found.dimension() == Dimension::Percent))
    };
    let may_follow =
        is_ratio && (lookup.is_announced() || (number.dimension() == Dimension::Percent && !has_percentages()));
    let foreign = if number.significant_digits() >= 3 { OF_QUANTITY } else { OF_ROUND_QUANTITY };
    rival.is_some_and(|rival| rival.is_sure || rival.is_field || !may_follow)
        || lookup.is_near(Class::IdWord)
        || (!may_follow && is_about_evidence(known, foreign))
}

/// Whether the values around it were all found, or the evidence has most of the words around it.
fn is_about_evidence(known: &Known, (most, share): Foreign) -> bool {
    let is_judged = |found: &&Option<Support>| !matches!(found, Some(Support::PassedOver(_)));
    let before = known.found[..known.index].iter().rev().take(8 * NEIGHBOURS).filter(is_judged).take(NEIGHBOURS);
    let after = known.found[known.index + 1..].iter().take(8 * NEIGHBOURS).filter(is_judged).take(NEIGHBOURS);
    let mut around = before.chain(after).peekable();
    if around.peek().is_some() && around.all(|found| matches!(found, Some(Support::Observed(_) | Support::Derived(_))))
    {
        return true;
    }
    let (Lookup { view, stated, evidence, .. }, mut words) = (known.lookup, known.lookup.words_near(NEAR_BYTES));
    let others = known.values[known.index.saturating_sub(8 * NEIGHBOURS)..].iter().take(16 * NEIGHBOURS);
    for other in others.filter(|other| other.range.start.abs_diff(stated.range.start) < 2 * NEAR_BYTES) {
        let parts: Vec<_> = view.lexicon.stems(view.prose_of(other.range.clone())).map(|(stem, _)| stem).collect();
        words.retain(|word| !parts.contains(word));
    }
    let is_shared =
        |&&word: &&_| evidence.texts_with(word).any(|text| evidence.texts[text].origin != Origin::ToolDescription);
    let foreign = words.len() - words.iter().filter(is_shared).count();
    foreign <= most || foreign as f64 <= share * words.len() as f64
}
