//! Reading events whole, with the arguments, decisions and seals that are stored apart from them.

use rusqlite::{Connection, OptionalExtension, Row};

use super::{
    actions, damaged, decode,
    events::{By, CONCLUDED, kind, kind_and_stock, latest, number, sequence},
};
use crate::{
    api::{
        clock,
        error::Result,
        proto::{Decision, Event, Outcome, event::Kind},
    },
    checks::run::{State, decide::StoredDecision},
};

/// The seal of the run's event `sequence`, or an empty string.
pub fn seal(connection: &Connection, run: i64, sequence: u32) -> Result<String> {
    let mut select = connection.prepare_cached("SELECT jws FROM seals WHERE event = ?")?;
    Ok(select.query_row([number(run, sequence)], |row| row.get(0)).optional()?.unwrap_or_default())
}

/// Visits the run's events after `sequence`, each whole, until `visit` returns false.
///
/// Seals are over these very messages, so a stored event must come out the same in every later release.
pub fn scan(connection: &Connection, run: &State, after: u32, mut visit: impl FnMut(Event) -> bool) -> Result<()> {
    let mut select = connection.prepare_cached(
        "SELECT number, time, event, decision FROM events WHERE number > ? AND number <= ? ORDER BY number",
    )?;
    let mut rows = select.query([number(run.number, after), number(run.number, run.events)])?;
    while let Some(row) = rows.next()? {
        let (sequence, (mut kind, stock)) = (sequence(row)?, kind_and_stock(row, 2)?);
        match &mut kind {
            Kind::Action(action) => actions::fill_arguments(connection, [action])?,
            Kind::Concluded(conclusion) => {
                actions::fill_arguments(connection, &mut conclusion.actions)?;
                conclusion.seal = seal(connection, run.number, sequence)?;
            }
            _ => {}
        }
        // What release 0.1 kept of a decision is enough to replay it, and has nothing to show.
        let has_decision = matches!(kind, Kind::Refused(_) | Kind::Concluded(_)) && sequence > run.migrated_events;
        let decision = if has_decision { Some(decode(row, 3)?) } else { None };
        if !visit(Event { sequence, time: Some(clock::timestamp(row.get(1)?)), kind: Some(kind), decision, stock }) {
            break;
        }
    }
    Ok(())
}

/// The decision that the event holds, if it holds one. Its conclusion's actions are without their arguments.
pub fn decision(connection: &Connection, run: &State, sequence: u32) -> Result<Option<StoredDecision>> {
    let mut select = connection
        .prepare_cached("SELECT event, subject, decision FROM events WHERE number = ? AND decision IS NOT NULL")?;
    let read = |row: &Row<'_>| -> Result<(Kind, Option<String>, Decision)> {
        Ok((kind(row, 0)?, row.get(1)?, decode(row, 2)?))
    };
    let Some((mut kind, digest, decision)) =
        select.query_and_then([number(run.number, sequence)], read)?.next().transpose()?
    else {
        return Ok(None);
    };
    if let Kind::Concluded(conclusion) = &mut kind {
        conclusion.seal = seal(connection, run.number, sequence)?;
    }
    Ok(match kind {
        Kind::Refused(refused) => {
            Some(StoredDecision { digest, decision, refusals: refused.refusals, conclusion: None })
        }
        // The proposal that exhausted a run was refused by the event before.
        Kind::Concluded(conclusion) if conclusion.outcome() == Outcome::Exhausted => {
            let refused = self::decision(connection, run, sequence - 1)?;
            refused.map(|refused| StoredDecision { conclusion: Some(conclusion), ..refused })
        }
        Kind::Concluded(conclusion) => {
            Some(StoredDecision { digest, decision, refusals: Vec::new(), conclusion: Some(conclusion) })
        }
        _ => return Err(damaged("an event has a decision that is not its own")),
    })
}

/// The decision that accepted a proposal with this idempotency key.
pub fn decision_with_key(connection: &Connection, run: &State, key: &str) -> Result<Option<StoredDecision>> {
    match latest(connection, run, CONCLUDED, By::Key(key))? {
        Some((sequence, _)) => decision(connection, run, sequence),
        None => Ok(None),
    }
}
