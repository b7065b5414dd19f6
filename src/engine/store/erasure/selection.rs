//! Finding the runs that have some labels, or that are old.

use std::collections::BTreeSet;

use rusqlite::{Connection, params};

use crate::{
    api::{
        clock::Micros,
        error::{Error, Result},
    },
    checks::run::MODEL_LABEL,
    engine::store::labels::Labels,
};

/// How many rows one search for old runs looks at.
const SCANNED_RUNS: i64 = 4096;

/// The numbers of the first runs after `after` that have all of `labels`. Without labels, there are none.
pub fn with_labels(connection: &Connection, labels: &Labels, after: i64, limit: usize) -> Result<Vec<i64>> {
    let Some((name, value)) = labels.first_key_value() else { return Ok(Vec::new()) };
    let mut select = connection.prepare_cached(
        "SELECT run FROM labels first WHERE name = ? AND value = ? AND run > ? AND NOT EXISTS (
           SELECT 1 FROM json_each(?) wanted WHERE NOT EXISTS (
             SELECT 1 FROM labels WHERE run = first.run AND name = wanted.key AND labels.value = wanted.value
           )
         ) ORDER BY run LIMIT ?",
    )?;
    let all = serde_json::to_string(labels).map_err(|error| Error::internal(error.to_string()))?;
    let numbers = select.query_map(params![name, value, after, all, limit as i64], |row| row.get(0))?;
    Ok(numbers.collect::<Result<_, _>>()?)
}

/// Looks at the next runs after `after`, and moves `after` past them. Gives those that have recorded nothing since
/// `cutoff` and are not erased, or `None` if no run is left to look at.
pub fn idle_since(connection: &Connection, cutoff: Micros, after: &mut i64) -> Result<Option<Vec<i64>>> {
    let mut select = connection.prepare_cached(
        "SELECT number, erase_time IS NULL AND update_time < ? FROM runs WHERE number > ? ORDER BY number LIMIT ?",
    )?;
    let (start, mut idle) = (*after, Vec::new());
    for row in select.query_map([cutoff, start, SCANNED_RUNS], |row| row.try_into())? {
        let (number, is_idle): (i64, bool) = row?;
        *after = number;
        if is_idle {
            idle.push(number);
        }
    }
    Ok(if *after == start { None } else { Some(idle) })
}

/// Adds the runs without labels that share a conversation with these: those that they branch from, their branches, and
/// first tries of their requests. An opening that someone else's conversation has too ties nothing together.
pub fn add_relatives(connection: &Connection, runs: &mut BTreeSet<i64>) -> Result<()> {
    let mut select = connection.prepare_cached(
        "SELECT run FROM (
           SELECT parent.run FROM exchanges own JOIN exchanges parent ON parent.number = own.parent
           WHERE own.run = ?1 AND NOT (own.has_more AND parent.response_id IS NOT NULL)
           UNION SELECT child.run FROM exchanges own JOIN exchanges child ON child.parent = own.number
           WHERE own.run = ?1 AND NOT (child.has_more AND own.response_id IS NOT NULL)
           UNION SELECT copy.run FROM exchanges own JOIN exchanges copy ON copy.asked = own.asked
           WHERE own.run = ?1 AND NOT own.has_labels AND copy.is_last AND copy.caller = own.caller AND NOT copy.is_named
             AND (own.seen_steps > own.response_steps OR NOT EXISTS (
               SELECT 1 FROM exchanges other WHERE other.asked = own.asked AND other.run <> ?1 AND NOT other.is_last
             ))
         ) relative
         WHERE (SELECT key FROM runs WHERE number = relative.run) = (SELECT key FROM runs WHERE number = ?1)
           AND NOT EXISTS (SELECT 1 FROM labels WHERE labels.run = relative.run AND name <> ?2)",
    )?;
    let mut unvisited: Vec<i64> = runs.iter().copied().collect();
    while let Some(run) = unvisited.pop() {
        for relative in select.query_map(params![run, MODEL_LABEL], |row| row.get(0))? {
            let relative = relative?;
            unvisited.extend(runs.insert(relative).then_some(relative));
        }
    }
    Ok(())
}
