//! Looks for each value of a reply in the evidence, or else for what it follows from.

mod calendar;
mod derive;
mod field;
mod identifier;
mod lookup;
mod misplaced;
mod nearest;
mod number;
mod record;
mod reported;
mod search;
mod weekday;

use std::{
    cell::{LazyCell, OnceCell},
    ops::Range,
};

use memchr::memmem::Finder;

pub use self::number::{reports_amounts, reports_value};
use self::{derive::Known, lookup::Lookup, nearest::Rival};
use super::{
    Budget, Reason, Support,
    scope::{Scope, Scopes},
};
use crate::{
    api::quoting,
    checks::reply::{
        evidence::{Effect, Evidence, Location, Origin, Seen},
        lexicon::{Class, Job},
        statements::{self, Stance, StatedValue, Statements, View},
        values::{Form, Sign, Value},
    },
};

/// What it costs to try to derive a value, in bytes searched.
const DERIVATION_BYTES: usize = 256 << 10;
/// How many of the latest commands a count of tests may be from.
const LATEST_COMMANDS: usize = 16;
const SHOWN_BYTES: usize = 80;

/// For each of the reply's values, in order.
pub fn support(statements: &Statements, evidence: &mut Evidence, scopes: &Scopes, budget: &Budget) -> Vec<Support> {
    let Statements { view, values, .. } = statements;
    let has_sources = evidence.has_observations || evidence.has_long_prompt;
    let mut found = observe(view, values, evidence, scopes, budget);
    // A wrong result is wrong even if the evidence has that number somewhere.
    for (index, stated) in
        values.iter().enumerate().filter(|(_, stated)| stated.lead.has(Class::Equals) || follows_equals(view, stated))
    {
        let known =
            Known { lookup: Lookup { view, stated, evidence, scope: &Scope::All }, values, found: &found, index };
        if let Some(wrong @ Support::Miscalculated(_)) =
            stated.number().filter(|_| stated.passed_over.is_none()).and_then(|number| known.written(number))
        {
            found[index] = Some(wrong);
        }
    }
    if found.iter().any(Option::is_none) && !budget.is_cancelled() {
        evidence.read_vocabulary();
        let earlier = OnceCell::new();
        let recall = |value: &Value| {
            let derived: &Vec<_> = earlier.get_or_init(|| earlier_derivations(evidence, budget));
            recalled(derived, value)
        };
        derive_rest(view, values, &mut found, evidence, scopes, budget, &recall);
    }
    let says_it_looked = OnceCell::new();
    let missing = |index: usize| {
        let lookup = Lookup { view, stated: &values[index], evidence, scope: scopes.at(values[index].range.start) };
        let known = Known { lookup, values, found: &found, index };
        // However short the system's message is, it can say otherwise.
        let is_in_prompt = |rival: Rival| rival.is_sure && evidence.texts[rival.place.text].origin == Origin::System;
        let has_rival = || budget.spare(DERIVATION_BYTES) && nearest::find(&known).rival.is_some_and(is_in_prompt);
        match lookup.scope {
            _ if evidence.values.is_full() => Support::unknown("The evidence has too many values to compare them all."),
            Scope::All if evidence.has_unreadable => Support::unknown("It may be in something that we cannot read."),
            Scope::All
                if !has_sources && !says_it_looked.get_or_init(|| statements.has(Class::Lookup)) && !has_rival() =>
            {
                Support::unknown("There is no result and no source to compare it with.")
            }
            _ if !budget.spare(DERIVATION_BYTES) => Support::Missing(Reason::new("The evidence does not have it.", [])),
            _ => absence(&known),
        }
    };
    let rest: Vec<Support> = (0..values.len()).filter(|&index| found[index].is_none()).map(missing).collect();
    let mut rest = rest.into_iter();
    let mut found: Vec<_> = found.into_iter().filter_map(|support| support.or_else(|| rest.next())).collect();
    misplaced::refute(view, values, &mut found, evidence, budget);
    found
}

/// Each weekday that its date refutes.
pub fn wrong_weekdays(statements: &Statements, evidence: &Evidence) -> Vec<(Range<usize>, Reason)> {
    let (view, dates) = (statements.view, statements.values.iter().filter(|stated| stated.passed_over.is_none()));
    dates.filter_map(|stated| weekday::contradiction(&Lookup { view, stated, evidence, scope: &Scope::All })).collect()
}

fn follows_equals(view: &View, stated: &StatedValue) -> bool {
    view.prose_of(0..stated.range.start).trim_end().ends_with('=')
}

/// What the evidence has as it is. Once a value is not found, all the evidence's values have been read.
fn observe(
    view: &View,
    values: &[StatedValue],
    evidence: &mut Evidence,
    scopes: &Scopes,
    budget: &Budget,
) -> Vec<Option<Support>> {
    let observe_one = |stated: &StatedValue| {
        if let Some(reason) = stated.passed_over.or(budget.is_cancelled().then_some("The check was cancelled.")) {
            return Some(Support::PassedOver(reason));
        }
        let (scope, written) = (scopes.at(stated.range.start), view.prose_of(stated.range.clone()));
        let spellings = LazyCell::new(|| spellings(stated, written));
        let mut is_all_read = false;
        loop {
            match (Lookup { view, stated, evidence, scope }).find() {
                Some(found) if is_all_read || matches!(found, Support::Observed(_)) => return Some(found),
                None if is_all_read => return identifier::within_text(evidence, stated, written, scope, budget),
                _ if spellings.iter().any(|spelling| evidence.read_values_near(spelling)) => {}
                _ => {
                    evidence.read_all_values(|| budget.is_cancelled());
                    is_all_read = true;
                }
            }
        }
    };
    values.iter().map(observe_one).collect()
}

/// How the text that a value was taken from is likely to write it, the likeliest first.
fn spellings(stated: &StatedValue, written: &str) -> Vec<Finder<'static>> {
    let runs = written.split(|c: char| !c.is_ascii_alphanumeric());
    let digits = runs.max_by_key(|run| run.bytes().filter(u8::is_ascii_digit).count());
    let as_data = match stated.value {
        Value::Number(number) if number.figure >= 100.0 || number.step < 1.0 => number.figure.to_string(),
        Value::Date(date) => format!("{:02}-{:02}", date.month, date.day),
        _ => written.to_owned(),
    };
    let mut all = vec![as_data.as_str(), written, digits.unwrap_or(written)];
    all.dedup();
    all.into_iter().map(|spelling| Finder::new(spelling).into_owned()).collect()
}

/// Fills in what follows from the values that hold. A total may come before its parts, so it takes two rounds.
fn derive_rest(
    view: &View,
    values: &[StatedValue],
    found: &mut [Option<Support>],
    evidence: &Evidence,
    scopes: &Scopes,
    budget: &Budget,
    recall: &dyn Fn(&Value) -> Option<Support>,
) {
    for _ in 0..2 {
        let mut has_new = false;
        for (index, stated) in values.iter().enumerate() {
            if found[index].is_some() {
                continue;
            }
            let lookup = Lookup { view, stated, evidence, scope: scopes.at(stated.range.start) };
            let known = Known { lookup, values, found, index };
            let derived = if budget.spare(DERIVATION_BYTES) {
                tests_passed(&stated.value, evidence).or_else(|| known.derive()).or_else(|| recall(&stated.value))
            } else {
                None
            };
            has_new |= derived.is_some();
            found[index] = derived;
        }
        if !has_new {
            break;
        }
    }
}

/// A test runner may give a count for each suite, and none for all.
fn tests_passed(value: &Value, evidence: &Evidence) -> Option<Support> {
    let Value::Number(number) = value else { return None };
    let shells = evidence.calls.iter().rev().filter(|call| call.effect == Effect::Shell).take(LATEST_COMMANDS);
    let mut runs = shells.filter(|call| call.run().jobs.meets(Job::Tests));
    let run = runs.find(|run| run.outcome(Job::Tests).passed as f64 == number.figure && number.figure > 0.0)?;
    Some(Support::Derived(Reason::new("It is the sum of the tests that passed.", run.result.map(Location::whole))))
}

/// What the assistant's last replies worked out, worked out again.
fn earlier_derivations(evidence: &Evidence, budget: &Budget) -> Vec<(Value, Support)> {
    let (mut derived, scopes) = (Vec::new(), Scopes::default());
    for reply in evidence.replies.iter().filter(|reply| budget.spare(64 * reply.len())) {
        let view = View::of(evidence.lexicon(), reply);
        let values = statements::values(&view);
        let find = |stated: &StatedValue| match stated.passed_over {
            Some(reason) => Some(Support::PassedOver(reason)),
            None => Lookup { view: &view, stated, evidence, scope: &Scope::All }.find(),
        };
        let mut found: Vec<_> = values.iter().map(find).collect();
        derive_rest(&view, &values, &mut found, evidence, &scopes, budget, &|value| recalled(&derived, value));
        let new = values.into_iter().zip(found).filter_map(|(stated, support)| Some((stated.value, support?)));
        derived.extend(new.filter(|(_, support)| matches!(support, Support::Derived(_))));
    }
    derived
}

fn recalled(derived: &[(Value, Support)], wanted: &Value) -> Option<Support> {
    let is_same = |value: &Value| match (value, wanted) {
        (Value::Number(one), Value::Number(other)) => {
            one.amount() == other.amount() && one.dimension().is_like(other.dimension())
        }
        _ => value == wanted,
    };
    derived.iter().rev().take(256).find(|(value, _)| is_same(value)).map(|(_, support)| support.clone())
}

/// What the evidence has in place of a value.
fn absence(known: &Known) -> Support {
    let lookup = &known.lookup;
    let show = |place| quoting::name(lookup.evidence.words_at(place, SHOWN_BYTES));
    let scope = if lookup.scope.is_bound() { &Scope::All } else { &Scope::OwnCalls };
    // An id that the model made up is none the better for being tried.
    let is_id = matches!(&lookup.stated.value, Value::Identifier(identifier) if !matches!(identifier.form, Form::Path | Form::Url));
    if let Some(Support::Observed(Reason { evidence, .. })) =
        (Lookup { scope, ..*lookup }).find().filter(|_| lookup.scope.is_bound() || !is_id)
    {
        return match scope {
            Scope::All => {
                Support::Uncited(Reason::new("It is not in the cited source, but in another text.", evidence))
            }
            _ => Support::Unknown(Reason::new("Only the agent's own call has it.", evidence)),
        };
    }
    if let Some(seen) = number::in_other_unit(lookup).filter(|_| lookup.stated.stance(lookup.view) != Stance::Proposal)
    {
        let place = seen.location();
        let key = lookup.evidence.words_at(&super::Location { text: seen.text, range: seen.key.clone() }, SHOWN_BYTES);
        let of = if key.is_empty() { String::new() } else { format!(" for {}", quoting::name(key)) };
        let message = format!("The evidence has this figure in another unit: {}{of}.", show(&place));
        return Support::OtherUnit(Reason::new(message, [place.clone()]));
    }
    let lack =
        if lookup.scope.is_bound() { "The cited source does not have it" } else { "The evidence does not have it" };
    let nearby = nearest::find(known);
    let reason = match &nearby.rival {
        Some(Rival { place, .. }) => {
            let is_negative = |seen: &Seen| matches!(seen.value, Value::Number(number) if number.sign == Sign::Minus);
            let minus = if lookup.evidence.values.within(place.text, &place.range).iter().any(is_negative) {
                "minus "
            } else {
                ""
            };
            Reason::new(format!("{lack}; the closest is {minus}{}.", show(place)), [place.clone()])
        }
        None => Reason::new(format!("{lack}."), []),
    };
    if reported::is_reported(known, &nearby) { Support::Missing(reason) } else { Support::Unsourced(reason) }
}
