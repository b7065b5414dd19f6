//! What a command gives: entries for the record, and a reply.

use std::sync::Arc;

use crate::{
    api::{
        error::{Error, Result},
        proto::{Decision, Stock, event::Kind},
    },
    checks::text::Text,
};

/// An event, with what is stored beside it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    /// The idempotency key that it uses up.
    pub key: Option<String>,
    /// A hash that equal requests share: of a proposal, or of a new action's arguments.
    pub digest: Option<String>,
    pub decision: Option<Box<Decision>>,
    pub attachment: Option<NewAttachment>,
    /// What a Read of an item showed.
    pub stock: Option<Stock>,
}

/// The text behind an `attached` event.
#[derive(Clone, Debug)]
pub struct NewAttachment {
    pub title: String,
    pub text: Arc<Text>,
    /// An action's result counts against no limit, since the action has already run.
    pub is_result: bool,
}

impl From<Kind> for Entry {
    fn from(kind: Kind) -> Self {
        Self { kind, key: None, digest: None, decision: None, attachment: None, stock: None }
    }
}

/// The entries are recorded even if the reply is an error: a denial is on the record.
#[derive(Debug)]
pub struct Step<R> {
    pub entries: Vec<Entry>,
    pub reply: Result<R>,
}

impl<R> Step<R> {
    pub(super) fn recording(entry: impl Into<Entry>, reply: Result<R>) -> Self {
        Self { entries: vec![entry.into()], reply }
    }

    /// A reply that changes nothing.
    pub fn unrecorded(reply: Result<R>) -> Self {
        Self { entries: Vec::new(), reply }
    }

    pub fn map<T>(self, convert: impl FnOnce(R) -> T) -> Step<T> {
        Step { entries: self.entries, reply: self.reply.map(convert) }
    }
}

impl<R> From<Error> for Step<R> {
    fn from(error: Error) -> Self {
        Self::unrecorded(Err(error))
    }
}
