//! Rows of the gateway's exchanges.

use rusqlite::{Connection, Row, params};

use super::{Writable, values::values};
use crate::{
    api::error::Result,
    checks::{
        run::Digests,
        transcript::{self, Conversation},
    },
};

/// So many of the newest exchanges with one hash are looked at. Many conversations open alike.
pub const ALIKE: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct StoredExchange {
    pub number: i64,
    pub run: i64,
    /// Its history is that of its parent, and then the run's events after `after`, up to `events`.
    pub parent: Option<i64>,
    pub after: u32,
    pub events: u32,
    /// No other request has been recorded in its run since.
    pub is_last: bool,
    pub is_named: bool,
    /// Its history has more than its request had.
    pub has_more: bool,
    /// How many steps have come since the first request of its conversation.
    pub seen_steps: u32,
    /// Its request had a label that tells whose it is.
    pub has_labels: bool,
    pub id: Option<i64>,
    pub is_answered: bool,
    pub caller: i64,
    pub digests: Digests,
    pub response_id: Option<String>,
    pub calls: String,
}

impl StoredExchange {
    /// The calls of its response, if the vendor keeps the history.
    pub fn response_calls(&self) -> Result<Conversation> {
        if self.calls.is_empty() { Ok(Conversation::default()) } else { transcript::read(&self.calls) }
    }

    pub fn seen_before_response(&self) -> u32 {
        self.seen_steps.saturating_sub(self.digests.response_steps)
    }
}

pub(super) fn pack(hashes: &[i64]) -> Vec<u8> {
    hashes.iter().flat_map(|hash| hash.to_le_bytes()).collect()
}

pub(super) fn unpack(bytes: &[u8]) -> Vec<i64> {
    bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect()
}

/// In the order in which `from_row` reads them. Finding a column by its name would cost more than the query.
const COLUMNS: &str = "exchanges.number, run, parent, after, exchanges.events, is_last, is_named, has_more, seen_steps,
    has_labels, exchanges.id, is_answered, caller, asked, instructions, results, said, tail, recent, response_steps,
    response_id, calls";

fn from_row(row: &Row<'_>) -> rusqlite::Result<StoredExchange> {
    Ok(StoredExchange {
        number: row.get(0)?,
        run: row.get(1)?,
        parent: row.get(2)?,
        after: row.get(3)?,
        events: row.get(4)?,
        is_last: row.get(5)?,
        is_named: row.get(6)?,
        has_more: row.get(7)?,
        seen_steps: row.get(8)?,
        has_labels: row.get(9)?,
        id: row.get(10)?,
        is_answered: row.get(11)?,
        caller: row.get(12)?,
        digests: Digests {
            asked: row.get(13)?,
            instructions: row.get(14)?,
            results: row.get(15)?,
            said: row.get(16)?,
            tail: row.get(17)?,
            recent: unpack(&row.get::<_, Vec<u8>>(18)?),
            response_steps: row.get(19)?,
        },
        response_id: row.get(20)?,
        calls: row.get(21)?,
    })
}

/// What exchanges are found by.
#[derive(Clone, Copy)]
pub enum By<'a> {
    Number(i64),
    Run(i64),
    Id(i64),
    Tail(i64),
    ResponseId(&'a str),
    /// These two find only the last exchanges of their runs.
    Asked(i64),
    Said(i64),
}

/// Goes through the exchanges in the runs of a key, the newest first, until `pick` makes something of one.
pub fn find_map<T>(
    connection: &Connection,
    key: i64,
    by: By<'_>,
    mut pick: impl FnMut(StoredExchange) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let (condition, value): (&str, &dyn rusqlite::ToSql) = match &by {
        By::Number(number) => ("exchanges.number = ?", number),
        By::Run(run) => ("run = ?", run),
        By::Id(id) => ("exchanges.id = ?", id),
        By::Tail(tail) => ("tail = ?", tail),
        By::ResponseId(id) => ("response_id = ?", id),
        By::Asked(asked) => ("is_last AND asked = ?", asked),
        By::Said(said) => ("is_last AND said = ?", said),
    };
    let select = format!(
        "SELECT {COLUMNS} FROM exchanges CROSS JOIN runs ON runs.number = run WHERE {condition} AND key = ?
         ORDER BY exchanges.number DESC LIMIT {ALIKE}"
    );
    let mut select = connection.prepare_cached(&select)?;
    for exchange in select.query_map(params![value, key], from_row)? {
        if let Some(picked) = pick(exchange?)? {
            return Ok(Some(picked));
        }
    }
    Ok(None)
}

pub fn find(connection: &Connection, key: i64, by: By<'_>) -> Result<Option<StoredExchange>> {
    find_map(connection, key, by, |exchange| Ok(Some(exchange)))
}

/// All those of a run.
pub fn of_run(connection: &Connection, run: i64) -> Result<Vec<StoredExchange>> {
    let mut select = connection.prepare_cached(&format!("SELECT {COLUMNS} FROM exchanges WHERE run = ?"))?;
    Ok(select.query_map([run], from_row)?.collect::<Result<_, _>>()?)
}

/// A new request is being recorded in the run. The last one may have been repeated, but hardly 64 times.
pub fn supersede(connection: &Writable<'_>, run: i64) -> Result<()> {
    let update = "UPDATE exchanges SET is_last = 0 WHERE number IN (
        SELECT number FROM exchanges WHERE run = ? ORDER BY number DESC LIMIT 64) AND is_last";
    connection.write(update, values![run])?;
    Ok(())
}

/// With the number 0, it is a new row.
pub fn save(connection: &Writable<'_>, exchange: &StoredExchange) -> Result<()> {
    let StoredExchange {
        number,
        run,
        parent,
        after,
        events,
        is_last,
        is_named,
        has_more,
        has_labels,
        id,
        is_answered,
        caller,
        ..
    } = exchange;
    let Digests { asked, instructions, results, said, tail, recent, response_steps } = &exchange.digests;
    let replace =
        "REPLACE INTO exchanges VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    #[rustfmt::skip]
    let values = values![
        number, run, parent, after, events, is_last, is_named, has_more, exchange.seen_steps, has_labels, id, is_answered, caller, asked, instructions,
        results, said, tail, pack(recent), response_steps, exchange.response_id, exchange.calls,
    ];
    connection.write(replace, values)?;
    Ok(())
}
