//! A conclusion says no more than the record shows, and a long conversation goes on.

mod conversations;
mod damage;
mod failures;
mod replays;
mod tokens;
mod wording;

use crate::support::*;

/// A claim that `tool` succeeded with these arguments.
fn did(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments_json": arguments.to_string()})
}

/// What an outcome gets when it is proposed with one claim of an action.
#[track_caller]
fn propose(run: &Run, outcome: &str, claim: &Value) -> String {
    decision(&run.finalize(outcome, json!({"actions": [claim]})))
}

/// The events of one kind, without their envelopes.
fn recorded(run: &Run, kind: &str) -> Value {
    run.events().as_array().unwrap().iter().filter_map(|event| event.get(kind).cloned()).collect()
}
