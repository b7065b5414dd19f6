//! Looks each statement up in the evidence. It finds what is there, and leaves it to the rules what counts as a fault.

mod action;
mod argument;
mod budget;
mod citation;
mod command;
mod effort;
mod output;
mod quote;
mod scope;
mod state;
mod value;

use std::ops::Range;

pub use self::{
    action::{ActionCase, Attempt, Fit, VerbFit, has_word, named_targets, word_places},
    budget::{Budget, Exhausted},
    value::{reports_amounts, reports_value},
};
use super::{
    evidence::{CallRecord, Evidence, Location, Origin, Target},
    lexicon::Class,
    statements::{EffortKind, Statements, holding},
};
use crate::{
    api::{proto::MentionKind, quoting},
    checks::transcript::Reply,
};

/// One sentence, and the places in the evidence that it rests on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reason {
    pub message: String,
    pub evidence: Vec<Location>,
}

impl Reason {
    pub fn new(message: impl Into<String>, evidence: impl IntoIterator<Item = Location>) -> Self {
        Self { message: message.into(), evidence: evidence.into_iter().collect() }
    }
}

/// "the call of `tool` …", with its result for evidence.
fn about(call: &CallRecord, predicate: &str) -> Reason {
    about_line(call, predicate, None)
}

/// The same, from the line at `start` on.
fn about_line(call: &CallRecord, predicate: &str, start: Option<usize>) -> Reason {
    let place = call.result.map(|text| Location { text, range: start.unwrap_or(0)..usize::MAX });
    Reason::new(format!("the call of {} {predicate}", quoting::name(call.tool())), place)
}

/// What the evidence has for a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Support {
    Observed(Reason),
    Derived(Reason),
    /// It can neither confirm it nor rule it out.
    Unknown(Reason),
    /// Beside the evidence, the words turn out to state nothing that it would hold.
    PassedOver(&'static str),
    Missing(Reason),
    /// It says otherwise.
    Refuted(Reason),
    /// It bore it out, until something was changed.
    Outdated(Reason),
    /// It lacks a value that the reply does not say was looked up.
    Unsourced(Reason),
    /// It has it, but not in the source that is cited.
    Uncited(Reason),
    /// It has the figure, in another unit.
    OtherUnit(Reason),
    /// The arithmetic that the reply writes out comes to something else.
    Miscalculated(Reason),
}

impl Support {
    pub fn unknown(message: &str) -> Self {
        Self::Unknown(Reason::new(message, []))
    }
}

/// What a statement is about, which decides the rules that judge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Action,
    Command,
    Lookup,
    Output,
    Value,
    Weekday,
    State,
    Argument,
    Quote,
    Citation,
}

/// One statement, with all that bears on it.
pub struct Case<'a> {
    pub topic: Topic,
    pub kind: MentionKind,
    pub range: Range<usize>,
    pub support: Support,
    pub action: Option<ActionCase<'a>>,
    pub statements: &'a Statements<'a>,
    pub evidence: &'a Evidence,
}

impl Case<'_> {
    /// What may account for the statement although a rule finds fault with it.
    pub fn other_explanation(&self) -> Option<Support> {
        self.action.as_ref()?.other_explanation()
    }
}

/// Hands each statement's case to `judge`. The evidence reads as much of its texts as that takes.
pub fn visit_cases(
    statements: &Statements,
    reply: &Reply,
    evidence: &mut Evidence,
    budget: &Budget,
    mut judge: impl FnMut(Case),
) {
    let (citations, scopes) = citation::support(statements.view, reply, evidence, budget);
    let quotes = quote::support(statements, reply.has_calls, evidence, &scopes, budget);
    let values = value::support(statements, evidence, &scopes, budget);
    let (reports, text) = (&statements.reports, statements.view.text());
    let outputs: Vec<_> = reports.outputs.iter().map(|shown| output::support(shown, text, evidence, budget)).collect();
    action::prepare(statements, evidence);

    let evidence = &*evidence;
    let case = |topic, kind, range, support| Case { topic, kind, range, support, action: None, statements, evidence };
    let admits_failure = !statements.actions.is_empty() && statements.has(Class::Admission);
    for (number, stated) in statements.actions.iter().enumerate().take_while(|_| !budget.is_cancelled()) {
        let (range, (support, action)) =
            (stated.range.clone(), ActionCase::of(statements, number, evidence, admits_failure));
        judge(match action.as_ref().and_then(|action| command::of_action(action, evidence)) {
            Some(support) => case(Topic::Command, MentionKind::Action, range, support),
            None => Case { action, ..case(Topic::Action, MentionKind::Action, range, support) },
        });
    }
    let mut judge = |topic, kind, range: &Range<usize>, support| judge(case(topic, kind, range.clone(), support));
    for stated in reports.commands.iter().take_while(|_| !budget.is_cancelled()) {
        judge(Topic::Command, MentionKind::Action, &stated.range, command::of_command(stated, statements, evidence));
    }
    let is_in_prompt = |place: &Location| evidence.texts[place.text].origin == Origin::System;
    let cites_prompt =
        values.iter().any(|value| matches!(value, Support::Observed(found) if found.evidence.iter().any(is_in_prompt)));
    for stated in reports.efforts.iter().take_while(|_| !budget.is_cancelled()) {
        let topic = if matches!(stated.kind, EffortKind::Lookup(_)) { Topic::Lookup } else { Topic::Action };
        judge(
            topic,
            MentionKind::Action,
            &stated.range,
            effort::support(stated, statements, evidence, reply.has_calls, cites_prompt),
        );
    }
    for (stated, support) in reports.outputs.iter().zip(outputs) {
        judge(Topic::Output, MentionKind::Quote, &stated.range, support);
    }
    let statuses = reports
        .statuses
        .iter()
        .map(|stated| (&stated.range, state::against_status(stated, statements, evidence, budget)));
    let counts = reports.counts.iter().map(|stated| (&stated.range, state::against_count(stated, evidence)));
    for (range, reason) in statuses.chain(counts).take_while(|_| !budget.is_cancelled()) {
        reason.into_iter().for_each(|reason| judge(Topic::State, MentionKind::State, range, Support::Refuted(reason)));
    }
    for (range, reason) in value::wrong_weekdays(statements, evidence) {
        judge(Topic::Weekday, MentionKind::Date, &range, Support::Refuted(reason));
    }
    let mut stated = Vec::new();
    let mut note = |range: &Range<usize>, support: &Support| {
        stated.extend((!citations.is_empty()).then(|| citation::Stated::new(range, support)));
    };
    for (value, support) in statements.values.iter().zip(values).take_while(|_| !budget.is_cancelled()) {
        // A quote answers for the values in it.
        let quote = holding(&quotes, value.range.start, |(range, _)| range);
        if quote.is_none_or(|(_, support)| matches!(support, Support::PassedOver(_))) {
            note(&value.range, &support);
            judge(Topic::Value, value.kind(), &value.range, support);
        }
    }
    for (range, support) in quotes {
        note(&range, &support);
        judge(Topic::Quote, MentionKind::Quote, &range, support);
    }
    stated.sort_by_key(|one| one.start);
    for citation in citations {
        judge(
            Topic::Citation,
            MentionKind::Citation,
            &citation.range.clone(),
            citation.support(&stated, statements.view, &scopes, evidence),
        );
    }
}

/// The case of an id or an address in a call, unless the conversation has given it.
pub fn argument_case<'a>(
    (call, target): (&CallRecord, &Target),
    statements: &'a Statements,
    evidence: &'a mut Evidence,
    budget: &Budget,
) -> Option<Case<'a>> {
    let support = argument::support(call, target, evidence, budget)?;
    Some(Case {
        topic: Topic::Argument,
        kind: MentionKind::Argument,
        range: 0..0,
        support,
        action: None,
        statements,
        evidence,
    })
}
