//! One function for each command: a state, the command and its inputs give entries and a reply.
//!
//! A step is checked in this order: arguments, replay, whether the run is closed, budget, tool, existence.

mod action;
mod append;
mod attach;
mod exchange;
mod expire;
mod finalize;
mod lookup;
mod reserve;

pub use self::{
    action::{BeginAction, CallRequest, Ending, arguments_digest, begin_action, end_action},
    append::{NewCall, NewItem, append_call, append_prompt, append_result, new_items},
    attach::{attach, hashed},
    exchange::{Utterance, record_delivered, record_delivery, record_proposed, utterances},
    expire::expire,
    finalize::{Earlier, FinalizeInputs, StoredDecision, close_restored, earlier_decision, finalize, replay},
    lookup::{no_current_document, read, search},
    reserve::{ReserveInputs, release, reserve, reserve_key},
};
use super::{State, Step};
use crate::api::{
    error::{Error, ErrorReason},
    proto::event::Kind,
    quoting,
};

/// The step that refuses the tool, if the run's rules do not allow it.
fn denial<R>(state: &State, tool: &str) -> Option<Step<R>> {
    if state.rules.allows_tool(tool) {
        return None;
    }
    let message = format!("the run's rules do not allow the tool {}", quoting::name(tool));
    Some(Step::recording(Kind::Denied(tool.to_owned()), Err(Error::new(ErrorReason::ToolDenied, message))))
}
