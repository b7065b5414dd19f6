//! Rows of the record.

use std::ops::{ControlFlow, RangeInclusive};

use prost::Message;
use rusqlite::{Connection, Row, params};

use super::{Writable, damaged, decode, values::values};
use crate::{
    api::{
        clock::Micros,
        error::Result,
        proto::{Action, ActionState, Event, PromptKind, Stock, event::Kind},
    },
    checks::run::{Entry, EventId, State},
};

/// As in the schema's partial indexes.
const UNINDEXED_EVENTS: u32 = 64;

pub(super) const READ: &str = "read";
pub(super) const RESERVED: &str = "reserved";
pub(super) const RELEASED: &str = "released";
pub(super) const BEGUN: &str = "begun";
pub(super) const ENDED: &str = "ended";
pub(super) const PROMPT: &str = "prompt";
pub(super) const INSTRUCTIONS: &str = "instructions";
pub(super) const CONCLUDED: &str = "concluded";

/// The key of an event's row.
pub(super) fn number(run: i64, sequence: u32) -> i64 {
    run << 32 | i64::from(sequence)
}

pub(super) fn read_subject(id: &str, sha256: &str) -> String {
    format!("{sha256}{id}")
}

/// Inserts the entry's event and decision.
pub(super) fn insert(
    connection: &Writable<'_>,
    id: EventId,
    time: Micros,
    entry: &Entry,
    ledger: Option<i64>,
) -> Result<()> {
    let (key, digest) = (entry.key.as_ref(), entry.digest.as_ref());
    let subject;
    let (name, key, subject) = match &entry.kind {
        Kind::Searched(_) => ("searched", None, None),
        Kind::Read(document) => {
            subject = read_subject(&document.id, &document.sha256);
            (READ, Some(&document.id), Some(&subject))
        }
        Kind::Missed(_) => ("missed", None, None),
        Kind::Reserved(receipt) => (RESERVED, key, Some(&receipt.item_id)),
        Kind::Shortage(_) => ("shortage", None, None),
        Kind::Released(receipt) => (RELEASED, Some(&receipt.id), None),
        Kind::Denied(_) => ("denied", None, None),
        Kind::Attached(_) => ("attached", None, None),
        Kind::Action(action) => match action.state() {
            ActionState::Pending | ActionState::Unspecified => (BEGUN, key, None),
            ActionState::Succeeded => (ENDED, Some(&action.id), Some(&action.tool)),
            ActionState::Failed => (ENDED, Some(&action.id), None),
        },
        Kind::Adopted(_) => (BEGUN, key, None),
        Kind::Refused(_) => ("refused", None, digest),
        Kind::Concluded(_) => (CONCLUDED, key, digest),
        Kind::Prompt(prompt) if matches!(prompt.kind(), PromptKind::System | PromptKind::Tools) => {
            subject = INSTRUCTIONS.to_owned();
            (PROMPT, key, Some(&subject))
        }
        Kind::Prompt(_) => (PROMPT, key, None),
        Kind::Restored(_) => ("restored", None, None),
        Kind::Delivery(_) => ("delivery", None, None),
        Kind::Expired(_) => ("expired", None, None),
    };
    let mut event = match &entry.kind {
        Kind::Action(action) => encode(&Kind::Action(Action { arguments_json: String::new(), ..action.clone() })),
        other => encode(other),
    };
    if entry.stock.is_some() {
        // Encoded messages merge when they are joined.
        event.extend(Event { stock: entry.stock.clone(), ..Event::default() }.encode_to_vec());
    }
    let (number, decision) = (number(id.run, id.sequence), entry.decision.as_ref().map(Message::encode_to_vec));
    let values = values![number, name, time, key, subject, ledger, event, decision];
    connection.write("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
}

fn encode(kind: &Kind) -> Vec<u8> {
    let mut encoded = Vec::with_capacity(kind.encoded_len());
    kind.encode(&mut encoded);
    encoded
}

pub(super) fn kind(row: &Row<'_>, column: usize) -> Result<Kind> {
    Ok(kind_and_stock(row, column)?.0)
}

pub(super) fn kind_and_stock(row: &Row<'_>, column: usize) -> Result<(Kind, Option<Stock>)> {
    let Event { kind, stock, .. } = decode(row, column)?;
    Ok((kind.ok_or_else(|| damaged("an event is empty"))?, stock))
}

/// The event as it is stored.
pub fn get(connection: &Connection, id: EventId) -> Result<Option<Kind>> {
    let mut select = connection.prepare_cached("SELECT event FROM events WHERE number = ?")?;
    select.query_and_then([number(id.run, id.sequence)], |row| kind(row, 0))?.next().transpose()
}

/// What finds events among their kind in their run. The schema says what each kind has.
#[derive(Clone, Copy)]
pub(super) enum By<'a> {
    Key(&'a str),
    Subject(&'a str),
}

macro_rules! lookups {
    ($column:literal) => {
        (
            concat!(
                "SELECT number, event FROM events INDEXED BY events_by_", $column,
                " WHERE number >> 32 = ?1 >> 32 AND number & 0xffffffff > 64 AND number BETWEEN ?1 AND ?2 AND kind = ?3 AND ",
                $column, " = ?4 ORDER BY number DESC"
            ),
            concat!(
                "SELECT number, event FROM events WHERE number BETWEEN ?1 AND ?2 AND kind = ?3 AND ",
                $column, " = ?4 ORDER BY number DESC"
            ),
        )
    };
}

/// Visits the run's matching events up to the sequence `until`, newest first, until `visit` breaks with a value.
pub(super) fn search<T>(
    connection: &Connection,
    run: i64,
    until: u32,
    (name, by): (&str, By<'_>),
    mut visit: impl FnMut(u32, Kind) -> Result<ControlFlow<T>>,
) -> Result<Option<T>> {
    let ((indexed, scanned), value) = match by {
        By::Key(key) => (lookups!("key"), key),
        By::Subject(subject) => (lookups!("subject"), subject),
    };
    let parts = [(indexed, UNINDEXED_EVENTS + 1..=until), (scanned, 1..=until.min(UNINDEXED_EVENTS))];
    for (select, sequences) in parts.into_iter().filter(|(_, sequences)| !sequences.is_empty()) {
        let mut select = connection.prepare_cached(select)?;
        let mut rows =
            select.query(params![number(run, *sequences.start()), number(run, *sequences.end()), name, value])?;
        while let Some(row) = rows.next()? {
            if let ControlFlow::Break(found) = visit(sequence(row)?, kind(row, 1)?)? {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

/// From a row that starts with `number`.
pub(super) fn sequence(row: &Row<'_>) -> Result<u32> {
    Ok(row.get::<_, i64>(0)? as u32)
}

/// The run's latest matching event, with its sequence.
pub(super) fn latest(connection: &Connection, run: &State, name: &str, by: By<'_>) -> Result<Option<(u32, Kind)>> {
    search(connection, run.number, run.events, (name, by), |sequence, kind| Ok(ControlFlow::Break((sequence, kind))))
}

/// Visits the stored events that say what the run observed and did. Decisions and prompts, which can be large, are left out.
pub(super) fn observations(
    connection: &Connection,
    run: i64,
    sequences: RangeInclusive<u32>,
    mut visit: impl FnMut(Kind) -> Result<()>,
) -> Result<()> {
    let mut select = connection.prepare_cached(
        "SELECT event FROM events WHERE number BETWEEN ? AND ? AND kind NOT IN ('refused', 'concluded', 'prompt') ORDER BY number",
    )?;
    let mut rows = select.query([number(run, *sequences.start()), number(run, *sequences.end())])?;
    while let Some(row) = rows.next()? {
        visit(kind(row, 0)?)?;
    }
    Ok(())
}
