//! A run in brief.

use rusqlite::Connection;

use super::findings::Findings;
use crate::{
    api::{clock, error::Result, proto::RunSummary},
    checks::run::State,
    engine::store::{keys, labels},
};

pub fn summary(connection: &Connection, number: i64) -> Result<RunSummary> {
    // The rules, which can be large, are left unread.
    let mut select = connection.prepare_cached(
        "SELECT id, closed, outcome, steps, refusals, create_time, update_time, expire_time, erase_time, key
         FROM runs WHERE number = ?",
    )?;
    let (id, closed, outcome, steps, refusals, create_time, update_time, expire_time, erase_time, key) =
        select.query_row([number], |row| row.try_into())?;
    let run = State { closed, create_time, update_time, expire_time, erase_time, key, ..State::default() };
    let findings = Findings::load(connection, number)?;
    Ok(RunSummary {
        id,
        closed,
        outcome,
        steps,
        refusals,
        create_time: Some(clock::timestamp(run.create_time)),
        labels: labels::of_run(connection, number)?,
        attention_reasons: findings.attention.reasons().map(i32::from).collect(),
        deliveries: findings.counts.deliveries,
        key_name: keys::name(connection, run.key)?,
        update_time: Some(clock::timestamp(run.update_time)),
        erase_time: run.erase_time.map(clock::timestamp),
        expired: run.has_expired(),
    })
}
