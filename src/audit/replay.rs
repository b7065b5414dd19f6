//! Goes through a record, and checks that each event could have happened when it did.

use super::{
    Archive, Check, Notes, archive, conclusion,
    history::{History, READ, RESERVE, SEARCH},
};
use crate::api::{
    clock::{self, Micros},
    proto::{Action, ActionState, Document, Event, Outcome, Receipt, Rules, Run, event::Kind},
};

const DEFAULT_STEPS: u32 = 100;
const RESULT_CHARS: usize = 200;

/// All that was known just before an event.
pub struct Moment<'a> {
    pub rules: &'a Rules,
    pub archive: &'a dyn Archive,
    pub history: History<'a>,
    pub time: Micros,
}

pub fn check(run: &Run, events: &[Event], archive: &dyn Archive, notes: &mut Notes<'_>) {
    let default_rules = Rules::default();
    let rules = run.rules.as_ref().unwrap_or(&default_rules);
    let mut moment = Moment { rules, archive, history: History::default(), time: 0 };
    for (event, expected) in events.iter().zip(1..) {
        notes.event = Some(event.sequence);
        notes.require(event.sequence == expected, Check::Sequence, format_args!("it should be event {expected}"));
        let (Some(kind), Some(time)) = (&event.kind, event.time.and_then(clock::micros)) else {
            notes.fault(Check::Sequence, "it has no kind or no time");
            continue;
        };
        moment.time = time;
        moment.check_event(kind, notes);
        moment.history.observe(kind);
    }
    let budget = if rules.max_steps == 0 { DEFAULT_STEPS } else { rules.max_steps };
    check_steps_and_closing(run, events, budget, notes);
}

fn check_steps_and_closing(run: &Run, events: &[Event], budget: u32, notes: &mut Notes<'_>) {
    let kind_at = |index: Option<usize>| index.and_then(|index| events.get(index)?.kind.as_ref());
    let outcome_at = |index| match kind_at(index) {
        Some(Kind::Concluded(conclusion)) => Some(conclusion.outcome()),
        _ => None,
    };
    // The record does not hold `keep_open`, but only the last conclusion can have closed the run.
    let last_conclusion = (0..events.len()).rfind(|&index| outcome_at(Some(index)).is_some());
    let (mut steps, mut closed) = (0, false);
    for (index, event) in events.iter().enumerate() {
        let Some(kind) = &event.kind else { continue };
        notes.event = Some(event.sequence);
        let (previous, next) = (index.checked_sub(1), Some(index + 1));
        let spent = steps >= budget;
        notes.require(!closed || may_follow_closing(kind, kind_at(next)), Check::Closing, "the run was closed");
        match kind {
            Kind::Released(_) | Kind::Attached(_) => {}
            Kind::Action(action) if action.state() != ActionState::Pending => {}
            Kind::Restored(_) => {
                let holds = outcome_at(next) == Some(Outcome::Unconfirmed);
                notes.require(holds, Check::Closing, "a restore did not close the run as UNCONFIRMED");
            }
            Kind::Refused(_) => {
                let holds = !spent || outcome_at(next) == Some(Outcome::Exhausted);
                notes.require(holds, Check::Closing, "a refusal with no step left did not exhaust the run");
                notes.require(spent || outcome_at(next) != Some(Outcome::Exhausted), Check::Steps, "steps were left");
                steps += 1;
            }
            Kind::Concluded(conclusion) if conclusion.outcome() == Outcome::Exhausted => {
                let holds = matches!(kind_at(previous), Some(Kind::Refused(_)));
                notes.require(holds, Check::Outcome, "EXHAUSTED follows no refusal");
                closed = true;
            }
            Kind::Concluded(_) if matches!(kind_at(previous), Some(Kind::Restored(_))) => closed = true,
            Kind::Concluded(_) => {
                closed |= spent || (run.closed && last_conclusion == Some(index));
                steps += 1;
            }
            _ => {
                notes.require(!spent, Check::Steps, format_args!("the budget of {budget} steps was spent"));
                steps += 1;
            }
        }
    }
    notes.event = None;
    let steps = steps.min(budget);
    notes.require(run.steps == steps, Check::Steps, format_args!("it counts {} steps, its record {steps}", run.steps));
    notes.require(run.closed == closed, Check::Closing, format_args!("closed is {}, against its record", run.closed));
    let latest = run.conclusion.clone().map(Kind::Concluded);
    notes.require(
        latest.as_ref() == kind_at(last_conclusion),
        Check::Closing,
        "its conclusion is not its record's last",
    );
}

fn may_follow_closing(kind: &Kind, next: Option<&Kind>) -> bool {
    match (kind, next) {
        (Kind::Released(_), _) => true,
        (Kind::Action(action), _) => action.state() != ActionState::Pending,
        (Kind::Attached(result), Some(Kind::Action(action))) => action.result_document_id == result.id,
        _ => false,
    }
}

impl Moment<'_> {
    pub fn is_current(&self, id: &str, sha256: &str) -> bool {
        archive::current_hashes(self.archive, id, self.time).iter().any(|current| current == sha256)
    }

    fn allows(&self, tool: &str) -> bool {
        self.rules.tools.as_ref().is_none_or(|tools| tools.only.iter().any(|allowed| allowed == tool))
    }

    fn check_use<'i>(&self, tool: &str, ids: impl IntoIterator<Item = &'i String>, notes: &mut Notes<'_>) {
        notes.require(self.allows(tool), Check::Permission, format_args!("the rules do not allow {tool:?}"));
        for id in ids {
            let admits = |entry: &String| entry == id || (entry.ends_with('/') && id.starts_with(entry));
            let in_scope = self.rules.documents.as_ref().is_none_or(|scope| scope.only.iter().any(admits));
            notes.require(in_scope, Check::Permission, format_args!("{id:?} is out of scope"));
        }
    }

    fn check_event(&self, kind: &Kind, notes: &mut Notes<'_>) {
        match kind {
            Kind::Searched(searched) => self.check_use(SEARCH, &searched.document_ids, notes),
            Kind::Read(Document { id, sha256, .. }) if Document::is_attachment(id) => {
                self.check_use(READ, [], notes);
                notes.require(
                    self.history.has_seen(id, sha256),
                    Check::Sequence,
                    format_args!("{id:?} was not attached"),
                );
            }
            Kind::Read(Document { id, sha256, .. }) => {
                self.check_use(READ, [id], notes);
                let cause = format_args!("it read a version of {id:?} that was not current");
                notes.require(self.is_current(id, sha256), Check::Sequence, cause);
            }
            Kind::Missed(_) => {
                let allowed = self.allows(READ) || self.allows(RESERVE);
                notes.require(allowed, Check::Permission, "the rules allow no tool that can miss");
            }
            Kind::Reserved(receipt) => self.check_receipt(receipt, notes),
            Kind::Shortage(shortage) => {
                self.check_use(RESERVE, [&shortage.item_id], notes);
                notes.require(shortage.available < shortage.requested, Check::Sequence, "the stock was not short");
            }
            Kind::Released(receipt) => {
                let was_held = self.history.receipts.contains(&Receipt { released: false, ..receipt.clone() });
                notes.require(was_held, Check::Receipts, format_args!("the run held no receipt {:?}", receipt.id));
            }
            Kind::Denied(tool) => {
                notes.require(!self.allows(tool), Check::Permission, format_args!("the rules allow {tool:?}"));
            }
            Kind::Attached(document) => {
                let id = format!("@{}", self.history.attachments.len() + 1);
                notes.require(document.id == id, Check::Sequence, format_args!("the attachment should be {id}"));
            }
            Kind::Action(action) => self.check_action(action, notes),
            Kind::Refused(refused) => {
                notes.require(!refused.refusals.is_empty(), Check::Sequence, "it gives no reason")
            }
            Kind::Concluded(concluded) => conclusion::check(self, concluded, notes),
            Kind::Restored(_) => {}
        }
    }

    fn check_receipt(&self, receipt: &Receipt, notes: &mut Notes<'_>) {
        let Receipt { id, item_id, .. } = receipt;
        self.check_use(RESERVE, [item_id], notes);
        let exists = !archive::current_hashes(self.archive, item_id, self.time).is_empty();
        notes.require(exists, Check::Sequence, format_args!("{item_id:?} had no current version"));
        let is_new = !receipt.released && self.history.receipts.iter().all(|held| held.id != *id);
        let is_own = receipt.run_id == notes.run_id;
        notes.require(is_new && is_own, Check::Receipts, format_args!("{id:?} is not a new receipt of this run"));
    }

    fn check_action(&self, action: &Action, notes: &mut Notes<'_>) {
        let Action { id, tool, result_document_id, .. } = action;
        let known = self.history.actions.iter().find(|known| known.id == *id);
        if action.state() == ActionState::Pending {
            self.check_use(tool, [], notes);
            return notes.require(known.is_none(), Check::Sequence, format_args!("the action {id:?} had begun before"));
        }
        let was_pending = known.is_some_and(|begun| {
            begun.state() == ActionState::Pending
                && (&begun.tool, &begun.arguments_json) == (tool, &action.arguments_json)
        });
        notes.require(was_pending, Check::Sequence, format_args!("no such action as {id:?} was pending"));
        let attached = self.history.attachments.iter().find(|attached| attached.id == *result_document_id);
        let agrees = match attached.and_then(|attached| self.archive.text(&attached.sha256)) {
            Some(whole) => whole.body().chars().take(RESULT_CHARS).eq(action.result.chars()),
            None => action.result.is_empty() && result_document_id.is_empty(),
        };
        notes.require(agrees, Check::Sequence, format_args!("the result of {id:?} is not the start of its attachment"));
    }
}
