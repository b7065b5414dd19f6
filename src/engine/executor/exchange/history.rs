//! GetHistory: what the record has of a conversation, and a request lacks.

use rusqlite::Connection;

use super::place::{Asked, Link};
use crate::{
    api::{
        error::Result,
        limits::{self, KIB},
        proto::{GetHistoryRequest, GetHistoryResponse},
        validate,
    },
    checks::{
        run::{State, hash},
        transcript::{self, Conversation, Item, Unreadable},
    },
    engine::{
        executor::{Caller, Executor, reads::Basis, step},
        store::{
            conversations::{self, Excerpt},
            exchanges::{self, By, StoredExchange},
            runs,
        },
    },
};

/// A history goes back over so many branchings.
const ANCESTORS: usize = 64;

/// The parts of runs that make a history, the latest first.
#[derive(Default)]
struct Parts {
    excerpts: Vec<(State, Excerpt)>,
    bytes: usize,
    has_gap: bool,
}

impl Executor {
    pub async fn get_history(&self, caller: &Caller, request: GetHistoryRequest) -> Result<GetHistoryResponse> {
        let GetHistoryRequest { response_id, run_id, labels, caller: sender, outline } = request;
        match outline {
            Some(_) => validate::optional_name("response_id", &response_id)?,
            None => validate::name("response_id", &response_id)?,
        }
        validate::optional_name("run_id", &run_id)?;
        let outline = outline.unwrap_or_default();
        let work_bytes = step::work_bytes(outline.steps.len() as u32);
        let asked = Asked {
            key: caller.key_number(),
            caller: hash([sender]),
            name: run_id,
            labels,
            previous: response_id,
            outline,
        };
        let place = self.compute(work_bytes, || self.readers.snapshot(|connection| asked.place(connection))).await?;
        let (earlier, new_steps) = match place.link {
            Link::Follows { earlier, new_steps: Some(new_steps), .. } => (Some(earlier), new_steps),
            Link::Repeats(same) if same.has_more => (Some(same), 0),
            Link::Unknown => (None, asked.outline.steps.len()),
            _ => return Ok(GetHistoryResponse::default()),
        };
        let calls =
            earlier.as_ref().filter(|_| !asked.previous.is_empty()).map(StoredExchange::response_calls).transpose()?;
        let work_bytes = step::work_bytes(earlier.as_ref().map_or(0, |earlier| earlier.events));
        let parts = self
            .compute(work_bytes, || self.readers.snapshot(|connection| parts(connection, asked.key, earlier)))
            .await?;
        let bytes = parts.bytes;
        let write = || {
            let mut history = Conversation::default();
            history.items.extend(parts.has_gap.then_some(Item::Unreadable(Unreadable::History)));
            for (run, excerpt) in parts.excerpts.into_iter().rev() {
                let Conversation { tools, items, .. } = self.conversation(&run, excerpt, &mut Basis::default())?;
                history.tools.extend(tools);
                history.items.extend(items);
            }
            history.items.extend(calls.unwrap_or_default().items);
            let transcript_json = transcript::write(&history, limits::RESPONSE_BYTES - KIB);
            Ok(GetHistoryResponse { transcript_json, new_steps: new_steps as u32 })
        };
        self.compute_whole(bytes, write).await
    }
}

/// Only the exchange's own ancestors, and never a sibling.
fn parts(connection: &Connection, key: i64, mut next: Option<StoredExchange>) -> Result<Parts> {
    let mut parts = Parts::default();
    while let Some(exchange) = next.filter(|_| parts.excerpts.len() < ANCESTORS && parts.bytes < limits::RESPONSE_BYTES)
    {
        let run = State { events: exchange.events, ..runs::known(connection, exchange.run)? };
        let excerpt = conversations::excerpt(connection, &run, exchange.after)?;
        parts.bytes += excerpt.bytes;
        parts.excerpts.push((run, excerpt));
        // A run keeps each text once, so a branch within it may lack one that a sibling had first.
        parts.has_gap |= exchange.after > 0;
        let Some(parent) = exchange.parent else { return Ok(parts) };
        next = exchanges::find(connection, key, By::Number(parent))?;
    }
    Ok(Parts { has_gap: true, ..parts })
}
