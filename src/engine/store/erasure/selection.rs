//! Finding the runs that have some labels, or that are old.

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

/// The runs without labels that hold only a request which this run made before it had any, as when a reply was
/// regenerated.
pub fn unlabelled_copies(connection: &Connection, run: i64) -> Result<Vec<i64>> {
    let mut select = connection.prepare_cached(
        "SELECT DISTINCT copy.run FROM exchanges own JOIN exchanges copy ON copy.is_last AND copy.asked = own.asked
         WHERE own.run = ?1 AND NOT own.has_labels AND copy.run <> ?1 AND copy.caller = own.caller
           AND NOT (copy.is_named OR copy.has_more AND copy.parent IS NULL)
           AND (SELECT key FROM runs WHERE number = copy.run) = (SELECT key FROM runs WHERE number = ?1)
           AND NOT EXISTS (SELECT 1 FROM labels WHERE run = copy.run AND name <> ?2)",
    )?;
    Ok(select.query_map(params![run, MODEL_LABEL], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
