//! Rows of the record.

use std::mem::take;

use prost::Message;
use rusqlite::{Connection, Params, Row, ToSql, params, types::Assign};

use super::{Transaction, damaged, decode, runs::RunRow};
use crate::api::{
    clock::{self, Micros},
    error::Result,
    proto::{Conclusion, Event, FinalizeResponse, event::Kind},
};

/// Above what the limits on steps and attachments let a run record.
const EVENTS_PER_RUN: i64 = 10_000;

/// An event's key: its run and its sequence in one integer.
#[derive(Clone, Copy, Debug)]
pub struct EventNumber(i64);

impl EventNumber {
    pub fn new(run: i64, sequence: u32) -> Self {
        Self(run * EVENTS_PER_RUN + i64::from(sequence))
    }

    /// The first and the last key that a run's events can have.
    pub fn range(run: i64) -> (Self, Self) {
        (Self::new(run, 1), Self::new(run + 1, 0))
    }

    pub fn run(self) -> i64 {
        self.0 / EVENTS_PER_RUN
    }

    /// The id of the receipt or action that the event starts. After a restore, a number can be given
    /// out a second time; the time keeps an id from before it from naming the newcomer.
    pub fn id(self, kind: char, time: Micros) -> String {
        format!("{kind}{:x}-{time:x}", self.0)
    }

    /// The event that an id points at. The caller compares the id that it finds there.
    pub fn from_id(id: &str) -> Option<Self> {
        let (number, _time) = id.get(1..)?.split_once('-')?;
        i64::from_str_radix(number, 16).ok().map(Self)
    }
}

impl ToSql for EventNumber {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        self.0.to_sql(parameter)
    }
}

/// An event to append, encoded, with the columns that go beside it.
pub struct Entry {
    name: &'static str,
    event: Vec<u8>,
    key: Option<String>,
    ledger: Option<i64>,
    reply: Option<Vec<u8>>,
}

impl Entry {
    pub fn new(kind: &Kind) -> Self {
        let mut event = Vec::with_capacity(kind.encoded_len());
        kind.encode(&mut event);
        Self { name: name(kind), event, key: None, ledger: None, reply: None }
    }

    pub fn keyed(self, key: &str) -> Self {
        Self { key: Some(key.to_owned()), ..self }
    }

    pub fn with_ledger_entry(self, number: i64) -> Self {
        Self { ledger: Some(number), ..self }
    }

    pub fn with_reply(self, reply: &FinalizeResponse) -> Self {
        Self { reply: Some(reply.encode_to_vec()), ..self }
    }
}

/// A conclusion is stored without the receipts and actions, which the events before it give.
pub fn concluded(conclusion: &mut Conclusion) -> Entry {
    let given = (take(&mut conclusion.receipts), take(&mut conclusion.actions));
    let kind = Kind::Concluded(take(conclusion));
    let entry = Entry::new(&kind);
    if let Kind::Concluded(lent) = kind {
        *conclusion = Conclusion { receipts: given.0, actions: given.1, ..lent };
    }
    entry
}

fn name(kind: &Kind) -> &'static str {
    match kind {
        Kind::Searched(_) => "searched",
        Kind::Read(_) => "read",
        Kind::Missed(_) => "missed",
        Kind::Reserved(_) => "reserved",
        Kind::Shortage(_) => "shortage",
        Kind::Released(_) => "released",
        Kind::Denied(_) => "denied",
        Kind::Attached(_) => "attached",
        Kind::Action(_) => "action",
        Kind::Refused(_) => "refused",
        Kind::Concluded(_) => "concluded",
        Kind::Restored(_) => "restored",
    }
}

pub fn insert(transaction: &Transaction<'_>, number: EventNumber, entry: &Entry) -> Result<()> {
    let values = params![number, entry.name, transaction.now, entry.key, entry.ledger, entry.event, entry.reply];
    transaction.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
    Ok(())
}

fn kind(row: &Row<'_>, column: usize) -> Result<Kind> {
    decode::<Event>(row, column)?.kind.ok_or_else(|| damaged("an event is empty"))
}

fn first_kind(connection: &Connection, select: &str, values: impl Params) -> Result<Option<Kind>> {
    connection.prepare_cached(select)?.query_and_then(values, |row| kind(row, 0))?.next().transpose()
}

pub fn get(connection: &Connection, number: EventNumber) -> Result<Option<Kind>> {
    first_kind(connection, "SELECT event FROM events WHERE number = ?", [number])
}

/// The run's event of the kind with this name, and with this key.
pub fn find(connection: &Connection, run: &RunRow, name: &str, key: &str) -> Result<Option<Kind>> {
    if run.events == 0 {
        return Ok(None);
    }
    let (first, last) = EventNumber::range(run.number);
    let select = "SELECT event FROM events WHERE number BETWEEN ? AND ? AND kind = ? AND key = ?";
    first_kind(connection, select, params![first, last, name, key])
}

/// Visits the run's events up to `sequence` for what they say of its state. Proposals can be large,
/// so a refusal is left out and a conclusion is given empty.
pub fn replay(connection: &Connection, run: &RunRow, sequence: u32, mut visit: impl FnMut(Kind)) -> Result<()> {
    let mut select = connection.prepare_cached(
        "SELECT kind = 'concluded', iif(kind = 'concluded', NULL, event) FROM events
         WHERE number BETWEEN ? AND ? AND kind <> 'refused' ORDER BY number",
    )?;
    let mut rows = select.query([EventNumber::new(run.number, 1), EventNumber::new(run.number, sequence)])?;
    while let Some(row) = rows.next()? {
        visit(if row.get(0)? { Kind::Concluded(Conclusion::default()) } else { kind(row, 1)? });
    }
    Ok(())
}

/// Visits the run's events after `sequence`, as they are stored, until `visit` returns false.
pub fn scan(connection: &Connection, run: &RunRow, sequence: u32, mut visit: impl FnMut(Event) -> bool) -> Result<()> {
    let mut select = connection
        .prepare_cached("SELECT number, time, event FROM events WHERE number > ? AND number <= ? ORDER BY number")?;
    let mut rows = select.query([EventNumber::new(run.number, sequence), EventNumber::new(run.number, run.events)])?;
    while let Some(row) = rows.next()? {
        let sequence = (row.get::<_, i64>(0)? % EVENTS_PER_RUN) as u32;
        if !visit(Event {
            sequence,
            time: Some(clock::timestamp(row.get(1)?)),
            kind: Some(kind(row, 2)?),
            decision: None,
        }) {
            break;
        }
    }
    Ok(())
}

/// A stored answer to Finalize.
pub struct Judged {
    pub sequence: u32,
    /// `Refused` or `Concluded`.
    pub kind: Kind,
    pub request_sha256: Option<String>,
    pub reply: FinalizeResponse,
}

/// The run's latest conclusion, or its latest refusal too if `or_refusal`.
pub fn last_judged(connection: &Connection, run: &RunRow, or_refusal: bool) -> Result<Option<Judged>> {
    if run.outcome == 0 && (run.refusals == 0 || !or_refusal) {
        return Ok(None);
    }
    let mut select = connection.prepare_cached(
        "SELECT number - ?1, event, key, reply FROM events
         WHERE number > ?1 AND number <= ?2 AND (kind = 'concluded' OR kind = 'refused' AND ?3)
         ORDER BY number DESC LIMIT 1",
    )?;
    let values = params![EventNumber::new(run.number, 0), EventNumber::new(run.number, run.events), or_refusal];
    let read = |row: &Row<'_>| {
        Ok(Judged { sequence: row.get(0)?, kind: kind(row, 1)?, request_sha256: row.get(2)?, reply: decode(row, 3)? })
    };
    select.query_and_then(values, read)?.next().transpose()
}
