//! Loading the part of a run's record that a reply is checked against.

use std::{collections::HashSet, ops::ControlFlow};

use prost::Message;
use rusqlite::Connection;

use super::{
    actions,
    events::{self, By, INSTRUCTIONS, PROMPT},
};
use crate::{
    api::{
        error::Result,
        limits,
        proto::{ActionState, Conclusion, Event, Prompt, PromptKind, event::Kind},
    },
    checks::run::State,
};

/// How many of the system's prompts and lists of tools are looked up from before an excerpt.
const INSTRUCTIONS_KEPT: usize = 16;

/// The end of a record.
pub struct Excerpt {
    /// In order, as they are stored. Conclusions are empty, and refusals are left out.
    pub events: Vec<Event>,
    /// The size of the events and of the texts that they refer to.
    pub bytes: usize,
}

pub fn has_prompt(connection: &Connection, run: &State, key: &str) -> Result<bool> {
    Ok(events::latest(connection, run, PROMPT, By::Key(key))?.is_some())
}

/// The events after the sequence `after`, and the latest instructions from before them.
/// If they pass the limit on a reply's evidence, a prompt that says so stands for the oldest.
pub fn excerpt(connection: &Connection, run: &State, after: u32) -> Result<Excerpt> {
    let mut select = connection.prepare_cached(
        "SELECT number, iif(kind = 'concluded', NULL, event), kind = 'concluded' FROM events
         WHERE number > ? AND number <= ? AND kind <> 'refused' ORDER BY number DESC",
    )?;
    let mut rows = select.query([events::number(run.number, after), events::number(run.number, run.events)])?;
    let (mut excerpt, mut left_out) = (Excerpt { events: Vec::new(), bytes: 0 }, after);
    let mut counted = HashSet::new();
    while let Some(row) = rows.next()? {
        let (kind, stock) =
            if row.get(2)? { (Kind::Concluded(Conclusion::default()), None) } else { events::kind_and_stock(row, 1)? };
        let sequence = events::sequence(row)?;
        excerpt.bytes += kind.encoded_len()
            + match &kind {
                Kind::Read(text) | Kind::Attached(text) if counted.insert(text.sha256.clone()) => {
                    text.size_bytes as usize
                }
                Kind::Action(action) if action.state() == ActionState::Pending => {
                    actions::describe(connection, action.clone())?.arguments_bytes
                }
                _ => 0,
            };
        if excerpt.bytes > limits::RUN_EVIDENCE_BYTES {
            let missing = Prompt { kind: PromptKind::MissingHistory.into(), ..Prompt::default() };
            excerpt.events.push(Event { sequence, kind: Some(Kind::Prompt(missing)), ..Event::default() });
            left_out = sequence;
            break;
        }
        excerpt.events.push(Event { sequence, kind: Some(kind), stock, ..Event::default() });
    }
    let most = excerpt.events.len() + INSTRUCTIONS_KEPT;
    events::search(connection, run.number, left_out, (PROMPT, By::Subject(INSTRUCTIONS)), |sequence, kind| {
        let event = Event { sequence, kind: Some(kind), ..Event::default() };
        excerpt.bytes += event.encoded_len();
        excerpt.events.push(event);
        let has_room = excerpt.events.len() < most && excerpt.bytes < limits::RUN_EVIDENCE_BYTES;
        Ok(if has_room { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    excerpt.events.reverse();
    Ok(excerpt)
}
