//! A run as a state machine.
//!
//! Each function of [`decide`] takes the run's [`State`], a command and its inputs, and gives the entries to record and
//! the reply. [`State::apply`] takes an entry in. Whoever stores a run only gathers inputs and appends.

mod conclusion;
mod conversation;
mod coverage;
pub mod decide;
mod entry;
mod expiry;
mod findings;
mod ids;
mod judge;
mod matching;
mod outcome;
mod outline;
mod own_labels;
mod proposal;
mod reads;
mod remedy;
mod rules;
mod state;
mod turn;
mod wording;

#[cfg(test)]
mod tests;

pub use self::{
    conversation::{StoredTexts, conversation},
    coverage::{RequiredFact, Requirements},
    entry::{Entry, NewAttachment, Step},
    ids::{EventId, attachment_document, attachment_number},
    matching::{ActionMatcher, ActionPattern, NamedAction},
    outcome::RequiredFacts,
    outline::{Digests, hash, last_and_repeated, start_of_last},
    own_labels::{MODEL_LABEL, USER_LABEL, identity, with_own_labels},
    proposal::Proposal,
    reads::Reads,
    rules::{READ, RESERVE, SEARCH},
    state::{Met, State, Usage},
    turn::{Call, RecordedAction, Turn},
    wording::Language,
};

/// The version of the rules in this module, which each decision names. A change of any verdict raises it.
pub const RULES_VERSION: u32 = 3;
