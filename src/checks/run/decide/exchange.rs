//! RecordExchange: the replies that the gateway checked become refusals and conclusions.

use super::{
    FinalizeInputs,
    append::{prompt, record_if_open},
    finalize,
};
use crate::{
    api::{
        error::Result,
        proto::{CheckReplyResponse, FinalizeRequest, Outcome, PromptKind, ReplyTry, event::Kind},
    },
    checks::{
        run::{Proposal, Reads, Requirements, State, Step, Turn},
        transcript::Item,
    },
};

/// What an exchange adds to the record after its request's messages.
pub enum Utterance {
    /// It is refused, or ends the turn.
    Proposed(Box<Proposal>, Option<CheckReplyResponse>),
    /// It was delivered, and the turn goes on or is ended by what follows.
    Delivered(String),
}

/// `delivered` is the response's items. A response that calls a tool does not end the turn, and one that was
/// delivered although it failed ends it with no answer confirmed.
pub fn utterances(tries: Vec<ReplyTry>, delivered: &[Item]) -> Result<Vec<Utterance>> {
    let has_calls = delivered.iter().any(|item| matches!(item, Item::Call(call) if !call.is_vendors));
    let words = delivered
        .iter()
        .filter_map(|item| if let Item::Reply(reply) = item { Some(reply.text.as_str()) } else { None });
    let words = words.collect::<Vec<_>>().join("\n\n");
    let propose = |outcome: Outcome, reply, check| -> Result<_> {
        let request = FinalizeRequest { outcome: outcome.into(), reply, keep_open: true, ..FinalizeRequest::default() };
        Ok(Utterance::Proposed(Box::new(Proposal::parse(request, true)?), check))
    };

    let (mut utterances, mut passed) = (Vec::new(), None);
    for ReplyTry { reply, check } in tries.into_iter().filter(|tried| !tried.reply.trim().is_empty()) {
        let check = check.unwrap_or_default();
        if !check.passed {
            utterances.push(propose(Outcome::Replied, reply, Some(check))?);
        } else if reply.trim() == words.trim() {
            passed = Some((reply, check));
        }
    }
    match passed {
        _ if words.trim().is_empty() => {}
        _ if has_calls => utterances.push(Utterance::Delivered(words)),
        Some((reply, check)) => utterances.push(propose(Outcome::Replied, reply, Some(check))?),
        None => utterances.extend([Utterance::Delivered(words), propose(Outcome::Abstain, String::new(), None)?]),
    }
    Ok(utterances)
}

pub fn record_delivered(state: &State, words: &str) -> Step<()> {
    record_if_open(state, Kind::Prompt(prompt(PromptKind::Assistant, words)).into())
}

/// The gateway's check stands, since that is the one that the caller was answered by.
pub fn record_proposed(
    state: &State,
    turn: &Turn,
    proposal: &Proposal,
    reply: Option<&CheckReplyResponse>,
) -> Step<()> {
    let (reads, requirements) = (&Reads::default(), &Requirements::default());
    let inputs = FinalizeInputs {
        turn,
        reads,
        requirements,
        claims: &[],
        checks: &[],
        named: &[],
        missing_actions: &[],
        previous: None,
        reply,
    };
    finalize(state, proposal, &inputs).map(drop)
}
