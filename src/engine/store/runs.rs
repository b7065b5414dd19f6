//! Rows of runs.

use prost::Message;
use rusqlite::{Connection, Row, params};

use super::{
    Transaction, decode,
    events::{self, Entry, EventNumber},
};
use crate::api::{
    clock::{self, Micros},
    error::Result,
    proto::{Rules, RunSummary},
};

macro_rules! select_run {
    ($rest:literal) => {
        concat!(
            "SELECT number, id, steps, events, refusals, argument_bytes, outcome, closed, create_time, rules FROM runs ",
            $rest
        )
    };
}

#[derive(Clone, Debug, Default)]
pub struct RunRow {
    /// 0 until the row is saved.
    pub number: i64,
    pub id: String,
    pub steps: u32,
    pub events: u32,
    pub refusals: u32,
    pub argument_bytes: u32,
    pub outcome: i32,
    pub closed: bool,
    pub create_time: Micros,
    pub rules: Rules,
}

impl RunRow {
    pub fn unsaved(id: &str, rules: Rules, now: Micros) -> Self {
        Self { id: id.to_owned(), rules, create_time: now, ..Self::default() }
    }

    pub fn find(connection: &Connection, id: &str) -> Result<Option<Self>> {
        connection.prepare_cached(select_run!("WHERE id = ?"))?.query_and_then([id], Self::from_row)?.next().transpose()
    }

    /// The first run after `number`.
    pub fn after(connection: &Connection, number: i64) -> Result<Option<Self>> {
        let mut select = connection.prepare_cached(select_run!("WHERE number > ? ORDER BY number LIMIT 1"))?;
        select.query_and_then([number], Self::from_row)?.next().transpose()
    }

    fn from_row(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            number: row.get(0)?,
            id: row.get(1)?,
            steps: row.get(2)?,
            events: row.get(3)?,
            refusals: row.get(4)?,
            argument_bytes: row.get(5)?,
            outcome: row.get(6)?,
            closed: row.get(7)?,
            create_time: row.get(8)?,
            rules: decode(row, 9)?,
        })
    }

    pub fn save(&mut self, transaction: &Transaction<'_>) -> Result<()> {
        let Self { number, id, steps, events, refusals, argument_bytes, outcome, closed, create_time, rules } = self;
        if *number == 0 {
            let rules = rules.encode_to_vec();
            let values =
                params![*id, *steps, *events, *refusals, *argument_bytes, *outcome, *closed, *create_time, rules];
            transaction.prepare_cached("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(values)?;
            *number = transaction.last_insert_rowid();
        } else {
            let mut update = transaction.prepare_cached(
                "UPDATE runs SET steps = ?, events = ?, refusals = ?, argument_bytes = ?, outcome = ?, closed = ?
                 WHERE number = ?",
            )?;
            update.execute(params![*steps, *events, *refusals, *argument_bytes, *outcome, *closed, *number])?;
        }
        Ok(())
    }

    /// Saves the row with one more event counted. The caller then inserts that event.
    pub fn next_event(&mut self, transaction: &Transaction<'_>) -> Result<EventNumber> {
        self.events += 1;
        self.save(transaction)?;
        Ok(EventNumber::new(self.number, self.events))
    }

    /// Saves the row and appends an event to the record.
    pub fn record(&mut self, transaction: &Transaction<'_>, entry: &Entry) -> Result<()> {
        let number = self.next_event(transaction)?;
        events::insert(transaction, number, entry)
    }
}

/// The runs before `number`, newest first, each with its number.
pub fn summaries(connection: &Connection, before: i64, limit: u32) -> Result<Vec<(i64, RunSummary)>> {
    let mut select = connection.prepare_cached(
        "SELECT number, id, closed, outcome, steps, refusals, create_time FROM runs
         WHERE number < ? ORDER BY number DESC LIMIT ?",
    )?;
    let summaries = select.query_map(params![before, limit], |row| {
        let summary = RunSummary {
            id: row.get(1)?,
            closed: row.get(2)?,
            outcome: row.get(3)?,
            steps: row.get(4)?,
            refusals: row.get(5)?,
            create_time: Some(clock::timestamp(row.get(6)?)),
        };
        Ok((row.get(0)?, summary))
    })?;
    Ok(summaries.collect::<Result<_, _>>()?)
}
