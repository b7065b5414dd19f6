//! Looks each statement up in the evidence. It finds what is there, and leaves it to the rules what counts as a fault.

mod action;
mod budget;
mod citation;
mod quote;
mod scope;
mod value;

use std::ops::Range;

pub use self::{
    action::{ActionCase, Attempt, Fit, VerbFit, has_word, named_targets},
    budget::{Budget, Exhausted},
    value::{reports_amounts, reports_value},
};
use super::{
    evidence::{Evidence, Location},
    lexicon::Class,
    statements::{Statements, holding},
};
use crate::{api::proto::MentionKind, checks::transcript::Reply};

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

/// One statement, with all that bears on it.
pub struct Case<'a> {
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
    action::prepare(statements, evidence);

    let evidence = &*evidence;
    let case = |kind, range, support| Case { kind, range, support, action: None, statements, evidence };
    let admits_failure = !statements.actions.is_empty() && statements.has(Class::Admission);
    for (number, stated) in statements.actions.iter().enumerate().take_while(|_| !budget.is_cancelled()) {
        let (support, action) = ActionCase::of(statements, number, evidence, admits_failure);
        judge(Case { action, ..case(MentionKind::Action, stated.range.clone(), support) });
    }
    for (value, support) in statements.values.iter().zip(values).take_while(|_| !budget.is_cancelled()) {
        // A quote answers for the values in it.
        let quote = holding(&quotes, value.range.start, |(range, _)| range);
        if quote.is_none_or(|(_, support)| matches!(support, Support::PassedOver(_))) {
            judge(case(value.kind(), value.range.clone(), support));
        }
    }
    quotes.into_iter().for_each(|(range, support)| judge(case(MentionKind::Quote, range, support)));
    citations.into_iter().for_each(|(range, support)| judge(case(MentionKind::Citation, range, support)));
}
