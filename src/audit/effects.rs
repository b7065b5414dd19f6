//! Whether a conclusion lists the record's receipts, actions, shortages and denials.

use std::collections::BTreeSet;

use prost::Message;

use super::{
    Check,
    context::AuditContext,
    decision::VerifiedDecision,
    history::{self, ActionSummary, RunHistory},
    text,
    violations::Violations,
};
use crate::api::proto::{Conclusion, Outcome};

const EARLIER_RECEIPTS: usize = 100;
const ARGUMENTS_BYTES: usize = 1 << 20;

/// Without a decision, a conclusion lists all of the run's receipts and actions.
pub fn check(
    context: &AuditContext<'_>,
    conclusion: &Conclusion,
    decision: Option<&VerifiedDecision<'_>>,
    violations: &mut Violations<'_>,
) {
    let (history, turn) = (&context.history, &context.history.turn);
    let (receipts, actions) = match decision {
        Some(decision) => (due_receipts(history, conclusion, decision), due_actions(history, decision)),
        None => ((0..history.receipts.len()).collect(), (0..history.actions.len()).collect()),
    };
    let mut denied_tools: Vec<&String> = conclusion.denied_tools.iter().collect();
    denied_tools.sort_unstable();
    for (list, agrees) in [
        ("receipts", conclusion.receipts.iter().eq(receipts.iter().map(|&index| &history.receipts[index]))),
        ("actions", lists_actions(history, conclusion, &actions)),
        ("shortages", conclusion.shortages == turn.shortages),
        ("denied tools", denied_tools.into_iter().eq(&turn.denied_tools)),
    ] {
        violations.require(agrees, Check::Effects, format_args!("its {list} are not the record's"));
    }
}

fn due_receipts(history: &RunHistory, conclusion: &Conclusion, decision: &VerifiedDecision<'_>) -> BTreeSet<usize> {
    let mut due = history.turn.receipts.clone();
    if let (Outcome::Reserved, Some((item_id, _))) = (conclusion.outcome(), decision.card)
        && !history.turn.unreleased_receipts.iter().any(|&index| history.receipts[index].item_id == item_id)
    {
        due.extend(history.unreleased_receipts(item_id).rev().take(EARLIER_RECEIPTS));
    }
    due
}

fn due_actions(history: &RunHistory, decision: &VerifiedDecision<'_>) -> BTreeSet<usize> {
    history
        .turn
        .actions
        .iter()
        .chain(&history.pending)
        .chain(&decision.named)
        .chain(&decision.replaced)
        .copied()
        .collect()
}

fn lists_actions(history: &RunHistory, conclusion: &Conclusion, due: &BTreeSet<usize>) -> bool {
    let recorded: Vec<&ActionSummary> = due.iter().map(|&index| &history.actions[index]).collect();
    let recorded_bytes: usize = recorded.iter().map(|summary| summary.action.encoded_len()).sum();
    // To fit in a response, which for EXHAUSTED holds a refusal too, it may leave out what the actions' events have.
    let is_crowded =
        conclusion.encoded_len() + recorded_bytes > ARGUMENTS_BYTES || conclusion.outcome() == Outcome::Exhausted;
    let mut room = ARGUMENTS_BYTES;
    for (listed, summary) in conclusion.actions.iter().zip(&recorded) {
        let mut expected = summary.action.clone();
        if is_crowded && listed.result.is_empty() && listed.error.is_empty() {
            expected.result.clear();
            expected.error.clear();
        }
        let arguments_agree = if summary.arguments_bytes > room || (is_crowded && listed.arguments_omitted) {
            expected.arguments_omitted = true;
            listed.arguments_json.is_empty()
        } else {
            room -= summary.arguments_bytes;
            text::sha256(&listed.arguments_json) == summary.arguments_sha256
        };
        if !arguments_agree || history::without_arguments(listed) != expected {
            return false;
        }
    }
    conclusion.actions.len() == due.len()
}
