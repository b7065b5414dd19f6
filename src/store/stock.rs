//! Rows of stock, and the ledger that explains them.

use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Change, Transaction, events::EventNumber};
use crate::{
    clock,
    error::Result,
    proto::{LedgerEntry, Stock},
};

/// An item's row. The default is that of a document whose stock was never set.
#[derive(Clone, Copy, Default)]
pub struct Level {
    pub available: i64,
    pub reserved: i64,
    pub revision: i64,
}

/// Why stock changes.
#[derive(Clone, Copy)]
pub enum Cause<'a> {
    Adjustment {
        key: &'a str,
    },
    /// A reservation or its release.
    Receipt {
        id: &'a str,
        run: i64,
    },
}

pub fn level(connection: &Connection, item_id: &str) -> Result<Option<Level>> {
    let mut select = connection.prepare_cached("SELECT available, reserved, revision FROM stock WHERE item_id = ?")?;
    let read = |row: &Row<'_>| Ok(Level { available: row.get(0)?, reserved: row.get(1)?, revision: row.get(2)? });
    Ok(select.query_row([item_id], read).optional()?)
}

/// Changes the stock and appends the ledger entry. Returns the new stock and the entry's number.
pub fn change(
    transaction: &mut Transaction<'_>,
    item_id: &str,
    before: Level,
    delta: i64,
    cause: Cause<'_>,
) -> Result<(Stock, i64)> {
    let (key, receipt_id, run, reserved) = match cause {
        Cause::Adjustment { key } => (Some(key), None, None, before.reserved),
        Cause::Receipt { id, run } => (None, Some(id), Some(run), before.reserved - delta),
    };
    let (available, revision) = (before.available + delta, before.revision + 1);
    let save = match before.revision {
        0 => "INSERT INTO stock VALUES (?1, ?2, ?3, ?4)",
        _ => "UPDATE stock SET available = ?2, reserved = ?3, revision = ?4 WHERE item_id = ?1",
    };
    transaction.prepare_cached(save)?.execute(params![item_id, available, reserved, revision])?;
    let entry = params![item_id, revision, delta, available, key, receipt_id, run, transaction.now];
    transaction.prepare_cached("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(entry)?;
    let stock = Stock { item_id: item_id.to_owned(), available: available as u32, revision: revision as u64 };
    transaction.announce(Change::Stocked(stock.clone()));
    Ok((stock, transaction.last_insert_rowid()))
}

/// From a row that starts with `item_id, available, revision`.
fn stock(row: &Row<'_>) -> rusqlite::Result<Stock> {
    Ok(Stock { item_id: row.get(0)?, available: row.get(1)?, revision: row.get::<_, i64>(2)? as u64 })
}

/// The stock directly after the adjustment with this key, and its delta.
pub fn adjustment(connection: &Connection, item_id: &str, key: &str) -> Result<Option<(Stock, i64)>> {
    let mut select = connection
        .prepare_cached("SELECT item_id, remaining, revision, delta FROM ledger WHERE item_id = ? AND key = ?")?;
    Ok(select.query_row([item_id, key], |row| Ok((stock(row)?, row.get(3)?))).optional()?)
}

/// Every item's stock, as if it had just been set.
pub fn all(connection: &Connection) -> Result<Vec<Change>> {
    let mut select = connection.prepare("SELECT item_id, available, revision FROM stock")?;
    Ok(select.query_map([], |row| stock(row).map(Change::Stocked))?.collect::<Result<_, _>>()?)
}

/// Ledger entries, oldest first, each with the cursor that continues after it. An empty `item_id` is any item.
pub fn ledger(
    connection: &Connection,
    item_id: &str,
    run: Option<i64>,
    after: i64,
    limit: u32,
) -> Result<Vec<(i64, LedgerEntry)>> {
    let (cursor, filter) = match (run, item_id) {
        (Some(_), _) => (
            "ledger.number",
            "ledger.number IN (SELECT ledger FROM events WHERE number BETWEEN ?4 AND ?5) AND ?3 IN ('', item_id)",
        ),
        (None, "") => ("ledger.number", "TRUE"),
        (None, _) => ("revision", "item_id = ?3"),
    };
    let mut select = connection.prepare_cached(&format!(
        "SELECT item_id, remaining, revision, delta, receipt_id, runs.id, ledger.create_time, {cursor}
         FROM ledger LEFT JOIN runs ON runs.number = run WHERE {cursor} > ?1 AND {filter} ORDER BY {cursor} LIMIT ?2"
    ))?;
    let (first, last) = EventNumber::range(run.unwrap_or(0));
    let values = params![after, limit, item_id, first, last];
    let used = select.parameter_count();
    let entries = select.query_map(&values[..used], |row| {
        let Stock { item_id, available, revision } = stock(row)?;
        let entry = LedgerEntry {
            item_id,
            revision,
            delta: row.get(3)?,
            remaining: available,
            receipt_id: row.get::<_, Option<String>>(4)?.unwrap_or_default(),
            run_id: row.get::<_, Option<String>>(5)?.unwrap_or_default(),
            create_time: Some(clock::timestamp(row.get(6)?)),
        };
        Ok((row.get(7)?, entry))
    })?;
    Ok(entries.collect::<Result<_, _>>()?)
}
