//! What a run has observed and done, up to some event.

use std::collections::BTreeSet;

use crate::api::proto::{Action, ActionState, Document, Receipt, Shortage, event::Kind};

pub const SEARCH: &str = "search";
pub const READ: &str = "read";
pub const RESERVE: &str = "reserve";

#[derive(Default)]
pub struct History<'a> {
    /// Stored versions that were read, oldest first.
    pub reads: Vec<&'a Document>,
    pub attachments: Vec<&'a Document>,
    pub receipts: Vec<Receipt>,
    /// Each in its latest state, in the order in which they began.
    pub actions: Vec<&'a Action>,
    pub restored: bool,
    pub turn: Turn<'a>,
}

/// The record since the last conclusion.
#[derive(Default)]
pub struct Turn<'a> {
    pub unreleased_receipts: BTreeSet<&'a str>,
    pub action_succeeded: bool,
    pub action_failed: bool,
    pub shortages: Vec<&'a Shortage>,
    /// Items whose last Reserve met a shortage.
    pub short_items: BTreeSet<&'a str>,
    pub denied_tools: BTreeSet<&'a str>,
    /// Tools with a failure that no success has followed.
    pub failing_tools: BTreeSet<&'a str>,
    pub last_found_nothing: bool,
}

impl Turn<'_> {
    pub fn has_effect(&self) -> bool {
        self.action_succeeded || !self.unreleased_receipts.is_empty()
    }
}

impl<'a> History<'a> {
    pub fn actions_in(&self, state: ActionState) -> impl Iterator<Item = &'a Action> {
        self.actions.iter().copied().filter(move |action| action.state() == state)
    }

    pub fn has_seen(&self, id: &str, sha256: &str) -> bool {
        self.reads.iter().chain(&self.attachments).any(|seen| seen.id == id && seen.sha256 == sha256)
    }

    pub fn observe(&mut self, kind: &'a Kind) {
        let turn = &mut self.turn;
        match kind {
            Kind::Searched(searched) => turn.last_found_nothing = searched.document_ids.is_empty(),
            Kind::Read(document) => {
                turn.last_found_nothing = false;
                self.reads.extend((!Document::is_attachment(&document.id)).then_some(document));
            }
            Kind::Missed(_) => turn.last_found_nothing = true,
            Kind::Reserved(receipt) => {
                turn.last_found_nothing = false;
                turn.unreleased_receipts.insert(&receipt.id);
                turn.short_items.remove(receipt.item_id.as_str());
                turn.failing_tools.remove(RESERVE);
                self.receipts.push(receipt.clone());
            }
            Kind::Shortage(shortage) => {
                turn.last_found_nothing = false;
                turn.shortages.push(shortage);
                turn.short_items.insert(&shortage.item_id);
                turn.failing_tools.insert(RESERVE);
            }
            Kind::Released(released) => {
                turn.unreleased_receipts.remove(released.id.as_str());
                self.receipts.iter_mut().filter(|held| held.id == released.id).for_each(|held| held.released = true);
            }
            Kind::Denied(tool) => {
                turn.denied_tools.insert(tool);
                turn.failing_tools.extend((tool != SEARCH && tool != READ).then_some(tool.as_str()));
            }
            Kind::Attached(document) => self.attachments.push(document),
            Kind::Action(action) => self.observe_action(action),
            Kind::Refused(_) => {}
            Kind::Concluded(_) => *turn = Turn::default(),
            Kind::Restored(_) => self.restored = true,
        }
    }

    fn observe_action(&mut self, action: &'a Action) {
        match self.actions.iter_mut().find(|known| known.id == action.id) {
            Some(known) => *known = action,
            None => self.actions.push(action),
        }
        match action.state() {
            ActionState::Succeeded => {
                self.turn.action_succeeded = true;
                self.turn.failing_tools.remove(action.tool.as_str());
            }
            ActionState::Failed => {
                self.turn.action_failed = true;
                self.turn.failing_tools.insert(&action.tool);
            }
            ActionState::Pending | ActionState::Unspecified => {}
        }
    }
}
