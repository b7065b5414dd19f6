//! What each outcome needs of the record.

use super::{Check, Notes, actions, replay::Moment};
use crate::api::proto::{ActionState, AnswerStatus, Conclusion, Outcome, ShortName};

pub fn is_about_a_card(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Info | Outcome::Reserved | Outcome::Insufficient)
}

pub fn needs_required_claims(outcome: Outcome) -> bool {
    is_about_a_card(outcome) || matches!(outcome, Outcome::Answered | Outcome::Done)
}

/// `item` is the id of a card that the run read, if the outcome is about one.
pub fn check(moment: &Moment<'_>, conclusion: &Conclusion, item: Option<&str>, notes: &mut Notes<'_>) {
    use Outcome::*;
    let (history, turn, outcome) = (&moment.history, &moment.history.turn, conclusion.outcome());
    let has_action = |state| history.actions_in(state).next().is_some();
    let (pending, failure_stands) = (has_action(ActionState::Pending), !turn.failing_tools.is_empty());
    let mut need = |holds: bool, what: &str| {
        notes.require(holds, Check::Outcome, format_args!("{} needs {what}", outcome.short_name()));
    };

    match outcome {
        Info => need(item.is_some(), "a card that was read"),
        Reserved => {
            let holds = history.receipts.iter().any(|held| !held.released && Some(held.item_id.as_str()) == item);
            need(holds, "a card that was read, and an unreleased receipt for its item");
        }
        Insufficient => need(
            item.is_some_and(|item| turn.short_items.contains(item)),
            "a card that was read, and a shortage at its item's last Reserve",
        ),
        Done => need(has_action(ActionState::Succeeded), "a succeeded action"),
        Partial => need(turn.has_effect() && failure_stands, "an effect and a standing failure"),
        NotFound => need(turn.last_found_nothing, "a last Search, Read or Reserve that found nothing"),
        Denied => need(!turn.denied_tools.is_empty(), "a denial"),
        Failed => need(turn.action_failed, "a failed action"),
        Unconfirmed => need(pending || history.restored, "a pending action or a restore"),
        Answered | Abstain | Exhausted => {}
        Unspecified => need(false, "to be an outcome"),
    }
    if matches!(outcome, Info | Insufficient | Answered | NotFound | Denied | Failed) {
        need(!turn.has_effect(), "a turn without effects");
    }
    if matches!(outcome, Reserved | Done) {
        need(!failure_stands, "a turn in which no failure stands");
        let succeeded = history.actions_in(ActionState::Succeeded);
        need(actions::all_matched(&moment.rules.required_actions, succeeded), "the required actions");
    }
    if !matches!(outcome, Unconfirmed | Abstain | Exhausted) {
        need(!pending, "every action to have ended");
    }

    let Conclusion { citations, findings, answers, .. } = conclusion;
    let found_no_answer = !answers.is_empty() && answers.iter().all(|answer| answer.status() == AnswerStatus::NotFound);
    if is_about_a_card(outcome) || (outcome == Answered && !found_no_answer) {
        notes.require(!citations.is_empty(), Check::Coverage, "it cites nothing");
    }
    let mut need = |holds: bool, cause: &str| notes.require(holds, Check::Outcome, cause);
    need(citations.is_empty() || needs_required_claims(outcome) || outcome == Partial, "the outcome takes no claims");
    let may_report = matches!(outcome, Answered | Done | Partial);
    need(may_report || (findings.is_empty() && answers.is_empty()), "the outcome takes no findings or answers");
    let in_range = |indexes: &[u32], count: usize| indexes.iter().all(|&index| (1..=count).contains(&(index as usize)));
    let grounded = findings.iter().all(|found| !found.claims.is_empty() && in_range(&found.claims, citations.len()));
    need(grounded, "a finding rests on no citation");
    need(answers.iter().all(|answer| in_range(&answer.findings, findings.len())), "an answer names no real finding");
    if outcome == Answered {
        let mut answered: Vec<usize> = answers.iter().map(|answer| answer.question as usize).collect();
        answered.sort_unstable();
        need(answered.into_iter().eq(1..=moment.rules.questions.len()), "each question needs exactly one answer");
    }
}
