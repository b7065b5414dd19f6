//! What a run's events add up to. It has a fixed size, so that no step needs to read them.

use prost::Message;
use sha2::{Digest, Sha256};

use super::{Entry, EventId};
use crate::api::{
    clock::Micros,
    error::{Error, ErrorReason, Result},
    proto::{Action, ActionState, Decision, Rules, event::Kind},
    quoting,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    /// The run's place among all runs, from 1.
    pub number: i64,
    pub id: String,
    pub rules: Rules,
    pub create_time: Micros,
    /// Tells this run from another that has had its id, as after a restore. 0 if release 0.1 opened it.
    pub token_binding: i64,
    /// How many of its events release 0.1 recorded.
    pub migrated_events: u32,
    /// The number of the key that opened it, or 0 for the server's own.
    pub key: i64,
    /// Of the latest event, or else the start.
    pub update_time: Micros,
    /// The deadline of an open run that has the rule `expire_after`. A run that expired keeps it.
    pub expire_time: Option<Micros>,
    pub erase_time: Option<Micros>,

    pub events: u32,
    pub steps: u32,
    pub refusals: u32,
    /// How many conclusions it has.
    pub turns: u32,
    /// The sequence of the latest conclusion, or 0. The current turn is all that follows.
    pub last_conclusion: u32,
    /// The latest conclusion's.
    pub outcome: i32,
    pub closed: bool,
    /// Receipts that are not released, and actions that succeeded.
    pub effects: u32,
    pub pending_actions: u32,
    /// While it has had none, a reservation has no failure to settle.
    pub shortages: u32,
    pub attachments: u32,
    pub met: Met,
    pub used: Usage,
}

/// Which of the rules' requirements some turn has met.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Met {
    pub claims: bool,
    /// A success is never undone, so once the required actions are found, they are not looked for again.
    pub actions: bool,
    pub questions: bool,
}

/// What has been used since the budget was last renewed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub steps: u32,
    /// Action results aside.
    pub attachments: u32,
    pub attachment_bytes: u32,
    /// Calls that were recorded as refused because no step was left.
    pub calls_over_budget: u32,
    pub appended_actions: u32,
}

impl State {
    pub fn new(number: i64, id: &str, rules: Rules, now: Micros) -> Self {
        let hash = Sha256::new().chain_update(now.to_le_bytes()).chain_update(rules.encode_to_vec()).finalize();
        let token_binding = hash.iter().take(8).fold(0, |bits, &byte| bits << 8 | i64::from(byte)) | 1;
        let expire_time = rules.deadline_from(now);
        Self {
            number,
            id: id.to_owned(),
            rules,
            create_time: now,
            update_time: now,
            expire_time,
            token_binding,
            ..Self::default()
        }
    }

    pub fn has_steps_left(&self) -> bool {
        self.used.steps < self.rules.step_budget()
    }

    pub fn ensure_open(&self) -> Result<()> {
        if self.has_expired() {
            return Err(self.expiry());
        }
        if self.closed {
            let message = format!("the run {} is closed; start another", quoting::name(&self.id));
            return Err(Error::new(ErrorReason::RunClosed, message));
        }
        Ok(())
    }

    /// Refuses a step whatever its tool.
    pub fn ensure_steps_left(&self) -> Result<()> {
        self.ensure_open()?;
        if !self.has_steps_left() {
            let message =
                format!("the run has used all {} steps of its budget; only Finalize is left", self.used.steps);
            return Err(Error::new(ErrorReason::BudgetSpent, message));
        }
        Ok(())
    }

    pub(super) fn next_event(&self) -> EventId {
        EventId { run: self.number, sequence: self.events + 1 }
    }

    /// Takes in the entries of one step. Returns the sequence of the first.
    pub fn record(&mut self, entries: &[Entry], now: Micros) -> Result<u32> {
        self.ensure_in_time(entries, now)?;
        let first_sequence = self.events + 1;
        entries.iter().for_each(|entry| self.apply(entry));
        if !entries.is_empty() {
            self.update_time = now;
            self.move_deadline(now);
        }
        Ok(first_sequence)
    }

    pub fn apply(&mut self, entry: &Entry) {
        self.events += 1;
        match &entry.kind {
            Kind::Searched(_) | Kind::Read(_) | Kind::Missed(_) | Kind::Denied(_) | Kind::Adopted(_) => {
                self.count_step()
            }
            Kind::Shortage(_) => {
                self.count_step();
                self.shortages += 1;
            }
            Kind::Reserved(_) => {
                self.count_step();
                self.effects += 1;
            }
            Kind::Released(_) => self.effects = self.effects.saturating_sub(1),
            Kind::Attached(document) => {
                self.attachments += 1;
                if entry.attachment.as_ref().is_some_and(|attachment| !attachment.is_result) {
                    self.used.attachments += 1;
                    self.used.attachment_bytes += document.size_bytes;
                }
            }
            Kind::Action(action) => self.apply_action(action),
            Kind::Refused(_) => self.refusals += 1,
            Kind::Concluded(conclusion) => {
                self.turns += 1;
                self.last_conclusion = self.events;
                self.outcome = conclusion.outcome;
            }
            Kind::Expired(_) => self.closed = true,
            Kind::Restored(_) | Kind::Prompt(_) | Kind::Delivery(_) => {}
        }
        if let Some(decision) = &entry.decision {
            self.apply_decision(decision);
        }
    }

    fn apply_action(&mut self, action: &Action) {
        match action.state() {
            _ if action.refused && self.has_steps_left() => self.count_step(),
            _ if action.refused => self.used.calls_over_budget += 1,
            ActionState::Pending | ActionState::Unspecified => {
                if action.appended {
                    self.used.appended_actions += 1
                } else {
                    self.count_step()
                }
                self.pending_actions += 1;
            }
            ending @ (ActionState::Succeeded | ActionState::Failed) => {
                self.pending_actions = self.pending_actions.saturating_sub(1);
                self.effects += u32::from(ending == ActionState::Succeeded);
            }
        }
    }

    fn apply_decision(&mut self, decision: &Decision) {
        // The last chance, with no steps left, is free.
        if decision.proposal.is_some() && self.has_steps_left() {
            self.count_step();
        }
        if decision.renewed {
            self.used = Usage::default();
        }
        self.met.claims |= decision.required_claims_met;
        self.met.actions |= decision.required_actions_met;
        self.met.questions |= decision.questions_answered;
        self.closed |= decision.closed;
    }

    fn count_step(&mut self) {
        self.steps += 1;
        self.used.steps += 1;
    }
}
