//! What each outcome needs of the record.

use super::{
    Check,
    context::AuditContext,
    requirements::{self, Requirements},
    violations::Violations,
};
use crate::api::proto::{AnswerStatus, Conclusion, Outcome, ShortName};

pub fn is_about_a_card(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Info | Outcome::Reserved | Outcome::Insufficient)
}

/// What the versions of the rules judge differently.
#[derive(Clone, Copy)]
pub struct VersionedFacts {
    pub has_action_for_done: bool,
    pub failure_stands: bool,
}

/// `item` is the id of a card that the run read, if the outcome is about one.
pub fn check(
    context: &AuditContext<'_>,
    conclusion: &Conclusion,
    item: Option<&str>,
    facts: VersionedFacts,
    due: Requirements,
    violations: &mut Violations<'_>,
) {
    use Outcome::*;
    let (history, turn, outcome) = (&context.history, &context.history.turn, conclusion.outcome());
    let pending = !history.pending.is_empty();
    let mut need = |holds: bool, what: &str| {
        violations.require(holds, Check::Outcome, format_args!("{} needs {what}", outcome.short_name()));
    };

    match outcome {
        Info => need(item.is_some(), "a card that was read"),
        Reserved => {
            let holds = item.is_some_and(|item| history.unreleased_receipts(item).next().is_some());
            need(holds, "a card that was read, and an unreleased receipt for its item");
        }
        Insufficient => need(
            item.is_some_and(|item| turn.short_items.contains(item)),
            "a card that was read, and a shortage at its item's last Reserve",
        ),
        Done => need(facts.has_action_for_done, "a succeeded action of its own"),
        Partial => need(turn.has_effect() && facts.failure_stands, "an effect and a standing failure"),
        NotFound => need(turn.last_found_nothing, "a last Search, Read or Reserve that found nothing"),
        Denied => need(!turn.denied_tools.is_empty(), "a denial"),
        Failed => need(turn.action_failed, "a failed action"),
        Unconfirmed => need(pending || history.restored, "a pending action or a restore"),
        Replied => need(!conclusion.reply.trim().is_empty(), "a reply"),
        Answered | Abstain | Exhausted => {}
        Unspecified => need(false, "to be an outcome"),
    }
    if matches!(outcome, Info | Insufficient | Answered | NotFound | Denied | Failed) {
        need(!turn.has_effect(), "a turn without effects");
    }
    if matches!(outcome, Reserved | Done) {
        need(!facts.failure_stands, "a turn in which no failure stands");
    }
    if due.actions {
        need(context.required_actions.are_met(), "the required actions");
    }
    if !matches!(outcome, Unconfirmed | Abstain | Exhausted | Replied) {
        need(!pending, "every action to have ended");
    }
    check_statements(context, conclusion, due, violations);
}

/// The citations, findings and answers that the outcome takes.
fn check_statements(
    context: &AuditContext<'_>,
    conclusion: &Conclusion,
    due: Requirements,
    violations: &mut Violations<'_>,
) {
    use Outcome::*;
    let outcome = conclusion.outcome();
    let Conclusion { citations, findings, answers, .. } = conclusion;
    let found_no_answer = !answers.is_empty() && answers.iter().all(|answer| answer.status() == AnswerStatus::NotFound);
    if is_about_a_card(outcome) || (outcome == Answered && !found_no_answer) {
        violations.require(!citations.is_empty(), Check::Coverage, "it cites nothing");
    }
    let mut need = |holds: bool, cause: &str| violations.require(holds, Check::Outcome, cause);
    let may_report = matches!(outcome, Answered | Done | Partial | Replied);
    need(may_report || is_about_a_card(outcome) || citations.is_empty(), "the outcome takes no claims");
    need(may_report || (findings.is_empty() && answers.is_empty()), "the outcome takes no findings or answers");
    let in_range = |indexes: &[u32], count: usize| indexes.iter().all(|&index| (1..=count).contains(&(index as usize)));
    let grounded = findings.iter().all(|found| !found.claims.is_empty() && in_range(&found.claims, citations.len()));
    need(grounded, "a finding rests on no citation");
    need(answers.iter().all(|answer| in_range(&answer.findings, findings.len())), "an answer names no real finding");
    if due.answers {
        need(requirements::answers_each_question(context, conclusion), "each question needs exactly one answer");
    }
}
