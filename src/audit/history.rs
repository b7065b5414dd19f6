//! What a run has observed and done, up to some event. Receipts and actions go by their index, in order of beginning.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{failures::TurnFailures, text};
use crate::api::proto::{Action, ActionState, Document, Receipt, Shortage, event::Kind};

#[derive(Default)]
pub struct RunHistory {
    /// Stored documents, by id.
    pub reads: BTreeMap<String, DocumentReads>,
    /// Each attachment's hash, by id.
    pub attachments: HashMap<String, String>,
    pub receipts: Vec<Receipt>,
    receipt_indexes: HashMap<String, usize>,
    unreleased_by_item: HashMap<String, BTreeSet<usize>>,
    pub actions: Vec<ActionSummary>,
    action_indexes: HashMap<String, usize>,
    pub pending: BTreeSet<usize>,
    pub any_action_succeeded: bool,
    pub restored: bool,
    pub conclusions: u32,
    pub turn: TurnHistory,
}

#[derive(Default)]
pub struct DocumentReads {
    pub last_sha256: String,
    hashes: HashSet<String>,
    newest_version: u32,
}

/// An action in its latest state, with a hash in place of its arguments.
pub struct ActionSummary {
    pub action: Action,
    pub arguments_sha256: String,
    pub arguments_bytes: usize,
    /// Of its latest event.
    pub sequence: u32,
}

/// The record since the last conclusion.
#[derive(Default)]
pub struct TurnHistory {
    /// Those that were made.
    pub receipts: BTreeSet<usize>,
    /// Those that were made and not released.
    pub unreleased_receipts: BTreeSet<usize>,
    /// Those that began or ended.
    pub actions: BTreeSet<usize>,
    pub action_succeeded: bool,
    pub action_failed: bool,
    pub shortages: Vec<Shortage>,
    /// Items whose last Reserve met a shortage.
    pub short_items: HashSet<String>,
    pub denied_tools: BTreeSet<String>,
    pub failures: TurnFailures,
    pub last_found_nothing: bool,
}

impl TurnHistory {
    pub fn has_effect(&self) -> bool {
        self.action_succeeded || !self.unreleased_receipts.is_empty()
    }
}

pub fn without_arguments(action: &Action) -> Action {
    Action { arguments_json: String::new(), ..action.clone() }
}

impl RunHistory {
    pub fn has_seen(&self, id: &str, sha256: &str) -> bool {
        self.reads.get(id).is_some_and(|reads| reads.hashes.contains(sha256))
            || self.attachments.get(id).is_some_and(|attached| attached == sha256)
    }

    pub fn newest_version_read(&self, id: &str) -> u32 {
        self.reads.get(id).map_or(0, |reads| reads.newest_version)
    }

    pub fn receipt(&self, id: &str) -> Option<&Receipt> {
        self.receipt_indexes.get(id).map(|&index| &self.receipts[index])
    }

    pub fn unreleased_receipts(&self, item_id: &str) -> impl DoubleEndedIterator<Item = usize> {
        self.unreleased_by_item.get(item_id).into_iter().flatten().copied()
    }

    pub fn action(&self, id: &str) -> Option<(usize, &ActionSummary)> {
        self.action_indexes.get(id).map(|&index| (index, &self.actions[index]))
    }

    pub fn observe(&mut self, sequence: u32, kind: &Kind) {
        let turn = &mut self.turn;
        match kind {
            Kind::Searched(searched) => turn.last_found_nothing = searched.document_ids.is_empty(),
            Kind::Read(document) => self.observe_read(document),
            Kind::Missed(_) => turn.last_found_nothing = true,
            Kind::Reserved(receipt) => self.observe_receipt(receipt),
            Kind::Shortage(shortage) => {
                turn.last_found_nothing = false;
                turn.shortages.push(shortage.clone());
                turn.short_items.insert(shortage.item_id.clone());
                turn.failures.reserve_failed();
            }
            Kind::Released(receipt) => self.observe_release(receipt),
            Kind::Denied(tool) => {
                turn.denied_tools.insert(tool.clone());
                turn.failures.denied(tool);
            }
            Kind::Attached(document) => {
                self.attachments.insert(document.id.clone(), document.sha256.clone());
            }
            Kind::Action(action) => self.observe_action(sequence, action),
            Kind::Refused(_) | Kind::Prompt(_) | Kind::Expired(_) => {}
            Kind::Concluded(_) => {
                *turn = TurnHistory::default();
                self.conclusions += 1;
            }
            Kind::Adopted(_) | Kind::Delivery(_) => {}
            Kind::Restored(_) => self.restored = true,
        }
    }

    fn observe_read(&mut self, document: &Document) {
        self.turn.last_found_nothing = false;
        if !Document::is_attachment(&document.id) {
            let reads = self.reads.entry(document.id.clone()).or_default();
            reads.last_sha256.clone_from(&document.sha256);
            reads.hashes.insert(document.sha256.clone());
            reads.newest_version = reads.newest_version.max(document.version);
        }
    }

    fn observe_receipt(&mut self, receipt: &Receipt) {
        let (turn, index) = (&mut self.turn, self.receipts.len());
        turn.last_found_nothing = false;
        turn.receipts.insert(index);
        turn.unreleased_receipts.insert(index);
        turn.short_items.remove(&receipt.item_id);
        turn.failures.reserve_succeeded();
        self.receipt_indexes.insert(receipt.id.clone(), index);
        self.unreleased_by_item.entry(receipt.item_id.clone()).or_default().insert(index);
        self.receipts.push(receipt.clone());
    }

    fn observe_release(&mut self, released: &Receipt) {
        let Some(&index) = self.receipt_indexes.get(&released.id) else { return };
        let receipt = &mut self.receipts[index];
        receipt.released = true;
        self.unreleased_by_item.entry(receipt.item_id.clone()).or_default().remove(&index);
        self.turn.unreleased_receipts.remove(&index);
    }

    fn observe_action(&mut self, sequence: u32, action: &Action) {
        let summary = ActionSummary {
            action: without_arguments(action),
            arguments_sha256: text::sha256(&action.arguments_json),
            arguments_bytes: action.arguments_json.len(),
            sequence,
        };
        let index = *self.action_indexes.entry(action.id.clone()).or_insert(self.actions.len());
        match self.actions.get_mut(index) {
            Some(known) => *known = summary,
            None => self.actions.push(summary),
        }
        self.turn.actions.insert(index);
        self.pending.remove(&index);
        match action.state() {
            ActionState::Succeeded => {
                self.any_action_succeeded = true;
                self.turn.action_succeeded = true;
                self.turn.failures.action_succeeded(action);
            }
            ActionState::Failed => {
                self.turn.action_failed = true;
                self.turn.failures.action_failed(index, action);
            }
            ActionState::Pending | ActionState::Unspecified => {
                self.pending.insert(index);
            }
        }
    }
}
