//! What a model is told when a call fails: the cause, and the step that fixes it.

use crate::api::{
    error::{Error, ErrorReason},
    quoting,
};

const START_ANEW: &str = "To start a new run, call search or read without run_handle, and read again what you need.";
const ASK_FOR_A_RUN: &str = "Only the application can start another, so tell the user that you cannot go on.";

pub fn ends_run(error: &Error) -> bool {
    matches!(error.reason, ErrorReason::RunClosed | ErrorReason::RunErased | ErrorReason::UnknownRun)
}

pub fn for_error(error: &Error, holds_token: bool) -> String {
    let cause = quoting::visible(&error.message);
    let next = match error.reason {
        _ if ends_run(error) => return for_lost_run(error.reason, holds_token),
        ErrorReason::ToolDenied => "Do without it, or finalize with the outcome denied.",
        ErrorReason::UnknownDocument | ErrorReason::UnknownItem => {
            "Search for the right id, or finalize with the outcome not_found."
        }
        ErrorReason::BudgetSpent => "Finalize with what you have, or with the outcome abstain.",
        ErrorReason::KeyReused => "For another reservation, give a new idempotency_key.",
        ErrorReason::DeadlinePassed => "Send the same call again; a repeated reserve takes nothing more.",
        ErrorReason::BadCredential | ErrorReason::OutOfBounds => {
            "No call can fix this. Tell the user that these tools need a harness key or a run token that is valid."
        }
        _ => return format!("{cause}."),
    };
    format!("{cause}. {next}")
}

/// The API's own messages name a run's id and StartRun, neither of which a model has.
fn for_lost_run(reason: ErrorReason, holds_token: bool) -> String {
    let cause = match reason {
        ErrorReason::RunClosed => "This run is closed.",
        ErrorReason::RunErased => "This run has been erased.",
        _ if holds_token => "This run no longer exists.",
        _ => "No run has this run_handle. If an earlier result gave you one, copy it exactly.",
    };
    format!("{cause} {}", if holds_token { ASK_FOR_A_RUN } else { START_ANEW })
}
