//! What a run has observed: its events, folded.

use std::collections::{BTreeMap, HashSet};

use super::rules::{READ, RESERVE, SEARCH};
use crate::api::proto::{Action, ActionState, Conclusion, Document, Receipt, Shortage, event::Kind};

#[derive(Default)]
pub struct Record {
    /// For each id, the texts that were read or attached. The last was read last.
    read: BTreeMap<String, Vec<Document>>,
    pub(super) receipts: Vec<Receipt>,
    pub(super) actions: Vec<Action>,
    pub(super) restored: bool,
    /// What was attempted since the last accepted proposal, in order.
    pub(super) turn: Vec<Attempt>,
    /// Set if this turn's last Search, Read or Reserve found nothing.
    pub(super) miss: Option<Miss>,
}

/// A try at a tool that a conclusion must list. Indexes are into the record's receipts and actions.
#[derive(PartialEq)]
pub(super) enum Attempt {
    Reserved(usize),
    Short(Shortage),
    Denied(String),
    Acted(usize),
}

pub(super) enum Miss {
    Query(String),
    Id(String),
}

impl Record {
    pub fn observe(&mut self, event: Kind) {
        if matches!(
            event,
            Kind::Searched(_) | Kind::Read(_) | Kind::Reserved(_) | Kind::Shortage(_) | Kind::Concluded(_)
        ) {
            self.miss = None;
        }
        match event {
            Kind::Searched(search) if search.document_ids.is_empty() => self.miss = Some(Miss::Query(search.query)),
            Kind::Missed(id) => self.miss = Some(Miss::Id(id)),
            Kind::Read(document) | Kind::Attached(document) => {
                let texts = self.read.entry(document.id.clone()).or_default();
                texts.retain(|earlier| earlier.sha256 != document.sha256);
                texts.push(document);
            }
            Kind::Reserved(receipt) => {
                self.turn.push(Attempt::Reserved(self.receipts.len()));
                self.receipts.push(receipt);
            }
            Kind::Released(released) => {
                self.receipts
                    .iter_mut()
                    .filter(|receipt| receipt.id == released.id)
                    .for_each(|receipt| receipt.released = true);
            }
            Kind::Shortage(shortage) => self.turn.push(Attempt::Short(shortage)),
            Kind::Denied(tool) => self.turn.push(Attempt::Denied(tool)),
            Kind::Action(action) => self.observe_action(action),
            Kind::Concluded(_) => self.turn.clear(),
            Kind::Restored(_) => self.restored = true,
            Kind::Searched(_) | Kind::Refused(_) => {}
        }
    }

    /// An action stands in the turn, and at the place, of its latest news.
    fn observe_action(&mut self, action: Action) {
        let ends = action.state() != ActionState::Pending;
        match ends.then(|| self.actions.iter().rposition(|begun| begun.id == action.id)).flatten() {
            Some(index) => {
                self.actions[index] = action;
                self.turn.retain(|attempt| *attempt != Attempt::Acted(index));
                self.turn.push(Attempt::Acted(index));
            }
            None => {
                self.turn.push(Attempt::Acted(self.actions.len()));
                self.actions.push(action);
            }
        }
    }

    /// Every text that the run has read, in id order.
    pub fn all_read(&self) -> impl Iterator<Item = &Document> {
        self.read.values().flatten()
    }

    pub fn last_read(&self, id: &str) -> Option<&Document> {
        self.read.get(id)?.last()
    }

    /// The stored document with this id, as the run last read it. An attachment is no card.
    pub fn card(&self, item_id: &str) -> Option<&Document> {
        self.last_read(item_id).filter(|_| !Document::is_attachment(item_id))
    }

    pub fn has_read(&self, id: &str, sha256: &str) -> Option<&Document> {
        self.read.get(id)?.iter().find(|document| document.sha256 == sha256)
    }

    /// Gives a stored conclusion back its receipts and actions. The record must end where the conclusion was drawn.
    pub fn complete(&self, conclusion: &mut Conclusion) {
        conclusion.receipts.clone_from(&self.receipts);
        conclusion.actions.clone_from(&self.actions);
    }

    pub(super) fn pending(&self) -> impl Iterator<Item = &Action> {
        self.actions.iter().filter(|action| action.state() == ActionState::Pending)
    }

    /// This turn's unreleased receipts and succeeded actions.
    pub(super) fn effects(&self) -> Vec<&Attempt> {
        let is_effect = |attempt: &&Attempt| match **attempt {
            Attempt::Reserved(index) => !self.receipts[index].released,
            Attempt::Acted(index) => self.actions[index].state() == ActionState::Succeeded,
            Attempt::Short(_) | Attempt::Denied(_) => false,
        };
        self.turn.iter().filter(is_effect).collect()
    }

    /// This turn's failures after which the same tool has not succeeded.
    pub(super) fn standing_failures(&self) -> Vec<&Attempt> {
        let (mut succeeded_later, mut failures) = (HashSet::new(), Vec::new());
        for attempt in self.turn.iter().rev() {
            let (tool, state) = match attempt {
                Attempt::Denied(tool) if tool == SEARCH || tool == READ => continue,
                Attempt::Denied(tool) => (tool.as_str(), ActionState::Failed),
                Attempt::Short(_) => (RESERVE, ActionState::Failed),
                Attempt::Reserved(_) => (RESERVE, ActionState::Succeeded),
                Attempt::Acted(index) => (self.actions[*index].tool.as_str(), self.actions[*index].state()),
            };
            match state {
                ActionState::Succeeded => drop(succeeded_later.insert(tool)),
                ActionState::Failed if !succeeded_later.contains(tool) => failures.push(attempt),
                _ => {}
            }
        }
        failures.reverse();
        failures
    }
}
