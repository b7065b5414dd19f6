//! A run's steps, the renewals of its budget, and its closing.

use super::{Check, violations::Violations};
use crate::api::proto::{ActionState, Decision, Outcome, Run, ShortName, event::Kind};

const DEFAULT_STEPS: u32 = 100;
const TURNS: u32 = 10_000;
/// How many refused actions are recorded once the budget is spent.
const UNCOUNTED_REFUSALS: u32 = 100;
/// How many actions AppendMessages records for each budget.
const APPENDED_ACTIONS: u32 = 1000;

#[derive(Default)]
pub struct BudgetAudit {
    budget: u32,
    total_steps: u32,
    /// Since the last renewal.
    steps: u32,
    /// Likewise.
    uncounted_refusals: u32,
    /// Likewise.
    appended_actions: u32,
    turns: u32,
    closed: bool,
    /// The last conclusion has no decision to say whether it closed the run.
    may_be_closed: bool,
    /// The first event since the last conclusion that only an open run takes.
    first_while_open: Option<u32>,
    /// What the server has to conclude in the next event.
    due: Option<Outcome>,
    /// The last event, with its id, if it is an attachment. A closed run takes one only as the next event's result.
    attachment: Option<(Option<u32>, String)>,
}

impl BudgetAudit {
    pub fn new(max_steps: u32) -> Self {
        Self { budget: if max_steps == 0 { DEFAULT_STEPS } else { max_steps }, ..Self::default() }
    }

    pub fn observe(&mut self, kind: &Kind, decision: Option<&Decision>, violations: &mut Violations<'_>) {
        self.settle_attachment(Some(kind), violations);
        let is_due = self.settle_due(Some(kind), violations);
        match kind {
            Kind::Released(_) => return,
            Kind::Action(action) if action.state() != ActionState::Pending && !action.refused => return,
            Kind::Attached(document) => {
                self.attachment = Some((violations.event, document.id.clone()));
                return;
            }
            Kind::Expired(_) => {
                self.require_open(violations.event, violations);
                (self.closed, self.may_be_closed) = (true, false);
                return;
            }
            Kind::Prompt(_) | Kind::Delivery(_) => return self.require_open(violations.event, violations),
            Kind::Action(action) if action.appended => {
                self.appended_actions += 1;
                let cause = "too many actions were appended for one budget";
                violations.require(self.appended_actions <= APPENDED_ACTIONS, Check::Steps, cause);
                return self.require_open(violations.event, violations);
            }
            _ => self.require_open(violations.event, violations),
        }
        let is_spent = self.steps >= self.budget;
        if !is_spent && !is_due && !matches!(kind, Kind::Restored(_)) {
            self.steps += 1;
            self.total_steps += 1;
        }
        match kind {
            Kind::Restored(_) => self.due = Some(Outcome::Unconfirmed),
            Kind::Refused(_) => {
                if is_spent {
                    self.due = Some(Outcome::Exhausted);
                }
                let agrees = decision.is_none_or(|decision| !decision.renewed && (is_spent || !decision.closed));
                violations.require(agrees, Check::Decision, "a refusal renewed the budget, or closed the run early");
            }
            Kind::Concluded(conclusion) => {
                let is_early = conclusion.outcome() == Outcome::Exhausted && !is_due;
                violations.require(!is_early, Check::Steps, "EXHAUSTED follows no refusal of a last chance");
                self.conclude(is_due || is_early, is_spent, decision, violations);
            }
            Kind::Action(action) if action.refused => {
                self.uncounted_refusals += u32::from(is_spent);
                let cause = "too many refused actions are recorded beyond the budget";
                violations.require(self.uncounted_refusals <= UNCOUNTED_REFUSALS, Check::Steps, cause);
            }
            _ => {
                let cause = format_args!("the budget of {} steps was spent", self.budget);
                violations.require(!is_spent, Check::Steps, cause);
            }
        }
    }

    fn conclude(
        &mut self,
        by_server: bool,
        is_spent: bool,
        decision: Option<&Decision>,
        violations: &mut Violations<'_>,
    ) {
        self.turns += 1;
        self.first_while_open = None;
        self.may_be_closed = decision.is_none();
        let Some(decision) = decision else {
            self.closed |= by_server || is_spent;
            return;
        };
        // Who called is not on the record, so a renewal is checked against what was asked for.
        let keep_open = !by_server && decision.proposal.as_ref().is_some_and(|proposal| proposal.keep_open);
        violations.require(keep_open || !decision.renewed, Check::Steps, "only keep_open renews the budget");
        let closes = !keep_open || (is_spent && !decision.renewed) || self.turns >= TURNS;
        let cause = format_args!("its decision says that closed is {}, against its record", decision.closed);
        violations.require(decision.closed == closes, Check::Closing, cause);
        self.closed |= closes;
        if decision.renewed {
            (self.steps, self.uncounted_refusals, self.appended_actions) = (0, 0, 0);
        }
    }

    fn require_open(&mut self, event: Option<u32>, violations: &mut Violations<'_>) {
        if self.closed {
            violations.add_at(event, Check::Closing, "the run was closed");
        } else {
            self.first_while_open = self.first_while_open.or(event);
        }
    }

    fn settle_attachment(&mut self, next: Option<&Kind>, violations: &mut Violations<'_>) {
        if let Some((event, id)) = self.attachment.take()
            && !matches!(next, Some(Kind::Action(action)) if action.result_document_id == id)
        {
            self.require_open(event, violations);
        }
    }

    /// Whether `next` is the conclusion that the server had to draw.
    fn settle_due(&mut self, next: Option<&Kind>, violations: &mut Violations<'_>) -> bool {
        let Some(due) = self.due.take() else { return false };
        let follows = matches!(next, Some(Kind::Concluded(conclusion)) if conclusion.outcome() == due);
        violations.require(follows, Check::Closing, format_args!("the run had to close as {}", due.short_name()));
        follows
    }

    pub fn finish(mut self, run: &Run, violations: &mut Violations<'_>) {
        self.settle_attachment(None, violations);
        self.settle_due(None, violations);
        if self.may_be_closed && run.closed {
            self.closed = true;
            if self.first_while_open.is_some() {
                self.require_open(self.first_while_open, violations);
            }
        }
        let cause = format_args!("it counts {} steps, its record {}", run.steps, self.total_steps);
        violations.require(run.steps == self.total_steps, Check::Steps, cause);
        let cause = format_args!("closed is {}, against its record", run.closed);
        violations.require(run.closed == self.closed, Check::Closing, cause);
    }
}
