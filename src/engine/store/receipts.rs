//! Finding receipts in the record, each as it is now.

use std::ops::ControlFlow;

use rusqlite::Connection;

use super::events::{self, By, RELEASED, RESERVED};
use crate::{
    api::{
        error::Result,
        proto::{Receipt, event::Kind},
    },
    checks::run::{EventId, State},
};

/// How many receipts from earlier turns a conclusion lists.
const EARLIER_RECEIPTS: usize = 100;

pub fn as_it_is_now(connection: &Connection, run: &State, receipt: Receipt) -> Result<Receipt> {
    let released = events::latest(connection, run, RELEASED, By::Key(&receipt.id))?.is_some();
    Ok(Receipt { released, ..receipt })
}

/// The receipt as it was made, whichever run has it.
pub fn with_id(connection: &Connection, id: &str) -> Result<Option<Receipt>> {
    let Some(event) = EventId::parse(id) else { return Ok(None) };
    match events::get(connection, event)? {
        Some(Kind::Reserved(receipt)) if receipt.id == id => Ok(Some(receipt)),
        _ => Ok(None),
    }
}

pub fn latest_with_key(connection: &Connection, run: &State, key: &str) -> Result<Option<Receipt>> {
    match events::latest(connection, run, RESERVED, By::Key(key))? {
        Some((_, Kind::Reserved(receipt))) => as_it_is_now(connection, run, receipt).map(Some),
        _ => Ok(None),
    }
}

/// The latest receipts for an item from before the current turn that are not released, oldest first.
pub fn held_from_earlier(connection: &Connection, run: &State, item_id: &str) -> Result<Vec<Receipt>> {
    let mut held = Vec::new();
    events::search(connection, run.number, run.last_conclusion, (RESERVED, By::Subject(item_id)), |_, kind| {
        if let Kind::Reserved(receipt) = kind {
            let receipt = as_it_is_now(connection, run, receipt)?;
            if !receipt.released {
                held.push(receipt);
            }
        }
        Ok(if held.len() < EARLIER_RECEIPTS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    held.reverse();
    Ok(held)
}
