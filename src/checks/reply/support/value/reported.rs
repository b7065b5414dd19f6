//! Whether a reply reports a value as something that it looked up, or only offers it or has worked it out.

use super::{derive::Known, lookup::Lookup, nearest::Nearby, number};
use crate::checks::reply::{
    evidence::{Evidence, Origin, Position, Seen},
    lexicon::{Class, Dimension, Stem},
    statements::Stance,
    support::Support,
    values::{Form, Identifier, Number, Value, around},
};
use crate::checks::{language, text::split};

/// How far on either side of a value the words of its sentence are read.
const NEAR_BYTES: usize = 200;
/// A sentence is about the evidence if that lacks no more than so many of its words, or than half of them.
const FOREIGN_WORDS: usize = 3;
/// So many of the values on either side show whether this part of the reply comes from the evidence.
const NEIGHBOURS: usize = 2;
/// So many of a turn's latest texts are asked whether its look-ups gave anything.
const LATEST_TEXTS: usize = 64;
/// So many of the values on either side show whether the reply calculates.
const NEAR_VALUES: usize = 24;
const MANY_VALUES: usize = 24;
const DASHES: [char; 2] = ['-', '–'];

pub fn is_reported(known: &Known, nearby: &Nearby) -> bool {
    let Lookup { view, stated, evidence, scope } = known.lookup;
    let is_fact = stated.stance(view) == Stance::Fact;
    if !evidence.has_observations && (evidence.last_request().is_for_invention || evidence.brief().is_for_invention) {
        return false;
    }
    // With no result at all, a value is judged only because the reply says that it looked.
    if scope.is_bound() || (is_fact && !evidence.has_observations && !evidence.has_long_prompt) {
        return true;
    }
    // A command or a line of code, which is no more a report than a block of code is.
    let code = view.inline_code_at(stated.range.start).filter(|_| evidence.has_workspace);
    if code.is_some_and(|code| view.prose_of(code).trim().contains(' ')) {
        return false;
    }
    // An agent counts the lines of its own changes by eye.
    let next = || view.lexicon.tokens_in(view.prose(), stated.range.end..view.prose().len()).next();
    if evidence.has_workspace && stated.number().is_some() && next().is_some_and(|word| word.is(Class::Label)) {
        return false;
    }
    match &stated.value {
        Value::Identifier(identifier) => {
            // The next version is a slip away from the last.
            let is_offered = evidence.has_workspace
                && identifier.form == Form::Code
                && identifier.key.contains('.')
                && view.classes(view.sentence_index(stated.range.start)).has(Class::Plan);
            (nearby.rival.is_some() && !is_offered) || names_record(known, identifier, is_fact)
        }
        _ => points(known, nearby, is_fact) > 0,
    }
}

/// No single sign tells a miscopied or invented figure from one that was worked out or known, so they are added up.
/// The points were fitted to honest replies and to replies with faults put in.
fn points(known: &Known, nearby: &Nearby, is_fact: bool) -> i32 {
    let lookup = &known.lookup;
    let (Lookup { stated, evidence, .. }, number) = (*lookup, lookup.stated.number());
    let words = lookup.words_near(NEAR_BYTES);
    let is_hedged = stated.is_hedged() || lookup.is_near(Class::Hedge);
    let is_slip = nearby.rival.as_ref().is_some_and(|rival| rival.is_slip && !rival.is_taken);
    let signs = [
        // The evidence has another value in its place.
        (2, nearby.rival.is_some()),
        (3, is_slip && !evidence.has_workspace),
        (2, nearby.shared_words >= 1),
        (3, nearby.shared_words >= 5),
        (3, nearby.shared_with_unused >= 2),
        (4, nearby.shared_with_unused >= 4),
        // The sentence is about what was looked up.
        (2, is_about_evidence(known)),
        (1, 10 * foreign(evidence, &words) < 3 * words.len()),
        (2, lookup.is_near(Class::IdWord)),
        (1, number.is_some_and(|number| number.significant_digits() >= 3)),
        // Words cannot show that if the evidence is in another language.
        (4, (nearby.rival.is_some() || nearby.is_sparse) && is_translated(lookup)),
        // There was little or nothing to work it out from.
        (1, nearby.is_sparse),
        (1, nearby.is_sparse && stated.is_money()),
        (6, found_no_values(evidence) && !is_hedged),
        (6, evidence.last_request().is_for_summary || evidence.brief().is_for_summary),
        // It is offered, or may have been worked out. An agent that works on files counts and estimates a lot.
        (-3, !is_fact),
        (-2, is_hedged),
        (-3, number.is_some()),
        (-2, number.is_some_and(|number| number.dimension() == Dimension::Percent)),
        (-5, number.is_some_and(|number| known.may_follow(number))),
        (-7, !is_slip && calculates_unseen(known)),
        (-4, !is_slip && number.is_some_and(|number| is_in_data(lookup, number))),
        (-8, evidence.has_workspace),
        // It is a range or a part of a name, as in "7:30-9:00", "5-year yield" and "68th Street", or a year.
        (-4, is_hyphenated(lookup)),
        (-8, number.is_some_and(|number| number.count().is_some()) && is_ordinal(lookup)),
        (-2, number.and_then(number::year).is_some()),
        // Among many values, some are the model's own.
        (-2, known.values.len() > MANY_VALUES),
    ];
    signs.into_iter().filter_map(|(points, holds)| holds.then_some(points)).sum()
}

/// Whether the reply does arithmetic without showing it, and has other values that could not be followed either.
fn calculates_unseen(known: &Known) -> bool {
    let near = known.index.saturating_sub(NEAR_VALUES)..known.found.len().min(known.index + NEAR_VALUES);
    let words = known.lookup.view.prose_of(known.values[near.start].range.start..known.values[near.end - 1].range.end);
    let has_operands = |found: &Support| matches!(found, Support::Derived(reason) if reason.evidence.len() > 1);
    let found = &known.found[near];
    found.iter().filter(|found| found.is_none()).count() > 1
        && found.iter().flatten().any(has_operands)
        && !words.contains('=')
}

/// Whether a field or a cell rounds to the figure, although nothing shows that it measures the same.
fn is_in_data(lookup: &Lookup, number: &Number) -> bool {
    let mut alike = lookup.evidence.values.numbers(&around(number.figure, number.step / 2.0));
    let has_sign = |seen: &Seen| matches!(seen.value, Value::Number(found) if found.sign == number.sign);
    alike.any(|seen| seen.position != Position::Prose && has_sign(seen) && lookup.admits(seen))
}

fn is_hyphenated(lookup: &Lookup) -> bool {
    let (prose, range) = (lookup.view.prose(), &lookup.stated.range);
    let written = lookup.view.prose_of(range.clone());
    let follows_dash =
        split(prose, range.start).0.strip_suffix(DASHES).is_some_and(|rest| rest.ends_with(char::is_alphanumeric));
    follows_dash
        || split(prose, range.end).1.starts_with(DASHES)
        || (lookup.stated.number().is_some() && written.trim_start_matches(DASHES).contains(DASHES))
}

fn is_ordinal(lookup: &Lookup) -> bool {
    let written = lookup.view.prose_of(lookup.stated.range.clone());
    lookup.view.lexicon.meaning(written.trim_start_matches(char::is_numeric)).is(Class::OrdinalSuffix)
}

fn is_translated(lookup: &Lookup) -> bool {
    let last = lookup.evidence.calls.last().map(|call| language::of(call.result_body()));
    let own = language::of(lookup.view.text());
    own != language::DEFAULT && last.is_some_and(|language| language != own)
}

/// Whether this turn has results, and none of them has a value.
fn found_no_values(evidence: &Evidence) -> bool {
    let turn = (evidence.requests.last().copied().unwrap_or(0)..evidence.texts.len()).rev().take(LATEST_TEXTS);
    let mut results = turn.filter(|&text| evidence.texts[text].origin.is_observation()).peekable();
    results.peek().is_some() && results.all(|text| evidence.values.of_text(text).is_empty())
}

fn names_record(known: &Known, identifier: &Identifier, is_fact: bool) -> bool {
    let Lookup { view, stated, evidence, .. } = known.lookup;
    let sentence = view.sentence_index(stated.range.start);
    let lead_in = view.sentences().get(sentence).and_then(|sentence| sentence.lead_in);
    let is_planned = || {
        [sentence].into_iter().chain(lead_in).any(|index| view.classes(index).has(Class::Plan))
            || stated.follows_order(view)
    };
    let written = view.prose_of(stated.range.clone());
    match identifier.form {
        // Agents name the files that they plan, and those that their harness told them of.
        Form::Path if known.lookup.is_near(Class::SourceWord) && !evidence.has_workspace => true,
        Form::Path => is_fact && identifier.key.contains('/') && !is_planned(),
        // Code is full of made-up names.
        Form::Code if evidence.has_workspace => false,
        Form::Code => {
            let is_long = identifier.key.bytes().filter(u8::is_ascii_digit).count() >= 4;
            known.lookup.is_near(Class::IdWord)
                || (is_fact && is_long && (view.classes(sentence).has(Class::IdWord) || is_about_evidence(known)))
        }
        Form::Spelled => is_fact,
        // A model knows the names of well-known sites.
        Form::Url => is_fact && (written.matches('/').count() > 1 || written.contains(char::is_numeric)),
        // Advice to ring or write is no better for being advice.
        Form::Phone | Form::Email => is_fact || !evidence.has_workspace,
        Form::Ending => true,
    }
}

/// Whether the values around it were all found, or the evidence has most of the words around it.
fn is_about_evidence(known: &Known) -> bool {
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
    foreign(evidence, &words) <= FOREIGN_WORDS.max(words.len() / 2)
}

/// How many of the words no message and no result has.
fn foreign(evidence: &Evidence, words: &[Stem]) -> usize {
    let is_shared = |word| evidence.texts_with(word).any(|text| evidence.texts[text].origin != Origin::ToolDescription);
    words.iter().filter(|&&word| !is_shared(word)).count()
}
