//! What happened in the current turn, and the little of earlier turns that a proposal needs.

use std::collections::HashSet;

use super::rules::{READ, SEARCH};
use crate::api::proto::{Action, ActionState, Receipt, Shortage, event::Kind};

#[derive(Default)]
pub struct Turn {
    /// Since the last conclusion, each at the place of its latest news.
    pub calls: Vec<Call>,
    /// From before it: the pending actions, and the actions and receipts that the proposal rests on.
    pub earlier: Vec<Call>,
    /// Set if the turn's last Search, Read or Reserve found nothing.
    pub(super) miss: Option<Miss>,
    pub(super) restored: bool,
}

/// A call of a tool that a conclusion must list.
#[derive(Clone)]
pub enum Call {
    Reserved(Receipt),
    Short(Shortage),
    Denied(String),
    Action(RecordedAction),
}

/// An action without its arguments, which can be large.
#[derive(Clone, Debug, Default)]
pub struct RecordedAction {
    pub action: Action,
    /// Equal arguments have the same. Empty if they were omitted.
    pub arguments_digest: String,
    pub arguments_bytes: usize,
}

pub(super) enum Miss {
    Query(String),
    Id(String),
}

impl Call {
    pub fn action(&self) -> Option<&Action> {
        if let Self::Action(recorded) = self { Some(&recorded.action) } else { None }
    }

    pub(super) fn is_action_in(&self, state: ActionState) -> bool {
        self.action().is_some_and(|action| action.state() == state)
    }

    /// Whether it is a receipt for the item that has not been released.
    pub fn holds(&self, item_id: &str) -> bool {
        matches!(self, Self::Reserved(receipt) if receipt.item_id == item_id && !receipt.released)
    }

    pub fn is_failure(&self) -> bool {
        match self {
            Self::Reserved(_) => false,
            Self::Short(_) => true,
            Self::Denied(tool) => tool != SEARCH && tool != READ,
            Self::Action(_) => self.is_action_in(ActionState::Failed),
        }
    }

    pub fn is_success(&self) -> bool {
        matches!(self, Self::Reserved(_)) || self.is_action_in(ActionState::Succeeded)
    }

    /// What was asked for, if that is known: a tool and the digest of its arguments, or no tool and an item.
    /// A success settles the earlier failures of the same request.
    pub fn request(&self) -> Option<(&str, &str)> {
        match self {
            Self::Reserved(Receipt { item_id, .. }) | Self::Short(Shortage { item_id, .. }) => Some(("", item_id)),
            Self::Action(RecordedAction { action, arguments_digest, .. }) if !arguments_digest.is_empty() => {
                Some((&action.tool, arguments_digest))
            }
            Self::Action(_) | Self::Denied(_) => None,
        }
    }

    fn is_effect(&self) -> bool {
        matches!(self, Self::Reserved(receipt) if !receipt.released) || self.is_action_in(ActionState::Succeeded)
    }
}

impl Turn {
    /// Takes in the turn's next event. `describe` gives what the event lacks of an action.
    pub fn observe<E>(
        &mut self,
        event: Kind,
        describe: impl FnOnce(Action) -> Result<RecordedAction, E>,
    ) -> Result<(), E> {
        if matches!(event, Kind::Searched(_) | Kind::Read(_) | Kind::Reserved(_) | Kind::Shortage(_)) {
            self.miss = None;
        }
        match event {
            Kind::Searched(search) if search.document_ids.is_empty() => self.miss = Some(Miss::Query(search.query)),
            Kind::Missed(id) => self.miss = Some(Miss::Id(id)),
            Kind::Reserved(receipt) => self.calls.push(Call::Reserved(receipt)),
            Kind::Released(released) => self.release(&released.id),
            Kind::Shortage(shortage) => self.calls.push(Call::Short(shortage)),
            Kind::Denied(tool) => self.calls.push(Call::Denied(tool)),
            Kind::Action(action) => {
                let is_same = |call: &Call| call.action().is_some_and(|begun| begun.id == action.id);
                let recorded = match self.calls.iter().rposition(is_same).map(|index| self.calls.remove(index)) {
                    Some(Call::Action(begun)) => RecordedAction { action, ..begun },
                    _ => describe(action)?,
                };
                self.calls.push(Call::Action(recorded));
            }
            Kind::Adopted(_) | Kind::Delivery(_) => {}
            Kind::Restored(_) => self.restored = true,
            Kind::Searched(_)
            | Kind::Read(_)
            | Kind::Attached(_)
            | Kind::Prompt(_)
            | Kind::Expired(_)
            | Kind::Refused(_)
            | Kind::Concluded(_) => {}
        }
        Ok(())
    }

    fn release(&mut self, receipt_id: &str) {
        for call in &mut self.calls {
            if let Call::Reserved(receipt) = call {
                receipt.released |= receipt.id == receipt_id;
            }
        }
    }

    /// The earlier calls, and then the turn's own.
    pub fn all_calls(&self) -> impl Iterator<Item = &Call> {
        self.earlier.iter().chain(&self.calls)
    }

    pub(super) fn pending(&self) -> impl Iterator<Item = &Action> {
        self.all_calls().filter(|call| call.is_action_in(ActionState::Pending)).filter_map(Call::action)
    }

    /// This turn's unreleased receipts and succeeded actions.
    pub(super) fn effects(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter().filter(|call| call.is_effect())
    }

    /// This turn's failures that no later success of the same request has settled, less the actions in `replaced`.
    pub(super) fn standing_failures(&self, replaced: &HashSet<&str>) -> Vec<&Call> {
        let (mut succeeded_later, mut failures) = (HashSet::new(), Vec::new());
        for call in self.calls.iter().rev() {
            if call.is_success() {
                succeeded_later.extend(call.request());
            }
            let is_settled = call.request().is_some_and(|request| succeeded_later.contains(&request));
            let is_replaced = call.action().is_some_and(|action| replaced.contains(action.id.as_str()));
            if call.is_failure() && !is_settled && !is_replaced {
                failures.push(call);
            }
        }
        failures.reverse();
        failures
    }
}
