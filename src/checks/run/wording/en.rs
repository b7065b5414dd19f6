//! English.

use super::phrase::Phrase;
use crate::api::proto::ActionState;

pub(super) fn say(phrase: &Phrase) -> String {
    match phrase {
        Phrase::Info { card } => format!("Here are the details of {card}."),
        Phrase::Reserved { card } => format!("The reservation of {card} is confirmed."),
        Phrase::Insufficient { card } => format!("There is not enough of {card} in stock."),
        Phrase::NoHit { query } => format!("The search for {query} found nothing."),
        Phrase::NoSuchId { id } => format!("{id} was not found."),
        Phrase::Denied => "The assistant was not allowed to do this.".into(),
        Phrase::Abstain { idle: true } => "No answer is confirmed.".into(),
        Phrase::Abstain { idle: false } => "No answer is confirmed. This is what the record shows.".into(),
        Phrase::Answered { has_quotes: true } => "The assistant cites the passages below.".into(),
        Phrase::Answered { has_quotes: false } => "The assistant found no answer.".into(),
        Phrase::Done => "This has been done.".into(),
        Phrase::Failed => "This did not work.".into(),
        Phrase::Partial => "Only part of this has been done.".into(),
        Phrase::Unconfirmed => "It is not known whether this took effect.".into(),
        Phrase::Exhausted => "The assistant ran out of steps before it had an answer.".into(),
        Phrase::Replied { mentions: 0, .. } => "The reply has no action, value or quote to check.".into(),
        Phrase::Replied { supported, doubtful, mentions, is_faultless } => {
            let rest = match (doubtful, is_faultless) {
                (0, true) => ", and speaks against none".into(),
                (0, false) => String::new(),
                _ => format!(", and leaves {doubtful} in doubt"),
            };
            format!("The record bears out {supported} of the reply's {mentions} actions, values and quotes{rest}.")
        }
        Phrase::Unchanged { before_too: true } => " No change was recorded.".into(),
        Phrase::Unchanged { before_too: false } => " No further change was recorded.".into(),
        Phrase::Restored => "The record was restored from a backup, and may lack later steps.".into(),
        Phrase::Receipt { item, quantity, id, released } => {
            let since = if *released { ", and since given back" } else { "" };
            format!("{quantity} of {item} reserved{since} (receipt {id}).")
        }
        Phrase::Shortage { item, requested, available } => {
            format!("{requested} of {item} could not be reserved, with {available} in stock.")
        }
        Phrase::Denial { tool } => format!("{tool} was not allowed."),
        Phrase::Action { tool, state, error } => {
            let ending = match state {
                ActionState::Succeeded => "succeeded",
                ActionState::Failed => "failed",
                ActionState::Pending | ActionState::Unspecified => "was started, and has not reported back",
            };
            format!("{tool} {ending}{}.", reported(error.as_deref()))
        }
        Phrase::ReplacedAction { tool, error } => {
            format!("An earlier try of {tool} failed{}.", reported(error.as_deref()))
        }
        Phrase::Requested { members } => format!("Requested: {members}"),
        Phrase::Returned { members } => format!("Result: {members}"),
        Phrase::MoreValues { count } => format!("{count} not shown"),
        Phrase::Earlier => "From earlier in this conversation:".into(),
        Phrase::Sources => "Quoted from the sources:".into(),
        Phrase::Quote { sentence, title, version, page, line } => {
            let page = if *page == 0 { String::new() } else { format!("page {page}, ") };
            format!("{sentence} ({title}, version {version}, {page}line {line})")
        }
        Phrase::NotChecked { has_quotes, has_reply } => {
            let words = if *has_reply { "what the reply means" } else { "the assistant's own words" };
            let sources = if *has_quotes { " whether the sources are right," } else { "" };
            format!("Not checked: {words},{sources} and whether this is what you asked for.")
        }
        Phrase::NotEnoughEvidence => "Not enough evidence to answer.".into(),
    }
}

fn reported(error: Option<&str>) -> String {
    error.map(|error| format!(", and reported {error}")).unwrap_or_default()
}
