//! Loading a run's current turn, in time that does not grow with the turns before it.

use std::{collections::BTreeMap, ops::ControlFlow};

use rusqlite::Connection;

use super::{
    actions,
    attachments::Attachment,
    events::{self, By, READ},
};
use crate::{
    api::{
        error::Result,
        proto::{Document, event::Kind},
    },
    checks::run::{Call, Reads, State, Turn},
};

/// The turn with the actions that are still pending from before it, and what it has read and attached, in order.
pub fn current(connection: &Connection, run: &State) -> Result<(Turn, Vec<Document>)> {
    let (mut turn, mut read) = (Turn::default(), Vec::new());
    events::observations(connection, run.number, run.last_conclusion + 1..=run.events, |kind| {
        if let Kind::Read(document) | Kind::Attached(document) = &kind {
            read.push(document.clone());
        }
        turn.observe(kind, |action| actions::describe(connection, action))
    })?;
    if run.pending_actions > 0 && run.last_conclusion > 0 {
        turn.earlier = actions::pending_from_earlier(connection, run)?.into_iter().map(Call::Action).collect();
    }
    Ok((turn, read))
}

/// What the turn has read, beside those of `wanted` that earlier turns did.
/// Each is an id with a hash, or with an empty one for the text that was read last.
pub fn reads<'a>(
    connection: &Connection,
    run: &State,
    in_turn: &[Document],
    wanted: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<Reads> {
    let (mut earlier, mut reads) = (BTreeMap::new(), Reads::default());
    for (id, sha256) in wanted.into_iter().filter(|_| run.last_conclusion > 0) {
        if Document::is_attachment(id) {
            if let Some(attachment) = Attachment::by_id(connection, run.number, id)? {
                reads.observe(attachment.document());
            }
            continue;
        }
        let subject = events::read_subject(id, sha256);
        let by = if sha256.is_empty() { By::Key(id) } else { By::Subject(&subject) };
        let first = |sequence, kind| Ok(ControlFlow::Break((sequence, kind)));
        if let Some((sequence, Kind::Read(document))) =
            events::search(connection, run.number, run.last_conclusion, (READ, by), first)?
        {
            earlier.insert(sequence, document);
        }
    }
    earlier.into_values().chain(in_turn.iter().cloned()).for_each(|document| reads.observe(document));
    Ok(reads)
}

/// All that the run has read and attached, which takes a pass over its record.
pub fn all_reads(connection: &Connection, run: &State) -> Result<Reads> {
    let mut reads = Reads::default();
    events::observations(connection, run.number, 1..=run.events, |kind| {
        if let Kind::Read(document) | Kind::Attached(document) = kind {
            reads.observe(document);
        }
        Ok(())
    })?;
    Ok(reads)
}
