//! What a model gets back, in few tokens. Other people's text stands in JSON strings, so it cannot pass for a result.

use bytes::Bytes;
use serde::Serialize;

use crate::api::{
    error::{Error, ErrorReason, Result},
    proto::{
        CheckReplyResponse, FinalizeResponse, ReadResponse, ReserveResponse, SearchResponse, ShortName,
        VerifyClaimResponse, decode, reserve_response,
    },
    quoting,
};

/// How many of the facts that a proposal lacks are spelled out.
const MISSING_SHOWN: usize = 20;
const REPLAY: &str = "Replay: you proposed this before, and nothing new was done or recorded. The answer then was:";
const SEND_REPLY: &str = "Send the user your reply unchanged, followed by this:";

pub enum Reply {
    Result(String),
    /// With what to mend.
    Refusal(String),
}

/// A refusal that repeats the model's own values. The mark keeps them from counting as evidence when a transcript
/// brings them back as a tool's result.
fn feedback(text: &str) -> Reply {
    Reply::Refusal(format!("{} {text}", CheckReplyResponse::FEEDBACK_MARK))
}

fn compact(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|error| Error::internal(error.to_string()))
}

/// Leaves out the members that say nothing.
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {{
        let mut object = serde_json::Map::new();
        $(
            let value = serde_json::json!($value);
            if !(value.is_null() || value == "" || value == false) {
                object.insert($key.to_owned(), value);
            }
        )*
        object
    }};
}

pub fn search(response: Bytes) -> Result<Reply> {
    let SearchResponse { hits, next_page_token } = decode(response)?;
    let brief = hits.into_iter().filter_map(|hit| {
        hit.document
            .map(|document| object! {"document_id": document.id, "title": document.title, "snippet": hit.snippet})
    });
    compact(&object! {"hits": brief.collect::<Vec<_>>(), "next_page_token": next_page_token}).map(Reply::Result)
}

pub fn read(response: Bytes) -> Result<Reply> {
    let page: ReadResponse = decode(response)?;
    let document = page.document.unwrap_or_default();
    let page = object! {
        "document_id": document.id,
        "title": document.title,
        "in_stock": page.stock.map(|stock| stock.available),
        "start_line": Some(page.start_line).filter(|&line| line > 1),
        "body": page.body,
        "next_page_token": page.next_page_token,
    };
    compact(&page).map(Reply::Result)
}

pub fn reserve(response: Bytes) -> Result<Reply> {
    let ReserveResponse { result, replayed } = decode(response)?;
    let result = result.map(|result| match result {
        reserve_response::Result::Receipt(receipt) => object! {
            "receipt": object! {"id": receipt.id, "quantity": receipt.quantity, "remaining": receipt.remaining, "released": receipt.released},
            "replayed": replayed,
        },
        reserve_response::Result::Shortage(short) => {
            object! {"shortage": object! {"requested": short.requested, "available": short.available}}
        }
    });
    compact(&result).map(Reply::Result)
}

pub fn finalize(response: Bytes) -> Result<Reply> {
    let FinalizeResponse { accepted, refusals, conclusion, missing, replayed, .. } = decode(response)?;
    let mut lines = Vec::new();
    if replayed {
        lines.push(REPLAY.to_owned());
    }
    if accepted {
        let conclusion = conclusion.unwrap_or_default();
        // The reply itself is not repeated: as a tool's result, the model's own words would be evidence.
        if !conclusion.reply.is_empty() {
            lines.push(SEND_REPLY.to_owned());
        }
        lines.push(conclusion.text);
        return Ok(Reply::Result(lines.join("\n")));
    }
    for refusal in &refusals {
        let message = refusal.message.trim_start_matches(CheckReplyResponse::FEEDBACK_MARK).trim_start();
        lines.push(format!("{}: {message}", refusal.reason().short_name()));
    }
    let missing: Vec<_> = (missing.into_iter().take(MISSING_SHOWN))
        .map(|fact| object! {"document_id": fact.document_id, "line": fact.line, "quote": fact.quote})
        .collect();
    if !missing.is_empty() {
        lines.push(format!("missing: {}", compact(&missing)?));
    }
    if let Some(conclusion) = conclusion {
        lines.push(format!("No steps are left, so the run has closed. Show the user this:\n{}", conclusion.text));
    }
    Ok(feedback(&lines.join("\n")))
}

pub fn verify_claim(response: Bytes) -> Result<Reply> {
    let check = decode::<VerifyClaimResponse>(response)?.check.unwrap_or_default();
    let verdict = check.verdict().short_name();
    Ok(match check.citation {
        Some(cited) => Reply::Result(compact(&object! {
            "verdict": verdict.to_lowercase(),
            "document_id": cited.document_id,
            "page": Some(cited.page).filter(|&page| page > 0),
            "line": cited.line,
            "before": cited.before,
            "quote": cited.quote,
            "reads_as": cited.reading,
            "after": cited.after,
        })?),
        None => feedback(&format!("{verdict}: {}", check.message)),
    })
}

pub fn failure(error: &Error) -> Reply {
    let next = match error.reason {
        ErrorReason::ToolDenied => " Do without it, or finalize with the outcome denied.",
        ErrorReason::UnknownDocument | ErrorReason::UnknownItem => {
            " Search for the right id, or finalize with the outcome not_found."
        }
        _ => "",
    };
    Reply::Refusal(format!("{}.{next}", quoting::visible(&error.message)))
}
